"""Finding a table's header, and where its rows start, among the first records of a grid."""

import unicodedata
from collections import Counter
from collections.abc import Collection

import numpy as np

from fuzzy_gbml.readers.grid import Grid, Layout, Record
from fuzzy_gbml.readers.numbers import MISSING, is_missing_number, is_number, parse_numbers
from fuzzy_gbml.readers.options import counted, folded

NO_ROWS = "There are no rows of data."


def unnamed(position: int) -> str:
    """Return the name of a column in a file that has no header."""
    return f"column_{position + 1}"


class _Body:
    """What the rows of the table look like, column by column."""

    def __init__(self, records: list[Record]) -> None:
        lower_half = records[len(records) // 2 :]
        lengths = Counter(len(cells) for _, cells in [*lower_half, *records])
        self.width = max(lengths, key=lambda length: (lengths[length], length))
        rows = [cells for _, cells in records if len(cells) == self.width]
        self.n_used = max(map(_extent, rows))
        self.most_filled = max(map(_n_filled, rows))
        firsts = [cells[0] for cells in rows]
        is_counter = firsts == [str(i + 1) for i in range(len(rows))]
        self.has_row_names = is_counter or (
            len(set(firsts)) == len(rows) and not is_number(firsts[0])
        )
        self.numeric, self.repetitive = set(), set()
        self.counts: dict[int, Counter[str]] = {}
        for i, column in enumerate(zip(*rows, strict=True)):
            later = [
                cell for cell in column[-(len(rows) // 2 or 1) :] if not is_missing_number(cell)
            ]
            if 2 * sum(map(is_number, later)) > len(later):
                self.numeric.add(i)
            else:
                self.counts[i] = Counter(folded(cell) for cell in column if cell not in MISSING)
                if self.counts[i].total() > 2 * (len(self.counts[i]) - 1) > 0:
                    self.repetitive.add(i)

    def is_full(self, cells: list[str]) -> bool:
        """Return whether a record fills too much of the table's width to be a title."""
        return 2 * _n_filled(cells) > self.most_filled

    def fits(self, cells: list[str]) -> tuple[int, int]:
        """Count the cells that look like their column's values, and those that do not."""
        like = unlike = 0
        for i, cell in enumerate(cells):
            if i in self.numeric and not is_missing_number(cell):
                like, unlike = (like + 1, unlike) if is_number(cell) else (like, unlike + 1)
            elif i in self.counts and cell not in MISSING:
                recurs = self.counts[i][folded(cell)] > 1
                like, unlike = like + recurs, unlike + (i in self.repetitive and not recurs)
        return like, unlike

    def is_row(self, cells: list[str]) -> bool:
        like, unlike = self.fits(cells)
        return like > unlike and self.is_full(cells) and len(cells) >= self.n_used


def find_layout(
    grid: Grid, sample: list[Record], header: bool | None, known: Collection[str], notes: list[str]
) -> Layout:
    """Find the table among titles and remarks. `known` are names that its header may hold."""
    if not sample:
        raise ValueError("The file is empty.")
    body = _Body(sample)
    n_above = next((i for i, record in enumerate(sample) if body.is_row(record.cells)), len(sample))
    top = None if header is False else _header_position(grid, sample, n_above, body, header, known)
    if top is None:
        start = next(
            i for i, (_, cells) in enumerate(sample) if i == n_above or _starts(cells, body)
        )
        names = [unnamed(i) for i in range(body.n_used)]
        if header is None:
            notes.append("The first row looks like data. If it names the columns, give --header.")
    else:
        start, names = top + 1, _names(sample[top].cells, body)
        if start < n_above < len(sample) and _holds_units(sample[start].cells, body):
            notes.append(f"Skipped {grid.place(sample[start].line)}, which looks like units.")
            start += 1
    if start == len(sample):
        raise ValueError(NO_ROWS)
    if n_titles := start if top is None else top:
        notes.append(f"Skipped {counted(n_titles, 'line')} above the table.")
    padding = max(body.width - len(names), 0)
    return Layout(names, sample[start].line, padding, has_header=top is not None)


def _header_position(
    grid: Grid,
    sample: list[Record],
    n_above: int,
    body: _Body,
    header: bool | None,
    known: Collection[str],
) -> int | None:
    wanted = set(map(folded, known))
    for i, (_, cells) in enumerate(sample[: n_above + 1]):
        if wanted and 2 * len(wanted.intersection(map(folded, cells))) > min(
            len(wanted), len(cells)
        ):
            return i
    candidates = [i for i in range(n_above) if _could_name(sample[i].cells, body)]
    if candidates:
        # Rows of group names or units repeat themselves or have gaps.
        return max(candidates, key=lambda i: _fullness(sample[i].cells, body))
    if n_above == len(sample):
        return 0
    line, cells = sample[n_above]
    words = [cell for cell in cells if not (is_number(cell) or is_missing_number(cell))]
    if header or not (words and body.fits(cells)[1]):
        return n_above if header else None
    steps = np.diff(parse_numbers([c.replace(",", ".") for c in cells if is_number(c)], "."))
    # Years, doses and wavelengths in a header rise or fall, mostly by even steps.
    one_way = (steps > 0).all() or (steps < 0).all()
    if one_way and len(steps) >= (2 if np.allclose(steps, steps[:1]) else 7):
        return n_above
    others = [i for i in body.counts if i < len(cells)]
    recurs = any(body.counts[i][folded(cells[i])] > 1 for i in others)
    if recurs or (not one_way and {cells[i] for i in others} >= set(words)):
        return None
    raise ValueError(
        f"{grid.place(line)} could be column names or data, as it holds numbers and "
        f"{words[0]!r}. Give --header or --no-header."
    )


def _could_name(cells: list[str], body: _Body) -> bool:
    like, unlike = body.fits(cells)
    only_numbers = all(is_number(cell) or is_missing_number(cell) for cell in cells)
    return body.is_full(cells) and like <= unlike and not only_numbers


def _fullness(cells: list[str], body: _Body) -> tuple[bool, int]:
    return body.n_used - 1 <= _extent(cells) <= body.width, len(set(cells) - {""})


def _starts(cells: list[str], body: _Body) -> bool:
    """Return whether a record is a row, perhaps a sparse or short one, and not a title."""
    like, unlike = body.fits(cells)
    return body.is_full(cells) or like > unlike or all(map(is_missing_number, cells))


def _holds_units(cells: list[str], body: _Body) -> bool:
    like, unlike = body.fits(cells)
    units = [cell for i, cell in enumerate(cells) if i in body.numeric and cell not in MISSING]
    no_digits = not any(sign.isdecimal() for unit in units for sign in unit.rstrip("23"))
    no_label = len(cells) >= body.n_used and is_missing_number(cells[body.n_used - 1])
    return like == 0 and no_digits and unlike > (0 if no_label else 1) and len(cells) >= body.n_used


def _names(cells: list[str], body: _Body) -> list[str]:
    """Return distinct names, as pandas makes them, so that a model finds its columns there."""
    n_columns = max(_extent(cells), min(len(cells), body.n_used))
    given = [unicodedata.normalize("NFC", cell) for cell in cells[:n_columns]]
    names = [name or f"Unnamed: {i}" for i, name in enumerate(given)]
    taken, copies = set(names), Counter[str]()
    for i, name in enumerate(names):
        while copies[name] and names[i] in taken:
            names[i] = f"{name}.{copies[name]}"
            copies[name] += 1
        copies[name] = copies[name] or 1
        taken.add(names[i])
    if len(cells) == body.n_used - 1 and body.has_row_names:
        names.insert(0, "row names")  # R writes none for that column
    return names


def _extent(cells: list[str]) -> int:
    """Return the number of cells up to the last that is not empty."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)


def _n_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")
