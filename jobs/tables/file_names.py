"""Judging from their paths whether each file is another subject, and offering the pattern if not."""

import glob
import json
import os
import re
import shlex
from collections.abc import Callable, Collection, Sequence

from jobs.tables.name_parts import Place, below_common_folder, varying_places, without_suffix
from jobs.tables.patterns import fields_of
from neat_core.data.subjects import subject_key
from neat_core.errors import InputError
from neat_core.names import listed

_LIKELIEST_FIRST = ("subject", "word", "code", "number")
_MOST_PATTERNS = 6
_CHECKED_FILES = 500


def check_files_are_subjects(
    files: Sequence[str], read_labels: Callable[[], Sequence[str] | None], fields: Collection[str]
) -> None:
    """Refuse names that repeat a part which could be a person, and names of days or trials.

    `read_labels` gives each file's label, if each has only one. `fields` are those of the user's pattern.
    """
    folder, names = below_common_folder(files)
    stems = list(map(without_suffix, names))
    places = varying_places(stems)
    if _is_each_another(places, fields):
        return
    labels = read_labels()
    if labels and len(set(labels)) == len(files) and not any(place.kind == "subject" for place in places):
        return  # a file for each class, which the split will not hold out
    places = [place for place in places if not _gives_label(place, labels)]
    if _is_each_another(places, fields):
        return
    if repeated := _repeated(places):
        twins = _sharing(repeated[0], names)
        cause = f"The files {listed(twins, most=2, width=200)} may be of one subject"
        patterns = [] if fields else _patterns(folder, names, repeated[0])  # a new pattern would lose the fields
    else:
        cause, patterns = f"Nothing says whose the files are ({listed(names, most=2, width=200)})", []
    setting = f"data.files={patterns[0] if len(patterns) == 1 else json.dumps(patterns, ensure_ascii=False)}"
    advice = (
        f"If so, add --set {shlex.quote(setting)} and check that {{subject}} stands where the names give the subject."
        if patterns
        else "If the paths name the subject, write {subject} there in data.files; if a column does, set data.subject."
    )
    raise InputError(
        f"{cause}, and one subject must not be both trained and tested on. {advice} If each file is another subject, "
        "or whole files may be held out as if it were, add --set data.subjects=files. If there are no subjects, add "
        "--set data.subjects=none."
    )


def _repeated(places: Sequence[Place]) -> list[Place]:
    """The places that could name a subject who has several files, the likeliest first."""
    found = [place for place in places if not place.is_unique and place.kind in _LIKELIEST_FIRST]
    return sorted(found, key=lambda place: (not all(place.values), _LIKELIEST_FIRST.index(place.kind), -place.distinct))


def _is_each_another(places: Sequence[Place], fields: Collection[str]) -> bool:
    repeated = _repeated(places)
    unique = {place.kind for place in places if place.is_unique}
    if any(place.kind == "subject" for place in repeated):
        return False
    if unique & {"subject", "word", "code"}:
        return True
    if "recording" in fields:  # the user has said what the numbers are
        return all(place.kind == "number" for place in repeated)
    return not repeated and bool(unique & {"number", "group"})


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


def _patterns(folder: str, names: Sequence[str], place: Place) -> list[str]:
    """Patterns with {subject} at the place, or none if they would not tell the files apart as it does."""
    parts = [part for part in place.parts if part]
    if len(parts) < len(names):
        return []
    tails = {_pattern(name, part) for name, part in zip(names, parts, strict=True)}
    patterns = [f"{folder}/{tail}" for tail in sorted(tails, key=lambda tail: (-len(tail), tail))]
    if len(patterns) > _MOST_PATTERNS:
        return []
    found = [fields_of(f"{folder}/{name}", patterns).get("subject") for name in names[:_CHECKED_FILES]]
    pairs = {(subject and subject_key(subject), value) for subject, value in zip(found, place.values, strict=False)}
    is_faithful = all(found) and len(pairs) == len(dict(pairs)) == len(set(place.values[:_CHECKED_FILES]))
    return patterns if is_faithful else []


def _pattern(name: str, part: re.Match[str]) -> str:
    stem = without_suffix(name)
    before, after = stem[: part.start()], stem[part.end() :]
    # The field takes in the letters before a number, as in p01, unless no separator would show where it starts or ends.
    start = re.fullmatch(r"(.*[\W_]|)([^\W\d_]*)", before, re.DOTALL)
    glued = re.match(r"[^\W\d_]+|\d+|", after)
    if start and not after[:1].isalnum():
        before = start[1]
    kept = re.search(r"[^\W\d_]*$", before)
    head, tail = (kept[0] if kept else ""), (glued[0] if glued and not glued[0].isdigit() else "")
    rest = re.sub(rf"(?<=[^{os.sep}])[^{os.sep}]+", "*", _blurred(after.removeprefix(tail)))
    ending = re.sub(r"\*+", "*", rest) + glob.escape(name[len(stem) :])
    return f"{_blurred(before.removesuffix(head))}{head}{{subject}}{tail}{ending}"


def _blurred(text: str) -> str:
    """With a star for each word or number."""
    return re.sub(r"[^\W_]+", "*", re.sub(r"[*?\[{]", "?", text))
