import pickle
import threading
from concurrent.futures import CancelledError

import pytest

from neat_core.threads import Threads, in_background
from tests.forked import wait_until


def test_calls_in_turn_share_one_thread_even_after_a_failure():
    threads = Threads()
    first = threads.submit(threading.current_thread).result()
    assert isinstance(threads.submit(divmod, 1, 0).exception(), ZeroDivisionError)
    assert {threads.submit(threading.current_thread).result() for _ in range(200)} == {first}


def test_there_is_a_thread_for_each_call_at_once_and_all_end_when_dropped():
    threads, everyone = Threads(), threading.Barrier(4, timeout=300)

    def meet():
        everyone.wait()
        return threading.current_thread()

    used = set()
    for _ in range(20):
        used |= {future.result() for future in [threads.submit(meet) for _ in range(4)]}
    assert len(used) == 4
    del threads
    wait_until(lambda: not any(thread.is_alive() for thread in used))


def test_closing_cancels_only_the_calls_that_have_not_begun():
    threads, released = Threads(1), threading.Event()
    begun, waiting = threads.submit(released.wait), threads.submit(int)
    wait_until(begun.running)
    threads.close()
    released.set()
    assert begun.result() is True
    with pytest.raises(CancelledError):
        waiting.result()
    with pytest.raises(CancelledError):
        threads.submit(int)


def test_a_call_in_the_background_leaves_no_thread():
    thread = in_background(threading.current_thread).result()
    assert thread is not threading.current_thread()
    wait_until(lambda: not thread.is_alive())


def test_a_pickled_copy_works_on_threads_of_its_own():
    threads = Threads(1)
    own = threads.submit(threading.current_thread).result()
    assert pickle.loads(pickle.dumps(threads)).submit(threading.current_thread).result() is not own
