"""A paragraph for a paper's methods, with the values that the run really used."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from jobs.job import Job
from jobs.storage.records import PartRecord, SplitRecord, Start, Summary, are_of_subjects
from jobs.text import words
from neat_core.data.tiles import tiles_for
from neat_core.evaluation.operation import Deciding
from neat_core.evolution.memory import LONGEST_TIME, SHORTEST_TIME
from neat_core.model.model import Model
from neat_core.names import counted, listed
from neat_core.objectives.layers import SubstrateSettings, size_of
from neat_core.objectives.novelty import AUTO_WEIGHT
from neat_core.settings.schema import GrowthSettings, NoveltySettings, TrainingSettings
from neat_core.simd.lanes import WIDTH

_SCALINGS = {
    "robust": "Inputs were standardised on the training rows, those with heavy tails after a robust squashing.",
    "standard": "Inputs were standardised on the training rows.",
    "none": "Inputs were not scaled.",
}
_BALANCES = {"weights": "weighted", "subsample": "subsampled"}
_TEACHERS = {
    "networks": "evolved networks",
    "dense": "dense networks",
    "forest": "extremely randomised trees",
    "linear": "linear models",
}
_OPTIMIZERS = {"adam": "Adam", "sgd": "stochastic gradient descent"}


def methods(job: Job, start: Start, summary: Summary, model: Model, by_novelty: bool = False) -> str:
    version = start["versions"]["neat-cluster"]
    sentences = [f"The model was made with neat-cluster {version} (preset {job.preset}, seed {job.seed})."]
    if job.objective:
        trials = counted(max(job.objective.trials, 1), "trial")
        sentences.append(f"A network's fitness was the mean of {trials} of {job.objective.function}.")
        sentences += [*_evolution(job, summary), *_substrate(job.objective.substrate), *_memory(job)]
        sentences += _novelty(job.novelty) if by_novelty else []
    else:
        used = summary.get("used", {})  # runs of format 1 lack it
        training = job.training.model_copy(update=used.get("training"))
        growth = job.growth.model_copy(update=used.get("growth"))
        has_validation = job.data.validation_share > 0 if "folds" in summary else "validation" in summary["scores"]
        sentences += [*_data(start, model), *_split(start, job.data.validation_share), *_preparation(job, start, model)]
        sentences += [*_evolution(job, summary), *_training(training, growth)]
        sentences += [*_finishing(training, has_validation, model), *_teaching(summary, job.evolution.effort)]
    members = f" in {len(model.networks)} networks, whose answers are averaged" if len(model.networks) > 1 else ""
    inputs = counted(len(model.encoding.inputs), "input")
    sentences.append(f"The result reads {inputs} and has {counted(model.connections, 'connection')}{members}.")
    if decision := summary.get("decision"):
        is_held_out = "folds" in summary or "validation" in summary["scores"]
        sentences += _answering(decision, "held-out" if is_held_out else "training")
    if baselines := [words(name) for name in summary["baselines"]]:
        given = ", given each channel's mean, standard deviation, minimum and maximum" if model.recipe.features else ""
        sentences.append(f"The score was compared with those of {_joined(baselines)} on the same rows{given}.")
    return " ".join(sentences)


def _data(start: Start, model: Model) -> Iterator[str]:
    data, recipe = start["data"], model.recipe
    whose = f" from {counted(len(data['subjects']), 'subject')}" if data["subjects"] else ""
    classes = len(data["target"]["classes"])
    target = f"{classes:,} classes" if classes else counted(len(data["target"]["columns"]), "numeric target")
    if (windows := recipe.windows) is None:
        columns = counted(len(data["columns"]), "column")
        yield f"The data were {counted(data['rows'], 'row')} of {columns}{whose}, with {target}."
        return
    rate = recipe.samples_a_second
    size, stride = (
        counted(samples, "sample") + (f" ({samples / rate:.4g} s)" if rate else "")
        for samples in (windows.size, windows.stride)
    )
    recordings = f"Recordings{whose}{f' at {rate:.5g} Hz' if rate else ''}"
    yield f"{recordings} were cut into {counted(data['rows'], 'window')} of {size}, one every {stride}, with {target}."
    if recipe.features is None:
        yield f"A window was described by each channel's {_joined(windows.statistics)}."


def _split(start: Start, validation_share: float) -> Iterator[str]:
    split = start["split"]
    if folds := split.get("folds"):
        yield from _folds(split, folds, validation_share)
        return
    parts = {"training": split["train"], "validation": split["validation"], "the test": split["test"]}
    shares = [f"{_size(part)} for {name}" for name, part in parts.items() if part["rows"]]
    yield f"The split had {_joined(shares)}."


def _folds(split: SplitRecord, folds: list[PartRecord], validation_share: float) -> Iterator[str]:
    if (test := split["test"])["rows"]:
        yield f"First, {_size(test)} were set aside for the test."
    units = "subjects" if are_of_subjects(folds) else "rows"
    yield (
        f"The {'other ' if test['rows'] else ''}{units} were dealt into {len(folds)} folds. For each, a population "
        "was made without it, in the following way, and scored on it."
    )
    if validation_share:
        yield f"About {validation_share:.0%} of a population's data served for validation."


def _size(part: PartRecord) -> str:
    whose = f" of {counted(len(part['subjects']), 'subject')}" if part["subjects"] else ""
    return counted(part["rows"], "row") + whose


def _preparation(job: Job, start: Start, model: Model) -> Iterator[str]:
    if (evolved := model.recipe.features) and not job.start_from:
        rounds = job.features.rounds
        made = f"evolved over {counted(rounds, 'round')}" if rounds else "chosen from a fixed bank"
        channels = counted(len(evolved.channels), "channel")
        yield f"Features, each a pooling of a filtered mix of the {channels}, were {made} on the training windows."
    if job.start_from:
        yield "The run adapted a saved model, and kept its inputs and their scaling."
    else:
        yield _SCALINGS[job.data.scaling]
    present = {"classes": start["data"]["target"]["classes"], "subjects": start["data"]["subjects"]}
    if job.data.balance != "none" and (kinds := [kind for kind, names in present.items() if len(names) > 1]):
        yield f"Training rows were {_BALANCES[job.data.balance]} to balance the {_joined(kinds)}."


def _evolution(job: Job, summary: Summary) -> Iterator[str]:
    generations = counted(summary["generations"], "generation")
    fewest = min((fold["generations"] for fold in summary.get("folds", ())), default=summary["generations"])
    if fewest < summary["generations"]:
        generations = f"{fewest:,} to {generations}"
    yield (
        f"NEAT (Stanley and Miikkulainen, 2002) evolved a population of {job.evolution.population:,} networks, aiming "
        f"at {job.species.target} species, for {generations}; it ended because "
        f"{summary['stop_reason']}. Hidden nodes could be {_joined(job.network.activations, 'or')}."
    )


def _memory(job: Job) -> Iterator[str]:
    if job.network.recurrent:
        yield "Networks were recurrent: a link could be delayed by one call, and each trial began with a state of 0."
        if job.mutation.change_time_constant and job.objective and not job.objective.substrate:
            yield (
                f"Nodes could be continuous in time, with an evolved time constant from {SHORTEST_TIME:g} to "
                f"{LONGEST_TIME:g} and a time step of {job.network.time_step:g}."
            )


def _substrate(substrate: SubstrateSettings | None) -> Iterator[str]:
    if substrate:
        sizes = _joined([f"{size_of(layer):,}" for layer in substrate.layers])
        yield (
            f"Each genome was a CPPN that gave the weights of a substrate with layers of {sizes} nodes (HyperNEAT), "
            f"with no link for an answer within ±{substrate.threshold:g} and weights up to ±{substrate.max_weight:g}."
        )


def _novelty(novelty: NoveltySettings) -> Iterator[str]:
    weight = AUTO_WEIGHT if novelty.weight == "auto" else novelty.weight
    yield (
        f"Parents were ranked {weight:.0%} by novelty and {1 - weight:.0%} by fitness. Novelty was a behaviour's mean "
        f"distance to its {novelty.neighbours} nearest in the population and an archive of at most {novelty.archive:,}."
    )


def _training(training: TrainingSettings, growth: GrowthSettings) -> Iterator[str]:
    if training.steps:
        steps = "" if training.steps == "auto" else f"{counted(training.steps, 'step')} of "
        rate = f"{training.rate:g}"
        if training.rate_spread > 1:
            rate += f", divided for each network by a random number from 1 to {training.rate_spread:g}"
        if training.weight_decay:
            rate += f", with weight decay (training.weight_decay {training.weight_decay:g})"
        yield (
            f"Each new network was trained by {steps}{_OPTIMIZERS[training.optimizer]} on batches of "
            f"{tiles_for(training.batch_rows) * WIDTH:,} rows, at a learning rate of {rate}."
        )
    if guided := [name for name, share in (("grown", growth.grow_share), ("pruned", growth.prune_share)) if share]:
        yield f"Connections were {_joined(guided)} by their gradients."
    if growth.price:
        yield f"Fitness included a price on size (growth.price {growth.price:g})."


def _finishing(training: TrainingSettings, has_validation: bool, model: Model) -> Iterator[str]:
    yield f"The champion was chosen on the {'validation' if has_validation else 'training'} rows."
    if training.final_steps:
        rows = "training and validation" if has_validation else "training"
        yield f"It was refitted on the {rows} rows for {counted(training.final_steps, 'step')}."
        if training.steps and training.distillation_rounds and len(model.networks) == 1:
            yield "An ensemble of the population's best networks was then distilled into it."


def _teaching(summary: Summary, effort: int) -> Iterator[str]:
    if teaching := summary.get("teaching"):
        votes: dict[str, float] = defaultdict(float)
        for kind, share in teaching["shares"].items():
            votes[_TEACHERS[kind.split()[0]]] += share
        teachers = _joined([f"{name} ({share:.0%})" for name, share in votes.items() if share])
        yield (
            f"The final network was evolved for {counted(teaching['generations'], 'generation')} on "
            f"{teaching['blends']:,} blends of two rows from all the folds, labelled by the folds' {teachers}."
        )
        if effort > 1:
            yield f"Its teachers and its search had {effort} times the usual work (evolution.effort)."


def _answering(decision: Deciding, rows: str) -> Iterator[str]:
    if decision["unknown_share"]:
        yield "It gives no answer to a row beyond limits learned from the data, and the scores count that against it."
    if decision["threshold"] is not None:
        yield (
            f"Its threshold for {decision['positive']} is {decision['threshold']:.4g}, set on {rows} rows for a "
            f"false-alarm rate of {decision['false_alarm_rate']:g}."
        )
    if decision["smoothing"] > 1:
        yield f"Each answer is a vote of the last {decision['smoothing']} windows."


def _joined(names: Sequence[str], word: str = "and") -> str:
    return names[0] if len(names) == 1 else f"{listed(names[:-1])} {word} {names[-1]}"
