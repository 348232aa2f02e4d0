"""Runs on the streams' training parts, which several benchmarks can share."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks.running import argument_parser, command, output_of


def stream_parser(description):
    parser = argument_parser(description)
    parser.add_argument("streams")
    parser.add_argument("--runs", metavar="PREFIX", help="keep each run in the folder PREFIX + its name, and reuse it")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    return parser


def windows_by_stream(options):
    lines = map(json.loads, Path(options.streams, "baselines.jsonl").read_text().splitlines())
    return {line["set"]: (line["size"], line["stride"]) for line in lines}


def reading_of(size, stride):
    return {"data.subject": "subject", "data.windows": {"size": size, "stride": stride, "recording": "recording"}}


@contextmanager
def run_on(options, stream, settings, name=None):
    with tempfile.TemporaryDirectory() as folder:
        run = Path((options.runs or f"{folder}/") + (name or stream))
        if not (run / "summary.json").exists():
            file = Path(options.streams, stream, "train.parquet")
            settings = {"baselines": False} | settings
            arguments = command("train", file, "--target", "label", "--out", run, settings=settings)
            output_of(arguments + [f"--set={setting}" for setting in options.set])
        yield run
