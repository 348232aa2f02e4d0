"""Writing the pattern that gives some parts of the paths a field, and checking what it really matches."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from jobs.inspection.paths import Part, Paths, Span
from jobs.tables.files import find_files
from jobs.tables.patterns import fields_of
from neat_core.data.subjects import subject_key
from neat_core.errors import InputError

# Lists of stretches know the recording exp01 as 1, so that field never takes in the letters before it.
_WITH_LETTERS = "subject", "label", "sensor"
# Which fields take in such letters, and whether a star for numbers is written [0-9]*:
_STYLES = (_WITH_LETTERS, False), (_WITH_LETTERS, True), (("label", "sensor"), True), ((), True)


class Pattern(NamedTuple):
    sources: list[str]  # one for each suffix
    values: dict[str, list[str]]  # what each field matches, for each file
    splits_subjects: bool  # a field matches as little as it can, which may give one subject two names
    misread_fields: int
    strays: list[Path]  # other files that it matches


def pattern_for(paths: Paths, fields: Mapping[str, Part], aside: Collection[Path] = ()) -> Pattern:
    """The plainest that matches what is meant. The reader leaves out the files set `aside`."""
    tried = []
    for with_letters, shows_digits in _STYLES:
        spans = {name: paths.whole(part) if name in with_letters else part.spans for name, part in fields.items()}
        pattern = _checked(_sources(paths, fields, spans, shows_digits), paths, fields, spans, aside)
        if not any(_faults(pattern)):
            return pattern
        tried.append(pattern)
    return min(tried, key=_faults)


def matched(sources: Sequence[str], aside: Collection[Path]) -> set[Path]:
    try:
        return set(find_files(sources, without=aside))
    except InputError:
        return set()


def _faults(pattern: Pattern) -> tuple[bool, int, int]:
    return pattern.splits_subjects, pattern.misread_fields, len(pattern.strays)


def _checked(
    sources: list[str],
    paths: Paths,
    fields: Mapping[str, Part],
    spans: Mapping[str, Sequence[Span]],
    aside: Collection[Path],
) -> Pattern:
    found = [fields_of(file, sources) for file in paths.files]
    values = {name: [own.get(name, "") for own in found] for name in fields}
    misread = [name for name, part in fields.items() if values[name] != paths.texts(part, spans[name])]
    splits = False
    if subject := fields.get("subject"):
        splits = len(set(zip(subject.values, map(subject_key, values["subject"]), strict=True))) > subject.distinct
    strays = sorted(matched(sources, aside).difference(paths.files))
    return Pattern(sources, values, splits, len(misread), strays)


def _sources(
    paths: Paths, fields: Mapping[str, Part], spans: Mapping[str, Sequence[Span]], shows_digits: bool
) -> list[str]:
    steps = []
    for level, names in enumerate(paths.levels):
        own = {name: spans[name] for name, part in fields.items() if part.level == level}
        steps.append(_step(names, own, shows_digits))
    if paths.is_ragged:
        steps.insert(-1, "**")
    return [f"{paths.folder}/{'/'.join(steps)}{_escaped(suffix)}" for suffix in paths.suffixes]


def _step(names: Sequence[str], fields: Mapping[str, Sequence[Span]], shows_digits: bool) -> str:
    """The pattern for the names of folders or files at one depth."""
    pattern, reached = "", [0] * len(names)
    for field, spans in sorted(fields.items(), key=lambda each: each[1][0]):
        gaps = [name[end:start] for name, end, (start, _) in zip(names, reached, spans, strict=True)]
        pattern += f"{_covering(gaps, shows_digits)}{{{field}}}"
        reached = [end for _, end in spans]
    return pattern + _covering([name[end:] for name, end in zip(names, reached, strict=True)], shows_digits)


def _covering(texts: Sequence[str], shows_digits: bool) -> str:
    """A pattern for all the texts: their common start and end, in whole words, with a star between."""
    if len(set(texts)) == 1:
        return _escaped(texts[0])
    tokens = [re.findall(r"\d+|[^\W\d_]+|.", text, re.DOTALL) for text in set(texts)]
    head = _common_start(tokens)
    tail = _common_start([own[len(head) :][::-1] for own in tokens])[::-1]
    middles = ("".join(own[len(head) : len(own) - len(tail)]) for own in tokens)
    digit = "[0-9]" if shows_digits and all(re.match("[0-9]", middle) for middle in middles) else ""
    return f"{_escaped(''.join(head))}{digit}*{_escaped(''.join(tail))}"


def _common_start(sequences: Sequence[list[str]]) -> list[str]:
    columns = zip(*sequences, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]


def _escaped(text: str) -> str:
    return re.sub(r"[*\[{]", "?", text)
