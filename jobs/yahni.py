"""YAHNI's properties file as a job."""

import re
from pathlib import Path

from jobs.job_text import read_text
from neat_core.errors import InputError
from neat_core.names import nearest, shown
from neat_core.objectives.settings import PRESET
from neat_core.settings.presets import Values, nested
from neat_core.settings.schema import TrainingSettings, merged

Translation = dict[str, str | float | list[str]]  # our settings, by dotted key

# Keys whose value carries over as it is.
COUNTERPARTS = {
    "num.generations": "evolution.generations",
    "popul.size": "evolution.population",
    "num.runs": "study.repeats",
    "random.seed": "seed",
    "performance.target": "evolution.target_fitness",
    "add.neuron.mutation.rate": "mutation.add_node",
    "add.connection.mutation.rate": "mutation.add_connection",
    "initial.topology.num.hidden.neurons": "start.hidden",
    "training.evalSplit": "data.test_share",
    "training.backpropagation.learningrate": "training.rate",
}
_PAPER_SPELLINGS = {
    "fullyConnected": "initial.topology.fully.connected",
    "initial.topology.fullyConnected": "initial.topology.fully.connected",
    "num.hidden.neurons": "initial.topology.num.hidden.neurons",
    "learningRate": "training.backpropagation.learningrate",
    "training.backpropagation.learningRate": "training.backpropagation.learningrate",
}
_ACTIVATIONS = {name: name for name in ("elu", "gaussian", "relu", "sigmoid", "sine", "step", "tanh")} | {
    "linear": "identity",
    "clamped-linear": "clamped",
    "absolute": "abs",
}
_RECURRENCE = {"disallowed": False, "best_guess": True, "lazy": True}
_SPARSE_DENSITY = 0.25
_ENTRY = re.compile(r"((?:\\.|[^\\=:\s])*)\s*[=:]?\s*(.*)")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


def read_experiment(path: Path) -> tuple[Values, list[str]]:
    """The settings that an experiment stands for, and notes on what has no effect here."""
    keys = {_PAPER_SPELLINGS.get(key, key): value for key, value in parse_properties(read_text(path)).items()}
    try:
        settings = _translated(keys)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    given: Values = {"preset": "workwear"}
    for key, value in settings.items():
        given = merged(given, nested(key, value))
    notes = [f"These keys of {path.name} have no counterpart and no effect: {', '.join(keys)}."] if keys else []
    if settings.get("study.repeats", "1") != "1":
        notes.append("num.runs is study.repeats: `train` makes one run, and `study` repeats it.")
    return given, notes


def parse_properties(text: str) -> dict[str, str]:
    """Java's properties format. A key with an empty value counts as not given."""
    entries = {}
    lines = (line.lstrip() for line in re.split(r"\r\n|\r|\n", text))
    for line in lines:
        if line.startswith(("#", "!")):
            continue
        parts = [line]
        while (len(parts[-1]) - len(parts[-1].rstrip("\\"))) % 2:
            parts[-1:] = parts[-1][:-1], next(lines, "")
        entry = _ENTRY.match("".join(parts))
        if entry and entry[2].strip():
            entries[_unescaped(entry[1])] = _unescaped(entry[2].strip())
    return entries


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    return re.sub(r"\\u([0-9a-fA-F]{4})|\\(.)", character, text)


def _translated(keys: dict[str, str]) -> Translation:
    """Each key that is understood is removed from `keys`."""
    settings: Translation = {ours: keys.pop(theirs) for theirs, ours in COUNTERPARTS.items() if theirs in keys}
    if re.fullmatch(r"-\d{1,19}", seed := str(settings.get("seed"))):
        settings["seed"] = int(seed) % 2**63  # Java's seeds have a sign
    if (is_full := _flag(keys, "initial.topology.fully.connected")) is not None:
        settings["start.density"] = 1.0 if is_full else _SPARSE_DENSITY
    settings |= _recurrence(keys) | _weight_limit(keys) | _activations(keys)
    if "objective.function" in keys:
        return settings | _objective(keys)
    if settings["network.recurrent"]:
        raise InputError(
            "recurrent networks need a fitness function, and cannot learn a table. Set recurrent=disallowed, or "
            "name a Python function in place of training.file, as in objective.function=module:function."
        )
    by_error = _flag(keys, "owas-classifier-neat-lins.target.mae")
    settings["evolution.fitness"] = "absolute_error" if by_error else "accuracy"
    return settings | _data(keys) | _backpropagation(keys)


def _recurrence(keys: dict[str, str]) -> Translation:
    policy = keys.pop("recurrent", "disallowed")
    if policy.lower() not in _RECURRENCE:
        raise InputError(f"recurrent must be disallowed, best_guess or lazy, not {shown(policy)}.")
    return {"network.recurrent": _RECURRENCE[policy.lower()]}


def _objective(keys: dict[str, str]) -> Translation:
    """`objective.function` is our own key, since YAHNI names a Java class."""
    if "training.file" in keys:
        raise InputError("Give either objective.function or training.file, not both.")
    settings: Translation = {"preset": PRESET, "objective.function": keys.pop("objective.function")}
    for theirs, ours in ("stimulus.size", "objective.inputs"), ("response.size", "objective.outputs"):
        if theirs not in keys:
            raise InputError(f"{theirs} must be given.")
        settings[ours] = keys.pop(theirs)
    return settings


def _flag(keys: dict[str, str], key: str) -> bool | None:
    value = keys.pop(key, None)
    if value is not None and value.lower() not in ("true", "false"):
        raise InputError(f"{key} must be true or false, not {shown(value)}.")
    return None if value is None else value.lower() == "true"


def _items(keys: dict[str, str], key: str) -> list[str]:
    return [item.strip() for item in keys.pop(key, "").split(",") if item.strip()]


def _data(keys: dict[str, str]) -> Translation:
    settings: Translation = {}
    for key, ours, size_key in (
        ("training.file", "data.files", ""),
        ("training.inputColumns", "data.features", "stimulus.size"),
        ("training.outputColumns", "data.target", "response.size"),
    ):
        settings[ours] = items = _items(keys, key)
        if not items:
            raise InputError(f"{key} must be given.")
        if size_key in keys and (size := keys.pop(size_key)) != str(len(items)):
            raise InputError(f"{size_key} is {shown(size)}, but {key} names {len(items)} columns.")
    return settings


def _weight_limit(keys: dict[str, str]) -> Translation:
    signs = {"weight.min": -1, "weight.max": 1}
    try:
        limits = {sign * float(keys.pop(key)) for key, sign in signs.items() if key in keys}
    except ValueError:
        raise InputError("weight.min and weight.max must be numbers.") from None
    if len(limits) > 1:
        raise InputError("weight.min must be the negative of weight.max: weights are limited alike on both sides.")
    return {"network.weight_limit": limits.pop()} if limits else {}


def _activations(keys: dict[str, str]) -> Translation:
    key = "initial.topology.activation"
    chosen = keys.pop("initial.topology.activation", "random").lower()
    allowed = [name.lower() for name in _items(keys, f"{key}.random.allowed")]
    names = allowed if chosen == "random" else [chosen]
    for name in names:
        if name not in _ACTIVATIONS:
            raise InputError(f"{key}: {shown(name)} is not supported. The nearest is {nearest(name, _ACTIVATIONS)}.")
    return {"network.activations": [_ACTIVATIONS[name] for name in names]} if names else {}


def _backpropagation(keys: dict[str, str]) -> Translation:
    is_on, at_end_only = (_flag(keys, f"training.backpropagation.{name}") for name in ("enabled", "finalrun"))
    if is_on is False:
        return {"training.steps": 0, "training.final_steps": 0}
    return {"training.steps": 0, "training.final_steps": TrainingSettings().final_steps} if at_end_only else {}
