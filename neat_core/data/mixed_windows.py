"""What a dataset of windows keeps besides its rows, so that a model can be scored on every window."""

from typing import NamedTuple

import numpy as np

from neat_core.data.extremes import Extremes


class Episodes(NamedTuple):
    """Unbroken runs of one label."""

    starts: np.ndarray  # the first sample of each, ascending
    ends: np.ndarray  # the sample after the last
    labels: np.ndarray
    subjects: np.ndarray
    has_pure_window: np.ndarray


class MixedWindows(NamedTuple):
    """The windows that hold more than one label. A dataset's own rows may include some of them.

    For a model that smooths, `evaluate` adds the windows without a label, since they vote too.
    """

    starts: np.ndarray  # ascending, as `Dataset.window_starts`
    values: np.ndarray  # (columns, windows), as the dataset's `Features.values`
    labels: np.ndarray  # what a device's answer would be judged by: positions in `classes`
    subjects: np.ndarray
    classes: tuple[str, ...]  # of all samples, so it may have some that the dataset lacks
    episodes: Episodes
    extremes: Extremes
    recording_starts: np.ndarray  # the first sample of each
    samples_a_second: float | None

    def breaks_before(self, starts: np.ndarray, stride: int) -> np.ndarray:
        """Which of some windows begin a recording, or follow one that is not among them."""
        return np.isin(starts, self.recording_starts) | (np.diff(starts, prepend=starts[:1]) != stride)
