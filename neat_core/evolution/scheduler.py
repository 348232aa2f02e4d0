"""Many drivers on one evaluator's workers, each on a thread: the runs of a study, or the populations of a run."""

import math
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from typing import Any, cast

from neat_core.evaluator import Evaluator
from neat_core.threads import Threads

DRIVERS_PER_WORKER = 2  # while one driver breeds, another's shard is waiting
MOST_CONCURRENT = 64  # drivers share the interpreter lock, so more would add nothing
POLL_SECONDS = 0.1


class Scheduler:
    def __init__(self, evaluator: Evaluator, fit_in_memory: int = MOST_CONCURRENT) -> None:
        self._evaluator = evaluator
        self._most = min(fit_in_memory, MOST_CONCURRENT)
        self._at_work = 1
        self._threads = Threads()

    @property
    def evaluator(self) -> Evaluator:
        """What each driver uses. Kept here, it would make a cycle, and the threads would outlast the search."""
        return cast(Evaluator, _Share(self._evaluator, self))

    @property
    def workers_each(self) -> int:
        """Every shard costs the driver time, so generations are cut only as fine as fills the workers."""
        everyone = self._evaluator.workers
        return min(math.ceil(DRIVERS_PER_WORKER * everyone / self._at_work), everyone)

    def drive[Item, Result](
        self, function: Callable[[Item], Result], waiting: deque[Item], concurrent: int | None = None
    ) -> Generator[list[tuple[Item, Future[Result]]]]:
        """Yield those that have ended, several times a second. Closing it waits for those at work; Ctrl-C does not."""
        at_work: dict[Future[Result], Item] = {}
        try:
            while waiting or at_work:
                room = concurrent or min(DRIVERS_PER_WORKER * self._evaluator.workers, self._most)  # a cluster may grow
                self._at_work = max(min(room, len(at_work) + len(waiting)), 1)
                while waiting and len(at_work) < room:
                    item = waiting.popleft()
                    at_work[self._threads.submit(function, item)] = item
                yield [(at_work.pop(future), future) for future in wait(at_work, POLL_SECONDS, FIRST_COMPLETED).done]
        except KeyboardInterrupt:
            at_work.clear()  # they end when the evaluator closes
            raise
        finally:
            wait(at_work)
            self._at_work = 1

    def map[Item, Result](self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """The results in order. After a failure no other item begins."""
        with closing(self.drive(lambda index: function(items[index]), deque(range(len(items))))) as rounds:
            results = {index: future.result() for ended in rounds for index, future in ended}
        return [results[index] for index in range(len(items))]


class _Share:
    """The evaluator, with one driver's share of the workers."""

    def __init__(self, evaluator: Evaluator, scheduler: Scheduler) -> None:
        self._evaluator = evaluator
        self._scheduler = scheduler

    def __getattr__(self, name: str) -> Any:
        return getattr(self._evaluator, name)

    @property
    def workers(self) -> int:
        return self._scheduler.workers_each
