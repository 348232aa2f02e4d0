"""metrics.jsonl, a line a generation, and the running totals that progress, status and summary draw on."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean

from neat_core.evolution.metrics import Metrics
from neat_core.settings.schema import EvolutionSettings

PACE_GENERATIONS = 20  # genomes grow, so only recent generations predict the next ones


class Line(Metrics):
    seconds: float  # since the line before, checkpoints included


def read_metrics(path: Path) -> Iterator[Line]:
    return map(json.loads, _whole_lines(path))


def cut_metrics(path: Path, generations: int) -> None:
    """Drop the lines after a checkpoint, whose generations will be run again."""
    with path.open("ab") as file:
        file.truncate(sum(map(len, islice(_whole_lines(path), generations))))


def _whole_lines(path: Path) -> Iterator[bytes]:
    if path.exists():
        with path.open("rb") as file:
            yield from (line for line in file if line.endswith(b"}\n") and b"\0" not in line)  # a power cut leaves NULs


class Tally:
    """Totals over metrics lines, in constant memory."""

    def __init__(self, lines: Iterable[Line] = ()) -> None:
        self.last: Line | None = None
        self.totals: defaultdict[str, float] = defaultdict(int)
        self.shards_by_host: Counter[str] = Counter()
        self._recent_seconds: deque[float] = deque(maxlen=PACE_GENERATIONS)
        for line in lines:
            self.add(line)

    def add(self, line: Line) -> None:
        self.last = line
        for key in ("seconds", "driver_seconds", "busy_seconds", "bytes_moved", "evaluated"):
            self.totals[key] += line[key]
        self.totals["worker_seconds"] += line["seconds"] * line["workers"]
        self.shards_by_host.update(line["shards_by_host"])
        self._recent_seconds.append(line["seconds"])

    @property
    def generation(self) -> int:
        return self.last["generation"] if self.last else 0

    @property
    def seconds_per_generation(self) -> float | None:
        return fmean(self._recent_seconds) if self._recent_seconds else None

    @property
    def busy_share(self) -> float:
        """The share of the workers' time that went into shards."""
        return self.totals["busy_seconds"] / (self.totals["worker_seconds"] or 1)

    def seconds_left(self, limits: EvolutionSettings) -> float | None:
        """Until the generation or time limit. Patience or a target may end the run sooner."""
        if self.seconds_per_generation is None:
            return None
        left = (limits.generations - self.generation) * self.seconds_per_generation
        if limits.seconds is not None:
            left = min(left, limits.seconds - self.totals["seconds"])
        return max(left, 0.0)
