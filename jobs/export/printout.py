"""What `export` says about what it has written."""

from jobs.export import c
from jobs.export.source import remembered_slots
from neat_core.integer.costs import cost_of
from neat_core.integer.program import Program
from neat_core.model.model import Model


def float_lines(model: Model) -> list[str]:
    cost = c.cost(model)
    lines = [
        f"{cost.weight_bytes:,} bytes of weights, {cost.multiplications:,} multiplications a prediction, "
        f"{cost.stack_bytes:,} bytes of working memory on the stack."
    ]
    if model.recurrent:
        return [*lines, f"Its state takes another {4 * len(remembered_slots(model)):,} bytes for each episode."]
    if model.recipe.features:
        lines.append(f"These include the features, whose tables take another {cost.table_bytes:,} bytes.")
    elif model.recipe.windows:
        lines.append("These leave out the window's statistics.")
    if model.recipe.windows:
        lines.append(
            f"Your arrays for a window, its features and the answers take {cost.buffer_bytes:,} bytes, "
            f"which makes {cost.buffer_bytes + cost.stack_bytes:,} bytes of RAM, besides the stack frames of calls."
        )
    return [*lines, "For a small chip add --integer, which also prints the flash and RAM of the whole program."]


def integer_lines(program: Program) -> list[str]:
    flash, ram, operations = cost_of(program)
    lines = [
        f"On a Cortex-M0, with start-up code and stack: {flash:,} bytes of flash, {ram:,} bytes of RAM, "
        f"{operations:,} operations a {'window' if program.windows else 'row'}."
    ]
    if scaled := sum(not conversion.is_identity for conversion in program.read.values()):
        kind = "channels" if program.windows else "columns"
        lines.append(f"{scaled:,} of the {kind} must be scaled to whole numbers. The header's first comment says how.")
    return [*lines, "`evaluate --integer` gives its exact score."]
