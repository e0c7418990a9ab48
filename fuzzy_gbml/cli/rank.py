"""`fuzzy-gbml rank`: which features say most about the label."""

from typing import Any

import click

from fuzzy_gbml.choices import CRITERIA, checked_criteria
from fuzzy_gbml.cli import shared
from fuzzy_gbml.escaping import table_text


@click.command(
    epilog="""\b
Examples:
  fuzzy-gbml rank wine.csv
  fuzzy-gbml rank patients.xlsx --target diagnosis --criteria jmi,cmim"""
)
@click.argument("file")
@click.option("--criteria", metavar="A,B", help=f"Some of {', '.join(CRITERIA)}.  [default: all]")
@click.option("--bins", "n_bins", type=int, metavar="N", help="Per numeric feature.  [default: 10]")
@click.option("--factor", type=int, metavar="N", help="A larger one lowers the probabilities.")
@shared.reading_options
@shared.json_option
@shared.quiet_option
def rank(
    file: str,
    criteria: str | None,
    n_bins: int | None,
    factor: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Rank a table's features by information criteria.

    Prints each criterion's rank (1 is best), their mean, and the resulting probability that a
    rule in proposal2's first population has a condition on the feature.
    """
    from fuzzy_gbml.choices import choices_of
    from fuzzy_gbml.data.validation import training_data
    from fuzzy_gbml.ranking import criterion_ranks
    from fuzzy_gbml.search.operators.guidance import probabilities_from_ranks

    names = checked_criteria(criteria and criteria.lower().replace(",", " ").split())
    choices = choices_of({"method": "proposal2", "n_bins": n_bins, "factor": factor})
    table = shared.read_for_training(file, **reading)
    data = training_data(table.X, table.y)
    with shared.announcing_compilation():
        ranks = criterion_ranks(
            data.values, data.columns.is_categorical, data.labels, names, choices.n_bins
        )
    means = ranks.mean(axis=0)
    probabilities = probabilities_from_ranks(choices, means).initial
    rows = [
        [data.columns.names[i], *ranks[:, i].tolist(), float(means[i]), float(probabilities[i])]
        for i in means.argsort(kind="stable")
    ]
    if as_json:
        keys = ["feature", *names, "mean_rank", "probability"]
        shared.print_json([dict(zip(keys, row, strict=True)) for row in rows])
    else:
        rounded = [[*row, f"{mean:.2f}", f"{chance:.3f}"] for *row, mean, chance in rows]
        heading = ["feature", *names, "mean rank", "probability"]
        click.echo(table_text([heading, *rounded], n_left=1))
