"""Guessing how files of one kind are laid out: their columns, and where labels and subjects are named."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jobs.inspection import columns, fields
from jobs.inspection.draft import Draft
from jobs.inspection.paths import Part, Paths
from jobs.inspection.survey import read_anyhow
from jobs.tables import subject_column
from jobs.tables.file_names import check_files_are_subjects
from jobs.tables.name_parts import without_suffix
from jobs.tables.samples import request_for
from jobs.tables.subjects import file_labels
from neat_core.data.clocks import possible_clocks
from neat_core.errors import InputError
from neat_core.names import listed, shown

_BOTH_SIDES = "No subject may be both trained and tested on."


class LayoutGuess:
    """Reads all the files. Each step adds to the draft, and gives parts of the paths their `fields`."""

    def __init__(self, draft: Draft, files: Sequence[Path], paths: Paths | None, sensor: Part | None) -> None:
        """Without `paths`, the user's pattern has said what they mean."""
        self.fields: dict[str, Part] = {"sensor": sensor} if sensor else {}
        self._draft, self._paths = draft, paths
        self._data = draft.job().data
        self.sheets, needed = read_anyhow(files, replace(request_for(draft.job()), only=None))
        self.has_header = "columns" not in needed
        self._discrete = columns.discrete_columns(self.sheets)
        self._label: columns.Discrete | None = None
        if need := needed.get("drop_bad_lines"):
            count, first, *_ = str(need).split("\n")
            draft.guess(need.key, need.value, f"lines that are no rows are a logger's faults. {count} {first.strip()}")
        if need := needed.get("variables"):
            draft.guess(need.key, need.value, "variables whose names differ only in a number are one channel.")

    @property
    def _free_parts(self) -> list[Part]:
        parts = self._paths.parts if self._paths else []
        return [part for part in parts if not any(part is taken for taken in self.fields.values())]

    def guess_label(self) -> None:
        last = [name for name in self.sheets[0].names if name not in self.sheets[0].fields][-1]
        named = columns.named_label(self._discrete, last)
        subjects = [each.name for each in subject_column.candidates(self.sheets, ())]
        has_other_columns = len(self.sheets[0].names) > 1 + len(possible_clocks(self.sheets[0], ()))
        likely = columns.likely_label(self._discrete, last, subjects) if has_other_columns else None
        part = fields.label_part(self._free_parts)
        if self._data.targets:
            self._label = next((each for each in self._discrete if each.name in self._target_columns()), None)
            is_absent = not any(sheet.find(self._data.targets[0]) for sheet in self.sheets)
            if part and self.has_header and is_absent and self._data.targets == ("label",):
                self.fields["label"] = part
            elif is_absent and not self.has_header:
                self._label = likely
        elif self._draft.job().task == "regression":
            self._draft.ask("target", None, "the column of numbers to predict.")
        elif part and not named and not (likely and self._beats(likely, part)):
            self.fields["label"] = part
        elif label := named or likely:
            self._label = label
            name = label.name if self.has_header else "label"
            self._draft.guess("target", name, f"this column is to be predicted. It holds {listed(label.values, 4)}.")
        else:
            question = "the column to predict. Or write {label} into the pattern, or give data.annotations."
            self._draft.ask("target", None, question)

    def _target_columns(self) -> list[str | None]:
        return list(map(self.sheets[0].find, self._data.targets))

    def _beats(self, column: columns.Discrete, part: Part) -> bool:
        """A word that only one file has is more often a person's name than a class."""
        is_unique = part.distinct == len(part.values)
        return is_unique or (column.changes_within_files and (column.is_text or not self.has_header))

    def name_columns(self) -> None:
        if self.has_header:
            return
        sheet = max(self.sheets, key=len)
        roles = {self._label.name: (*self._data.targets, "label")[0]} if self._label else {}
        if clock := columns.unnamed_clock(sheet, [column.name for column in self._discrete]):
            roles[clock] = self._data.time or "time"
        names = columns.in_ranges([roles.get(name, name) for name in sheet.names if name not in sheet.fields])
        rising = f" {roles[clock]} rises as a clock does." if clock else ""
        self._draft.guess("columns", names, f"the files have no header, so these names are made up.{rising}")

    def guess_subject(self) -> None:
        """What is not sure is left to fill in, unless nothing in the paths repeats and training would accept them."""
        if self._data.subject or self._data.subjects != "auto":
            return
        labels = self._file_labels()
        ranked = fields.subject_parts(self._free_parts, labels)
        is_sure = bool(ranked) and fields.is_surely_subject(ranked)
        if self._is_in_a_column(is_sure):
            return
        chosen = self._one_for_each_recording()
        repeated = [part for part in ranked if len({part.values[index] for index in chosen}) < len(chosen)]
        is_named_twice = any(part.kind != "number" or part == ranked[0] for part in repeated)
        refusal = None if is_sure else self._refusal_of_files(chosen, labels)
        if refusal or (is_named_twice and not is_sure):
            self._ask_about_paths(ranked, refusal)
        elif ranked:
            self.fields["subject"] = ranked[0]

    def _is_in_a_column(self, has_sure_part: bool) -> bool:
        """Whether training finds the column by itself, or the user is asked about one."""
        roles = [*self._data.targets, *([self._label.name] if self._label else [])]
        found = subject_column.candidates(self.sheets, roles)
        try:
            if subject_column.choose(found, self.sheets, self._data):
                return True
        except InputError:
            doubtful = next((each for each in found if len(each.ids) > 1), found[0])
            self._ask_about_column(doubtful.name, doubtful.ids)
            return True
        lasting = next((each for each in self._discrete if each.has_long_runs and each.name not in roles), None)
        if has_sure_part or not lasting:
            return False
        if self.has_header:
            self._draft.mention("subject", lasting.name, f"if it names the subjects ({listed(lasting.values, 4)}).")
            return False
        self._ask_about_column(lasting.name, lasting.values)
        return True

    def _ask_about_column(self, name: str, values: Sequence[str]) -> None:
        question = (
            f"{shown(name)}, if that column names the subjects ({listed(values, 4)}). If the paths do, write "
            f"{{subject}} there and remove this line; else write `subjects: files` or `subjects: none`. {_BOTH_SIDES}"
        )
        self._draft.ask("subject", name, question)

    def _one_for_each_recording(self) -> list[int]:
        """Indices of sheets: those of one sensor, and of one format where a file is there in two."""
        sensor = self.fields.get("sensor")
        sensors = sensor.values if sensor else [sheet.fields.get(self._data.join or "sensor") for sheet in self.sheets]
        stems = [without_suffix(sheet.source) for sheet in self.sheets]
        return list({stem: index for index, stem in enumerate(stems) if sensors[index] == sensors[0]}.values())

    def _refusal_of_files(self, chosen: Sequence[int], labels: Sequence[str] | None) -> str | None:
        """Why training would not take each file for another subject."""
        files = [self.sheets[index].source for index in chosen]
        try:
            if len(files) > 1:
                check_files_are_subjects(files, self._data.files, lambda: labels and [labels[at] for at in chosen])
        except InputError as error:
            return str(error)
        return None

    def _file_labels(self) -> Sequence[str] | None:
        if part := self.fields.get("label"):
            return part.values
        return file_labels(self.sheets, [self._label.name] if self._label else self._data.targets)

    def _ask_about_paths(self, ranked: Sequence[Part], refusal: str | None) -> None:
        if ranked and self._paths:
            self.fields["subject"] = ranked[0]
            others = f", perhaps to {self._paths.examples(ranked[1])}" if ranked[1:] else ""
            question = (
                f"auto, if {self._paths.examples(ranked[0])} are the subjects. If not, first move {{subject}} in the "
                f"pattern{others}. {_BOTH_SIDES}"
            )
            self._draft.ask("subjects", "auto", question)
        else:
            self._draft.ask("subjects", "files", f"files, none, or auto once the subject is named. {refusal}")

    def guess_recording(self) -> None:
        """Partners are known by equal fields, so every part that tells recordings apart needs one."""
        parts = fields.distinguishing(self._free_parts, self.fields.values(), len(self.sheets))
        if not parts:  # a list of stretches may still go by it
            parts = [part for part in self._free_parts if part.kind == "occasion" and part.before]
        names = ["recording", *(f"part{number}" for number in range(2, len(parts) + 1))]
        self.fields |= dict(zip(names, parts, strict=False))
        if names[1:]:
            self._draft.guess("ignore", [*self._data.ignore, *names[1:]], "these fields only tell recordings apart.")
