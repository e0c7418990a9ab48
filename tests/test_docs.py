"""The manual's and the docstrings' examples run, and its links lead somewhere."""

import doctest
import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from conftest import DATASETS

from fuzzy_gbml.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
SHELL_EXAMPLE = re.compile(r"^```sh\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text_of(path):
    return path.read_text(encoding="utf-8")


@pytest.fixture
def user_folder(tmp_path, monkeypatch):
    shutil.copytree(DATASETS, tmp_path / "datasets")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(text_of(p))], ids=Path.name.fget
)
def test_python_examples_run(page, user_folder):
    names = {}
    for example in EXAMPLE.findall(text_of(page)):
        exec(compile(example, str(page), "exec"), names)


@pytest.mark.parametrize("page", ["command-line.md", "review.md"])
def test_command_line_examples_run(page, user_folder):
    lines = "".join(SHELL_EXAMPLE.findall(text_of(ROOT / "docs" / page))).splitlines()
    assert lines
    for line in lines:
        program, *arguments = shlex.split(line.partition(" > ")[0], comments=True)
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert (program, result.exit_code) == ("fuzzy-gbml", 0), f"{line}: {result.stderr}"


@pytest.mark.parametrize(
    "module",
    [
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for path in sorted((ROOT / "fuzzy_gbml").rglob("*.py"))
        if ">>> " in text_of(path)
    ],
)
def test_docstring_examples_run(module, user_folder):
    assert doctest.testmod(importlib.import_module(module)).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=Path.name.fget)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text_of(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []
