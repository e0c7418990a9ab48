import html
import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rule_samples import HOSTILE, awkward_model, later_rows, rules_and_rows, rules_with_every_name
from scipy.special import softmax

from fuzzy_gbml import FuzzyGBMLClassifier, RuleBase
from fuzzy_gbml.escaping import for_latex, for_markdown, for_spreadsheet, for_terminal

MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])


def exported(rules):
    scope = {}
    exec(rules.to_python(), scope)
    return scope["predict"]


@given(rules_and_rows())
def test_the_python_function_predicts_the_same(case):
    rules, X = case
    predict, expected = exported(rules), rules.predict(X).tolist()
    assert [*map(predict, X.iloc[:, ::-1].to_dict("records"))] == expected
    assert [*map(predict, X.itertuples(index=False))] == expected
    assert [predict(row) for _, row in X.iterrows()] == expected


def test_the_python_function_ties_where_float32_does():
    rules = RuleBase.from_antecedents([[1], [2]], [[0.0], [1.0], [1.0]], [True, False, False])
    X = [[0.5 - 1e-7], [0.5 - 1e-9], [0.5]]
    assert [*map(exported(rules), X)] == rules.predict(X).tolist() == [True, False, False]


def test_the_python_function_matches_categories_held_as_float32():
    X = np.float32([[0.1], [0.2], [0.2]])
    rules = RuleBase.from_antecedents([[1]], X, ["a", "b", "b"], categorical_features=[0])
    assert [*map(exported(rules), X)] == ["a", "b", "b"]


def test_the_python_function_needs_no_installed_package(wine):
    X, y = wine
    rules = FuzzyGBMLClassifier(generations=20, random_state=0).fit(X, y).rule_base_
    script = f"{rules.to_python('wine')}\nimport json\nprint([*map(wine, json.loads(input()))])"
    command = [sys.executable, "-I", "-S", "-c", script]
    output = subprocess.check_output(command, input=X.to_json(orient="records"), text=True)
    assert json.loads(output) == rules.predict(X).tolist()


@pytest.mark.parametrize("name", ["two words", "class", "max"])
def test_a_function_name_that_would_not_run_is_refused(name):
    with pytest.raises(ValueError, match=name):
        rules_with_every_name().to_python(name)


@pytest.mark.parametrize(
    "render", [RuleBase._repr_html_, lambda r: MARKDOWN.render(r.to_markdown())]
)
def test_names_stay_text_in_a_rendered_table(render):
    rules = replace(rules_with_every_name(), base_votes=np.zeros(8))
    page = render(rules)
    assert set(re.findall(r"<(\w+)", page)) <= {
        "div",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "p",
    }
    cells = [html.unescape(cell) for cell in re.findall(r"<td[^>]*>(.*?)</td>", page)]
    assert cells[1::7][:-1] == [
        for_terminal(f"{a} is {b}") for a, b in zip(HOSTILE, sorted(HOSTILE), strict=True)
    ]
    assert cells[2::7][:-1] == [*map(for_terminal, sorted(HOSTILE))]


@given(st.text(st.sampled_from("a1 _*`~[]()<>&;#|\\!$:/\n"), max_size=12))
def test_any_text_stays_text_in_markdown(text):
    rendered = MARKDOWN.renderInline(f"x {for_markdown(text)} x")
    assert "<" not in rendered
    assert html.unescape(rendered) == f"x {for_terminal(text)} x"


def test_latex():
    assert for_latex("50%_a & $x$ {#} ~^\\ --") == (
        r"50\%\_a \& \$x\$ \{\#\} \textasciitilde{}\textasciicircum{}\textbackslash{} -{}-"
    )
    rows = [line for line in rules_with_every_name().to_latex().splitlines() if " & " in line]
    assert [len(re.findall(r"(?<!\\)&", row)) for row in rows] == [6] * 10
    assert rows[1].startswith(
        r"1 & \raggedright \$x\$ is \$x\$ & \$x\$ & 1.00 & 12\% & 100\% & 12\%"
    )


def test_spreadsheet_cells():
    formulas = ["=A1", "+A1", "-1+A1", "@SUM(A1)", " =A1", "\t=A1"]
    assert [*map(for_spreadsheet, formulas)] == [f"'{text}" for text in formulas]
    harmless = ["-1", "+1.5e3", "-", "+", "a=b", "温度"]
    assert [*map(for_spreadsheet, harmless)] == harmless


def test_terminal_text_cannot_move_the_cursor():
    assert for_terminal("\x1b[2J\r\u202e温度") == r"\x1b[2J\r\u202e温度"
    assert r"IF  two\nlines is " in str(rules_with_every_name())


def test_the_printed_model_is_the_whole_model():
    rules = RuleBase.from_antecedents([[1], [2]], [[0], [0], [0], [8], [np.nan]], [*"aaaba"])
    summed = replace(rules, base_votes=np.array([0.25, -1.5]))
    for render in str, RuleBase.to_markdown, RuleBase.to_latex, RuleBase._repr_html_:
        assert "membership, in rule 1: x0 0.75; 2: x0 0.25." in render(rules)
        assert "Scores start" not in render(rules)
        assert "Scores start at a = 0.25, b = -1.50." in render(summed)


def test_brackets_are_explained_only_where_there_are_some():
    X = np.random.default_rng(0).random((400, 1))
    sloped = FuzzyGBMLClassifier(term_shapes="ramps", generations=5, random_state=0)
    crisp = FuzzyGBMLClassifier(generations=5, random_state=0)
    assert "Brackets say" in str(sloped.fit(X, X[:, 0] > 0.5).rule_base_)
    assert "Brackets say" not in str(crisp.fit(X.round(), X[:, 0] > 0.5).rule_base_)


def degrees_from_words(text, values):
    """Read a condition as a person would."""
    number = r"(-?[\d.]+(?:e[+-]\d+)?)"
    if re.fullmatch(r"\w+ is (not )?missing", text):
        return np.full(len(values), float("not" in text))
    if " (" not in text and "fading" not in text:
        ends = [*map(float, re.findall(number, text))]
        low, high = [-np.inf] * ("most" in text) + ends + [np.inf] * ("least" in text)
        return (low <= values) & (values <= high)
    extent = text.split(" (")[-1]
    points = sorted(map(float, re.findall(number, extent if ";" in extent else text)))
    points = [*points[:2], *points[1:]] if len(points) == 3 else points
    heights = (
        [0, 1, 1, 0]
        if "outside" in extent
        else [1, 0]
        if re.search("all from|most", extent)
        else [0, 1]
    )
    return np.interp(values, points, heights)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_default_model_can_be_recomputed_from_its_table(offset):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"skewed": rng.lognormal(0, 3, 300), "far": offset + rng.normal(size=300)})
    y = (X.median() < X).sum(axis=1)
    X = X.mask(rng.random(X.shape) < 0.1)
    for rules in FuzzyGBMLClassifier(generations=5, random_state=0).fit(X, y).front_:
        table = rules.to_frame()
        scores = np.tile([*table.loc["ELSE", "base_votes"].values()], (len(X), 1))
        for rule in table[:-1].itertuples():
            vote = rule.weight
            for text, gap in zip(rule.conditions.split(" AND "), rule.when_missing, strict=True):
                values = X[text.split()[0]]
                vote *= np.where(values.isna(), gap, degrees_from_words(text, values))
            scores[:, rule.label] += vote
        np.testing.assert_allclose(softmax(scores, axis=1), rules.predict_proba(X), atol=1e-5)


def test_a_model_without_rules_takes_every_form():
    rules = awkward_model("refined").front_[0]
    X = later_rows(0)
    assert rules.n_rules == 0
    assert (
        {*rules.predict(X)} == {*map(exported(rules), X.to_dict("records"))} == {rules.else_label}
    )
    assert rules.explain(X).to_frame()["by_else"].all()
    for render in str, RuleBase.to_markdown, RuleBase.to_latex, RuleBase._repr_html_:
        assert "ELSE" in render(rules)
    assert rules.to_frame().index.tolist() == ["ELSE"]


def test_a_fitted_model_shows_its_rules_in_a_notebook():
    model = awkward_model()
    assert model.rule_base_._repr_html_() in model._repr_mimebundle_()["text/html"]
    assert model.rule_base_._repr_html_() in model._repr_html_()
    assert "THEN" not in FuzzyGBMLClassifier()._repr_html_()
