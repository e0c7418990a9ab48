"""A model as text, as JSON and as a picture."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzy_gbml.cli.shared import note
from fuzzy_gbml.escaping import for_terminal, table_text
from fuzzy_gbml.utils.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from fuzzy_gbml.model_file.schema import ModelParts
    from fuzzy_gbml.rules.rule_base import RuleBase

_PICTURE_TYPES = (".png", ".svg", ".pdf")


def _picture_path(ctx: click.Context, _: click.Parameter, path: str | None) -> str | None:
    if path is not None and Path(path).suffix.lower() not in _PICTURE_TYPES:
        raise click.BadParameter(f"the name must end in one of {', '.join(_PICTURE_TYPES)}.")
    return path


plot_option = click.option(
    "--plot", metavar="PNG", callback=_picture_path, help="Draw the front, as PNG, SVG or PDF."
)


def write_front_plot(model: ModelParts, path: str) -> None:
    """Save a picture of the front, of the type that the path's extension names."""
    from matplotlib.figure import Figure

    from fuzzy_gbml.plots.charts import draw_front
    from fuzzy_gbml.plots.files import figure_bytes
    from fuzzy_gbml.utils.files import write_atomically

    figure = Figure(layout="constrained")
    draw_front(figure.subplots(), model.front, model.chosen)
    write_atomically(path, figure_bytes(figure, Path(path).suffix[1:].lower()))
    note(f"Drew the front in {path}.")


def write_model(model: ModelParts, path: str) -> None:
    """Save a model, and say so."""
    from fuzzy_gbml.model_file import write

    write.write_model(model, path)
    note(f"Saved the model to {path}.")


def model_text(model: ModelParts, shows_front: bool) -> str:
    """Return the chosen member's rules and held-out figures, and the front or a line on it."""
    from fuzzy_gbml.rules.front import front_cells

    rules, scores = model.chosen, model.chosen.held_out
    advice = scores and not rules.costs and scores.advice()
    estimate = "\n".join(map(str, filter(None, [scores, advice and for_terminal(advice)])))
    front = (
        f"Front\n{table_text(front_cells(model.front, rules))}" if shows_front else _smaller(model)
    )
    return "\n\n".join(filter(None, [str(rules), estimate, front]))


def _smaller(model: ModelParts) -> str:
    """Say what models of about a half and a quarter of the size give."""
    tested = {m.n_conditions: m.held_out for m in model.front if m.held_out and m.n_rules}
    limits = (model.chosen.n_conditions // divisor for divisor in (2, 4))
    sizes = dict.fromkeys(max((n for n in tested if n <= most), default=0) for most in limits)
    texts = {
        n: f"{s.accuracy:.1%}" if s.cost is None else f"a cost of {s.cost:.3f}"
        for n, s in tested.items()
    }
    figures = [f"{texts[n]} with {counted(n, 'condition')}" for n in sizes if n]
    smaller = f"Smaller models reach {' and '.join(figures)}. " * bool(figures)
    return f"{smaller}--front lists all {len(model.front)} sizes." * (len(model.front) > 1)


def model_record(model: ModelParts) -> dict[str, Any]:
    """Return what `model_text` shows, as plain data."""
    measures = "n_rules", "n_conditions", "training_error", "log_loss", "training_loss", "size_cost"

    def held_out(member: RuleBase) -> dict[str, Any]:
        return {"held_out": member.held_out and asdict(member.held_out)}

    return held_out(model.chosen) | {
        "method": model.settings.get("method"),
        "classes": model.chosen.classes.tolist(),
        **decision_record(model.chosen),
        "front": [
            {name: getattr(member, name) for name in (*measures, "objectives")} | held_out(member)
            for member in model.front
        ],
        "chosen": model.front.index(model.chosen),
        "rules": records(model.chosen.to_frame().reset_index()),
    }


def decision_record(rules: RuleBase) -> dict[str, Any]:
    """Return the costs, by class, and whether class weights tilt the probabilities."""
    return {"costs": rules.listing.costs, "reweighted": rules.is_reweighted}


def records(table: pd.DataFrame) -> Any:
    """Return a table's rows as dicts, with None for what is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
