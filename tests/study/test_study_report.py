"""The report, and the commands `benchmark` and `report`."""

import html
import json
import re

import pandas as pd
import pytest
from click.testing import CliRunner
from conftest import DATASETS, load
from study_helpers import FirstClass, blobs, finished_runs, study

from fuzzy_gbml import read_study, write_report
from fuzzy_gbml.cli import main
from fuzzy_gbml.plots.style import series_style
from fuzzy_gbml.study import FailedRunsError
from fuzzy_gbml.study.folder import Folder
from fuzzy_gbml.study.report import figures

ODD_NAMES = ["<b>$x_{$", "=A1", "_50%&"]
SMALL = ["--folds", "2", "--generations", "3", "--population-size", "10"]


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.read_text(encoding="utf-8"))).split())


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """An unfinished study whose names are markup."""
    out = tmp_path_factory.mktemp("odd")
    methods = dict(zip(ODD_NAMES, ["original", "proposal2", FirstClass("raise")], strict=True))
    with pytest.raises(FailedRunsError):
        study({"../<i>$": blobs()}, out, methods=methods, objectives="both")
    finished_runs(out)[-1].unlink()
    (out / "results.csv").unlink()
    write_report(out)
    return out


def test_the_report_says_what_is_missing_and_what_cannot_be_tested(odd):
    text = text_of(odd / "report.html")
    assert "unfinished: 2 of 9 runs are missing" in text
    assert "ArithmeticError: no luck" in text
    assert "Too few data sets for Wilcoxon" in text
    assert "Too few data sets or methods for Friedman" in text
    assert "How fronts are averaged" in text
    assert len(pd.read_csv(odd / "results.csv")) == 7


def test_the_page_stands_alone_and_each_figure_has_its_files(odd):
    page = (odd / "report.html").read_text(encoding="utf-8")
    assert set(re.findall(r'(?:src|href)="(data:|#|.)', page)) == {"data:", "#"}
    assert page.count("<img") == 3  # fronts, three objectives, convergence
    starts = sorted(file.read_bytes()[:4] for file in (odd / "figures").iterdir())
    assert starts == [b"%PDF"] * 3 + [b"\x89PNG"] * 3
    assert not any(b"Type3" in file.read_bytes() for file in odd.glob("figures/*.pdf"))


def test_names_stay_text(odd):
    page = odd / "report.html"
    assert not re.search("<[bi]>", page.read_text(encoding="utf-8"))
    assert all(name in text_of(page) for name in ODD_NAMES)
    for file in "results.csv", "fronts.csv", "tables/both-test_error.csv":
        assert "'=A1" in pd.read_csv(odd / file)["method"].tolist()
    latex = (odd / "tables" / "both-test_error.tex").read_text(encoding="utf-8")
    assert r"\textless{}b\textgreater{}\$x\_\{\$ & =A1 & \_50\%\&" in latex
    assert latex.isascii()


def test_tables_hold_the_mean_and_spread_of_the_runs(odd):
    errors = read_study(odd).results.query("method == '=A1'")["test_error"]
    row = pd.read_csv(odd / "tables" / "both-test_error.csv").set_index("method").loc["'=A1"]
    assert row[["runs", "mean", "std"]].tolist() == pytest.approx(
        [len(errors), errors.mean(), errors.std()]
    )
    assert f"{100 * errors.mean():.1f} ± {100 * errors.std():.1f}" in text_of(odd / "report.html")


def test_a_method_keeps_its_colour_where_others_are_absent(odd):
    history = read_study(odd).history.query("method == '=A1'")
    styles = {name: series_style(i) for i, name in enumerate(ODD_NAMES)}
    [line] = figures.convergence_figure("d", history, styles).axes[0].lines
    assert line.get_color() == series_style(1)["color"]


def test_enough_data_sets_get_the_tests_across_them(tmp_path):
    methods = {"a": FirstClass(), "b": FirstClass(), "c": {"method": "original"}}
    study({f"d{i}": blobs(seed=i) for i in range(5)}, tmp_path, methods=methods, folds=2)
    with pytest.MonkeyPatch.context() as patch:  # ten figures that other tests cover
        patch.setattr("fuzzy_gbml.study.report.page._Section.fronts", lambda _: [])
        patch.setattr("fuzzy_gbml.study.report.page._Section.convergence", lambda _: [])
        text = text_of(write_report(tmp_path))
    assert "Friedman's test over 5 data sets: χ² = 10.00, p = 0.007." in text
    assert "Iman and Davenport's F = inf, p < 0.001: the methods differ" in text
    assert "Mean rank 2.50 2.50 1.00" in text
    ranks = pd.read_csv(tmp_path / "tables" / "rules-test_error-friedman.csv")
    assert ranks.set_index("method")["mean_rank"].to_dict() == {"c": 1, "a": 2.5, "b": 2.5}
    assert (tmp_path / "figures" / "rules-test_error-ranks.pdf").exists()


def test_a_running_study_with_no_finished_run_has_a_report(tmp_path):
    study({"d": blobs()}, tmp_path, methods="original")
    for file in [*finished_runs(tmp_path), *tmp_path.glob("*.csv")]:
        file.unlink()
    with Folder(tmp_path).locked():
        result = CliRunner().invoke(main, ["report", str(tmp_path)])
    assert result.exit_code == 0
    assert "3 of 3 runs are missing" in result.stderr
    assert "3 of 3 runs are missing" in text_of(tmp_path / "report.html")


def test_the_benchmark_command(tmp_path):
    command = ["benchmark", str(DATASETS / "iris.csv"), "--out", str(tmp_path), *SMALL]
    result = CliRunner().invoke(main, [*command, "--json", "--quiet"])
    assert (result.exit_code, result.stderr) == (0, "")
    printed = json.loads(result.stdout)
    assert [row["method"] for row in printed["means"]] == ["original", "proposal1", "proposal2"]
    assert (printed["runs"], printed["missing"]) == (6, 0)
    assert (tmp_path / "report.html").exists()

    first_column = load("iris")[0].columns[0]
    refused = CliRunner().invoke(main, [*command, "--quiet", "--ignore", first_column])
    assert refused.exit_code == 1
    assert refused.stderr.count("\n") == 1
    assert "4 features, now 3, the same file, read with other options" in refused.stderr
