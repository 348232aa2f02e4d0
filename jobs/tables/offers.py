"""Writing the pattern that puts {subject} at one place of the files' paths."""

import glob
import os
import re
from collections.abc import Iterator, Sequence

from jobs.tables.name_parts import Place, without_suffix
from jobs.tables.patterns import fields_of
from neat_core.data.subjects import subject_key

_MOST_PATTERNS = 6
_CHECKED_FILES = 500
_SHAPES = "{subject}", "{subject}_*", "*_{subject}", "*_{subject}_*"


def patterns_for(place: Place, folder: str, names: Sequence[str], sources: Sequence[str]) -> list[str]:
    """Patterns that tell the files in the folder apart as the place does, and keep the fields of `sources`; or none."""
    parts = [part for part in place.parts if part]
    if len(parts) < len(names):
        return []
    files = [f"{folder}/{name}" for name in names[:_CHECKED_FILES]]
    tails = {_pattern(name, part) for name, part in zip(names, parts, strict=True)}
    new = [f"{folder}/{tail}" for tail in sorted(tails, key=lambda tail: (-len(tail), tail))]
    tries = _with_subject(sources) if fields_of(files[0], sources) else [new]
    short = (patterns for patterns in tries if len(patterns) <= _MOST_PATTERNS)
    return next((patterns for patterns in short if _is_faithful(patterns, files, place, sources)), [])


def _with_subject(sources: Sequence[str]) -> Iterator[list[str]]:
    """The user's one pattern with {subject} in place of a star, or of a part of one."""
    for star in re.finditer(r"\*", sources[0] if len(sources) == 1 else ""):
        for shape in dict.fromkeys(shape.replace("_", separator) for shape in _SHAPES for separator in "_-. "):
            yield [sources[0][: star.start()] + shape + sources[0][star.end() :]]


def _is_faithful(patterns: Sequence[str], files: Sequence[str], place: Place, sources: Sequence[str]) -> bool:
    pairs = set()
    for file, value in zip(files, place.values, strict=False):
        fields = fields_of(file, patterns)
        subject = fields.pop("subject", None)
        if subject is None or fields != fields_of(file, sources):
            return False
        pairs.add((subject_key(subject), value))
    return len(pairs) == len(dict(pairs)) == len(set(place.values[: len(files)]))


def _pattern(name: str, part: re.Match[str]) -> str:
    stem = without_suffix(name)
    before, after = stem[: part.start()], stem[part.end() :]
    # The field takes in the letters before a number, as in p01, unless no separator would show where it starts or ends.
    start = re.fullmatch(r"(.*[\W_]|)([^\W\d_]*)", before, re.DOTALL)
    glued = re.match(r"[^\W\d_]+", after)
    if start and not after[:1].isalnum():
        before = start[1]
    kept = re.search(r"[^\W\d_]*$", before)
    head = kept[0] if kept else ""
    tail = glued[0] if glued else ""
    rest = re.sub(rf"(?<=[^{os.sep}])[^{os.sep}]+", "*", _blurred(after.removeprefix(tail)))
    ending = re.sub(r"\*+", "*", rest) + glob.escape(name[len(stem) :])
    digit = "[0-9]" if after[:1].isdigit() else ""
    return f"{_blurred(before.removesuffix(head))}{head}{{subject}}{tail}{digit}{ending}"


def _blurred(text: str) -> str:
    """With a star for each word or number."""
    return re.sub(r"[^\W_]+", "*", re.sub(r"[*?\[{]", "?", text))
