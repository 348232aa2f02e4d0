"""A small table of quantiles, with which a model can meet another share without training again."""

from bisect import bisect_right
from typing import Annotated, Final

import numpy as np
from pydantic import ConfigDict, Field, RootModel

from neat_core.data.encoding import shortest

# Model files have a value for each of these, so they never change.
SHARES: Final = (
    0, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.003, 0.005, 0.0075, 0.01, 0.015, 0.02, 0.025, 0.03, 0.04, 0.05, 0.06,
    0.075, 0.1, 0.125, 0.15, 0.175, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1,
)  # fmt: skip
LARGEST = 1e30

_Value = Annotated[float, Field(ge=0, le=LARGEST)]


class ByShare(RootModel[Annotated[tuple[_Value, ...], Field(min_length=len(SHARES), max_length=len(SHARES))]]):
    """For each of `SHARES`, the value that at most that share of some rows exceeded."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    def of(cls, values: np.ndarray) -> ByShare:
        falling = np.sort(np.nan_to_num(values))[::-1].clip(0, LARGEST) + 0.0  # CPUs sort 0 and -0 differently
        found = (falling[int(share * len(values))] for share in SHARES[:-1])
        return cls((*map(shortest, found), 0.0))

    def at(self, share: float) -> float:
        after = min(bisect_right(SHARES, share), len(SHARES) - 1)
        part = (share - SHARES[after - 1]) / (SHARES[after] - SHARES[after - 1])
        return self.root[after - 1] * (1 - part) + self.root[after] * part
