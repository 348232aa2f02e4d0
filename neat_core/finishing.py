"""What follows the last generation: a refit on all the rows, and teaching the champion what an ensemble knows."""

import numpy as np

from neat_core.evaluator import Evaluator, Handle
from neat_core.genetics.genome import Population
from neat_core.kernels.lanes import WIDTH, aligned_zeros
from neat_core.kernels.loss import PROBABILITIES, VALUES
from neat_core.kernels.random import Purpose, generator, genome_seeds
from neat_core.kernels.scoring import Rows, summed_answers
from neat_core.shards import STAGES, Plan, develop, gathered, shards_of

PUPILS = 4  # children tried in each round
LESSON_TILES, LESSON_CELLS = 1024, 2**24  # the most that the teachers label
JITTER = 0.1  # in deviations of each input
ROUNDS_TIMES_CONNECTIONS = 100_000  # keeps the time bounded for a large champion


class Finisher:
    def __init__(self, evaluator: Evaluator, rows: Handle, seed: int) -> None:
        self._evaluator, self._rows, self._seed = evaluator, rows, seed

    def refitted(self, genomes: Population, plan: Plan) -> Population:
        return self._developed(genomes, self._rows, plan, 0)[0]

    def distilled(self, champion: Population, teachers: Population, rounds: int, plan: Plan, refit: Plan) -> Population:
        """Go on evolving the champion, at no more than its size, toward the teachers' answers near the real rows.

        Their average has little of any one network's luck, and they can label as many rows as it takes not to overfit.
        """
        lesson, tiles = self._evaluator.submit(labelled_by, teachers, self._rows, self._seed)
        size, least_error = int(champion.connections()[0]), np.inf
        plan = plan._replace(guidance=plan.guidance._replace(max_connections=size), tiles=min(tiles, 256))
        for number in range(min(rounds, ROUNDS_TIMES_CONNECTIONS // size)):
            pupils, errors = self._developed(champion.take([0] * PUPILS), lesson, plan, 1 + number)
            if errors.min() < least_error:
                champion, least_error = pupils.take([int(errors.argmin())]), errors.min()
        return self._developed(champion, lesson, refit, 0)[0]

    def _developed(self, genomes: Population, rows: Handle, plan: Plan, stream: int) -> tuple[Population, np.ndarray]:
        seeds = genome_seeds(self._seed, Purpose.REFIT, stream, STAGES * genomes.size)
        shards = shards_of(genomes, 0, 0, seeds, plan, min(self._evaluator.workers, PUPILS))
        return gathered(shards, self._evaluator.map(develop, rows, shards))


def labelled_by(teachers: Population, rows: Rows, seed: int) -> tuple[Rows, int]:
    """Jittered copies of the rows, with the teachers' mean answer as their target, and how many tiles they fill."""
    inputs, random = teachers.inputs, generator(seed, Purpose.JITTER)
    count = min(max(LESSON_CELLS // (inputs * WIDTH), 16), LESSON_TILES)
    real = rows.tiles[np.arange(count) % len(rows.tiles), : inputs + 1]
    deviations = real[:, :inputs].std(axis=(0, 2), dtype=np.float64).astype(np.float32)[:, None]
    reach = random.random((count, 1, WIDTH), np.float32) * np.float32(2 * JITTER * np.sqrt(12))
    real[:, :inputs] += (random.random((count, inputs, WIDTH), np.float32) - np.float32(0.5)) * reach * deviations
    real.flags.writeable = False
    answers = summed_answers(map(teachers.genome, range(teachers.size)), Rows(real, rows.kind)) / np.float32(
        teachers.size
    )
    tiles = np.concatenate([real, answers], axis=1, out=aligned_zeros(count, inputs + 1 + answers.shape[1], WIDTH))
    tiles.flags.writeable = False
    return Rows(tiles, VALUES if rows.kind == VALUES else PROBABILITIES), count
