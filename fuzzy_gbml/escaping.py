"""Users' names and labels, written so that each kind of output shows them as plain text."""

import re
import unicodedata
from collections.abc import Sequence

# Control characters, line separators, lone surrogates, and the marks that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Beside the markup itself: what a renderer would turn into a link.
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.")
_HTML_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # Bare, these would be read as arguments of the line break or rule before them.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)
_LATEX_LIGATURES = re.compile(r"([-',])(?=\1)")
_FORMULA_START = re.compile(r"\s*[=+\-@\t\r]")
_NUMBER_OR_SIGNS = re.compile(r"[+-]+|[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def for_terminal(value: object) -> str:
    r"""Return one line that cannot move the cursor: a line break shows as ``\n``."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def for_markdown(value: object) -> str:
    """Return text for a Markdown paragraph or table cell."""
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", for_terminal(value)).translate(_HTML_ENTITIES)


def for_latex(value: object) -> str:
    """Return text for a LaTeX paragraph or table cell. Other scripts need a Unicode engine."""
    return _LATEX_LIGATURES.sub(r"\1{}", for_terminal(value).translate(_LATEX))


def for_spreadsheet(value: object) -> str:
    """Return a CSV cell, with an apostrophe before what a spreadsheet would run as a formula."""
    text = str(value)
    is_formula = _FORMULA_START.match(text) and not _NUMBER_OR_SIGNS.fullmatch(text)
    return f"'{text}" if is_formula else text


def for_plot(value: object) -> str:
    """Return a matplotlib label that is not read as mathematics, nor left out of a legend."""
    text = for_terminal(value).replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{text}" if text.startswith("_") else text


def text_width(text: str) -> int:
    """Return the terminal columns that text takes: two for a Chinese sign, none for an accent."""
    visible = (sign for sign in text if not unicodedata.combining(sign))
    return sum(2 if unicodedata.east_asian_width(sign) in "WF" else 1 for sign in visible)


def padded(text: str, width: int, *, to_right: bool = False) -> str:
    """Return text with spaces that make it so many terminal columns wide."""
    spaces = " " * (width - text_width(text))
    return spaces + text if to_right else text + spaces


def table_text(rows: Sequence[Sequence[object]], n_left: int = 0) -> str:
    """Return rows in aligned columns: the first `n_left` to the left, the others to the right."""
    cells = [[for_terminal(cell) for cell in row] for row in rows]
    widths = [max(map(text_width, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            padded(cell, widths[i], to_right=i >= n_left) for i, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )
