"""`refined` on noise, on planted rules, on a rare class, and on a table with gaps."""

import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import StratifiedKFold, cross_val_score
from study_tools import parse_arguments, table

from fuzzy_gbml import FuzzyGBMLClassifier
from fuzzy_gbml.study.baselines import tree

PLANTED = {
    "x0 > 0.37": lambda X: X[:, 0] > 0.37,
    "x0 > 0.37 and x1 < 0.62": lambda X: (X[:, 0] > 0.37) & (X[:, 1] < 0.62),
    "x0 + x1 > 1": lambda X: X[:, 0] + X[:, 1] > 1,
    "x0 > 0.5 xor x1 > 0.5": lambda X: (X[:, 0] > 0.5) ^ (X[:, 1] > 0.5),
}


def noise(n_seeds):
    sizes = []
    for seed in range(n_seeds):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(500, 10)), random.permutation(500) % 2
        sizes.append(FuzzyGBMLClassifier(random_state=seed).fit(X, y).rule_base_.n_conditions)
    print(f"noise, 500 x 10: {np.mean(sizes):.1f} conditions, the mean of {sizes}")


def planted(n_rows):
    X, new_X = np.random.default_rng(0).random((2, n_rows, 10))
    for name, label in PLANTED.items():
        model = FuzzyGBMLClassifier(random_state=0).fit(X, label(X))
        size, accuracy = model.rule_base_.n_conditions, model.score(new_X, label(new_X))
        print(f"{name}, {n_rows} x 10: {size} conditions, {accuracy:.1%} right on new rows")


def rare_class(folds):
    X, y = make_classification(2000, 10, weights=[0.95], random_state=0)
    model = FuzzyGBMLClassifier(class_weight="balanced", random_state=0)
    peer = tree().set_params(
        gridsearchcv__estimator__class_weight="balanced",
        gridsearchcv__estimator__random_state=0,
        gridsearchcv__scoring="balanced_accuracy",
    )
    ours, its = (
        cross_val_score(each, X, y, cv=folds, scoring="balanced_accuracy").mean()
        for each in (model, peer)
    )
    labels = [rule.label for rule in model.fit(X, y).rule_base_.rules]
    print(
        f"rare class: {labels.count(1)} of {len(labels)} rules; "
        f"balanced accuracy {ours:.1%}, and the tree's {its:.1%}"
    )


def gaps(folds):
    X, y = table("credit_g")
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    accuracy = cross_val_score(FuzzyGBMLClassifier(random_state=0), X, y, cv=folds).mean()
    print(f"credit_g with 5% of the cells blank: {accuracy:.1%} right")


if __name__ == "__main__":
    is_quick = parse_arguments(__doc__).quick
    splits = StratifiedKFold(2 if is_quick else 10, shuffle=True, random_state=0)
    noise(2 if is_quick else 10)
    planted(300 if is_quick else 3000)
    rare_class(splits)
    gaps(splits)
