"""Rule bases and tables with everything awkward in them, for the tests of a model's outputs."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from fuzzy_gbml import FuzzyGBMLClassifier, RuleBase

HOSTILE = ["$x$", "<b>&amp;", "=A1", "50%_a", 'it\'s "q"', "two\nlines", "温度", "_é|\\*[a](b)"]


def awkward_table(seed, n_rows=60):
    """Return columns of every kind, with gaps, and with values on the terms' breakpoints."""
    rng = np.random.default_rng(seed)
    columns = [
        rng.normal(size=n_rows) * 1e3,
        rng.integers(5, size=n_rows).astype(float),
        rng.choice(HOSTILE, n_rows),
        pd.Categorical(rng.choice([10, 20, 30], n_rows)),
        pd.array(rng.random(n_rows) < 0.5, dtype="boolean"),
        pd.array(rng.integers(13, size=n_rows), dtype="Int64"),
        rng.random(n_rows).astype(np.float32),
        pd.Categorical(rng.choice([0.5, 2.0], n_rows)),
    ]
    X = pd.DataFrame(dict(zip(HOSTILE, columns, strict=True)), index=np.arange(n_rows)[::-1])
    return X.mask(rng.random(X.shape) < 0.1), rng.choice(HOSTILE[:3], n_rows)


def later_rows(seed):
    """Return rows with an unseen category, values out of range, and one with nothing in it."""
    X, _ = awkward_table(seed + 1, 30)
    X.iloc[0, :] = None
    X.iloc[1:4, 2] = "unseen"
    X.iloc[4:6, 0] = -1e9, 1e9
    return X


def random_rules(seed, is_summed, has_ties):
    rng = np.random.default_rng(seed)
    X, y = awkward_table(seed)
    numbers = rng.integers(1, [15, 15, 5, 4, 3, 15, 15, 3], size=(rng.integers(16), 8))
    rules = RuleBase.from_antecedents(numbers * (rng.random(numbers.shape) < 0.25), X, y)
    if has_ties:
        rules = replace(
            rules,
            weights=np.full(rules.n_rules, 0.5, np.float32),
            consequents=rng.integers(3, size=rules.n_rules),
        )
    if is_summed:
        return replace(rules, base_votes=rng.choice([-0.5, 0, 0.5], 3), size_cost=rng.random())
    return rules


@st.composite
def rules_and_rows(draw):
    seed = draw(st.integers(0, 10_000))
    return random_rules(seed, draw(st.booleans()), draw(st.booleans())), later_rows(seed)


@cache
def awkward_model(method="proposal2"):
    settings = {"generations": 30, "population_size": 40, "random_state": 0}
    return FuzzyGBMLClassifier(method, **settings).fit(*awkward_table(0))


def rules_with_every_name():
    """Return a rule per column, each of which has a hostile name, category and label."""
    X = pd.DataFrame(dict.fromkeys(HOSTILE, HOSTILE))
    return RuleBase.from_antecedents(np.diag(range(1, 9)), X, HOSTILE)


def every_kind(seed, n_rows=1500):
    """Return a table whose label needs a ramp, a band, a set, an order and a gap."""
    rng = np.random.default_rng(seed)
    ramp, band, own = rng.normal(size=n_rows), rng.random(n_rows), rng.integers(10, size=n_rows)
    job, grade = rng.choice([*"abcdef"], n_rows), rng.integers(5, size=n_rows)
    is_gap = rng.random(n_rows) < 0.15
    score = ramp + 3 * (abs(band - 0.5) < 0.15) + 2 * np.isin(job, ["a", "d"]) + 2 * (grade > 2)
    columns = {
        "ramp": ramp,
        "band": band,
        "own": own,
        "job": job,
        "grade": pd.Categorical.from_codes(grade, [*"EDCBA"], ordered=True),
        "income": np.where(is_gap, np.nan, rng.random(n_rows)),
    }
    return pd.DataFrame(columns), (score + 3 * is_gap + own / 4 + rng.logistic(size=n_rows) > 6) * 1


@cache
def every_kind_model():
    return FuzzyGBMLClassifier(random_state=0).fit(*every_kind(0))
