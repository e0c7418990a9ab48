"""Finding a table's header, and where its rows start, among the first records of a grid."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import accumulate, zip_longest

import numpy as np

from fuzzy_gbml.readers.body import Body, extent
from fuzzy_gbml.readers.grid import Grid, Layout, Record
from fuzzy_gbml.readers.marks import is_missing_number
from fuzzy_gbml.readers.numbers import is_number, parse_numbers
from fuzzy_gbml.readers.options import folded
from fuzzy_gbml.readers.surroundings import apply_orange_header, is_rule, units_in
from fuzzy_gbml.utils.wording import counted, option

NO_ROWS = "There are no rows of data."
_LONG_SERIES = 8  # numbers that no row of data has in order by chance


def unnamed(position: int) -> str:
    """Return the name of a column in a file that has no header."""
    return f"column_{position + 1}"


def find_layout(
    grid: Grid, sample: list[Record], header: bool | None, known: Collection[str], notes: list[str]
) -> tuple[Layout, set[int]]:
    """Find the table among titles and remarks, and the columns that look numeric.

    `known` are names that its header may hold.
    """
    if not sample:
        raise ValueError("The file is empty.")
    body, rows = Body(sample), [cells for _, cells in sample]
    n_above = next((i for i, cells in enumerate(rows) if body.is_row(cells)), len(rows))
    top = None if header is False else _header_position(grid, sample, n_above, body, header, known)
    if top is None:
        n_titles = next(i for i, cells in enumerate(rows) if i == n_above or body.may_start(cells))
        layout = Layout(
            [*map(unnamed, range(body.n_used))], sample[n_titles].line, has_header=False
        )
        if header is None:
            notes.append(
                "The first row looks like data. "
                f"If it names the columns, give {option('header', True)}."
            )
    else:
        names = _under_groups(rows[top], rows[top - 1], body) if top else rows[top]
        n_titles = top - (names != rows[top])
        layout = Layout(_names(names, body, _has_row_names(grid, sample[-1], body)), 0)
        last = top + _n_describing_rows(grid, sample[top + 1 :], body, layout, notes)
        layout.first_line = _line_after(grid, sample[last].line, len(layout.names))
    if n_titles:
        notes.append(f"Skipped {counted(n_titles, 'line')} above the table.")
    layout.padding = max(body.width - len(layout.names), 0)
    return layout, body.numeric


def _header_position(
    grid: Grid,
    sample: list[Record],
    n_above: int,
    body: Body,
    header: bool | None,
    known: Collection[str],
) -> int | None:
    wanted = set(map(folded, known))
    for i, (_, cells) in enumerate(sample[: n_above + 1]):
        n_found = len(wanted.intersection(map(folded, cells)))
        if wanted and 2 * n_found > min(len(wanted), len(cells)):
            return i
    full = [i for i, (_, cells) in enumerate(sample[: n_above + 1]) if body.is_full(cells)]
    best = full[0]
    for i in full[1:]:
        best = i if _is_under_title(sample[i].cells, sample[best].cells, body) else best
    if (
        header
        or n_above == len(sample)
        or (best < n_above and _could_name(sample[best].cells, body))
    ):
        return best
    return best if _names_by_numbers(grid, sample[best], body) else None


def _could_name(cells: list[str], body: Body) -> bool:
    """Tell whether a row is plainly no data: it has words over numbers, or few usual values."""
    like, unlike = body.fits(cells)
    if all(is_number(cell) or is_missing_number(cell) for cell in cells):
        return False
    if len(numbers := _numbers_in(cells)) and (like or (numbers % 1).any()):
        return like <= unlike and body.n_words_over_numbers(cells) > 0 and not (numbers % 1).any()
    n_values = body.n_usual_words(cells)
    return 3 * n_values <= unlike or (like <= unlike and body.n_words_over_numbers(cells) > 0)


def _is_under_title(lower: list[str], upper: list[str], body: Body) -> bool:
    """Tell whether the upper row is a title or names groups. If in doubt, the lower one is data."""
    if not (body.spans(lower) and _could_name(lower, body)):
        return False
    if is_rule(lower) or units_in(lower, body.numeric):
        return False
    n_words = body.n_words_over_numbers(lower)
    if not body.spans(upper) or (n_words and not _could_name(upper, body)):
        return True
    names = upper[int(not upper[0]) : body.n_used]  # an index column has no name
    is_above_all_numbers = n_words >= len(body.numeric.intersection(range(1, len(lower))))
    has_more_names = n_words > 1 or _n_named(lower) >= _n_named(upper)
    return _n_named(names) < len(names) and is_above_all_numbers and has_more_names


def _names_by_numbers(grid: Grid, record: Record, body: Body) -> bool:
    """Tell whether a first row that is like the others is a header. Refuse one that may be."""
    line, cells = record
    words = [cell for cell in cells if not (is_number(cell) or is_missing_number(cell))]
    numbers = _numbers_in(cells)
    steps = np.diff(numbers)
    # Years, doses, wavelengths and positions in a header rise or fall, mostly by even steps.
    is_one_way = len(steps) > 0 and ((steps > 0).all() or (steps < 0).all())
    is_even = is_one_way and len(steps) > 1 and np.allclose(steps, steps[0])
    are_positions = is_even and numbers[0] == 0 and steps[0] == 1
    if is_even and not (numbers % 1).any() and 2 * len(body.fractional) > len(body.numeric):
        return True
    has_odd_word = words and body.fits(cells)[1]
    if has_odd_word and (are_positions or (is_one_way and len(numbers) >= _LONG_SERIES)):
        return True
    is_plausible = not is_one_way and not body.n_words_over_numbers(cells) and len(numbers)
    if not (has_odd_word or (are_positions and len(numbers) > 3)) or is_plausible:
        return False
    if body.n_usual_words(cells) and len(numbers):
        return False
    raise ValueError(
        f"{grid.place(line)} could be column names or data. "
        f"Give {option('header', True)} or {option('header', False)}."
    )


def _numbers_in(cells: list[str]) -> np.ndarray:
    numbers = parse_numbers([cell.replace(",", ".") for cell in cells], ".")
    return numbers[np.isfinite(numbers)]


def _n_named(cells: list[str]) -> int:
    return len(set(cells) - {""})


def _under_groups(names: list[str], above: list[str], body: Body) -> list[str]:
    """Return the names, with those that repeat or are empty told apart by a row of groups above."""
    if not body.spans(above) or _n_named(above) < 2:
        return names
    counts = Counter(names)
    groups: Iterable[str] = accumulate(above, lambda group, cell: cell or group)
    return [
        (own if not name else f"{group} {name}".strip() if counts[name] > 1 else name)
        for name, own, group in zip_longest(names, above, groups, fillvalue="")
    ][: len(names)]


def _n_describing_rows(
    grid: Grid, below: list[Record], body: Body, layout: Layout, notes: list[str]
) -> int:
    """Count the rows between the header and the data, and write what they say into the layout."""
    if len(below) > 2 and apply_orange_header(below[0].cells, below[1].cells, layout):
        return 2
    if len(below) < 2:
        return 0
    line, cells = below[0]
    layout.units = units_in(cells, body.numeric)
    if layout.units or (is_rule(cells) and all(cells[1:-1])):
        content = "holds units" if layout.units else "underlines the header"
        notes.append(f"Skipped {grid.place(line)}, which {content}.")
        return 1
    return 0


def _line_after(grid: Grid, line: int, n_columns: int) -> int:
    """Return where the row after the one on this line starts, even if its cells are all empty."""
    records = grid.records(line)
    next(records)
    if (following := next(records, None)) is None:
        raise ValueError(NO_ROWS)
    return following.line if n_columns > 1 else line + 1


def _has_row_names(grid: Grid, row: Record, body: Body) -> bool:
    """Tell whether the first column may be R's row names: distinct words, or quoted or rising."""
    firsts = body.first_cells
    is_quoted = grid.data.startswith(grid.quote.encode(), grid.offset_of(row.line))
    is_rising = all(map(str.isdecimal, firsts)) and sorted(firsts, key=int) == firsts
    return len(set(firsts)) == len(firsts) and (is_quoted or is_rising or not is_number(firsts[0]))


def _names(cells: list[str], body: Body, has_row_names: bool) -> list[str]:
    """Return distinct names, as pandas makes them, so that a model finds its columns there."""
    n_columns = max(extent(cells), min(len(cells), body.n_used))
    given = [unicodedata.normalize("NFC", cell) for cell in cells[:n_columns]]
    names = [name or f"Unnamed: {i}" for i, name in enumerate(given)]
    taken, copies = set(names), Counter[str]()
    for i, name in enumerate(names):
        while copies[name] and names[i] in taken:
            names[i] = f"{name}.{copies[name]}"
            copies[name] += 1
        copies[name] = copies[name] or 1
        taken.add(names[i])
    if len(cells) == body.n_used - 1 and has_row_names:
        names.insert(0, "row names")  # R writes none for that column
    return names
