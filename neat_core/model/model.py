"""A trained model: its preprocessing and its networks. It is all that prediction needs."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from neat_core.data.answers import UNKNOWN, Answers, answer_table, window_places
from neat_core.data.cases import is_cases, observe_cases
from neat_core.data.dataset import Column, Features, Target
from neat_core.data.encoding import Encoding
from neat_core.data.events import event_table
from neat_core.data.extremes import Extremes
from neat_core.data.observed import Observed, Seen
from neat_core.data.reading import Recipe
from neat_core.data.recipes import Windows, gap_markers, observe, window_features, windows_for
from neat_core.data.sheet import Sheet
from neat_core.data.tiles import TargetScale, tiled
from neat_core.errors import InputError
from neat_core.files import refuse_file_of_run, refuse_other_kind, write_atomically
from neat_core.genome.arrays import Genome, Population
from neat_core.model.decision import Calibration, Decision, smoothed
from neat_core.model.drawing import draw
from neat_core.model.faults import Faults, fault_notes, faults_in
from neat_core.model.file import MAX_BYTES, ModelFile, holds_model
from neat_core.model.novelty import Novelty
from neat_core.network.loss import TARGET_KINDS
from neat_core.network.scoring import Rows, summed_answers
from neat_core.simd.lanes import WIDTH

CELLS_AT_ONCE = 2**19  # a batch of encoded rows then stays in the CPU's cache


@dataclass(frozen=True, eq=False)
class Model:
    target: Target
    encoding: Encoding  # has only the inputs that some network reads
    networks: tuple[Genome, ...]  # an ensemble averages their answers; every link is enabled
    target_scale: TargetScale
    recipe: Recipe = field(default_factory=Recipe)
    novelty: Novelty | None = None  # without it, every row gets an answer
    decision: Decision = field(default_factory=Decision)
    calibration: Calibration | None = None
    recurrent: bool = False  # only then may its one network have delayed links and time constants

    @classmethod
    def of(
        cls, members: Population, target: Target, encoding: Encoding, target_scale: TargetScale, recipe: Recipe
    ) -> Model:
        """Keep of some genomes only what prediction needs."""
        enabled = members.links[members.links["enabled"]]
        used = np.unique(enabled["source"][enabled["source"] < members.inputs])
        used = used if len(used) else np.zeros(1, np.int32)  # a model has an input, even if its answer is constant
        networks = []
        for index in range(members.size):
            links, nodes, inputs, outputs = members.genome(index)
            links = links[links["enabled"]]
            slots = np.concatenate([used, inputs + np.arange(len(nodes))])
            links["source"], links["target"] = slots.searchsorted(links["source"]), slots.searchsorted(links["target"])
            networks.append(Genome(links, nodes.copy(), len(used), outputs))
        encoding = encoding.only(used.tolist())
        if recipe.features:
            encoding = encoding.without_unused_numbers()
            computed = recipe.features.only([column.name for column in encoding.columns])
            recipe = recipe.model_copy(update={"features": computed})
        return cls(target, encoding, tuple(networks), target_scale, recipe)

    @classmethod
    def load(cls, path: str | Path) -> Model:
        """Open a model file, or the model of a run folder."""
        file = Path(path) / "model.json" if Path(path).is_dir() else Path(path)
        try:
            if file.stat().st_size > MAX_BYTES:
                raise InputError(f"larger than the limit for a model, {MAX_BYTES:,} bytes.")
            return cls.from_json(file.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read the model {file}: {error.strerror}.") from None
        except InputError as error:
            raise InputError(f"{file}: {error}") from None

    @classmethod
    def from_json(cls, text: str | bytes) -> Model:
        return cls(**ModelFile.parse(text).parts())

    def to_json(self) -> str:
        return ModelFile.of(**vars(self)).text()

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the model file. It replaces a file that is no model only with `force`, and never a run's own."""
        file = Path(path)
        refuse_file_of_run(file)
        if not force:
            refuse_other_kind(file, "a model", holds_model, override="force=True")
        write_atomically(file, self.to_json().encode())

    def _repr_svg_(self) -> str:
        return draw(self)

    _repr_html_ = _repr_svg_  # a notebook shows SVG as an image, in which nodes could not be pointed at

    @property
    def connections(self) -> int:
        return sum(len(network.links) for network in self.networks)

    @property
    def used_columns(self) -> tuple[Column, ...]:
        return self.encoding.used_columns

    @property
    def dtype(self) -> type[np.floating]:
        """Of the features, and of numeric answers. The networks themselves always work in float32."""
        return np.float64 if self.recipe.double else np.float32

    def refuse_memory(self, reason: str) -> None:
        if self.recurrent:
            raise InputError(
                f"{reason}, but this model is recurrent: it keeps a state from one call to the next. Step it with "
                "neat_core.Network.load, or export it in floating point, with --format c, python or onnx."
            )

    def outputs(self, features: Features, rows: np.ndarray | None = None) -> np.ndarray:
        """float32 (rows, classes) of probabilities, or for regression (rows, targets) of the model's `dtype`."""
        self.refuse_memory("A table's rows are answered each on its own")
        count = len(features) if rows is None else len(rows)
        answers = len(self.target.classes or self.target.columns)
        result = np.empty((count, answers), np.float32)
        batch = max(CELLS_AT_ONCE // len(self.encoding.inputs), 4096) // WIDTH * WIDTH
        for start in range(0, count, batch):
            part = slice(start, min(start + batch, count))
            inputs = self.encoding.each_input(features, part if rows is None else rows[part])
            tiles = tiled(inputs, len(self.encoding.inputs), part.stop - start)
            sums = summed_answers(self.networks, Rows(tiles, TARGET_KINDS.index(self.target.kind)))
            result[part] = sums.transpose(0, 2, 1).reshape(-1, answers)[: part.stop - start]
        result /= len(self.networks)
        centers, spreads = (np.array(numbers, self.dtype) for numbers in self.target_scale)
        return result * spreads + centers if len(centers) else result

    def answers(self, observed: Observed) -> Answers:
        """The outputs, and what becomes of them after the threshold, the limits and smoothing."""
        outputs = self.outputs(observed.features)
        classes = self.target.classes
        choices = self.decision.choices(outputs, classes) if classes else np.zeros(len(outputs), np.int64)
        novelty = self.novelty.of(observed.extremes) if self.novelty else None
        if self.novelty and self.novelty.refuses and novelty is not None:
            choices[novelty > 0.5] = UNKNOWN
        if observed.begins_recording is not None:
            choices = smoothed(choices, observed.begins_recording, self.decision.smoothing)
        return Answers(outputs, choices, novelty)

    def faults(self, observed: Observed, answers: Answers) -> list[Faults]:
        """What is wrong with the rows that got no answer, for `fault_notes`."""
        if self.novelty is None or not answers.is_unknown.any():
            return []
        return [faults_in(self.novelty, observed.extremes.take(answers.is_unknown))]

    def predict_proba(self, table: Any) -> np.ndarray:
        """The outputs for each row, or window, of an Arrow table, a data frame or a dict of columns.

        Windows that are already cut may be given as an array of cases × channels × time.
        """
        observed, _, notes = self.observe(table, for_novelty=False)
        _warn(notes)
        return self.outputs(observed.features)

    def predict_table(self, table: Any) -> pa.Table:
        """What the command `predict` writes: the answers and, for windows, their rows, times, subject and label."""
        seen = self.observe(table, with_places=True)
        return answer_table(self.target, self._answered(seen), seen.places)

    def predict(self, table: Any) -> np.ndarray:
        """A label for each row, or for regression its values. A row that it cannot judge gets "", or NaN."""
        answers = self._answered(self.observe(table))
        if self.target.classes:
            return np.array([*self.target.classes, ""])[answers.choices]
        return np.where(answers.is_unknown[:, None], np.nan, answers.outputs)

    def predict_events(self, table: Any) -> pa.Table:
        """What `predict --events` writes: a row for each unbroken run of windows with one answer."""
        seen = self.observe(table, with_places=True)
        return self.events(seen.observed, self._answered(seen), seen.places)

    def events(self, observed: Observed, answers: Answers, places: Mapping[str, pa.Array]) -> pa.Table:
        if observed.begins_recording is None or not self.target.classes:
            raise InputError("Events need a model of classes with data.windows, and recordings to apply it to.")
        return event_table(self.target.classes, self.decision.positive, answers, observed.begins_recording, places)

    def observe_signal(self, signal: Features, windows: Windows) -> Observed:
        size = windows.settings.size
        features = window_features(signal, self.used_columns, windows.starts, size, self.recipe.features)
        return Observed(features, Extremes.of_windows(signal.numbers(), windows.starts, size), windows.begins_recording)

    def observe(self, table: Any, for_novelty: bool = True, with_places: bool = False) -> Seen:
        if is_cases(table):
            return Seen(
                observe_cases(table, self.encoding.columns, self.used_columns, self.recipe, for_novelty), {}, []
            )
        sheets = self._sheets(table)
        windows, notes = windows_for(sheets, self.used_columns, self.recipe)
        places = (
            window_places(windows, self.target, self.recipe, self.recipe.reading) if windows and with_places else {}
        )
        observed, unseen = observe(sheets, self.used_columns, self.recipe, windows, self.observe_signal)
        return Seen(observed, places, notes + unseen)

    def _answered(self, seen: Seen) -> Answers:
        answers = self.answers(seen.observed)
        _warn(seen.notes + fault_notes(self.faults(seen.observed, answers), len(answers.choices), self.recipe), 4)
        return answers

    def _sheets(self, table: Any) -> list[Sheet]:
        if self.recipe.windows and hasattr(table, "iloc") and table.index.dtype.kind in "mM":
            clock = table.index.name or "time"
            table = table if clock in table else table.reset_index(names=clock)
        return [Sheet.in_memory(table, gap_markers(self.recipe, self.used_columns))]


def _warn(notes: list[str], depth: int = 3) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=depth)
