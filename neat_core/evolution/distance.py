"""The compatibility distance δ, and the grouping of genomes by it."""

from typing import NamedTuple

import numpy as np

from neat_core.genome.arrays import Population
from neat_core.simd.compiler import entry, inlined


class Coefficients(NamedTuple):
    excess: float
    disjoint: float
    weight: float


@inlined
def distance(population: Population, first: int, second: int, coefficients: Coefficients) -> float:
    """δ = c1·E/N + c2·D/N + c3·W"""
    links, starts = population.links, population.link_starts
    left, left_end = np.uint64(starts[first]), np.uint64(starts[first + 1])
    right, right_end = np.uint64(starts[second]), np.uint64(starts[second + 1])
    larger = max(left_end - left, right_end - right)
    matching = 0
    disjoint = 0
    difference = np.float32(0)
    one = np.uint64(1)
    while left < left_end and right < right_end:
        if links[left].innovation == links[right].innovation:
            difference += abs(links[left].weight - links[right].weight)
            matching += 1
            left += one
            right += one
        elif links[left].innovation < links[right].innovation:
            disjoint += 1
            left += one
        else:
            disjoint += 1
            right += one
    excess = left_end - left + right_end - right
    structure = (coefficients.excess * excess + coefficients.disjoint * disjoint) / larger
    return structure + coefficients.weight * difference / max(matching, 1)


@entry
def group(
    population: Population, representatives: np.ndarray, threshold: float, most: int, coefficients: Coefficients
) -> tuple[np.ndarray, np.ndarray]:
    """Put each genome with the first representative within the threshold, or let it found a species.

    Once there are `most` species it joins the nearest instead. Return each genome's species, with new ones
    numbered after the given representatives, and its distance from the nearest representative it was compared to.
    """
    size = len(population.link_starts) - 1
    species = np.zeros(size, np.int64)
    gaps = np.zeros(size, np.float64)
    founders = np.zeros(size, np.int64)
    count = len(representatives)
    for index in range(count):
        founders[index] = representatives[index]
    for genome in range(size):
        gaps[genome] = np.inf
        for candidate in range(count):
            gap = distance(population, genome, founders[candidate], coefficients)
            if gap < gaps[genome]:
                species[genome], gaps[genome] = candidate, gap
            if gap <= threshold:
                break
        if gaps[genome] > threshold and count < most:
            species[genome], founders[count] = count, genome
            count += 1
    return species, gaps
