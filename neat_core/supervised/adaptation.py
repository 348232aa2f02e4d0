"""Starting a run from a saved model, for example to adapt it to a new subject."""

import re
from dataclasses import replace

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.evolved import with_features
from neat_core.errors import InputError
from neat_core.evaluation.scores import cross_entropies
from neat_core.genome.arrays import Population
from neat_core.model.model import Model
from neat_core.names import Names, listed, shown
from neat_core.settings.schema import Settings
from neat_core.supervised.finishing import Outcome
from neat_core.supervised.inheritance import as_population
from neat_core.supervised.preparation import validation_weights
from neat_core.supervised.problem import TableProblem
from neat_core.supervised.table import PreparedTable

# A few rows cannot tell which connections other people need, so the structure stays and the weights move gently.
GENTLE = {
    "growth": {"grow_share": 0.0, "prune_share": 0.0, "price": 0.0},
    "mutation": {"add_node": 0.0, "add_connection": 0.0, "remove_node": 0.0, "crossover": 0.0},
    "training": {"rate": 0.003, "weight_decay": 0.0, "distillation_rounds": 0},
}
_UNNAMED_TARGET = re.compile(r"y\d*")  # as the estimators call those of an array
_FARTHEST_TARGET = 10  # in spreads of the saved model's


def for_adapting(settings: Settings, saved: Model) -> Settings:
    """`GENTLE` takes the place of the default preset's values, unless the model has to shrink."""
    must_shrink = saved.connections > (settings.model.max_connections or np.inf)
    if must_shrink or settings.preset != "default" or settings.data.is_format_1:
        return settings
    changes = {}
    for name, gentle in GENTLE.items():
        own, default = getattr(settings, name), getattr(Settings(), name)
        changes[name] = {key: value for key, value in gentle.items() if getattr(own, key) == getattr(default, key)}
    return settings.changed(changes)


def in_terms_of(model: Model, dataset: Dataset) -> Dataset:
    """The dataset in the model's terms: its classes, in its order."""
    model.refuse_memory("start_from adapts a model to a table")
    saved = model.target
    target = dataset.target
    if bool(saved.classes) != bool(target.classes):
        task = "classification" if saved.classes else "regression"
        raise InputError(f"The model to start from was made for {task}, and this run is not.")
    if model.recipe.windows != dataset.recipe.windows:
        windows = model.recipe.windows
        needed = windows and windows.model_dump(exclude={"statistics"} if model.recipe.features else None)
        raise InputError(f"The model to start from needs data.windows to be {needed}.")
    if not all(len(network.links) for network in model.networks):
        raise InputError("The model to start from has a network without connections.")
    if model.recipe.features and dataset.signal is None:
        raise InputError("The model to start from has evolved features. Remove data.windows.statistics.")
    if model.recipe.features:
        dataset = with_features(dataset, model.recipe.features)
    dataset = replace(dataset, signal=None)
    model.encoding.apply(dataset.features, slice(1))  # names a column that is missing

    known, found = saved.classes or saved.columns, target.classes or target.columns
    spellings = list(map(Names(known).find, found))
    is_unnamed = any(all(map(_UNNAMED_TARGET.fullmatch, names)) for names in (known, found))
    if not saved.classes and is_unnamed and len(known) == len(found):
        return _of_same_quantities(model, dataset)
    if None in spellings or (target.kind != "label" and len(set(spellings)) < len(known)):
        raise InputError(f"The model to start from predicts {listed(known)}, but the data has {listed(found)}.")
    places = np.array([known.index(str(name)) for name in spellings], np.int32)
    if target.kind == "label":
        return replace(dataset, target=replace(target, classes=known), targets=places[dataset.targets])
    target = replace(target, columns=known, classes=saved.classes)
    return _of_same_quantities(model, replace(dataset, target=target, targets=dataset.targets[:, places.argsort()]))


def _of_same_quantities(model: Model, dataset: Dataset) -> Dataset:
    """Numeric targets may have no names, or another unit under the same name."""
    for name, values, center, spread in zip(
        dataset.target.columns, dataset.targets.T, *model.target_scale, strict=False
    ):
        if np.sqrt(np.square(values - center, dtype=np.float64).mean()) > _FARTHEST_TARGET * spread:
            raise InputError(
                f"The model to start from predicts values of {center:.4g} ± {spread:.4g}, but {shown(name)} is "
                f"{values.mean():.4g} ± {values.std():.4g}. It must be the same quantity, in the same unit."
            )
    return dataset


class Adaptation(TableProblem):
    """Its first population is copies of the saved networks, and it hands the saved model back unless it does better."""

    def __init__(self, table: PreparedTable, saved: Model) -> None:
        super().__init__(table)
        self.saved = replace(saved, target=table.dataset.target)

    def begin(self, random: Population) -> Population:
        members = as_population(self.saved.networks)
        return super().begin(members.take(np.arange(random.size) % members.size))

    def champion(self) -> Model:
        evolved = super().champion()
        return evolved if self._is_no_worse(evolved) else self.saved

    def finish(self, generations: int) -> Outcome:
        """The refit learns from the validation rows, so the champion has to have won before it too."""
        outcome = super().finish(generations)
        champion = self.champion()
        if champion is not self.saved and self._is_no_worse(outcome.model):
            return outcome
        return outcome._replace(model=champion)

    def _is_no_worse(self, model: Model) -> bool:
        cap = self.table.settings.model.max_connections
        return self.saved.connections > (cap or np.inf) or self._loss(model) <= self._loss(self.saved)

    def _loss(self, model: Model) -> float:
        dataset, split = self.table.dataset, self.table.split
        rows = split.validation if len(split.validation) else split.train
        outputs = model.outputs(dataset.features, rows)
        truth = dataset.targets[rows]
        if dataset.target.kind == "values":
            losses = np.square((outputs - truth) / model.target_scale.spreads).sum(axis=1)
        else:
            losses = cross_entropies(truth, outputs)
        return float(np.average(losses, weights=validation_weights(dataset, rows, self.table.settings.data)))
