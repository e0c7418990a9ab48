import copy
import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import pyplot, rc_context, rcParams
from matplotlib.figure import Figure
from rule_samples import HOSTILE, awkward_model, awkward_table, rules_with_every_name

from fuzzy_gbml import EvolutionaryFeatureSelection, RuleBase, average_ranks
from fuzzy_gbml.escaping import for_terminal
from fuzzy_gbml.plots import plot_convergence, plot_front, plot_ranks, plot_rules, plot_terms
from fuzzy_gbml.plots.style import finish

# Whether a font for Chinese is installed is the machine's affair.
pytestmark = pytest.mark.filterwarnings("ignore:Glyph .*CJK")
SHOWN = {for_terminal(name) for name in HOSTILE}


@pytest.fixture
def ax():
    return Figure().subplots()


def drawn_texts(ax):
    """Return what is drawn as plain text. Mathematics is drawn letter by letter, and so is not."""
    svg = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    texts = ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")
    return {(text.text or "").lstrip("\u200b") for text in texts}


def test_front(ax):
    model, test = awkward_model().select(index=1), awkward_table(1)
    assert plot_front(model, *test, ax=ax) is ax
    training, tested, chosen = (line.get_xydata().tolist() for line in ax.lines)
    assert training == [[member.n_rules, member.training_error] for member in model.front_]
    assert tested == [[member.n_rules, member.error(*test)] for member in model.front_]
    assert chosen == [training[1]]


def test_convergence_of_two_models(ax):
    for method in "original", "proposal2":
        plot_convergence(awkward_model(method), ax=ax)
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), awkward_model().history_["best_error"])
    assert ax.lines[0].get_color() != ax.lines[1].get_color()
    assert {"original", "proposal2"} <= drawn_texts(ax)


def test_terms_over_the_data(ax):
    X, y = [[0], [0], [8], [np.nan]], ["$a$", "$a$", "b", "b"]
    plot_terms(RuleBase.from_antecedents([[5]], X, y), 0, X, y, ax=ax)
    (high,) = (line for line in ax.lines if line.get_label() == "high (rule 1)")
    assert np.interp([2, 4, 6, 8], *high.get_data()).tolist() == [0, 0, 0.5, 1]
    assert [bars.datavalues.sum() for bars in ax.containers] == pytest.approx([0.6, 0.3])
    assert {"x0 (1 missing)", "class $a$"} <= drawn_texts(ax)


def test_categories_over_the_data(ax):
    X, y = np.array([HOSTILE] * 8).T, [0] * 8
    plot_terms(rules_with_every_name(), "$x$", X, y, ax=ax)
    assert ax.containers[0].datavalues.tolist() == [1] * 8
    assert SHOWN | {"rule 1"} <= drawn_texts(ax)


def test_rules_as_a_grid(ax):
    plot_rules(rules_with_every_name(), ax=ax)
    assert SHOWN | {"Rule 8", "ELSE"} <= drawn_texts(ax)
    assert [text.get_position() for text in ax.texts if text.get_text() == "=A1"] == [
        (3, 3),
        (3, 8),
    ]


def test_two_terms_of_one_feature_share_a_cell(ax):
    rules = RuleBase.from_antecedents([[1]], [[0], [1]], ["a", "b"])
    plot_rules(replace(rules, antecedents=((2, 3),)), ax=ax)
    assert ax.texts[0].get_text() == "low and\nmedium"


def test_ranks(ax):
    X, y = awkward_table(0)
    plot_ranks(X, y, ax=ax)
    np.testing.assert_array_equal(ax.containers[0].datavalues, np.sort(average_ranks(X, y)))
    assert drawn_texts(ax) >= SHOWN


def test_mask_history(wine, ax):
    selector = EvolutionaryFeatureSelection(generations=2, random_state=0).fit(*wine)
    best = selector.plot_history(ax).lines[0].get_ydata()
    np.testing.assert_array_equal(best, selector.fitness_history_.max(axis=1))


def test_a_model_with_no_rules_on_a_figure_of_its_own():
    rules = RuleBase.from_antecedents([], [[1], [1]], ["a", "b"])
    with rc_context({"backend": "agg"}):
        before = rcParams.copy()
        assert "ELSE" in drawn_texts(plot_rules(rules))
        assert "No rule uses this feature" in drawn_texts(plot_terms(rules, "x0"))
        assert rcParams == before
    pyplot.close("all")


@pytest.mark.filterwarnings("error")
def test_a_letter_that_the_font_lacks_comes_from_another(ax):
    ax.set_title("\N{SCRIPT SMALL G}")  # in matplotlib's STIX fonts, but not in DejaVu Sans
    assert len(finish(ax).title.get_fontfamily()) == 2
    assert ax.get_title() in drawn_texts(ax)


def test_bad_arguments_are_named(ax):
    model = copy.copy(awkward_model())
    with pytest.raises(ValueError, match="no feature 'height'"):
        plot_terms(model, "height", ax=ax)
    with pytest.raises(ValueError, match="both X_test and y_test"):
        plot_front(model, [[0]], ax=ax)
    with pytest.raises(ValueError, match="Choose from generation"):
        plot_convergence(model, "best", ax=ax)
    del model.history_
    with pytest.raises(ValueError, match="loaded model has no history"):
        plot_convergence(model, ax=ax)
