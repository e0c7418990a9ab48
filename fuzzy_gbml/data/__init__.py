"""A table as numbers, with its row weights."""
