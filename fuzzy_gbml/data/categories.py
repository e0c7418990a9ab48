"""How a value finds its category. Exported code embeds the source of `match_keys`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

Category = str | int | float | bool


def match_keys(value: object) -> tuple[str, str, str]:
    """Return a value as written, as a word in any case or spacing, and as a number."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    word = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    word = word.removesuffix(".") or word
    number = {"true": "1", "false": "0"}.get(word, word)
    if parts := re.fullmatch(r"\+?(-?)0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?", number):
        number = "".join(parts.groups(""))
    return f"={text}", f"~{word}", f"#{number}"


def category_text(category: object) -> str:
    """Return a category as text, in which 1, 1.0 and "1" are the same."""
    return str(int(category) if isinstance(category, float) and category.is_integer() else category)


def word_of(text: str) -> str:
    """Return the form in which two spellings of one value are equal."""
    return match_keys(text)[1][1:]


def codes_by_key(categories: Sequence[Category]) -> dict[str, int]:
    """Return the position for each of the categories' `match_keys` that only one of them has."""
    keys = [match_keys(category) for category in categories]
    counts = Counter(key for own in keys for key in own)
    return {key: code for code, own in enumerate(keys) for key in own if counts[key] == 1}


def code_of(value: object, codes: dict[str, int]) -> int | None:
    """Return the position of the category that a value matches most closely, if any does."""
    if (code := codes.get(f"={value}")) is not None:  # as is usual, and far quicker to see
        return code
    return next((codes[key] for key in match_keys(value) if key in codes), None)
