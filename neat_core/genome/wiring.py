"""Genomes with only what it takes to train and run them, at under half the bytes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neat_core.genome.arrays import LINK, Population
from neat_core.simd.compiler import entry

MOST_SLOTS = 2**16
WIRE = np.dtype([("source", "u2"), ("target", "u2"), ("weight", "f4")])
DISABLED = 0  # as a target, which an input never is


class Wiring(NamedTuple):
    """As a feed-forward `Population`, but its links are WIRE."""

    wires: np.ndarray
    link_starts: np.ndarray
    nodes: np.ndarray
    node_starts: np.ndarray
    inputs: int
    outputs: int

    @classmethod
    def of(cls, population: Population) -> Wiring:
        return cls(wires_of(population.links), *population[1:])

    def population(self) -> Population:
        """A writable copy, without innovation numbers."""
        return Population(_links_of(self.wires), *self[1:])._replace(nodes=_copy(self.nodes))


class Parameters(NamedTuple):
    """All that training changes."""

    weights: np.ndarray
    biases: np.ndarray

    @classmethod
    def of(cls, population: Population) -> Parameters:
        return cls(population.links["weight"].copy(), population.nodes["bias"].copy())

    @classmethod
    def joined(cls, parts: Sequence[Parameters]) -> Parameters:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def given_to(self, population: Population) -> Population:
        """A copy."""
        nodes = _copy(population.nodes)
        nodes["bias"] = self.biases
        return population._replace(links=_with_weights(population.links, self.weights), nodes=nodes)


def fits_wiring(population: Population) -> bool:
    return population.inputs + np.diff(population.node_starts).max(initial=0) <= MOST_SLOTS


def _copy(records: np.ndarray) -> np.ndarray:
    return records.view(np.uint8).copy().view(records.dtype)  # NumPy would copy field by field


@entry
def _with_weights(links: np.ndarray, weights: np.ndarray) -> np.ndarray:
    result = np.empty(len(links), LINK)
    for index in range(len(links)):
        result[index] = links[index]
        result[index].weight = weights[index]
    return result


@entry
def wires_of(links: np.ndarray) -> np.ndarray:
    wires = np.empty(len(links), WIRE)
    for index in range(len(links)):
        link, wire = links[index], wires[index]
        wire.source, wire.target, wire.weight = link.source, link.target if link.enabled else DISABLED, link.weight
    return wires


@entry
def _links_of(wires: np.ndarray) -> np.ndarray:
    links = np.zeros(len(wires), LINK)
    for index in range(len(wires)):
        link, wire = links[index], wires[index]
        link.source, link.target, link.weight = wire.source, wire.target, wire.weight
        link.enabled = wire.target != DISABLED
    return links
