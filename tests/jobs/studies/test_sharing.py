import pickle

import pandas as pd
import pytest

from jobs.job import read_given
from jobs.runs.stopping import Stop
from jobs.studies.plan import variants_of
from jobs.studies.sharing import SharedWorkers, TableHandle
from jobs.studies.tables import read_tables
from jobs.tables import load_dataset, samples
from tests.forked import WATCH


@pytest.fixture
def jobs(tmp_path):
    table = pd.read_csv(WATCH / "p01.csv")
    table = table.assign(up=table.ax_mean > 0, some=(table.ay_mean > 0).where(table.index % 3 > 0))
    table.to_csv(tmp_path / "table.csv", index=False)
    overrides = ["study.targets=[label, up, some]", "study.grid.data.balance=[none, weights]"]
    return [variant.job for variant in variants_of(read_given([str(tmp_path / "table.csv")], None, overrides))]


def test_the_files_are_read_once_and_give_the_tables_of_single_runs(jobs, monkeypatch):
    readings, read_sheets = [], samples.read_sheets
    monkeypatch.setattr(samples, "read_sheets", lambda *arguments: readings.append(1) or read_sheets(*arguments))
    tables = read_tables(jobs)
    assert len(readings) == 1
    for job, (dataset, *_) in zip(jobs, tables, strict=True):
        alone, _ = load_dataset(job)
        assert (dataset.target, dataset.features.columns) == (alone.target, alone.features.columns)
        assert (dataset.features.values == alone.features.values).all() and (dataset.targets == alone.targets).all()


def test_targets_on_the_same_rows_are_stored_with_one_copy_of_the_features(jobs, ray_evaluator):
    tables = read_tables(jobs[:4])
    features = tables[0].dataset.features.values.nbytes
    evaluator = SharedWorkers(ray_evaluator, tables, 1, Stop()).scheduler.evaluator
    assert len(pickle.dumps([table.dataset for table in tables])) < 1.5 * features
    arguments = 7, TableHandle(3), TableHandle(0)
    _, seen = evaluator.submit(
        lambda n, one, other: (None, [n, *one.target.columns, *other.target.columns]), *arguments
    )
    assert seen == [7, "up", "label"]
