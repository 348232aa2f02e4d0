"""Counter-based random streams, each derived from the run's seed, the generation, the genome and a purpose."""

from enum import IntEnum
from typing import Any

import numpy as np

from neat_core.simd.compiler import compiled, inlined, signed
from neat_core.simd.lanes import blank, formula, load, rows_for, store

Stream = np.ndarray  # int64 (1,): the state


class Purpose(IntEnum):
    SPLIT = 0
    BALANCE = 1
    SHUFFLE = 2
    START = 3
    SELECT = 4
    BREED = 5
    SAMPLE = 6
    DEVELOP = 7
    REFIT = 8
    FITNESS = 9
    JITTER = 10
    REHEARSE = 11
    FEATURES = 12
    FIRST_MEMORY = 13
    MEMORY = 14
    ARCHIVE = 15


def generator(seed: int, purpose: Purpose, generation: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, purpose, generation])


def genome_seeds(seed: int, purpose: Purpose, generation: int, genomes: int) -> np.ndarray:
    """A seed for each genome. It travels with the genome, so results do not depend on the shards."""
    return generator(seed, purpose, generation).integers(2**63, size=genomes)


@inlined
def mix(first: int, second: int) -> int:
    """Scramble two numbers into one of 63 bits."""
    bits = np.uint64(first) * np.uint64(0xD1342543DE82EF95) + np.uint64(second) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return signed((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))


@compiled
def open_stream(seed: int) -> Stream:
    stream = np.empty(1, np.int64)
    stream[0] = seed
    return stream


@inlined
def next_bits(stream: Stream) -> int:
    stream[0] += 1
    return mix(stream[0], stream[0] >> 32)


@inlined
def uniform(stream: Stream) -> float:
    return (next_bits(stream) >> 10) / 2.0**53


@inlined
def below(stream: Stream, bound: int) -> int:
    return int(uniform(stream) * bound)


@formula
def box_muller(share: Any, turn: Any) -> Any:
    """On our own logarithm and sine, since the system's may differ between CPUs."""
    return abs(share.log() * -2).sqrt() * (turn * (2 * np.pi)).sin()


@compiled
def normals(stream: Stream, count: int) -> np.ndarray:
    """Standard Gaussian numbers; the array is padded to whole rows of lanes."""
    shares, turns = blank(rows_for(count)), blank(rows_for(count))
    for index in range(count):
        bits = next_bits(stream)
        shares[index], turns[index] = ((bits >> 24) + 1) / 2.0**39, bits % 2**24 / 2.0**24
    for row in range(rows_for(count)):
        store(shares, row, box_muller(load(shares, row), load(turns, row)))
    return shares
