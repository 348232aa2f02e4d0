"""The geometry of charts. The macro `chart` in templates/parts.html.jinja turns it into SVG."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

WIDTH, HEIGHT = 440, 230
LEFT, RIGHT, TOP, BOTTOM = 50, 424, 10, 192
MAX_BAND_POINTS = 15_000

Point = tuple[float, float | None]  # a y of None is left out


class Tick(NamedTuple):
    place: float
    label: str


class Shape(NamedTuple):
    name: str
    points: list[tuple[float, float]]

    @property
    def path(self) -> str:
        return "M" + " ".join(f"{x:g} {y:g}" for x, y in self.points)


class Chart(NamedTuple):
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    lines: Sequence[Shape] = ()
    bands: Sequence[Shape] = ()


def line_chart(series: Mapping[str, Sequence[Point]], log_x: bool = False) -> Chart | None:
    known = {name: [(x, y) for x, y in points if y is not None] for name, points in series.items()}
    points = [point for own in known.values() for point in own]
    if not points:
        return None
    xs, ys = zip(*points, strict=True)
    x_axis = _LogAxis(xs, LEFT, RIGHT) if log_x else _Axis(xs, LEFT, RIGHT, counts=True)
    y_axis = _Axis(ys, BOTTOM, TOP)
    lines = [Shape(name, [(x_axis.place(x), y_axis.place(y)) for x, y in own]) for name, own in known.items() if own]
    return Chart(x_axis.ticks(), y_axis.ticks(), lines=lines)


def stacked_chart(sizes_by_x: Mapping[int, Mapping[str, int]]) -> Chart | None:
    """A band for each name, in order of first appearance. Of very many, the smallest share one, unnamed."""
    if len(sizes_by_x) < 2:
        return None
    xs, columns = list(sizes_by_x), list(sizes_by_x.values())
    x_axis = _Axis(xs, LEFT, RIGHT, counts=True)
    y_axis = _Axis([0, max(sum(sizes.values()) for sizes in columns)], BOTTOM, TOP, counts=True)
    lives: dict[str, list[int]] = defaultdict(list)
    for index, sizes in enumerate(columns):
        for name in sizes:
            lives[name].append(index)
    spans = {name: range(max(life[0] - 1, 0), min(life[-1] + 2, len(xs))) for name, life in lives.items()}
    largest = sorted(lives, key=lambda name: -sum(columns[index][name] for index in lives[name]))
    kept = set(largest[: np.cumsum([len(spans[name]) + 3 for name in largest]).searchsorted(MAX_BAND_POINTS)])
    floors = [0] * len(xs)
    bands = []
    for name in filter(kept.__contains__, lives):
        lower = [(x_axis.place(xs[index]), y_axis.place(floors[index])) for index in spans[name]]
        for index in lives[name]:
            floors[index] += columns[index][name]
        upper = [(x_axis.place(xs[index]), y_axis.place(floors[index])) for index in spans[name]]
        bands.append(Shape(name, lower + upper[::-1]))
    if len(kept) < len(lives):
        outline = [(x_axis.place(x), y_axis.place(sum(sizes.values()))) for x, sizes in sizes_by_x.items()]
        bands.insert(0, Shape("", [(LEFT, BOTTOM), *outline, (RIGHT, BOTTOM)]))
    return Chart(x_axis.ticks(), y_axis.ticks(), bands=bands)


class _Axis:
    """From values to places. `counts` keeps the ticks whole and the ends tight."""

    def __init__(self, values: Sequence[float], start: float, end: float, counts: bool = False) -> None:
        self.start = start
        self.end = end
        low = min(values)
        high = max(values)
        if high - low <= 1e-6 * abs(high):
            room = 1 if counts else abs(high) / 10 or 1
            low, high = low - room, high + room
        rough = max((high - low) / 6, counts)
        unit = 10 ** math.floor(math.log10(rough))
        self.step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        if not counts:
            low, high = math.floor(low / self.step) * self.step, math.ceil(high / self.step) * self.step
        self.low, self.high = low, high

    def place(self, value: float) -> float:
        return round(self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start), 1)

    def ticks(self) -> list[Tick]:
        steps = range(math.ceil(self.low / self.step - 1e-6), math.floor(self.high / self.step + 1e-6) + 1)
        return [Tick(self.place(step * self.step), f"{step * self.step:,g}".replace("-", "−")) for step in steps]


class _LogAxis(_Axis):
    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        self.start, self.end = start, end
        self.low, self.high = math.log10(max(min(values), 1) / 1.2), math.log10(max(*values, 1) * 1.2)

    def place(self, value: float) -> float:
        return super().place(math.log10(max(value, 1)))

    def ticks(self) -> list[Tick]:
        span = self.high - self.low
        factors = (1, 1.5, 2, 3, 5, 7) if span < 1.3 else (1, 2, 5) if span < 3 else (1,)
        values = sorted({round(factor * 10**power) for power in range(9) for factor in factors})
        return [Tick(self.place(value), f"{value:,}") for value in values if self.low <= math.log10(value) <= self.high]
