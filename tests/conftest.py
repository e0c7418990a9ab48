from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

DATASETS = Path(__file__).parents[1] / "datasets"


def load(name):
    table = pd.read_csv(DATASETS / f"{name}.csv")
    return table.drop(columns="class"), table["class"]


@pytest.fixture
def wine():
    return load("wine")
