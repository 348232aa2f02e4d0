import json

import pytest

from jobs.runs.driver import idle_advice
from jobs.storage.metrics import Tally, cut_metrics, read_metrics
from neat_core.settings.schema import EvolutionSettings


def lines(count, seconds=1.0, busy_seconds=1.0, workers=2, first=1):
    same = {"seconds": seconds, "busy_seconds": busy_seconds, "workers": workers, "shards_by_host": {"a": 2, "b": 1}}
    same |= {"driver_seconds": 0.1, "bytes_moved": 10, "evaluated": 5}
    return [{"generation": generation} | same for generation in range(first, first + count)]


@pytest.mark.parametrize("debris", ['{"generation": 4, "shards_by_host": {}', "\0\0\0\0}\n"])
def test_a_half_written_line_is_neither_read_nor_kept(tmp_path, debris):
    path = tmp_path / "metrics.jsonl"
    text = [json.dumps(line) + "\n" for line in lines(3)]
    path.write_text("".join(text) + debris)
    assert list(read_metrics(path)) == lines(3)
    cut_metrics(path, 2)
    assert path.read_text() == "".join(text[:2])


def test_time_left_follows_the_recent_pace():
    tally = Tally(lines(30, seconds=1.0) + lines(20, seconds=3.0, first=31))
    assert tally.seconds_left(EvolutionSettings(generations=60)) == 30


def test_time_left_ends_at_the_time_limit():
    assert Tally(lines(10)).seconds_left(EvolutionSettings(generations=1000, seconds=25)) == 15
    assert Tally(lines(10)).seconds_left(EvolutionSettings(generations=1000, seconds=5)) == 0


def test_shards_add_up_by_host():
    assert Tally(lines(3)).shards_by_host == {"a": 6, "b": 3}


def test_mostly_idle_workers_are_reported():
    assert "8 workers are idle 75%" in idle_advice(Tally(lines(10, busy_seconds=2.0, workers=8)))


@pytest.mark.parametrize("run", [lines(10, busy_seconds=1.5), lines(3, busy_seconds=0.1), lines(10, 1, 0.1, workers=1)])
def test_busy_young_and_single_worker_runs_get_no_advice(run):
    assert idle_advice(Tally(run)) is None
