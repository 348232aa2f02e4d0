"""A model's answers as a table: the same from the command line and from Python."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Final, NamedTuple

import numpy as np
import pyarrow as pa

from neat_core.data.clocks import read_clock
from neat_core.data.dataset import Target
from neat_core.data.dates import as_written
from neat_core.data.labels import read_labels
from neat_core.data.reading import Reading, Recipe
from neat_core.data.recipes import Windows
from neat_core.data.sheet import Sheet
from neat_core.data.stacked import joined_text
from neat_core.data.timeline import Timeline
from neat_core.data.tracks import Timed, Track
from neat_core.signals.labels import window_labels

UNKNOWN: Final = -1
Edges = tuple[Track, np.ndarray]  # a recording's first track, and (2, windows): the first and last sample of each


class Answers(NamedTuple):
    outputs: np.ndarray  # (rows, classes or targets), also for a row without an answer
    choices: np.ndarray  # (rows,) a class's position, or 0 for regression; or UNKNOWN
    novelty: np.ndarray | None = None  # float32 (rows,); None from a model without limits

    @classmethod
    def likeliest(cls, outputs: np.ndarray) -> Answers:
        return cls(outputs, outputs.argmax(axis=1))

    @classmethod
    def joined(cls, parts: Sequence[Answers]) -> Answers:
        novelties = [part.novelty for part in parts if part.novelty is not None]
        outputs, choices = np.vstack([part.outputs for part in parts]), np.hstack([part.choices for part in parts])
        return cls(outputs, choices, np.hstack(novelties) if len(novelties) == len(parts) else None)

    @property
    def is_unknown(self) -> np.ndarray:
        return self.choices == UNKNOWN

    def take(self, rows: np.ndarray | slice) -> Answers:
        return Answers(self.outputs[rows], self.choices[rows], None if self.novelty is None else self.novelty[rows])


def answer_table(target: Target, answers: Answers, places: Mapping[str, pa.Array]) -> pa.Table:
    if target.classes:
        columns = {"prediction": _texts(answers.choices, target.classes)}
        columns |= {f"p_{name}": own for name, own in zip(target.classes, answers.outputs.T, strict=True)}
    else:
        names = [f"prediction_{name}" for name in target.columns] if len(target.columns) > 1 else ["prediction"]
        values = (pa.array(own, mask=answers.is_unknown) for own in answers.outputs.T)
        columns = dict(zip(names, values, strict=True))
    columns |= {name: column for name, column in places.items() if name not in columns}
    if answers.novelty is not None:
        columns["novelty"] = answers.novelty
    return pa.table(columns)


def window_places(
    windows: Windows, target: Target, recipe: Recipe, reading: Reading, files: Sequence[str] = ()
) -> dict[str, pa.Array]:
    """Where and when each window lies, whose it is, and its true label, as far as the sheets tell."""
    timeline, starts, settings = windows
    sheets = timeline.sheets
    by_sheet = [list(own) for _, own in groupby(_edges(windows), key=lambda edges: edges[0].source.sheet)]
    rows = [_row_numbers(track, edges, reading) for own in by_sheet for track, edges in own]
    first_rows, last_rows = np.hstack([np.empty((2, 0), np.int64), *rows])
    places = {"first_row": pa.array(first_rows), "last_row": pa.array(last_rows)}
    if len(files) > 1:
        position = {sheet: index for index, sheet in enumerate(sheets)}
        owners = np.array([position[recording.tracks[0].source.sheet] for recording in timeline.recordings])
        places["file"] = pa.array(files).take(owners[timeline.bounds.searchsorted(starts, side="right") - 1])
    if by_sheet and any(source.clock or source.per_second for source in timeline.sources):
        starts_and_ends = zip(*map(_times, by_sheet), strict=True)
        places |= dict(zip(("start", "end"), map(_concatenated, starts_and_ends), strict=True))
    for role, name in ("subject", recipe.subject or "subject"), ("recording", settings.recording or "recording"):
        if any(sheet.find(name) for sheet in sheets):
            codes, names = joined_text(with_column(sheets, name), name)
            places[role] = _texts(timeline.nearest(codes)[starts], names)
    label = target.columns[0]
    if target.kind == "label" and any(sheet.find(label) for sheet in sheets):
        codes, names = read_labels(with_column(sheets, label), label, reading)
        labels = window_labels(timeline.nearest(codes), starts, settings.size, settings.label)
        places["label" if label in (*places, "novelty") else label] = _texts(labels, names)
    return places


def with_column(sheets: Sequence[Sheet], name: str) -> list[Sheet]:
    """The sheets, with an empty column of this name in those that lack it."""
    return [each if each.find(name) else each.with_columns({name: pa.nulls(len(each), pa.string())}) for each in sheets]


def _edges(windows: Windows) -> Iterator[Edges]:
    timeline: Timeline = windows.timeline
    owned = pairwise(windows.starts.searchsorted(timeline.bounds))
    for recording, first, (low, high) in zip(timeline.recordings, timeline.bounds, owned, strict=False):
        if low < high:
            yield recording.tracks[0], windows.starts[low:high] - first + np.array([[0], [windows.settings.size - 1]])


def _row_numbers(track: Track, samples: np.ndarray, reading: Reading) -> np.ndarray:
    """A row of units is no data row, as in annotations, unless data.skip_rows counts it as one."""
    sheet = track.source.sheet
    uncounted = 0 if 1 in reading.skip_rows else sheet.unit_rows
    return sheet.row_numbers(track.rows(samples)) - uncounted


def _times(recordings: Sequence[Edges]) -> list[pa.Array]:
    """The starts and the ends in one sheet: its own stamps, unless the samples lie between them."""
    source: Timed = recordings[0][0].source
    if source.clock and not any(track.is_resampled for track, _ in recordings):
        rows = np.hstack([track.rows(edges) for track, edges in recordings])
        column = source.sheet.column(source.clock)
        if pa.types.is_integer(column.type) and not column.null_count:
            return [column.take(own).combine_chunks().cast(pa.int64()) for own in rows]  # a float loses nanoseconds
        times = read_clock(source.sheet, source.clock).stamps[rows]
    else:
        seconds = np.hstack([track.times(edges) for track, edges in recordings])
        per_second = (source.per_second or 1) if source.clock else (1 if source.per_second else np.nan)
        digits = 6 - round(np.log10(per_second)) if per_second > 1 else 6  # beyond microseconds lies rounding noise
        times = np.round(seconds * per_second, digits)
    return [as_written(own, source.form) for own in times]


def _concatenated(parts: Sequence[pa.Array]) -> pa.Array:
    kinds = {part.type for part in parts}
    if len(kinds) > 1:
        common = pa.float64() if kinds == {pa.int64(), pa.float64()} else pa.string()
        parts = [part.cast(common, safe=False) for part in parts]
    return pa.concat_arrays(parts)


def _texts(codes: np.ndarray, names: Sequence[str]) -> pa.Array:
    return pa.array(names, pa.string()).take(pa.array(codes, mask=codes < 0))
