"""The options that the public functions share, checked at the door."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields
from inspect import signature
from numbers import Integral, Real
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from .engines import BINNED, ENGINES, ESTIMATORS, Estimator, Null, from_function
from .model.offers import ALL_RIVALS
from .series.recording import Recording
from .terms.surrogates import SURROGATES

MAX_SURROGATES = 100_000
LIMITS = {"k": 1_000, "dimension": 1_000, "max_lag": 10_000}
"""Time and memory grow with each, so that far larger values would never finish."""
_LEAST_ALPHA = 1e-100
"""Divided among the tests, it must stay above 1e-230, below which SciPy's quantiles fail."""

Auto = Literal["auto"] | None
PerNode = int | Sequence[int] | Mapping[Any, int]
Folder = str | PathLike[str]


@dataclass(frozen=True)
class Options:
    """Every option of a method, checked. None stands for a value that is left to the method."""

    preset: str | None = None
    score: str = "tee"
    alpha: float | None = None
    engine: str = "jidt"
    atol: float | None = None
    search: str | None = None
    acyclic: bool | None = None
    allow_for: Sequence[str] | None = None
    max_parents: int | None = None
    estimator: Estimator | None = None
    n_bins: int | None = None
    dimension: PerNode | None = None
    delay: PerNode | None = None
    horizon: int = 1
    k: int | None = None
    theiler: int | None = None
    max_lag: int | None = None
    period: float | None = None
    surrogates: str | None = None
    n_surrogates: int | None = None
    seed: int = 0
    axes: str | None = None
    n_jobs: int | None = None
    progress: bool | None = None
    checkpoint: Folder | None = None
    executor: Executor | None = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Pick the options out of a function's arguments."""
        return cls.of(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    @classmethod
    def only(cls, taken: Collection[str], **given: Any) -> Self:
        """Refuse keywords besides those `taken`, as a signature would, lest one be ignored."""
        for name in given:
            if name not in taken:
                raise TypeError(f"unexpected keyword {name!r}; the options are {', '.join(taken)}")
        return cls.of(**given)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Take "auto" and None as not given, and NumPy's numbers as plain ones."""
        chosen: dict[str, Any] = {
            name: value.tolist() if isinstance(value, np.generic | np.ndarray) else value
            for name, value in given.items()
            if not is_auto(value)
        }
        if callable(name := chosen.get("estimator")):
            chosen["estimator"] = from_function(name)
        elif not isinstance(name, Estimator | None):
            check_choice("estimator", name, ESTIMATORS)
            chosen["estimator"] = ESTIMATORS[name]
        return cls(**chosen)

    @property
    def discrete(self) -> bool:
        """Whether the data are symbols as they come."""
        return bool(self.estimator and self.estimator.discrete and self.estimator is not BINNED)

    def __post_init__(self) -> None:
        check_choice("score", self.score, ("tee", "tea", "te"))
        check_choice("engine", self.engine, ENGINES)
        check_choice("search", self.search, ("auto", "exact", "greedy"))
        check_choice("surrogates", self.surrogates, SURROGATES)
        self._check_rivals()
        for name in ("horizon", "k", "max_lag", "n_surrogates"):
            check_count(name, getattr(self, name))
        for name in ("theiler", "seed", "max_parents"):
            check_count(name, getattr(self, name), least=0)
        if self.n_jobs != -1:
            check_count("n_jobs", self.n_jobs)
        if (self.n_surrogates or 0) > MAX_SURROGATES:
            raise ValueError(
                f"n_surrogates={self.n_surrogates:,} is over the limit of {MAX_SURROGATES:,}; "
                "leave it out, as the default method reaches small p-values from about 100"
            )
        alpha, period = self.alpha, self.period
        if alpha is not None and not (isinstance(alpha, Real) and _LEAST_ALPHA <= alpha < 1):
            raise ValueError(f"alpha={alpha!r} must lie between {_LEAST_ALPHA} and 1, such as 0.05")
        if period is not None and not (isinstance(period, Real) and 2 <= period < np.inf):
            raise ValueError(f"period={period!r} must be a cycle's length in samples, 2 or more")
        if self.max_lag is not None and self.max_lag < self.horizon:
            raise ValueError(f"max_lag={self.max_lag} is below horizon={self.horizon}; raise it")
        if self.score == "tea" and self.estimator and self.estimator.null is Null.NORMAL:
            raise ValueError(
                f'score="tea" needs a chi-squared null, which estimator={self.estimator.name} '
                'lacks; use score="tee", or estimator="gaussian" or "discrete"'
            )
        if self.acyclic not in (None, True, False):
            raise ValueError(f'acyclic={self.acyclic!r} must be True, False or "auto"')
        if self.progress not in (None, True, False):
            raise ValueError(f"progress={self.progress!r} must be True or False")
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise ValueError(f"executor={self.executor!r} must be a concurrent.futures.Executor")

    def _check_rivals(self) -> None:
        if self.allow_for is None:
            return
        if not isinstance(self.allow_for, list | tuple | set | frozenset):
            raise ValueError(
                f'allow_for={self.allow_for!r} must be "auto" or a list, such as ["trends"] or []'
            )
        for rival in self.allow_for:
            check_choice("allow_for", "" if rival is None else rival, ALL_RIVALS)


def keywords_of(function: Callable[..., Any]) -> list[str]:
    """The options in a function's signature."""
    return [name for name in signature(function).parameters if hasattr(Options, name)]


def is_auto(value: object) -> bool:
    return value is None or (isinstance(value, str) and value == "auto")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value is not None and not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name}={value!r} is unknown; use {', '.join(map(repr, choices))}")


def check_count(name: str, value: Any, least: int = 1) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if value is not None and not (whole and least <= value < 2**63):
        raise ValueError(f"{name}={value!r} must be a whole number, {least} or more")
    if value is not None and value > LIMITS.get(name, value):
        raise ValueError(
            f"{name}={value:,} is over the limit of {LIMITS[name]:,}; lower it, or thin the rows "
            "if the series change slowly"
        )


def per_node(name: str, value: PerNode | None, recording: Recording) -> list[int | None]:
    """One value for each node, from one for all, a list, or a mapping by name."""
    values: list[Any] = [None] * len(recording.node_names)
    if isinstance(value, Mapping | pd.Series):
        for column, each in value.items():
            values[recording.node(column, name)] = each
    elif isinstance(value, Sequence) and not isinstance(value, str):
        if len(value) != len(values):
            kind = "nodes" if recording.nodes else "columns"
            raise ValueError(f"{name} has {len(value)} values for {len(values)} {kind}")
        values = list(value)
    else:
        values = [value] * len(values)
    values = [None if is_auto(each) else each for each in values]
    for each in values:
        check_count(name, each)
        if each is not None and each >= len(recording.values):
            raise ValueError(
                f"{name}={each} needs more rows than {len(recording.values)}; lower it"
            )
    return [None if each is None else int(each) for each in values]
