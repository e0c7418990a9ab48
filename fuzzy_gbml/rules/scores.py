"""How a model did on rows that it was not fitted on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fuzzy_gbml.data.categories import Category
from fuzzy_gbml.escaping import for_terminal, table_text
from fuzzy_gbml.utils.wording import counted, listed, option

_Z = 1.96


@dataclass(frozen=True)
class ClassScores:
    """One class's rows, how many rows were given its label, and how many of those rightly."""

    label: Category
    n_rows: int
    n_right: int
    recall: float | None
    precision: float | None


@dataclass(frozen=True)
class Scores:
    """Measures on labelled rows. The members of a front that were not chosen have only a few.

    Attributes
    ----------
    n_rows : int
    accuracy : float
    log_loss : float
        With probabilities of at least 0.0001.
    interval : tuple of float
        Wilson's 95% interval for the accuracy. A subject's rows, or a row's copies, count as one.
    balanced_accuracy : float
        The mean recall.
    auc : float or None
        For more than two classes, the mean of each against the rest. None if only one has rows.
    majority_accuracy, majority_log_loss : float
        Of always naming the commonest training class, with the class shares as probabilities.
    classes : tuple of ClassScores
    split : str or None
        How the rows were kept from the fits.
    cost, constant_cost : float or None
        Under costs, what the misses cost per row; and the same for the cheapest single answer.
    """

    n_rows: int
    accuracy: float
    log_loss: float
    interval: tuple[float, float] | None = None
    balanced_accuracy: float | None = None
    auc: float | None = None
    majority_accuracy: float | None = None
    majority_log_loss: float | None = None
    classes: tuple[ClassScores, ...] = ()
    split: str | None = None
    cost: float | None = None
    constant_cost: float | None = None

    def __str__(self) -> str:
        if self.interval is None:
            return (
                f"Held-out accuracy: {self.accuracy:.1%}, and log loss {self.log_loss:.3f}, "
                f"on {counted(self.n_rows, 'row')}, for models up to this size. {self.cost_text()}"
            ).rstrip()
        low, high = self.interval
        lines = [
            f"{'Held-out accuracy' if self.split else 'Accuracy'}: {self.accuracy:.1%} on "
            f"{counted(self.n_rows, 'row')} (95% interval {low:.0%} to {high:.0%}).",
            *([f"Split: {for_terminal(self.split)}."] if self.split else []),
            *filter(None, [self.cost_text()]),
        ]
        return "\n".join([*lines, *(table_text(rows, 1) for rows in self.tables())])

    def cost_text(self) -> str:
        """Return a sentence on the cost, if there are costs."""
        if self.cost is None or self.constant_cost is None:
            return ""
        return (
            f"The misses cost {self.cost:.3f} per row, against {self.constant_cost:.3f} for the "
            "cheapest answer that is the same for all."
        )

    def tables(self) -> ScoreTables:
        """Return the measures and the classes' figures as rows of text, under headings."""
        n_classes = sum(each.n_rows > 0 for each in self.classes)
        auc = ("n/a", "n/a") if self.auc is None else (f"{self.auc:.3f}", "0.500")
        own = self.accuracy, self.balanced_accuracy
        baseline = self.majority_accuracy, bool(self.majority_accuracy) / n_classes
        measures = [
            ["", "accuracy", "balanced", "AUC", "log loss"],
            ["these rules", *map(_percent, own), auc[0], f"{self.log_loss:.3f}"],
            [
                "always the commonest class",
                *map(_percent, baseline),
                auc[1],
                f"{self.majority_log_loss:.3f}",
            ],
        ]
        classes = [
            [str(c.label), f"{c.n_rows:,}", _percent(c.recall), _percent(c.precision)]
            for c in self.classes
        ]
        if self.cost is not None:
            for row, cell in zip(measures, ["cost per row", f"{self.cost:.3f}", ""], strict=True):
                row.append(cell)
        return ScoreTables(measures, [["class", "rows", "recall", "precision"], *classes])

    def advice(self) -> str | None:
        """Return a sentence on the classes that are mostly missed, if there are any."""
        missed = [each for each in self.classes if 2 * each.n_right < each.n_rows]
        if not missed:
            return None
        caught = f"{sum(c.n_right for c in missed):,} of {sum(c.n_rows for c in missed):,}"
        return (
            f"Most rows of {listed(each.label for each in missed)} are missed: "
            f"{caught} are caught. "
            f"If such a miss costs more than others, see {option('costs')}."
        )


class ScoreTables(NamedTuple):
    """`Scores` as cells."""

    measures: list[list[str]]
    classes: list[list[str]]


def wilson_interval(share: Any, n: Any) -> tuple[Any, Any]:
    """Return the ends of Wilson's 95% interval for a share of so many rows."""
    centre, scale = share + _Z**2 / (2 * n), 1 + _Z**2 / n
    reach = _Z * (share * (1 - share) / n + (_Z / (2 * n)) ** 2) ** 0.5
    return np.maximum((centre - reach) / scale, 0.0), np.minimum((centre + reach) / scale, 1.0)


def _percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"
