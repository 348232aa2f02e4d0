"""A program's constants and state as a chip keeps them, each number in the smallest type that holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from neat_core.integer.limits import Limits, Term
from neat_core.integer.network import Network, link_bits
from neat_core.integer.program import Program

KINDS = "number", "squashed", "category"


class Type(NamedTuple):
    size: int
    is_signed: bool

    @classmethod
    def holding(cls, low: int, high: int) -> Type:
        kinds = cls(1, False), cls(1, True), cls(2, False), cls(2, True), cls(4, True)
        return next(kind for kind in kinds if kind.holds(low) and kind.holds(high))

    def holds(self, number: int) -> bool:
        bits = 8 * self.size
        return -(2 ** (bits - 1)) <= number < 2 ** (bits - 1) if self.is_signed else 0 <= number < 2**bits


@dataclass(frozen=True)
class Table:
    types: dict[str, Type]  # the largest first, which needs the least padding
    rows: list[tuple[int, ...]]

    @classmethod
    def of(cls, **columns: Sequence[int]) -> Table:
        """C has no empty arrays, so such a table gets a row of zeros."""
        filled = {name: list(column) or [0] for name, column in columns.items()}
        types = {name: Type.holding(min(column), max(column)) for name, column in filled.items()}
        types = dict(sorted(types.items(), key=lambda pair: -pair[1].size))
        return cls(types, list(zip(*(filled[name] for name in types), strict=True)))

    @property
    def bytes(self) -> int:
        sizes = [kind.size for kind in self.types.values()]
        return len(self.rows) * -(-sum(sizes) // sizes[0]) * sizes[0]


def tables_of(program: Program) -> dict[str, Table]:
    """By the name of a row."""
    tables = _network_tables(program.network)
    if program.windows is None:
        tables["cell"] = Table.of(place=program.places)
        if program.limits:
            tables["column"] = Table.of(place=program.watched)
    elif channels := program.windows.channels:
        lows, highs = [each.low for each in channels.values()], [each.high for each in channels.values()]
        finenesses = [each.fineness for each in channels.values()]
        tables["channel"] = Table.of(place=list(channels), low=lows, high=highs, fineness=finenesses)
    return tables | (_limit_tables(program.limits) if program.limits else {})


def _network_tables(network: Network) -> dict[str, Table]:
    inputs, nodes, activations = network.inputs, network.nodes, network.activations
    factor = 2 ** link_bits(network.slot_count)[0]
    links = [weight * factor + at for node in nodes for weight, at in zip(node.weights, node.sources, strict=True)]
    return {
        "input": Table.of(
            bias=[each.bias for each in inputs],
            gain=[each.gain for each in inputs],
            shift=[each.shift for each in inputs],
            kind=[KINDS.index(each.kind) for each in inputs],
        ),
        "node": Table.of(
            bias=[node.bias for node in nodes],
            links=[len(node.sources) for node in nodes],
            shift=[node.shift for node in nodes],
            activation=[activations.index(node.activation) for node in nodes],
        ),
        "link": Table.of(both=links),
    }


def _limit_tables(limits: Limits) -> dict[str, Table]:
    checks, figures = limits.checks, limits.figures
    terms: list[Term] = []
    firsts: dict[tuple[Term, ...], int] = {}
    for own in sorted((check.terms + check.over for check in checks), key=len, reverse=True):
        if own not in firsts:  # a short run of terms is mostly part of a longer one
            firsts |= {own[at:end]: len(terms) + at for at in range(len(own)) for end in (at + 1, len(own))}
            firsts |= {own[:end]: len(terms) for end in range(1, len(own))}
            terms += own
    return {
        "term": Table.of(channel=[term.channel for term in terms], shift=[term.shift for term in terms]),
        "check": Table.of(
            low=[check.low for check in checks],
            high=[check.high for check in checks],
            first=[firsts[check.terms + check.over] for check in checks],
            terms=[len(check.terms) for check in checks],
            over=[len(check.over) for check in checks],
            figure=[figures.index(check.figure) for check in checks],
        ),
    }
