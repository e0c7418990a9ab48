"""The look that all plots share: series that differ without colour too, and any script."""

from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text

from fuzzy_gbml.escaping import for_plot

# Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on paper.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
# Seven colours, eight markers and five dashes: no combination repeats for 280 series.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
LINE_STYLES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
GREY = "#6E6E6E"


def series_style(position: int, **others: Any) -> dict[str, Any]:
    """Return the colour, marker and dashes of a series, with other keywords for `Axes.plot`."""
    return {
        "color": COLOURS[position % len(COLOURS)],
        "marker": MARKERS[position % len(MARKERS)],
        "linestyle": LINE_STYLES[position % len(LINE_STYLES)],
        **others,
    }


def axes_or_new(axes: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    """Return the caller's axes, or those of a new pyplot figure of this size in inches."""
    if axes is not None:
        return axes
    from matplotlib import pyplot  # it picks a backend, which callers with axes may not want

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def name_label(name: object, most_letters: int = 32) -> str:
    """Return a user's name as a label. A long one keeps its ends, where similar names differ."""
    text, half = str(name), most_letters // 2
    return for_plot(text if len(text) <= most_letters else f"{text[:half]}…{text[1 - half :]}")


def finish(axes: Axes) -> Axes:
    """Give drawn and labelled axes a light frame and grid, and fonts for their text."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#E6E6E6", linewidth=0.6)
    axes.set_axisbelow(True)
    add_fallback_fonts(axes)
    return axes


def add_fallback_fonts(artist: Artist) -> None:
    """Let each text in a figure or axes use installed fonts for the letters that its own lacks."""
    for text in artist.findobj(Text):
        if text.get_text().isascii():
            continue
        own = _letters_in(font_manager.findfont(text.get_fontproperties()))
        families = (_family_with(letter) for letter in text.get_text() if ord(letter) not in own)
        text.set_fontfamily([*dict.fromkeys([*text.get_fontfamily(), *filter(None, families)])])


@cache
def _family_with(letter: str) -> str | None:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda f: ("Sans" not in f.name, f.name))
    # The Last Resort font claims every letter, and draws a box for each.
    real = (font for font in fonts if "lastresort" not in font.name.lower().replace(" ", ""))
    return next((font.name for font in real if ord(letter) in _letters_in(font.fname)), None)


@cache
def _letters_in(font_file: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(font_file).get_charmap())
    except OSError, RuntimeError:  # removed or damaged since matplotlib listed it
        return frozenset()
