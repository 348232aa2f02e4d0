"""Figures, times and tables as plain text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from neat_core.names import listed

if TYPE_CHECKING:
    from neat_core.evaluation.every_window import EveryWindow


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def words(key: str) -> str:
    return key.replace("_", " ")


def figures(by_name: Mapping[str, float | None]) -> str:
    return ", ".join(f"{words(name)} {value:z.4f}" for name, value in by_name.items() if value is not None)


def warnings_in(notes: Iterable[str]) -> list[str]:
    """The notes that bear on whether a score can be trusted. They stand beside it wherever it is shown."""
    return [note for note in notes if note.startswith("Warning")]


def every_window_words(found: EveryWindow | None) -> Iterator[str]:
    """Nothing where the score on windows of one label already tells all."""
    if found and found["mixed_rows"]:
        yield (
            f"On every window, with the {found['mixed_rows']:,} in which the label changes, the balanced accuracy is "
            f"{found['balanced_accuracy']:.3f}."
        )
    if found and (missed := found["episodes_without_pure_window"]):
        counts = (f"{name} ({count:,} of {found['episodes'][name]:,})" for name, count in missed.items())
        yield f"Episodes too short to have a window of their own: {listed(counts)}."


def text_table(rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    cells = [[cell_text(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *figures in cells:
        yield "  ".join(["", name.ljust(widths[0]), *map(str.rjust, figures, widths[1:], strict=False)])


def cell_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1e6 else f"{value:.3g}"  # errors have any unit
    text = "-" if value is None else str(value)
    return text if text.isprintable() else repr(text)  # a label must not steer the terminal
