"""A model as text, as JSON and as a picture."""

import io
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzy_gbml.escaping import for_terminal

if TYPE_CHECKING:
    from fuzzy_gbml.classifier import FuzzyGBMLClassifier

_PICTURE_TYPES = (".png", ".svg", ".pdf")


def _picture_path(ctx: click.Context, _: click.Parameter, path: str | None) -> str | None:
    if path is not None and Path(path).suffix.lower() not in _PICTURE_TYPES:
        raise click.BadParameter(f"the name must end in one of {', '.join(_PICTURE_TYPES)}.")
    return path


plot_option = click.option(
    "--plot", metavar="PNG", callback=_picture_path, help="Draw the front, as PNG, SVG or PDF."
)


def write_front_plot(model: "FuzzyGBMLClassifier", path: str) -> None:
    """Save a picture of the front, of the type that the path's extension names."""
    from matplotlib.figure import Figure

    from fuzzy_gbml.plots.charts import plot_front
    from fuzzy_gbml.utils.files import write_atomically

    figure, picture = Figure(layout="constrained"), io.BytesIO()
    plot_front(model, ax=figure.subplots())
    figure.savefig(picture, format=Path(path).suffix[1:].lower(), dpi=150)
    write_atomically(path, picture.getvalue())


def table_text(rows: Sequence[Sequence[object]], n_left: int = 0) -> str:
    """Return rows in aligned columns: the first `n_left` to the left, the others to the right."""
    cells = [[for_terminal(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(i: int, cell: str) -> str:
        padding = " " * (widths[i] - _width(cell))
        return cell + padding if i < n_left else padding + cell

    return "\n".join("  ".join(padded(*item) for item in enumerate(row)).rstrip() for row in cells)


def model_text(model: "FuzzyGBMLClassifier") -> str:
    """Return the front as a table, and the rules of the chosen member."""
    chosen = _chosen(model)
    is_summed = model.rule_base_.base_votes is not None
    headings = ["member", "rules", "conditions", "training error"]
    has_log_loss = all(member.log_loss is not None for member in model.front_)  # format 1 has not
    headings += ["log loss"] * has_log_loss + ["with penalties"] * is_summed
    rows = [[*headings, ""]]
    for i, member in enumerate(model.front_):
        cells = [str(i), str(member.n_rules), str(member.n_conditions)]
        cells.append(f"{member.training_error:.1%}")
        if has_log_loss:
            cells.append(f"{member.log_loss:.4f}")
        if is_summed:
            cells.append(f"{member.training_loss + member.size_cost:.4f}")
        rows.append([*cells, "<- chosen" if i == chosen else ""])
    title = "Front" + " (the lowest loss with penalties should do best on new rows)" * is_summed
    return f"{title}\n{table_text(rows)}\n\nRules of member {chosen}\n{model.rule_base_}"


def model_record(model: "FuzzyGBMLClassifier") -> dict[str, Any]:
    """Return what `model_text` shows, as plain data."""
    measures = "n_rules", "n_conditions", "training_error", "log_loss", "training_loss", "size_cost"
    rules = model.rule_base_.to_frame().reset_index().astype(object)
    return {
        "method": model.method,
        "classes": model.classes_.tolist(),
        "front": [{name: getattr(member, name) for name in measures} for member in model.front_],
        "chosen": _chosen(model),
        "rules": rules.where(rules.notna(), None).to_dict("records"),
    }


def _chosen(model: "FuzzyGBMLClassifier") -> int:
    return model.front_.index(model.rule_base_)


def _width(text: str) -> int:
    """Return the terminal columns that text takes: two for a Chinese sign, none for an accent."""
    visible = (sign for sign in text if not unicodedata.combining(sign))
    return sum(2 if unicodedata.east_asian_width(sign) in "WF" else 1 for sign in visible)
