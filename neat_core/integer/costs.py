"""What a whole program takes on a Cortex-M0, with start-up code and stack. Bytes are rather too many than too few."""

import math
from collections import Counter
from typing import NamedTuple

from neat_core.integer import functions
from neat_core.integer.expressions import Whole, in_order, routines_in
from neat_core.integer.functions import ACTIVATIONS
from neat_core.integer.prices import body_of, code_of, flash_of, instructions_of, work_of
from neat_core.integer.program import Program
from neat_core.integer.tables import tables_of
from neat_core.integer.windows import WindowSteps

CODE_MARGIN = 1.05  # for what the compiler does worse than on average
LONG_CODE, LONG_MARGIN = 2500, 0.03  # beyond this, it runs out of registers and short offsets
FRAMES_OF_A_TABLE, FRAMES_OF_WINDOWS = 152, 208  # on the stack


class Cost(NamedTuple):
    flash: int  # bytes
    ram: int
    operations: int  # instructions a window, or a row


class _Piece(NamedTuple):
    """Code without a loop."""

    parts: list[Whole]
    besides: Counter[str]
    turns: int  # a window


def cost_of(program: Program) -> Cost:
    tables = sum(table.bytes for table in tables_of(program).values())
    flash = with_margin(flash_of(code_items(program))) + tables
    return Cost(flash, state_bytes(program) + stack_bytes(program), round(instructions_of(work_items(program))))


def with_margin(code: float) -> int:
    return math.ceil(CODE_MARGIN * code + LONG_MARGIN * max(code - LONG_CODE, 0))


def expressions_of(program: Program) -> list[Whole]:
    """All that it computes."""
    network, steps, limits = program.network, program.windows, program.limits
    called = [functions.scaled, functions.limited, functions.node_sum]
    if any(each.kind == "squashed" for each in network.inputs):
        called.append(functions.squashed)
    if program.members > 1:
        called += [functions.decay, functions.share, functions.score_of]
    if limits and set(limits.figures) - {"level"}:
        called.append(functions.magnitude)
    if steps and steps.channels:
        called.append(functions.above)
    expressions = [each(*each.parameters) for each in called] + [ACTIVATIONS[name] for name in network.activations]
    for stage in steps.stages if steps else ():
        expressions += [*stage.sources.values(), *stage.updates.values()]
    return expressions + (steps.results if steps else [])


def code_items(program: Program) -> Counter[str]:
    """What is in flash besides the tables, by the names of its prices."""
    steps, activations = program.windows, program.network.activations
    items = Counter({"start-up code and network": 1, "activation": len(activations) - 1})
    for result in [each.result for each in routines_in(expressions_of(program))] + [*map(ACTIVATIONS.get, activations)]:
        assert result
        items.update(code_of(body_of(result)))
    if steps:
        for piece in _pieces(steps):
            items.update(code_of(piece.parts) + piece.besides)
        items["halving"] = len(steps.stages) - 1
    is_there = {
        "windows": steps,
        "blocks": steps and len(steps.stages) > 1,
        "ring": steps and steps.ring_length,
        "overlap": steps and steps.overlap > 1,
        "limits of windows" if steps else "limits of a table": program.limits,
        "ensemble": program.members > 1,
        "smoothing": program.smoothing > 1,
        "threshold": program.threshold,
        "wide product's code": items["wide product"],
        "root's code": items["root"],
    }
    items.update(name for name, reason in is_there.items() if reason)
    return items


def work_items(program: Program) -> Counter[str]:
    """What runs for one window, or one row."""
    network, steps, limits = program.network, program.windows, program.limits
    items = Counter({"start-up code and network": 1, "input": len(network.inputs), "node": len(network.nodes)})
    items["link"] = sum(len(node.sources) for node in network.nodes)
    calls = Counter({functions.squashed: sum(each.kind == "squashed" for each in network.inputs)})
    if program.members > 1:
        calls.update(dict.fromkeys([functions.decay, functions.share], program.members * program.outputs))
        calls[functions.score_of] = program.outputs
    if limits:
        items["check"] = len(limits.checks)
        items["term"] = sum(len(check.terms + check.over) for check in limits.checks)
        calls[functions.magnitude] = sum(2 if each.over else 1 for each in limits.checks if each.figure != "level")
    for routine, count in calls.items():
        items.update(_times(work_of([routine(*routine.parameters)]), count))
    for name, count in Counter(node.activation for node in network.nodes).items():
        items.update(_times(work_of(body_of(ACTIVATIONS[name])), count))
    if steps:
        for piece in _pieces(steps):
            items.update(_times(work_of(piece.parts) + piece.besides, piece.turns))
        channels, halvings = len(steps.channels), sum(steps.size // stage.block for stage in steps.stages[:-1])
        items.update({"halving": halvings, "halved channel": channels * halvings})
        items.update(sample=steps.stride, step=steps.size, channel=channels * steps.stride)
        items.update(variable=len(steps.cells) + len(steps.sources), ring=steps.size if steps.ring_length else 0)
        items.update(vote=program.smoothing - 1)
        if limits:
            items.update({"watched channel": channels * steps.stride, "extreme": 2 * channels * steps.overlap})
    return items


def state_bytes(program: Program) -> int:
    """With the caller's sample, or row, and scores."""
    steps, given = program.windows, 2 * len(program.columns) + 2 * program.outputs
    if steps is None:
        return given
    counters = 24 if steps.ring_length else 12
    votes = 0 if program.smoothing == 1 else program.smoothing * (1 if program.outputs < 128 else 2)
    extremes = 4 * len(steps.channels) * steps.overlap if program.limits else 0
    windows = steps.window_bytes * (1 if steps.ring_length else steps.overlap)
    return given + counters + votes + extremes + 2 * steps.ring_length * len(steps.channels) + windows


def stack_bytes(program: Program) -> int:
    steps = program.windows
    slots = 2 * program.network.slot_count + (6 * program.outputs if program.members > 1 else 0)
    if steps is None:
        return FRAMES_OF_A_TABLE + slots + (16 if slots > 128 else 0)
    for_wide = 16 if any(cell.is_wide for cell in steps.cells) else 0
    for_members = 32 if program.members > 1 else 0
    first, *later = (len(stage.sources) for stage in steps.stages)
    mixing = max(2 * first, 4 * max(later, default=0))  # with what does not fit the registers
    return FRAMES_OF_WINDOWS + for_wide + for_members + 2 * (len(steps.channels) + first) + max(slots, mixing)


def _pieces(steps: WindowSteps) -> list[_Piece]:
    finish = in_order(steps.results)
    besides = Counter({"store": len(steps.results), "far load": sum(part.operation == "variable" for part in finish)})
    pieces = [_Piece([part for part in finish if part.operands], besides, 1)]
    for block, sources, updates in steps.stages:
        if sources:
            turns = steps.size // block
            is_shared = block == 1 and not steps.ring_length  # by the open windows
            mixes = steps.stride if is_shared else turns
            pieces.append(_Piece(in_order(sources.values()), Counter(store=len(sources)), mixes))
            pieces.append(_Piece(in_order(updates.values()), Counter(stage=1, store=len(updates)), turns))
    return pieces


def _times(items: Counter[str], count: int) -> Counter[str]:
    return Counter({name: count * each for name, each in items.items()})
