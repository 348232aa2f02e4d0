import shutil

import numpy as np
import pandas as pd
import pytest

from tests.forked import WATCH, train
from tests.reports import enlarge, table
from tests.studies import study


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    settings = {"data.subject": "who", "data.test_share": 0.3, "baselines": "true", "training.steps": 50}
    train(folder / "<b>run", settings | {"data.folds": 1}, data=table(folder), target="<i>label").wait(0)
    return folder / "<b>run"


@pytest.fixture(scope="session")
def large_run(run, tmp_path_factory):
    return enlarge(shutil.copytree(run, tmp_path_factory.mktemp("large") / "run"))


@pytest.fixture(scope="session")
def stream_run(tmp_path_factory):
    """Two sensors, of which only one tells when someone freezes."""
    folder = tmp_path_factory.mktemp("stream")
    freezes = np.arange(3000) // 100 % 3 == 2
    for subject in range(5):
        noise = np.random.default_rng(subject).normal(size=(3000, 4))
        frame = pd.DataFrame(noise, columns=["ankle_x", "ankle_y", "wrist_x", "wrist_y"])
        frame = frame.assign(ankle_y=frame.ankle_y + freezes, label=np.where(freezes, "freeze", "walk"))
        frame.to_csv(folder / f"p{subject}.csv", index=False)
    settings = {"data.windows.size": 20, "data.rate": 10, "features.rounds": 0, "training.steps": "auto"}
    settings |= {"evolution.generations": 2, "data.folds": 2, "baselines": True}
    train(folder / "run", settings, data=folder / "*.csv").wait(0)
    return folder / "run"


@pytest.fixture(scope="session")
def tuning_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for name, source in {"p10": "p01", "p2": "p02", "p1": "p03", "p3": "p04"}.items():
        shutil.copy(WATCH / f"{source}.csv", folder / f"{name}.csv")
    settings = {"data.folds": 1, "study.folds": 2, "study.grid.training.steps": "[2, 9]", "baselines": True}
    study(folder / "study", settings, data=folder / "*.csv").wait(0)
    return folder / "study"
