"""One C99 header that needs only whole numbers, and takes one sample at a time."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from jobs.export.c_text import check_prefix, fingerprint, string, wrapped
from jobs.export.integer_text import Assignment, rows_of, statements, type_name, type_of
from jobs.export.self_test import SelfTest
from jobs.export.source import render
from neat_core.integer.costs import cost_of, expressions_of
from neat_core.integer.expressions import Whole, in_order, routines_in
from neat_core.integer.features import AGE, channel_at, origin_of, sample_at
from neat_core.integer.functions import ACTIVATIONS, decay, share
from neat_core.integer.limits import FIGURES
from neat_core.integer.network import link_bits
from neat_core.integer.program import Program
from neat_core.integer.samples import Conversion
from neat_core.integer.tables import KINDS, Type, tables_of
from neat_core.integer.windows import Stage
from neat_core.model.model import Model

NEAR_CELLS = 32


class _StageText(NamedTuple):
    block: int
    sources: int
    first_origin: int
    mix: list[str]
    step: list[str]


def export(model: Model, prefix: str = "model", self_test: SelfTest | None = None) -> bytes:
    check_prefix(prefix)
    program = Program.of(model)
    network = program.network
    for_probabilities = [each(*each.parameters) for each in (decay, share)] if model.target.classes else []
    expressions = expressions_of(program) + for_probabilities
    routines = routines_in(expressions)

    def returning(value: Whole) -> list[str]:
        return statements([Assignment("return ", value)], {}, prefix)

    return render(
        "integer.h.jinja",
        model,
        p=prefix,
        P=prefix.upper(),
        fingerprint=fingerprint(model),
        program=program,
        cost=cost_of(program),
        conversions=[program.read.get(place, Conversion()) for place in range(len(program.columns))],
        loops={part.operation for part in in_order([*expressions, *(routine.result for routine in routines)])},
        routines=[(routine, returning(routine.result)) for routine in routines],
        activations={name: returning(ACTIVATIONS[name]) for name in network.activations},
        figures={name: returning(FIGURES[name]) for name in program.limits.figures} if program.limits else {},
        kinds={kind: code for code, kind in enumerate(KINDS) if any(each.kind == kind for each in network.inputs)},
        source_bits=link_bits(network.slot_count)[0],
        tables=tables_of(program),
        self_test=self_test,
        counter=lambda most: "int" if most < 2**15 else "int32_t",
        smallest=lambda low, high: type_name(Type.holding(low, high)),
        rows_of=rows_of,
        string=string,
        type_name=type_name,
        type_of=type_of,
        wrapped=wrapped,
        **_window_values(program, prefix),
    ).encode()


def _window_values(program: Program, prefix: str) -> dict[str, Any]:
    steps = program.windows
    if steps is None:
        return {}
    wide = [cell for cell in steps.cells if cell.is_wide]
    narrow = [cell for cell in steps.cells if not cell.is_wide]
    variables = {
        AGE: "age",
        **_elements(wide, "window->wide[{}]"),
        **_elements(narrow, "window->narrow[{}]"),
        **_elements([channel_at(*pair) for pair in steps.channels.items()], "(int32_t)channels[{}]"),
        **_elements(list(map(origin_of, steps.sources)), "(int32_t)window->origins[{}]"),
        **_elements(list(map(sample_at, range(len(program.columns)))), "(int32_t)sample[{}]"),
    }

    def near(lines: list[str]) -> list[str]:
        return _with_near_pointers(lines, prefix) if len(narrow) > NEAR_CELLS else lines

    stages, first = [], 0
    for stage in steps.stages:
        mix, step = _stage_lines(stage, variables, prefix)
        stages.append(_StageText(stage.block, len(stage.sources), first, mix, near(step)))
        first += len(stage.sources)
    finish = [Assignment(f"slots[{at}] = (int16_t)", value) for at, value in enumerate(steps.results)]
    places = {cell: place for place, cell in enumerate(narrow)}
    finish.sort(key=lambda each: max(places.get(part, -1) for part in in_order([each.value])))
    lines = near(statements(finish, variables, prefix))
    return {"stages": stages, "finish": lines, "wide": len(wide), "narrow": len(narrow)}


def _stage_lines(stage: Stage, variables: dict[str, str], prefix: str) -> tuple[list[str], list[str]]:
    sources = list(stage.sources)
    own = _elements(sources, "(int32_t)sources[{}]") | _elements(list(map(origin_of, sources)), "(int32_t)origins[{}]")
    mix = [Assignment(f"sources[{at}] = (uint16_t)", value) for at, value in enumerate(stage.sources.values())]
    step = [Assignment(f"{variables[cell.name]} = ", value, cell) for cell, value in stage.updates.items()]
    return statements(mix, variables, prefix), statements(step, variables | own, prefix)


def _with_near_pointers(lines: list[str], prefix: str) -> list[str]:
    """The lines walk through the state, so one pointer after another can lie near to what they need."""
    declared: set[int] = set()
    result = []

    def near(match: re.Match[str]) -> str:
        part, index = divmod(int(match[1]), NEAR_CELLS)
        if part not in declared:
            declared.add(part)
            result.append(f"int32_t *near{part} = window->narrow + {part * NEAR_CELLS};")
            result.append(f"{prefix.upper()}_HOLD(near{part});")
        return f"near{part}[{index}]"

    for line in lines:
        result.append(re.sub(r"window->narrow\[(\d+)\]", near, line))
    return result


def _elements(variables: Sequence[Whole], form: str) -> dict[str, str]:
    return {variable.name: form.format(index) for index, variable in enumerate(variables)}
