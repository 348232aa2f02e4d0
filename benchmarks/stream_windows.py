"""The windows of a stream as arrays, for tools that take cases × channels × time. It needs only NumPy and pandas."""

from itertools import pairwise

import numpy as np
import pandas as pd


def windows_of(path, size, stride):
    """The windows of one label, their labels and their subjects."""
    table = pd.read_parquet(path)
    signal = table.drop(columns=["subject", "recording", "label"]).to_numpy(np.float32)
    labels = table.label.to_numpy(str)
    bounds = np.flatnonzero(np.diff(pd.factorize(table.recording)[0], prepend=-1, append=-1))
    starts = np.concatenate([np.arange(first, end - size + 1, stride) for first, end in pairwise(bounds)])
    episodes = np.cumsum(np.r_[False, labels[1:] != labels[:-1]])
    starts = starts[episodes[starts] == episodes[starts + size - 1]]
    cases = signal[starts[:, None] + np.arange(size)].transpose(0, 2, 1).copy()
    return cases, labels[starts], table.subject.to_numpy(str)[starts]
