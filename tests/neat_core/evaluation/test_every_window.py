import numpy as np
import pytest

from neat_core.evaluation.every_window import every_window, pure_rows
from neat_core.evaluation.held_out import HeldOut
from tests.recordings import labelled, model_of, people
from tests.tables import read

# In windows of ten rows: calm, mostly a freeze, calm, a pure freeze, a blip at the end of calm, and mostly nothing.
LABELS = np.repeat(["calm", "freeze", "calm", "freeze", "calm", "blip", "calm", ""], [14, 6, 10, 10, 8, 2, 3, 7])


def windows(folder, settings=""):
    """The model says calm where x is above 0, and so misses the short freeze."""

    def change(frame, person):
        x = np.where(np.arange(60) // 10 == 3, -9, 9) + frame.x[:60]
        return frame[:60].assign(x=x, label=LABELS)[["x", "label"]]

    paths = people(folder, change)
    return paths, read(paths, f"data.windows={{size: 10, statistics: mean{settings}}}")[0]


def test_a_short_episode_counts_in_the_score_on_every_window(tmp_path):
    paths, dataset = windows(tmp_path)
    found = every_window([HeldOut(model_of(dataset), dataset, np.flatnonzero(dataset.subjects == 1))])
    assert (found["rows"], found["mixed_rows"], found["balanced_accuracy"]) == (5, 2, 0.75)
    assert found["episodes"] == {"blip": 1, "calm": 4, "freeze": 2}
    assert found["episodes_without_pure_window"] == {"blip": 1, "calm": 2, "freeze": 1}
    again = labelled(model_of(dataset), paths[1:2])
    assert every_window([HeldOut(model_of(dataset), again, np.arange(len(again)))]) == found


@pytest.mark.parametrize(("rule", "fifth"), [("majority", "calm"), ("last", "blip")])
def test_training_may_label_mixed_windows_and_the_pure_ones_stay_known(rule, fifth, tmp_path):
    _, dataset = windows(tmp_path, f", label: {rule}")
    own = np.flatnonzero(dataset.subjects == 0)
    assert [dataset.target.classes[code] for code in dataset.targets[own]] == [
        "calm",
        "freeze",
        "calm",
        "freeze",
        fifth,
    ]
    assert pure_rows(dataset, own).tolist() == [0, 2, 3]
    assert every_window([HeldOut(model_of(dataset), dataset, own)])["rows"] == 5


def test_a_window_that_overlaps_another_part_is_not_scored(tmp_path):
    _, dataset = windows(tmp_path, ", stride: 5")
    assert dataset.window_starts[:3].tolist() == [0, 20, 30]
    # Of the mixed windows around the one at 20, those at 15 and 25 are near it, but 25 overlaps the one at 30.
    assert every_window([HeldOut(model_of(dataset), dataset, np.array([1]))])["mixed_rows"] == 1
