"""Settings as JSON data that tells them apart, and is the same in every process and Python."""

import ast
import functools
import hashlib
import inspect
import types
from collections.abc import Iterator, Mapping
from typing import Any

import joblib
import numpy as np
import pandas as pd

from fuzzy_gbml.classifier import FuzzyGBMLClassifier


def describe(value: Any, within: tuple[Any, ...] = ()) -> Any:
    """Return a setting as JSON data. `within` holds the functions that are being described."""
    inner = functools.partial(describe, within=within)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if np.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): inner(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(inner, value))
    if isinstance(value, set | frozenset):
        return sorted(map(inner, value), key=str)
    if isinstance(value, functools.partial):
        return inner([value.func, value.args, value.keywords])
    if inspect.isfunction(value):
        return value.__name__ if value in within else _describe_function(value, (*within, value))
    if hasattr(value, "get_params") and not inspect.isclass(value):
        return {"estimator": type(value).__qualname__, "settings": _changed_settings(value)}
    holds_address = " at 0x" in repr(value)
    return f"{type(value).__qualname__} {joblib.hash(value)}" if holds_address else repr(value)


def _changed_settings(estimator: Any) -> dict[str, Any]:
    """Leave the defaults out, so that a release with one more parameter changes nothing."""
    declared = inspect.signature(type(estimator)).parameters
    defaults = {name: describe(parameter.default) for name, parameter in declared.items()}
    settings = describe(estimator.get_params(deep=False))
    changed = {name: value for name, value in settings.items() if value != defaults.get(name)}
    if isinstance(estimator, FuzzyGBMLClassifier):
        changed["method"] = estimator.method
        for without_effect in "n_jobs", "verbose":
            changed.pop(without_effect, None)
    return changed


def _describe_function(function: Any, within: tuple[Any, ...]) -> dict[str, Any]:
    """Describe a function by its source and by all that it takes from around it.

    "code" hashes its bytecode, for where there is no source and for folders of format 1.
    """
    code = function.__code__
    constants = [constant for constant in code.co_consts if not inspect.iscode(constant)]
    captured = inspect.getclosurevars(function).nonlocals
    names = sorted({name for each in _nested(code) for name in each.co_names})
    around = {name: function.__globals__[name] for name in names if name in function.__globals__}
    uses = {
        name: _describe_used(value, function.__module__, within)
        for name, value in (around | dict(captured) | (function.__kwdefaults__ or {})).items()
    }
    source = _source_of(code)
    if source is None and (inner := [*_nested(code)][1:]):  # "code" leaves these out
        parts = [[c for c in each.co_consts if not inspect.iscode(c)] for each in inner]
        uses["<inner constants>"] = _digest(repr(describe(parts)).encode())
    return {
        "function": function.__name__,
        "code": _digest(code.co_code + repr(describe([constants, code.co_names])).encode()),
        "values": describe(
            [function.__defaults__, *(v for v in captured.values() if not callable(v))], within
        ),
        "source": source and _digest(source.encode()),
        "uses": uses,
    }


def _describe_used(value: Any, module: str, within: tuple[Any, ...]) -> Any:
    """Name a library's parts, whose versions the folder records, and describe the user's own."""
    if isinstance(value, pd.DataFrame | pd.Series):
        value = value.to_csv(float_format="%.7g")
    if inspect.ismethod(value):
        return [value.__name__, _describe_used(value.__self__, module, within)]
    is_own = inspect.isfunction(value) and (value.__module__ == module or value.__closure__)
    if hasattr(value, "__name__") and not is_own:
        return value.__name__
    described = describe(value, within)
    return described if is_own or len(str(described)) < 80 else _digest(str(described).encode())


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in filter(inspect.iscode, code.co_consts):
        yield from _nested(constant)


def _source_of(code: types.CodeType) -> str | None:
    """Return the text of the innermost function around all of the code, without its layout."""
    try:
        tree = ast.parse("".join(inspect.findsource(code)[0]))
    except OSError, SyntaxError:
        return None
    places = [(line, start) for line, _, start, stop in code.co_positions() if line and stop]
    functions = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.Lambda))
    enclosing = [
        node
        for node in functions
        if getattr(node, "name", "<lambda>") == code.co_name
        and all(
            (node.lineno, node.col_offset) <= p <= (node.end_lineno, node.end_col_offset)
            for p in places
        )
    ]
    if not (places and enclosing):
        return None
    # Releases of Python differ in how they quote, and in one space.
    return ast.unparse(enclosing[-1]).replace('"', "'").replace("lambda :", "lambda:")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
