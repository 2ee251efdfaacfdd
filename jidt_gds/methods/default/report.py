"""From a pair's test to the numbers that a result gives for it."""

from collections.abc import Collection
from dataclasses import replace
from typing import Self

import numpy as np

from ...embedding import Source, Term
from ...engines import GAUSSIAN, Estimator
from ...model.information import Estimate, gain, interval
from ...model.means import standard_error
from ...model.regression import TINY
from ...model.selection import ALL
from ...testing import EdgeDecision, EdgeDetails, TestResult
from .links import Link, Tester
from .network import Network
from .profiles import Profiles
from .residuals import VALUE

_FEW_PAIRS = 30
"""Among more, a pair that is no edge has a profile of the short lags, and no null distribution."""


class _FewNeighbours(Estimator):
    """KSG with its usual 4 neighbours, whatever the embedding would choose."""

    def with_neighbours(self, k: int, theiler: int) -> Self:
        return replace(self, theiler=theiler)


_FEW_NEIGHBOURS = _FewNeighbours("ksg with 4 neighbours")


class Report:
    """Of one target. `max_lag` is the user's, up to which every profile then reaches."""

    def __init__(self, tester: Tester, network: Network, node: int, max_lag: int | None) -> None:
        self._tester, self._network, self._node = tester, network, node
        self._target, self._choice = tester.equations.targets[node], tester.choices[node]
        self.profiles = Profiles(self._target, self._choice, max_lag)
        self._values: dict[int, float] = {}

    def decision(self, source: int) -> EdgeDecision:
        network, pair, n_rows = self._network, (source, self._node), len(self._target.rows)
        link, (rival, tie) = network.links[pair], network.objections.get(pair, (None, False))
        given, details = tuple(Source(node, 0, VALUE) for node in link.given), EdgeDetails()
        test = link.surrogates or TestResult(Source(source, 0, VALUE), (), GAUSSIAN, n_rows)
        test = replace(test, source=test.source._replace(lag=link.delay.lag), given=given)
        if link.worth or not np.isnan(test.value):
            holds = link.passes and (rival is None or tie)
            test, details = (self._of_worth if link.worth else self._of_test)(test, link, holds)
            details, self._values[source] = details._replace(evidence=link.evidence), test.value
            if holds:
                details = details._replace(lag_low=link.delay.low, lag_high=link.delay.high)
        alone, counts = self._choice.alone.get(source), link.passes and rival is None
        counts_alone = bool(alone and alone.evidence > link.needed)
        weak = counts and link.evidence <= self._tester.needed and not link.surrogates
        prevalence = network.prevalence.get(pair, np.nan)
        return EdgeDecision(test, counts, counts_alone, details, rival, tie, prevalence, weak)

    def inflow(self, parents: Collection[int]) -> float:
        """From all the lagged `parents` together. KSG's values of single ones do not add up."""
        links, choice = [self._network.links[s, self._node] for s in parents], self._choice
        lagged = {s for s, link in zip(parents, links, strict=True) if link.delay.lag} - {
            self._node
        }
        if not lagged or not choice.equations:
            return 0
        if len(lagged) == 1 and {*choice.parents} - {self._node} == lagged:
            return self._values.get(min(lagged), np.nan)
        if any(link.is_apart for link in links):
            return np.nan
        more, fewer = choice.with_only({*lagged, self._node}), choice.equations[ALL]
        return gain(self._target, self._target.fit(more), self._target.fit(fewer))[0].value

    def _of_worth(
        self, test: TestResult, link: Link, holds: bool
    ) -> tuple[TestResult, EdgeDetails]:
        assert link.worth
        (evidence, value, weight, term), (source, lag, _) = link.worth, test.source
        threshold = value + (link.needed - evidence) / weight if link.tests_worth else np.nan
        estimate = interval(value, np.sqrt(2 * max(value, 1 / test.n_rows) / test.n_rows))
        if holds and source in self._choice.parents and not link.reshaped:
            fits = self.profiles.whole.fit, self.profiles.without(source).fit
            other, normal = gain(self._target, *fits, value)
            # Shocks whose shape depends on the source can hide from a density what the test saw.
            if normal or 2 * test.n_rows * other.value > link.needed / 2:
                estimate, threshold = other, threshold if normal else np.nan
        pvalue = self._tester.pvalue(link.evidence)
        test = replace(test, value=estimate.value, threshold=threshold, pvalue=pvalue)
        if holds or self._tester.n_pairs <= _FEW_PAIRS:
            sign = 0 if link.reshaped else self.profiles.sign(source, lag, holds)
            profile = self.profiles.by_lag(source, term, lag, link.needed)
            test = replace(test, null=self.profiles.null(source, term, self._tester.n_surrogates))
        else:
            sign, profile = self.profiles.short(source, link.needed)
        return test, _details(estimate, link, sign, profile)

    def _of_test(self, test: TestResult, link: Link, holds: bool) -> tuple[TestResult, EdgeDetails]:
        assert link.surrogates
        assert link.by_lag
        error, threshold, store = float(test.null.std()), test.threshold, self._tester.store
        if holds and test.estimator.function is None:
            # The test takes many neighbours, for power. They would bias the value.
            again = not self._tester.estimator and not self._tester.has_k
            estimator = _FEW_NEIGHBOURS if again else test.estimator
            local = store.local(Term(self._node, (test.source,), link.surrogates.given, estimator))
            local = local[~np.isnan(local)]
            if again:
                k = store.embedding.neighbours(self._node, test.n_rows)[0]
                error *= np.sqrt(k / estimator.k)
                test = replace(test, value=float(local.mean()), threshold=np.nan)
            error = float(np.hypot(error, standard_error(local)[0]))
        lags, values = zip(*sorted(link.by_lag.items()), strict=True)
        profile = np.array([lags, values, [threshold] * len(lags)])
        sign = self.profiles.sign(*test.source[:2], holds) if self._choice.equations else 0
        return test, _details(interval(test.value, error + TINY), link, sign, profile)


def _details(estimate: Estimate, link: Link, sign: int, profile: np.ndarray) -> EdgeDetails:
    """The interval of a pair that fails reaches 0, since its best lag was picked."""
    low = estimate.low if link.passes else min(0, estimate.low)
    return EdgeDetails(sign=sign, low=low, high=estimate.high, profile=profile)
