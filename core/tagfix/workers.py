"""Runs one function over many tasks, on this machine's cores or on a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import islice
from typing import TypeVar

from tagfix.cores import available_cores, become_worker_thread, limit_threads
from tagfix.errors import TagfixError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers:
    """Threads suffice, since the solver, BLAS, Pillow and ONNX Runtime all release the GIL."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise TagfixError("--jobs must be 1 or more")
        self.jobs = jobs or available_cores()

    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """Yield `function(shared, task)` in the order of the tasks.

        A cluster may run it elsewhere, and twice: `function` stands at module level, changes nothing
        in `shared`, and returns all that it makes.
        """
        # One BLAS thread a task keeps the sums, and so the result, the same for any number of jobs.
        with limit_threads(1):
            pool = ThreadPoolExecutor(self.jobs, "tagfix-worker", become_worker_thread)
            try:
                futures = (pool.submit(function, shared, task) for task in tasks)
                for future in started_ahead(futures, 2 * self.jobs):
                    yield future.result()
            finally:
                pool.shutdown(cancel_futures=True)

    def limit_cores(self) -> AbstractContextManager[None]:
        """Keep the work outside `map` to `jobs` cores as well."""
        return limit_threads(self.jobs)

    def close(self) -> None:
        """Release what the workers hold between calls."""


def run_at_low_priority(work: Callable[[], Result]) -> Result:
    """Do it here, on one core and at a worker's priority, so that it does not hold up the window."""
    (result,) = Workers(1).map(lambda call, _: call(), work, [None])
    return result


def started_ahead(futures: Iterator[Task], count: int) -> Iterator[Task]:
    """Draw `count` futures before they are needed: enough to keep all busy, with few results in memory."""
    pending = deque(islice(futures, count))
    while pending:
        pending.extend(islice(futures, 1))
        yield pending.popleft()
