"""One population that learns from a table, from end to end: its preparation, the generation loop, and finishing."""

from neat_core.data.dataset import Dataset
from neat_core.data.evolved import with_features
from neat_core.data.splitting import Split
from neat_core.errors import InputError
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluator import Evaluator, Handle
from neat_core.evolution.loop import Loop
from neat_core.evolution.state import State, text_from, text_state
from neat_core.model.adjusting import check_answer_settings
from neat_core.model.model import Model
from neat_core.settings.schema import ModelSettings, Settings
from neat_core.signals.features import FeatureSet
from neat_core.supervised.adaptation import Adaptation, for_adapting
from neat_core.supervised.budgeting import for_budget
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
        saved: State | None = None,
    ) -> None:
        """With a model to `start` from, the dataset must be in its terms: see `adaptation.in_terms_of`."""
        check_answer_settings(settings.model, dataset.target, has_windows=bool(dataset.recipe.windows))
        self._own_state: State = {}
        if dataset.signal is not None:
            # The networks in a checkpoint read the features by their position, so a run keeps those it began with.
            if saved:
                dataset = with_features(dataset, FeatureSet.model_validate_json(text_from(saved["features"])))
            else:
                dataset = evolve_features(dataset, split.train, settings, evaluator, shared)
            assert dataset.recipe.features
            self._own_state["features"] = text_state(dataset.recipe.features.model_dump_json(exclude_defaults=True))
            shared = None
        _check_caps(dataset.recipe.features, settings.model)
        settings = for_adapting(settings, start) if start else settings
        settings = for_budget(settings, dataset, split.train, start)
        self.table = table = PreparedTable(dataset, split, settings, evaluator, shared, start)
        super().__init__(Adaptation(table, start) if start else TableProblem(table), settings, evaluator)
        if saved:
            self.restore(saved)

    def state(self) -> State:
        return super().state() | self._own_state

    def finish(self) -> Outcome:
        outcome = self.problem.finish(self.generation)
        guarded, champion = self.table.safeguarded, self.problem.champion()
        pairs = zip(outcome.front, self.problem.front(), strict=True)
        validation = self.table.split.validation  # the refit learns these, so they are for the champion from before it
        return outcome._replace(
            model=guarded(outcome.model, champion),
            front=[point._replace(model=guarded(point.model, before_refit)) for point, before_refit in pairs],
            held_out=[HeldOut(guarded(champion, champion), outcome.dataset, validation)] if len(validation) else [],
        )


def _check_caps(evolved: FeatureSet | None, caps: ModelSettings) -> None:
    """The search keeps them, but features that come from a saved model may not."""
    for kind, cap in ("features", caps.max_features), ("channels", caps.max_channels):
        if cap is None:
            continue
        if evolved is None:
            raise InputError(
                "model.max_features and model.max_channels limit the features that are evolved for windows. "
                "For other columns, use data.features or model.max_connections."
            )
        if (count := len(evolved.by_name if kind == "features" else evolved.used_channels)) > cap:
            raise InputError(
                f"model.max_{kind} is {cap}, but the model to start from has {count} {kind}, which adapting keeps. "
                "Remove the cap, or train without start_from."
            )
