"""The timeline: a lane for each channel of the signal, and below them the truth and the answers."""

from collections import Counter

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from jobs.report import canvas
from jobs.report.canvas import COLOURS, MUTED, Margins
from jobs.report.charts import NO_ANSWER
from neat_core.evaluation.excerpt import Excerpt
from neat_core.model.drawing import SOFT
from neat_core.model.labels import labels

WIDE = 740
LANE, ROW, GAP = 52, 13, 10  # points, which are also the units of the y axis
MAX_CLASSES = 20


def plot_timeline(excerpt: Excerpt, is_narrow: bool) -> Axes:
    letters = 20 if is_narrow else 30
    traces = excerpt["traces"]
    lanes = [np.array([trace["lows"], trace["highs"]], float) for trace in traces]
    channels = labels([trace["name"] for trace in traces], letters, most_lines=2)
    names = [[*channel, _span(lane)] for channel, lane in zip(channels, lanes, strict=True)]
    places = [LANE * (number + 0.5) for number in range(len(lanes))]
    top = LANE * len(lanes)
    has_classes = isinstance(excerpt["truth"][0], str)
    if has_classes:
        rows = {name: top + GAP + ROW * number for number, name in enumerate(_class_rows(excerpt))}
        names += labels(list(rows), letters, most_lines=1)
        places += rows.values()
        height = top + GAP + ROW * len(rows)
    else:
        values = np.array([excerpt["truth"], excerpt["answers"]], float)
        names.append(["target", _span(values)])
        places.append(top + LANE)
        height = top + 2 * LANE
    axes = canvas.new_axes(canvas.WIDTH if is_narrow else WIDE, height, Margins(canvas.room_for(names) + 4, top=22))
    for trace, lane, place in zip(traces, lanes, places, strict=False):
        axes.fill_between(trace["times"], *_fitted(lane, place, LANE), color=SOFT, linewidth=0.5)
    if has_classes:
        keys = _classes(axes, excerpt, rows)
    else:
        keys = _values(axes, excerpt["times"], _fitted(values, top + LANE, 2 * LANE))
    canvas.name_rows(axes, names, places)
    canvas.add_legend(axes, keys, columns=3)
    axes.set(xlim=(0, excerpt["times"][-1] + excerpt["times"][0]), ylim=(height, 0))
    axes.set_xlabel(excerpt["unit"])
    return axes


def _values(axes: Axes, times: list[float], values: np.ndarray) -> dict[str, Artist]:
    [truth] = axes.plot(times, values[0], color=MUTED, linewidth=3)
    [answers] = axes.plot(times, values[1], color=COLOURS[0], linewidth=1)
    return {"truth": truth, "answer": answers}


def _class_rows(excerpt: Excerpt) -> list[str]:
    """The true classes in order of appearance, and then the other answers. The rarest of many share the last row."""
    seen = Counter(map(_row_name, [*excerpt["truth"], *excerpt["answers"]]))
    commonest = dict(seen.most_common(MAX_CLASSES))
    rows = [name for name in seen if name in commonest]
    return rows if len(rows) == len(seen) else [*rows, "(others)"]


def _row_name(answer: str | float | None) -> str:
    return NO_ANSWER if answer is None else str(answer)


def _classes(axes: Axes, excerpt: Excerpt, places: dict[str, int]) -> dict[str, Artist]:
    times, half = np.array(excerpt["times"]), excerpt["step"] / 2
    last = max(places.values())
    truth = np.array([places.get(_row_name(name), last) for name in excerpt["truth"]])
    answers = np.array([places.get(_row_name(name), last) for name in excerpt["answers"]])
    is_right = np.array(excerpt["truth"], object) == np.array(excerpt["answers"], object)
    breaks = np.flatnonzero((np.diff(truth) != 0) | (np.diff(times) > 3 * half)) + 1
    stretches = zip(np.split(times, breaks), truth[np.r_[0, breaks]], strict=True)
    boxes = [canvas.box(own[0] - half, own[-1] + half, place - 5, place + 5) for own, place in stretches]
    keys: dict[str, Artist] = {"truth": axes.add_collection(PolyCollection(boxes, facecolors=MUTED, linewidths=0))}
    for name, which, colour in ("right answer", is_right, COLOURS[0]), ("wrong answer", ~is_right, COLOURS[1]):
        [keys[name]] = axes.plot(times[which], answers[which], "|", color=colour, markersize=6, markeredgewidth=1.4)
    return keys


def _fitted(values: np.ndarray, middle: float, height: float) -> np.ndarray:
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    return middle - 0.85 * height * (values - (low + high) / 2) / (high - low or 1)


def _span(values: np.ndarray) -> str:
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    return "no samples" if np.isnan(low) else f"{low:.4g} to {high:.4g}".replace("-", "−")
