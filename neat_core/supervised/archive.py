"""The best genomes met so far, judged on rows that stay the same for the whole run."""

import numpy as np

from neat_core.evolution.state import State, population_from, population_state
from neat_core.genome.arrays import Population, joined
from neat_core.network.loss import LABEL
from neat_core.network.scoring import Rows, summed_answers
from neat_core.simd.lanes import WIDTH

ENTRY = np.dtype([("connections", "i8"), ("species", "i8"), ("error", "f8"), ("cost", "f8")])
CANDIDATES = 64  # for an ensemble
TEACHERS = 8
CHOICE_CELLS = 2**17  # rows × answers on which its members are chosen


class Archive:
    """The champion first, then the best of each size class, for the front, and the best few, for an ensemble."""

    def __init__(self, genomes: Population, entries: np.ndarray | None = None) -> None:
        self.genomes = genomes
        self.entries = np.zeros(0, ENTRY) if entries is None else entries

    def offer(self, genomes: Population, entries: np.ndarray) -> None:
        """Entries stay sorted by cost, the older first. A species holds one place in a size class, to keep variety."""
        known = len(self.entries)
        entries = np.concatenate([self.entries, entries])
        ranked = np.argsort(entries["cost"], kind="stable")
        sizes = _size_class(entries["connections"][ranked])
        distinct = _firsts(entries["species"][ranked] * 1000 + sizes)
        kept = ranked[np.union1d(_firsts(sizes), distinct[:CANDIDATES])]
        if (kept >= known).any():
            self.genomes = joined([self.genomes, genomes]).take(kept)
            self.entries = entries[kept]

    @property
    def champion(self) -> Population:
        return self.genomes.take([0])

    @property
    def least_error(self) -> float:
        return float(self.entries["error"].min(initial=np.inf))

    def front(self) -> np.ndarray:
        """From small to large, the best of each size class that beats all smaller ones. It ends with the champion."""
        leaders = _firsts(_size_class(self.entries["connections"]))
        leaders = leaders[np.argsort(self.entries["connections"][leaders])]
        costs = self.entries["cost"][leaders]
        return leaders[(costs < np.minimum.accumulate(np.r_[np.inf, costs[:-1]])) | (leaders == 0)]

    def ensemble(self, size: int, rows: Rows) -> list[int]:
        """Begin with the champion, and add whichever candidate most lowers the squared error of the average."""
        members = [0]
        candidates = np.flatnonzero(np.isfinite(self.entries["cost"][:CANDIDATES])).tolist()[1:]
        if size == 1:
            return members
        inputs = self.genomes.inputs
        answers = max(self.genomes.outputs, 2)
        rows = rows._replace(tiles=rows.tiles[: -(-CHOICE_CELLS // (answers * WIDTH))])
        weights, truth = rows.tiles[:, inputs : inputs + 1], rows.tiles[:, inputs + 1 :]
        if rows.kind == LABEL:
            truth = truth == np.arange(answers)[:, None]
        misses = {index: summed_answers([self.genomes.genome(index)], rows) - truth for index in members + candidates}
        while candidates and len(members) < size:
            total = sum(misses[index] for index in members)
            errors = [(np.square(total + misses[index]) * weights).sum(dtype=np.float64) for index in candidates]
            members.append(candidates.pop(int(np.argmin(errors))))
        return members

    def teachers(self, rows: Rows) -> list[int]:
        """An ensemble without members so far behind the champion that they would teach it their faults."""
        errors = self.entries["error"]
        return [index for index in self.ensemble(TEACHERS, rows) if errors[index] <= 1.5 * errors[0]]

    def state(self) -> State:
        return {**population_state("archive", self.genomes), "archive.entries": self.entries}

    @classmethod
    def restored(cls, state: State) -> Archive:
        return cls(population_from(state, "archive"), np.array(state["archive.entries"]))


def _size_class(connections: np.ndarray) -> np.ndarray:
    """Four classes to each doubling."""
    mantissa, exponent = np.frexp(connections)
    return 4 * exponent + (8 * mantissa).astype(np.int64)


def _firsts(keys: np.ndarray) -> np.ndarray:
    return np.sort(np.unique(keys, return_index=True)[1])
