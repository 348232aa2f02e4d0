"""How a run's genomes become the networks that the user calls: as they are, or through a substrate."""

from collections.abc import Iterator

from neat_core.genome.arrays import Population
from neat_core.objectives.network import Network, networks_of
from neat_core.objectives.settings import ObjectiveSettings
from neat_core.objectives.substrate import Wiring
from neat_core.settings.schema import Settings


class Expression:
    def __init__(self, objective: ObjectiveSettings, recurrent: bool) -> None:
        self.wiring = Wiring(objective.substrate, recurrent) if objective.substrate else None
        ends = objective.inputs, objective.outputs
        self.genome_shape: tuple[int, int] = self.wiring.cppn_shape if self.wiring else ends
        self._recurrent_genomes = recurrent and not self.wiring  # a CPPN answers each pair on its own

    def for_genomes(self, settings: Settings) -> Settings:
        return settings.changed({"network": {"recurrent": self._recurrent_genomes}})

    def networks(self, genomes: Population) -> Iterator[Network]:
        """One at a time, since those of a substrate are large."""
        direct = networks_of(genomes, self._recurrent_genomes)
        return map(self.wiring.network, direct) if self.wiring else iter(direct)

    def network(self, genome: Population) -> Network:
        return next(self.networks(genome))

    def cppn(self, genome: Population) -> Network | None:
        return networks_of(genome)[0] if self.wiring else None
