"""Keeping a network within a budget: a cap on its links while it evolves, and a last check of the real model."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.encoding import Encoding
from neat_core.data.tiles import TargetScale
from neat_core.genome.arrays import LINK, NODE, Genome, Population, joined
from neat_core.integer.budget import Budget
from neat_core.integer.costs import Cost, cost_of
from neat_core.integer.program import Program
from neat_core.model.adjusting import watchable_columns
from neat_core.model.decision import Decision
from neat_core.model.model import Model
from neat_core.model.novelty import Check, Novelty
from neat_core.model.shares import ByShare
from neat_core.settings.schema import Settings
from neat_core.simd.activations import ACTIVATION_NAMES
from neat_core.supervised.limits import measures_for

TIGHT_FLASH = 4096  # bytes. Below, the code of an exponential would take the place of a feature or two
LINKS_A_NODE = 16  # for each hidden one
MOST_LINKS = 50_000
SAMPLE_ROWS = 4096


def for_budget(settings: Settings, dataset: Dataset, rows: np.ndarray, start: Model | None) -> Settings:
    """With as many connections as fit beside the dataset's features."""
    budget = Budget.of(settings.model)
    if budget is None:
        return settings
    if budget.flash < TIGHT_FLASH and not start:
        settings = _without_exponentials(settings, dataset)
    sample = rows[:: -(-len(rows) // SAMPLE_ROWS)]
    encoding = start.encoding if start else Encoding.fit(dataset.features, sample, settings.data.scaling)
    members = settings.model.ensemble

    def cost_with(links: int) -> Cost:
        return cost_of(Program.of(_stand_in(dataset, encoding, settings, links)))

    most = min(settings.model.max_connections or MOST_LINKS, budget.flash // 2, budget.operations // 8) // members
    counts = range(1, max(int(most), 1) + 1)
    fitting = bisect_left(counts, True, key=lambda links: not budget.holds(cost_with(links)))
    if not fitting:
        raise budget.refusal(cost_with(1))
    return settings.changed({"model": {"max_connections": fitting * members}})


def within_budget(model: Model, settings: Settings) -> Model:
    """A network may be dearer than others of its size. Then its weakest links go."""
    budget = Budget.of(settings.model)
    while budget and not budget.holds(cost := cost_of(Program.of(model))):
        if model.connections == 1:
            raise budget.refusal(cost)
        model = _without_weakest_links(model, 1 + model.connections // 100)
    return model


def _without_exponentials(settings: Settings, dataset: Dataset) -> Settings:
    """Only defaults give way. Evolved features are mostly logarithms, whose tails need no taming."""
    defaults = Settings()
    if settings.network.activations == defaults.network.activations:
        settings = settings.changed({"network": {"activations": ("relu", "abs")}})
    if dataset.recipe.features and settings.data.scaling == defaults.data.scaling:
        settings = settings.changed({"data": {"scaling": "standard"}})
    return settings


def _stand_in(dataset: Dataset, encoding: Encoding, settings: Settings, count: int) -> Model:
    """A model with so many links a member, which reads as many inputs as it can and has every activation."""
    inputs, outputs, hidden = len(encoding.inputs), dataset.target.outputs, count // LINKS_A_NODE
    links, nodes = np.zeros(count, LINK), np.zeros(hidden + outputs, NODE)
    links["source"], links["target"] = np.arange(count) % inputs, inputs + np.arange(count) % len(nodes)
    links["weight"], links["enabled"], nodes["bias"] = 0.3, True, -2
    nodes["activation"][:hidden] = np.resize([*map(ACTIVATION_NAMES.index, settings.network.activations)], hidden)
    members = joined([Population.of(Genome(links, nodes, inputs, outputs))] * settings.model.ensemble)
    model = Model.of(members, dataset.target, encoding, TargetScale(), dataset.recipe)
    ones, columns = ByShare.of(np.ones(1)), watchable_columns(model)
    if settings.model.unknown_share != 0:
        measures = measures_for(dataset, columns)
        checks = tuple(Check(**dict(each), low=-1e3, usual=1, high=1e3) for each in measures)
        novelty = Novelty(checks=checks, columns=tuple(columns), most_gaps=0, margins=ones, auto_margin=1)
        model = replace(model, novelty=novelty)
    if classes := dataset.target.classes:
        answering = settings.model.model_dump(include={"false_alarm_rate", "smoothing"})
        model = replace(model, decision=Decision(positive=classes[0], odds_by_class={classes[0]: ones}, **answering))
    return model


def _without_weakest_links(model: Model, count: int) -> Model:
    members = joined([Population.of(network) for network in model.networks])
    members.links["enabled"][np.argsort(np.abs(members.links["weight"]), kind="stable")[:count]] = False
    genomes = [_without_idle_nodes(members.genome(index)) for index in range(members.size)]
    if not any(len(genome.links) for genome in genomes):  # the rest led nowhere, and a model needs an input
        first = genomes[0]
        genomes[0] = first._replace(links=np.array([(-1, 0, first.inputs, 0, True)], LINK))
    members = joined(list(map(Population.of, genomes)))
    smaller = Model.of(members, model.target, model.encoding, model.target_scale, model.recipe)
    novelty = model.novelty and model.novelty.only(watchable_columns(smaller))
    return replace(smaller, novelty=novelty, decision=model.decision, calibration=model.calibration)


def _without_idle_nodes(genome: Genome) -> Genome:
    links, nodes, inputs, outputs = genome
    links = links[links["enabled"]]
    is_needed = np.ones(inputs + len(nodes), bool)
    for slot in reversed(range(inputs, inputs + len(nodes) - outputs)):
        is_needed[slot] = is_needed[links["target"][links["source"] == slot]].any()
    links, new_slots = links[is_needed[links["target"]]], is_needed.cumsum() - 1
    links["source"], links["target"] = new_slots[links["source"]], new_slots[links["target"]]
    return Genome(links, nodes[is_needed[inputs:]], inputs, outputs)
