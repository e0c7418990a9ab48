from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from fuzzy_gbml.readers import read_training_table

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

DATASETS = Path(__file__).parents[1] / "datasets"
FROZEN = Path(__file__).parent / "frozen"


def load(name):
    table = pd.read_csv(DATASETS / f"{name}.csv")
    return table.drop(columns="class"), table["class"]


@pytest.fixture
def wine():
    return load("wine")


@pytest.fixture
def saved(tmp_path):
    """A function that writes text or bytes to a file, and returns its path."""

    def saved(content, name="table.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


@pytest.fixture
def read(saved):
    return lambda content, **options: read_training_table(saved(content), **options)
