"""Whether a model is right as often as its probabilities say."""

from typing import TypedDict

import numpy as np

BINS = 10


class Bin(TypedDict):
    low: float
    high: float
    rows: int
    said: float  # the mean probability
    right: float  # how often it came true, with the classes weighted to the shares that the model assumes
    right_unweighted: float


class Reliability(TypedDict):
    of: str | None  # the class whose probability is judged; None for each row's likeliest
    shares: dict[str, float] | None  # which the probabilities assume. An older model does not say
    error: float  # the mean distance between `said` and `right`
    bins: list[Bin]  # those that have rows


def reliability(
    classes: tuple[str, ...], of: str | None, shares: tuple[float, ...] | None, truth: np.ndarray, outputs: np.ndarray
) -> Reliability:
    """`truth` holds labels, or a row of probabilities each."""
    labels = truth if truth.ndim == 1 else truth.argmax(axis=1)
    judged = outputs.argmax(axis=1) if of is None else np.full(len(labels), classes.index(of))
    said = outputs[np.arange(len(labels)), judged].astype(np.float64)
    is_right = labels == judged if truth.ndim == 1 else truth[np.arange(len(labels)), judged]
    weights = np.ones(len(labels))
    counts = np.bincount(labels, minlength=len(classes))
    if shares:
        assumed = np.pad(shares, (0, len(classes) - len(shares)), "mean").clip(1e-12)  # and labels that it never saw
        weights = assumed[labels] / counts[labels]
    places = np.minimum(said * BINS, BINS - 1).astype(np.int64)
    bins: list[Bin] = []
    error = 0.0
    for place in np.unique(places).tolist():
        own = places == place
        mean, right = (float(np.average(values[own], weights=weights[own])) for values in (said, is_right))
        error += abs(mean - right) * weights[own].sum() / weights.sum()
        bins.append(
            {
                "low": place / BINS,
                "high": (place + 1) / BINS,
                "rows": int(own.sum()),
                "said": mean,
                "right": right,
                "right_unweighted": float(is_right[own].mean()),
            }
        )
    by_name = dict(zip(classes, shares, strict=False)) if shares else None
    return {"of": of, "shares": by_name, "error": float(error), "bins": bins}
