"""Run jobs on a Dask cluster. Imported only when the executor is Dask's."""

import pickle
import sys
import uuid
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from .. import __version__
from .batches import Outcome
from .jobs import Calculator, Job
from .remote import compute_while, outcome_of, unpack


class _Data(WorkerPlugin):
    """The scheduler keeps a plugin and gives it to each worker, also to those that join later.

    Scattered data, by contrast, would die with the workers that hold them.
    """

    def __init__(self, calculator: Calculator) -> None:
        self._data, self._version = pickle.dumps(calculator), __version__

    @cached_property
    def calculator(self) -> Calculator:
        return unpack(self._data, self._version)


class Cluster:
    """A Dask client, or its `get_executor()`, whose restrictions on workers then apply."""

    def __init__(self, calculator: Calculator, executor: Any) -> None:
        self._executor = executor.get_executor() if isinstance(executor, Client) else executor
        self._client = self._executor._client
        if self._client.asynchronous or self._client.status != "running":
            raise ValueError(
                "executor is a Dask client that is closed or asynchronous; give Client(ADDRESS)"
            )
        self._name = f"jidt-gds-{uuid.uuid4().hex}"
        self._client.register_plugin(_Data(calculator), name=self._name)
        if not self.count():
            print("Waiting for the Dask cluster's first worker.", file=sys.stderr)

    def count(self) -> int:
        if self._client.status != "running":
            raise RuntimeError(
                "lost the Dask scheduler; restart it, and use checkpoint= (--checkpoint) to keep "
                "finished work"
            )
        return sum(self._client.nthreads().values())

    def submit(self, jobs: list[Job], with_data: bool) -> Future[Outcome | None]:
        # As bytes, or Dask would search every tuple of every job for tasks of its own.
        future = self._executor.submit(_work, self._name, pickle.dumps(jobs), pure=False)
        return cast(Future[Outcome | None], future)

    def result(self, future: Future[Outcome | None]) -> Outcome | None:
        return outcome_of(future, CancelledError, KilledWorker)

    def close(self) -> None:
        """Free the workers' data, which also ends the batches that are still running."""
        if self._client.status == "running":
            with suppress(OSError):  # a worker that has just died holds nothing
                self._client.unregister_worker_plugin(self._name)


def _work(name: str, jobs: bytes) -> Outcome | None:
    plugins = get_worker().plugins
    if (data := plugins.get(name)) is None:
        raise RuntimeError("a Dask worker lacks the data; install jidt-gds on every worker")
    return compute_while(lambda: name in plugins, cast(_Data, data).calculator, pickle.loads(jobs))
