"""Guessing whether the rows are a signal, the unit of its clock, and the size of its windows."""

import math
from collections.abc import Sequence

import numpy as np

from jobs.inspection.columns import LONG_RUN
from jobs.inspection.draft import FILL_IN, Draft
from jobs.tables.samples import Samples, read_samples
from neat_core.errors import InputError
from neat_core.signals.units import PER_SECOND
from neat_core.signals.windows import changes

_USUAL_RATE = 100
_USUAL_SECONDS = 2
_USUAL_ROWS = 100
_FEWEST_ROWS, _MOST_ROWS = 20, 1024
_UNLABELLED = {"0", "-1", "other", "unlabelled", "unlabeled", "unknown", "none", "transition"}


def guess_timing(draft: Draft, looks_raw: bool) -> None:
    """`looks_raw` says that the layout is one of recordings, even if they have no clock."""
    data = draft.job().data
    must_be_signal = bool(data.windows or data.join or data.annotations or data.time or data.rate)
    try:
        samples = read_samples(draft.job(windows={"size": 1, "stride": 1}))
    except InputError as error:
        if must_be_signal:
            raise
        draft.mention("windows", {"size": _USUAL_ROWS}, f"the rows cannot be read as a signal: {error}")
        return
    assert samples.timeline is not None
    sampling = samples.timeline.sampling
    run = _usual_run(samples)
    has_long_runs = run >= LONG_RUN or samples.truth is None
    if not (must_be_signal or (has_long_runs and (sampling.rate or looks_raw))):
        if has_long_runs:
            draft.mention("windows", {"size": _USUAL_ROWS}, "if the rows are samples of a signal, cut it into windows.")
        return
    rate = sampling.rate
    if rate and not sampling.is_per_second:
        rate = _guess_unit(draft, rate)
    if not rate:
        draft.mention("rate", FILL_IN, "there is no clock. With the samples a second, windows can be given in time.")
    if not data.windows:
        reason = "the rows are samples of a signal. A window should be long enough to tell the class."
        draft.guess("windows", _windows(run, rate), reason)
    if samples.truth and not data.drop_labels:
        _mention_unlabelled(draft, samples.truth.target.classes)


def _usual_run(samples: Samples) -> float:
    """The samples for which a label lasts without a break: half of all samples are in longer runs."""
    assert samples.timeline is not None
    bounds = samples.timeline.bounds
    if samples.truth is None:
        lengths = np.diff(bounds)
    else:
        codes = samples.truth.codes()
        bounds = np.union1d(bounds, np.flatnonzero(changes(codes)))
        lengths = np.diff(bounds)[codes[bounds[:-1]] >= 0]
    if not len(lengths):
        return 0
    lengths = np.sort(lengths)
    typical = lengths[np.cumsum(lengths).searchsorted(lengths.sum() / 2)]
    return float(typical if typical < LONG_RUN else np.median(lengths[lengths >= LONG_RUN]))


def _guess_unit(draft: Draft, per_unit: float) -> float:
    unit = min(PER_SECOND, key=lambda unit: abs(math.log(per_unit * PER_SECOND[unit] / _USUAL_RATE)))
    rate = per_unit * PER_SECOND[unit]
    reason = f"the clock goes in steps of {1 / per_unit:.4g}, and names no unit. This one gives {rate:.4g} Hz."
    draft.guess("time_unit", unit, reason)
    return rate


def _windows(run: float, rate: float | None) -> dict[str, int | str]:
    wanted = np.clip(_USUAL_SECONDS * rate, _FEWEST_ROWS, _MOST_ROWS) if rate else _USUAL_ROWS
    rows = max(min(wanted, run / 2), 2)
    seconds = _round_below(rows / rate) if rate else 0
    if rate and seconds * rate >= 2 and seconds >= 1e-3:
        return {"size": _time(seconds), "stride": _time(seconds / 2)}
    size = int(_round_below(rows))
    return {"size": size, "stride": size // 2}


def _round_below(value: float) -> float:
    """1, 2 or 5 times a power of ten."""
    value *= 1.01  # a clock's rate is not exact
    power = 10.0 ** math.floor(math.log10(value))
    return max(digit * power for digit in (1, 2, 5) if digit * power <= value)


def _time(seconds: float) -> str:
    return f"{seconds:.10g}s" if seconds >= 1 else f"{seconds * 1000:g}ms"


def _mention_unlabelled(draft: Draft, classes: Sequence[str]) -> None:
    suspects = [name for name in classes if name.lower() in _UNLABELLED]
    if suspects and len(classes) > len(suspects) + 1:
        draft.mention("drop_labels", suspects, "if these are no classes, but mark rows without a label.")
