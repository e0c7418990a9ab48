"""The SELECT and the Python export give what `predict` and `predict_proba` do."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rule_samples import every_kind, later_rows, rules_and_rows, rules_with_every_name

from fuzzy_gbml import FuzzyGBMLClassifier
from fuzzy_gbml.choices import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::fuzzy_gbml.DataWarning")
TABLE = 'the "new" rows\''


def on_sqlite(query, X):
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql(TABLE, database, index=False)
        return pd.read_sql(query, database)


def on_duckdb(query, X):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("frame", X)
        database.execute("""CREATE TABLE "the ""new"" rows'" AS SELECT * FROM frame""")
        return database.execute(query).df()


def in_python(rules, X):
    exec(rules.to_python(), scope := {})
    rows = X.to_dict("records")
    probabilities = pd.DataFrame(map(scope["predict_proba"], rows)).add_prefix("probability_")
    return probabilities.assign(prediction=[*map(scope["predict"], rows)])


def assert_exports_agree(rules, X):
    query = rules.to_sql(TABLE)
    for table in on_sqlite(query, X), on_duckdb(query, X), in_python(rules, X):
        assert table.pop("prediction").tolist() == rules.predict(X).tolist()
        assert [*table] == [f"probability_{label}" for label in rules.classes]
        np.testing.assert_allclose(table, rules.predict_proba(X), atol=1e-5)


@settings(max_examples=25)
@given(rules_and_rows(), st.sampled_from([None, "balanced"]))
def test_any_rules_with_gaps_ties_and_unseen_categories(case, costs):
    assert_exports_agree(case[0].with_costs(costs), case[1])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_and_kind_of_condition(method):
    X, y = every_kind(0)
    terms = {"own": {"crisp": (2, 2, 5, 5), "soft": (4, 8, np.inf, np.inf)}}
    model = FuzzyGBMLClassifier(method, terms=terms, generations=30, random_state=0).fit(X, y)
    new = every_kind(1)[0].replace({"job": {"a": "unseen", "b": " B"}})
    for rules in model.front_[0], model.front_[-1], model.with_costs({1: 4}).rule_base_:
        assert_exports_agree(rules, new)
    if method == "refined":
        assert all(words in str(model.front_[-1]) for words in (" or ", "missing", "at least"))


def test_quotes_in_names_values_and_labels_stay_text():
    rules = rules_with_every_name()
    assert_exports_agree(rules, pd.DataFrame(dict.fromkeys(rules.columns.names, rules.classes)))


@pytest.mark.parametrize("run", [on_sqlite, on_duckdb])
def test_copied_columns_come_first_and_an_absent_column_is_an_error(run):
    rules, X = rules_with_every_name(), later_rows(0)
    assert run(rules.to_sql(TABLE, "id"), X.assign(id=range(30))).iloc[:, 0].tolist() == [
        *range(30)
    ]
    with pytest.raises(Exception, match="column"):
        run(rules.to_sql(TABLE), X.iloc[:, 1:])
