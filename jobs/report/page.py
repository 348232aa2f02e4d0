"""Writing a page and its charts' files. Everything in a template is escaped unless it is marked as markup."""

import csv
import logging
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from jobs.report.charts import Chart, Table, Timeline
from jobs.storage.files import write_atomically
from jobs.tables.writing import inert
from jobs.text import duration, words

CHARTS = "report-charts"  # the folder beside the page


class Drawn(NamedTuple):
    svg: Markup
    narrow: Markup | None = None  # for a phone, where the other would be too small to read


class Page:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._drawn: dict[str, Drawn] = {}

    def add(self, charts: Iterable[Chart]) -> list[Chart]:
        logging.getLogger("matplotlib").setLevel(logging.ERROR)  # on import it remarks on its cache of fonts
        from jobs.report.plots import plot  # Matplotlib is slow to import, and only needed here

        added = list(charts)
        for chart in added:
            narrow = plot(chart.content, is_narrow=True) if isinstance(chart.content, Timeline) else None
            self.add_picture(chart.name, chart.content.table(), plot(chart.content), narrow)
        return added

    def add_picture(self, name: str, numbers: Table, svg: str, narrow: str | None) -> None:
        """The files are not synced, which would take longer than drawing them. `report` can make them again."""
        folder = self._path.with_name(CHARTS)
        folder.mkdir(exist_ok=True)
        header, rows = numbers
        with (folder / f"{name}.csv").open("w", encoding="utf-8", errors="replace", newline="") as file:
            lines = ([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in (header, *rows))
            csv.writer(file).writerows(lines)
        (folder / f"{name}.svg").write_text(svg, encoding="utf-8")
        self._drawn[name] = Drawn(Markup(svg), Markup(narrow) if narrow else None)

    def write(self, template: str, **facts: Any) -> None:
        text = _environment().get_template(template).render(drawn=self._drawn, charts_folder=CHARTS, **facts)
        # A name of its own, since a live driver writes to the same folder.
        write_atomically(self._path, text.encode(errors="surrogateescape"), partial_name=f".report-{os.getpid()}")


def score_text(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}".replace("-", "−")


def score_name(key: str) -> str:
    return words(key).replace("r2", "R²")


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
    environment.filters |= {
        "short": _short,
        "score": score_text,
        "whole": lambda value: f"{value:,.0f}",
        "seconds": lambda value: f"{value:.1f} s" if value < 100 else duration(value),
        "words": score_name,
        "percent": lambda share: f"{100 * min(max(share, 0), 1):.1f}%",
    }
    return environment
