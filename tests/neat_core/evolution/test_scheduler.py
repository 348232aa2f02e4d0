import threading
import weakref
from collections import deque

import pytest

from neat_core.evaluator import ThreadEvaluator
from neat_core.evolution.scheduler import Scheduler


@pytest.mark.parametrize(("drivers", "shards"), [(1, 100), (8, 25), (64, 4)])
def test_the_more_drivers_are_at_work_the_fewer_shards_each_makes(drivers, shards):
    scheduler, everyone = Scheduler(ThreadEvaluator(100)), threading.Barrier(drivers, timeout=60)

    def drive(_):
        workers = scheduler.evaluator.workers
        everyone.wait()
        return workers

    assert scheduler.map(drive, range(drivers)) == [shards] * drivers


def test_results_come_in_the_order_of_the_items_though_the_first_ends_last():
    last_began = threading.Event()

    def drive(number):
        if number == 0:
            last_began.wait(60)
        if number == 2:
            last_began.set()
        return 10 * number

    assert Scheduler(ThreadEvaluator(1)).map(drive, range(3)) == [0, 10, 20]


def test_after_a_failure_no_other_item_begins():
    begun = []
    with pytest.raises(ZeroDivisionError):
        Scheduler(ThreadEvaluator(4), fit_in_memory=1).map(lambda item: begun.append(item) or 1 / item, [1, 0, 2])
    assert begun == [1, 0]


def test_items_that_are_taken_out_of_the_queue_never_begin():
    waiting, ended = deque(range(5)), []
    for some in Scheduler(ThreadEvaluator(1)).drive(str, waiting, concurrent=1):
        ended += [future.result() for _, future in some]
        waiting.clear()
    assert ended == ["0"]


def test_ctrl_c_does_not_wait_for_the_drivers():
    released = threading.Event()
    rounds = Scheduler(ThreadEvaluator(1)).drive(lambda _: released.wait(), deque([0]))
    next(rounds)
    with pytest.raises(KeyboardInterrupt):
        rounds.throw(KeyboardInterrupt)
    released.set()


def test_every_round_of_drivers_has_the_same_threads():
    scheduler = Scheduler(ThreadEvaluator(1))
    threads = {thread for _ in range(20) for thread in scheduler.map(lambda _: threading.current_thread(), range(5))}
    assert len(threads) <= 2


def test_a_scheduler_and_so_its_threads_end_without_the_garbage_collector():
    scheduler = Scheduler(ThreadEvaluator(1))
    assert scheduler.evaluator.workers == 1
    kept = weakref.ref(scheduler)
    del scheduler
    assert kept() is None
