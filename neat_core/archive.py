"""The best genome met so far at each size, judged on rows that stay the same for the whole run."""

import numpy as np

from neat_core.genetics.genome import Population, joined
from neat_core.state import State, population_from, population_state

ENTRY = np.dtype(
    [("connections", "i8"), ("error", "f8"), ("cost", "f8"), ("generation", "i8"), ("species", "i8"), ("train", "f8")]
)


def size_class(connections: np.ndarray) -> np.ndarray:
    """Four classes to each doubling."""
    mantissa, exponent = np.frexp(connections)
    return 4 * exponent + (8 * mantissa).astype(np.int64)


class Archive:
    def __init__(self, genomes: Population, entries: np.ndarray | None = None) -> None:
        self.genomes, self.entries = genomes, np.zeros(0, ENTRY) if entries is None else entries

    def offer(self, genomes: Population, entries: np.ndarray) -> None:
        """Keep whichever costs least in its size class; the older one wins a tie."""
        known, entries = len(self.entries), np.concatenate([self.entries, entries])
        ranked = np.argsort(entries["cost"], kind="stable")
        kept = ranked[np.unique(size_class(entries["connections"][ranked]), return_index=True)[1]]
        if (kept >= known).any():
            self.genomes, self.entries = joined([self.genomes, genomes]).take(kept), entries[kept]

    @property
    def champion(self) -> int:
        return int(self.entries["cost"].argmin())

    def front(self) -> np.ndarray:
        """The entries that beat every smaller one, from small to large, and the champion."""
        errors = self.entries["error"]
        beats_smaller = errors < np.minimum.accumulate(np.concatenate([[np.inf], errors[:-1]]))
        beats_smaller[self.champion] = True
        return np.flatnonzero(beats_smaller)

    def state(self) -> State:
        return {**population_state("archive", self.genomes), "archive.entries": self.entries}

    @classmethod
    def restored(cls, state: State) -> "Archive":
        return cls(population_from(state, "archive"), np.array(state["archive.entries"]))
