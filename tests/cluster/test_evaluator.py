import gc
import os
import signal
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cluster import RayEvaluator
from cluster.errors import ClusterLost, ShardFailed
from neat_core.errors import InputError
from tests.ray_helpers import finished_model, new_learner, on_each_worker, undisturbed_model, wait_until


def results(done):
    return [each.result for each in done]


@pytest.fixture(scope="module")
def impatient(ray_evaluator):
    """One actor, which tests may kill, with deadlines short enough to wait for."""
    with RayEvaluator(workers=1, shortest_deadline=1) as evaluator:
        yield evaluator


def test_results_come_in_the_order_of_the_shards(ray_evaluator):
    offset = 100
    shared = ray_evaluator.share(np.arange(10))

    def slower_for_early_shards(values, index):
        time.sleep((9 - index) / 500)
        return values[index] + offset

    assert results(ray_evaluator.map(slower_for_early_shards, shared, range(10))) == list(range(100, 110))
    assert ray_evaluator.map(slower_for_early_shards, shared, []) == []


def test_a_task_reads_handles_and_leaves_its_large_result_with_the_workers(ray_evaluator):
    shared = ray_evaluator.share(np.arange(5))
    large, small = ray_evaluator.submit(lambda factor, values: (values * factor, len(values)), 3, shared)
    assert small == 5
    assert ray_evaluator.fetch(large).tolist() == [0, 3, 6, 9, 12]
    assert results(ray_evaluator.map(lambda values, index: values[index], large, [4])) == [12]


def test_shared_arrays_are_views_of_the_object_store_but_shards_are_writable(ray_evaluator):
    shared, shard = ray_evaluator.share(np.zeros(10**6)), np.zeros(3, [("source", "i4"), ("weight", "f4")])
    [done] = ray_evaluator.map(lambda values, shard: (values.flags.writeable, shard.flags.writeable), shared, [shard])
    assert done.result == (False, True)


def test_a_worker_keeps_a_shared_value_until_its_handle_is_dropped(ray_evaluator, tmp_path):
    released = tmp_path / "released"
    shared = ray_evaluator.share(np.zeros(10**6))
    ray_evaluator.map(lambda values, _: bool(weakref.finalize(values, released.touch)), shared, [0])
    on_each_worker(ray_evaluator, 2, gc.collect)
    assert not released.exists()
    del shared
    wait_until(released.exists)


def test_workers_use_one_thread_for_linear_algebra(ray_evaluator):
    from threadpoolctl import threadpool_info

    threads = on_each_worker(ray_evaluator, 2, lambda: {pool["num_threads"] for pool in threadpool_info()})
    assert list(threads.values()) == [{1}, {1}]


def test_many_runs_share_one_actor_without_mixing_their_values(impatient):
    def run(number):
        large, _ = impatient.submit(lambda values: (values + 1, None), impatient.share(np.full(100, number)))
        return [results(impatient.map(lambda values, shard: values[0] * shard, large, [1, 2])) for _ in range(5)]

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(run, range(8))) == [[[number + 1, 2 * number + 2]] * 5 for number in range(8)]


def test_an_input_error_in_a_task_reaches_the_caller_as_it_is(ray_evaluator):
    def refuse():
        raise InputError("no rows")

    with pytest.raises(InputError) as caught:
        ray_evaluator.submit(refuse)
    assert str(caught.value) == "no rows"


def test_an_exception_in_a_shard_comes_with_the_workers_traceback(ray_evaluator):
    def my_fitness(_, shard):
        return 1 / shard

    with pytest.raises(ZeroDivisionError, match=r"(?s)On the worker .*in my_fitness"):
        ray_evaluator.map(my_fitness, None, [1, 0])
    assert results(ray_evaluator.map(my_fitness, None, [2])) == [0.5]


def test_an_exception_that_cannot_be_pickled_still_tells_its_story(ray_evaluator):
    def fail(*_):
        raise ValueError("holds a lock", threading.Lock())

    with pytest.raises(ShardFailed, match="holds a lock"):
        ray_evaluator.map(fail, None, [0])


def test_a_shard_that_runs_out_of_memory_is_tried_four_times(ray_evaluator, tmp_path):
    def exhaust(*_):
        (tmp_path / str(time.monotonic_ns())).touch()
        raise MemoryError("too large")

    with pytest.raises(MemoryError, match="too large"):
        ray_evaluator.map(exhaust, None, [0])
    assert len(list(tmp_path.iterdir())) == 4


def test_signal_handlers_run_while_a_map_waits(ray_evaluator, tmp_path):
    driver, handled = os.getpid(), tmp_path / "handled"

    def signal_and_wait(*_):
        os.kill(driver, signal.SIGUSR2)
        return wait_until(handled.exists)

    before = signal.signal(signal.SIGUSR2, lambda *_: handled.touch())
    try:
        assert results(ray_evaluator.map(signal_and_wait, None, [0])) == [True]
    finally:
        signal.signal(signal.SIGUSR2, before)


def test_the_model_is_the_same_on_threads_one_actor_and_two(ray_evaluator, impatient):
    assert finished_model(new_learner(impatient)) == undisturbed_model()
    assert finished_model(new_learner(ray_evaluator)) == undisturbed_model()


def test_a_shard_far_slower_than_the_others_keeps_its_actor(impatient):
    def nap(_, seconds):
        time.sleep(seconds)
        return os.getpid()

    assert len(set(results(impatient.map(nap, impatient.share(0), [0, 2.3])))) == 1


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_the_model_is_the_same_after_an_actor_is_lost(impatient, fault):
    learner = new_learner(impatient)
    learner.step()
    [victim] = on_each_worker(impatient, 1, os.getpid)
    os.kill(victim, fault)
    assert finished_model(learner) == undisturbed_model()
    assert victim not in on_each_worker(impatient, 1, os.getpid)


def test_a_shard_that_kills_every_actor_ends_the_run(impatient, monkeypatch):
    monkeypatch.setattr("cluster.pool.ATTEMPTS", 2)
    with pytest.raises(ShardFailed, match=r"failed 2 times.*died"):
        impatient.map(lambda *_: os._exit(1), None, [0])


def test_closing_frees_waiting_callers_and_leaves_a_running_cluster_running(ray_evaluator):
    evaluator = RayEvaluator(workers=1)
    with ThreadPoolExecutor(1) as threads:
        waiting = threads.submit(evaluator.map, lambda *_: time.sleep(600), None, [0])
        evaluator.close()
        with pytest.raises(ClusterLost, match="closed"):
            waiting.result()
    assert results(ray_evaluator.map(lambda _, shard: shard, None, [7])) == [7]
