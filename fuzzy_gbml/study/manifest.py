"""study.json: what a study is, and whether more work belongs to it."""

import platform
from collections.abc import Collection, Iterable
from importlib.metadata import version
from itertools import product
from typing import Any

from fuzzy_gbml import __version__
from fuzzy_gbml.data.splitting import PLAIN
from fuzzy_gbml.study.records import Run

FORMAT_VERSION = 2
Manifest = dict[str, Any]
_PACKAGES = ("numba", "numpy", "pandas", "pymoo", "scikit-learn", "scipy")
_CELL = ("dataset", "method", "objectives")


def new_manifest(
    settings: dict[str, Any],
    datasets: dict[str, Any],
    methods: dict[str, Any],
    objectives: Iterable[str],
    repeats: int,
    control: str | None,
) -> Manifest:
    """Describe the work of one command."""
    versions = {"fuzzy-gbml": __version__, "python": platform.python_version()}
    return {
        "format_version": FORMAT_VERSION,
        "settings": settings,
        "control": control,
        "datasets": datasets,
        "methods": methods,
        "plan": [
            dict(zip(_CELL, cell, strict=True), repeats=repeats)
            for cell in product(datasets, methods, objectives)
        ],
        "versions": [versions | {package: version(package) for package in _PACKAGES}],
    }


def planned_runs(manifest: Manifest) -> list[Run]:
    """Return every run, in the order of the tables."""
    return [
        Run(cell["dataset"], cell["method"], cell["objectives"], repeat, fold)
        for cell in manifest["plan"]
        for repeat in range(cell["repeats"])
        for fold in range(n_folds_of(manifest, cell["dataset"]))
    ]


def n_folds_of(manifest: Manifest, dataset: str) -> int:
    """Return a data set's number of splits in each repeat."""
    return manifest["datasets"][dataset].get("folds") or manifest["settings"]["folds"]


def differences(old: Manifest, new: Manifest, finished: Collection[Run]) -> list[str]:
    """Say what `new` changes that a finished run depends on."""
    found = _changes(old["settings"], new["settings"], "") if finished else []
    versions = old["versions"] + new["versions"]
    has_one_pandas = len({each["pandas"] for each in versions}) == 1
    has_one_python = len({each["python"].rpartition(".")[0] for each in versions}) == 1
    for name in sorted({run.dataset for run in finished} & new["datasets"].keys()):
        before, after = old["datasets"][name], new["datasets"][name]
        if not _is_same_table(before, after, has_one_pandas):
            found.append(f"the data of {name!r} changed ({_data_change(before, after)})")
        elif before.get("split_sha256") != after["split_sha256"]:
            was = before.get("split", PLAIN)
            now = "others" if was == after["split"] else after["split"]
            found.append(f"the folds of {name!r} were {was}, and are now {now}")
    for name in sorted({run.method for run in finished} & new["methods"].keys()):
        changes = _changes(old["methods"][name], new["methods"][name], "it", has_one_python)
        found += [f"for method {name!r}, {change}" for change in changes]
    return found


def merged(old: Manifest, new: Manifest) -> Manifest:
    """Return a manifest for the work of both."""
    datasets, methods = old["datasets"] | new["datasets"], old["methods"] | new["methods"]
    fewest_repeats_first = sorted(old["plan"] + new["plan"], key=lambda cell: cell["repeats"])
    cells = {tuple(map(cell.get, _CELL)): cell for cell in fewest_repeats_first}
    objectives = dict.fromkeys(cell["objectives"] for cell in old["plan"] + new["plan"])
    return new | {
        "control": new["control"] or old.get("control"),
        "datasets": datasets,
        "methods": methods,
        "plan": [cells[key] for key in product(datasets, methods, objectives) if key in cells],
        "versions": old["versions"] + [v for v in new["versions"] if v not in old["versions"]],
    }


def _is_same_table(before: dict[str, Any], now: dict[str, Any], has_one_pandas: bool) -> bool:
    if "rounded_sha256" in before:
        return bool(before["rounded_sha256"] == now["rounded_sha256"])
    # Format 1 hashed every bit, and another pandas may parse the last ones differently.
    facts = "file_sha256", "rows", "features", "classes", "smallest_class"
    is_same_file = before["file_sha256"] and all(before[fact] == now[fact] for fact in facts)
    return bool(
        before["table_sha256"] == now["table_sha256"] or (is_same_file and not has_one_pandas)
    )


def _changes(before: Any, now: Any, name: str, has_one_python: bool = True) -> list[str]:
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        pairs = zip(before, now, strict=True)
        return [change for pair in pairs for change in _changes(*pair, name, has_one_python)]
    if isinstance(before, dict) and isinstance(now, dict):
        keys = [*(before | now)]
        if "function" in before and "code" in now:
            # Format 1 recorded less of a function, and bytecode differs between Pythons.
            has_source = before.get("source") and now["source"]
            idle = {"code"} if has_source else {"source"} if has_one_python else {"code", "source"}
            keys = [key for key in before if key not in idle]
        return [
            change
            for key in keys
            for change in _changes(before.get(key), now.get(key), key, has_one_python)
        ]
    before, now = ("the default" if value is None else value for value in (before, now))
    return [] if before == now else [f"{name} was {before} and is now {now}"]


def _data_change(before: dict[str, Any], now: dict[str, Any]) -> str:
    counts = [
        f"{before[what]} {what}, now {now[what]}"
        for what in ("rows", "features", "classes")
        if before[what] != now[what]
    ]
    if now["file_sha256"] and now["file_sha256"] == before["file_sha256"]:
        counts.append("the same file, read with other options")
    return ", ".join(counts) or "other values, labels or column names"
