"""Which windows have a label, and which classes, subjects and episodes are left without one."""

from collections.abc import Callable, Iterator

import numpy as np

from jobs.tables.subjects import Subjects
from jobs.tables.targets import Truth
from neat_core.data.dataset import Dataset
from neat_core.data.mixed_windows import Episodes, MixedWindows
from neat_core.data.observed import Observed
from neat_core.data.recipes import Windows
from neat_core.errors import InputError
from neat_core.names import listed, shown
from neat_core.signals.labels import is_uniform, window_labels
from neat_core.signals.windows import changes, window_statistics


def labelled_windows(
    truth: Truth, subjects: Subjects, windows: Windows, rule: str
) -> tuple[np.ndarray, Truth, list[str]]:
    """From the samples' truth: which windows the rule gives a label, the truth of those, and notes on the others."""
    starts, size = windows.starts, windows.settings.size
    codes = truth.codes()
    labels = window_labels(codes, starts, size, rule)
    is_allowed = is_uniform(codes, starts, size) if rule == "pure" else np.ones(len(starts), bool)
    keep = is_allowed & (labels >= 0)
    if not keep.any():
        raise InputError(f"No window has one label throughout in the target {shown(truth.target.columns[0])}.")
    if truth.target.kind == "label":
        values = labels[keep]
    elif rule == "last":
        values = truth.values[starts[keep] + size - 1]
    else:
        values = np.stack([window_statistics(column, starts[keep], size, ["mean"])[0] for column in truth.values.T], 1)
    left_out = {"windows that span two labels": (~is_allowed).sum(), "unlabelled windows": (is_allowed & ~keep).sum()}
    notes = [f"Left out {count:,} {what}." for what, count in left_out.items() if count]
    notes += _without_windows(truth.target.classes, codes, labels[keep], subjects, starts[keep])
    return keep, Truth(truth.target, values), notes


def mixed_windows(
    truth: Truth,
    subjects: Subjects,
    windows: Windows,
    dataset: Dataset,
    observe: Callable[[np.ndarray], Observed],
    with_unlabelled: bool = False,
) -> MixedWindows | None:
    """`observe` gives the features and extremes of those windows that a mask picks."""
    if not truth.target.classes:
        return None
    timeline, starts, settings = windows
    codes = truth.codes()
    is_mixed = ~is_uniform(codes, starts, settings.size)
    edges = np.union1d(np.flatnonzero(changes(codes)), timeline.bounds)
    has_pure_window = np.diff(starts[~is_mixed].searchsorted(edges)) > 0
    is_labelled = codes[edges[:-1]] >= 0
    firsts, ends = edges[:-1][is_labelled], edges[1:][is_labelled]
    episodes = Episodes(firsts, ends, codes[firsts], _owners(subjects, firsts, dataset), has_pure_window[is_labelled])
    if with_unlabelled:
        is_mixed |= codes[starts] < 0
    observed = observe(is_mixed)
    return MixedWindows(
        starts=starts[is_mixed],
        values=observed.features.values,
        labels=window_labels(codes, starts[is_mixed], settings.size, settings.label),
        subjects=_owners(subjects, starts[is_mixed], dataset),
        classes=truth.target.classes,
        episodes=episodes,
        extremes=observed.extremes,
        recording_starts=timeline.bounds,
        samples_a_second=timeline.sampling.rate if timeline.sampling.is_per_second else None,
    )


def _owners(subjects: Subjects, samples: np.ndarray, dataset: Dataset) -> np.ndarray:
    """As the dataset numbers its subjects, with -1 for one that it lacks."""
    codes, names = subjects
    if codes is None:
        return np.zeros(len(samples), np.int32)
    position = {name: index for index, name in enumerate(dataset.subject_names)}
    return np.array([*(position.get(name, -1) for name in names), -1], np.int32)[codes[samples]]


def _without_windows(
    classes: tuple[str, ...], codes: np.ndarray, labels: np.ndarray, subjects: Subjects, starts: np.ndarray
) -> Iterator[str]:
    present = np.unique(codes[np.append(0, np.flatnonzero(changes(codes)))])
    if classes and (absent := [classes[code] for code in np.setdiff1d(present, labels) if code >= 0]):
        yield (
            f"Warning: no window is labelled {listed(absent)}, which the score leaves out. Its stretches are too "
            "short: try a smaller data.windows.size, or data.windows.label."
        )
    owners, names = subjects
    if owners is not None:
        with_windows = {names[code] for code in np.unique(owners[starts])}
        if absent := [name for name in dict.fromkeys(names) if name not in with_windows]:
            yield f"Warning: no labelled window comes from the subject {listed(absent)}."
