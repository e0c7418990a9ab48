"""A Parquet file as a grid."""

import io

from fuzzy_gbml.readers.grid import Grid, Layout
from fuzzy_gbml.readers.header import NO_ROWS
from fuzzy_gbml.utils.limits import check_limit, check_memory

_MEMORY_PER_CELL = 80


def is_parquet(data: bytes) -> bool:
    """Return whether a file starts and ends as Parquet does."""
    return data[:4] == data[-4:] == b"PAR1"


def read_parquet(data: bytes) -> tuple[Grid, Layout]:
    """Return the rows as comma-separated text, and the columns' declared kinds."""
    try:
        import pyarrow as pa
        from pyarrow import csv, parquet
    except ImportError:
        raise ValueError("Reading Parquet needs pyarrow: pip install pyarrow.") from None
    text = io.BytesIO()
    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        n_rows, n_columns = file.metadata.num_rows, file.metadata.num_columns
        check_limit("rows", n_rows)
        check_memory(_MEMORY_PER_CELL * n_rows * n_columns, "Reading the file")
        table = file.read(use_threads=False)
        csv.write_csv(table, text, csv.WriteOptions(include_header=False))
    except (pa.ArrowException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(
            f"This Parquet file is not a flat table that can be read ({cause})."
        ) from None
    if not n_rows:
        raise ValueError(NO_ROWS)
    layout = Layout(table.column_names, first_line=1, is_declared=True)
    for i, column in enumerate(table.schema):
        if any(is_a(column.type) for is_a in (pa.types.is_integer, pa.types.is_floating)):
            layout.numeric.add(i)
        elif pa.types.is_dictionary(column.type):
            layout.categories[i] = []
        if column.name.startswith("__index_level_"):  # a DataFrame's row labels
            layout.unused.add(i)
    return Grid(text.getvalue(), ",", is_sheet=True), layout
