"""model.json. The kernels check no bounds, so a file is checked in full before it becomes arrays."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from neat_core.data.dataset import Column, Target
from neat_core.data.encoding import Encoding, Input, shortest
from neat_core.data.tiles import TargetScale
from neat_core.errors import InputError
from neat_core.genetics.genome import LINK, NODE, Genome
from neat_core.kernels.activations import ACTIVATION_NAMES
from neat_core.settings import ActivationName

Float32 = Annotated[float, Field(ge=-3e38, le=3e38)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NodeEntry(_Strict):
    """Slots count the inputs, then the network's nodes. The last nodes are the outputs."""

    activation: ActivationName
    bias: Float32
    sources: list[Annotated[int, Field(ge=0)]]
    weights: list[Float32]


class ModelFile(_Strict):
    format: Literal[1]
    target: Target
    target_scale: TargetScale
    columns: tuple[Column, ...]
    inputs: Annotated[tuple[Input, ...], Field(min_length=1)]
    networks: Annotated[list[list[NodeEntry]], Field(min_length=1)]

    @classmethod
    def of(cls, target: Target, encoding: Encoding, networks: tuple[Genome, ...], target_scale: TargetScale) -> Self:
        entries = [[_entry(network, node) for node in range(len(network.nodes))] for network in networks]
        return cls(
            format=1, target=target, target_scale=target_scale, columns=encoding.columns, inputs=encoding.inputs,
            networks=entries,
        )  # fmt: skip

    @classmethod
    def parse(cls, text: str | bytes) -> Self:
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"not a valid model ({'.'.join(map(str, first['loc']))}: {first['msg']}).") from None

    def text(self) -> str:
        return self.model_dump_json(exclude_defaults=True) + "\n"

    def parts(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "encoding": Encoding(self.columns, self.inputs),
            "networks": tuple(_genome(nodes, len(self.inputs), self.target.outputs) for nodes in self.networks),
            "target_scale": self.target_scale,
        }

    @model_validator(mode="after")
    def _stay_in_bounds(self) -> Self:
        if not all(0 <= each.column < len(self.columns) for each in self.inputs):
            raise ValueError("an input reads a column that is not listed")
        for nodes in self.networks:
            if not 0 < self.target.outputs <= len(nodes):
                raise ValueError("a network has too few nodes for the target")
            for slot, node in enumerate(nodes, len(self.inputs)):
                if len(node.sources) != len(node.weights) or max(node.sources, default=0) >= slot:
                    raise ValueError("a node needs one weight for each source, and may read only earlier slots")
        return self


def _entry(network: Genome, node: int) -> NodeEntry:
    links = network.links[network.links["target"] == network.inputs + node]
    return NodeEntry(
        activation=ACTIVATION_NAMES[network.nodes["activation"][node]],
        bias=shortest(network.nodes["bias"][node]),
        sources=links["source"].tolist(),
        weights=list(map(shortest, links["weight"])),
    )


def _genome(entries: list[NodeEntry], inputs: int, outputs: int) -> Genome:
    nodes, links = [], []
    for slot, entry in enumerate(entries, inputs):
        nodes.append((slot, entry.bias, ACTIVATION_NAMES.index(entry.activation)))
        links += [(-1, source, slot, weight, True) for source, weight in zip(entry.sources, entry.weights, strict=True)]
    return Genome(np.array(links, LINK), np.array(nodes, NODE), inputs, outputs)
