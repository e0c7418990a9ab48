"""A model as text, as JSON and as a picture."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzy_gbml.escaping import for_terminal, padded, text_width

if TYPE_CHECKING:
    from fuzzy_gbml.model_file.schema import ModelParts

_PICTURE_TYPES = (".png", ".svg", ".pdf")
_ALWAYS_SHOWN = ("loss", "error", "rules", "conditions", "weighted")


def _picture_path(ctx: click.Context, _: click.Parameter, path: str | None) -> str | None:
    if path is not None and Path(path).suffix.lower() not in _PICTURE_TYPES:
        raise click.BadParameter(f"the name must end in one of {', '.join(_PICTURE_TYPES)}.")
    return path


plot_option = click.option(
    "--plot", metavar="PNG", callback=_picture_path, help="Draw the front, as PNG, SVG or PDF."
)


def write_front_plot(model: "ModelParts", path: str) -> None:
    """Save a picture of the front, of the type that the path's extension names."""
    from matplotlib.figure import Figure

    from fuzzy_gbml.plots.charts import draw_front
    from fuzzy_gbml.utils.files import write_atomically

    figure, picture = Figure(layout="constrained"), io.BytesIO()
    draw_front(figure.subplots(), model.front, model.chosen)
    figure.savefig(picture, format=Path(path).suffix[1:].lower(), dpi=150)
    write_atomically(path, picture.getvalue())


def table_text(rows: Sequence[Sequence[object]], n_left: int = 0) -> str:
    """Return rows in aligned columns: the first `n_left` to the left, the others to the right."""
    cells = [[for_terminal(cell) for cell in row] for row in rows]
    widths = [max(map(text_width, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            padded(cell, widths[i], to_right=i >= n_left) for i, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )


def model_text(model: "ModelParts") -> str:
    """Return the front as a table, and the rules of the chosen member."""
    chosen = _chosen(model)
    is_summed = model.chosen.base_votes is not None
    headings = ["member", "rules", "conditions", "training error"]
    has_log_loss = all(member.log_loss is not None for member in model.front)  # format 1 has not
    headings += ["log loss"] * has_log_loss + ["with penalties"] * is_summed
    others = [name for name in model.chosen.objectives if name not in _ALWAYS_SHOWN]
    rows = [[*headings, *others, ""]]
    for i, member in enumerate(model.front):
        cells = [str(i), str(member.n_rules), str(member.n_conditions)]
        cells.append(f"{member.training_error:.1%}")
        if has_log_loss:
            cells.append(f"{member.log_loss:.4f}")
        if is_summed:
            cells.append(f"{member.training_loss + member.size_cost:.4f}")
        cells += [f"{member.objectives[name]:.4g}" for name in others]
        rows.append([*cells, "<- chosen" if i == chosen else ""])
    title = "Front" + " (the lowest loss with penalties should do best on new rows)" * is_summed
    return f"{title}\n{table_text(rows)}\n\nRules of member {chosen}\n{model.chosen}"


def model_record(model: "ModelParts") -> dict[str, Any]:
    """Return what `model_text` shows, as plain data."""
    measures = (
        "n_rules",
        "n_conditions",
        "training_error",
        "log_loss",
        "training_loss",
        "size_cost",
        "objectives",
    )
    rules = model.chosen.to_frame().reset_index().astype(object)
    return {
        "method": model.settings["method"],
        "classes": model.chosen.classes.tolist(),
        "front": [{name: getattr(member, name) for name in measures} for member in model.front],
        "chosen": _chosen(model),
        "rules": rules.where(rules.notna(), None).to_dict("records"),
    }


def _chosen(model: "ModelParts") -> int:
    return model.front.index(model.chosen)
