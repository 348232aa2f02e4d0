"""Species: who belongs to which, which have stagnated, and how many children each gets."""

from typing import NamedTuple

import numpy as np

from neat_core.evolution.distance import Coefficients, group
from neat_core.genome.arrays import Population
from neat_core.settings.schema import SpeciesSettings

SPECIES = np.dtype([("id", "i8"), ("best_fitness", "f8"), ("stagnant_for", "i8")])


class Speciation(NamedTuple):
    """The living species, oldest first. Species i is represented by its elite, which is genome i."""

    species: np.ndarray  # SPECIES
    threshold: float  # NaN until the first population has been measured
    founded: int  # species ever


def speciate(population: Population, before: Speciation, settings: SpeciesSettings) -> tuple[Speciation, np.ndarray]:
    """Return the species that have members, and each genome's position among them."""
    coefficients = Coefficients(settings.excess_coefficient, settings.disjoint_coefficient, settings.weight_coefficient)
    # The limit leaves room for children, and keeps the cost linear while the threshold is still far off.
    target = max(min(settings.target, population.size // 4), 1)
    most = 2 * target if target > 1 else 1
    threshold = before.threshold
    representatives = np.arange(len(before.species))
    if np.isnan(threshold):
        gaps = group(population, representatives, 0.0, target, coefficients)[1]
        threshold = float(np.sort(gaps[1:])[len(gaps) // 2 - 1])
    membership = group(population, representatives, threshold, most, coefficients)[0]

    new = np.zeros(max(membership.max() + 1 - len(before.species), 0), SPECIES)
    new["id"] = before.founded + np.arange(len(new))
    new["best_fitness"] = -np.inf
    inhabited, membership = np.unique(membership, return_inverse=True)
    surplus = (len(inhabited) - target) / target
    threshold = min(max(threshold * (1 + settings.threshold_step * surplus), 1e-6), 1e6)
    return Speciation(
        np.concatenate([before.species, new])[inhabited], threshold, before.founded + len(new)
    ), membership


def aged(species: np.ndarray, best_fitness: np.ndarray) -> np.ndarray:
    result = species.copy()
    result["stagnant_for"] = np.where(best_fitness > species["best_fitness"], 0, species["stagnant_for"] + 1)
    result["best_fitness"] = np.maximum(best_fitness, species["best_fitness"])
    return result


def offspring_shares(fitness: np.ndarray, membership: np.ndarray, alive: np.ndarray, children: int) -> np.ndarray:
    """Divide exactly `children` among the living species, by their members' shared fitness.

    Fitness may have any sign, so it is measured from the worst genome. One that is not finite counts as the worst.
    """
    finite = np.isfinite(fitness)
    low, high = (fitness[finite].min(), fitness[finite].max()) if finite.any() else (0, 0)
    above_worst = (fitness.clip(low, high) / 2 - low / 2) / ((high / 2 - low / 2) or 1)  # halves cannot overflow
    shared = np.bincount(membership, above_worst) / np.bincount(membership) * alive
    quotas = children * (shared / shared.sum() if shared.any() else alive / alive.sum())
    shares = quotas.astype(np.int64)
    largest_remainders = np.argsort(np.where(alive, shares - quotas, 1), kind="stable")
    shares[largest_remainders[: children - shares.sum()]] += 1
    return shares
