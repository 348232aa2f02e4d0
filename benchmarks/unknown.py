"""The share of each stream's test windows that get no answer: sound, damaged, or of a class left out of training.
A last table shows how well the probabilities hold there.

Usage: python -m benchmarks.unknown STREAMS [--runs PREFIX] [--set KEY=VALUE]...
"""

from pathlib import Path

import numpy as np

from benchmarks.running import overrides, print_table
from benchmarks.stream_runs import reading_of, run_on, stream_parser, windows_by_stream
from jobs.job import load_job
from jobs.tables import load_dataset
from jobs.tables.applying import load_labelled
from neat_core.data.extremes import Extremes
from neat_core.data.reading import Reading
from neat_core.evaluation.answering import answers_on
from neat_core.evaluation.held_out import HeldOut
from neat_core.evaluation.operation import in_operation
from neat_core.evaluation.scores import scores
from neat_core.evaluation.sensors import sensors_of
from neat_core.model.adjusting import adjusted
from neat_core.model.model import Model
from neat_core.settings.schema import AnswerSettings
from neat_core.supervised.limits import fit_novelty

FACTORS = {"× 9.81": 9.81, "÷ 9.81": 1 / 9.81, "× 57.3": 57.3, "÷ 57.3": 1 / 57.3, "× 1,000": 1e3, "÷ 1,000": 1e-3}
SHARES = "auto", 0.05


def unanswered(novelty, extremes):
    return np.mean(novelty.of(extremes) > 0.5)


def scaled(extremes, names, factor):
    factors = np.where(np.isin(extremes.names, names), factor, 1)[:, None]
    return Extremes(extremes.names, extremes.lows * factors, extremes.highs * factors)


def stuck(extremes, name):
    """At a value that the channel really had in that window."""
    is_stuck = (np.array(extremes.names) == name)[:, None]
    return extremes._replace(highs=np.where(is_stuck, extremes.lows, extremes.highs))


def sound_and_stuck(model, test):
    rows, extremes = np.arange(len(test)), test.extremes
    by_share = {share: adjusted(model, AnswerSettings(unknown_share=share)) for share in (*SHARES, 0)}
    found = {share: scores(test, rows, answers_on(own, test, rows)) for share, own in by_share.items()}
    return [
        found["auto"]["unanswered_share"],
        max(own["unanswered_share"] for own in found["auto"]["by_subject"].values()),
        found[0]["balanced_accuracy"] - found["auto"]["balanced_accuracy"],
        found[0.05]["unanswered_share"],
        np.mean([unanswered(model.novelty, stuck(extremes, name)) for name in extremes.names]),
        unanswered(model.novelty, scaled(extremes, extremes.names, 0)),
    ]


def other_units(model, test):
    """Each sensor in turn has the wrong unit. Channels without an x, y or z count as one sensor."""
    names = test.extremes.names
    sensors = [group for group in sensors_of(names).values() if len(group) > 1] or [names]
    shares = [
        np.mean([unanswered(model.novelty, scaled(test.extremes, sensor, factor)) for sensor in sensors])
        for factor in FACTORS.values()
    ]
    return [*shares, np.mean(shares)]


def left_out_classes(model, train, test):
    """The limits do not depend on the network, so only they are learned again, without each class in turn."""
    shares = []
    for position, name in enumerate(train.target.classes):
        novelty = fit_novelty(train, np.flatnonzero(train.targets != position), model.novelty.columns, seed=0)
        extremes = test.extremes.take(test.targets == test.target.classes.index(name))
        shares.append([unanswered(novelty.model_copy(update={"unknown_share": share}), extremes) for share in SHARES])
    shares = np.transpose(shares)
    return [shares[0].mean(), shares[0].max(), shares[1].mean(), shares[1].max()]


def calibration(model, test):
    found = in_operation(model, [HeldOut(model, test, np.arange(len(test)))])["calibration"]
    return [found["error"], found["bins"][-1]["said"], found["bins"][-1]["right"]]


def measure(options, stream, windows):
    train_file, test_file = (str(Path(options.streams, stream, f"{part}.parquet")) for part in ("train", "test"))
    with run_on(options, stream, reading_of(*windows)) as run:
        model = Model.load(run)
    train = load_dataset(load_job([train_file], ["label"], overrides(reading_of(*windows))))[0]
    test = load_labelled(model, [test_file], Reading())[0]
    left_out = left_out_classes(model, train, test)
    return sound_and_stuck(model, test), other_units(model, test), left_out, calibration(model, test)


if __name__ == "__main__":
    options = stream_parser(__doc__).parse_args()
    results = {stream: measure(options, stream, windows) for stream, windows in windows_by_stream(options).items()}
    headers = (
        ("Sound", "Worst subject", "Balanced accuracy lost", "Sound, at 0.05", "One channel stuck", "All at zero"),
        (*FACTORS, "Mean"),
        ("Left-out class", "Best class", "At 0.05", "Best class, at 0.05"),
        ("Calibration error", "Said, in the top tenth", "Right there"),
    )
    for header, rows in zip(headers, zip(*results.values(), strict=True), strict=True):
        named = zip([*results, "Mean"], [*rows, np.mean(rows, axis=0)], strict=True)
        print_table(("Set", *header), ((name, *(f"{share:.1%}" for share in row)) for name, row in named))
        print()
