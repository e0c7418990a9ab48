"""A figure as a file's contents."""

import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TRUE_TYPE = 42  # publishers refuse matplotlib's default, Type 3


def figure_bytes(figure: Figure, form: str, dots_per_inch: int = 150) -> bytes:
    """Return a figure as PNG, SVG or PDF."""
    from matplotlib import rc_context  # a study's workers draw nothing, and should not wait for it

    content, undated = io.BytesIO(), {"CreationDate": None} if form == "pdf" else None
    with rc_context({"pdf.fonttype": _TRUE_TYPE}):
        figure.savefig(content, format=form, dpi=dots_per_inch, metadata=undated)
    return content.getvalue()
