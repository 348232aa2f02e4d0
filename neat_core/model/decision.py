"""From probabilities to a class: the threshold, and the vote of the last few windows."""

from typing import Annotated

import numpy as np
from pydantic import Field

from neat_core.data.answers import UNKNOWN
from neat_core.data.encoding import shortest
from neat_core.model.shares import ByShare
from neat_core.settings.schema import Section, Share


class Calibration(Section):
    """A record of what was done: the networks' output weights have been multiplied by `sharpness` already."""

    sharpness: Annotated[float, Field(ge=1e-3, le=1e3)]
    shares: tuple[Share, ...]  # of each class, as the probabilities assume them


class Decision(Section):
    positive: str | None = None
    false_alarm_rate: Share | None = None
    smoothing: Annotated[int, Field(ge=1, le=255)] = 1
    odds_by_class: dict[str, ByShare] = Field(default_factory=dict)  # on the held-out rows of the other classes

    @property
    def odds(self) -> float | None:
        """The answer is `positive` where its probability is more than this many times that of every other class."""
        if self.positive is None or self.false_alarm_rate is None:
            return None
        return shortest(self.odds_by_class[self.positive].at(self.false_alarm_rate))

    @property
    def threshold(self) -> float | None:
        """With two classes, the same as a probability of `positive`."""
        return None if (odds := self.odds) is None else odds / (1 + odds)

    def choices(self, outputs: np.ndarray, classes: tuple[str, ...]) -> np.ndarray:
        """A class's position for each row, before smoothing."""
        if self.positive is None or (odds := self.odds) is None:
            return outputs.argmax(axis=1)
        positive = classes.index(self.positive)
        return np.where(odds_of(outputs, positive) > odds, positive, _without(outputs, positive).argmax(axis=1))


def odds_of(outputs: np.ndarray, positive: int) -> np.ndarray:
    """Against the likeliest other class. Unlike a probability near 1, they keep their digits."""
    with np.errstate(divide="ignore", over="ignore"):
        return outputs[:, positive] / _without(outputs, positive).max(axis=1)


def smoothed(choices: np.ndarray, begins_recording: np.ndarray, windows: int) -> np.ndarray:
    """The commonest choice of each window and those just before it in its recording, or of several the latest.

    An unknown window stays unknown, and has no vote.
    """
    if windows == 1:
        return choices
    places = np.arange(len(choices))
    oldest = np.maximum(np.maximum.accumulate(np.where(begins_recording, places, 0)), places - windows + 1)
    result = choices.copy()
    best = np.zeros(len(choices), np.int64)
    for choice in np.unique(choices[choices != UNKNOWN]):
        so_far = np.append(0, np.cumsum(choices == choice))
        latest = np.maximum.accumulate(np.where(choices == choice, places, 0))
        rank = (so_far[1:] - so_far[oldest]) * len(choices) + latest
        result[(rank > best) & (choices != UNKNOWN)] = choice
        best = np.maximum(best, rank)
    return result


def _without(outputs: np.ndarray, position: int) -> np.ndarray:
    return np.where(np.arange(outputs.shape[1]) == position, np.float32(-1), outputs)
