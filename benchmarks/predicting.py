"""`predict` with 10 rules and 25 conditions, beside scikit-learn's tree of depth 8."""

import numpy as np
import pandas as pd
from measuring import made_up_table, seconds_of
from sklearn.tree import DecisionTreeClassifier

from fuzzy_gbml import FuzzyGBMLClassifier, RuleBase

FORMS = {
    "float64": np.asarray,
    "float32": lambda X: X.astype(np.float32),
    "integer": lambda X: (X * 100).astype(int),
    "Fortran order": np.asfortranarray,
    "DataFrame": lambda X: pd.DataFrame(X).add_prefix("x"),
}


def ten_rules(X, y):
    rng, antecedents = np.random.default_rng(0), []
    while len(antecedents) < 10:
        antecedent, length = np.zeros(X.shape[1], int), 2 + len(antecedents) % 2
        antecedent[rng.choice(X.shape[1], length, replace=False)] = rng.integers(1, 15, length)
        if RuleBase.from_antecedents([antecedent], X, y).n_rules:
            antecedents.append(antecedent)
    model = FuzzyGBMLClassifier("original", generations=0).fit(X, y)
    model.rule_base_ = RuleBase.from_antecedents(antecedents, X, y)
    return model


def main():
    table, y = made_up_table(1_000_000)
    print(
        f"{'':15}{'1,000,000 rows, ms':>24}{'one row, µs':>24}\n{'':15}"
        + f"{'ours':>12}{'tree':>12}" * 2
    )
    for name, form in FORMS.items():
        X = form(table)
        training, row = (X[:10_000], y[:10_000]), X[:1]
        models = ten_rules(*training), DecisionTreeClassifier(max_depth=8).fit(*training)
        times = [1e3 * seconds_of(model.predict, X, repeats=5) for model in models]
        times += [1e6 * seconds_of(model.predict, row, repeats=300) for model in models]
        print(f"{name:15}" + "".join(f"{time:12.0f}" for time in times))


if __name__ == "__main__":
    main()
