"""Users' files as tables.

Bytes become a grid of delimited text (`text`, `workbook`, `arff`, `parquet`, `grid`), in which
`header` finds the table. `cells` gives each column its type, for `training` or, as a model had it,
`new_rows`.
"""

from fuzzy_gbml.readers.new_rows import NewRows, read_new_rows
from fuzzy_gbml.readers.table import read_table
from fuzzy_gbml.readers.training import TrainingTable, read_training_table

__all__ = ["NewRows", "TrainingTable", "read_new_rows", "read_table", "read_training_table"]
