"""Changing how a trained model answers, without training it again."""

from dataclasses import replace

import numpy as np

from neat_core.data.dataset import Target
from neat_core.data.recipes import source_columns
from neat_core.errors import InputError
from neat_core.genome.arrays import Genome
from neat_core.model.model import Model
from neat_core.names import Names, listed, shown
from neat_core.settings.schema import AnswerSettings


def adjusted(model: Model, settings: AnswerSettings) -> Model:
    """The model with those of the settings that were given."""
    given = {key: getattr(settings, key) for key in settings.model_fields_set & AnswerSettings.model_fields.keys()}
    novelty = model.novelty
    if (share := given.pop("unknown_share", None)) is not None and novelty:
        novelty = novelty.model_copy(update={"unknown_share": share})
    elif share not in (None, 0, "auto"):
        raise InputError("This model has no limits, and answers every row. For model.unknown_share, train it again.")
    if given.get("positive") is None:
        given.pop("positive", None)
    decision = model.decision.model_copy(update=given)
    if decision.false_alarm_rate is not None and model.target.classes and not decision.odds_by_class:
        raise InputError(
            "model.false_alarm_rate needs the model's answers on held-out rows, which this one does not keep. "
            "Train it again, with a validation part."
        )
    wanted = AnswerSettings(**decision.model_dump(exclude={"odds_by_class"}))
    positive = check_answer_settings(wanted, model.target, has_windows=bool(model.recipe.windows))
    if decision.false_alarm_rate is not None and positive not in decision.odds_by_class:
        raise InputError(f"model.false_alarm_rate cannot be met: no held-out row lay outside {shown(positive)}.")
    return replace(model, novelty=novelty, decision=decision.model_copy(update={"positive": positive}))


def check_answer_settings(settings: AnswerSettings, target: Target, has_windows: bool) -> str | None:
    """Refuse what cannot apply to this target. Return `positive`, as the target spells it."""
    classes = target.classes
    if not classes and (settings.positive or settings.false_alarm_rate is not None or settings.smoothing > 1):
        raise InputError("model.positive, model.false_alarm_rate and model.smoothing are for classes, not regression.")
    if settings.smoothing > 1 and not has_windows:
        raise InputError("model.smoothing is a vote among windows, so it needs a model with data.windows.")
    if settings.positive is None:
        if settings.false_alarm_rate is not None and len(classes) > 2:
            raise InputError(f"model.false_alarm_rate needs model.positive, the class to detect: {listed(classes)}.")
        return None
    if (positive := Names(classes).find(settings.positive)) is None:
        raise InputError(f"model.positive is {shown(settings.positive)}, but the classes are {listed(classes)}.")
    return positive


def sharpened(model: Model, factor: float) -> Model:
    """With its logits multiplied. No link leaves an output node, and none has an activation."""

    def scaled(network: Genome) -> Genome:
        links, nodes = network.links.copy(), network.nodes.copy()
        first = len(nodes) - network.outputs
        links["weight"][links["target"] >= network.inputs + first] *= np.float32(factor)
        nodes["bias"][first:] *= np.float32(factor)
        return network._replace(links=links, nodes=nodes)

    return replace(model, networks=tuple(map(scaled, model.networks)))


def watchable_columns(model: Model) -> list[str]:
    """Those of its files that novelty can be measured on."""
    read = source_columns(model.used_columns, model.recipe)
    return [column.name for column in read if column.categories is None or not model.recipe.windows]
