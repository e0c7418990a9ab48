"""What a folder keeps of a run beside its record, so that a new measure needs no rerun."""

import gzip
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzy_gbml.classifier import FuzzyGBMLClassifier, classifier_of, parts_of
from fuzzy_gbml.model_file.read import read_model
from fuzzy_gbml.model_file.write import model_text
from fuzzy_gbml.rules.metrics import Outcomes

MOST_BYTES = 5_000_000  # of each compressed file; a larger one is not kept
KINDS = ("models", "predictions")
_DIGITS = 6


class NotKeptError(LookupError):
    """A run's folder does not hold what was asked for."""


class KeptRun:
    """A finished run's test predictions and model, which are read when they are asked for.

    Attributes
    ----------
    rows : ndarray
        The test rows' positions in the data set.
    y, predicted : ndarray
        Their true and predicted labels.
    probabilities : DataFrame
        A column per class of the data set, to six decimals.
    model : FuzzyGBMLClassifier
        With the whole front. Of a pipeline, it is the classifier inside.
    """

    def __init__(self, run: object, files: dict[str, Path]) -> None:
        self._run, self._files = run, files

    @property
    def rows(self) -> np.ndarray:
        return np.array(self._test["rows"])

    @property
    def y(self) -> np.ndarray:
        return np.take(self._test["classes"], self._test["labels"])

    @property
    def predicted(self) -> np.ndarray:
        return np.take(self._test["classes"], self._test["predicted"])

    @property
    def probabilities(self) -> pd.DataFrame:
        if self._test["probabilities"] is None:
            raise NotKeptError(f"{self._run} gave no probabilities.")
        return pd.DataFrame(self._test["probabilities"], self.rows, self._test["classes"])

    @cached_property
    def model(self) -> FuzzyGBMLClassifier:
        return classifier_of(read_model(self._file("models")))

    @cached_property
    def _test(self) -> dict[str, Any]:
        return json.loads(gzip.decompress(self._file("predictions").read_bytes()))

    def _file(self, kind: str) -> Path:
        if not self._files[kind].is_file():
            raise NotKeptError(f"The folder's {kind}/ has nothing of {self._run}.")
        return self._files[kind]


def files_to_keep(
    learner: Any, rows: np.ndarray, classes: list[Any], outcomes: Outcomes
) -> dict[str, bytes]:
    """Return the contents of a run's files, by kind."""
    probabilities = outcomes.probabilities.round(_DIGITS)
    test = {
        "rows": rows.tolist(),
        "classes": classes,
        "labels": outcomes.labels.tolist(),
        "predicted": outcomes.predicted.tolist(),
        "probabilities": None if np.isnan(probabilities).any() else probabilities.tolist(),
    }
    texts = {"predictions": json.dumps(test, separators=(",", ":"), default=str)}
    if isinstance(learner, FuzzyGBMLClassifier):
        texts["models"] = model_text(parts_of(learner))
    files = {kind: gzip.compress(text.encode(), 6, mtime=0) for kind, text in texts.items()}
    return {kind: content for kind, content in files.items() if len(content) <= MOST_BYTES}
