"""Run jobs on this machine's cores."""

import os
from concurrent.futures import Future, ThreadPoolExecutor

from .batches import Outcome, compute
from .blas import limit_from_this_thread
from .jobs import Calculator, Job


def available_cores() -> int:
    """The cores that this process may use, which on a cluster are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """Jobs run side by side, and engines split each further, so that a lone one uses every core.

    Jobs of many short steps go `in_turn`, since side by side they would wait for Python's lock.
    """

    def __init__(self, calculator: Calculator, n_jobs: int, in_turn: bool = False) -> None:
        self._calculator, self._n_jobs = calculator, n_jobs
        self._jobs = ThreadPoolExecutor(1 if in_turn else n_jobs)
        self._parts = ThreadPoolExecutor(n_jobs, initializer=limit_from_this_thread)

    def count(self) -> int:
        return self._n_jobs

    def submit(self, jobs: list[Job], with_data: bool) -> Future[Outcome | None]:
        return self._jobs.submit(compute, self._calculator, jobs, self._parts.map)

    def result(self, future: Future[Outcome | None]) -> Outcome | None:
        return future.result()

    def close(self) -> None:
        """Drop the work that is waiting, so that Ctrl-C waits only for one short task."""
        self._jobs.shutdown(wait=False, cancel_futures=True)
        self._parts.shutdown(cancel_futures=True)
        self._jobs.shutdown()
