"""A fitted term as one number, so that an individual's X stands alone.

| bits | |
|---|---|
| 0 to 39 | four knots of ten bits, or a bit for each of up to 40 categories |
| 40, 41 | what a missing value gets: `UNMET`, `MET` or `MEAN` |
| 42 | set, which tells it from the number of a listed term |
"""

from fuzzy_gbml.utils.jit import inlined

FITTED, GAP_SHIFT, MOST_MEMBERS = 1 << 42, 40, 40
PAYLOAD = (1 << GAP_SHIFT) - 1
UNMET, MET, MEAN = range(3)
# The kinds of column: with terms that are never moved; with ramps and steps between knots; with
# steps only, on the ranks of its categories; with any set of its categories.
LISTED, NUMERIC, RANKED, SET = range(4)


@inlined
def packed(a: int, b: int, c: int, d: int, n_knots: int) -> int:
    """Return the payload of a term that rises from knot a to b, and falls from c to d.

    Two equal knots make a step just above them. Knots 0 and `n_knots` are infinite.
    """
    return a | b << 10 | (n_knots - c) << 20 | (n_knots - d) << 30


@inlined
def unpacked(number: int, n_knots: int) -> tuple[int, int, int, int]:
    """Return the four knots of a term's number."""
    return (
        number & 1023,
        number >> 10 & 1023,
        n_knots - (number >> 20 & 1023),
        n_knots - (number >> 30 & 1023),
    )


@inlined
def never(n_knots: int) -> int:
    """Return the payload of a term that no value meets."""
    return packed(n_knots - 1, n_knots - 1, 1, 1, n_knots)
