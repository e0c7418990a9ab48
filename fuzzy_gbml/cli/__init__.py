"""The command line. Commands import what is heavy when they run, so that `--help` is quick."""

import click

from fuzzy_gbml import __version__
from fuzzy_gbml.cli.errors import OneLineErrors


@click.group(cls=OneLineErrors, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="fuzzy-gbml", message="%(prog)s %(version)s")
def main() -> None:
    """Learn a few readable fuzzy rules from a table, and apply them to new rows."""
