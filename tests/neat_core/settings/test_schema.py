import re
from pathlib import Path

import yaml

from neat_core.settings.schema import Settings


def flat(settings):
    values = settings.model_dump(mode="json")
    sections = {name: values.pop(name) for name in list(values) if isinstance(values[name], dict)}
    return values | {f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()}


def test_the_manual_lists_every_setting_with_its_default():
    page = (Path(__file__).parents[3] / "docs/settings.md").read_text(encoding="utf-8")
    listed = {key: yaml.safe_load(value) for key, value in re.findall(r"^\| `(.+?)` \| `(.+?)` \|", page, re.MULTILINE)}
    assert {key: listed.get(key, "unlisted") for key in flat(Settings())} == flat(Settings())


def test_the_workwear_preset_has_the_papers_values_unless_the_user_gives_others():
    expected = {
        "evolution.population": 1000, "evolution.generations": 5000, "evolution.patience": None,
        "mutation.add_node": 0.1, "mutation.add_connection": 0.3, "network.weight_limit": 50,
        "training.rate": 0.01, "training.steps": 10, "training.batch_rows": 128, "training.fitness_rows": "all",
        "data.balance": "subsample", "data.test_share": 0.1, "growth.price": 0, "growth.grow_share": 0,
    }  # fmt: skip
    assert flat(Settings(preset="workwear")).items() >= expected.items()
    changed = flat(Settings(preset="workwear", evolution={"population": 500}))
    assert changed.items() >= (expected | {"evolution.population": 500}).items()


def test_without_training_steps_nothing_uses_gradients_and_weights_mutate_instead():
    values = flat(Settings(training={"steps": 0}))
    assert values["training.final_steps"] == values["growth.grow_share"] == values["growth.prune_share"] == 0
    assert values["mutation.perturb_weight"] > 0
    assert Settings(training={"steps": 0, "final_steps": 9}).training.final_steps == 9
