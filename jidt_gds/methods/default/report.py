"""From a pair's test to the numbers that a result gives for it."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import fft

from ...arrays import Floats
from ...embedding import Source, Term
from ...engines import GAUSSIAN
from ...model import terms
from ...model.constants import C
from ...model.fit import Fit
from ...model.information import Estimate, gain, interval
from ...model.regression import RIDGE, TINY
from ...model.scan import Scan
from ...model.selection import ALL
from ...model.terms import Factor, is_linear
from ...testing import EdgeDecision, EdgeDetails, TestResult
from ...testing.means import standard_error
from .links import Link, Tester
from .network import Network
from .residuals import VALUE

_PROFILE_LAGS = 20
_FEW_PAIRS = 30
"""Among more, a pair that is no edge has a profile of the short lags, and no null distribution."""


class Report:
    """Of one target. `max_lag` is the user's, up to which every profile then reaches."""

    def __init__(self, tester: Tester, network: Network, node: int, max_lag: int | None) -> None:
        self._tester, self._network, self._max_lag = tester, network, max_lag or _PROFILE_LAGS
        self._target, self._choice = tester.equations.targets[node], tester.choices[node]
        self._estimates: dict[int, Estimate] = {}

    @cached_property
    def _whole(self) -> Scan:
        return Scan(self._target, self._target.fit(self._choice.terms))

    def decision(self, source: int) -> EdgeDecision:
        network, pair = self._network, (source, self._target.node)
        link, objection = network.links[pair], network.objections.get(pair)
        given = tuple(Source(node, 0, VALUE) for node in link.given)
        plain = TestResult(
            Source(source, link.delay.lag, VALUE), given, GAUSSIAN, len(self._target.rows)
        )
        test, details = (
            replace(link.surrogates, given=given) if link.surrogates else plain,
            EdgeDetails(),
        )
        if link.worth or (link.surrogates and not np.isnan(test.value)):
            counts = link.passes and (objection is None or objection.tie)
            test, details = (self._of_surrogates if link.surrogates else self._of_worth)(
                test, link, counts
            )
            details = details._replace(evidence=link.evidence)
            if counts:
                details = details._replace(lag_low=link.delay.low, lag_high=link.delay.high)
        alone, counts = self._choice.alone.get(source), link.passes and objection is None
        return EdgeDecision(
            test,
            counts,
            bool(alone and alone.evidence > link.needed),
            details,
            *(objection or (None, False)),
            network.prevalence.get(pair, np.nan),
            counts and link.evidence <= self._tester.needed and not link.surrogates,
        )

    def inflow(self, parents: Collection[int]) -> float:
        """From all the lagged `parents` together."""
        node, links = self._target.node, self._network.links
        lagged = {source for source in parents if links[source, node].delay.lag} - {node}
        if not lagged or not self._choice.equations:
            return 0
        if [*lagged] == self._choice.parents:
            if len(lagged) == 1:
                return self._estimates.get(min(lagged), Estimate()).value
        if any(links[source, node].surrogates for source in lagged):
            return np.nan
        more, fewer = self._choice.with_only({*lagged, node}), self._choice.equations[ALL]
        return gain(self._target, self._target.fit(more), self._target.fit(fewer))[0].value

    def _without(self, source: int) -> Scan:
        if source not in self._choice.parents:
            return self._whole
        return Scan(self._target, self._target.fit(self._choice.equations[source]))

    def _of_worth(
        self, test: TestResult, link: Link, counts: bool
    ) -> tuple[TestResult, EdgeDetails]:
        assert link.worth
        (evidence, value, weight, term), source = link.worth, test.source.node
        threshold = value + (link.needed - evidence) / weight if link.tests_worth else np.nan
        estimate = interval(value, np.sqrt(2 * max(value, 1 / test.n_rows) / test.n_rows))
        if counts and source in self._choice.parents:
            estimate, normal = gain(
                self._target, self._whole.fit, (scan := self._without(source)).fit, value
            )
            threshold = threshold if normal else np.nan
        elif detailed := self._tester.n_pairs <= _FEW_PAIRS or counts:
            scan = self._without(source)
        self._estimates[source] = estimate
        test = replace(
            test,
            value=estimate.value,
            threshold=threshold,
            pvalue=self._tester.pvalue(link.evidence),
        )
        low = estimate.low if link.passes else min(0, estimate.low)
        if not (counts or detailed):
            lags = np.array(self._target.reading.lags.short)
            values, sign = self._short[0][:, source], self._short[1][source]
            profile = np.array([lags, values, self._thresholds(lags, C.level_share, link)])
            return test, EdgeDetails(sign=int(sign), low=low, high=estimate.high, profile=profile)
        lead = (
            term if len(term) > 1 or term[0].shape != terms.MEAN else (Factor(source, term[0].lag),)
        )
        column = scan.fit.unexplained(self._target.columns.of(_moved(lead, source, link.delay.lag)))
        sign = self._sign(scan, source, link.delay.lag, counts)
        details = EdgeDetails(
            sign=sign, low=low, high=estimate.high, profile=self._profile(scan, source, lead, link)
        )
        return replace(test, null=self._null(scan, column)), details

    def _of_surrogates(
        self, test: TestResult, link: Link, counts: bool
    ) -> tuple[TestResult, EdgeDetails]:
        assert link.surrogates
        assert link.by_lag
        source, error = test.source.node, float(test.null.std())
        if counts and test.estimator.function is None:
            term = Term(self._target.node, (test.source,), link.surrogates.given, test.estimator)
            local = self._tester.store.local(term)
            error = max(error, standard_error(local[~np.isnan(local)])[0])
        self._estimates[source] = estimate = interval(test.value, error + TINY)
        lags, values = zip(*sorted(link.by_lag.items()), strict=True)
        profile = np.array([lags, values, [test.threshold] * len(lags)])
        sign = (
            self._sign(self._without(source), source, link.delay.lag, counts)
            if self._choice.equations
            else 0
        )
        return test, EdgeDetails(sign=sign, low=estimate.low, high=estimate.high, profile=profile)

    @cached_property
    def _short(self) -> tuple[Floats, Floats]:
        """Every node's value at each short lag, given the equation, and the sign at its best."""
        nodes, scan, target = np.arange(len(self._tester.choices)), self._whole, self._target
        tables = (target.columns.factor(Factor(nodes, lag)) for lag in target.reading.lags.short)
        values, signs = np.stack(
            [[scan.values(t), np.sign(t @ scan.residual)] for t in tables], axis=1
        )
        return values, signs[values.argmax(axis=0), nodes]

    def _thresholds(self, lags: np.ndarray, share: float, link: Link) -> Floats:
        """What one term would need at each lag, where the variance is constant."""
        return np.asarray(
            (self._tester.passing + self._target.reading.lags.prior(lags, share))
            / (2 * self._whole.spare)
        )

    def _profile(self, scan: Scan, source: int, lead: terms.Term, link: Link) -> Floats:
        """The source's largest term, moved to each lag in turn."""
        first, last = self._target.reading.lags
        last = min(
            last,
            max(first - 1 + self._max_lag, (link.delay.lag + link.delay.lag // 2) * link.passes),
        )
        lags = np.union1d(np.arange(first, last + 1), [link.delay.lag or first])
        parts = np.array_split(lags, -(-len(lags) // _PROFILE_LAGS))
        values = [
            scan.values(self._target.columns([_moved(lead, source, lag) for lag in part.tolist()]))
            for part in parts
        ]
        share = C.level_share if lead[0].shape == terms.LEVEL else C.minor_share
        return np.array([lags, np.concatenate(values), self._thresholds(lags, share, link)])

    def _null(self, scan: Scan, column: Floats) -> Floats:
        """The Gaussian value of that term, with the source shifted far in time."""
        n, size = len(column), fft.next_fast_len(len(column), real=True)
        cross = fft.irfft(fft.rfft(scan.residual, size) * fft.rfft(column, size).conj(), size)
        shifts = np.unique(
            np.linspace(n // 10 + 1, size - n // 10 - 1, self._tester.n_surrogates).astype(int)
        )
        shares = cross[shifts] ** 2 / ((column @ column) * (scan.residual @ scan.residual) + TINY)
        return np.asarray(-np.log1p(-np.minimum(shares, 1 - RIDGE)) / 2)

    def _sign(self, scan: Scan, source: int, lag: int, counts: bool) -> int:
        """0 for a link whose curves hold more of it than a line does."""
        fit: Fit = self._whole.fit
        column = self._target.columns.factor(Factor(source, lag))
        column = column + self._target.columns.factor(Factor(source, lag, terms.EVENTS)) * (
            (Factor(source, lag, terms.EVENTS),) in fit.terms
        )
        line = float(scan.gains(column))
        own = [fit.terms[i] for i in fit.places(source)]
        if counts and not all(map(is_linear, own)):
            effect = fit.effect(source)
            line *= 2 * line > scan.gains(effect)
        return int(np.sign(column @ scan.residual)) * (
            not counts
            or line > C.source_cost
            or (line > 0 and self._network.links[source, self._target.node].surrogates is None)
        )


def _moved(term: terms.Term, source: int, lag: int) -> terms.Term:
    return tuple(each._replace(lag=lag) if each.node == source else each for each in term)
