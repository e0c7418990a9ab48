"""Self-contained HTML pages in one style, where users' text stays text."""

import base64
import os
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2

from fuzzy_gbml.escaping import for_terminal
from fuzzy_gbml.plots.files import figure_bytes
from fuzzy_gbml.utils.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Picture(NamedTuple):
    """A PNG, and the text that stands for it."""

    name: str
    png: bytes

    @classmethod
    def of(cls, figure: Figure, name: str, dots_per_inch: int = 150) -> Picture:
        """Draw a figure."""
        return cls(name, figure_bytes(figure, "png", dots_per_inch))

    @property
    def url(self) -> str:
        """The picture itself, as a data URL."""
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


def write(path: str | os.PathLike[str], template: str, **values: Any) -> None:
    """Fill in a template, which is named by its path in the package."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fuzzy_gbml", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = for_terminal
    page = environment.get_template(template).render(**values)
    write_atomically(path, page.encode(errors="backslashreplace"))
