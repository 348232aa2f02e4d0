"""Finding a model's annotations again, beside files that may have moved."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from jobs.tables import patterns
from jobs.tables.annotations import annotated
from neat_core.data.reading import Annotations, Reading, Recipe
from neat_core.data.sheet import Sheet

_MOST_LEVELS = 4  # of folders above a file, in which its annotations are looked for
_MOST_NAMES = 3  # in a stored path: more would tell of the machine


def portable(annotations: Annotations, files: Sequence[str]) -> Annotations:
    """With paths from the nearest folder above the data files."""
    folder = os.path.commonpath([Path(file).absolute().parent for file in files])

    def tail(path: str) -> str:
        return "/".join([name for name in Path(os.path.relpath(path, folder)).parts if name != ".."][-_MOST_NAMES:])

    names = annotations.names and tail(annotations.names)
    return annotations.model_copy(update={"file": tail(annotations.file), "names": names})


def located(stored: Annotations | None, files: Iterable[Path]) -> dict[Path, Annotations]:
    """For each of the files' folders that has some, the nearest annotations of the stored name."""
    found = {}
    for folder in {file.parent for file in files} if stored else ():
        if stored and (file := _nearest(stored.file, folder)):
            names = stored.names and (_nearest(stored.names, folder) or str(Path(file).parent / stored.names))
            found[folder] = stored.model_copy(update={"file": file, "names": names})
    return found


def annotated_like(recipe: Recipe, sheets: list[Sheet], label: str, reading: Reading) -> tuple[list[Sheet], list[str]]:
    """Sheets without labels get those of the annotations that lie where the model's lay, if these name them."""
    bare = {sheet: Path(sheet.source) for sheet in sheets if not sheet.find(label)}
    by_folder = located(recipe.reading.annotations, bare.values())
    by_place: dict[Annotations, list[Sheet]] = {}
    for sheet, path in bare.items():
        if path.parent in by_folder:
            by_place.setdefault(by_folder[path.parent], []).append(sheet)
    labelled: dict[Sheet, Sheet] = {}
    notes = []
    for found, own in by_place.items():
        results, remarks = annotated(own, found, label, reading, recipe, must_name_files=True)
        labelled |= zip(own, results, strict=True)
        notes += [f"Read the labels from {found.file}, as in training.", *remarks]
    return [labelled.get(sheet, sheet) for sheet in sheets], notes


def _nearest(tail: str, folder: Path) -> str | None:
    above = (folder.absolute(), *folder.absolute().parents[:_MOST_LEVELS])
    return next((str(each / tail) for each in above if patterns.matches(each / tail)), None)
