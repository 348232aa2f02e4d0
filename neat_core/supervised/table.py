"""A dataset made ready for the search. Its tiles are with the workers, and this is the driver's hold on them."""

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split
from neat_core.errors import InputError
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluator import Evaluator, Handle
from neat_core.genome.arrays import Population
from neat_core.model.model import Model
from neat_core.network.scoring import Rows
from neat_core.settings.schema import Settings
from neat_core.supervised.preparation import Preparation, Prepared, Scales, prepare, prepare_refit
from neat_core.supervised.safeguards import safeguarded


class PreparedTable:
    prepared: Prepared

    def __init__(
        self,
        dataset: Dataset,
        split: Split,
        settings: Settings,
        evaluator: Evaluator,
        shared: Handle = None,
        start: Model | None = None,
    ) -> None:
        """`shared` stands for the dataset, if the workers have it already."""
        self.dataset = dataset
        self.split = split
        self.settings = settings
        self.evaluator = evaluator
        self._start = start
        self._shared = evaluator.share(dataset) if shared is None else shared
        self._how = Preparation(split, settings.data.plain(), settings.seed)
        if start:
            # In format 1 nothing was rehearsed, and the errors in a checkpoint hold for the new rows alone.
            rehearse = None if settings.data.is_format_1 else start
            self._how = self._how._replace(scales=Scales(start.encoding, start.target_scale), rehearse=rehearse)
        self.training_rows, self.prepared = evaluator.submit(prepare, self._shared, self._how)

    @property
    def judging_rows(self) -> Rows:
        """Those on which the champion is chosen."""
        return self.prepared.validation or self.prepared.training_sample

    def refit_rows(self) -> Handle:
        return self.evaluator.submit(prepare_refit, self._shared, self._how._replace(scales=self.prepared.scales))[0]

    def model_of(self, members: Population) -> Model:
        require_finite(members.links["weight"], members.nodes["bias"])
        return Model.of(members, self.dataset.target, *self.prepared.scales, self.dataset.recipe)

    def safeguarded(self, model: Model, before_refit: Model) -> Model:
        """The refit learns the validation rows, so the model from before it answers for those."""
        split = self.split
        learned = split.train if model is before_refit else split.learned
        held_out = [HeldOut(before_refit, self.dataset, split.validation)]
        return safeguarded(model, self.dataset, learned, held_out, self.settings, self._start)


def require_finite(*numbers: np.ndarray) -> None:
    if not all(np.isfinite(each).all() for each in numbers):
        raise InputError(
            "Training overflowed: even the best network has no finite result. Lower training.rate or "
            "training.weight_decay, turn data.scaling on, or add a huge number that marks gaps to data.missing."
        )
