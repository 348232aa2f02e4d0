"""Innovation numbers: one for each pair of nodes, and another for its delayed link."""

import numpy as np

from neat_core.genome.arrays import LINK, UNNUMBERED, Population, genome_at, id_at
from neat_core.simd.compiler import compiled, entry
from neat_core.simd.random import mix

FORGET_ABOVE = 2**18  # numbers, of 32 bytes each at most


class Innovations:
    def __init__(self, pairs: np.ndarray | None = None) -> None:
        self._pairs = np.zeros(0, np.int64) if pairs is None else pairs
        self._count = len(self._pairs)
        self._index = np.zeros(0, np.int32)

    @property
    def pairs(self) -> np.ndarray:
        """A 63-bit digest of the two node ids behind each number. This is all the table's state."""
        return self._pairs[: self._count]

    def number(self, population: Population) -> None:
        """Number the new links in place, and sort them in."""
        if self._count > max(FORGET_ABOVE, 2 * len(population.links)):
            self._forget_extinct(population)
        done = 0
        while done < population.size:
            room = self._count + int(np.diff(population.link_starts).max())
            if 2 * room > len(self._index):
                capacity = 1 << room.bit_length()
                self._pairs = np.concatenate([self.pairs, np.zeros(capacity - self._count, np.int64)])
                self._index = _index_of(self._pairs, self._count)
            done, self._count = number_links(population, done, self._pairs, self._count, self._index)

    def _forget_extinct(self, population: Population) -> None:
        """The living links are numbered anew, in the same order. An extinct one that comes back counts as new."""
        numbers = population.links["innovation"]
        is_numbered = numbers != UNNUMBERED
        living, numbers[is_numbered] = np.unique(numbers[is_numbered], return_inverse=True)
        self._pairs = self._pairs[living]
        self._count = len(living)
        self._index = np.zeros(0, np.int32)


@compiled
def _find(pair: int, pairs: np.ndarray, index: np.ndarray) -> int:
    """Where in the open-addressed index the pair's number is, or belongs."""
    place = pair & (len(index) - 1)
    while index[place] != UNNUMBERED and pairs[index[place]] != pair:
        place = (place + 1) & (len(index) - 1)
    return place


@entry
def _index_of(pairs: np.ndarray, count: int) -> np.ndarray:
    index = np.empty(2 * len(pairs), np.int32)
    for place in range(len(index)):
        index[place] = UNNUMBERED
    for number in range(count):
        index[_find(pairs[number], pairs, index)] = number
    return index


@entry
def number_links(
    population: Population, first: int, pairs: np.ndarray, count: int, index: np.ndarray
) -> tuple[int, int]:
    """Go on from genome `first` while the table has room. Return the next genome and the table's new count."""
    for current in range(first, len(population.link_starts) - 1):
        genome = genome_at(population, current)
        links = genome.links
        if count + len(links) > len(pairs):
            return current, count
        known = len(links)
        while known and links[known - 1].innovation == UNNUMBERED:
            known -= 1
        for link in links[known:]:
            pair = mix(id_at(genome, link.source), id_at(genome, link.target))
            if link.delayed:
                pair = mix(pair, pair)
            place = _find(pair, pairs, index)
            if index[place] == UNNUMBERED:
                index[place], pairs[count] = count, pair
                count += 1
            link.innovation = index[place]
        if known < len(links):
            _sort_in(links, known)
    return len(population.link_starts) - 1, count


@compiled
def _sort_in(links: np.ndarray, known: int) -> None:
    """The first `known` links are sorted. The others are sorted apart, and merged in from the end."""
    new = np.empty(len(links) - known, LINK)
    for position in range(len(new)):
        gap = position
        while gap > 0 and new[gap - 1].innovation > links[known + position].innovation:
            new[gap] = new[gap - 1]
            gap -= 1
        new[gap] = links[known + position]
    for position in range(len(new) - 1, -1, -1):
        while known and links[known - 1].innovation > new[position].innovation:
            links[known + position] = links[known - 1]
            known -= 1
        links[known + position] = new[position]
