"""Patterns whose fields name what a path says about its file: `study/{subject}/{label}_*.csv`."""

import fnmatch
import glob
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

FIELD = re.compile(r"\{(\w+(?: \w+)*)\}")
_TOKEN = re.compile(rf"{FIELD.pattern}|\*+|\?|\[!?+\]?+[^\]]*\]|.", re.DOTALL)


def fields_of(path: str | Path, patterns: Sequence[str]) -> dict[str, str]:
    """The fields of the first pattern that matches a file, or else the folder that holds it.

    A relative pattern, as a model stores it, matches the end of the path.
    """
    with_fields = [pattern for pattern in patterns if "{" in pattern]
    if not with_fields:
        return {}
    file = Path(path).absolute()
    for candidate in (file, file.parent):
        for pattern in with_fields:
            if (fields := _match(candidate, pattern)) is not None:
                return fields
    return {}


def portable(patterns: Sequence[str]) -> tuple[str, ...]:
    """The ends of those patterns that have fields. They say nothing of the machine, so a model may store them."""
    tails = []
    for pattern in patterns:
        path = Path(pattern).expanduser()
        root, rest = divided(path)
        first = next((index for index, name in enumerate(rest) if FIELD.search(name)), None)
        if first is None:
            continue
        names = list(rest[first:])
        if "**" in names:  # only the folder above tells at which depth the first field lies
            names = [glob.escape(root.name), *rest]
        if (found := matches(path)) and found[0].is_dir() and names[-1] != "**":
            names.append("*")
        tails.append("/".join(names))
    # `{subject}.csv` would also match the files of `{subject}_left.csv`.
    return tuple(sorted(dict.fromkeys(tails), key=lambda tail: -len(FIELD.sub("", tail))))


def divided(pattern: Path) -> tuple[Path, tuple[str, ...]]:
    """The start that exists, and is no pattern whatever its names hold, and the names that follow it."""
    root = next(start for start in (pattern, *pattern.parents) if start.exists())
    return root, pattern.relative_to(root).parts


def matches(pattern: Path) -> list[Path]:
    """The files and folders that match, sorted."""
    root, rest = divided(pattern)
    if not rest:
        return [root]
    text = "/".join(rest)
    plain = FIELD.sub("?*", text)
    found = globbed(root, plain) or globbed(root, plain.replace("[", "[[]"))
    if plain == text:
        return found
    return [path for path in found if _match(path.absolute(), str(pattern.absolute())) is not None]


def globbed(root: Path, pattern: str) -> list[Path]:
    return [root / name for name in sorted(glob.glob(pattern, root_dir=root, recursive=True))]  # noqa: PTH207


def _match(path: Path, pattern: str) -> dict[str, str] | None:
    expression, names = _compiled(pattern)
    found = expression.fullmatch(f"{path.as_posix()}/")
    if found is None:
        return None
    return {name: value for name, value in zip(names, found.groups(), strict=True) if value is not None}


@cache
def _compiled(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    """An expression for a path that ends in a slash, and the field of each of its groups."""
    path = Path(pattern).expanduser()
    fields: list[str] = []
    expression = "/" if path.is_absolute() else ".*/"
    for name in path.relative_to(path.anchor).parts:
        if name == "**":
            expression += "(?:[^/]+/)*?"
        else:
            wild = "".join(_translated(token, fields) for token in _TOKEN.finditer(name))
            literal = re.escape(name)  # a name may really hold braces or brackets
            expression += f"{literal}/" if wild == literal else f"(?:{literal}|{wild})/"
    return re.compile(expression, re.DOTALL), fields


def _translated(token: re.Match[str], fields: list[str]) -> str:
    text, field = token.group(0, 1)
    if field in fields:
        return f"(?P=field{fields.index(field)})"
    if field:
        fields.append(field)
        return f"(?P<field{len(fields) - 1}>[^/]+?)"
    if text.startswith("*"):
        return "[^/]*?"
    if text == "?" or len(text) > 1:
        return "(?!/)" + fnmatch.translate(text)[:-2]  # without its anchor
    return re.escape(text)
