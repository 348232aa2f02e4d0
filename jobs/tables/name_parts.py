"""Taking the paths of files apart, into the words and numbers in which they differ."""

import os
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from neat_core.data.subjects import PREFIX, subject_key
from neat_core.names import folded

_OCCASION = (
    "trial|t|run|r|rep|repetition|take|session|sess|ses|visit|day|d|night|week|rec|recording|exp|experiment|set|block|"
    "part|chunk|batch|segment|seg|file|log|sample|measurement|sensor|task|left|right|pre|post|before|after|morning|"
    "evening|(mon|tues|wednes|thurs|fri|satur|sun)day"
)
_GROUP = "clinic|site|hospital|centre|center|lab|group|cohort|ward|study|age|male|female|m|f|control|healthy|train|test"
OTHER_THAN_SUBJECT = re.compile(f"{_OCCASION}|{_GROUP}|stage|state|position|phase|class|label|type")
_DATE = r"(?:19|20)\d\d[-_.]?(?:0[1-9]|1[0-2])[-_.]?(?:[0-2]\d|3[01])(?:[T_ -]?\d\d(?:[-_.:]?\d\d){1,2}(?:\.\d+)?)?"
PART = re.compile(
    rf"(?P<date>(?:{_DATE}|\d\d[-.]\d\d[-.]\d\d(?:\d\d)?|1[2-9]\d{{8}}(?:\d{{3}})?)(?!\d))"
    r"|\d+|[A-Z]?[a-z]+(?![^\W\d_A-Z])|[^\W\d_]+"
)
_WHOLE_PART = re.compile(r"[^\W_]+")

Kind = Literal["subject", "occasion", "group", "word", "code", "number"]


class Place(NamedTuple):
    """The first, second or a later part of all the paths."""

    parts: tuple[re.Match[str] | None, ...]  # None where a path has fewer
    values: tuple[str, ...]  # without case and leading zeros
    kind: Kind
    distinct: int

    @property
    def is_unique(self) -> bool:
        return self.distinct == len(self.values) and all(self.values)


def below_common_folder(files: Sequence[str]) -> tuple[str, list[str]]:
    """The folder that holds all the files, and their paths in it."""
    paths = [os.path.abspath(file) for file in files]  # noqa: PTH100 (Path is slow for 10,000)
    folder = os.path.commonpath([min(paths), max(paths)]).removesuffix(os.sep)
    return folder, [path[len(folder) + 1 :] for path in paths]


def without_suffix(name: str) -> str:
    name = name.removesuffix(".gz")
    return os.path.splitext(name)[0]  # noqa: PTH122


def varying_places(stems: Sequence[str]) -> list[Place]:
    places = _places(stems, PART)
    is_code = places and len({value.isdigit() for value in places[0].values if value}) > 1
    if is_code or _is_irregular(stems):  # random codes, such as K7Q2 and 9XB1, have no parts
        places = _places(stems, _WHOLE_PART)
    if places and all(all(place.values) for place in places):
        return places
    # An added word or folder shifts the parts after it, so an id such as p01 is sought wherever it stands.
    ids = tuple(next(filter(_follows_prefix, PART.finditer(stem)), None) for stem in stems)
    values = tuple(map(_value, ids))
    return [Place(ids, values, "subject", len(set(values))), *places] if all(ids) else places


def _follows_prefix(part: re.Match[str]) -> bool:
    word = re.search(r"([^\W\d_]+)[-_ ]?$", part.string[: part.start()])
    return bool(part[0].isdigit() and word and PREFIX.fullmatch(folded(word[1])))


def _value(part: re.Match[str] | None) -> str:
    if part is None:
        return ""
    return (part[0].lower().lstrip("0") or "0") if part[0].isascii() else subject_key(part[0])


def _is_irregular(stems: Sequence[str]) -> bool:
    shapes = {re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", stem)) for stem in stems[:100] if stem.isalnum()}
    return len(shapes) > 3


def _places(stems: Sequence[str], expression: re.Pattern[str]) -> list[Place]:
    places = []
    before: set[str] = set()
    is_ragged = len({stem.count(os.sep) for stem in stems}) > 1  # then only the files' own names line up
    found = (expression.finditer(stem, stem.rfind(os.sep) + 1 if is_ragged else 0) for stem in stems)
    for parts in zip_longest(*found):
        values = tuple(map(_value, parts))
        distinct = set(values)
        if len(distinct) > 1:
            is_date = all(part.lastgroup == "date" for part in parts if part)
            kind = "occasion" if is_date else _kind(distinct - {""}, before - {""})
            places.append(Place(parts, values, kind, len(distinct)))
        before = distinct
    return places


def _kind(values: set[str], before: set[str]) -> Kind:
    """A word tells its own kind, and a number has that of the word before it."""
    is_number = all(value.isdigit() for value in values)
    words = before if is_number else values
    if not words or (is_number and not all(word.isalpha() for word in words)):
        return "number"
    if is_number and all(PREFIX.fullmatch(word) for word in words):
        return "subject"
    if all(re.fullmatch(_OCCASION, word) for word in words):
        return "occasion"
    if all(re.fullmatch(_GROUP, word) or PREFIX.fullmatch(word) for word in words):
        return "group"
    if not is_number:
        return "word"
    return "code" if max(map(len, words)) <= 2 else "number"
