import numpy as np
import pandas as pd

from neat_core.data.dataset import Column, Features
from neat_core.evaluation.excerpt import MAX_WINDOWS, excerpt
from neat_core.evaluation.held_out import HeldOut
from tests.recordings import model_of, save
from tests.tables import read

WINDOWS = "data.windows={size: 10, statistics: mean}", "data.rate=10"


def recorded(folder, *people, settings=WINDOWS):
    """For each person the labels and the answers of `model_of`, a letter for every five samples."""
    paths = []
    for number, (labels, answers) in enumerate(people):
        x = np.repeat([9 if answer == "a" else -9 for answer in answers], 5)
        noise = np.random.default_rng(number).random(len(x))
        frame = pd.DataFrame({"x": x + noise, "label": np.repeat(list(labels), 5)})
        paths.append(save(frame, folder / f"p{number}.csv"))
    return read(paths, *settings)[0]


def held_out(dataset, rows=None):
    return [HeldOut(model_of(dataset), dataset, np.arange(len(dataset)) if rows is None else np.array(rows))]


def test_the_median_subject_is_shown_with_its_own_signal(tmp_path):
    dataset = recorded(tmp_path, ("aabb", "aabb"), ("aabb", "bbaa"), ("aabb", "aaaa"))
    signal = Features((Column("x"),), np.float32([[*range(59), np.nan]]))
    found = excerpt(held_out(dataset), signal, ["x"])
    assert (found["subject"], found["truth"], found["answers"]) == ("p2", ["a", "b"], ["a", "a"])
    assert (found["times"], found["unit"]) == ([0.5, 1.5], "seconds")
    assert found["traces"][0]["highs"] == [*range(40, 59), None]


def test_of_a_long_recording_the_stretch_with_the_changes_is_shown(tmp_path):
    labels = "a" * 2000 + "b" * 10 + "a" * 2000
    found = excerpt(held_out(recorded(tmp_path, (labels, labels))), None, ["x"])
    assert (len(found["truth"]), found["truth"].count("b")) == (MAX_WINDOWS, 5)
    assert found["traces"][0]["name"] == "x_mean"


def test_windows_of_two_labels_are_shown_and_learned_ones_are_not(tmp_path):
    dataset = recorded(tmp_path, ("aaabbbaabb", "aaaabbaabb"))
    found = excerpt(held_out(dataset, [0, 1, 3]), None, [])
    assert (found["times"], found["answers"]) == ([0.5, 1.5, 2.5], ["a", "a", "b"])


def test_a_table_has_no_timeline(tmp_path):
    assert excerpt(held_out(recorded(tmp_path, ("aabb", "aabb"), settings=())), None, []) is None
