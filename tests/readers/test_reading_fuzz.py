"""Random tables in random forms read back as they were, and damage never gives a crash."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_reading_forms import ARFF, CLEAN, FORMS, GERMAN, KEEL

from fuzzy_gbml.readers import read_training_table
from fuzzy_gbml.readers.numbers import parse_numbers

WORDS = ["red", "None", "a, b", "x; y", 'say "hi"', "it's", "größer", "青", "=A1", "50%_a"]
NUMBERS = st.integers(-99_999, 99_999).map(lambda n: n / 100)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "table"

    def read(data, **options):
        path.write_bytes(data)
        return read_training_table(path, **options)

    return read


@st.composite
def tables(draw):
    """Draw rows that start with a number and end with a label, and whose words repeat."""
    words = st.sampled_from(WORDS)
    middle = draw(st.lists(st.sampled_from([NUMBERS | st.none(), words]), max_size=4))
    return draw(st.lists(st.tuples(NUMBERS, *middle, words), min_size=2, max_size=8)) * 2


def rows_of(table):
    X = table.X.astype(object)
    return list(
        zip(*(cells.where(cells.notna(), None) for _, cells in X.items()), table.y, strict=True)
    )


@settings(max_examples=120)
@given(tables(), st.data())
def test_delimited_text_reads_back(read, rows, data):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    separator, decimal, missing = pick(*",;\t|"), pick(*".,"), pick("?", "NA")
    names = [f"field {letter}" for letter in "abcdef"[: len(rows[0])]]
    header, titles, tail = pick([names], []), pick([], [["Export"], []]), pick([], [""])
    cells = [
        [str(c).replace(".", decimal) if isinstance(c, float) else c or missing for c in row]
        for row in rows
    ]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=separator,
        lineterminator=pick("\n", "\r\n", "\r"),
        quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    ).writerows(titles + [row + tail for row in header + cells])
    content = text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16"))
    try:
        table = read(content, keep=range(len(names) - 1))
    except ValueError as error:  # as where every row holds "x; y"
        assert "Give separator=" in str(error)
        table = read(content, keep=range(len(names) - 1), separator=separator)
    assert rows_of(table) == rows


@settings(max_examples=50)
@given(tables(), st.sampled_from("'\""), st.sampled_from([",", " , "]))
def test_arff_reads_back(read, rows, quote, comma):
    def cell(value):
        if isinstance(value, str):
            return quote + value.replace(quote, "\\" + quote) + quote
        return "?" if value is None else str(value)

    nominal = "{" + comma.join(map(cell, WORDS)) + "}"
    lines = [
        f"@attribute {cell(WORDS[i])} {nominal if isinstance(value, str) else 'numeric'}"
        for i, value in enumerate(rows[0])
    ]
    lines += ["@data", *(comma.join(map(cell, row)) for row in rows)]
    table = read("\n".join(["@relation r", *lines]).encode(), keep=range(len(rows[0]) - 1))
    assert rows_of(table) == rows
    assert [*table.X, table.y.name] == WORDS[: len(rows[0])]


@given(st.integers(-(10**12), 10**12), st.sampled_from([".,", ",.", ", ", ".'"]))
def test_grouped_numbers(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(".,", marks))
    assert parse_numbers([text], marks[0])[0] == hundredths / 100


SAMPLES = [text.encode() for text in (CLEAN, GERMAN, ARFF, KEEL, FORMS["aligned with spaces"])]
PIECES = st.sampled_from([*(bytes([sign]) for sign in b",;\t\n\r\"' %{}@.0?\0\xff"), b""])


@settings(max_examples=200)
@given(
    st.sampled_from([*SAMPLES, FORMS["workbook"]]),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), PIECES), min_size=1, max_size=5),
)
def test_damage_gives_a_table_or_a_message_of_ours(read, data, edits):
    for place, length, piece in edits:
        start = int(place * len(data))
        data = data[:start] + piece + data[start + length :]
    try:
        table = read(data)
    except ValueError as error:
        assert str(error).endswith((".", "?")), error
        assert "\n" not in str(error)
    else:
        assert len(table.X) == len(table.y) > 0
        assert table.y.notna().all()
