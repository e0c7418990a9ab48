"""The command line. Commands import what is heavy when they run, so that `--help` is quick."""

import atexit
import gc
from typing import Any

import click

from fuzzy_gbml import __version__
from fuzzy_gbml.cli.errors import OneLineErrors
from fuzzy_gbml.cli.fit import fit
from fuzzy_gbml.cli.predict import predict
from fuzzy_gbml.cli.rank import rank
from fuzzy_gbml.cli.review import evaluate, refit
from fuzzy_gbml.cli.shared import speaking_as_a_command
from fuzzy_gbml.cli.show import show
from fuzzy_gbml.cli.study import benchmark, report


class _Program(OneLineErrors):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a process of its own."""
        # Searching the libraries' objects for garbage, as they load and at exit, is a third of a
        # short command's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)


@click.group(
    "fuzzy-gbml",
    cls=_Program,
    commands=[fit, show, predict, evaluate, refit, rank, benchmark, report],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Example:
  fuzzy-gbml fit patients.csv --target diagnosis --save model.json
  fuzzy-gbml predict model.json next_month.csv > predictions.csv""",
)
@click.version_option(__version__, prog_name="fuzzy-gbml", message="%(prog)s %(version)s")
@click.pass_context
def main(context: click.Context) -> None:
    """Learn a few readable fuzzy rules from a table, and apply them to new rows."""
    context.with_resource(speaking_as_a_command())
