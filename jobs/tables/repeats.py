"""Finding stretches of samples that stand twice in the files, whatever their clocks say.

Each row gets a hash of how its signals changed. Rows chosen by that hash are chosen in a copy too, so only the
stretches that start there need comparing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from jobs.tables.measured import numbers_of, signals_of
from neat_core.data.sheet import Sheet
from neat_core.names import Names

_MIXER = np.uint32(0x9E3779B1)
_KEY_CHANGES = 16  # the changes that a key sums up
_LEAST_EVIDENCE = 96  # distinct changes times signals; flat, saturated and plainly periodic stretches have fewer
_MOST_COPIES = 8  # what recurs more often is a waveform or a protocol
_LONGEST_PERIOD = 200  # rows
_BLOCK_ROWS = 2**16
_MANY_ROWS = 200_000
_COMPARED_RUN = 50
_COMPARED_SIGNALS = 64


class Repeat(NamedTuple):
    """Rows count through all the sheets."""

    first: int
    second: int
    length: int


def find_repeats(
    sheets: Sequence[Sheet], left_out: Collection[str] = (), borders: np.ndarray | None = None
) -> list[Repeat]:
    """No repeat crosses the start of a sheet, or one of the `borders`. Columns that are `left_out` are not compared."""
    lengths = np.array([len(sheet) for sheet in sheets])
    starts = np.cumsum(lengths) - lengths
    hashes, signals = _hashes(sheets, starts, Names(left_out))
    fences = starts[lengths > 0] if borders is None else np.union1d(starts[lengths > 0], borders)
    hashes[fences] = np.arange(1, len(fences) + 1, dtype=np.uint32) * _MIXER
    spacing = int(np.clip(min(len(hashes) / 20_000, len(hashes) / len(fences) / 16), 1, 256))
    repeats = []
    ends: dict[int, int] = {}  # by the distance between the two sides
    for first, second in sorted(_equal_anchors(hashes, spacing)):
        if first < ends.get(second - first, 0):
            continue
        back = _equal_length(hashes[:first][::-1], hashes[:second][::-1])
        ahead = _equal_length(hashes[first:], hashes[second:])
        ends[second - first] = first + ahead
        variety = len(np.unique(hashes[first - back : first + ahead][:_BLOCK_ROWS]))
        length = back + ahead + 1  # equal changes start from equal rows
        is_cyclic = variety <= _LONGEST_PERIOD and 4 * variety < np.count_nonzero(hashes[first - back : first + ahead])
        is_own = fences.searchsorted(first, side="right") == fences.searchsorted(second, side="right")
        is_waveform = second - first < min(length, _LONGEST_PERIOD) or (is_cyclic and is_own)
        if variety * min(signals, 6) >= _LEAST_EVIDENCE and not is_waveform:
            repeats.append(Repeat(first - back - 1, second - back - 1, length))
    return [repeat for repeat in repeats if not _differs_elsewhere(repeat, sheets, starts, Names(left_out))]


def _differs_elsewhere(repeat: Repeat, sheets: Sequence[Sheet], starts: np.ndarray, left_out: Names) -> bool:
    """Only some columns were hashed. Specimens on one shaker share its motion, but each has its own response."""
    run = min(repeat.length, _COMPARED_RUN)  # unbroken, so that a counter that wraps around is still seen to rise
    rows = np.unique(np.linspace(0, repeat.length - run, 4).astype(int)[:, None] + np.arange(run))
    places = ((int(starts.searchsorted(start, side="right")) - 1, start) for start in (repeat.first, repeat.second))
    one, other = (sheets[index].take(start - starts[index] + rows) for index, start in places)
    names = [name for name in signals_of(one, left_out, most=_COMPARED_SIGNALS) if other.find(name)]
    return any(
        np.isclose(numbers_of(one, name), numbers_of(other, name), rtol=1e-6, atol=0, equal_nan=True).mean() < 0.5
        for name in names
    )


def _hashes(sheets: Sequence[Sheet], starts: np.ndarray, left_out: Names) -> tuple[np.ndarray, int]:
    """uint32 for each row, 0 where nothing changes, and the most signals that went into one."""
    hashes = np.zeros(sum(map(len, sheets)), np.uint32)
    by_header = defaultdict(list)
    for index, sheet in enumerate(sheets):
        by_header[tuple(sheet.names)].append(index)
    most = 0
    for members in by_header.values():
        own = [sheets[index] for index in members]
        signals = signals_of(max(own, key=len), left_out, most=16 if len(hashes) < _MANY_ROWS else 3)
        most = max(most, len(signals))
        for batch in _batches(own):
            mixed = np.zeros(sum(len(own[position]) for position in batch), np.uint32)
            for name, kind in signals.items():
                _add_changes(mixed, [numbers_of(own[position], name) for position in batch], kind)
            done = 0
            for position in batch:
                start, length = starts[members[position]], len(own[position])
                hashes[start : start + length] = mixed[done : done + length]
                done += length
    return hashes, most


def _batches(sheets: Sequence[Sheet]) -> Iterator[range]:
    """Small sheets are hashed together, because each call costs as much as a thousand rows."""
    blocks = np.cumsum([len(sheet) for sheet in sheets]) // _BLOCK_ROWS
    edges = [0, *(np.flatnonzero(np.diff(blocks)) + 1), len(sheets)]
    return (range(first, end) for first, end in pairwise(edges))


def _add_changes(hashes: np.ndarray, pieces: list[np.ndarray], kind: type) -> None:
    """The sum does not depend on the columns' order, nor on those that stand still."""
    values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    for start in range(1, len(values), _BLOCK_ROWS):
        with np.errstate(over="ignore"):
            bits = (values[start - 1 : start + _BLOCK_ROWS].astype(kind, copy=False) + 0).view(np.uint32)  # -0 is 0
        if kind is np.float64:
            bits = bits[::2] ^ bits[1::2]
        changes = bits[1:] - bits[:-1] * _MIXER
        changes *= bits[1:] != bits[:-1]
        changes ^= changes >> 15
        hashes[start : start + _BLOCK_ROWS] += changes * _MIXER


def _equal_anchors(hashes: np.ndarray, spacing: int) -> Iterator[tuple[int, int]]:
    """Pairs of rows that are followed by the same changes. About one row in `spacing` is looked at."""
    found = [_anchors(hashes, start, spacing) for start in range(0, len(hashes), _BLOCK_ROWS)]
    rows, keys = (np.concatenate(each) for each in zip(*found, strict=True))
    order = np.argsort(keys)
    edges = np.flatnonzero(np.diff(keys[order], prepend=0, append=0))
    sizes = np.diff(edges)
    for group in np.flatnonzero((sizes > 1) & (sizes <= _MOST_COPIES)):
        yield from combinations(sorted(rows[order[edges[group] : edges[group + 1]]].tolist()), 2)


def _anchors(hashes: np.ndarray, start: int, spacing: int) -> tuple[np.ndarray, np.ndarray]:
    block = hashes[start : start + _BLOCK_ROWS]
    rows = np.flatnonzero(block != 0)
    changes = block if len(rows) == len(block) else block[rows]
    chosen = np.flatnonzero(changes[: -_KEY_CHANGES + 1] <= (2**32 - 1) // spacing)
    keys = np.zeros(len(chosen), np.int64)
    for offset in range(_KEY_CHANGES):
        keys = keys * 0x2545F4914F6CDD1D + changes[chosen + offset]
    return start + rows[chosen], keys


def _equal_length(one: np.ndarray, other: np.ndarray) -> int:
    """How many values at the start are equal."""
    limit = min(len(one), len(other))
    done, size = 0, 256
    while done < limit:
        end = min(done + size, limit)
        differs = one[done:end] != other[done:end]
        if differs.any():
            return done + int(differs.argmax())
        done, size = end, min(2 * size, _BLOCK_ROWS)
    return limit
