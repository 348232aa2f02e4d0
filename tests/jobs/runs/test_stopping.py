import signal
import sys
import threading

import pytest

from jobs.errors import Stopped
from jobs.runs.stopping import Stop, StoppableEvaluator, on_signals
from neat_core.evaluator import ThreadEvaluator


def test_a_stop_does_not_wait_for_the_shards():
    stop, release = Stop(), threading.Event()

    def endless(shared, shard):
        stop.request("Enough.")
        release.wait()

    with ThreadEvaluator(1) as threads:
        try:
            with pytest.raises(Stopped, match="Enough"):
                StoppableEvaluator(threads, stop).map(endless, None, [1])
        finally:
            release.set()


def test_results_and_errors_pass_through():
    with ThreadEvaluator(2) as threads:
        evaluator = StoppableEvaluator(threads, Stop())
        assert [done.result for done in evaluator.map(divmod, 7, [2, 3])] == [(3, 1), (2, 1)]
        with pytest.raises(ZeroDivisionError):
            evaluator.submit(divmod, 7, 0)


def test_a_signal_inside_a_finaliser_stops_without_a_traceback(monkeypatch):
    class Interrupted:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    reported = []
    monkeypatch.setattr(sys, "unraisablehook", reported.append)
    with pytest.raises(Stopped, match="SIGINT"), on_signals(Stop(), at_once=True):
        Interrupted()
    assert not reported
