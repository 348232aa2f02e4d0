"""What a set of features costs on a chip, while it evolves. They pay once for whatever they have in common."""

from collections.abc import Hashable, Sequence
from functools import cache, lru_cache

import numpy as np

from neat_core.integer.expressions import ROUTINES, Whole, in_order, routines_in
from neat_core.integer.features import FeatureBuilder
from neat_core.integer.prices import PRICES, body_of, code_of, flash_of, instructions_of, items_of, work_of
from neat_core.integer.windows import expects_ring
from neat_core.settings.schema import ModelSettings
from neat_core.signals.features import BLOCKS, Channel, Feature, blocks_for
from neat_core.signals.windows import WindowSettings

Amounts = tuple[float, float, float]  # of flash, of RAM and of instructions a window, as in costs.Cost

_CHANNEL_FLASH, _CHECKS_FLASH, _CHECKS_WORK = 6, 26, 330  # for one channel
_INPUT_FLASH = 8
_FINISH = 0  # in place of a block, for what runs at a window's end


def wants_blocks(settings: ModelSettings) -> bool:
    """They cost a little accuracy, and save nothing but operations."""
    return settings.max_operations is not None


class FeatureCosts:
    def __init__(self, channels: Sequence[Channel], windows: WindowSettings, settings: ModelSettings, links: float):
        """Each feature also pays for so many `links` of the network."""
        size, stride = windows.size, windows.stride
        self._halved = blocks_for(size)[:-1] if wants_blocks(settings) else []
        self._links = links
        self._builder = FeatureBuilder(channels, size)
        self._size, self._stride, self._overlap = size, stride, -(-size // stride)
        self._ring = size - stride + 1 if expects_ring(size, stride) else 0
        self._states = 1 if self._ring else self._overlap
        self._has_limits = settings.unknown_share != 0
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

        store, block, length = PRICES["store"], feature.block, self._size // feature.block
        # A sample's own sources count for each open window, as they must with a ring.
        each_block = in_order([*steps.sources.values(), *steps.updates.values()])
        for stage, parts, turns in (block, each_block, length), (_FINISH, in_order([steps.value.steps]), 1):
            for part in parts:
                if part.is_constant:
                    continue
                flash, instructions = PRICES["far load"] if stage == _FINISH and not part.operands else _price_of(part)
                note((stage, part.key), (flash, 0, turns * instructions))
                for name, flash in _code_for(part.operation, part.name if part.operands else "", part.is_wide):
                    note(name, (flash, 0, 0))
        note(("stage", block), (PRICES["stage"].flash, 0, PRICES["stage"].instructions * length))
        for source in steps.sources:
            note(source.key, (store.flash, 2 * self._states + 2, store.instructions * length))
        for cell in steps.updates:
            note(cell.key, (store.flash, (8 if cell.is_wide else 4) * self._states, store.instructions * length))
        for place in steps.channels:
            note(place, self._of_channel())
        for halved in BLOCKS[: BLOCKS.index(block)]:
            turns = self._size // halved
            note("blocks", (PRICES["blocks"].flash, 0, 0))
            note(("halving", halved), (PRICES["halving"].flash, 0, PRICES["halving"].instructions * turns))
        work = PRICES["input"].instructions + self._links * PRICES["link"].instructions
        note(feature, (store.flash + _INPUT_FLASH + 2 * self._links, 2, work))
        return numbers

    def _of_channel(self) -> Amounts:
        """As if some feature had the largest block."""
        ram = 4 + 2 * self._ring + 2 * len(self._halved) * self._states
        work = self._stride * PRICES["channel"].instructions
        work += sum(self._size // block for block in self._halved) * PRICES["halved channel"].instructions
        if not self._has_limits:
            return _CHANNEL_FLASH, ram, work
        work += self._stride * PRICES["watched channel"].instructions + _CHECKS_WORK
        return _CHANNEL_FLASH + _CHECKS_FLASH, ram + 4 * self._overlap, work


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
