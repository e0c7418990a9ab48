"""Weka's ARFF and KEEL's .dat, which share one grammar."""

import re

from fuzzy_gbml.readers.grid import Grid, Layout
from fuzzy_gbml.readers.header import NO_ROWS
from fuzzy_gbml.readers.options import position_of

MISSING = frozenset({"", "?", "<null>"})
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
_QUOTED_OR_COMMENT = re.compile(rf"{_QUOTED}|(?P<comment>(?:^|(?<=[\s}}'\"]))%)")
_NEEDS_PARSING = re.compile(r"""['"%{\t]""")
_ESCAPES = {"n": " ", "r": " ", "t": " "}


def is_arff(data: bytes) -> bool:
    """Return whether text starts as an ARFF or KEEL file does."""
    return _START.search(data, 0, _LONGEST_PREAMBLE) is not None


def read_arff(data: bytes) -> tuple[Grid, Layout]:
    """Return the rows as comma-separated text, each on its own line, and what the header says."""
    if not (marker := _DATA.search(data)):
        raise ValueError("There is no @data line.")
    head = data[: marker.start()].decode().split("\n")
    layout = _read_header(head)
    lines = data[marker.end() :].decode().split("\n")
    for i, line in enumerate(lines):
        if _NEEDS_PARSING.search(line) or "," not in line:
            lines[i] = _as_csv(line, layout, len(head) + i + 1)
    if not any(lines):
        raise ValueError(NO_ROWS)
    return Grid("\n".join([""] * len(head) + lines).encode(), ","), layout


def _read_header(lines: list[str]) -> Layout:
    layout = Layout([], first_line=len(lines) + 1)
    roles = {}
    for number, text in _statements(lines):
        directive = _DIRECTIVE.fullmatch(text)
        keyword, rest = (directive[1].lower(), directive[2]) if directive else ("", "")
        if keyword in ("input", "inputs", "output", "outputs"):
            roles[keyword.rstrip("s")] = [name for name in _cells(rest) if name]
        elif keyword == "attribute" and (attribute := _ATTRIBUTE.fullmatch(rest)):
            _declare(attribute, layout)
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
    for number, line in enumerate(map(_uncommented, lines), start=1):
        if line.startswith("@"):
            statements.append((number, [line]))
        elif statements and line:
            statements[-1][1].append(line)
    return [(number, " ".join(parts)) for number, parts in statements]


def _declare(attribute: re.Match[str], layout: Layout) -> None:
    position = len(layout.names)
    layout.names.append(_unquote(attribute["name"]))
    if attribute["values"] is not None:
        layout.categories[position] = [_unquote(value) for value in _cells(attribute["values"])]
    elif (attribute["type"] or "").lower() in ("string", "date"):
        layout.categories[position] = []
    else:
        layout.numeric.add(position)


def _as_csv(line: str, layout: Layout, number: int) -> str:
    if not (text := _uncommented(line)):
        return ""
    if text.startswith("{") and text.endswith("}"):
        cells = _sparse_cells(text[1:-1], layout, number)
    elif len(cells := _cells(text)) == 1 < len(layout.names):
        cells = _WORD.findall(text)  # Weka takes spaces or tabs for commas
    return ",".join('"' + _unquote(cell).replace('"', '""') + '"' for cell in cells)


def _sparse_cells(text: str, layout: Layout, number: int) -> list[str]:
    """Expand "index value" pairs. The others are 0, or their column's first declared value."""
    cells = [(layout.categories.get(i) or ["0"])[0] for i in range(len(layout.names))]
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


def _uncommented(line: str) -> str:
    starts = (match.start() for match in _QUOTED_OR_COMMENT.finditer(line) if match["comment"])
    return line[: next(starts, None) if "%" in line else None].strip()


def _unquote(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text[1:-1]).strip()
    return text.strip()
