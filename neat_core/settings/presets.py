"""A preset is only a set of values: those that differ from the defaults in settings.py."""

from typing import Any

Values = dict[str, Any]  # settings as the user gave them, not yet checked


def merged(base: Values, changes: Values) -> Values:
    """`base` with `changes` laid over it, section by section."""
    result = dict(base)
    for key, value in changes.items():
        both_sections = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_sections else value
    return result


def nested(key: str, value: Any) -> Values:
    section, dot, rest = key.partition(".")
    return {section: nested(rest, value) if dot else value}


# What the published methods share. It is spelled out so that tuning the defaults cannot change them.
_PUBLISHED: Values = {
    "data": {"folds": 1, "test_share": 0.1, "validation_share": 0, "balance": "none", "scaling": "standard"},
    "evolution": {"population": 150, "generations": 2000, "patience": None},
    "start": {"hidden": 0},
    "network": {"initial_range": None, "weight_limit": 50},
    "mutation": {
        "crossover": 0.75, "perturb_weight": 0.1, "perturb_deviation": 1, "reset_weight": 0.05,
        "reset_all_weights": 0.005, "add_connection": 0.3, "add_node": 0.1, "remove_connection": 0.05,
        "remove_node": 0.02,
    },
    "species": {"target": 10, "weight_coefficient": 0.4, "stagnation": 20, "survival": 0.2},
    "growth": {"grow_share": 0, "prune_share": 0, "price": 0},
    "training": {
        "fitness_rows": "all", "batch_rows": 128, "rate": 0.01, "rate_spread": 1, "anneal": False,
        "weight_decay": 0, "final_steps": 0, "distillation_rounds": 0,
    },
}  # fmt: skip

_WORKWEAR: Values = {
    "data": {"balance": "subsample"},
    "evolution": {"population": 1000, "generations": 5000},
    "start": {"hidden": "twice_inputs"},
    "network": {"activations": ["elu", "gaussian", "identity", "relu", "sigmoid", "clamped", "step", "tanh"]},
    "mutation": {"perturb_weight": 0.002},
    "training": {"steps": 10},
}

_SHM: Values = {
    "data": {"validation_share": 0.15},
    "network": {"activations": ["tanh"]},
    "mutation": {"perturb_weight": 0.02},
    "training": {"steps": 100},
}

_CLASSIC: Values = {
    "data": {"test_share": 0},
    "evolution": {"target_accuracy": 1},
    "network": {"activations": ["sigmoid"]},
    "mutation": {"perturb_weight": 0.8},
    "training": {"steps": 0},
}

# What `training.steps: 0` changes in the default preset, which otherwise leaves the weights to gradients.
WITHOUT_GRADIENTS: Values = {
    "data": {"folds": 1},
    "training": {"final_steps": 0},
    "growth": {"grow_share": 0, "prune_share": 0},
    "mutation": {"perturb_weight": 0.1, "perturb_deviation": 0.3, "add_connection": 0.3, "remove_connection": 0.1},
}

# What `data.folds: 1` changes. Nothing else would score the population, and no other makes up for an early end.
ONE_POPULATION: Values = {"data": {"test_share": 0.1}, "evolution": {"patience": 100}}

# What `network.recurrent` changes. A loop adds up a bias and multiplies a weight's error at each call, so biases
# change seldom, and some steps are fine ones. Structure has more ways to grow, so each is taken less often.
WITH_MEMORY: Values = {
    "network": {"activations": ["tanh", "abs", "gaussian"]},
    "mutation": {
        "perturb_bias": 0.03, "perturb_deviation": 1.5, "perturb_spread": 6, "add_connection": 0.1, "add_node": 0.03,
        "remove_connection": 0.03,
    },
    "species": {"survival": 0.1},
}  # fmt: skip

# What a substrate changes. The genome then draws patterns, for which it needs symmetry and repetition.
FOR_SUBSTRATES: Values = {
    "start": {"density": 0.2},
    "network": {"activations": ["gaussian", "sine", "tanh", "abs"]},
    "mutation": {"perturb_spread": 10},
}

PRESETS = {
    "workwear": merged(_PUBLISHED, _WORKWEAR),
    "shm": merged(_PUBLISHED, _SHM),
    "classic": merged(_PUBLISHED, _CLASSIC),
}
