"""Tests of single sources: their results, and the one rule for thresholds and p-values."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Floats
from ..embedding import Source
from ..engines import Estimator
from .tails import Tail


@dataclass(frozen=True, eq=False)
class TestResult:
    """One source's transfer entropy to a target, and what it had to exceed.

    `value` is NaN where the rows were too few. `stopped_early` says that fewer surrogates were
    drawn than asked for, since more could not have mattered.
    """

    source: Source
    given: tuple[Source, ...]
    estimator: Estimator
    n_rows: int
    value: float = np.nan
    threshold: float = np.nan
    pvalue: float = np.nan
    stopped_early: bool = False
    null: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def gain(self) -> float:
        return self.value - self.threshold

    @property
    def significant(self) -> bool:
        return self.gain > 0

    def against(self, tails: Sequence[Tail], alpha: float, n_tests: float = 1) -> Self:
        """The result of having to clear all the `tails`, as one of `n_tests` that share `alpha`.

        The p-value is multiplied to match (Bonferroni), so it may exceed 1 until it is reported.
        """
        return replace(
            self,
            threshold=max(tail.threshold(alpha / n_tests) for tail in tails),
            pvalue=n_tests * max(tail.probability(self.value) for tail in tails),
        )


class EdgeDetails(NamedTuple):
    """The further columns of a result, and the lags, values and thresholds of a profile."""

    evidence: float = np.nan
    sign: int = 0
    low: float = np.nan
    high: float = np.nan
    lag_low: float = np.nan
    lag_high: float = np.nan
    profile: Floats | None = None


@dataclass(frozen=True)
class EdgeDecision:
    """A source's test given the target's other parents, whether it counts then, and alone.

    A `weak` one counts only by a threshold that other weak links lowered. `rival` is what else
    could account for it, and it is `possible` if the two fit about as well.
    """

    test: TestResult
    counts: bool
    counts_alone: bool
    details: EdgeDetails | None = None
    rival: str | None = None
    possible: bool = False
    prevalence: float = np.nan
    weak: bool = False
