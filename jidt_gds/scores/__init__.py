"""Local scores, and the evidence behind them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ..arrays import Floats
from ..embedding import Source
from ..search import Family, LocalScore, Parents


@dataclass(frozen=True, eq=False)
class Evidence:
    """One source's transfer entropy to a target, and what it had to exceed.

    `value` is NaN where the rows were too few. `stopped_early` says that fewer surrogates were
    drawn than asked for, since more could not have mattered. Where several forms were tried and
    none passed, `steady_value` is the least of their values, which holds the least noise.
    """

    source: Source
    given: tuple[Source, ...]
    estimator: str
    n_rows: int
    value: float = np.nan
    threshold: float = np.nan
    pvalue: float = np.nan
    stopped_early: bool = False
    null: Floats = field(default_factory=lambda: np.empty(0))
    steady_value: float = np.nan

    @property
    def gain(self) -> float:
        return self.value - self.threshold

    @property
    def significant(self) -> bool:
        return self.gain > 0


@dataclass(frozen=True)
class Finding:
    """The evidence for a source given the target's other parents, and what it comes to."""

    evidence: Evidence
    counts: bool
    counts_alone: bool


class Score(LocalScore, Protocol):
    """A local score that can account for itself."""

    def values(self, families: Sequence[Family]) -> list[float]:
        """The exact scores."""

    def findings(
        self, parents: Sequence[Parents], pairs: Sequence[tuple[int, int]]
    ) -> list[Finding]:
        """For each (source, target), what speaks for that edge in the graph of `parents`."""
