"""Genomes and rows for tests, and the plain NumPy evaluator against which the kernels are checked."""

import numpy as np

from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.data.tiles import tiled
from neat_core.evolution.ask_tell import Evolution
from neat_core.genome.arrays import LINK, NODE, Genome, Population
from neat_core.network.loss import TARGET_KINDS
from neat_core.network.scoring import Rows
from neat_core.objectives.settings import SearchSettings
from neat_core.settings.presets import merged
from neat_core.settings.schema import Settings
from neat_core.simd.activations import ACTIVATION_NAMES

ORACLE = {
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "tanh": np.tanh,
    "gaussian": lambda x: np.exp(-(x**2)),
    "clamped": lambda x: np.clip(x, -1, 1),
    "step": lambda x: (x > 0) * 1.0,
    "sine": np.sin,
    "abs": np.abs,
}
RESTLESS = dict.fromkeys(["add_connection", "add_node", "crossover"], 0.7) | {
    "remove_connection": 0.4, "remove_node": 0.2, "reset_weight": 0.3, "reset_all_weights": 0.05, "perturb_weight": 0.2,
}  # fmt: skip


def settings(**sections):
    return Settings.model_validate(merged({"data": {"folds": 1}}, sections))


def genome(inputs, outputs, links, hidden=(), biases=None):
    """From (source, target, weight) or (source, target, weight, innovation), and hidden activations by name."""
    genes = [(link[3] if len(link) > 3 else -1, *link[:3], True, False) for link in links]
    kinds = [*map(ACTIVATION_NAMES.index, hidden), *[0] * outputs]
    ids = [*range(100, 100 + len(hidden)), *range(inputs, inputs + outputs)]
    nodes = list(zip(ids, biases or [0] * len(ids), kinds, [0] * len(ids), strict=True))
    return Genome(np.array(genes, LINK), np.array(nodes, NODE), inputs, outputs)


def drifted(inputs, outputs, activations=ACTIVATION_NAMES, seed=0, generations=12, size=12):
    """A population that has evolved for a while under random fitness."""
    values = settings(
        seed=seed, evolution={"population": size}, mutation=RESTLESS, start={"hidden": 3, "density": 0.7},
        network={"activations": activations, "initial_range": 1},
    )  # fmt: skip
    evolution, random = Evolution(inputs, outputs, values), np.random.default_rng(seed)
    for _ in range(generations):
        evolution.tell(evolution.ask().population, random.random(size))
    return evolution.ask().population


def each(population):
    return [population.genome(index) for index in range(population.size)]


def rows_of(x, targets, kind="label", weights=None):
    """Tiles from x, which is (inputs, rows)."""
    count = x.shape[1]
    weights = np.ones(count) if weights is None else weights
    columns = [*x, weights * (-(-count // 64) * 64) / weights.sum(), *np.reshape(targets, (count, -1)).T]
    return Rows(tiled(columns, len(columns), count), TARGET_KINDS.index(kind))


def oracle_outputs(network, x, weights=None, biases=None):
    """The output nodes' values in float64, (rows, outputs)."""
    weights = network.links["weight"] if weights is None else weights
    biases = network.nodes["bias"] if biases is None else biases
    values = list(x.astype(np.float64))
    for slot, node in enumerate(network.nodes, network.inputs):
        total = np.full(x.shape[1], float(biases[slot - network.inputs]))
        for index in np.flatnonzero((network.links["target"] == slot) & network.links["enabled"]):
            total += float(weights[index]) * values[network.links["source"][index]]
        values.append(ORACLE[ACTIVATION_NAMES[node["activation"]]](total))
    return np.array(values[-network.outputs :]).T


def oracle_steps(network, sequence):
    """A recurrent genome's outputs in float64, from (steps, episodes, inputs) to (steps, episodes, outputs)."""
    links = network.links[network.links["enabled"]]
    before = np.zeros((network.inputs + len(network.nodes), sequence.shape[1]))
    answers = []
    for rows in sequence:
        now = list(rows.T.astype(np.float64))
        for slot, node in enumerate(network.nodes, network.inputs):
            total = np.full(len(rows), float(node["bias"]))
            for link in links[links["target"] == slot]:
                total += link["weight"] * (before if link["delayed"] else now)[link["source"]]
            decay = np.exp(-1 / float(node["time_constant"])) if node["time_constant"] else 0
            now.append(decay * before[slot] + (1 - decay) * ORACLE[ACTIVATION_NAMES[node["activation"]]](total))
        before = np.clip(now, -1e6, 1e6)
        answers.append(np.transpose(now[-network.outputs :]))
    return np.array(answers)


def drifted_with_memory(inputs, outputs, size=20):
    """Recurrent genomes with small weights and no jumps, so that their loops do not magnify rounding."""
    values = SearchSettings(
        preset="classic", objective={"inputs": inputs, "outputs": outputs}, evolution={"population": size},
        mutation=RESTLESS | {"add_delayed_connection": 0.7, "add_delay_line": 0.4, "change_time_constant": 0.7},
        network={"recurrent": True, "weight_limit": 0.6, "activations": sorted(set(ACTIVATION_NAMES) - {"step"})},
        start={"density": 0.4},
    )  # fmt: skip
    evolution, random = Evolution(inputs, outputs, values), np.random.default_rng(0)
    for _ in range(15):
        evolution.tell(evolution.ask().population, random.random(size))
    return evolution.ask().population


def oracle_log_probabilities(outputs):
    logits = np.c_[outputs, np.zeros(len(outputs))] if outputs.shape[1] == 1 else outputs
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def oracle_loss(outputs, targets, kind="label", weights=None):
    if kind == "values":
        return np.average(np.square(outputs - targets).sum(axis=1) / 2, weights=weights)
    logs = oracle_log_probabilities(outputs)
    probabilities = np.eye(logs.shape[1])[targets] if kind == "label" else targets
    return -np.average((probabilities * logs).sum(axis=1), weights=weights)


def assert_valid(network):
    """Every invariant of a genome."""
    links, nodes, inputs, outputs = network
    slots, enabled = inputs + len(nodes), links[links["enabled"]]
    assert (links["source"] >= 0).all() and (links["target"] >= inputs).all() and (links["target"] < slots).all()
    assert (links["source"] < np.where(links["delayed"], slots, links["target"])).all(), "there may be a cycle"
    assert len(set(zip(links["source"], links["target"], links["delayed"], strict=True))) == len(links)
    assert len(set(nodes["id"])) == len(nodes)
    reaching = set(range(slots - outputs, slots))
    for _ in nodes:
        reaching |= set(enabled["source"][np.isin(enabled["target"], list(reaching))])
    assert reaching >= set(range(inputs, slots)), "a hidden node leads nowhere"
    assert min(reaching) < inputs, "no input reaches an output"


def only(network):
    return Population.of(network)


def dataset_of(x, labels, subjects=None):
    """A Dataset from x, which is (columns, rows), with classes c0, c1... and subjects s0, s1..."""
    features = Features(tuple(Column(f"x{index}") for index in range(len(x))), np.array(x, np.float32))
    target = Target("label", ("label",), tuple(f"c{index}" for index in range(max(labels) + 1)))
    if subjects is None:
        return Dataset(features, target, np.array(labels, np.int32))
    names = tuple(f"s{index}" for index in range(max(subjects) + 1))
    return Dataset(features, target, np.array(labels, np.int32), np.array(subjects, np.int32), names)


def rings(rows=600, seed=0, subjects=6):
    """Three classes that no line separates, on two of four columns."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(4, rows))
    return dataset_of(x, np.digitize(np.hypot(x[0], x[1]), [0.9, 1.5]), np.arange(rows) % subjects)
