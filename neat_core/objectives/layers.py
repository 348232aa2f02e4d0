"""A substrate as settings describe it: layers of coordinates."""

import math
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, ValidationError, model_validator

from neat_core.settings.schema import ActivationName, HeldOutShare, Section

MAX_NODES = 10_000
MAX_PAIRS = 2_000_000
MAX_AXES = 3


class Grid(Section):
    """Points from -1 to 1 along each axis, in the order in which NumPy flattens an array of this shape."""

    grid: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1)]


def _as_layer(given: Any) -> Any:
    if isinstance(given, dict | Grid):
        try:
            return Grid.model_validate(given)
        except ValidationError:
            raise ValueError("a grid has a size of at least 1 for each axis, such as {grid: [11, 11]}") from None
    try:
        points = np.array(given, np.float64)
    except TypeError, ValueError, OverflowError:
        points = np.zeros(0)
    if points.ndim not in (1, 2) or not points.size:
        raise ValueError("a layer is a list of points of one length, such as [[-1, 0], [1, 0]], or {grid: [11, 11]}")
    if not (np.abs(points) <= 1e6).all():
        raise ValueError("a coordinate is NaN or beyond ±1,000,000. They should lie within about ±1")
    if len(points) > MAX_NODES:
        raise ValueError(f"a layer has {len(points):,} nodes, and the limit for them all is {MAX_NODES:,}")
    return points.reshape(len(points), -1).tolist()


Layer = Annotated[Grid | tuple[tuple[float, ...], ...], BeforeValidator(_as_layer)]


def _as_layers(given: Any) -> Any:
    is_one_layer = isinstance(given, dict) or (isinstance(given, np.ndarray) and given.ndim < 3)
    return [given] if is_one_layer else given


def size_of(layer: Layer) -> int:
    return math.prod(layer.grid) if isinstance(layer, Grid) else len(layer)


def points_of(layer: Layer) -> np.ndarray:
    """float64 (nodes, axes)"""
    if not isinstance(layer, Grid):
        return np.array(layer)
    last = np.array(layer.grid) - 1
    return (2 * np.indices(layer.grid).reshape(len(last), -1).T - last) / np.maximum(last, 1)


class SubstrateSettings(Section):
    inputs: Layer
    outputs: Layer
    hidden: Annotated[tuple[Layer, ...], Field(max_length=16), BeforeValidator(_as_layers)] = ()
    activation: ActivationName = "tanh"
    threshold: HeldOutShare = 0.3
    max_weight: Annotated[float, Field(gt=0, le=1e6)] = 5.0

    @property
    def layers(self) -> list[Layer]:
        return [self.inputs, *self.hidden, self.outputs]

    def check_pairs(self, recurrent: bool) -> None:
        sizes = list(map(size_of, self.layers))
        pairs = sum(before * after for before, after in pairwise(sizes))
        if recurrent:
            pairs += sum(size * size for size in sizes[1:])
        if pairs > MAX_PAIRS:
            raise ValueError(
                f"the substrate has {pairs:,} pairs of nodes to join, and the limit is {MAX_PAIRS:,}. Use fewer "
                "nodes, or put a small hidden layer between two large ones"
            )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if (nodes := sum(map(size_of, self.layers))) > MAX_NODES:
            raise ValueError(f"the substrate has {nodes:,} nodes, and the limit is {MAX_NODES:,}")
        self.check_pairs(recurrent=False)
        axes = [len(layer.grid if isinstance(layer, Grid) else layer[0]) for layer in self.layers]
        if len(set(axes)) > 1 or axes[0] > MAX_AXES:
            hint = ". hidden is a list of layers: for one, write [[[0, 0], [0, 1]]]" if len(self.hidden) > 1 else ""
            raise ValueError(
                f"all nodes need the same number of coordinates, from 1 to {MAX_AXES}, but the layers have {axes}{hint}"
            )
        return self
