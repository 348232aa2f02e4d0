"""Random models with everything that the integer arithmetic has, and samples for them."""

from dataclasses import replace
from random import Random

import numpy as np

from neat_core.data.dataset import Column, Features, Target
from neat_core.data.encoding import Encoding
from neat_core.data.extremes import Extremes
from neat_core.data.reading import Recipe
from neat_core.data.recipes import window_columns, window_features
from neat_core.data.tiles import TargetScale
from neat_core.genome.arrays import Genome
from neat_core.integer.program import probabilities
from neat_core.model.adjusting import watchable_columns
from neat_core.model.decision import Decision, smoothed
from neat_core.model.model import Model
from neat_core.model.novelty import Check, Measure, Novelty
from neat_core.model.shares import ByShare
from neat_core.signals.features import Channel, FeatureSet, most_damping
from neat_core.signals.spans import channel_span
from neat_core.signals.variation import Variation
from neat_core.signals.windows import WindowSettings
from tests.awkward import AWKWARD_NAMES, random_network

NAMES = AWKWARD_NAMES[:5]
STATISTICS = "mean", "std", "min", "max", "range", "rms"


def recorded(seed, length=4000):
    """Whole numbers, large and small ones, fractions, a large offset, and text. They swell and fade."""
    random = np.random.default_rng(seed)
    swell = np.exp(np.sin(np.arange(length) / 90 + random.random((4, 1)) * 6))
    noise = random.normal(size=(4, length)) * swell
    codes = np.where(random.random(length) < 0.1, np.nan, random.integers(3, size=length))
    values = [np.rint(noise[0] * 3000).clip(-32768, 32767), np.rint(noise[1] * 20 + 50), noise[2] / 7, noise[3] + 1000]
    return Features((*map(Column, NAMES[:4]), Column(NAMES[4], ("a", "b", "c"))), np.float32([*values, codes]))


def table_model(seed, classes=3, members=1, **sizes):
    cells = recorded(seed)
    cells.values[2] **= 3  # heavy tails
    cells.values[1:3, ::17] = np.nan
    model = _model_on(cells, Recipe(), seed, classes, members, **sizes)
    return _with_rules(model, Extremes(NAMES, cells.values, cells.values), seed), cells


def window_model(seed, size=24, stride=10, features=12, classes=3, members=1, is_wild=False, **sizes):
    """Without `features` it has statistics. A wild model has any filter that a model file may have."""
    signal = recorded(seed, max(4000, 8 * size))
    starts = np.arange(0, len(signal) - size, max(size // 2, 1))
    spans = {name: channel_span(own, starts, size, 0 * starts) for name, own in signal.numbers().items()}
    windows = WindowSettings(size=size, stride=stride, statistics=STATISTICS)
    recipe, columns = Recipe(windows=windows, spans=spans), window_columns(signal.columns, windows)
    if features:
        channels = tuple(Channel(n, float(x.mean()), 1 / float(x.std()), spans[n]) for n, x in signal.numbers().items())
        random = Random(seed)
        variation = Variation(range(4), size, random, with_blocks=True)
        chosen = dict.fromkeys(variation.mutated(variation.random_feature()) for _ in range(features))
        chosen = [_wild(each, random) if is_wild else each for each in chosen]
        evolved = FeatureSet(channels=channels, by_name={f"f{at}": each for at, each in enumerate(chosen)})
        recipe, columns = Recipe(windows=windows, features=evolved), list(map(Column, evolved.by_name))
    values = window_features(signal, columns, starts, size, recipe.features)
    model = _model_on(values, recipe, seed, classes, members, **sizes)
    return _with_rules(model, Extremes.of_windows(signal.numbers(), starts, size), seed), signal


def as_given(twin, signal):
    """int16 (samples, channels) or (rows, columns), with zeros where nothing is read."""
    values = np.zeros((len(signal), len(twin.program.columns)), np.int16)
    for place, own in twin.samples(signal, np.zeros(1, np.intp)).items():
        values[:, place] = own
    return values


def expected(twin, values):
    """For each answer a row: the answer, the scores and, for classes, the probabilities."""
    program, windows = twin.program, twin.recipe.windows
    starts = np.arange(0, len(values) - windows.size + 1, windows.stride) if windows else np.arange(len(values))
    scores, choices = program.answers({place: np.int16(values[:, place]) for place in program.read}, starts)
    choices = smoothed(choices, starts == 0, program.smoothing)
    shares = [probabilities(scores)] if twin.target.classes else []
    return np.vstack([np.where(choices < 0, -2, choices), scores, *shares]).T


def extreme(values, seed):
    """The same, followed by as many at the ends of an int16: still, alternating, in square waves and at random."""
    random = np.random.default_rng(seed)
    time = np.arange(len(values))[:, None]
    periods = random.uniform(2, 40, values.shape[1])
    patterns = [time < 0, time >= 0, time % 2, time % periods < periods / 2, random.random(values.shape) < 0.5]
    return np.vstack([values, *(np.broadcast_to(np.where(each, 32767, -32768), values.shape) for each in patterns)])


def _wild(feature, random):
    if feature.filter == "none":
        return feature
    frequency = random.choice([1, 40, 3001, 7900])
    return replace(feature, frequency=frequency, damping=random.choice([0, 1, most_damping(frequency)]))


def _model_on(features, recipe, seed, classes, members, hidden=10, connections=None):
    encoding = Encoding.fit(features, np.arange(len(features)), "robust")
    target = Target("label", ("y",), AWKWARD_NAMES[:classes]) if classes else Target("values", ("u", "v"))
    inputs, networks = len(encoding.inputs), []
    for member in range(members):
        nodes = hidden + member
        links, *rest = random_network(inputs, nodes, target.outputs, connections or inputs * (1 + nodes // 4))
        links["weight"] = np.random.default_rng(seed + member).laplace(0, 0.5, len(links))
        networks.append(Genome(links, *rest))
    scale = TargetScale() if classes else TargetScale((5.0, -1.0), (2.0, 0.5))
    return Model(target, encoding, tuple(networks), scale, recipe)


def _with_rules(model, extremes, seed):
    """Limits that a few rows exceed. Odd seeds have a threshold, and their windows are smoothed."""
    watched = watchable_columns(model)
    numbers = tuple(name for name in watched if name != NAMES[4])
    measures = [Measure(figure="level", columns=(name,)) for name in numbers]
    if numbers:
        measures.append(Measure(figure="size", columns=numbers[:3]))
    if model.recipe.windows and model.recipe.windows.size > 2 and numbers:
        measures += [Measure(figure="range", columns=(name,)) for name in numbers]
        measures.append(Measure(figure="range", columns=numbers[:1], over=numbers[1:]))
    checks = []
    for measure in measures:
        low, usual, high = np.nanquantile(measure.of(extremes), [0.005, 0.5, 0.995])
        if low < usual < high:
            checks.append(Check(**dict(measure), low=low, usual=usual, high=high))
    ones = ByShare.of(np.ones(1))
    novelty = Novelty(checks=tuple(checks), columns=tuple(watched), most_gaps=2, margins=ones, auto_margin=1)
    decision = Decision()
    if seed % 2 and (classes := model.target.classes):
        positive, odds = classes[seed // 2 % len(classes)], ByShare.of(np.float64([0.6]))
        smoothing = 4 if model.recipe.windows else 1
        decision = Decision(
            positive=positive, false_alarm_rate=0.1, smoothing=smoothing, odds_by_class={positive: odds}
        )
    return Model.from_json(replace(model, novelty=novelty, decision=decision).to_json())
