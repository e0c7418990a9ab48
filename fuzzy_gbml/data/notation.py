"""How a training file wrote its values, so that later files are read the same way."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

_KEY = "fuzzy_gbml_notation"


@dataclass(frozen=True)
class Notation:
    """What the reader found in, or was told about, a training file.

    Attributes
    ----------
    target : str
        The label column's name.
    decimal : {".", ","} or None
        None if no number showed it.
    units : dict
        By column name, the unit that was taken off its numbers, such as "kg" or "%".
    missing : tuple of str or None
        The marks for a missing value, where the user named them.
    tidy : bool
    """

    target: str
    decimal: Literal[".", ","] | None = None
    units: dict[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] | None = None
    tidy: bool = True

    def attach_to(self, X: Any) -> None:
        """Put this in a DataFrame's `attrs`: as text, which pandas copies and saves for free."""
        X.attrs[_KEY] = json.dumps(asdict(self))

    @classmethod
    def of(cls, X: Any) -> Notation | None:
        """Return what `attach_to` left on a table, if anything."""
        if (text := getattr(X, "attrs", {}).get(_KEY)) is None:
            return None
        fields = json.loads(text)
        return cls(**fields | {"missing": fields["missing"] and tuple(fields["missing"])})
