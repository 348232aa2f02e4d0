"""A model's evolved features as every export needs them, with filters and poolings recorded as formulas."""

from dataclasses import replace
from typing import NamedTuple

from jobs.export.formulas import Symbol, Term, term_of, variables_in
from neat_core.model.model import Model
from neat_core.signals import features
from neat_core.signals.features import Channel, Feature, Source, terms_of
from neat_core.signals.poolings import FILTERS, POOLINGS, Sample, filter_step


class Track(NamedTuple):
    """A source on its way through a filter."""

    terms: tuple[features.Term, ...]  # of a block's sums, so that its means take no division
    is_length: bool
    frequency: float
    damping: float
    block: int


class Program(NamedTuple):
    position: int  # among the model's features
    pooling: str
    filter: str
    tracks: tuple[Track, ...]  # the source, and its partner if it has one


class PoolingFormula(NamedTuple):
    terms: dict[str, Term]  # of the fields of Sample, for the totals `first` and `second` if the result reads them
    result: Term  # of those totals and `level`
    is_extreme: bool


class Signals(NamedTuple):
    channels: dict[int, Channel]  # those that are read, by their place in a window
    programs: list[Program]

    @classmethod
    def of(cls, model: Model) -> Signals:
        """Empty, unless the networks read evolved features."""
        evolved = model.recipe.features
        if evolved is None:
            return cls({}, [])
        needed = evolved.only([column.name for column in model.used_columns])
        positions = {column.name: position for position, column in enumerate(model.encoding.columns)}
        programs = [_program(positions[name], feature, needed.channels) for name, feature in needed.by_name.items()]
        return cls({place: needed.channels[place] for place in needed.used_channels}, programs)

    @property
    def tracks(self) -> list[Track]:
        return list(dict.fromkeys(track for program in self.programs for track in program.tracks))

    @property
    def blocks(self) -> list[int]:
        return sorted({track.block for track in self.tracks})

    def in_blocks_of(self, block: int) -> Signals:
        return self._replace(programs=[program for program in self.programs if program.tracks[0].block == block])

    @property
    def filters(self) -> dict[str, Term]:
        return {name: filter_formula(name) for name in sorted({program.filter for program in self.programs})}

    @property
    def poolings(self) -> dict[str, PoolingFormula]:
        return {name: pooling_formula(name) for name in sorted({program.pooling for program in self.programs})}


def step_formulas() -> list[Term]:
    """The next `low` and `band`."""
    return list(map(term_of, filter_step(*map(Symbol, ["x", "low", "band", "frequency", "damping"]))))


def filter_formula(name: str) -> Term:
    return term_of(FILTERS[name].output(*map(Symbol, ["x", "low", "band"])))


def pooling_formula(name: str) -> PoolingFormula:
    pooling, totals = POOLINGS[name], ("first", "second")
    terms = map(term_of, pooling.terms(Sample(*map(Symbol, Sample._fields))))
    result = term_of(pooling.result(*map(Symbol, [*totals, "level"])))
    needed = {total: term for total, term in zip(totals, terms, strict=True) if total in variables_in(result)}
    return PoolingFormula(needed, result, pooling.is_extreme)


def _program(position: int, feature: Feature, channels: tuple[Channel, ...]) -> Program:
    def track(source: Source) -> Track:
        terms = (replace(term, weight=term.weight / feature.block) for term in terms_of(source, channels))
        return Track(tuple(terms), source.is_length, *feature.coefficients, feature.block)

    return Program(position, feature.pooling, feature.filter, tuple(map(track, feature.sources)))
