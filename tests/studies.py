"""Small studies for tests."""

import csv

from tests.forked import QUICK, WATCH, Command, sets

THREE_SUBJECTS = WATCH / "p0[123].csv"


def study_arguments(out, settings=None, data=THREE_SUBJECTS, target="label"):
    named = ["--target", target] if target else []
    return ["study", str(data), *named, "--out", str(out), *sets(QUICK | (settings or {}))]


def study(out, settings=None, **data):
    return Command(*study_arguments(out, settings, **data))


def rows_of(folder):
    with (folder / "results.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def models_of(folder):
    return {path.parent.name: path.read_bytes() for path in folder.glob("*/model.json")}


def outcome_of(folder):
    return (folder / "results.csv").read_bytes(), models_of(folder)


def finished_at(folder):
    return {path.parent.name: path.stat().st_mtime_ns for path in folder.glob("*/summary.json")}
