"""Starting a run from a saved model, for example to adapt it to a new subject."""

from dataclasses import replace

import numpy as np

from neat_core.data.dataset import Dataset
from neat_core.data.names import Names, listed
from neat_core.data.preparation import validation_weights
from neat_core.data.splitting import Split
from neat_core.errors import InputError
from neat_core.evaluator import Evaluator, Handle
from neat_core.genetics.genome import UNNUMBERED, Population, joined
from neat_core.learner import Learner, Outcome, champion_of
from neat_core.model import Model
from neat_core.scores import cross_entropies
from neat_core.settings import Settings
from neat_core.state import State, population_state, text_state


def starting_from(model: Model, dataset: Dataset) -> Dataset:
    """The dataset in the model's terms: its classes, in its order. A run on it keeps the model's encoding."""
    saved, target = model.target, dataset.target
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
        return replace(dataset, start=model)  # other names for the targets, as arrays have: their order counts
    if None in spellings or (target.kind != "label" and len(set(spellings)) < len(known)):
        raise InputError(f"The model to start from predicts {listed(known)}, but the data has {listed(found)}.")
    places = np.array([known.index(str(name)) for name in spellings], np.int32)
    if target.kind == "label":
        return replace(dataset, target=replace(target, classes=known), targets=places[dataset.targets], start=model)
    target = replace(target, columns=known, classes=saved.classes)
    return replace(dataset, target=target, targets=dataset.targets[:, places.argsort()], start=model)


def learner_for(
    dataset: Dataset, split: Split, settings: Settings, evaluator: Evaluator, shared: Handle = None
) -> Learner:
    return (_Adapter if dataset.start else Learner)(dataset, split, settings, evaluator, shared)


class _Adapter(Learner):
    """Its first population is copies of the saved networks, and it hands the saved model back unless it does better."""

    def __init__(
        self, dataset: Dataset, split: Split, settings: Settings, evaluator: Evaluator, shared: Handle = None
    ) -> None:
        super().__init__(dataset, split, settings, evaluator, shared)
        assert dataset.start
        self._saved = replace(dataset.start, target=dataset.target)
        self._table, self._compared_on = dataset, split.validation if len(split.validation) else split.train
        members = _genomes_of(self._saved)
        copies = members.take(np.arange(settings.evolution.population) % members.size)
        self.restore(self.state() | population_state("population", copies))

    def state(self) -> State:
        state = super().state()
        if self.generation and not self._is_no_worse(champion_of(state)):
            state["champion"] = text_state(self._saved.to_json())
        return state

    def finish(self) -> Outcome:
        """The refit learns from the validation rows, so the champion has to have won before it too."""
        outcome, champion = super().finish(), champion_of(super().state())
        if not self._is_no_worse(champion):
            return outcome._replace(model=self._saved)
        return outcome if self._is_no_worse(outcome.model) else outcome._replace(model=champion)

    def _is_no_worse(self, model: Model) -> bool:
        cap = self.settings.model.max_connections
        return self._saved.connections > (cap or np.inf) or self._loss(model) <= self._loss(self._saved)

    def _loss(self, model: Model) -> float:
        dataset, rows = self._table, self._compared_on
        outputs, truth = model.outputs(dataset.features, rows), dataset.targets[rows]
        if dataset.target.kind == "values":
            losses = np.square((outputs - truth) / model.target_scale.spreads).sum(axis=1)
        else:
            losses = cross_entropies(truth, outputs)
        return float(np.average(losses, weights=validation_weights(dataset, rows, self.settings.data)))


def _genomes_of(model: Model) -> Population:
    """A model keeps no node ids. Outputs get those they have in every genome, and each hidden node its own."""
    members = joined([Population.of(network) for network in model.networks])
    members.links["innovation"] = UNNUMBERED
    members.nodes["id"] = members.inputs + members.outputs + np.arange(len(members.nodes))
    for end in members.node_starts[1:]:
        members.nodes["id"][end - members.outputs : end] = members.inputs + np.arange(members.outputs)
    return members
