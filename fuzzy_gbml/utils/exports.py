"""Exports that load on first use, so that `fuzzy-gbml --help` imports nothing heavy."""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any


def load_on_first_use(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return `__getattr__` and `__dir__` for the names that a package imports for type checkers."""
    module = sys.modules[package]

    def get(name: str) -> Any:
        if name not in module.__all__:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        nodes = ast.walk(ast.parse(Path(str(module.__file__)).read_bytes()))
        imports = (node for node in nodes if isinstance(node, ast.ImportFrom))
        source = next(node.module for node in imports if name in (each.name for each in node.names))
        setattr(module, name, getattr(import_module(str(source)), name))
        return getattr(module, name)

    return get, lambda: sorted({*vars(module), *module.__all__})
