"""The commands `evaluate` and `refit`: a saved model on labelled rows."""

from dataclasses import asdict
from typing import Any

import click

from fuzzy_gbml.cli import output, shared

_labelled_file_options = shared.together(
    shared.labels_option,
    shared.costs_option,
    shared.member_options,
    shared.format_options,
    shared.json_option,
    shared.quiet_option,
)


@click.command(epilog="\b\nExample:\n  fuzzy-gbml evaluate model.json last_quarter.csv")
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@_labelled_file_options
def evaluate(model_file: str, file: str, as_json: bool, **options: Any) -> None:
    """Score a saved model on labelled rows.

    Prints accuracy, AUC, log loss, the confusion matrix, calibration, and each rule's figures
    beside those in training.
    """
    rules = shared.load_member(model_file, options).chosen
    rows = shared.read_labelled(file, rules, **options)
    from fuzzy_gbml.review.evaluation import evaluate

    with shared.announcing_compilation():
        result = evaluate(rules, rows.X, rows.y, rows.weights)
    if as_json:
        tables = {
            "confusion": result.confusion.to_numpy().tolist(),
            "calibrated_class": result.calibrated_class,
            "calibration": output.records(result.calibration),
            "rules": output.records(result.rules.reset_index()),
        }
        shared.print_json(asdict(result.scores) | tables | output.decision_record(rules))
    else:
        click.echo(result)
    if not rules.costs and (advice := result.scores.advice()):
        shared.note(advice)


def _rule_numbers(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[int]:
    try:
        return [int(number) for text in texts for number in text.replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("give the rules' numbers, such as 3,5.") from None


@click.command(
    epilog="\b\nExample:\n  fuzzy-gbml refit model.json patients.csv --drop 3,5 --save fewer.json"
)
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@click.option("--drop", metavar="N,M", multiple=True, callback=_rule_numbers, help="Rules to drop.")
@click.option("--save", metavar="NEW", help="Write the changed model to this JSON file.")
@_labelled_file_options
def refit(
    model_file: str, file: str, drop: list[int], save: str | None, as_json: bool, **options: Any
) -> None:
    """Drop some of a saved model's rules, or none, and fit the weights again on a file.

    The conditions stay as they are. All figures then describe FILE, and none is held out.
    """
    from fuzzy_gbml.classifier import classifier_of, parts_of
    from fuzzy_gbml.review.refitting import kept_rules, refit

    shared.check_outputs([save], [model_file, file])
    parts = shared.load_member(model_file, options)
    kept_rules(parts.chosen, drop)
    rows = shared.read_labelled(file, parts.chosen, **options)
    with shared.announcing_compilation():
        model = refit(classifier_of(parts), rows.X, rows.y, drop=drop, sample_weight=rows.weights)
    if save:
        model.save(save)
        shared.note(f"Saved the model to {save}.")
    if as_json:
        shared.print_json(output.model_record(parts_of(model)))
    else:
        click.echo(model.rule_base_)
    numbering = "The rules are numbered anew. " * bool(drop)
    shared.note(f"{numbering}This model has no held-out figures: evaluate it on other rows.")
