"""From sheets to a timeline, by the same steps for training and for prediction."""

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from neat_core.data import joining
from neat_core.data.rates import lowest_rate, unknown_unit, with_units
from neat_core.data.reading import Recipe, Sampling, Timing
from neat_core.data.sheet import Sheet
from neat_core.data.timeline import Recording, Timeline
from neat_core.data.timeline_notes import changes_made, rate_text
from neat_core.data.tracks import Timed, Track, clock_names, timed
from neat_core.errors import InputError
from neat_core.signals.stretches import Stretch
from neat_core.signals.units import seconds_in

_ENOUGH_TO_JUDGE = 8  # rows, for their rate
_A_LITTLE_SLOWER = 0.1  # such a signal lacks next to nothing
_MOST_RAISED = 100  # times: more would be a mistake, and fill the memory


class Layout(NamedTuple):
    """What a timeline depends on, besides the sheets."""

    timing: Timing
    keys: tuple[str, ...] = ()  # the columns of subjects and recordings
    no_clocks: tuple[str, ...] = ()  # columns that serve otherwise
    sensors: tuple[str, ...] = ()  # to join
    window: int | str = 1  # a shorter recording has no say in the rate
    known: Recipe | None = None  # of a model whose rate the samples must have


def timeline_of(sheets: Sequence[Sheet], layout: Layout) -> tuple[Timeline, list[str]]:
    timing, keys = layout.timing, layout.keys
    names = clock_names(sheets, timing, keys, layout.no_clocks, layout.known)
    sources = [timed(sheet, name, timing, keys) for sheet, name in zip(sheets, names, strict=True)]
    sources = with_units(sources, timing, layout.known)
    clocked = next((source for source in sources if not source.counts_samples), None)
    if isinstance(layout.window, str) and clocked and not clocked.per_second:
        raise unknown_unit(clocked)
    tracks = {source.sheet: _tracks(source, has_steps=bool(source.per_second or not clocked)) for source in sources}
    together, notes = _side_by_side(tracks, layout)
    sampling = _sampling(together, sources, layout)
    recordings = [Recording.of(own, sampling.rate) for own in together if not _is_debris(own, sampling)]
    for own, samples in recordings:
        if samples > _MOST_RAISED * max(track.stretch.samples for track in own):
            slower = f"over {_MOST_RAISED} times slower than {sampling.rate:g} Hz"
            raise InputError(f"{own[0].source.sheet.source} is {slower}. Lower data.rate, or set data.time_unit.")
    timeline = Timeline(sources, recordings, sampling)
    return timeline, [*notes, *changes_made(timeline)]


def _tracks(source: Timed, has_steps: bool) -> list[Track]:
    """In seconds, or else in the unknown unit of the clocks, which says nothing about a file that has none."""
    count = source.per_second or 1
    scale = count if has_steps or not source.counts_samples else np.nan
    return [
        Track(source, stretch._replace(start=stretch.start / count, step=stretch.step / scale), row)
        for row, stretch in source.stretches
    ]


def _side_by_side(tracks: dict[Sheet, list[Track]], layout: Layout) -> tuple[list[tuple[Track, ...]], list[str]]:
    if not layout.sensors or not layout.timing.join:
        return [(track,) for own in tracks.values() for track in own], []
    partners, notes = joining.partners(tracks, layout.timing.join, layout.sensors)
    together = []
    for sheets in partners:
        common = list(joining.overlaps([tracks[sheet] for sheet in sheets], layout.keys))
        if not common:
            files = " and ".join(sheet.source for sheet in sheets)
            raise InputError(f"data.join: {files} have no time in common. Set data.time to a clock that they share.")
        together += common
    return together, notes


def _sampling(together: Sequence[tuple[Track, ...]], sources: Sequence[Timed], layout: Layout) -> Sampling:
    is_per_second = any(source.per_second for source in sources)
    clocks = [source for source in sources if not source.counts_samples]
    if layout.known and (sampling := layout.known.sampling):
        is_same_clock = any(each.clock == each.sheet.find(layout.known.reading.time or "") for each in clocks)
        if not sampling.is_per_second and (is_per_second or not is_same_clock):
            return Sampling(sensors=layout.sensors)
        _refuse_too_slow(together, sampling, layout.sensors)
        return sampling.model_copy(update={"sensors": layout.sensors})
    fastest = [min((track.stretch for track in own), key=lambda stretch: stretch.step) for own in together]
    fastest = [stretch for stretch in fastest if not isnan(stretch.step)]
    if not fastest or not (is_per_second or clocks):
        return Sampling(rate=layout.timing.rate, sensors=layout.sensors)
    long_enough = [stretch for stretch in fastest if _holds(stretch, layout.window)]
    rate = layout.timing.rate or lowest_rate(long_enough or fastest)
    slowest = {}
    for sensor, tracks in zip(layout.sensors or ("",), zip(*together, strict=True), strict=True):
        if slow := [track.stretch for track in tracks if _is_too_slow(track.stretch, rate)]:
            slowest[sensor] = lowest_rate(slow)
    return Sampling(rate=rate, is_per_second=is_per_second, slowest=slowest, sensors=layout.sensors)


def _holds(stretch: Stretch, window: int | str) -> bool:
    rows = window if isinstance(window, int) else (seconds_in(window) or 0) / stretch.step - 0.5
    return stretch.samples >= max(rows, _ENOUGH_TO_JUDGE)


def _is_slower(stretch: Stretch, rate: float) -> bool:
    return bool(stretch.step * rate > 1 + _A_LITTLE_SLOWER + stretch.doubt)


def _is_too_slow(stretch: Stretch, rate: float) -> bool:
    return _is_slower(stretch, rate) and len(stretch.rows) >= _ENOUGH_TO_JUDGE


def _is_debris(tracks: Sequence[Track], sampling: Sampling) -> bool:
    """A few rows far apart, between which a whole signal would have to be invented."""
    rate = min(sampling.slowest.values(), default=sampling.rate)
    stretches = (track.stretch for track in tracks)
    return all(rate and len(each.rows) < _ENOUGH_TO_JUDGE and _is_slower(each, rate) for each in stretches)


def _refuse_too_slow(together: Sequence[tuple[Track, ...]], sampling: Sampling, sensors: Sequence[str]) -> None:
    for tracks in together:
        for sensor, track in zip(sensors or ("",), tracks, strict=True):
            needed = sampling.slowest.get(sensor, sampling.rate)
            if needed and _is_too_slow(track.stretch, needed):
                found, needed_text = (rate_text(rate, sampling) for rate in (1 / track.stretch.step, needed))
                raise InputError(
                    f"{track.source.sheet.source} is sampled at {found}, and the model needs {needed_text} or more. "
                    "Record faster, or train a model with a lower data.rate."
                )
