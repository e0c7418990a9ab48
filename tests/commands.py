"""Running commands in this process."""

import io

import pandas as pd
from click.testing import CliRunner

from fuzzy_gbml.cli import main

QUICK = "--generations", 15, "--population-size", 30


def run(*arguments, fails=False):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.stderr
    return result


def predicted(*arguments):
    return pd.read_csv(io.StringIO(run("predict", *arguments).stdout), keep_default_na=False)
