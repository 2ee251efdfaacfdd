"""Engines do one thing: conditional mutual information, for a batch of source resamplings.

All engines give the same numbers. Each is a module, imported on first use.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from importlib import import_module
from typing import Any, Protocol, Self, cast

import numpy as np

from ..arrays import Floats, Ints
from .function import EstimatorFunction, Function
from .rows import Rows
from .second_algorithm import without_repeats

ENGINES = ("jidt", "numba", "numpy")

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""The built-in `map`, or a thread pool's. Engines hand it tasks short enough for Ctrl-C."""


class Null(Enum):
    """How an estimate from N independent rows is distributed where there is no link."""

    NORMAL = auto()
    """Close to normal, with a spread that only surrogates can tell."""
    CHI_SQUARED = auto()
    """2N times it is chi-squared, with a degree of freedom for each column of the source."""
    G_TEST = auto()
    """2N times it is chi-squared, with degrees of freedom that depend on the symbols."""


@dataclass(frozen=True)
class Estimator:
    """A way to estimate conditional mutual information; KSG unless told otherwise.

    Attributes:
        key: Identifies its estimates, in seeds and checkpoints. It must never change.
        name: What results call it.
        null: The kind of its null distribution.
        discrete: It takes whole numbers from 0, and each distinct row of an array is one symbol.
        additive: It obeys the chain rule exactly.
        by_neighbours: It is nonparametric, and far slower than the others. Unless it is a
            `function`, it takes `k` neighbours, and skips rows of the same trial up to `theiler`
            rows away.
        algorithm: Which of KSG's two it is.
        function: The user's own, which then takes the place of every engine.
    """

    key: str = "ksg"
    name: str = field(default="ksg", compare=False)
    null: Null = field(default=Null.NORMAL, compare=False)
    discrete: bool = field(default=False, compare=False)
    additive: bool = field(default=False, compare=False)
    by_neighbours: bool = field(default=True, compare=False)
    k: int = 4
    theiler: int = 0
    algorithm: int = 1
    function: Function | None = None

    @property
    def has_window(self) -> bool:
        """Whether `k` and `theiler` play a part."""
        return self.by_neighbours and self.function is None

    def with_neighbours(self, k: int, theiler: int) -> Self:
        return replace(self, k=k, theiler=theiler) if self.has_window else self

    def estimate(self, engine: str, rows: Rows, resamplings: Ints, run: Mapper = map) -> Floats:
        """I(source[resampling]; future | given) in nats, for each row of `resamplings`."""
        if (function := self.function) is not None:
            values = run(lambda r: function(rows.source[r], rows.future, rows.given), resamplings)
            return np.fromiter(values, np.float64)
        parts = without_repeats(rows, resamplings) if self.algorithm == 2 else [(rows, resamplings)]
        return np.concatenate([get_engine(engine).estimate(*part, self, run) for part in parts])

    def warm_up(self, engine: str) -> None:
        """Start Java, or load the kernels, by an estimate from a few rows."""
        values = np.random.default_rng(0).random((3, 4 * self.k, 1))
        source, future, given = values.round() if self.discrete else values
        rows = Rows(source, future, given, np.zeros(len(source), int))
        self.estimate(engine, rows, np.arange(len(source))[None])

    def local(self, engine: str, rows: Rows, resampling: Ints, run: Mapper = map) -> Floats:
        """Each row's own contribution, whose mean is the estimate."""
        if self.function is not None:
            raise ValueError(
                f"estimator={self.function.name} gives one number for all rows, and so no local "
                f"values; use {', '.join(map(repr, ESTIMATORS))}"
            )
        return get_engine(engine).local(rows, resampling, self, run)


KSG = Estimator()
"""Algorithm 1 of Kraskov, Stögbauer and Grassberger (2004), with the maximum norm."""
KSG2 = Estimator("ksg2", "ksg2", algorithm=2)
"""Their algorithm 2."""
GAUSSIAN = Estimator("gaussian", "gaussian", Null.CHI_SQUARED, additive=True, by_neighbours=False)
DISCRETE = replace(GAUSSIAN, key="discrete", name="discrete", null=Null.G_TEST, discrete=True)
BINNED = replace(DISCRETE, name="binned")
"""The discrete estimator, on series that have been cut into bins."""
ESTIMATORS = {estimator.name: estimator for estimator in (KSG, KSG2, GAUSSIAN, DISCRETE)}


def from_function(function: EstimatorFunction) -> Estimator:
    """The user's estimator. Results call it by its name, with brackets if that is one of ours."""
    own = Function(function)
    taken = own.name in (*ESTIMATORS, BINNED.name, "auto", "none")
    return Estimator("function", own.name + "()" * taken, function=own)


class Engine(Protocol):
    """What an engine module provides to `Estimator`. Several threads may call it at once."""

    def estimate(
        self, rows: Rows, resamplings: Ints, estimator: Estimator, run: Mapper = map
    ) -> Floats: ...

    def local(
        self, rows: Rows, resampling: Ints, estimator: Estimator, run: Mapper = map
    ) -> Floats: ...


def get_engine(name: str) -> Engine:
    """The engine called `name`, one of `ENGINES`."""
    return cast(Engine, import_module(f".{name}_engine", __name__))
