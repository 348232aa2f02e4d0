import signal
import subprocess
import sys
import threading
import weakref

import numpy as np

from neat_core.evaluator import ThreadEvaluator
from tests.forked import wait_until

ENDLESS_SHARDS = """
import signal, threading
from neat_core.evaluator import ThreadEvaluator

def endless(*_):
    print(flush=True)
    threading.Event().wait()

signal.signal(signal.SIGINT, signal.default_int_handler)
with ThreadEvaluator(2) as evaluator:
    evaluator.map(endless, None, range(5))
"""


def test_ctrl_c_ends_a_program_in_the_middle_of_its_shards():
    with subprocess.Popen([sys.executable, "-c", ENDLESS_SHARDS], stdout=subprocess.PIPE) as program:
        try:
            program.stdout.readline()
            program.send_signal(signal.SIGINT)
            assert program.wait(300) == -signal.SIGINT
        finally:
            program.kill()


def test_threads_work_side_by_side_keep_nothing_and_end_with_the_evaluator():
    shared, everyone = np.zeros(1), threading.Barrier(3, timeout=300)
    kept = weakref.ref(shared)

    def meet(*_):
        everyone.wait()
        return threading.current_thread()

    with ThreadEvaluator(3) as evaluator:
        threads = {done.result for done in evaluator.map(meet, shared, range(6))}
        del shared
        wait_until(lambda: kept() is None)
    assert len(threads) == 3
    wait_until(lambda: not any(thread.is_alive() for thread in threads))
