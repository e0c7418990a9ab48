"""`fuzzy-gbml predict`: a saved model applied to a file."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from fuzzy_gbml.cli import shared
from fuzzy_gbml.escaping import for_spreadsheet, for_terminal
from fuzzy_gbml.utils.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from fuzzy_gbml.readers import NewRows
    from fuzzy_gbml.rules.rule_base import RuleBase


@click.command(
    epilog="""\b
Examples:
  fuzzy-gbml predict model.json next_month.csv > predictions.csv
  fuzzy-gbml predict model.json next_month.xlsx --copy id --probabilities --reasons 3
  fuzzy-gbml predict model.json next_month.csv --explain"""
)
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@click.option("--probabilities", is_flag=True, help="Add each class's probability.")
@click.option("--rule", is_flag=True, help="Add the number of the deciding rule, or ELSE.")
@click.option(
    "--reasons",
    type=click.IntRange(1, 100),
    metavar="N",
    help="Add the N rules that moved each row most.",
)
@click.option("--explain", is_flag=True, help="Say in words why each row got its class.")
@shared.columns_option("--copy", "Columns of FILE, such as an id, to put in front.")
@click.option("-o", "--output", metavar="PATH", help="Write to this file.")
@shared.costs_option
@shared.member_options
@shared.format_options
@shared.json_option
@shared.quiet_option
def predict(
    model_file: str,
    file: str,
    probabilities: bool,
    rule: bool,
    reasons: int | None,
    explain: bool,
    output: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Classify a table's rows with a saved model.

    Writes CSV with one row per row of FILE, in order. Columns are matched by name, and only
    those in the rules are needed.
    """
    from fuzzy_gbml.readers import read_new_rows
    from fuzzy_gbml.rules.printing import probability_notes
    from fuzzy_gbml.utils.files import write_atomically

    if explain and (probabilities or rule or reasons or as_json or reading["copy"]):
        raise click.UsageError("--explain writes text, which takes no further columns or --json.")
    shared.check_outputs([output], [model_file, file])
    rules = shared.load_member(model_file, reading).chosen
    rows = read_new_rows(file, rules.columns, rules.used_columns, **reading)
    for line in rows.notes + probability_notes(rules.listing) * bool(probabilities or explain):
        shared.note(line)
    with shared.announcing_compilation():
        if explain:
            parts = _explanations(rules, rows.X)
        else:
            table = _predictions(rules, rows, probabilities, rule, reasons)
            is_shown = not output and sys.stdout.isatty()
            own = [*table][-reasons:] if reasons else []
            parts = [_as_json(table) if as_json else _as_csv(table, is_shown, own)]
    if output:
        write_atomically(output, parts)
        shared.note(f"Wrote {counted(len(rows.X), 'prediction')} to {output}.")
    else:
        for part in parts:
            click.echo(part.encode(), nl=False)


def _predictions(
    rules: RuleBase, rows: NewRows, probabilities: bool, rule: bool, reasons: int | None
) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    from fuzzy_gbml.rules.arrays import ELSE

    explanation = rules.explain(rows.X) if reasons else None
    decisions = (
        rules.decide(rules.encode(rows.X), scores=probabilities)
        if explanation is None
        else explanation.decisions
    )
    columns = {"prediction": pd.Categorical.from_codes(decisions.predicted, rules.classes)}
    if probabilities:
        names = (f"probability_{label}" for label in rules.classes.tolist())
        columns |= zip(names, rules.probabilities(decisions).T, strict=True)
    if rule:
        lines = np.where(decisions.deciders == ELSE, rules.n_rules, decisions.deciders)
        columns["rule"] = pd.Categorical.from_codes(lines, [*range(1, rules.n_rules + 1), "ELSE"])
    if explanation is not None and reasons:
        columns |= explanation.reasons(reasons).items()
    copied = rows.copied.rename(columns=lambda name: f"input_{name}" if name in columns else name)
    return pd.concat([copied, pd.DataFrame(columns)], axis=1)


def _explanations(rules: RuleBase, X: pd.DataFrame) -> Iterable[str]:
    """Word the rows one by one, so that the first shows at once and none waits in memory."""
    return (f"{row}\n\n" for row in rules.explain(X.set_axis(X.index + 1)))


def _as_csv(table: pd.DataFrame, is_for_terminal: bool, reasons: list[str]) -> str:
    def escaped(value: object) -> str:
        return for_spreadsheet(for_terminal(value) if is_for_terminal else value)

    # A reason starts with a word of ours, so it is never a formula.
    texts = {
        name: cells.map(escaped)
        for name, cells in table.items()
        if cells.dtype.kind == "O" and (is_for_terminal or name not in reasons)
    }
    safe = table.assign(**texts).rename(columns=escaped)
    return str(safe.to_csv(index=False, lineterminator="\n"))


def _as_json(table: pd.DataFrame) -> str:
    return f"{table.to_json(orient='records', double_precision=15)}\n"
