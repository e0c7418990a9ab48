"""Which of a column's texts are spellings of one value, and which are codes of their own."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from fuzzy_gbml.data.categories import word_of

_VOWEL = re.compile(r"[aeiouy]|[^\x00-\x7f]")
_SHORT_WORDS = {"no", "ja", "si", "sí", "ok", "on", "up", "да"}
_INITIALS = ({"y", "n"}, {"t", "f"}, {"m", "f"})


def usual_spellings(counts: dict[str, int], declared: Collection[str] = ()) -> dict[str, str]:
    """Map each text to its value's declared or commonest spelling.

    Case is part of the value in a column where codes that differ by it are each in regular use.
    """
    words = {text: word_of(text) for text in [*declared, *counts]}
    if len(set(words.values())) == len(words):
        return dict(zip(counts, counts, strict=True))
    by_word: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in counts.items():
        by_word[words[text]][_spaced(text)] += count
    has_codes = set(by_word) not in _INITIALS and any(map(_are_codes, by_word.items()))
    if has_codes or len({words[text] for text in declared}) < len(set(declared)):
        words = {text: text if text in declared else _spaced(text) for text in words}
    usual: dict[str, str] = {}
    for text in [*declared, *sorted(counts, key=lambda text: -counts[text])]:
        usual.setdefault(words[text], text)
    return {text: usual[words[text]] for text in counts}


def is_code_among(mark: str, others: Iterable[str]) -> bool:
    """Return whether a mark for missing is a value here, as NA is among EU and AS."""
    is_like = [len(text) == 2 and text.isalpha() and text.isupper() for text in others]
    return mark == "NA" and 2 * sum(is_like) > len(is_like)


def _spaced(text: str) -> str:
    return " ".join(text.split()).removesuffix(".") or text


def _are_codes(forms_of_word: tuple[str, Counter[str]]) -> bool:
    word, counts = forms_of_word
    total = counts.total()
    regular = [form for form, n in counts.items() if 5 * n >= total or n >= max(3, total / 100)]
    is_word = word in _SHORT_WORDS or (
        sum(map(str.isalpha, word)) > 2 and len(set(word)) > 1 and _VOWEL.search(word)
    )
    return len(regular) > 1 and not (is_word and all(map(_is_cased_as_words, regular)))


def _is_cased_as_words(text: str) -> bool:
    words = re.findall(r"[^\W\d_]+", text)
    return all(word in (word.lower(), word.upper(), word.capitalize()) for word in words)
