"""From a network's outputs to probabilities, errors and deltas, for one tile.

A tile has a row of lanes for each input, one for the row weights, and then the targets. With two classes the
single output is the logit of the first, and the row of zeros that follows it stands for the second.
"""

import numpy as np

from neat_core.kernels.compiler import inlined, signed
from neat_core.kernels.lanes import (
    Lanes,
    absolute,
    exp,
    if_equal,
    if_greater,
    load,
    log,
    maximum,
    multiply_add,
    splat,
    store,
)
from neat_core.kernels.network import Network

TARGET_KINDS = ("label", "probabilities", "values")
LABEL, PROBABILITIES, VALUES = range(3)
MEASURES = ("loss", "accuracy", "absolute_error")
LOSS, MISTAKES, ABSOLUTE_ERROR = range(3)


@inlined
def answers(network: Network, kind: int) -> int:
    """How many classes or target values there are."""
    return 2 if network.outputs == 1 and kind != VALUES else network.outputs


@inlined
def target(network: Network, tile: np.ndarray, kind: int, answer: int) -> Lanes:
    if kind == LABEL:
        return if_equal(load(tile, network.inputs + 1), answer, 1, 0)
    return load(tile, network.inputs + 1 + answer)


@inlined
def largest_logit(network: Network, kind: int) -> Lanes:
    largest = load(network.values, network.first_output)
    for answer in range(1, answers(network, kind)):
        largest = maximum(load(network.values, network.first_output + answer), largest)
    return largest


@inlined
def write_predictions(network: Network, kind: int) -> None:
    """Leave the softmax, or for regression the outputs themselves, where the outputs' deltas belong."""
    slots = range(network.first_output, network.first_output + answers(network, kind))
    if kind == VALUES:
        for slot in slots:
            store(network.deltas, slot, load(network.values, slot))
        return
    largest, total = largest_logit(network, kind), splat(0)
    for slot in slots:
        odds = exp(load(network.values, slot) - largest)
        store(network.deltas, slot, odds)
        total = total + odds
    share = splat(1) / total
    for slot in slots:
        store(network.deltas, slot, load(network.deltas, slot) * share)


@inlined
def write_output_deltas(network: Network, tile: np.ndarray, kind: int) -> None:
    """Prediction minus target is the derivative of the cross-entropy and of half the squared error alike."""
    write_predictions(network, kind)
    for answer in range(network.outputs):
        slot = network.first_output + answer
        miss = load(network.deltas, slot) - target(network, tile, kind, answer)
        store(network.deltas, slot, miss * load(tile, network.inputs))


@inlined
def cross_entropy(network: Network, tile: np.ndarray, kind: int) -> Lanes:
    if network.outputs == 1:  # the larger logit's exponential is 1, so one is enough
        logit = load(network.values, network.first_output)
        lead_missed = maximum(logit, 0) - logit * target(network, tile, kind, signed(0))
        return log(splat(1) + exp(splat(0) - absolute(logit))) + lead_missed
    largest, total, chosen = largest_logit(network, kind), splat(0), splat(0)
    for answer in range(answers(network, kind)):
        logit = load(network.values, network.first_output + answer) - largest
        total = total + exp(logit)
        if kind == LABEL:
            chosen = if_equal(load(tile, network.inputs + 1), answer, logit, chosen)
        else:
            chosen = multiply_add(load(tile, network.inputs + 1 + answer), logit, chosen)
    return log(total) - chosen


@inlined
def mistakes(network: Network, tile: np.ndarray, kind: int) -> Lanes:
    """1 where the predicted class is not the most probable one. Ties go to the first class, as in `argmax`."""
    largest, likeliest, predicted, true = splat(-np.inf), splat(-1), splat(-1), splat(0)
    for answer in range(answers(network, kind)):
        logit, probability = load(network.values, network.first_output + answer), target(network, tile, kind, answer)
        predicted, true = (
            if_greater(logit, largest, answer, predicted),
            if_greater(probability, likeliest, answer, true),
        )
        largest, likeliest = maximum(largest, logit), maximum(likeliest, probability)
    return if_equal(predicted, true, 0, 1)


@inlined
def row_errors(network: Network, tile: np.ndarray, kind: int, measure: int) -> Lanes:
    if measure == LOSS and kind != VALUES:
        return cross_entropy(network, tile, kind)
    if measure == MISTAKES:
        return mistakes(network, tile, kind)
    write_predictions(network, kind)
    total = splat(0)
    for answer in range(answers(network, kind)):
        miss = load(network.deltas, network.first_output + answer) - target(network, tile, kind, answer)
        total = total + (miss * miss * splat(0.5) if measure == LOSS else absolute(miss))
    return total if measure == LOSS else total / splat(answers(network, kind))
