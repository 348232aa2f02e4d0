"""The table that the final population learns from: blends of all the subjects' rows, labelled by the teachers."""

from collections.abc import Callable, Sequence

import numpy as np

from neat_core.data.dataset import Dataset, Features, Target
from neat_core.data.splitting import Split
from neat_core.evaluator import Evaluator, Handle, Result
from neat_core.evolution.scheduler import MOST_CONCURRENT, Scheduler
from neat_core.settings.schema import Settings
from neat_core.simd.random import Purpose, generator
from neat_core.supervised.finishing import Outcome
from neat_core.supervised.preparation import sample_to_learn, validation_weights
from neat_core.supervised.teaching.blends import Blends
from neat_core.supervised.teaching.teachers import KINDS, Sample, Teachers, label, try_out
from neat_core.supervised.teaching.votes import voices_of

SAMPLE_ROWS = 16_384
BLENDS, MOST_BLENDS_A_ROW = 32_768, 64
MOST_CELLS = 2**24  # rows × the columns and answers of each
FEWEST_ROWS = 2048  # even of a table that is wider than that allows


def taught_table(
    dataset: Dataset, split: Split, folds: Sequence[Outcome], settings: Settings, evaluator: Evaluator, shared: Handle
) -> tuple[Dataset, dict[str, float]]:
    """And the share of each kind of teacher. `dataset` has the final features, and `shared` stands for it as read."""
    random = generator(settings.seed, Purpose.JITTER, 1)
    width = sum(len(column.categories or [0]) for column in dataset.features.columns) + 8 * dataset.target.outputs
    affordable = max(MOST_CELLS // width, FEWEST_ROWS)
    rows = sample_to_learn(dataset, split.train, min(SAMPLE_ROWS, affordable), settings.data, random)
    sample = Sample.of(dataset, rows, validation_weights(dataset, rows, settings.data))
    teachers = [
        Teachers(own.ensemble, own.dataset.recipe.features, sample, fold, seed=0)
        for own, fold in zip(folds, map(sample.places_of, split.folds), strict=True)
    ]
    teachers = [own._replace(seed=int(random.integers(2**63))) for own in teachers * settings.evolution.effort]
    scheduler = Scheduler(evaluator)

    def on_workers(task: Callable[..., tuple[None, Result]], some: Sequence[Teachers], *given: object) -> list[Result]:
        return scheduler.map(lambda own: evaluator.submit(task, shared, own, *given)[1], some)

    tried = teachers[: len(folds)]
    by_kind = [np.vstack(kind) for kind in zip(*on_workers(try_out, tried), strict=True)]
    voices = voices_of(by_kind, sample.truth.at(np.concatenate([own.fold.test for own in tried])))

    real = Features(dataset.features.columns, dataset.features.values[:, rows])
    count = min(BLENDS, MOST_BLENDS_A_ROW * len(rows), affordable)
    blends = Blends.drawn(real, sample.truth.weights, count, random)
    sums, shares = np.zeros((count, sample.truth.targets.shape[1]), np.float32), np.zeros((count, 1), np.float32)
    for first in range(0, len(teachers), MOST_CONCURRENT):  # so that only so many answers are held at once
        for labelled in on_workers(label, teachers[first : first + MOST_CONCURRENT], blends, voices):
            sums += labelled.sums
            shares += labelled.shares
    by_name = {kind: voice.share for kind, voice in zip(KINDS, voices, strict=True)}
    return _table(dataset, blends.of(real), sums / shares, sample), by_name


def _table(dataset: Dataset, features: Features, answers: np.ndarray, sample: Sample) -> Dataset:
    if classes := dataset.target.classes:
        return Dataset(features, Target("probabilities", classes, classes), answers, recipe=dataset.recipe)
    values = answers * np.array(sample.scale.spreads) + sample.scale.centers
    return Dataset(features, dataset.target, values.astype(dataset.targets.dtype), recipe=dataset.recipe)
