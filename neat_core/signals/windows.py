"""Turning a raw signal into one row of statistics a window."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from neat_core.errors import InputError
from neat_core.names import meaning, shown
from neat_core.settings.schema import Section
from neat_core.signals.units import seconds_in

Statistic = Literal["mean", "std", "min", "max", "range", "rms"]
MAX_ROWS = 10**7
_CACHED_ROWS = 2**15
_LARGEST = np.finfo(np.float32).max


def _rows_or_duration(given: Any) -> int | str:
    text = str(given).strip()
    if seconds_in(text):
        return text
    rows = meaning(text)
    if isinstance(rows, float) and rows.is_integer() and 1 <= rows <= MAX_ROWS:
        return int(rows)
    raise ValueError(f"give from 1 to {MAX_ROWS:,} rows, or a time such as 2s or 500ms, and not {shown(text)}")


Length = Annotated[int | str, BeforeValidator(_rows_or_duration)]
Statistics = Annotated[tuple[Statistic, ...], Field(min_length=1)]
USUAL_STATISTICS: Statistics = "mean", "std", "min", "max"


class GivenWindows(Section):
    """Windows as a job gives them: in rows or in time."""

    size: Length | None = None  # chosen by validation scores, if it is not given
    stride: Length | None = None
    statistics: tuple[Statistic, ...] = ()  # without them, features are evolved
    recording: str | None = None
    label: Literal["pure", "majority", "last"] = "pure"

    @model_validator(mode="before")
    @classmethod
    def _advance_by_whole_windows(cls, given: Any) -> Any:
        if given == "auto":
            return {}
        if isinstance(given, dict) and given.get("stride") is None and "size" in given:
            return given | {"stride": given["size"]}
        return given

    def in_rows(self, rate: float | None) -> WindowSettings:
        """`rate` is in samples a second."""
        if self.size is None or self.stride is None:
            raise InputError("This needs data.windows.size. Only `train` can choose one.")
        rows = {key: _rows(key, length, rate) for key, length in (("size", self.size), ("stride", self.stride))}
        return WindowSettings.model_validate(self.model_dump(exclude_defaults=True) | rows)


class WindowSettings(GivenWindows):
    """Windows as a model has them: in rows. Evolved features, if it has any, take the place of the statistics."""

    size: Annotated[int, Field(ge=1, le=MAX_ROWS)]
    stride: Annotated[int, Field(ge=1, le=MAX_ROWS)]
    statistics: Statistics = USUAL_STATISTICS


def _rows(key: str, length: int | str, rate: float | None) -> int:
    if isinstance(length, int):
        return length
    if rate is None:
        raise InputError(
            f"data.windows.{key} is {length}, but the files have no clock. Set data.rate to their samples a second, "
            "name the clock's column in data.time, or give the windows in rows."
        )
    rows = (seconds_in(length) or 0) * rate
    if not 0.5 <= rows <= MAX_ROWS:
        raise InputError(f"data.windows.{key}: at {rate:g} Hz, {length} is {rows:g} rows. Give from 1 to {MAX_ROWS:,}.")
    return int(rows + 0.5)


def window_starts(begins_recording: np.ndarray, settings: WindowSettings) -> np.ndarray:
    """The first row of every window that fits within a recording."""
    firsts = np.flatnonzero(begins_recording)
    lengths = np.diff(firsts, append=len(begins_recording))
    counts = np.maximum((lengths - settings.size) // settings.stride + 1, 0)
    place_in_recording = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(firsts, counts) + place_in_recording * settings.stride


def changes(codes: np.ndarray) -> np.ndarray:
    """Which rows differ from the row before. The first does not."""
    differs = np.zeros(len(codes), bool)
    np.not_equal(codes[1:], codes[:-1], out=differs[1:])
    return differs


def window_statistics(signal: np.ndarray, starts: np.ndarray, size: int, statistics: Sequence[str]) -> np.ndarray:
    """(statistics, windows), in the signal's type, over the samples that are not gaps. `size` costs no time.

    Cut into blocks of `size` rows, a window is the tail of one block and the head of the next, so running totals
    from both ends of each block give every window. Only exactly rounded operations are used, in a fixed order.
    """
    result = np.empty((len(statistics), len(starts)), signal.dtype)
    step = size * max(8, _CACHED_ROWS // size)
    for first in range(0, len(signal), step):
        low, high = np.searchsorted(starts, [first, first + step])
        if low < high:
            stretch = _Stretch(signal[first : first + step + size], starts[low:high] - first, size)
            with np.errstate(invalid="ignore", over="ignore"):  # a window of gaps gives a gap
                result[:, low:high] = [getattr(stretch, statistic) for statistic in statistics]
    return np.clip(result, -_LARGEST, _LARGEST, out=result)


class _Stretch:
    """The statistics of the windows in a stretch of signal, each computed when first needed."""

    def __init__(self, signal: np.ndarray, starts: np.ndarray, size: int) -> None:
        block, offset = np.divmod(starts, size)
        padded = np.full((block[-1] + 2) * size, np.nan)
        padded[: len(signal)] = signal[: len(padded)]
        # A window starts in a row of `tails`, which run backwards, and ends in the same row of `heads`.
        self.tails = padded[:-size].reshape(-1, size)[:, ::-1]
        self.heads = padded[size - 1 : -1].reshape(-1, size).copy()
        self.heads[:, 0] = np.nan  # the tail has this sample
        self.block = block
        self.in_tail = block * size + size - 1 - offset
        self.in_head = starts

    def _total(self, operation: np.ufunc, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
        tails, heads = operation.accumulate(tails, axis=1), operation.accumulate(heads, axis=1)
        return operation(tails.take(self.in_tail), heads.take(self.in_head))

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        # Measuring from a sample of the window keeps a large offset from swamping a small deviation.
        has_tail, has_head = ~np.isnan(self.tails), ~np.isnan(self.heads)
        origin = np.nan_to_num(np.take_along_axis(self.tails, has_tail.argmax(axis=1)[:, None], axis=1))
        tails, heads = np.where(has_tail, self.tails - origin, 0), np.where(has_head, self.heads - origin, 0)
        count, total = self._total(np.add, has_tail, has_head), self._total(np.add, tails, heads)
        squares = self._total(np.add, tails * tails, heads * heads)
        mean = (total + count * origin.take(self.block)) / count
        return mean, np.maximum(squares - total * total / count, 0) / count

    @property
    def mean(self) -> np.ndarray:
        return self._moments[0]

    @property
    def std(self) -> np.ndarray:
        return np.sqrt(self._moments[1])

    @property
    def rms(self) -> np.ndarray:
        return np.sqrt(self.mean * self.mean + self._moments[1])

    @cached_property
    def min(self) -> np.ndarray:
        return self._total(np.fmin, self.tails, self.heads) + 0.0  # CPUs differ on the lesser of 0 and -0

    @cached_property
    def max(self) -> np.ndarray:
        return self._total(np.fmax, self.tails, self.heads) + 0.0

    @property
    def range(self) -> np.ndarray:
        return self.max - self.min
