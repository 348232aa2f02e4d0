"""Judging from their paths whether each file is another subject."""

import json
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import takewhile

from jobs.tables.name_parts import Place, below_common_folder, varying_places, without_suffix
from jobs.tables.offers import patterns_for
from jobs.tables.patterns import fields_of
from neat_core.errors import InputError
from neat_core.names import listed

LIKELIEST_FIRST = ("subject", "word", "code", "number")


def check_files_are_subjects(
    files: Sequence[str], sources: Sequence[str], read_labels: Callable[[], Sequence[str] | None]
) -> None:
    """Refuse names that repeat a part which could be a person, and names of days or trials.

    `sources` are the user's patterns. `read_labels` gives each file's label, if each has only one.
    """
    folder, names = below_common_folder(files)
    fields = fields_of(files[0], sources)
    places = varying_places(list(map(without_suffix, names)))
    if _is_each_another(places, fields):
        return
    labels = read_labels()
    if labels and len(set(labels)) == len(files) and not any(place.kind == "subject" for place in places):
        return  # a file for each class, which the split will not hold out
    places = [place for place in places if not _gives_label(place, labels)]
    if _is_each_another(places, fields):
        return
    repeated = _repeated(places)
    cause = f"Nothing says whose the files are ({listed(names, most=2, width=200)})"
    offers = []
    if repeated:
        cause = f"The files {listed(_sharing(repeated[0], names), most=2, width=200)} may be of one subject"
        for place in repeated[: 1 if repeated[0].kind == "subject" else 2]:
            if patterns := patterns_for(place, folder, names, sources):
                offers.append(_offer(place, patterns))
    advice = " ".join(offers) or "If the paths name the subject, write {subject} there in data.files."
    raise InputError(
        f"{cause}, and one subject must not be both trained and tested on. {advice} If a column names the subject, set "
        "data.subject. If each file is another subject, add --set data.subjects=files. If there are no subjects, that "
        "setting holds out whole files, and --set data.subjects=none holds out rows."
    )


def _offer(place: Place, patterns: Sequence[str]) -> str:
    subjects = listed(dict.fromkeys(part[0] for part in place.parts if part), most=3)
    setting = f"data.files={patterns[0] if len(patterns) == 1 else json.dumps(patterns, ensure_ascii=False)}"
    return f"If the subjects are {subjects}, add --set {shlex.quote(setting)}."


def _repeated(places: Sequence[Place]) -> list[Place]:
    """The places that could name a subject who has several files, the likeliest first."""

    def rank(place: Place) -> tuple[bool, int, bool, int]:
        is_accidental = min(Counter(place.values).values()) == 1  # as equal minutes are
        return not all(place.values), LIKELIEST_FIRST.index(place.kind), is_accidental, -place.distinct

    return sorted((place for place in places if not place.is_unique and place.kind in LIKELIEST_FIRST), key=rank)


def _is_each_another(places: Sequence[Place], fields: Collection[str]) -> bool:
    repeated = _repeated(places)
    unique = {place.kind for place in places if place.is_unique}
    if any(place.kind == "subject" for place in repeated):
        return False
    if unique & {"subject", "word"}:
        return True
    if "code" in unique:
        return not _has_many_small_groups(places)
    if "recording" in fields:  # the user has said what the numbers are
        return all(place.kind == "number" for place in repeated)
    return not repeated and bool(unique & {"number", "group"})


def _has_many_small_groups(places: Sequence[Place]) -> bool:
    """Before the files' own codes, a few large groups are sites, as in london/V117. Many small ones are people."""
    leading = _repeated(list(takewhile(lambda place: not place.is_unique, places)))
    return any(place.distinct > 4 and 2 * place.distinct <= len(place.values) <= place.distinct**2 for place in leading)


def _gives_label(place: Place, labels: Sequence[str] | None) -> bool:
    if labels is None or place.kind == "subject" or place.is_unique:
        return False
    return len(set(zip(place.values, labels, strict=True))) == place.distinct == len(set(labels))


def _sharing(place: Place, names: Sequence[str]) -> list[str]:
    first: dict[str, str] = {}
    for value, name in zip(place.values, names, strict=True):
        if value in first:
            return [first[value], name]
        first[value] = name
    return list(names[:2])
