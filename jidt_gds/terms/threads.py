"""Run jobs on this machine's cores."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from ..arrays import Floats
from ..engines import Mapper
from .jobs import Calculator, Job


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our own threads use the cores, and a matrix product's last bits depend on BLAS's."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


def available_cores() -> int:
    """The cores that this process may use, which on a cluster are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """Jobs run side by side, and engines split each further, so that a lone one uses every core."""

    def __init__(self, calculator: Calculator, n_jobs: int) -> None:
        self._calculator = calculator
        self._jobs, self._parts = ThreadPoolExecutor(n_jobs), ThreadPoolExecutor(n_jobs)
        self.map: Mapper = self._parts.map

    def run(self, jobs: list[Job]) -> Iterator[tuple[Job, Floats]]:
        """Each job with its values, as they finish."""
        futures = {self._jobs.submit(self._calculator, job, self.map): job for job in jobs}
        for future in as_completed(futures):
            yield futures[future], future.result()

    def close(self) -> None:
        """Drop the work that is waiting, so that Ctrl-C waits only for one short task."""
        self._jobs.shutdown(wait=False, cancel_futures=True)
        self._parts.shutdown(cancel_futures=True)
        self._jobs.shutdown()
