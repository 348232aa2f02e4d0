"""Making genomes: the first population, and children from parents."""

import numpy as np

from neat_core.evolution.mutation import Alleles, MutationRates, mutate, random_activation, random_weights
from neat_core.genome.arrays import LINK, NODE, Genome, Population, copied, genome_at, packed
from neat_core.genome.structure import set_link, without
from neat_core.simd.activations import IDENTITY
from neat_core.simd.compiler import compiled, entry
from neat_core.simd.random import Stream, below, open_stream, uniform


@compiled
def first_genome(inputs: int, hidden: int, outputs: int, density: float, alleles: Alleles, stream: Stream) -> Genome:
    """Join the inputs to the outputs, through a hidden layer if there is one, with a share of the possible links."""
    nodes = np.zeros(hidden + outputs, NODE)
    for index in range(len(nodes)):
        nodes[index].id = inputs + index
        nodes[index].activation = random_activation(alleles, stream) if index < hidden else IDENTITY
    links = np.empty((inputs + outputs) * hidden if hidden else inputs * outputs, LINK)
    count = 0
    for target in range(inputs, inputs + len(nodes)):
        first, end = (inputs, inputs + hidden) if hidden and target >= inputs + hidden else (0, inputs)
        certain = first + below(stream, end - first)  # one link into every node makes sure of a path
        weights = random_weights(end - first, alleles, stream)
        for source in range(first, end):
            if source == certain or uniform(stream) < density:
                set_link(links, count, source, target, np.float64(weights[source - first]))
                count += 1
    genome = Genome(links[:count], nodes, inputs, outputs)
    return without(genome, np.zeros(count, np.bool_), genome)


@entry
def first_population(
    inputs: int, hidden: int, outputs: int, density: float, alleles: Alleles, seeds: np.ndarray
) -> Population:
    genomes = [first_genome(inputs, hidden, outputs, density, alleles, open_stream(seed)) for seed in seeds]
    return packed(genomes, inputs, outputs)


@compiled
def crossover(fitter: Genome, other: Genome, stream: Stream) -> Genome:
    """Matching genes come from either parent at random, all others from the fitter, whose slots the child keeps."""
    child = copied(fitter)
    genes = np.empty(2, LINK)
    match = 0
    disabled_any = False
    for link in child.links:
        while match < len(other.links) and other.links[match].innovation < link.innovation:
            match += 1
        if match < len(other.links) and other.links[match].innovation == link.innovation:
            genes[0] = link
            genes[1] = other.links[match]
            donor = genes[below(stream, 2)]  # a branch here would be mispredicted half the time
            disabled_any |= link.enabled > donor.enabled
            link.weight, link.enabled = donor.weight, donor.enabled
    match = 0
    for node in child.nodes:
        for _ in range(len(other.nodes)):  # relatives keep their nodes in much the same order
            donor_node = other.nodes[match]
            match = match + 1 if match + 1 < len(other.nodes) else 0
            if donor_node.id == node.id:
                if uniform(stream) < 0.5:
                    node.bias, node.activation = donor_node.bias, donor_node.activation
                    node.time_constant = donor_node.time_constant
                break
    return without(child, np.zeros(len(child.links), np.bool_), copied(fitter)) if disabled_any else child


@entry
def breed(
    parents: Population, couples: np.ndarray, elites: int, rates: MutationRates, alleles: Alleles, seeds: np.ndarray
) -> Population:
    """A genome for each couple (fitter, other). One parent twice means no crossover; elites come first, unchanged."""
    children = []
    for index in range(len(couples)):
        fitter = couples[index, 0]
        other = couples[index, 1]
        stream = open_stream(seeds[index])
        child = genome_at(parents, fitter)
        if index >= elites:
            child = copied(child) if fitter == other else crossover(child, genome_at(parents, other), stream)
            child = mutate(child, rates, alleles, stream)
        children.append(child)
    return packed(children, parents.inputs, parents.outputs)
