"""One fit of each method beside ex-fuzzy's two learners, all with their default settings.

Needs ``pip install ".[peers]"``.
"""

from functools import partial

import pandas as pd
from ex_fuzzy import BaseFuzzyRulesClassifier, FuzzyRulesClassifier
from measuring import seconds_of
from small_data import JAVA_SMALL, training_part
from yardstick import yardstick

from fuzzy_gbml import FuzzyGBMLClassifier
from fuzzy_gbml.choices import METHODS

LEARNERS = {name: partial(FuzzyGBMLClassifier, name, random_state=0) for name in METHODS} | {
    "FuzzyRulesClassifier": partial(FuzzyRulesClassifier, random_state=0),
    "BaseFuzzyRulesClassifier": BaseFuzzyRulesClassifier,
}


def fit_seconds(learner, name):
    X, y = training_part(name)
    return seconds_of(learner().fit, X.to_numpy(), pd.factorize(y)[0])


if __name__ == "__main__":
    for each in LEARNERS.values():
        fit_seconds(each, "wine")  # imports and compiles
    seconds = {
        name: {label: fit_seconds(each, name) for label, each in LEARNERS.items()}
        for name in JAVA_SMALL
    }
    print(pd.DataFrame(seconds).round(2).to_string())
    for name in "phoneme", "satimage":
        yardsticks = fit_seconds(LEARNERS["refined"], name) / yardstick()
        print(f"refined on {name}: {yardsticks:.1f} yardsticks")
