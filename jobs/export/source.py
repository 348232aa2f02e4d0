"""What the C and the Python export both fill their templates with."""

from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from jobs.export.answers import Rules
from jobs.export.signals import Signals
from neat_core.data.encoding import Input
from neat_core.data.recipes import gap_markers, source_columns
from neat_core.data.sheet import Sheet
from neat_core.genome.arrays import Genome
from neat_core.genome.lowering import STATE_LIMIT, lowered
from neat_core.model.channels import window_channels
from neat_core.model.model import Model
from neat_core.model.nodes import node_entries
from neat_core.signals.features import LARGEST_SAMPLE
from neat_core.signals.poolings import FILTERS

ARITHMETIC = {
    "add": "({0} + {1})",
    "subtract": "({0} - {1})",
    "multiply": "({0} * {1})",
    "divide": "({0} / {1})",
    "negative": "(-{0})",
    "equal": "({0} == {1})",
    "greater": "({0} > {1})",
}


class WindowFeature(NamedTuple):
    position: int
    channel: int
    statistic: str  # `last` for a text channel


def gap_numbers(model: Model) -> list[float]:
    """The numbers that mark a gap, such as -999, as the model compares them."""
    numbers = Sheet.in_memory({}, gap_markers(model.recipe, model.used_columns)).missing_numbers
    with np.errstate(over="ignore"):
        return np.unique(np.array(numbers, model.dtype)).tolist()


def sample_rate(model: Model) -> float | None:
    """In hertz, if training knew it."""
    sampling = model.recipe.sampling
    return sampling.rate if sampling and sampling.is_per_second else None


def network_inputs(model: Model) -> list[Input]:
    """With float64 features, an export subtracts each input's centre first, and goes on in float32."""
    return [each.centered() if model.recipe.double else each for each in model.encoding.inputs]


def lowered_networks(model: Model) -> list[Genome]:
    """All feed-forward. That of a recurrent model reads its state as further inputs."""
    return [lowered(network).network if model.recurrent else network for network in model.networks]


def remembered_slots(model: Model) -> list[int]:
    """Those of the lowered network whose values are the next state."""
    return lowered(model.networks[0]).remembered.tolist() if model.recurrent else []


def render(template: str, model: Model, **extras: Any) -> str:
    environment = Environment(
        loader=PackageLoader("jobs.export"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    signals = Signals.of(model)
    simple = window_features(model) if model.recipe.windows else []
    used = {each.column for each in model.encoding.inputs}
    return environment.get_template(template).render(
        model=model,
        version=version("neat-cluster"),
        columns=model.encoding.columns,
        inputs=network_inputs(model),
        double=model.recipe.double,
        gaps=gap_numbers(model),
        used=used,
        coded=[position for position in sorted(used) if model.encoding.columns[position].categories is not None],
        names=model.target.classes or model.target.columns,
        networks=[node_entries(network) for network in lowered_networks(model)],
        remembered=remembered_slots(model),
        state_limit=STATE_LIMIT,
        windows=model.recipe.windows,
        rate=sample_rate(model),
        channels=window_channels(model),
        read_channels={*signals.channels, *(feature.channel for feature in simple)},
        window_features=simple,
        signals=signals,
        rules=Rules.of(model),
        keep_level=[name for name, kind in FILTERS.items() if kind.keeps_level],
        largest_sample=LARGEST_SAMPLE,
        **extras,
    )


def window_features(model: Model) -> list[WindowFeature]:
    """How to compute each feature that the model reads, except those that were evolved."""
    channel_of = {channel: position for position, channel in enumerate(window_channels(model))}
    features = []
    for position in sorted({each.column for each in model.encoding.inputs}):
        column = model.encoding.columns[position]
        if model.recipe.features and column.categories is None:
            continue
        (channel,) = source_columns([column], model.recipe)
        statistic = column.name.removeprefix(f"{channel.name}_") if column.categories is None else "last"
        features.append(WindowFeature(position, channel_of[channel], statistic))
    return features
