"""The charts of evolution, from metrics.jsonl."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jobs.report.charts import Bar, Bars, Chart, Lines, Point, Stack
from jobs.storage.metrics import Line, Tally
from jobs.storage.records import Summary

MAX_POINTS = 400  # on a curve
MAX_POPULATIONS = 9


class _Thinned:
    """Evenly spaced lines and the last one, in bounded memory."""

    def __init__(self) -> None:
        self._kept: list[Line] = []
        self._stride, self._count = 1, 0

    def add(self, line: Line) -> None:
        self._last = line
        if self._count % self._stride == 0:
            self._kept.append(line)
        self._count += 1
        if len(self._kept) > MAX_POINTS:
            self._kept = self._kept[::2]
            self._stride *= 2

    @property
    def lines(self) -> Sequence[Mapping[str, Any]]:
        return self._kept if self._kept[-1] is self._last else [*self._kept, self._last]


class Progress:
    def __init__(self, lines: Iterable[Line]) -> None:
        self.tally = Tally()
        self._shard_seconds = 0.0  # how long the shards would take on evenly loaded workers
        self._populations: dict[object, _Thinned] = defaultdict(_Thinned)
        for line in lines:
            self.tally.add(line)
            self._shard_seconds += line["busy_seconds"] / max(line["workers"], 1)
            self._populations[line.get("population")].add(line)

    def curves(self, target_fitness: float | None) -> list[Chart]:
        if not self._populations:
            return []
        first = next(iter(self._populations.values())).lines
        last = max(each.lines[-1]["generation"] for each in self._populations.values())
        target = {} if target_fitness is None else {"target": [(1, target_fitness), (last, target_fitness)]}
        fitness = self._series(best="best_fitness", champion="champion_fitness")
        loss = self._series(champion="validation_loss")
        size = self._series(champion="champion_connections", mean="mean_connections")
        count = len(self._populations)
        some = f"Of the first {MAX_POPULATIONS} of {count} populations." if count > MAX_POPULATIONS else ""
        size_label = "connections" if count == 1 else "champion's connections"
        curves = [
            ("fitness", "Best fitness", Lines(fitness, "generation", "fitness", target)),
            ("loss", "The champion's loss", Lines(loss, "generation", "loss")),
            (
                "connections",
                "Connections",
                Lines(size, "generation", size_label),
            ),
        ]
        charts = [Chart(name, title, lines, some) for name, title, lines in curves if lines.series]
        if len(first) > 1:
            stack = Stack({line["generation"]: line["species_sizes"] for line in first})
            charts.append(Chart("species", "Genomes in each species", stack, "In population 1." if count > 1 else ""))
        return charts

    def times(self, summary: Summary | None) -> list[Chart]:
        if not self._populations:
            return []
        totals = self.tally.totals
        rest = max(totals["seconds"] - self._shard_seconds - totals["driver_seconds"], 0)
        times = [
            Bar("training and scoring, on the workers", self._shard_seconds),
            Bar("selection and breeding, on the driver", totals["driver_seconds"]),
            Bar("transfers, idling and checkpoints", rest),
        ]
        if summary:
            times.append(Bar("refit, baselines and scores", summary["timings"]["finish_seconds"]))
        return [Chart("time", "Seconds by kind of work", Bars(times, "work", "seconds", form="{:,.1f} s"))]

    def _series(self, **keys: str) -> dict[str, list[Point]]:
        """A curve for each key or, with several populations, for each of them by the first key."""
        populations = list(self._populations.values())[:MAX_POPULATIONS]
        if len(populations) == 1:
            curves = {name: (populations[0], key) for name, key in keys.items()}
        else:
            key = next(iter(keys.values()))
            curves = {f"population {number}": (each, key) for number, each in enumerate(populations, 1)}
        series: dict[str, list[Point]] = {
            name: [(line["generation"], line[key]) for line in population.lines if line.get(key) is not None]
            for name, (population, key) in curves.items()
        }
        return {name: points for name, points in series.items() if points}
