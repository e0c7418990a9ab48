"""Time each command from start to exit, on a small and a large table.

python benchmarks/commands.py [ROWS...]
"""

import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
import pandas as pd
from measuring import made_up_table, seconds_of

COMMANDS = [
    "--help",
    "fit table.csv --save model.json",
    "show model.json",
    "predict model.json table.csv",
    "show model.json --format sql",
    "predict model.json table.csv --probabilities --rule",
    "predict model.json table.csv --reasons 3",
    "evaluate model.json table.csv",
    "refit model.json table.csv --drop 1",
    "fit table.csv --report model.html",
    "rank table.csv",
]


def write_table(path, n_rows):
    """Write 16 numeric and 4 text columns, with a gap in one cell of 50."""
    X, y = made_up_table(n_rows)
    table = pd.DataFrame(X.round(4)).add_prefix("x")
    for name in table.columns[:4]:
        table[name] = pd.qcut(table[name], 4, ["north", "east", "south", "west"])
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.02)
    table.assign(label=np.where(y, "faulty", "sound")).to_csv(path, index=False)


def main():
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        unit = seconds_of(run, [sys.executable, "-c", "import pandas"], repeats=5)
        print(f"importing pandas takes {unit:.2f} s\n   rows  seconds  x that  command")
        for n_rows in map(int, sys.argv[1:] or [300, 100_000]):
            write_table(f"{folder}/table.csv", n_rows)
            # The least of two runs leaves out compilation.
            for command in COMMANDS:
                arguments = [sys.executable, "-m", "fuzzy_gbml", *command.split()]
                seconds = seconds_of(run, arguments, repeats=2 if n_rows < 10_000 else 1)
                print(f"{n_rows:7}  {seconds:7.2f}  {seconds / unit:6.1f}  {command}", flush=True)


if __name__ == "__main__":
    main()
