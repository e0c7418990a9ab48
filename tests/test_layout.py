"""Imports run one way."""

import ast
import graphlib
from pathlib import Path

import fuzzy_gbml

ROOT = Path(fuzzy_gbml.__file__).parent
LAYERS = [
    "__main__", "cli", "review", "study", "pages", "selectors", "plots", "classifier", "idle",
    "model_file", "search", "rules", "readers", "ranking", "terms", "data", "choices", "escaping",
    "utils",
]  # fmt: skip


def imports_of(node):
    """Yield the modules that code imports when it runs, in functions too."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield name if (name := f"{node.module}.{alias.name}") in FILES else node.module
    for child in ast.iter_child_nodes(node):
        yield from imports_of(child)


FILES = {
    ".".join(file.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in ROOT.rglob("*.py")
}
IMPORTS = {name: {*imports_of(ast.parse(file.read_bytes()))} for name, file in FILES.items()}


def test_each_layer_imports_only_those_below_it():
    upwards = [
        (module, other)
        for module, others in IMPORTS.items()
        for other in others
        if "." in module
        and other.startswith("fuzzy_gbml.")
        and LAYERS.index(other.split(".")[1]) < LAYERS.index(module.split(".")[1])
    ]
    assert upwards == []


def test_only_the_search_imports_pymoo():
    users = {m for m, others in IMPORTS.items() if any(o.startswith("pymoo") for o in others)}
    assert {module.split(".")[1] for module in users} == {"search"}


def test_nothing_imports_in_a_circle():
    assert {*graphlib.TopologicalSorter(IMPORTS).static_order()} >= FILES.keys()
