"""From a network's outputs to probabilities, errors and deltas, for one tile.

A tile has a row of lanes for each input, one for the row weights, and then the targets. With two classes the
single output is the logit of the first, and the row of zeros that follows it stands for the second.
"""

import numpy as np

from neat_core.network.passes import Layout
from neat_core.simd.compiler import inlined, signed
from neat_core.simd.lanes import (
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

TARGET_KINDS = ("label", "probabilities", "values")
LABEL, PROBABILITIES, VALUES = range(3)
MEASURES = ("loss", "accuracy", "absolute_error")
LOSS, MISTAKES, ABSOLUTE_ERROR = range(3)


@inlined
def answers(layout: Layout, kind: int) -> int:
    """How many classes or target values there are."""
    return 2 if layout.outputs == 1 and kind != VALUES else layout.outputs


@inlined
def target(layout: Layout, tile: np.ndarray, kind: int, answer: int) -> Lanes:
    if kind == LABEL:
        return if_equal(load(tile, layout.inputs + 1), answer, 1, 0)
    return load(tile, layout.inputs + 1 + answer)


@inlined
def largest_logit(layout: Layout, kind: int) -> Lanes:
    largest = load(layout.values, layout.first_output)
    for answer in range(1, answers(layout, kind)):
        largest = maximum(load(layout.values, layout.first_output + answer), largest)
    return largest


@inlined
def write_predictions(layout: Layout, kind: int) -> None:
    """Leave the softmax, or for regression the outputs themselves, where the outputs' deltas belong."""
    slots = range(layout.first_output, layout.first_output + answers(layout, kind))
    if kind == VALUES:
        for slot in slots:
            store(layout.deltas, slot, load(layout.values, slot))
        return
    largest = largest_logit(layout, kind)
    total = splat(0)
    for slot in slots:
        odds = exp(load(layout.values, slot) - largest)
        store(layout.deltas, slot, odds)
        total = total + odds
    share = splat(1) / total
    for slot in slots:
        store(layout.deltas, slot, load(layout.deltas, slot) * share)


@inlined
def write_output_deltas(layout: Layout, tile: np.ndarray, kind: int) -> None:
    """Prediction minus target is the derivative of the cross-entropy and of half the squared error alike."""
    write_predictions(layout, kind)
    for answer in range(layout.outputs):
        slot = layout.first_output + answer
        miss = load(layout.deltas, slot) - target(layout, tile, kind, answer)
        store(layout.deltas, slot, miss * load(tile, layout.inputs))


@inlined
def cross_entropy(layout: Layout, tile: np.ndarray, kind: int) -> Lanes:
    if layout.outputs == 1:  # the larger logit's exponential is 1, so one is enough
        logit = load(layout.values, layout.first_output)
        lead_missed = maximum(logit, 0) - logit * target(layout, tile, kind, signed(0))
        return log(splat(1) + exp(splat(0) - absolute(logit))) + lead_missed
    largest = largest_logit(layout, kind)
    total = splat(0)
    chosen = splat(0)
    for answer in range(answers(layout, kind)):
        logit = load(layout.values, layout.first_output + answer) - largest
        total = total + exp(logit)
        if kind == LABEL:
            chosen = if_equal(load(tile, layout.inputs + 1), answer, logit, chosen)
        else:
            chosen = multiply_add(load(tile, layout.inputs + 1 + answer), logit, chosen)
    return log(total) - chosen


@inlined
def mistakes(layout: Layout, tile: np.ndarray, kind: int) -> Lanes:
    """1 where the predicted class is not the most probable one. Ties go to the first class, as in `argmax`."""
    largest, predicted = splat(-np.inf), splat(-1)
    likeliest, true = splat(-1), splat(0)
    for answer in range(answers(layout, kind)):
        logit = load(layout.values, layout.first_output + answer)
        probability = target(layout, tile, kind, answer)
        predicted = if_greater(logit, largest, answer, predicted)
        true = if_greater(probability, likeliest, answer, true)
        largest, likeliest = maximum(largest, logit), maximum(likeliest, probability)
    return if_equal(predicted, true, 0, 1)


@inlined
def row_errors(layout: Layout, tile: np.ndarray, kind: int, measure: int) -> Lanes:
    if measure == LOSS and kind != VALUES:
        return cross_entropy(layout, tile, kind)
    if measure == MISTAKES:
        return mistakes(layout, tile, kind)
    write_predictions(layout, kind)
    total = splat(0)
    for answer in range(answers(layout, kind)):
        miss = load(layout.deltas, layout.first_output + answer) - target(layout, tile, kind, answer)
        total = total + (miss * miss * splat(0.5) if measure == LOSS else absolute(miss))
    return total if measure == LOSS else total / splat(answers(layout, kind))
