"""Time `read_table` against `pandas.read_csv` on files of about 100 MB.

python benchmarks/reading.py [FORM...]
"""

import csv
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzy_gbml import DataWarning, read_table

SIZE = 100_000_000
REPEATS = 5


def numbers(n_rows=50_000, n_columns=20):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(50, 20, (n_rows, n_columns)).round(4)).add_prefix("x")
    return table.assign(label=random.choice(["sound", "faulty"], n_rows))


def mixed():
    random, table = np.random.default_rng(1), numbers()
    for name in table.columns[:8]:
        table[name] = random.choice(["north", "south, coast", "Köln", "None"], len(table))
    return table.mask(random.random(table.shape) < 0.05)


def with_ids():
    table = numbers(600_000)
    return table.assign(x0=[f"customer-{i}" for i in range(len(table))])


# Each form: the table, how to write it, and what pandas has to be told to read it.
GERMAN = {"sep": ";", "decimal": ",", "encoding": "cp1252"}
FORMS = {
    "numbers": (numbers, {}, {}),
    "wide": (lambda: numbers(200, 5_000), {}, {}),
    "mixed": (mixed, {}, {}),
    "ids": (with_ids, {}, {}),
    "quoted": (mixed, {"quoting": csv.QUOTE_ALL}, {}),
    "german": (mixed, {**GERMAN, "lineterminator": "\r\n"}, GERMAN),
    "dashes": (mixed, {"na_rep": "-"}, {"na_values": "-"}),
}


def write(path, table, options):
    table.to_csv(path, index=False, **options)
    header, body = path.read_bytes().split(b"\n", 1)
    path.write_bytes(header + b"\n" + body * round(SIZE / len(body)))


def seconds(read, path, **options):
    start = time.perf_counter()
    read(path, **options)
    return time.perf_counter() - start


def main():
    warnings.simplefilter("ignore", DataWarning)
    print("form       MB  pandas s  read_table s  ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for form in sys.argv[1:] or FORMS:
            make, writing, reading = FORMS[form]
            write(path, make(), writing)
            times = [
                (seconds(pd.read_csv, path, **reading), seconds(read_table, path))
                for _ in range(REPEATS)
            ]
            theirs, ours = np.min(times, axis=0)
            size = path.stat().st_size / 1e6
            print(f"{form:8} {size:4.0f}  {theirs:8.2f}  {ours:12.2f}  {ours / theirs:5.2f}")


if __name__ == "__main__":
    main()
