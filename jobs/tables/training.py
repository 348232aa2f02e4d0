"""Reading a job's files into a dataset."""

import numpy as np
import pyarrow as pa
import pyarrow.csv

from jobs.job import Job
from jobs.tables.files import find_files, short_names
from neat_core.data.dataset import Dataset, Features, Target
from neat_core.errors import InputError


def load_dataset(job: Job) -> tuple[Dataset, list[str]]:
    """The labelled rows of a job's files, and notes for the user on what was read."""
    files, names = find_files(job.data.files), job.data.targets
    tables = [pyarrow.csv.read_csv(file) for file in files]
    table = pa.concat_tables(tables, promote_options="permissive")
    if not names or not set(names) <= set(table.column_names):
        raise InputError("Name a column of the table with --target or data.target.")
    if job.task == "regression" or len(names) > 1:
        target = Target("values", names) if job.task == "regression" else Target("probabilities", names, names)
        targets = Features.from_table(table.select(names)).values.T.copy()
    else:
        labels = Features.from_table(pa.table({"label": table[names[0]].cast(pa.string())}))
        target, targets = Target("label", names, labels.columns[0].categories or ()), labels.values[0].astype(np.int32)
    features = Features.from_table(table.drop_columns(list(names)))
    notes = [f"Read {len(table):,} rows with {len(features.columns)} features."]
    if len(files) == 1:
        return Dataset(features, target, targets), notes
    subjects = np.repeat(np.arange(len(files), dtype=np.int32), [len(table) for table in tables])
    return Dataset(features, target, targets, subjects, tuple(short_names(files))), notes
