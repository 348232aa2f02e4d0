"""Teaching the champion what an ensemble knows, at no more than its own size."""

import numpy as np

from neat_core.evaluator import Evaluator, Handle
from neat_core.genome.arrays import Population, joined
from neat_core.network.loss import PROBABILITIES, VALUES
from neat_core.network.scoring import Rows, summed_answers
from neat_core.simd.lanes import WIDTH, aligned_zeros
from neat_core.simd.random import Purpose, generator, genome_seeds
from neat_core.supervised.guidance import Guidance
from neat_core.supervised.sharding import gathered, shards_of
from neat_core.supervised.shards import STAGES, Plan, develop

STUDENTS = 4  # children tried in each round
TRANSFER_TILES, TRANSFER_CELLS = 1024, 2**24  # the most that the teachers label
SHRINKING = 0.7
SCORED_TILES = 256
JITTER = 0.1  # in deviations of each input
ROUNDS_TIMES_CONNECTIONS = 100_000  # keeps the time bounded for a large champion


class Trainer:
    """Develops a few genomes on the workers, outside the generation loop."""

    def __init__(self, evaluator: Evaluator, rows: Handle, seed: int) -> None:
        self._evaluator = evaluator
        self._rows = rows
        self._seed = seed

    def refitted(self, genomes: Population, plan: Plan) -> Population:
        return self._developed(genomes, self._rows, plan, 0)[0]

    def distilled(self, champion: Population, teachers: Population, rounds: int, plan: Plan, refit: Plan) -> Population:
        """Go on evolving the champion toward the teachers' answers near the real rows.

        Their average has little of any one network's luck, and they can label as many rows as it takes not to overfit.
        """
        transfer_set, tiles = self._evaluator.submit(labelled_by, teachers, self._rows, self._seed)
        size = int(champion.connections()[0])
        plan = plan._replace(guidance=plan.guidance._replace(max_connections=size), tiles=min(tiles, SCORED_TILES))
        least_error = np.inf
        for number in range(min(rounds, ROUNDS_TIMES_CONNECTIONS // size)):
            students, errors = self._developed(champion.take([0] * STUDENTS), transfer_set, plan, 1 + number)
            if errors.min() < least_error:
                champion = students.take([int(errors.argmin())])
                least_error = errors.min()
        return self._developed(champion, transfer_set, refit, 0)[0]

    def shrunk(self, champion: Population, plan: Plan) -> Population:
        """Ever smaller networks, each pruned from the one before it and trained again."""
        sizes = [champion]
        while (cap := int(SHRINKING * sizes[-1].connections()[0])) >= champion.outputs:
            capped = plan._replace(guidance=Guidance(plan.guidance.grow_share / 2, 0.0, cap))
            students, errors = self._developed(sizes[-1].take([0] * STUDENTS), self._rows, capped, len(sizes))
            sizes.append(students.take([int(errors.argmin())]))
        return joined(sizes)

    def _developed(self, genomes: Population, rows: Handle, plan: Plan, stream: int) -> tuple[Population, np.ndarray]:
        seeds = genome_seeds(self._seed, Purpose.REFIT, stream, STAGES * genomes.size)
        shards = shards_of(genomes, 0, 0, seeds, plan, self._evaluator.workers)
        return gathered(genomes, 0, [done.result for done in self._evaluator.map(develop, rows, shards)])


def labelled_by(teachers: Population, rows: Rows, seed: int) -> tuple[Rows, int]:
    """Jittered copies of the rows, with the teachers' mean answer as their target, and how many tiles they fill."""
    inputs = teachers.inputs
    random = generator(seed, Purpose.JITTER)
    count = min(max(TRANSFER_CELLS // (inputs * WIDTH), 16), TRANSFER_TILES)
    real = rows.tiles[np.arange(count) % len(rows.tiles), : inputs + 1]
    deviations = real[:, :inputs].std(axis=(0, 2), dtype=np.float64).astype(np.float32)[:, None]
    reach = random.random((count, 1, WIDTH), np.float32) * np.float32(2 * JITTER * np.sqrt(12))
    real[:, :inputs] += (random.random((count, inputs, WIDTH), np.float32) - np.float32(0.5)) * reach * deviations
    real.flags.writeable = False
    answers = summed_answers(map(teachers.genome, range(teachers.size)), Rows(real, rows.kind))
    answers /= np.float32(teachers.size)
    tiles = np.concatenate([real, answers], axis=1, out=aligned_zeros(count, inputs + 1 + answers.shape[1], WIDTH))
    tiles.flags.writeable = False
    return Rows(tiles, VALUES if rows.kind == VALUES else PROBABILITIES), count
