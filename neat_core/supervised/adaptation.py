"""Starting a run from a saved model, for example to adapt it to a new subject."""

from dataclasses import replace

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.errors import InputError
from neat_core.evaluation.scores import cross_entropies
from neat_core.genome.arrays import UNNUMBERED, Population, joined
from neat_core.model.model import Model
from neat_core.names import Names, listed
from neat_core.supervised.finishing import Outcome
from neat_core.supervised.preparation import validation_weights
from neat_core.supervised.problem import TableProblem
from neat_core.supervised.table import PreparedTable


def in_terms_of(model: Model, dataset: Dataset) -> Dataset:
    """The dataset in the model's terms: its classes, in its order."""
    saved = model.target
    target = dataset.target
    if bool(saved.classes) != bool(target.classes):
        task = "classification" if saved.classes else "regression"
        raise InputError(f"The model to start from was made for {task}, and this run is not.")
    if model.recipe.windows != dataset.recipe.windows:
        windows = model.recipe.windows
        raise InputError(f"The model to start from needs data.windows to be {windows and windows.model_dump()}.")
    if not all(len(network.links) for network in model.networks):
        raise InputError("The model to start from has a network without connections.")
    model.encoding.apply(dataset.features, slice(1))  # names a column that is missing

    known, found = saved.classes or saved.columns, target.classes or target.columns
    spellings = list(map(Names(known).find, found))
    if not saved.classes and len(known) == len(found) and not any(spellings):
        return dataset  # other names for the targets, as arrays have: their order counts
    if None in spellings or (target.kind != "label" and len(set(spellings)) < len(known)):
        raise InputError(f"The model to start from predicts {listed(known)}, but the data has {listed(found)}.")
    places = np.array([known.index(str(name)) for name in spellings], np.int32)
    if target.kind == "label":
        return replace(dataset, target=replace(target, classes=known), targets=places[dataset.targets])
    target = replace(target, columns=known, classes=saved.classes)
    return replace(dataset, target=target, targets=dataset.targets[:, places.argsort()])


class Adaptation(TableProblem):
    """Its first population is copies of the saved networks, and it hands the saved model back unless it does better."""

    def __init__(self, table: PreparedTable, saved: Model) -> None:
        super().__init__(table)
        self._saved = replace(saved, target=table.dataset.target)

    def founders(self, random: Population) -> Population:
        members = _genomes_of(self._saved)
        return super().founders(members.take(np.arange(random.size) % members.size))

    def champion(self) -> Model:
        evolved = super().champion()
        return evolved if self._is_no_worse(evolved) else self._saved

    def finish(self, generations: int) -> Outcome:
        """The refit learns from the validation rows, so the champion has to have won before it too."""
        outcome = super().finish(generations)
        champion = self.champion()
        if champion is not self._saved and self._is_no_worse(outcome.model):
            return outcome
        return outcome._replace(model=champion)

    def _is_no_worse(self, model: Model) -> bool:
        cap = self.table.settings.model.max_connections
        return self._saved.connections > (cap or np.inf) or self._loss(model) <= self._loss(self._saved)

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


def _genomes_of(model: Model) -> Population:
    """A model keeps no node ids. Outputs get those they have in every genome, and each hidden node its own."""
    members = joined([Population.of(network) for network in model.networks])
    members.links["innovation"] = UNNUMBERED
    members.nodes["id"] = members.inputs + members.outputs + np.arange(len(members.nodes))
    for end in members.node_starts[1:]:
        members.nodes["id"][end - members.outputs : end] = members.inputs + np.arange(members.outputs)
    return members
