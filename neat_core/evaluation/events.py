"""Scores by event: how many episodes of a class are found, how late, and with how many false alarms."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.events import runs_of
from neat_core.data.mixed_windows import Episodes
from neat_core.data.recipes import known_positions
from neat_core.evaluation.answering import Answered
from neat_core.evaluation.every_window import own_episodes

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


class _Timeline(NamedTuple):
    """The windows of all the parts, so that an episode in two of them counts once."""

    starts: np.ndarray
    is_labelled: np.ndarray
    choices: np.ndarray
    run_firsts: np.ndarray  # of each unbroken run of one choice
    size: int
    rate: float  # samples in a unit of delay
    hours: float | None


def event_scores(dataset: Dataset, parts: Sequence[Answered]) -> Events:
    mixed, windows = dataset.mixed_windows, dataset.recipe.windows
    assert mixed and windows
    columns = zip(*((part.windows.starts, part.windows.labels, part.choices) for part in parts), strict=True)
    starts, labels, choices = map(np.concatenate, columns)
    order = starts.argsort()
    starts, is_labelled, choices = starts[order], labels[order] >= 0, choices[order]
    rate = mixed.samples_a_second
    hours = int(is_labelled.sum()) * windows.stride / rate / SECONDS_AN_HOUR if rate else None
    run_firsts, _ = runs_of(choices, mixed.breaks_before(starts, windows.stride))
    timeline = _Timeline(starts, is_labelled, choices, run_firsts, windows.size, rate or 1, hours)
    positions = known_positions(mixed.classes, dataset.target.classes)[0][mixed.episodes.labels]
    is_own = own_episodes(dataset, parts)
    by_class = {}
    for position, name in enumerate(parts[0].windows.classes):
        which = positions == position
        episodes = Episodes(*(field[which] for field in mixed.episodes))
        by_class[name] = _of_class(timeline, position, episodes, is_own[which])
    return {"hours": hours, "delay_unit": "seconds" if rate else "samples", "by_class": by_class}


def _of_class(timeline: _Timeline, position: int, episodes: Episodes, is_own: np.ndarray) -> EventScores:
    """A window touches an episode if they share a sample. Its answer comes with its last sample."""
    starts, is_labelled, choices, run_firsts, size, rate, hours = timeline
    firsts, ends = episodes.starts, episodes.ends
    is_called = choices == position
    touches = ends.searchsorted(starts, side="right") < firsts.searchsorted(starts + size)
    is_other = is_labelled & ~touches
    is_false = is_called[run_firsts] & np.logical_or.reduceat(is_other, run_firsts)
    false_alarms = int((is_false & ~np.logical_or.reduceat(touches, run_firsts)).sum())

    low, high = starts.searchsorted(firsts - size, side="right"), starts.searchsorted(ends)
    count = int(((low < high) | is_own).sum())  # one that no window reaches is missed
    calls = np.append(np.flatnonzero(is_called), len(starts))
    next_call = calls[calls.searchsorted(low)]
    is_found = next_call < high
    seen_from = np.maximum(firsts[is_found], starts[low[is_found]])  # a held-out stretch may begin within an episode
    delays = starts[next_call[is_found]] + size - seen_from
    return {
        "episodes": count,
        "found": len(delays),
        "found_share": len(delays) / count if count else None,
        "median_delay": float(np.median(delays)) / rate if len(delays) else None,
        "false_alarms": false_alarms,
        "false_alarms_an_hour": false_alarms / hours if hours else None,
        "false_time_share": float(is_called[is_other].mean()) if is_other.any() else None,
    }
