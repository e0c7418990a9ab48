"""Weka's ARFF and KEEL's .dat, which share one grammar."""

import re

import numpy as np

from fuzzy_gbml.readers.grid import Grid, Layout
from fuzzy_gbml.readers.header import NO_ROWS
from fuzzy_gbml.readers.options import position_of

_MISSING = ("?", "<null>")
_KEEL = re.compile(rb"(?im)^\s*@(?:inputs?|outputs?)\b|^\s*@attribute.*\]\s*$")
_START = re.compile(rb"^[ \t]*@(?:relation|attribute)\b", re.IGNORECASE | re.MULTILINE)
_LONGEST_PREAMBLE = 200_000
_DATA = re.compile(rb"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_DIRECTIVE = re.compile(r"@([a-z]+)\s*(.*)", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    rf"(?P<name>{_QUOTED}|[^{{]+?)"
    r"(?:\s*\{(?P<values>.*)\}"
    r"|(?:\s+|(?<=['\"]))(?P<type>numeric|real|integer|string|date)\b(?:\s*[\['\"].*|\s+\S+)?"
    r"|\s*\[[^\[\]]*,[^\[\]]*\])",
    re.IGNORECASE,
)
_CELL = re.compile(rf"\s*+((?:\d+\s+)?(?:{_QUOTED})(?=\s*(?:,|$))|[^,]*+)\s*+(,|$)")
_WORD = re.compile(rf"{_QUOTED}|\S+")
# KEEL has no comments, so there 5% is a value.
_COMMENTS = {
    is_keel: re.compile(rf"{_QUOTED}|(?P<comment>{start}%)")
    for is_keel, start in ((False, ""), (True, r"(?:^|(?<=[\s}'\"]))"))
}
_WEIGHT = re.compile(r"[\s,]*\{\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*\}$")
_NEEDS_PARSING = re.compile(r"""['"%{\t]""")
_ESCAPES = {"n": " ", "r": " ", "t": " "}  # a row has to stay on its line


def is_arff(data: bytes) -> bool:
    """Return whether text starts as an ARFF or KEEL file does."""
    return _START.search(data, 0, _LONGEST_PREAMBLE) is not None


def read_arff(data: bytes) -> tuple[Grid, Layout]:
    """Return the rows as comma-separated text, each on its own line, and what the header says."""
    if not (marker := _DATA.search(data)):
        raise ValueError("There is no @data line.")
    is_keel = _KEEL.search(data, 0, marker.start()) is not None
    head, lines = (
        [_uncommented(line, is_keel) for line in part.decode().split("\n")]
        for part in (data[: marker.start()], data[marker.end() :])
    )
    layout, weights = _read_header(head), []
    layout.is_closed = not is_keel
    for i, line in enumerate(lines):
        if not line:
            continue
        weight = line.endswith("}") and _WEIGHT.search(line, 1)
        weights.append(float(weight[1]) if weight else 1.0)
        if _NEEDS_PARSING.search(line) or "," not in line:
            lines[i] = _as_csv(
                line[: weight.start()] if weight else line, layout, len(head) + i + 1
            )
        elif any(mark in line for mark in _MISSING):
            lines[i] = ",".join("" if c.strip() in _MISSING else c for c in line.split(","))
    if not weights:
        raise ValueError(NO_ROWS)
    layout.weights = None if set(weights) == {1.0} else np.array(weights)
    if is_keel:
        layout.no_label = "unlabeled"
    text = "\n".join([""] * len(head) + lines).rstrip("\n")
    return Grid(f"{text}\n".encode(), ","), layout


def _read_header(lines: list[str]) -> Layout:
    layout = Layout([], first_line=len(lines) + 1, is_declared=True)
    roles = {}
    for number, text in _statements(lines):
        directive = _DIRECTIVE.fullmatch(text)
        keyword, rest = (directive[1].lower(), directive[2]) if directive else ("", "")
        if keyword in ("input", "inputs", "output", "outputs"):
            roles[keyword.rstrip("s")] = [name for name in _cells(rest) if name]
        elif keyword == "attribute" and (attribute := _ATTRIBUTE.fullmatch(_unweighted(rest))):
            _declare(attribute, layout)
        elif keyword == "attribute" and rest.lower().endswith("relational"):
            raise ValueError(f"line {number} declares a relational attribute. Flatten it in Weka.")
        elif keyword != "relation":
            raise ValueError(f"line {number} is no declaration that can be read: {text[:60]!r}.")
    if not layout.names or len(set(layout.names)) < len(layout.names):
        raise ValueError("The header must declare each column once, with @attribute.")
    inputs, outputs = (
        {position_of(_unquote(name), layout.names, "@attribute") for name in roles.get(role, [])}
        for role in ("input", "output")
    )
    others = set(range(len(layout.names))) - inputs
    layout.target = max(outputs or others, default=None)
    layout.unused = others if inputs else outputs
    return layout


def _statements(lines: list[str]) -> list[tuple[int, str]]:
    """Return the numbered directives. A list of values may run on over several lines."""
    statements: list[tuple[int, list[str]]] = []
    for number, line in enumerate(lines, start=1):
        if line.startswith("@"):
            statements.append((number, [line]))
        elif statements and line:
            statements[-1][1].append(line)
    return [(number, " ".join(parts)) for number, parts in statements]


def _unweighted(declaration: str) -> str:
    """Drop the weight that may follow an attribute's type, as in ``size numeric {0.5}``."""
    rest = _WEIGHT.sub("", declaration)
    return rest if _ATTRIBUTE.fullmatch(rest) else declaration


def _declare(attribute: re.Match[str], layout: Layout) -> None:
    position = len(layout.names)
    layout.names.append(_unquote(attribute["name"]))
    if attribute["values"] is not None:
        layout.categories[position] = [_unquote(value) for value in _cells(attribute["values"])]
    elif (attribute["type"] or "").lower() in ("string", "date"):
        layout.categories[position] = []
    else:
        layout.numeric.add(position)


def _as_csv(text: str, layout: Layout, number: int) -> str:
    if text.startswith("{") and text.endswith("}"):
        cells = _sparse_cells(text[1:-1], layout, number)
    elif len(cells := _cells(text)) == 1 < len(layout.names):
        cells = _WORD.findall(text)  # Weka takes spaces or tabs for commas
    values = ("" if cell in _MISSING else _unquote(cell) for cell in cells)
    return ",".join('"' + value.replace('"', '""') + '"' for value in values)


def _sparse_cells(text: str, layout: Layout, number: int) -> list[str]:
    """Expand "index value" pairs. The others are 0, or their column's first declared value."""
    cells = [repr((layout.categories.get(i) or ["0"])[0]) for i in range(len(layout.names))]
    for pair in filter(None, _cells(text)):
        index, *value = pair.split(maxsplit=1)
        if not (value and index.isdecimal() and int(index) < len(cells)):
            raise ValueError(f"line {number} holds {pair!r}, not a column's index and a value.")
        cells[int(index)] = value[0]
    return cells


def _cells(text: str) -> list[str]:
    cells = []
    for match in _CELL.finditer(text):
        cells.append(match[1].strip())
        if not match[2]:
            break
    return cells


def _uncommented(line: str, is_keel: bool) -> str:
    if "%" not in line:
        return line.strip()
    starts = (match.start() for match in _COMMENTS[is_keel].finditer(line) if match["comment"])
    return line[: next(starts, None)].strip()


def _unquote(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text[1:-1]).strip()
    return text.strip()
