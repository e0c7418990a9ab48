"""The other classifiers, with their default settings. Needs ``pip install ".[peers]"``."""

from ex_fuzzy import FuzzyRulesClassifier
from imodels import FIGSClassifier
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier
from sklearn.pipeline import make_pipeline

from fuzzy_gbml.study import NumericColumns, Sized

DONT_CARE = -1


def ex_fuzzy_size(pipeline):
    rules = pipeline[-1].rule_base_.get_rules() if pipeline[-1].rule_base_ else []
    return len(rules), sum(term != DONT_CARE for rule in rules for term in rule.antecedents)


def leaf_depths(node, depth=0):
    if node.left is None:
        return [depth]
    return leaf_depths(node.left, depth + 1) + leaf_depths(node.right, depth + 1)


def figs_size(pipeline):
    """Count as for the tree: a rule per leaf, and a condition per test on the way to it."""
    depths = [depth for root in pipeline[-1].trees_ for depth in leaf_depths(root)]
    return len(depths), sum(depths)


PEERS = {
    # The default of 14 outer bags takes 14 times as long.
    "EBM": ExplainableBoostingClassifier(outer_bags=1, n_jobs=1, random_state=None),
    "LightGBM": make_pipeline(NumericColumns(impute=False), LGBMClassifier(n_jobs=1, verbose=-1)),
    "logistic": "logistic",
    "ex-fuzzy": Sized(make_pipeline(NumericColumns(), FuzzyRulesClassifier()), ex_fuzzy_size),
    "tree": "tree",
    "FIGS": Sized(make_pipeline(NumericColumns(), FIGSClassifier()), figs_size),
    "forest": "forest",
}
