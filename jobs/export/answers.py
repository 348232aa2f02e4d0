"""A model's limits, threshold and smoothing, as the exports in floating point need them."""

from typing import NamedTuple

import numpy as np

from neat_core.model.channels import window_channels
from neat_core.model.model import Model

UNKNOWN = -2  # in every export that answers with a number


class Check(NamedTuple):
    """As `novelty.Check`, with places among the watched columns."""

    figure: str
    columns: list[int]
    over: list[int]
    low: float
    high: float


class Rules(NamedTuple):
    watched: list[int]  # places among the features or, for windows, the channels. Empty if every row gets an answer
    checks: list[Check]
    most_gaps: int
    positive: int
    odds: float | None  # None without a threshold
    smoothing: int

    @classmethod
    def of(cls, model: Model) -> Rules:
        decision, novelty = model.decision, model.novelty
        positive = model.target.classes.index(decision.positive) if decision.positive else 0
        rules = cls([], [], 0, positive, decision.odds, decision.smoothing)
        if not novelty or not novelty.refuses:
            return rules
        columns = window_channels(model) if model.recipe.windows else model.encoding.columns
        place = {column.name: index for index, column in enumerate(columns)}
        watched = {name: index for index, name in enumerate(novelty.columns)}
        largest = float(np.finfo(model.dtype).max)
        checks = []
        for check in novelty.checks:
            own, over = ([watched[name] for name in names] for names in (check.columns, check.over))
            low, high = np.clip(check.limits(novelty.margin), -largest, largest).tolist()
            checks.append(Check(check.figure, own, over, low, high))
        return rules._replace(watched=[place[name] for name in watched], checks=checks, most_gaps=novelty.most_gaps)
