"""Matplotlib, set up for charts that are quick to draw and the same for every user.

Margins are worked out from the labels' lengths, because Matplotlib's own layout would triple the time.
"""

import io
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple, cast

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from neat_core.model.drawing import INK, SOFT
from neat_core.model.labels import Label, text_width

# templates/style.css knows these and those of the drawing, to change them on a dark page.
RULE, MUTED = "#e1e5eb", "#a9b4c2"
COLOURS = "#1f66b3", "#d9662b", "#3d9a78", "#e3b23c", "#8567b8", "#6fb7dd", "#c8557f", "#9bbb59", "#8c6d55"
LETTER, LINE = 5.4, 11  # points
WIDTH = 320

_SETTINGS = {
    "svg.fonttype": "none",  # text stays text: it can be edited, and the viewer finds a font for any script
    "svg.hashsalt": "neat-cluster",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "text.color": INK,
    "axes.facecolor": "none",
    "axes.edgecolor": SOFT,
    "axes.titley": 1,  # or the place of a title is worked out, though there is none
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-4, 5),
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "grid.color": RULE,
    "legend.frameon": False,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1,
    "legend.borderaxespad": 0.2,
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_one_at_a_time = threading.Lock()  # Matplotlib is not safe on several threads, and a study's runs end on several


class Margins(NamedTuple):
    left: float
    right: float = 14
    top: float = 8
    bottom: float = 34


@contextmanager
def drawing() -> Iterator[None]:
    """A user's matplotlibrc plays no part, and is in force again afterwards."""
    warnings.filterwarnings("ignore", "Glyph .* missing from font")  # it only measures the text
    with _one_at_a_time, mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS)  # type: ignore[arg-type]
        yield


def new_axes(width: float, inner_height: float, margins: Margins) -> Axes:
    return _placed(_blank_axes(), width, inner_height, margins)


def axes_for_bars(width: float, inner_height: float, margins: Margins) -> Axes:
    """Always the same ones, emptied. Most charts are of bars, and making axes and ticks is half of their cost."""
    axes = _kept_axes()
    for artist in *axes.texts, *axes.collections, *axes.lines:
        artist.remove()
    return _placed(axes, width, inner_height, margins)


def _blank_axes() -> Axes:
    axes = Figure(dpi=72).add_axes((0, 0, 1, 1))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return axes


_kept_axes = cache(_blank_axes)


def _placed(axes: Axes, width: float, inner_height: float, margins: Margins) -> Axes:
    height = inner_height + margins.top + margins.bottom
    inner_width = width - margins.left - margins.right
    cast(Figure, axes.figure).set_size_inches(width / 72, height / 72)
    axes.set_position((margins.left / width, margins.bottom / height, inner_width / width, inner_height / height))
    axes.xaxis.set_label_coords(0.5, -21 / inner_height)
    axes.yaxis.set_label_coords((12 - margins.left) / inner_width, 0.5)
    return axes


def room_for(labels: Sequence[Label]) -> float:
    return 10 + LETTER * max((text_width(line) for label in labels for line in label), default=0)


def box(left: float, right: float, top: float, bottom: float) -> list[tuple[float, float]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def name_rows(axes: Axes, labels: Sequence[Label], places: Sequence[float]) -> None:
    """Plain text costs a fifth of a tick."""
    axes.yaxis.set_visible(False)
    for label, place in zip(labels, places, strict=True):
        axes.text(-0.015, place, "\n".join(label), ha="right", va="center", transform=axes.get_yaxis_transform())


def add_legend(axes: Axes, keys: dict[str, Artist], columns: int) -> None:
    axes.figure.legend(keys.values(), keys, loc="upper right", ncols=columns)


def to_svg(axes: Axes) -> str:
    """Without a prologue and without the ids of groups, so that several can stand in one page."""
    text = io.StringIO()
    FigureCanvasSVG(axes.figure).print_svg(text, metadata=_NO_METADATA)  # type: ignore[arg-type]
    svg = text.getvalue()
    return re.sub('<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
