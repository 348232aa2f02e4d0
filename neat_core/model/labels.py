"""Names as the labels of a picture, which has no layout of its own to wrap them."""

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence

Label = list[str]  # its lines


def labels(names: Sequence[str], width: int, most_lines: int) -> list[Label]:
    """A name that does not fit loses its middle. Those that then look alike are numbered."""
    shown = [_label(name, width, most_lines) for name in names]
    counts = Counter(map(tuple, shown))
    return [
        label if counts[tuple(label)] == 1 else _label(f"{number}. {name}", width, most_lines)
        for number, (name, label) in enumerate(zip(names, shown, strict=True), 1)
    ]


def text_width(text: str) -> float:
    """Roughly, in small letters."""
    return sum(map(_letter_width, text))


def printable(text: str) -> str:
    """XML cannot hold control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _label(name: str, width: int, most_lines: int) -> Label:
    name = printable(name)
    if text_width(name) <= width:
        return [name]
    letters = max(int(width * len(name) / text_width(name)), 6)
    if len(name) > letters * most_lines:
        head = letters * most_lines // 2
        name = f"{name[:head]}…{name[head + 1 - letters * most_lines :]}"
    lines = textwrap.wrap(name, letters) or [name]
    if len(lines) > most_lines:  # breaking between words wasted too much
        return [name[start : start + letters] for start in range(0, len(name), letters)]
    return lines


def _letter_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.7
    if letter in "mwMW":
        return 1.5
    return 1.2 if letter.isupper() else 1
