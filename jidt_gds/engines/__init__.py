"""Engines do one thing: conditional mutual information, for a batch of source orderings.

All engines give the same numbers. Each is a module, imported on first use.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol, cast

from ..arrays import Floats, Ints
from ..embedding.rows import Rows

ENGINES = ("jidt", "numba", "numpy")

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""The built-in `map`, or a thread pool's. Engines hand it tasks short enough for Ctrl-C."""


@dataclass(frozen=True)
class Estimator:
    """How to estimate: "ksg" (algorithm 1, max norm), "gaussian" or "discrete".

    KSG takes `k` neighbours and skips rows of the same trial up to `theiler` rows away. Discrete
    data are whole numbers from 0, and each distinct row of an array is one symbol.
    """

    name: str = "ksg"
    k: int = 4
    theiler: int = 0


class Engine(Protocol):
    """What an engine module provides. Both functions may be called from several threads."""

    def estimate(
        self, rows: Rows, orderings: Ints, estimator: Estimator, run: Mapper = map
    ) -> Floats:
        """I(source[ordering]; future | given) in nats, for each row of `orderings`."""

    def local(self, rows: Rows, ordering: Ints, estimator: Estimator, run: Mapper = map) -> Floats:
        """Each row's own contribution, whose mean is the estimate."""


def get_engine(name: str) -> Engine:
    """The engine called `name`, one of `ENGINES`."""
    return cast(Engine, import_module(f".{name}_engine", __name__))
