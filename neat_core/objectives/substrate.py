"""HyperNEAT (Stanley et al., 2009): a genome, the CPPN, gives the weights of a network laid out in space."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from neat_core.errors import InputError
from neat_core.genome.arrays import LINK, NODE, UNNUMBERED, Genome, Population, joined
from neat_core.names import shown
from neat_core.objectives.layers import SubstrateSettings, points_of, size_of
from neat_core.objectives.network import Network, networks_of
from neat_core.settings.arguments import given
from neat_core.settings.messages import validated
from neat_core.simd.activations import ACTIVATION_NAMES


class Substrate:
    """Layers of nodes with coordinates. docs/hyperneat.md explains each argument."""

    def __init__(
        self,
        inputs: Any,
        outputs: Any,
        hidden: Sequence[Any] = (),
        *,
        activation: str | None = None,
        threshold: float | None = None,
        max_weight: float | None = None,
    ) -> None:
        options = given({"activation": activation, "threshold": threshold, "max_weight": max_weight})
        self.settings = validated(SubstrateSettings, {"inputs": inputs, "outputs": outputs, "hidden": hidden} | options)

    def network(self, cppn: Network, *, recurrent: bool = False) -> Network:
        """What a CPPN makes of this substrate, which may be finer than the one that it evolved on."""
        if not isinstance(cppn, Network):
            raise InputError(
                f"The CPPN must be a Network, such as result.cppn or Network.load('cppn.json'), not {shown(cppn)}."
            )
        wiring = Wiring(self.settings, recurrent)
        if (cppn.inputs, cppn.outputs) != wiring.cppn_shape:
            raise InputError(
                f"This substrate needs a CPPN with (inputs, outputs) of {wiring.cppn_shape}, not "
                f"{cppn.inputs, cppn.outputs}. Give one that evolved with as many layers and coordinates, "
                "and pass recurrent=True if, and only if, it evolved with network.recurrent."
            )
        return wiring.network(cppn)


class _Block(NamedTuple):
    """Genes that one output of the CPPN decides."""

    sources: np.ndarray  # slots
    targets: np.ndarray
    output: int


class Wiring:
    """Every link and bias that a substrate can have, and the CPPN's input for each.

    Each layer after the first has an output of the CPPN for the links into it, one for its biases and, if it is
    recurrent, one for the delayed links among its nodes.
    """

    def __init__(self, substrate: SubstrateSettings, recurrent: bool) -> None:
        try:
            substrate.check_pairs(recurrent)
        except ValueError as error:
            raise InputError(f"With delayed links, {error}.") from None
        self._substrate, self._recurrent = substrate, recurrent
        points = np.concatenate(list(map(points_of, substrate.layers)))
        layers = np.split(np.arange(len(points)), np.cumsum(list(map(size_of, substrate.layers)))[:-1])
        count = len(layers) - 1
        prompt = [_Block(*_pairs(layers[index], layers[index + 1]), index) for index in range(count)]
        biases = [_Block(layer, layer, count + index) for index, layer in enumerate(layers[1:])]
        delayed = [_Block(*_pairs(own, own), 2 * count + index) for index, own in enumerate(layers[1:]) if recurrent]
        blocks = prompt + delayed + biases
        sources = np.concatenate([block.sources for block in blocks])
        targets = np.concatenate([block.targets for block in blocks])
        outputs = np.concatenate([np.full(len(block.sources), block.output) for block in blocks])

        self._questions = _questions(points[sources], points[targets])
        self.cppn_shape = self._questions.shape[1], len(blocks)
        self._places = np.arange(len(outputs)) * len(blocks) + outputs  # among all the answers

        nodes = np.zeros(len(points) - len(layers[0]), NODE)
        nodes["activation"][: -len(layers[-1])] = ACTIVATION_NAMES.index(substrate.activation)
        links = np.zeros(len(sources) - len(nodes), LINK)
        links["innovation"] = UNNUMBERED
        links["source"], links["target"] = sources[: len(links)], targets[: len(links)]
        links["delayed"] = outputs[: len(links)] >= 2 * count
        self._blank = Population.of(Genome(links, nodes, len(layers[0]), len(layers[-1])))

    @property
    def pairs(self) -> int:
        return len(self._blank.links)

    def network(self, cppn: Network) -> Network:
        threshold, max_weight = self._substrate.threshold, self._substrate.max_weight
        answers = np.nan_to_num(cppn(self._questions).take(self._places), copy=False).clip(-1, 1)
        weights = (answers - answers.clip(-threshold, threshold)) * (max_weight / (1 - threshold))
        expressed = joined([self._blank])
        expressed.links["weight"], expressed.nodes["bias"] = weights[: self.pairs], weights[self.pairs :]
        expressed.links["enabled"] = weights[: self.pairs] != 0
        return networks_of(expressed, self._recurrent)[0]


def _pairs(sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.tile(sources, len(targets)), np.repeat(targets, len(sources))


def _questions(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Both places, the way from one to the other, and its length. The last two make local patterns easy to find."""
    offsets = targets - sources
    distances = np.sqrt(sum(axis * axis for axis in offsets.T))
    return np.ascontiguousarray(np.c_[sources, targets, offsets, distances], np.float32)
