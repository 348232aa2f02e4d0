"""The table that the final population learns from: blends of all the subjects' rows, labelled by the teachers."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import islice, pairwise

import numpy as np

from neat_core.data.dataset import Dataset, Target
from neat_core.data.splitting import Split
from neat_core.evaluator import Done, Evaluator, Handle
from neat_core.evolution.state import State
from neat_core.settings.schema import Settings
from neat_core.simd.random import Purpose, generator
from neat_core.supervised.finishing import Outcome
from neat_core.supervised.planning import FEWEST_STEPS, independent_rows
from neat_core.supervised.preparation import sample_to_learn, validation_weights
from neat_core.supervised.teaching.blends import Blends, blur
from neat_core.supervised.teaching.dense import DenseTraining
from neat_core.supervised.teaching.teachers import KINDS, Labelled, Sample, Teachers, label, try_out
from neat_core.supervised.teaching.votes import Voice, voices_of
from neat_core.threads import Threads

SAMPLE_ROWS = 16_384
BLENDS, MOST_BLENDS_A_ROW = 32_768, 64
MOST_CELLS = 2**24  # rows × the columns and answers of each
FEWEST_ROWS = 2048  # even of a table that is wider than that allows
MOST_PANELS = 1280  # the teachers of a panel add up their answers on one worker, which spares the driver
TEACHERS_A_WORKER, HELD_BYTES = 8, 2**29  # in one step. The answers of two steps are held at once
DOUBT = 0.5  # a handful of subjects judges the teachers less surely than their many rows suggest

# Evolved features were chosen on these rows, and will be less exact on others. Noise is in deviations.
EVOLVED_DECAY, EVOLVED_NOISE = 3, 0.5  # for the dense teacher


class Labelling:
    def __init__(
        self,
        dataset: Dataset,
        split: Split,
        folds: Sequence[Outcome],
        settings: Settings,
        evaluator: Evaluator,
        shared: Handle,
    ) -> None:
        """`dataset` has the final features, and `shared` stands for it as it was read."""
        self._dataset = dataset
        self._evaluator = evaluator
        self._shared = shared
        self._random = random = generator(settings.seed, Purpose.JITTER, 1)
        affordable = max(MOST_CELLS // (dataset.features.inputs + 8 * dataset.target.outputs), FEWEST_ROWS)
        rows = sample_to_learn(dataset, split.train, min(SAMPLE_ROWS, affordable), settings.data, random)
        self._sample = sample = Sample.of(dataset, rows, validation_weights(dataset, rows, settings.data))
        dense = _dense_training(dataset, rows, settings)
        teachers = [
            Teachers(own.ensemble, own.dataset.recipe.features, sample, fold, dense, seed=0)
            for own, fold in zip(folds, map(sample.places_of, split.folds), strict=True)
        ]
        self.teachers = [own._replace(seed=int(random.integers(2**63))) for own in teachers * settings.evolution.effort]
        self._voices = self._voices_of(self.teachers[: len(folds)])
        count = min(BLENDS, MOST_BLENDS_A_ROW * len(rows), affordable)
        self._blends = Blends.drawn(dataset.features.take(rows), sample.truth.weights, count, random)
        self.heard = 0
        self._sums = np.zeros((count, sample.truth.targets.shape[1]), np.float32)
        self._shares = np.zeros((count, 1), np.float32)

    def _voices_of(self, tried: list[Teachers]) -> list[Voice]:
        answers = [done.result for done in self._evaluator.map(try_out, self._shared, tried)]
        scored = self._sample.truth.at(np.concatenate([own.fold.test for own in tried]))
        doubt = DOUBT if self._dataset.subjects_among(self._sample.rows) > 1 else 0
        return voices_of([np.vstack(kind) for kind in zip(*answers, strict=True)], scored, doubt)

    @property
    def share_by_kind(self) -> dict[str, float]:
        return {kind: voice.share for kind, voice in zip(KINDS, self._voices, strict=True)}

    def hear(self) -> Iterator[None]:
        """Yield after each step. Teachers are added in order, so the sums do not depend on how many come at once."""
        steps = self._steps()
        under_way = deque(islice(steps, 1))
        while under_way:
            under_way += islice(steps, 1)  # those who are done with one step go on to the next
            end, answers = under_way.popleft()
            for done in answers.result():
                self._sums += done.result.sums
                self._shares += done.result.shares
            self.heard = end
            yield

    def _steps(self) -> Iterator[tuple[int, Future[list[Done[Labelled]]]]]:
        """Each is sent as it is taken, and comes with the number of teachers up to its end."""
        teachers, task = len(self.teachers), partial(label, self._blends, self._voices)
        count, senders = min(teachers, MOST_PANELS), Threads()
        cuts = [cut for panel in range(count + 1) if (cut := teachers * panel // count) >= self.heard]
        while len(cuts) > 1:
            workers = self._evaluator.workers
            waves = max(min(HELD_BYTES // (workers * self._sums.nbytes), TEACHERS_A_WORKER * count // teachers), 1)
            own, cuts = cuts[: waves * workers + 1], cuts[waves * workers :]
            panels = [self.teachers[first:end] for first, end in pairwise(own)]
            yield own[-1], senders.submit(self._evaluator.map, task, self._shared, panels)

    def table(self) -> Dataset:
        dataset, scale = self._dataset, self._sample.scale
        features = self._blends.of(dataset.features.take(self._sample.rows))
        if dataset.recipe.features:
            blur(features, self._random)
        answers = self._sums / self._shares
        if classes := dataset.target.classes:
            return Dataset(features, Target("probabilities", classes, classes), answers, recipe=dataset.recipe)
        values = answers * np.array(scale.spreads) + scale.centers
        return Dataset(features, dataset.target, values.astype(dataset.targets.dtype), recipe=dataset.recipe)

    def state(self) -> State:
        return {"heard": np.array(self.heard), "sums": self._sums.copy(), "shares": self._shares.copy()}

    def restore(self, state: State) -> None:
        self.heard = int(state["heard"])
        self._sums, self._shares = np.array(state["sums"]), np.array(state["shares"])


def _dense_training(dataset: Dataset, rows: np.ndarray, settings: Settings) -> DenseTraining:
    decay, noise = (EVOLVED_DECAY, EVOLVED_NOISE) if dataset.recipe.features else (1, 0.0)
    independent = independent_rows(len(rows), dataset.subjects_among(rows))
    steps = max(settings.training.final_steps, FEWEST_STEPS)  # it starts from nothing, even in a run without refits
    return DenseTraining(steps, decay / independent, noise)
