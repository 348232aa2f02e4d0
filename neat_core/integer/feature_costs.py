"""What a set of features costs on a chip, while it evolves. They pay once for whatever they have in common."""

from collections.abc import Hashable, Sequence
from functools import cache, lru_cache

import numpy as np

from neat_core.integer.expressions import ROUTINES, Whole, in_order, routines_in
from neat_core.integer.features import FeatureBuilder
from neat_core.integer.prices import PRICES, body_of, code_of, flash_of, instructions_of, items_of, work_of
from neat_core.signals.features import Channel, Feature

Amounts = tuple[float, float, float]  # of flash, of RAM and of instructions a window, as in costs.Cost

_CHANNEL_FLASH, _CHECKS_FLASH, _CHECKS_WORK = 6, 26, 330  # for one channel
_INPUT_FLASH = 8
_SHORT_STRIDE = 10


def expects_ring(size: int, stride: int) -> bool:
    """Whether a ring of the sources will take less RAM than a state for each open window, with usual features."""
    return stride < _SHORT_STRIDE and size > 2 * stride


class FeatureCosts:
    def __init__(self, channels: Sequence[Channel], size: int, stride: int, has_limits: bool, links: float) -> None:
        """Each feature also pays for so many `links` of the network."""
        self._links = links
        self._builder = FeatureBuilder(channels, size)
        self._size, self._stride, self._overlap = size, stride, -(-size // stride)
        self._ring = size - stride + 1 if expects_ring(size, stride) else 0
        self._states = 1 if self._ring else self._overlap
        self._has_limits = has_limits
        self._numbers: dict[Hashable, int] = {}
        self._amounts: list[Amounts] = []
        self._parts: dict[Feature, np.ndarray] = {}

    def parts_of(self, feature: Feature) -> np.ndarray:
        """Their numbers, for `amounts`."""
        if feature not in self._parts:
            self._parts[feature] = np.array(self._numbered(feature))
        return self._parts[feature]

    def amounts(self, parts: np.ndarray) -> np.ndarray:
        """(parts, 3)."""
        return np.array([self._amounts[part] for part in parts.tolist()])

    def total(self, features: Sequence[Feature]) -> np.ndarray:
        parts = np.unique(np.concatenate(list(map(self.parts_of, features))))
        return self.amounts(parts).sum(axis=0)

    def _numbered(self, feature: Feature) -> list[int]:
        steps = self._builder.steps_of(feature)
        numbers = []

        def note(key: Hashable, amounts: Amounts) -> None:
            numbers.append(self._numbers.setdefault(key, len(self._amounts)))
            if numbers[-1] == len(self._amounts):
                self._amounts.append(amounts)

        store = PRICES["store"]
        stages = steps.sources.values(), steps.updates.values(), [steps.value.steps]
        for stage, (results, count) in enumerate(zip(stages, (self._stride, self._size, 1), strict=True)):
            for part in in_order(results):
                if part.is_constant:
                    continue
                flash, instructions = PRICES["far load"] if stage == 2 and not part.operands else _price_of(part)
                note((stage, part.key), (flash, 0, count * instructions))
                for name, flash in _code_for(part.operation, part.name if part.operands else "", part.is_wide):
                    note(name, (flash, 0, 0))
        for source in steps.sources:
            note(source.key, (store.flash, 2 * (self._states + self._ring) + 3, store.instructions * self._stride))
        for cell in steps.updates:
            note(cell.key, (store.flash, (8 if cell.is_wide else 4) * self._states, store.instructions * self._size))
        for place in steps.channels:
            note(place, self._of_channel())
        work = PRICES["input"].instructions + self._links * PRICES["link"].instructions
        note(feature, (store.flash + _INPUT_FLASH + 2 * self._links, 2, work))
        return numbers

    def _of_channel(self) -> Amounts:
        work = self._stride * PRICES["channel"].instructions
        if not self._has_limits:
            return _CHANNEL_FLASH, 2, work
        work += self._stride * PRICES["watched channel"].instructions + _CHECKS_WORK
        return _CHANNEL_FLASH + _CHECKS_FLASH, 2 + 4 * self._overlap, work


@lru_cache(4096)
def _price_of(part: Whole) -> tuple[float, float]:
    return flash_of(items_of(part)), instructions_of(work_of([part]))


@cache
def _code_for(operation: str, name: str, is_wide: bool) -> list[tuple[str, float]]:
    """What a part needs in flash besides itself, and shares with others."""
    if operation == "call":
        routines = routines_in([ROUTINES[name](*ROUTINES[name].parameters)])
        return [(each.name, flash_of(code_of(body_of(each.result)))) for each in routines]
    if operation == "root":
        return [("root", PRICES["root's code"].flash)]
    return [("wide product", PRICES["wide product's code"].flash)] if operation == "multiply" and is_wide else []
