"""Learning from a table, from end to end: its preparation, the generation loop, and finishing."""

from neat_core.data.dataset import Dataset
from neat_core.data.splitting import Split
from neat_core.errors import InputError
from neat_core.evaluator import Evaluator, Handle
from neat_core.evolution.loop import Loop
from neat_core.model.model import Model
from neat_core.settings.schema import Settings
from neat_core.supervised.adaptation import Adaptation, for_adapting
from neat_core.supervised.feature_search import evolve_features
from neat_core.supervised.finishing import Outcome
from neat_core.supervised.problem import TableProblem
from neat_core.supervised.table import PreparedTable


class Learner(Loop[TableProblem]):
    def __init__(
        self,
        dataset: Dataset,
        split: Split,
        settings: Settings,
        evaluator: Evaluator,
        shared: Handle = None,
        start: Model | None = None,
    ) -> None:
        """With a model to `start` from, the dataset must be in its terms: see `adaptation.in_terms_of`."""
        if dataset.signal is not None:
            dataset, shared = evolve_features(dataset, split.train, settings, evaluator, shared), None
        elif not dataset.recipe.features and (settings.model.max_features or settings.model.max_channels):
            raise InputError(
                "model.max_features and model.max_channels limit the features that are evolved for windows. "
                "For other columns, use data.features or model.max_connections."
            )
        settings = for_adapting(settings, start) if start else settings
        self.table = table = PreparedTable(dataset, split, settings, evaluator, shared, start)
        super().__init__(Adaptation(table, start) if start else TableProblem(table), settings, evaluator)

    def finish(self) -> Outcome:
        return self.problem.finish(self.generation)
