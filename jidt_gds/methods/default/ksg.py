"""KSG, for the links that no term of an equation shows, such as one through the variance."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from ...arrays import Floats
from ...embedding import Embedding, Source, Term, enough_rows
from ...graphs import Pair
from ...model.constants import C
from ...model.selection import Choice
from ...model.terms import Factor
from ...terms import TermStore
from ...terms.jobs import TermEstimator
from ...testing import TestResult
from ...testing.sequential import Hypothesis, SurrogateTester
from .residuals import NEAR, VALUE, ResidualEmbedding, as_given

_SPREAD = 0.7
"""Without a link, KSG's estimate has a standard deviation near this over the root of K N."""
_NEAR_PARENTS = 2


class _Screen(TermEstimator):
    def of_term(self, embedding: Embedding, term: Term) -> Floats:
        assert isinstance(embedding, ResidualEmbedding)
        return embedding.screen(term).ravel()


_SCREEN = _Screen("screen", by_neighbours=False)


class Neighbours:
    """Tests pairs with their share of `alpha`. `needed` is the evidence that a term would need."""

    def __init__(
        self, store: TermStore, alpha: float, n_pairs: int, n_surrogates: int, needed: float
    ) -> None:
        assert isinstance(store.embedding, ResidualEmbedding)
        self._store, self._embedding, self._needed = store, store.embedding, needed
        self.tester = SurrogateTester(store, alpha, n_pairs / C.minor_share, n_surrogates)
        self._confirming = SurrogateTester(store, alpha, 1, n_surrogates)

    def found(
        self, choices: Sequence[Choice], sources: Mapping[int, Sequence[int]]
    ) -> dict[Pair, TestResult]:
        """For each target, the strongest of its `sources` that passes.

        It is first given the prediction alone, which keeps its power. What passes is tested once
        more, uncorrected, given the target's newest value and the parents most like the source.
        """
        asked = [
            Term(t, tuple(Source(s, 0, VALUE) for s in own), as_given(t, choices[t].terms), _SCREEN)
            for t, own in sources.items()
            if own and self._suits(t)
        ]
        open_ = self._standing_out(asked)
        first = {h: t for h, t in zip(open_, self.tester(open_), strict=True) if t.significant}
        again = self._confirming(
            [self._with_near(h, t.source, choices[h.target]) for h, t in first.items()]
        )
        passed = [h for h, test in zip(first, again, strict=True) if test.significant]
        best = {h.target: h for h in sorted(passed, key=lambda h: first[h].gain)}
        return {(h.source, h.target): first[h] for h in best.values()}

    def _suits(self, node: int) -> bool:
        """The mean of a series of two values is all that there is to know of it."""
        target = self._embedding.equations.targets[node]
        return len(target.rows) >= C.rich_rows and bool(target.data.n_values[node] > 2)

    def _standing_out(self, screens: list[Term]) -> list[Hypothesis]:
        """Those worth surrogates: they pass the screen, and then one estimate at its lag."""
        embedding, batches = self._embedding, defaultdict(list)
        for term, numbers in zip(screens, self._store.observed(screens), strict=True):
            for source, (lag, log_pvalue) in zip(term.sources, numbers.reshape(-1, 2), strict=True):
                if log_pvalue < np.log(C.level):
                    key = term.target, term.given, embedding.gaps(source.node)
                    batches[key].append(source._replace(lag=int(lag)))
        terms, sizes, found = [], [], []
        for (target, given, _), sources in batches.items():
            n_rows = len(embedding.times(target, given, sources[0].node))
            if n_rows >= C.rich_rows and enough_rows(embedding, target, n_rows):
                terms.append(Term(target, tuple(sources), given, embedding.estimator))
                sizes.append(n_rows * embedding.neighbours(target, n_rows)[0])
        for term, size, values in zip(terms, sizes, self._store.observed(terms), strict=True):
            large = values * np.sqrt(size) > _SPREAD * np.sqrt(self._needed + C.source_cost)
            found += [
                Hypothesis(term.target, s.node, term.given) for s in compress(term.sources, large)
            ]
        return found

    def _with_near(self, hypothesis: Hypothesis, source: Source, choice: Choice) -> Hypothesis:
        target = self._embedding.equations.targets[hypothesis.target]
        values = target.columns.factor(Factor(source.node, source.lag))
        parents = [Factor(node, choice.lag(node)) for node in choice.parents]
        parents.sort(key=lambda parent: -abs(values @ target.columns.factor(parent)))
        own = [Factor(target.node, target.reading.lags.first)] * (source.node != target.node)
        near = {Source(each.node, each.lag, NEAR) for each in own + parents[:_NEAR_PARENTS]}
        return hypothesis._replace(given=(*hypothesis.given, *sorted(near)))
