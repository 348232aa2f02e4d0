"""Drawing each kind of chart as SVG that stands alone. Importing this loads Matplotlib."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.ticker import LogLocator, NullLocator

from jobs.report import canvas
from jobs.report.canvas import COLOURS, LETTER, LINE, MUTED, RULE, WIDTH, Margins, name_rows, new_axes, room_for
from jobs.report.charts import Bar, Bars, Content, Lines, Matrix, Stack, Timeline
from jobs.report.timeline_plot import plot_timeline
from neat_core.model.drawing import INK, SOFT
from neat_core.model.labels import labels

HEIGHT, SQUARE_HEIGHT = 130, 200
BAR = 180
MAX_DOTS = 30
MAX_KEYS = 12
MAX_BAND_POINTS = 6_000

Outline = list[tuple[float, float]]


def plot(content: Content, is_narrow: bool = False) -> str:
    """Only a timeline is ever too wide for a phone."""
    with canvas.drawing():
        match content:
            case Bars():
                axes = _bars(content)
            case Lines():
                axes = _lines(content)
            case Stack():
                axes = _stack(content)
            case Matrix():
                axes = _matrix(content)
            case Timeline():
                axes = plot_timeline(content.excerpt, is_narrow)
        return canvas.to_svg(axes)


def _bars(chart: Bars) -> Axes:
    shown = chart.shown
    names = labels([row.name if isinstance(row, Bar) else f"({row:,} more)" for row in shown], 48, most_lines=3)
    heights = np.array([3 + LINE * len(name) for name in names])
    places = heights.cumsum() - heights / 2
    rows = [(place, row) for place, row in zip(places, shown, strict=True) if isinstance(row, Bar)]
    headings = labels([column.heading for column in chart.columns], 14, 2) if chart.more else [[""]]
    cells = [[*chart.figures(row), row.note] for _, row in rows]
    widths = [
        room_for([heading, *([cell] for cell in column)])
        for heading, column in zip([*headings, [""]], zip(*cells, strict=True), strict=True)
    ]
    margins = Margins(room_for(names), sum(widths) + 4, top=4 + LINE * max(map(len, headings)))
    axes = canvas.axes_for_bars(margins.left + BAR + margins.right, heights.sum(), margins)
    boxes = [canvas.box(0, row.value, place - 4.5, place + 4.5) for place, row in rows]
    colours = [MUTED if row.muted else COLOURS[0] for _, row in rows]
    axes.add_collection(PolyCollection(boxes, facecolors=colours, linewidths=0), autolim=False)
    rights = 1 + np.cumsum(widths) / BAR
    beside = axes.get_yaxis_transform()
    for right, heading in zip(rights, headings, strict=False):
        axes.text(right, -2, "\n".join(heading), ha="right", va="bottom", color=SOFT, transform=beside)
    for (place, row), texts in zip(rows, cells, strict=True):
        for right, text in zip(rights, texts, strict=True):
            if text:
                axes.text(right, place, text, ha="right", va="center", transform=beside)
        if row.interval:
            axes.plot(row.interval, [place, place], "|-", color=INK, linewidth=1)
    name_rows(axes, names, places.tolist())
    has_intervals = any(row.interval for _, row in rows)
    axes.set_xlabel(f"{chart.measure}, with its 95% interval" if has_intervals else chart.measure)
    axes.set_xlim(min(0, *(row.value for _, row in rows)), chart.full)
    axes.set_ylim(heights.sum(), 0)
    return axes


def _lines(chart: Lines) -> Axes:
    names = [*chart.series, *chart.guides]
    legend_rows = -(-len(names) // 3) if 1 < len(names) <= MAX_KEYS else 0
    margins = Margins(56, top=14 + 14 * legend_rows)
    axes = new_axes(WIDTH, SQUARE_HEIGHT if chart.are_shares else HEIGHT, margins)
    keys: dict[str, Artist] = {}
    for (name, points), colour in zip(chart.series.items(), cycle(COLOURS)):
        style = "o" if len(points) == 1 else ".-" if len(points) <= MAX_DOTS else "-"
        [keys[name]] = axes.plot(*np.array(points, float).T, style, color=colour, clip_on=False)
    for name, points in chart.guides.items():
        [keys[name]] = axes.plot(*np.array(points, float).T, "--", color=SOFT, linewidth=1)
    if legend_rows:
        canvas.add_legend(axes, keys, columns=3)
    if chart.log_x:
        _count_in_powers(axes)
    elif chart.are_shares:
        axes.set(xlim=(0, 1), ylim=(0, 1))
    else:
        axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.grid(axis="y")
    axes.set_xlabel(chart.x_label)
    axes.set_ylabel(chart.y_label)
    return axes


def _count_in_powers(axes: Axes) -> None:
    low, high = axes.dataLim.intervalx
    if high < 10 * max(low, 1):
        axes.locator_params("x", integer=True, min_n_ticks=1)
        return
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter("{x:,g}")


def _stack(chart: Stack) -> Axes:
    axes = new_axes(WIDTH, HEIGHT, Margins(56, top=14))
    generations = list(chart.sizes)
    totals = [sum(sizes.values()) for sizes in chart.sizes.values()]
    everything = [(generations[0], 0), *zip(generations, totals, strict=True), (generations[-1], 0)]
    outlines = bands(chart.sizes)
    colours = [COLOURS[number % len(COLOURS)] for number in range(len(outlines))]
    axes.add_collection(PolyCollection([everything, *outlines], facecolors=[RULE, *colours], linewidths=0))
    axes.set(xlim=(generations[0], generations[-1]), ylim=(0, max(totals)))
    axes.locator_params(integer=True)
    axes.set_xlabel("generation")
    axes.set_ylabel("genomes, a band a species")
    return axes


def bands(sizes_by_x: Mapping[int, Mapping[str, int]]) -> list[Outline]:
    """One for each name, in order of first appearance. Of very many, the smallest are left out."""
    xs, columns = list(sizes_by_x), list(sizes_by_x.values())
    lives: dict[str, list[int]] = defaultdict(list)
    for index, sizes in enumerate(columns):
        for name in sizes:
            lives[name].append(index)
    spans = {name: range(max(life[0] - 1, 0), min(life[-1] + 2, len(xs))) for name, life in lives.items()}
    largest = sorted(lives, key=lambda name: -sum(columns[index][name] for index in lives[name]))
    kept = set(largest[: np.cumsum([len(spans[name]) + 3 for name in largest]).searchsorted(MAX_BAND_POINTS)])
    floors = [0] * len(xs)
    outlines: list[Outline] = []
    for name in filter(kept.__contains__, lives):
        lower = [(xs[index], floors[index]) for index in spans[name]]
        for index in lives[name]:
            floors[index] += columns[index][name]
        outlines.append([*lower, *((xs[index], floors[index]) for index in reversed(spans[name]))])
    return outlines


def _matrix(chart: Matrix) -> Axes:
    counts = np.array(chart.counts)
    rows, columns = labels(chart.classes, 30, most_lines=1), labels(chart.answers, 30, most_lines=1)
    side = max(22, 6 + LETTER * len(str(counts.max())), 120 / len(rows))
    margins = Margins(room_for(rows) + 16, right=8, bottom=room_for(columns) + 16)
    width = margins.left + side * len(columns) + margins.right
    axes = new_axes(width, side * len(rows), margins)
    inks = (counts / counts.sum(axis=1, keepdims=True).clip(1)) ** 0.6
    boxes, colours = [], []
    for true, said in zip(*counts.nonzero(), strict=True):
        ink = inks[true, said]
        boxes.append(canvas.box(said - 0.5, said + 0.5, true - 0.5, true + 0.5))
        colours.append((*to_rgb(COLOURS[0] if true == said else COLOURS[1]), ink))
        axes.text(said, true, str(counts[true, said]), ha="center", va="center", color="white" if ink > 0.7 else INK)
    axes.add_collection(PolyCollection(boxes, facecolors=colours, linewidths=0), autolim=False)
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    name_rows(axes, rows, range(len(rows)))
    axes.xaxis.set_visible(False)
    for place, [name] in enumerate(columns):
        axes.text(place, len(rows) - 0.5 + 4 / side, name, rotation=90, rotation_mode="anchor", ha="right", va="center")
    box = axes.get_position()
    axes.figure.text(4 / width, (box.y0 + box.y1) / 2, "true class", rotation=90, va="center")
    axes.figure.text((box.x0 + box.x1) / 2, 0.01, "answer", ha="center", va="bottom")
    return axes
