"""The parts in which the paths of some files differ."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from jobs.tables.name_parts import PART, Kind, below_common_folder, varying_places, without_suffix
from neat_core.names import listed

_SENSOR = re.compile(
    r"(?i)acc(el(erometer|eration)?)?|gyr(o(scope)?)?|mag(n(et(ometer)?)?)?|baro(meter)?|gravity|orientation|"
    r"e[cem]g|eda|gsr|ppg|bvp|temp(erature)?|wrist|ankle|chest|hip|waist|thigh"
)
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[-_ ](?=[^\W\d_]+(?![^\W_]))")
_WORD = re.compile(r"[^\W\d_]+")
Span = tuple[int, int]


class Part(NamedTuple):
    level: int  # of the folder or file in whose name it stands
    spans: tuple[Span, ...]  # for each file
    values: tuple[str, ...]  # without case and leading zeros
    kind: Kind
    before: str  # the word before it, as `user` in user01

    @property
    def distinct(self) -> int:
        return len(set(self.values))

    @property
    def names_sensors(self) -> bool:
        return self.before == "sensor" or all(map(_SENSOR.fullmatch, set(self.values)))


class Paths:
    def __init__(self, files: Sequence[Path]) -> None:
        self.files = files
        self.folder, names = below_common_folder(list(map(str, files)))
        stems = list(map(without_suffix, names))
        self.suffixes = sorted({name[len(stem) :] for name, stem in zip(names, stems, strict=True)})
        steps = [stem.split(os.sep) for stem in stems]  # noqa: PTH206
        depth = min(map(len, steps))
        self.is_ragged = depth < max(map(len, steps))  # then only the first folders and the files' names line up
        self.levels = list(zip(*([*own[: depth - 1], own[-1]] for own in steps), strict=True))
        self.parts = [part for level, own in enumerate(self.levels) for part in _parts(level, own)]

    def texts(self, part: Part, spans: Sequence[Span]) -> list[str]:
        return [name[start:end] for name, (start, end) in zip(self.levels[part.level], spans, strict=True)]

    def examples(self, part: Part) -> str:
        return listed(sorted(set(self.texts(part, self.whole(part)))), most=5)

    def whole(self, part: Part) -> tuple[Span, ...]:
        """With the letters and digits that touch it, as in p01, unless another part is among them."""
        names = self.levels[part.level]
        wide = tuple(_widened(name, span) for name, span in zip(names, part.spans, strict=True))
        others = (other for other in self.parts if other.level == part.level and other is not part)
        return part.spans if any(_overlap(wide[0], other.spans[0]) for other in others) else wide


def _parts(level: int, names: Sequence[str]) -> list[Part]:
    """From left to right. Where some names have more words than others, only what lines up or is known by its look."""
    if len(set(names)) == 1:
        return []
    names = _with_phrases_as_words(names)
    found = [*_sought(names, lambda token: bool(_SENSOR.fullmatch(token[0])), "word")]
    found += _sought(names, lambda token: token.lastgroup == "date", "occasion")
    is_regular = _are_regular(names)
    for place in varying_places(names):
        tokens = [token for token in place.parts if token]
        is_mixed = len({value.isdigit() for value in place.values}) > 1
        if len(tokens) < len(names) or (is_mixed and not is_regular):
            break
        found.append((tuple(token.span() for token in tokens), place.values, place.kind))
    parts: list[Part] = []
    for spans, values, kind in found:
        if not any(any(map(_overlap, spans, other.spans, strict=True)) for other in parts):
            before = re.search(r"([^\W\d_]*)[-_ ]?$", names[0][: spans[0][0]])
            parts.append(Part(level, spans, values, kind, before[1].lower() if before else ""))
    return sorted(parts, key=lambda part: part.spans[0])


def _sought(
    names: Sequence[str], fits: Callable[[re.Match[str]], bool], kind: Kind
) -> Iterator[tuple[tuple[Span, ...], tuple[str, ...], Kind]]:
    tokens = [token for name in names if (token := next(filter(fits, PART.finditer(name)), None))]
    values = tuple(token[0].lower() for token in tokens)
    if len(tokens) == len(names) and len(set(values)) > 1:
        yield tuple(token.span() for token in tokens), values, kind


def _with_phrases_as_words(names: Sequence[str]) -> Sequence[str]:
    """`p1_sit_down` as `p1_sitxdown`, if only then its parts line up with those of `p1_walk`. No letter moves."""
    if _are_regular(names):
        return names
    lower = [name.lower() if name.isascii() else name for name in names]
    tries = [[re.sub(r"(?<=[^\W\d_]) (?=[^\W\d_])", "x", name) for name in lower]]
    tries += [[_joined(name, which) for name in lower] for which in (slice(1, None), slice(-1), slice(None))]
    return min(filter(_are_regular, tries), key=_vocabulary, default=names)


def _joined(name: str, which: slice) -> str:
    """With a letter in place of some of the separators between words."""
    for found in list(_BETWEEN_WORDS.finditer(name))[which]:
        name = f"{name[: found.start()]}x{name[found.end() :]}"
    return name


def _vocabulary(names: Sequence[str]) -> int:
    """Words that were joined rightly come again and again."""
    return len({word for name in names for word in _WORD.findall(name)})


def _are_regular(names: Sequence[str]) -> bool:
    return len({len(PART.findall(name)) for name in names}) == 1


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _widened(name: str, span: Span) -> Span:
    start, end = span
    while name[start - 1 : start].isalnum():
        start -= 1
    while name[end : end + 1].isalnum():
        end += 1
    return start, end
