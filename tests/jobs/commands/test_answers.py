"""Rows without an answer, thresholds, smoothing and events, from the command line."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from jobs.tables.predictions import Predictions
from neat_core.data.reading import Reading
from tests.forked import WATCH, Command
from tests.guarded import guarded
from tests.recordings import predicted, save
from tests.tables import read

AXES = ["ax", "ay", "az", "wx", "wy", "wz"]
WINDOWS = "data.windows={size: 50, statistics: [mean]}"


def movement(seed):
    """Gravity on one axis, and a slow swing that the labels follow."""
    seconds = np.arange(2000) / 50
    frame = pd.DataFrame(np.random.default_rng(seed).normal(0, 0.2, (2000, 6)).round(3), columns=AXES)
    is_up = seconds // 10 % 2 == 1
    return frame.assign(ax=frame.ax + 1, ay=frame.ay - 2 * is_up, time=seconds, label=np.where(is_up, "up", "down"))


@pytest.fixture(scope="module")
def of_stream(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stream")
    return guarded(read([save(movement(seed), folder / f"p{seed}.csv") for seed in range(4)], WINDOWS)[0])


@pytest.fixture(scope="module")
def of_watch():
    return guarded(read(sorted(WATCH.glob("p0*.csv")))[0])


def run(tmp_path, command, model, frame, *options):
    model.save(tmp_path / "model.json")
    return Command(command, tmp_path / "model.json", save(frame, tmp_path / "new.csv"), *options).wait(0)


def table_in(done):
    return pd.read_csv(io.StringIO(done.out))


def in_other_units(frame):
    return frame.assign(**{name: frame[name] * (57.3 if name[0] == "w" else 9.81) for name in frame.columns[:-1]})


@pytest.mark.parametrize(
    ("damage", "blame"),
    [
        (in_other_units, "Too high or too wide: wx_std (519), wy_std (519)"),
        (lambda frame: frame.assign(**dict.fromkeys(frame.columns[:-1], np.nan)), "Empty: ax_mean (519), ay_mean"),
    ],
    ids=["other units", "all empty"],
)
def test_a_damaged_table_gets_no_answers_and_its_columns_are_named(tmp_path, of_watch, damage, blame):
    sound = pd.read_csv(WATCH / "p10.csv")
    done = run(tmp_path, "predict", of_watch, pd.concat([sound, damage(sound)]))
    table = table_in(done)
    assert table.prediction.isna().tolist() == (table.novelty > 0.5).tolist() == [False] * 519 + [True] * 519
    assert table.filter(like="p_").notna().all(axis=None)
    assert "No answer for 519 of 1,038 rows" in done.err and blame in done.err


def test_a_dead_sensor_gets_no_answers_and_its_channels_are_named(tmp_path, of_stream):
    done = run(tmp_path, "predict", of_stream, movement(9).assign(**dict.fromkeys(AXES, 0)))
    assert table_in(done).prediction.isna().sum() == 40
    assert "Stuck at one value: " + ", ".join(f"{name} (40)" for name in AXES) in done.err


@pytest.mark.parametrize(
    ("change", "blame"),
    [
        ({"wy": 0.1}, "Stuck at one value: wy (40).\n  With"),
        ({"az": np.nan}, "Empty: az (40).\n  With"),
        (
            movement(9)[AXES[3:]] / 57.3,
            "narrow: wx (40), wy (40), wz (40).",
        ),
    ],
)
def test_only_the_channels_at_fault_are_named(of_stream, change, blame):
    with pytest.warns(UserWarning, match="No answer for 40 of 40 windows") as caught:
        assert of_stream.predict(movement(9).assign(**change)).tolist() == [""] * 40
    assert blame in str(caught[0].message)


def test_evaluate_counts_unanswered_windows_as_wrong_unless_told_to_answer(tmp_path, of_stream):
    frame = movement(9)
    frame.loc[:499, "wz"] = 0
    found, answered = (
        json.loads(run(tmp_path, "evaluate", of_stream, frame, "--json", *options).out)
        for options in ([], ["--set", "model.unknown_share=0"])
    )
    assert (found["unanswered_share"], found["balanced_accuracy"]) == (0.25, 0.75)
    assert (answered["unanswered_share"], answered["balanced_accuracy"]) == (0, 1)


def test_evaluate_prints_the_false_alarm_rate_that_it_achieved(tmp_path, of_stream):
    options = "--set", "model.false_alarm_rate=1", "--set", "model.positive=down"
    text = run(tmp_path, "evaluate", of_stream, movement(9), *options).out
    assert "The false-alarm rate on these rows is 1.0000. model.false_alarm_rate is 1," in text
    assert "assume that all classes are equally common" in text and "down   2 of 2" in text


def test_smoothing_removes_a_blip_from_the_events_and_delays_the_rest(tmp_path, of_stream):
    frame = movement(9)
    frame.loc[200:249, "ay"] -= 2
    plain, smooth = (
        table_in(run(tmp_path, "predict", of_stream, frame, "--events", "--set", f"model.smoothing={windows}"))
        for windows in (1, 3)
    )
    columns = ["event", "start", "end", "windows"]
    assert plain[columns].values.tolist() == [["up", 4, 4.98, 1], ["up", 10, 19.98, 10], ["up", 30, 39.98, 10]]
    assert smooth[columns].values.tolist() == [["up", 11, 20.98, 10], ["up", 31, 39.98, 9]]


def test_a_table_written_in_parts_is_smoothed_as_a_whole(tmp_path):
    paths = [save(movement(seed), tmp_path / f"p{seed}.csv") for seed in range(2)]
    model = guarded(read(paths, WINDOWS)[0], smoothing=5)
    parts = Predictions(model, paths, Reading())
    one_by_one = [parts.part(slice(row, row + 1))["prediction"][0].as_py() for row in range(80)]
    assert one_by_one == predicted(model, paths).prediction.tolist()
    assert one_by_one == (["down"] * 12 + ["up"] * 10 + ["down"] * 10 + ["up"] * 8) * 2
