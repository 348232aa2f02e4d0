"""What a model may take on a chip, and what its features may take of that."""

import math
from typing import NamedTuple, Self

import numpy as np

from neat_core.errors import InputError
from neat_core.integer.costs import CODE_MARGIN, FRAMES_OF_WINDOWS, LONG_CODE, LONG_MARGIN, Cost
from neat_core.integer.prices import PRICES
from neat_core.integer.windows import RING_WORTH, expects_ring
from neat_core.settings.schema import ModelSettings
from neat_core.signals.windows import WindowSettings

_SETTINGS = "max_flash_bytes", "max_ram_bytes", "max_operations"
_ROUTINES = 60  # bytes of those that every model calls
_PLENTY = 10**9
_SPARE_NODES = 2  # hidden ones
_FLASH_A_STATE_BYTE = 10  # of the whole program, in one that is small


class Budget(NamedTuple):
    """As `Cost`, and infinite where there is no limit."""

    flash: float
    ram: float
    operations: float

    @classmethod
    def of(cls, settings: ModelSettings) -> Self | None:
        limits = [getattr(settings, name) for name in _SETTINGS]
        return cls(*(limit or math.inf for limit in limits)) if any(limits) else None

    def holds(self, cost: Cost) -> bool:
        return all(taken <= limit for taken, limit in zip(cost, self, strict=True))

    def refusal(self, least: Cost) -> InputError:
        """For a budget that does not hold the smallest model."""
        faults = [
            f"model.{name} is {limit:,}, and the smallest model for this data takes about {math.ceil(taken):,}."
            for name, limit, taken in zip(_SETTINGS, self, least, strict=True)
            if taken > limit
        ]
        advice = "Raise the budget. model.unknown_share=0 makes a model smaller, and so do windows that overlap less."
        return InputError(" ".join([*faults, advice]))

    def for_features(self, besides: np.ndarray) -> np.ndarray:
        """What is left of each. `besides` is from `besides_features`."""
        code = self.flash / CODE_MARGIN
        code = min(code, (self.flash + LONG_MARGIN * LONG_CODE) / (CODE_MARGIN + LONG_MARGIN))
        return np.array([code, self.ram, self.operations]) - besides


def _may_have_ring(settings: ModelSettings, windows: WindowSettings) -> bool:
    """It is not known before the features are, and its code must fit if it comes."""
    overlap = -(-windows.size // windows.stride)
    flash, ram = settings.max_flash_bytes or _PLENTY, settings.max_ram_bytes or _PLENTY
    state = min((ram - FRAMES_OF_WINDOWS) / overlap, flash / _FLASH_A_STATE_BYTE)
    saved = (overlap - 1) * state - 4 * (windows.size - windows.stride)  # with two channels
    return expects_ring(windows.size, windows.stride) or saved > RING_WORTH


def besides_features(settings: ModelSettings, windows: WindowSettings, channels: int, outputs: int) -> np.ndarray:
    """About what a model of windows takes before its first feature and link. The exact sum follows later."""
    nodes = (outputs + _SPARE_NODES) * settings.ensemble
    has_ring = _may_have_ring(settings, windows)
    is_there = {
        "start-up code and network": True,
        "windows": True,
        "ring": has_ring,
        "overlap": windows.size > windows.stride,
        "limits of windows": settings.unknown_share != 0,
        "ensemble": settings.ensemble > 1,
        "smoothing": settings.smoothing > 1,
        "threshold": settings.false_alarm_rate is not None,
    }
    flash = sum(PRICES[name].flash for name, needed in is_there.items() if needed) + 6 * nodes + _ROUTINES
    ram = FRAMES_OF_WINDOWS + 40 + 2 * (channels + outputs + nodes) + settings.smoothing
    turns = {"sample": windows.stride, "step": windows.size, "node": nodes, "vote": settings.smoothing}
    turns["ring"] = windows.size if has_ring else 0
    return np.array([flash, ram, sum(PRICES[name].instructions * count for name, count in turns.items())])
