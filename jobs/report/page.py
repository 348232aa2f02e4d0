"""Filling in a page's template. Everything is escaped unless it is marked as markup."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from jobs.report import charts
from jobs.text import duration, words


class Bar(NamedTuple):
    """A row of the macro `bars`."""

    name: str
    value: float
    note: str = ""
    muted: bool = False
    interval: tuple[float, float] | None = None


def render(template: str, **facts: Any) -> str:
    return _environment().get_template(template).render(**facts)


def commonest_mistakes(confusion: Sequence[Sequence[int]], classes: Sequence[str], most: int = 20) -> list[Bar]:
    counts = np.array(confusion)
    np.fill_diagonal(counts, 0)
    cells = zip(*np.unravel_index(np.argsort(-counts, axis=None, kind="stable")[:most], counts.shape), strict=True)
    return [Bar(f"{classes[true]} → {classes[said]}", counts[true, said]) for true, said in cells if counts[true, said]]


def bars(values: Mapping[str, float | None], note: str = "", muted: bool = False) -> list[Bar]:
    """Of those that are defined."""
    return [Bar(name, value, note, muted) for name, value in values.items() if value is not None]


def _short(text: str, most: int = 120) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("jobs.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"charts": charts, "commonest_mistakes": commonest_mistakes}
    environment.filters |= {
        "short": _short,
        "score": lambda value: "undefined" if value is None else f"{value:.3f}".replace("-", "−"),
        "whole": lambda value: f"{value:,.0f}",
        "seconds": lambda value: f"{value:.1f} s" if value < 100 else duration(value),
        "words": lambda key: words(key).replace("r2", "R²"),
        "percent": lambda share: f"{100 * min(max(share, 0), 1):.1f}%",
    }
    return environment
