"""Equation 29: a penalty from surrogates, of which only those that can matter are drawn."""

from collections.abc import Iterable
from dataclasses import replace
from math import ceil, floor

import numpy as np

from ...arrays import Floats
from ...embedding import Term
from ...embedding.delay import DelayEmbedding
from ...terms import TermStore
from .. import Evidence
from ..tails import StudentTail
from .chains import Chain
from .te import TEScore

_GROWTH = 6
"""Each round draws this many times more; a round's own cost is that of about five surrogates."""


def surrogates_needed(alpha: float) -> int:
    """The fewest surrogates whose largest is a threshold at level `alpha`."""
    return ceil(round((1 - alpha) / alpha, 9))


def empirical_pvalue(value: float, null: Floats, n_surrogates: int) -> float:
    """The observed value counts as one more surrogate, and a tie up to rounding as a larger one."""
    return (1 + _n_reaching(value, null)) / (n_surrogates + 1)


def fitted_threshold(null: Floats, alpha: float) -> float:
    """A quantile beyond the surrogates' reach: that of a normal tail, but no less than any one."""
    return max(StudentTail(null).threshold(alpha), float(null.max()))


def _n_reaching(value: float, null: Floats) -> int:
    return int(np.count_nonzero(null >= value - 1e-12))


class TEEScore(TEScore):
    """The transfer entropy, less a quantile of its surrogates, summed along the same chain.

    The threshold is the r-th largest surrogate, or `fitted_threshold` where `n_surrogates` are
    too few for that. The r-th largest so far, or the largest, cannot exceed it. So an unfinished
    draw gives an upper bound on the score, and a search that uses it stays exact.
    """

    def __init__(
        self,
        store: TermStore,
        embedding: DelayEmbedding,
        alpha: float,
        familywise: bool,
        n_surrogates: int,
    ) -> None:
        super().__init__(store, embedding, alpha, familywise)
        self._n_surrogates = n_surrogates
        self._fitted = n_surrogates < surrogates_needed(alpha)
        self._rank = max(1, floor(round(alpha * (n_surrogates + 1), 9)))

    def _penalised(self, chains: list[Chain]) -> list[float]:
        self._draw((chain.terms, self._rank + 1) for chain in chains)
        return [value - self._threshold(self._null(terms)) for value, terms in chains]

    def _refine(self, chains: list[Chain]) -> bool:
        drawn = {terms: len(self._null(terms)) for _, terms in chains}
        self._draw((terms, _GROWTH * max(count, self._rank)) for terms, count in drawn.items())
        return any(count < self._n_surrogates for count in drawn.values())

    def _complete(self, terms: list[Term]) -> None:
        values = self._chains.observed(terms)
        usable = [term for term, value in zip(terms, values, strict=True) if value > -np.inf]
        self._draw([(usable, self._n_surrogates)])

    def _tested(self, term: Term, evidence: Evidence) -> Evidence:
        null = self._null([term])
        if len(null) < self._rank:
            return evidence
        return replace(
            evidence,
            threshold=self._threshold(null),
            pvalue=self._pvalue(evidence.value, null),
            stopped_early=len(null) < self._n_surrogates,
            null=null,
        )

    def _draw(self, wanted: Iterable[tuple[Iterable[Term], int]]) -> None:
        counts: dict[Term, int] = {}
        for terms, count in wanted:
            for term in terms:
                counts[term] = max(min(count, self._n_surrogates), counts.get(term, 0))
        self._store.draw(counts)

    def _null(self, terms: Iterable[Term]) -> Floats:
        """The sums of the terms' surrogates, as far as all have been drawn."""
        nulls = [self._store.null(term) for term in terms]
        count = min(self._n_surrogates, *map(len, nulls))
        return np.asarray(np.sum([null[:count] for null in nulls], axis=0))

    def _threshold(self, null: Floats) -> float:
        if self._fitted and len(null) == self._n_surrogates:
            return fitted_threshold(null, self._alpha)
        return float(np.sort(null)[-self._rank])

    def _pvalue(self, value: float, null: Floats) -> float:
        """A lower bound while the draw is unfinished, or NaN if it gives none."""
        if not self._fitted or _n_reaching(value, null):
            return empirical_pvalue(value, null, self._n_surrogates)
        return StudentTail(null).probability(value) if len(null) == self._n_surrogates else np.nan
