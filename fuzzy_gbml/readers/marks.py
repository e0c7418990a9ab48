"""How a missing value is written."""

from collections.abc import Collection
from typing import NamedTuple

# Missing in any column. `None` is not among them, since it is often a real category.
USUAL = frozenset(
    {"", "?", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "#N/A", "#NA", "<NA>"}
    | {"NaN", "nan", "NAN", "-nan", "-NaN", "NULL", "null", "Null", "<null>", r"\N"}
    | {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#NV"}
    | {"#N/A N/A", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)
# Missing only among numbers, in any case: among words, "-" may be the opposite of "+".
_AMONG_NUMBERS = frozenset(
    {mark.lower() for mark in USUAL}
    | {"none", "nil", "missing", "nd", "n.d.", "n/d", "k.a."}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "??"}
)


def is_missing_number(cell: str) -> bool:
    """Return whether a cell among numbers says, in any usual way, that there is no value."""
    return cell.lower() in _AMONG_NUMBERS


class Marks(NamedTuple):
    """The marks for a missing value in one file. An empty cell always is one."""

    named: frozenset[str]  # by the user
    are_guessed: bool  # `USUAL` applies to text
    are_guessed_among_numbers: bool

    @classmethod
    def of(cls, named: Collection[str] | None, tidy: bool, is_declared: bool) -> Marks:
        """Named marks replace the usual ones. A format with a mark of its own needs no guess."""
        return cls(
            frozenset(named or ()), named is None and tidy and not is_declared, named is None
        )

    @property
    def certain(self) -> frozenset[str]:
        """The marks that need no note."""
        return USUAL if self.are_guessed else self.named

    def in_any_column(self, cell: str) -> bool:
        return not cell.strip() or cell.strip() in self.certain

    def among_numbers(self, cell: str) -> bool:
        return self.in_any_column(cell) or (
            self.are_guessed_among_numbers and is_missing_number(cell.strip())
        )

    def is_sign_for_gap(self, cell: str) -> bool:
        """Tell whether a cell among numeric labels is a gap, such as a dash, and no word."""
        return self.are_guessed and is_missing_number(cell) and not cell.isalpha()
