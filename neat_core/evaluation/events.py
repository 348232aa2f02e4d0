"""Scores by event: how many episodes of a class are found, how late, and with how many false alarms."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.events import runs_of
from neat_core.data.recipes import known_positions
from neat_core.evaluation.answering import InOrder

SECONDS_AN_HOUR = 3600


class EventScores(TypedDict):
    episodes: int
    found: int
    found_share: float | None
    median_delay: float | None
    false_alarms: int
    false_alarms_an_hour: float | None
    false_time_share: float | None  # of the windows without the class. An alarm that never ends would count only once


class Events(TypedDict):
    hours: float | None  # None if the samples have no rate
    delay_unit: str  # seconds or samples
    by_class: dict[str, EventScores]


class Answered(NamedTuple):
    windows: InOrder
    choices: np.ndarray


class _Tally(NamedTuple):
    episodes: int
    delays: list[int]  # in samples, for each episode that was found
    false_alarms: int
    other_windows: int
    false_windows: int


def event_scores(dataset: Dataset, parts: Sequence[Answered]) -> Events:
    assert dataset.mixed_windows and dataset.recipe.windows
    rate = dataset.mixed_windows.samples_a_second
    samples = sum(int((part.windows.labels >= 0).sum()) for part in parts) * dataset.recipe.windows.stride
    hours = samples / rate / SECONDS_AN_HOUR if rate else None
    by_class: dict[str, EventScores] = {}
    for position, name in enumerate(parts[0].windows.classes):
        episodes, delays, alarms, others, wrong = zip(*(_tally(dataset, part, position) for part in parts), strict=True)
        found = np.concatenate(delays)
        by_class[name] = {
            "episodes": sum(episodes),
            "found": len(found),
            "found_share": len(found) / sum(episodes) if any(episodes) else None,
            "median_delay": float(np.median(found)) / (rate or 1) if len(found) else None,
            "false_alarms": sum(alarms),
            "false_alarms_an_hour": sum(alarms) / hours if hours else None,
            "false_time_share": sum(wrong) / sum(others) if any(others) else None,
        }
    return {"hours": hours, "delay_unit": "seconds" if rate else "samples", "by_class": by_class}


def _tally(dataset: Dataset, part: Answered, position: int) -> _Tally:
    """A window touches an episode if they share a sample. Its answer comes with its last sample."""
    windows, choices = part
    assert dataset.mixed_windows and dataset.recipe.windows and windows.observed.begins_recording is not None
    size, begins = dataset.recipe.windows.size, windows.observed.begins_recording
    episodes, starts = dataset.mixed_windows.episodes, windows.starts
    is_own = known_positions(dataset.mixed_windows.classes, dataset.target.classes)[0][episodes.labels] == position
    firsts, ends = episodes.starts[is_own], episodes.ends[is_own]
    touches = ends.searchsorted(starts, side="right") < firsts.searchsorted(starts + size)
    low, high = starts.searchsorted(firsts - size, side="right"), starts.searchsorted(ends)
    is_scored = low < high
    firsts, low, high = firsts[is_scored], low[is_scored], high[is_scored]

    is_called = choices == position
    calls = np.append(np.flatnonzero(is_called), len(starts))
    next_call = calls[calls.searchsorted(low)]
    is_found = next_call < high
    seen_from = np.maximum(firsts, starts[low])  # a held-out stretch may begin within an episode
    delays = starts[next_call[is_found]] + size - seen_from[is_found]

    is_other = ~touches & (windows.labels >= 0)
    run_firsts, _ = runs_of(choices, begins)
    is_false = is_called[run_firsts] & np.logical_or.reduceat(is_other, run_firsts)
    is_false &= ~np.logical_or.reduceat(touches, run_firsts)
    counts = is_false.sum(), is_other.sum(), (is_other & is_called).sum()
    return _Tally(len(firsts), delays.tolist(), *map(int, counts))
