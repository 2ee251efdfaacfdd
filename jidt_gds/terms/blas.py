"""Hold BLAS to one thread: our own threads use the cores, and its last bits depend on how many."""

import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, as a controller sees only what is loaded)
from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def limit_from_this_thread() -> Any:
    """Set the limit. Some builds keep one for each thread, and others one for the process."""
    return _libraries().limit(limits=1)


class _Limit:
    """A limit for the process may be lifted only when the last caller leaves.

    threadpoolctl lets only the thread that set it lift it, so a keeper thread does both.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock, self._holders = threading.Lock(), 0

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._keeper = ThreadPoolExecutor(1)
                self._limiter = self._keeper.submit(limit_from_this_thread).result()
            self._holders += 1
        try:
            with limit_from_this_thread():
                yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._keeper.submit(self._limiter.restore_original_limits)
                    self._keeper.shutdown()


_limit = _Limit()
one_blas_thread = _limit.hold

if sys.platform != "win32":
    os.register_at_fork(after_in_child=_limit.reset)
