"""Freezes in the test part of daphnet_fog, by event, beside the baselines.

Usage: python -m benchmarks.events STREAMS [--seeds 3] [--runs PREFIX] [--set KEY=VALUE]...
The baselines have each channel's mean, deviation, minimum and maximum. They get their thresholds as our model does,
from training subjects that are left out in turn, and the same smoothing.
"""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.running import overrides, print_table
from benchmarks.stream_runs import reading_of, run_on, stream_parser
from jobs.job import load_job
from jobs.tables import load_dataset
from jobs.tables.applying import load_labelled
from neat_core.data.answers import Answers
from neat_core.data.reading import Reading
from neat_core.evaluation.answering import Answered
from neat_core.evaluation.boosting import Boosting
from neat_core.evaluation.detection import detection
from neat_core.evaluation.events import event_scores
from neat_core.evaluation.every_window import windows_around
from neat_core.evaluation.reliability import reliability
from neat_core.model.adjusting import adjusted
from neat_core.model.decision import Decision, odds_of, smoothed
from neat_core.model.model import Model
from neat_core.model.shares import ByShare
from neat_core.settings.schema import AnswerSettings

STREAM, POSITIVE = "daphnet_fog", "freeze"
READING = reading_of(256, 32) | {"data.rate": 64}
WAYS = {
    "Likeliest class": {},
    "Smoothing 5": {"smoothing": 5},
    "Rate 0.05": {"false_alarm_rate": 0.05},
    "Rate 0.05, smoothing 5": {"false_alarm_rate": 0.05, "smoothing": 5},
}
HEADER = "Freezes found", "Median delay, s", "False alarms an hour", "False-alarm rate", "Sensitivity", "ROC area"


def figures(test, windows, answers):
    classes, pure = test.target.classes, answers.take(windows.places)
    events = event_scores(test, [Answered(windows, answers.choices)])["by_class"][POSITIVE]
    found = detection(classes, POSITIVE, test.targets, pure)
    by_event = events["found"], events["episodes"], events["median_delay"] or np.nan, events["false_alarms_an_hour"]
    error = reliability(classes, POSITIVE, (0.5, 0.5), test.targets, pure.outputs)["error"]
    return *by_event, found["false_alarm_rate"], found["sensitivity"], found["roc_auc"], error, pure.is_unknown.mean()


def ours(options, seed, unknown_share):
    with run_on(options, STREAM, READING | {"seed": seed}, f"{STREAM}-{seed}") as run:
        model = Model.load(run)
    test = load_labelled(model, [Path(options.streams, STREAM, "test.parquet")], Reading())[0]
    windows = windows_around(test, np.arange(len(test)))
    for way in WAYS.values():
        settings = AnswerSettings(unknown_share=unknown_share, **way)
        yield figures(test, windows, adjusted(model, settings).answers(windows.observed))


def over_seeds(options, unknown_share):
    """The mean. A seed that finds no freeze has no delay."""
    by_seed = [list(ours(options, seed, unknown_share)) for seed in range(options.seeds)]
    return np.ma.masked_invalid(by_seed).mean(axis=0).filled(np.nan)


def theirs(estimator, train, test):
    X, y, classes = train.features.values.T.astype(np.float64), train.targets, train.target.classes
    positive, held_out = classes.index(POSITIVE), np.empty((len(y), 2))
    for seen, unseen in LeaveOneGroupOut().split(X, y, train.subjects):
        held_out[unseen] = estimator.fit(X[seen], y[seen]).predict_proba(X[unseen])
    odds = {POSITIVE: ByShare.of(odds_of(held_out, positive)[y != positive])}
    windows = windows_around(test, np.arange(len(test)))
    outputs = estimator.fit(X, y).predict_proba(windows.observed.features.values.T.astype(np.float64))
    for way in WAYS.values():
        decision = Decision(positive=POSITIVE, odds_by_class=odds, **way)
        choices = smoothed(decision.choices(outputs, classes), windows.observed.begins_recording, decision.smoothing)
        yield figures(test, windows, Answers(outputs, choices))


def row(way, name, found, episodes, delay, alarms, *shares):
    delay = "-" if np.isnan(delay) else f"{delay:.1f}"
    return way, name, f"{found:.3g} of {episodes:.0f}", delay, f"{alarms:.0f}", *map("{:.3f}".format, shares)


if __name__ == "__main__":
    parser = stream_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    files = (str(Path(options.streams, STREAM, f"{part}.parquet")) for part in ("train", "test"))
    train, test = (load_dataset(load_job([file], ["label"], overrides(READING)))[0] for file in files)
    logistic = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=300))
    results = {
        "neat-cluster": over_seeds(options, "auto"),
        "The same, answering all": over_seeds(options, 0),
        "Logistic regression": list(theirs(logistic, train, test)),
        "Gradient boosting": list(theirs(Boosting(is_regression=False, seed=0), train, test)),
    }
    rows = (row(way, name, *own[index]) for index, way in enumerate(WAYS) for name, own in results.items())
    print_table(("Answers", "Model", *HEADER, "Calibration error", "Unanswered"), rows)
