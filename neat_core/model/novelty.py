"""Limits on simple figures of a row, outside which a model gives no answer. docs/answers.md has the method."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from neat_core.data.extremes import Extremes
from neat_core.model.shares import ByShare
from neat_core.settings.schema import Section

Figure = Literal["level", "range", "size"]
Number = Annotated[float, Field(ge=-1e100, le=1e100)]
Margin = Annotated[float, Field(ge=1e-6, le=1e30)]


class Measure(Section):
    """A figure summed over some columns, and divided by the same sum over others if `over` names any."""

    figure: Figure
    columns: Annotated[tuple[str, ...], Field(min_length=1)]
    over: tuple[str, ...] = ()

    def of(self, extremes: Extremes) -> np.ndarray:
        """float64 (rows,), with NaN for a gap and for zero over zero."""
        total = self._sum(extremes, self.columns)
        with np.errstate(all="ignore"):
            return total / self._sum(extremes, self.over) if self.over else total

    def _sum(self, extremes: Extremes, names: tuple[str, ...]) -> np.ndarray:
        total = np.zeros(extremes.lows.shape[1])
        for at in map(extremes.names.index, names):
            low, high = extremes.lows[at].astype(np.float64), extremes.highs[at].astype(np.float64)
            if self.figure == "level":
                total += (low + high) / 2
            elif self.figure == "range":
                total += high - low
            else:
                total += np.maximum(-low, high)
        return total


class Check(Measure):
    """Nearly all training rows lay from `low` to `high`. A margin of 2 allows twice as far from `usual`."""

    low: Number
    usual: Number
    high: Number
    is_positive: bool = False  # then distances below `usual` are between reciprocals, so that zero is never allowed

    @model_validator(mode="after")
    def _be_in_order(self) -> Self:
        if not self.low < self.usual < self.high or (self.is_positive and self.low <= 0):
            raise ValueError("a check's numbers are out of order")
        return self

    def limits(self, margin: float) -> tuple[float, float]:
        """The least and the greatest figure that get an answer."""
        highest = self.usual + margin * (self.high - self.usual)
        if self.is_positive:
            return self.usual / (1 + margin * (self.usual / self.low - 1)), highest
        return self.usual - margin * (self.usual - self.low), highest

    def distances(self, figures: np.ndarray) -> np.ndarray:
        """The margin that each figure needs. A gap needs none."""
        with np.errstate(all="ignore"):
            above = (figures - self.usual) / (self.high - self.usual)
            below = (self.usual - figures) / (self.usual - self.low)
            if self.is_positive:
                below = np.where(figures <= 0, np.inf, below * self.low / figures)
        return np.fmax(np.maximum(above, below), 0)


class Novelty(Section):
    checks: tuple[Check, ...]
    columns: tuple[str, ...]  # all that are watched
    most_gaps: Annotated[int, Field(ge=0, le=10**9)]  # among them, in one row
    margins: ByShare  # that which each share of the held-out rows needed
    auto_margin: Margin
    unknown_share: Annotated[float, Field(ge=0, le=0.5)] | Literal["auto"] = "auto"

    @model_validator(mode="after")
    def _check_only_its_columns(self) -> Self:
        if not set(self.columns).issuperset(name for check in self.checks for name in check.columns + check.over):
            raise ValueError("a check reads a column that is not watched")
        return self

    @property
    def refuses(self) -> bool:
        return self.unknown_share != 0

    @property
    def margin(self) -> float:
        if self.unknown_share == "auto" or not self.refuses:
            return self.auto_margin
        return max(self.margins.at(self.unknown_share), 1e-6)

    def only(self, columns: list[str]) -> Novelty:
        """For a model that needs just these."""
        kept = set(columns)
        checks = tuple(check for check in self.checks if kept.issuperset(check.columns + check.over))
        watched = tuple(name for name in self.columns if name in kept)
        most_gaps = self.most_gaps
        if most_gaps < len(self.columns):
            most_gaps = min(most_gaps, max(len(watched) - 1, 0))
        return self.model_copy(update={"checks": checks, "columns": watched, "most_gaps": most_gaps})

    def of(self, extremes: Extremes) -> np.ndarray:
        """float32 (rows,) from 0 to 1, and above a half exactly where a row is outside the limits."""
        farthest = self.gaps(extremes).sum(axis=0) / (self.most_gaps + 0.5)
        for check in self.checks:
            np.maximum(farthest, check.distances(check.of(extremes)) / self.margin, out=farthest)
        novelty = (1 - 1 / (1 + farthest)).astype(np.float32)
        return np.where(farthest > 1, novelty.clip(np.nextafter(np.float32(0.5), np.float32(1))), novelty)

    def gaps(self, extremes: Extremes) -> np.ndarray:
        """(columns, rows) of which are empty."""
        return np.isnan(extremes.lows[[extremes.names.index(name) for name in self.columns]])
