"""Run jobs on the user's executor, sending the data to each worker once."""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from .. import __version__
from .batches import Outcome, compute
from .jobs import Calculator, Job

_ASSUMED_WORKERS = 64
_RUNS_HELD = 4

_held: dict[str, tuple[Calculator, bool]] = {}
"""In a worker, by digest: the latest runs' calculators, and whether it could see their files."""


class Parcel(NamedTuple):
    """Names a run's calculator, and the file that holds it for as long as the run lasts."""

    version: str
    digest: str
    path: str


class Remote:
    """Any executor. Workers on this machine read the data from a private temporary file.

    A worker elsewhere cannot see that file and says so, and its batch is sent again with the data.
    """

    def __init__(self, calculator: Calculator, executor: Executor) -> None:
        self._executor, self._data = executor, pickle.dumps(calculator)
        self._folder = TemporaryDirectory(prefix="jidt-gds-", ignore_cleanup_errors=True)
        path = Path(self._folder.name, "data")
        path.write_bytes(self._data)
        self._parcel = Parcel(__version__, _digest(self._data), str(path))

    def count(self) -> int:
        return getattr(self._executor, "_max_workers", _ASSUMED_WORKERS)

    def submit(self, jobs: list[Job], with_data: bool) -> Future[Outcome | None]:
        return self._executor.submit(_work, self._parcel, jobs, self._data if with_data else None)

    def result(self, future: Future[Outcome | None]) -> Outcome | None:
        return outcome_of(future, CancelledError)

    def close(self) -> None:
        self._folder.cleanup()
        _held.pop(self._parcel.digest, None)


def outcome_of(future: Future[Outcome | None], *losses: type[BaseException]) -> Outcome | None:
    """A batch's outcome. `losses` are the executor's ways to say that it gave up."""
    try:
        return future.result()
    except losses as error:
        raise RuntimeError(
            f"the executor dropped a task ({error!r}); check that its workers are running and "
            "have enough memory, and use checkpoint= (--checkpoint) to keep finished work"
        ) from error


def unpack(data: bytes, version: str) -> Calculator:
    """In a worker, the calculator that jidt-gds `version` pickled."""
    if version != __version__:
        raise RuntimeError(
            f"a worker has jidt-gds {__version__}, but the caller has {version}; "
            "install the same version on both"
        )
    calculator: Calculator = pickle.loads(data)
    return calculator


def compute_while(wanted: Callable[[], bool], calculator: Calculator, jobs: list[Job]) -> Outcome:
    """Do a batch, but give up between an engine's short tasks once it is no longer `wanted`."""

    def run(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            if not wanted():
                raise RuntimeError("the run that asked for this batch has ended")
            yield function(item)

    return compute(calculator, jobs, run)


def _work(parcel: Parcel, jobs: list[Job], data: bytes | None) -> Outcome | None:
    visible = partial(os.access, parcel.path, os.R_OK)
    if (held := _held.get(parcel.digest)) is None:
        nearby = visible()
        data = data or (Path(parcel.path).read_bytes() if nearby else b"")
        if _digest(data) != parcel.digest:
            return None
        held = _held.setdefault(parcel.digest, (unpack(data, parcel.version), nearby))
        for digest in list(_held)[:-_RUNS_HELD]:
            _held.pop(digest, None)
    calculator, nearby = held
    return compute_while(lambda: not nearby or visible(), calculator, jobs)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
