"""Saying what the clocks showed, and what was done about it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from neat_core.data.rates import nominal
from neat_core.data.reading import Sampling
from neat_core.data.timeline import Timeline
from neat_core.data.tracks import Timed
from neat_core.names import counted, listed, shown
from neat_core.signals.ordering import Rows


def rate_text(rate: float, sampling: Sampling) -> str:
    return f"{nominal(rate):g} Hz" if sampling.is_per_second else f"steps of {nominal(1 / rate):g}"


def describe_timeline(timeline: Timeline) -> Iterator[str]:
    sampling = timeline.sampling
    clocks = listed(shown(name) for name in dict.fromkeys(source.clock for source in timeline.sources) if name)
    if sampling.rate:
        by_clock = f", by the clock {clocks}" if clocks else ""
        unit = "" if sampling.is_per_second else " Its unit is not known: set data.time_unit to store a rate in Hz."
        yield f"Sampled at {rate_text(sampling.rate, sampling)}{by_clock}.{unit}"
    without = [source for source in timeline.sources if not source.clock and not source.sheet.rate]
    if clocks and without:
        yield f"No clock in {_files(without)}: the rows are taken to have the rate of the others."
    if sampling.sensors:
        yield f"Joined the sensors {listed(sampling.sensors)}."


def changes_made(timeline: Timeline) -> Iterator[str]:
    """Nothing, for clean clocks at one rate."""
    stretches = [(source, stretch) for source in timeline.sources for _, stretch in source.stretches]
    if broken := [(source, stretch) for source, stretch in stretches if stretch.after]:
        causes = Counter(str(stretch.after) for _, stretch in broken)
        kinds = ", ".join(counted(count, cause) for cause, count in causes.items())
        source, stretch = broken[0]
        first = f"{source.sheet.source}, before row {source.sheet.row_numbers(stretch.rows[0]):,}"
        yield f"Found {counted(len(broken), 'break')} ({kinds}), which no window spans. The first is in {first}."
    if moved := [source for source, stretch in stretches if _are_moved(stretch.rows)]:
        yield f"Sorted the rows by their clock in {_files(moved)}."
    rows = sum(len(source.sheet) for source in timeline.sources)
    if repeats := rows - sum(len(stretch.rows) for _, stretch in stretches):
        yield f"Left out {counted(repeats, 'row')} written twice with one stamp."
    if missing := sum(len(stretch.missing) for _, stretch in stretches):
        yield f"Left a gap for {counted(missing, 'missing sample')}."
    yield from _resampling(timeline)


def _resampling(timeline: Timeline) -> Iterator[str]:
    sampling = timeline.sampling
    by_rate: dict[float, list[Timed]] = {}
    for recording in timeline.recordings:
        for track in recording.tracks:
            if sampling.rate and not track.stretch.has_rate(sampling.rate):
                by_rate.setdefault(float(f"{1 / track.stretch.step:.3g}"), []).append(track.source)
    if by_rate and sampling.rate:
        tracks = (track for recording in timeline.recordings for track in recording.tracks)
        kept = _files(track.source for track in tracks if track.stretch.has_rate(sampling.rate))
        rate = rate_text(sampling.rate, sampling) + (f" (as in {kept})" if kept else "")
        found = (f"{rate_text(own, sampling)} ({_files(sources)})" for own, sources in by_rate.items())
        yield f"Resampled to one rate, {rate}, from {listed(found, most=4, width=500)}."


def _are_moved(rows: Rows) -> bool:
    return not isinstance(rows, range) and bool((np.diff(rows) < 0).any())


def _files(sources: Iterable[Timed]) -> str:
    return listed(dict.fromkeys(Path(source.sheet.source).name for source in sources), most=2, width=120)
