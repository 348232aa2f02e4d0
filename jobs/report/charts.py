"""What a chart holds. Each kind gives its numbers as a table."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from neat_core.evaluation.excerpt import Excerpt
from neat_core.evaluation.scores import Scores

NO_ANSWER = "(no answer)"

Cell = str | float | None
Table = tuple[Sequence[str], Sequence[Sequence[Cell]]]  # the header, and the rows
Point = tuple[float, float | None]  # a y of None is left out


class Link(NamedTuple):
    text: str
    address: str


class Bar(NamedTuple):
    name: str
    value: float
    note: str = ""
    muted: bool = False
    interval: tuple[float, float] | None = None
    links: Sequence[Link] = ()
    more: Sequence[float | None] = ()


class Column(NamedTuple):
    """Of figures beside the bars."""

    heading: str
    form: str = "{:z.3f}"

    def text(self, value: float | None) -> str:
        return "" if value is None else self.form.format(value).replace("-", "−")


class Bars(NamedTuple):
    rows: Sequence[Bar]
    kind: str  # of thing that a row names
    measure: str
    top: float | None = None  # what a full bar stands for; by default the largest value
    form: str = "{:z.3f}"
    most: int = 30
    shows_lowest: bool = True
    more: Sequence[Column] = ()

    @property
    def shown(self) -> list[Bar | int]:
        """Of too many, the highest and the lowest, with the number of the others between them."""
        if len(self.rows) <= self.most:
            return list(self.rows)
        ranked = sorted(self.rows, key=lambda row: -row.value)
        first = self.most // 2 if self.shows_lowest else self.most
        hidden = len(ranked) - self.most
        return [*ranked[:first], hidden, *ranked[first + hidden :]]

    @property
    def full(self) -> float:
        return self.top or max(*(row.value for row in self.rows), 0) or 1

    @property
    def columns(self) -> list[Column]:
        return [Column(self.measure, self.form), *self.more]

    def figures(self, row: Bar) -> list[str]:
        return [column.text(value) for column, value in zip(self.columns, (row.value, *row.more), strict=True)]

    def table(self) -> Table:
        columns: list[tuple[str, Sequence[Cell]]] = [
            (self.kind, [row.name for row in self.rows]),
            (self.measure, [row.value for row in self.rows]),
            ("95% low", [row.interval and row.interval[0] for row in self.rows]),
            ("95% high", [row.interval and row.interval[1] for row in self.rows]),
            *((column.heading, [row.more[at] for row in self.rows]) for at, column in enumerate(self.more)),
            ("note", [row.note or None for row in self.rows]),
        ]
        names, cells = zip(*(column for column in columns if set(column[1]) != {None}), strict=True)
        return names, list(zip(*cells, strict=True))


class Lines(NamedTuple):
    series: Mapping[str, Sequence[Point]]
    x_label: str
    y_label: str
    guides: Mapping[str, Sequence[Point]] = {}  # dashed, such as a target or chance
    log_x: bool = False
    are_shares: bool = False  # both axes run from 0 to 1

    def table(self) -> Table:
        named = {**self.series, **self.guides}
        return ("line", self.x_label, self.y_label), [(name, *point) for name in named for point in named[name]]


class Stack(NamedTuple):
    """Genomes in each species, by generation."""

    sizes: Mapping[int, Mapping[str, int]]

    def table(self) -> Table:
        rows = [(generation, *size) for generation, sizes in self.sizes.items() for size in sizes.items()]
        return ("generation", "species", "genomes"), rows


class Matrix(NamedTuple):
    """A row for each true class, and a column for each answer."""

    counts: Sequence[Sequence[int]]
    classes: Sequence[str]
    answers: Sequence[str]

    @classmethod
    def of(cls, results: Sequence[Scores], classes: Sequence[str]) -> Matrix:
        """All their rows together. Those without an answer get a column, if there are any."""
        counts = np.sum([found["confusion"] for found in results], axis=0)
        if unanswered := [found["unanswered_by_class"] for found in results if "unanswered_by_class" in found]:
            return cls(np.c_[counts, np.sum(unanswered, axis=0)].tolist(), classes, [*classes, NO_ANSWER])
        return cls(counts.tolist(), classes, classes)

    def table(self) -> Table:
        rows = zip(self.classes, self.counts, strict=True)
        return ("true class", *self.answers), [(name, *counts) for name, counts in rows]


class Timeline(NamedTuple):
    excerpt: Excerpt

    def table(self) -> Table:
        """A line for each window, and then for each point of the signal."""
        shown = self.excerpt
        windows = zip(shown["times"], shown["truth"], shown["answers"], strict=True)
        rows: list[Sequence[Cell]] = [(*window, None, None, None) for window in windows]
        for trace in shown["traces"]:
            points = zip(trace["times"], trace["lows"], trace["highs"], strict=True)
            rows += [(time, None, None, trace["name"], low, high) for time, low, high in points]
        return (shown["unit"], "truth", "answer", "channel", "lowest", "highest"), rows


Content = Bars | Lines | Stack | Matrix | Timeline


class Chart(NamedTuple):
    name: str  # of its files
    title: str
    content: Content
    caption: str = ""

    @property
    def kind(self) -> str:
        return type(self.content).__name__.lower()


def bars(values: Mapping[str, float | None], note: str = "", muted: bool = False) -> list[Bar]:
    """Of those that are defined."""
    return [Bar(name, value, note, muted) for name, value in values.items() if value is not None]
