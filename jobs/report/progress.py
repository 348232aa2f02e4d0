"""The charts of evolution, from metrics.jsonl."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jobs.report.charts import Bar, Bars, Chart, Lines, Point, Stack
from jobs.storage.metrics import Line, Tally
from jobs.storage.records import Summary

MAX_POINTS = 400  # on a curve


class Progress:
    """It keeps evenly spaced lines, and the last one."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self.tally = Tally()
        self._shard_seconds = 0.0  # how long the shards would take on evenly loaded workers
        self._lines: list[Line] = []
        stride = 1
        for index, line in enumerate(lines):
            self.tally.add(line)
            self._shard_seconds += line["busy_seconds"] / max(line["workers"], 1)
            if index % stride == 0:
                self._lines.append(line)
            if len(self._lines) > MAX_POINTS:
                self._lines = self._lines[::2]
                stride *= 2
        if self.tally.last and self._lines[-1] is not self.tally.last:
            self._lines.append(self.tally.last)

    @property
    def has_novelty(self) -> bool:
        return any("archive" in line for line in self._lines)

    def curves(self, target_fitness: float | None) -> list[Chart]:
        last = self.tally.generation
        target = {} if target_fitness is None else {"target": [(0, target_fitness), (last, target_fitness)]}
        fitness = self._series(best="best_fitness", champion="champion_fitness")
        size = self._series(champion="champion_connections", mean="mean_connections")
        curves = [
            ("fitness", "Best fitness", Lines(fitness, "generation", "fitness", target)),
            ("loss", "The champion's loss", Lines(self._series(champion="validation_loss"), "generation", "loss")),
            ("novelty", "Novelty", Lines(self._series(mean="mean_novelty"), "generation", "distance to neighbours")),
            ("connections", "Connections", Lines(size, "generation", "connections")),
        ]
        charts = [Chart(name, title, lines) for name, title, lines in curves if lines.series]
        if len(self._lines) > 1:
            stack = Stack({line["generation"]: line["species_sizes"] for line in self._lines})
            charts.append(Chart("species", "Genomes in each species", stack))
        return charts

    def times(self, summary: Summary | None) -> list[Chart]:
        if not self._lines:
            return []
        totals = self.tally.totals
        rest = max(totals["seconds"] - self._shard_seconds - totals["driver_seconds"], 0)
        times = [
            Bar("training and scoring, on the workers", self._shard_seconds),
            Bar("selection and breeding, on the driver", totals["driver_seconds"]),
            Bar("transfers, idling and checkpoints", rest),
        ]
        if summary:
            times.append(Bar("the final model, baselines and scores", summary["timings"]["finish_seconds"]))
        return [Chart("time", "Seconds by kind of work", Bars(times, "work", "seconds", form="{:,.1f} s"))]

    def _series(self, **keys: str) -> dict[str, list[Point]]:
        lines: Sequence[Mapping[str, Any]] = self._lines
        series: dict[str, list[Point]] = {
            name: [(line["generation"], line[key]) for line in lines if line.get(key) is not None]
            for name, key in keys.items()
        }
        return {name: points for name, points in series.items() if points}
