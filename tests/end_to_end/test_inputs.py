"""From files as researchers have them to a trained model."""

import json

import numpy as np
import pandas as pd
import pytest

from jobs.job import load_job
from tests.forked import QUICK, WATCH, Command, model_of, sets, summary_of, train
from tests.tables import write


def test_messy_files_give_the_model_of_the_clean_ones_byte_for_byte(tmp_path):
    for index, path in enumerate(sorted(WATCH.glob("*.csv"))):
        frame = pd.read_csv(path).assign(unit="g", blank=None)
        if index % 4 == 0:
            frame = frame.rename(columns=lambda name: name if name == "label" else name.upper()).iloc[:, ::-1]
        text = frame.to_csv(sep=";", decimal=",", lineterminator="\r\n")
        write(tmp_path / "messy" / path.name, "\ufeffShoulder exercises\r\n\r\n" + text)
    runs = train(tmp_path / "a"), train(tmp_path / "b", data=tmp_path / "messy")
    assert "4,677 rows from 10 files: 10 subjects, 7 classes, 14 features" in [run.wait(0).err for run in runs][1]
    assert model_of(tmp_path / "a") == model_of(tmp_path / "b")


def test_a_raw_stream_is_trained_on_and_scored_again_from_the_model_alone(tmp_path):
    random, run = np.random.default_rng(0), tmp_path / "run"
    is_shaking = np.arange(6000) // 300 % 2
    stream = pd.DataFrame({"x": random.normal(size=6000) * (1 + 9 * is_shaking), "who": np.arange(6000) // 1200})
    stream.assign(label=np.where(is_shaking, "shake", "rest")).to_parquet(tmp_path / "raw.parquet")
    settings = {"data.subject": "who", "data.windows.size": 30, "data.windows.stride": 10, "training.steps": 50}
    train(run, settings, data=tmp_path / "raw.parquet").wait(0)
    tested = summary_of(run)["scores"]["test"]
    again = json.loads(Command("evaluate", run / "model.json", tmp_path / "raw.parquet", "--json").wait(0).out)
    assert tested["balanced_accuracy"] > 0.95
    for subject, scores in tested["by_subject"].items():
        assert again["by_subject"][subject] == scores


@pytest.mark.parametrize(
    "keys",
    ["owas-classifier-neat-lins.target.mae=true", "training.backpropagation.finalrun=true"],
)
def test_a_yahni_experiment_runs_and_leaves_the_equivalent_job(keys, tmp_path):
    for subject in range(4):
        x = np.random.default_rng(subject).normal(size=300)
        bent = np.where(x > 0, 0.9, 0.1)
        pd.DataFrame({"back+x": x, "bent": bent, "upright": 1 - bent}).to_csv(tmp_path / f"p{subject}.csv", index=False)
    experiment = write(
        tmp_path / "posture.properties",
        "training.file=p0.csv,p1.csv,p2.csv,p3.csv\ntraining.inputColumns=back+x\ntraining.evalSplit=0.25\n"
        f"training.outputColumns=bent,upright\npopul.size=20\nnum.generations=5\nrun.name=postures\n{keys}",
    )
    options = {key: QUICK[key] for key in ("cluster.address", "baselines")}
    done = Command("train", experiment, "--out", tmp_path / "run", *sets(options)).wait(0)
    assert done.err.count("run.name") == 1
    tested = summary_of(tmp_path / "run")["scores"]["test"]
    assert (len(tested["by_subject"]), tested["accuracy"] > 0.9) == (1, True)
    assert load_job([str(tmp_path / "run" / "job.yaml")], None, []) == load_job(
        [str(experiment)], None, sets(options)[1::2]
    )
