"""The rows of some sheets as samples at one rate, recording after recording."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import ceil, isnan
from typing import NamedTuple

import numpy as np

from neat_core.data.dataset import Features
from neat_core.data.joining import channel_name
from neat_core.data.reading import Sampling
from neat_core.data.sheet import Sheet
from neat_core.data.tracks import Timed, Track
from neat_core.signals.drift import NO_DRIFT

_ON_A_SAMPLE = 0.01  # of a step: nearer than this, a sample is taken as it is


class Recording(NamedTuple):
    """Samples without a break."""

    tracks: tuple[Track, ...]  # one for each sensor. The first has the labels and the subject
    samples: int

    @classmethod
    def of(cls, tracks: Sequence[Track], rate: float | None) -> Recording:
        """The time that the tracks have in common. If the fastest has about that rate, its samples stay as they are."""
        stretches = [track.stretch for track in tracks]
        fastest = min(stretches, key=lambda stretch: stretch.step)
        is_kept = rate is None or fastest.has_rate(rate)
        if is_kept and len(tracks) == 1:
            return cls(tuple(tracks), fastest.samples)
        step = fastest.step if is_kept or rate is None else 1 / rate
        first = ceil(fastest.places(max(float(each.times(0)) for each in stretches)) - _ON_A_SAMPLE)
        last = fastest.places(min(float(each.times(each.samples - 1)) for each in stretches))
        count = max(int((last - first) * fastest.step / step + _ON_A_SAMPLE + 1), 0)
        placed = [_placed(track, fastest.start + first * fastest.step, step, count) for track in tracks]
        if any(each.drift is not NO_DRIFT for each in stretches):
            leader = next(track for track in placed if track.stretch is fastest)
            placed = [track if track is leader else track._replace(leader=leader) for track in placed]
        return cls(tuple(placed), count)

    @property
    def step(self) -> float:
        return self.tracks[0].stretch.step * self.tracks[0].pace


@dataclass(frozen=True)
class Timeline:
    sources: Sequence[Timed]
    recordings: Sequence[Recording]
    sampling: Sampling

    @cached_property
    def bounds(self) -> np.ndarray:
        """The first sample of each recording, and then the number of samples."""
        return np.cumsum([0, *(recording.samples for recording in self.recordings)])

    @property
    def sheets(self) -> list[Sheet]:
        return [source.sheet for source in self.sources]

    def sheets_by_sensor(self) -> dict[str, list[Sheet]]:
        """Without a join, all belong to one sensor that has no name."""
        if not self.sampling.sensors:
            return {"": self.sheets}
        return {
            sensor: list(dict.fromkeys(recording.tracks[index].source.sheet for recording in self.recordings))
            for index, sensor in enumerate(self.sampling.sensors)
        }

    def nearest(self, cells: np.ndarray, sheets: Sequence[Sheet] = ()) -> np.ndarray:
        """For each sample, the cell of the nearest row. `cells` has those of all sheets, or of these, in turn."""
        parts = list(self._parts(sheets or self.sheets))
        if _are_unchanged(parts, len(cells)):
            return cells
        result = np.empty((self.bounds[-1], *cells.shape[1:]), cells.dtype)
        for track, rows, samples in parts:
            result[samples] = cells[rows][track.rows(np.arange(samples.stop - samples.start))]
        return result

    def channels(self, rows_by_sensor: Mapping[str, Features]) -> Features:
        """The columns of each sensor's sheets at the samples' times. A clean clock costs no copy."""
        if (only := rows_by_sensor.get("")) is not None and _are_unchanged(list(self._parts(self.sheets)), len(only)):
            return only
        columns = tuple(
            column._replace(name=channel_name(sensor, column.name))
            for sensor, features in rows_by_sensor.items()
            for column in features.columns
        )
        dtype = np.result_type(*(features.values for features in rows_by_sensor.values()))
        values = np.empty((len(columns), self.bounds[-1]), dtype)
        channels = iter(values)
        for features, sheets in zip(rows_by_sensor.values(), self.sheets_by_sensor().values(), strict=True):
            parts = list(self._parts(sheets))
            for column, cells, channel in zip(features.columns, features.values, channels, strict=False):
                if column.categories is not None:
                    channel[:] = self.nearest(cells, sheets)
                    continue
                for track, rows, samples in parts:
                    channel[samples] = track.signal(cells[rows], samples.stop - samples.start)
        return Features(columns, values)

    def longest_stretch(self, sheets: Sequence[Sheet], most: int) -> tuple[Sheet, np.ndarray]:
        """Its sheet, and its first rows in the order of time, counted through all these sheets."""
        track, rows, _ = max(self._parts(sheets), key=lambda part: len(part[0].stretch.rows))
        return track.source.sheet, rows.start + np.asarray(track.stretch.rows[:most])

    def _parts(self, sheets: Sequence[Sheet]) -> Iterator[tuple[Track, slice, slice]]:
        """For each recording its first track in these sheets, the rows of that track's sheet, and its samples."""
        offsets = dict(zip(sheets, accumulate(map(len, sheets), initial=0), strict=False))
        first = 0
        for tracks, count in self.recordings:
            track = next(track for track in tracks if track.source.sheet in offsets)
            offset = offsets[track.source.sheet]
            yield track, slice(offset, offset + len(track.source.sheet)), slice(first, first + count)
            first += count


def _are_unchanged(parts: Sequence[tuple[Track, slice, slice]], rows: int) -> bool:
    for track, sheet_rows, samples in parts:
        own = track.stretch.rows
        if track.first or track.is_resampled or len(track.stretch.missing) or not isinstance(own, range):
            return False
        if sheet_rows.start + own.start != samples.start:
            return False
    return rows == (parts[-1][2].stop if parts else 0)


def _placed(track: Track, start: float, step: float, count: int) -> Track:
    first, pace = (start - track.stretch.start) / track.stretch.step, step / track.stretch.step
    if not isnan(first) and abs(first - round(first)) + count * abs(pace - 1) < _ON_A_SAMPLE:
        return track._replace(first=round(first))
    return track._replace(first=first, pace=pace)
