"""Why rows got no answer, in words that name the columns."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from neat_core.data.extremes import Extremes
from neat_core.data.reading import Recipe
from neat_core.model.novelty import Check, Novelty
from neat_core.names import listed

_ADVICE = {
    "Empty": "",
    "Stuck at one value": "",
    "Too high or too wide": " Is the unit that of training?",
    "Too low or too narrow": " Is the unit that of training?",
    "Out of proportion to each other": " Are the units those of training?",
}
_EMPTY, _STUCK, _HIGH, _LOW, _PROPORTION = _ADVICE


class Faults(NamedTuple):
    rows: int
    by_column: Counter[tuple[str, str]]  # how many rows have each fault in each column


def faults_in(novelty: Novelty, unanswered: Extremes) -> Faults:
    blamed: dict[tuple[str, str], np.ndarray] = {}
    for fault, names, rows in _findings(novelty, unanswered):
        for name in names:
            blamed[fault, name] = blamed.get((fault, name), False) | rows
    return Faults(unanswered.lows.shape[1], +Counter({key: int(rows.sum()) for key, rows in blamed.items()}))


def fault_notes(parts: Iterable[Faults], rows: int, recipe: Recipe) -> list[str]:
    """One note on all the parts of a table, or none if every row has an answer."""
    unanswered, counts = 0, Counter[tuple[str, str]]()
    for part in parts:
        unanswered += part.rows
        counts += part.by_column
    if not unanswered:
        return []
    noun = "window" if recipe.windows else "row"
    lines = [f"No answer for {unanswered:,} of {rows:,} {noun}s, which are unlike those of training:"]
    for fault, advice in _ADVICE.items():
        if columns := [f"{name} ({count:,})" for (kind, name), count in counts.most_common() if kind == fault]:
            is_widespread = 10 * unanswered > rows
            lines.append(f"  {fault}: {listed(columns, most=20)}.{advice if is_widespread else ''}")
    return ["\n".join([*lines, "  With model.unknown_share=0, the model answers them all the same."])]


def _findings(novelty: Novelty, extremes: Extremes) -> Iterator[tuple[str, tuple[str, ...], np.ndarray]]:
    """The plainest cause comes first, and a row that has one is not put down to vaguer ones."""
    gaps = novelty.gaps(extremes)
    is_explained = gaps.sum(axis=0) > novelty.most_gaps
    for name, is_empty in zip(novelty.columns, gaps, strict=True):
        yield _EMPTY, (name,), is_empty & is_explained
    for checks in _by_plainness(novelty.checks):
        is_open = ~is_explained
        for check in checks:
            figures = check.of(extremes)
            is_outside = is_open & (check.distances(figures) > novelty.margin)
            is_explained = is_explained | is_outside
            if check.over:
                yield _PROPORTION, check.columns + check.over, is_outside
                continue
            is_stuck = _are_flat(check, extremes) & (extremes.lows is not extremes.highs)
            yield _STUCK, check.columns, is_outside & is_stuck
            yield _HIGH, check.columns, is_outside & ~is_stuck & (figures > check.usual)
            yield _LOW, check.columns, is_outside & ~is_stuck & (figures < check.usual)


def _by_plainness(checks: tuple[Check, ...]) -> Iterator[list[Check]]:
    yield [check for check in checks if len(check.columns) == 1 and not check.over]
    yield [check for check in checks if len(check.columns) > 1 and not check.over]
    yield [check for check in checks if check.over]


def _are_flat(check: Check, extremes: Extremes) -> np.ndarray:
    places = [extremes.names.index(name) for name in check.columns]
    return (extremes.lows[places] == extremes.highs[places]).all(axis=0)
