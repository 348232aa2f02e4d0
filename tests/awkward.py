"""Small evolved models, with everything in their data that exports and reports must cope with."""

from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from neat_core.data.dataset import Column, Dataset, Features, Target
from neat_core.data.encoding import Encoding, Input
from neat_core.data.splitting import split
from neat_core.data.tiles import TargetScale
from neat_core.evaluator import ThreadEvaluator
from neat_core.genome.arrays import LINK, NODE, Genome
from neat_core.model.model import Model
from neat_core.settings.schema import Settings
from neat_core.simd.activations import ACTIVATION_NAMES
from neat_core.supervised.learner import Learner

AWKWARD_NAMES = (
    "</script>",
    "$x$",
    "*/ #error /*",
    "a\"b'\\",
    '"""',
    "??/",
    "{{ 7*7 }}",
    "<b>&amp;",
    "größe 日本",
    "x\ny",
)


def awkward_features(rows=600, seed=0):
    """Numbers, heavy tails, categories, gaps and a constant column."""
    random = np.random.default_rng(seed)

    def with_gaps(values):
        return pa.array(values, mask=random.random(rows) < 0.15)

    columns = [
        random.normal(1000, 3, rows),
        with_gaps(random.normal(size=rows)),
        np.ones(rows),
        with_gaps(random.standard_cauchy(rows)),
        with_gaps(random.choice(AWKWARD_NAMES[:4], rows)),
        *random.normal(size=(5, rows)),
    ]
    return Features.from_table(pa.table(columns, names=list(AWKWARD_NAMES)))


@cache
def evolved(classes):
    """With no classes, a regression on two targets."""
    features = awkward_features()
    cells = np.nan_to_num(features.values, nan=2)
    signals = np.stack([(cells[0] - 1000) / 3 + cells[1] * cells[5], np.tanh(cells[3]) + (cells[4] == 1) + cells[6]])
    if classes:
        signal = signals.sum(axis=0)
        labels = np.digitize(signal, np.quantile(signal, np.arange(1, classes) / classes)).astype(np.int32)
        dataset = Dataset(features, Target("label", ("y",), tuple(sorted(AWKWARD_NAMES[-classes:]))), labels)
    else:
        dataset = Dataset(features, Target("values", AWKWARD_NAMES[:2]), np.float32(signals.T * [1, 3] + [0, 5]))
    settings = Settings(
        evolution={"population": 10, "generations": 4},
        start={"hidden": 60},
        network={"activations": ACTIVATION_NAMES},
        training={"steps": 10, "final_steps": 30},
    )
    with ThreadEvaluator(1) as evaluator:
        learner = Learner(dataset, split(dataset, settings.data, 0), settings, evaluator)
        while learner.stop_reason is None:
            learner.step()
        model = learner.finish().model
    _deal_activations(model.networks[0])  # selection soon removes some, such as `step`
    return model


def ensemble(classes):
    """Members of different sizes."""
    model = evolved(classes)
    small = random_network(len(model.encoding.inputs), 3, model.target.outputs, connections=25)
    return replace(model, networks=(small, *model.networks, small))


def random_network(inputs, hidden, outputs, connections):
    """Of any size, with every activation and with links between hidden nodes."""
    random, slots = np.random.default_rng(0), inputs + hidden + outputs
    pairs = np.array([(s, t) for t in range(inputs, slots) for s in range(min(t, inputs + hidden))])
    links, nodes = np.zeros(connections, LINK), np.zeros(hidden + outputs, NODE)
    links["source"], links["target"] = pairs[random.choice(len(pairs), connections, replace=False)].T
    links["weight"], links["enabled"] = random.laplace(0, 0.25, connections), True
    nodes["bias"] = random.normal(size=len(nodes))
    return _deal_activations(Genome(links, nodes, inputs, outputs))


def random_model(inputs, hidden, classes, connections):
    encoding = Encoding(
        tuple(Column(f"x{index}") for index in range(inputs)), tuple(Input(index, "number") for index in range(inputs))
    )
    target = Target("label", ("y",), tuple(f"class {index:03d}" for index in range(classes)))
    return Model(target, encoding, (random_network(inputs, hidden, target.outputs, connections),), TargetScale())


def _deal_activations(network):
    hidden = len(network.nodes) - network.outputs
    network.nodes["activation"][:hidden] = np.arange(hidden) % len(ACTIVATION_NAMES)
    return network
