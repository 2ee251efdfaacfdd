"""From a pair's test to the numbers that a result gives for it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import fft, special

from ..arrays import Floats, Ints
from ..embedding import Source, Term
from ..embedding.blocks import Block, Pasts
from ..graphs import Pair, Parents
from ..testing import EdgeDetails, TestResult
from .information import Estimate, Information, estimate_from, interval
from .predictor import Given
from .score_test import LINEAR_KINDS, STEPS, ScoreTest
from .scores import Link, lag_weight
from .tester import EdgeTester

_PROFILE_LAGS = 20
_FEW_PAIRS = 30
"""Among more, a pair that failed keeps only the lags that it was tested at, and no surrogates."""
_BINS = 6
_BATCH_VALUES = 2**21


class Reporter:
    """`max_lag` is the user's, up to which every profile then reaches."""

    def __init__(self, tester: EdgeTester, n_surrogates: int, max_lag: int | None) -> None:
        self._tester, self._predictor = tester, tester.predictor
        self._n_surrogates, self._max_lag = n_surrogates, max_lag or _PROFILE_LAGS
        self.information = Information(tester.predictor)

    def __call__(self, target: int, link: Link, doubted: bool) -> tuple[TestResult, EdgeDetails]:
        """A link that passed but is `doubted` gets no more work than one that failed."""
        result = TestResult(link.source, link.given, link.estimator, link.n_rows)
        if np.isnan(link.evidence):
            return result, EdgeDetails()
        pvalue = float(self._tester.alpha * np.exp(min(self._tester.needed - link.evidence, 50)))
        holds = link.significant and not doubted
        if holds or self._tester.n_pairs <= _FEW_PAIRS or link.linear is None:
            test = ScoreTest(self._predictor, self._predictor.predict(target, link.given))
            profile, null = self._profile(test, link), self._null(test, link)
            sign = self._sign(test, link)
        else:
            lags, first = np.unique(link.linear.lags, return_index=True)
            profile = np.array([lags, link.linear.values[first], self._critical(lags, link)])
            null, sign = np.empty(0), link.linear.signs[first][np.argmax(lags == link.source.lag)]
        _, single, critical = profile[:, np.argmax(profile[0] == link.source.lag)]
        estimate = self._estimate(target, link, single, holds)
        # The threshold is on the side of the value that the whole test decided for.
        scaled = estimate.value * np.exp(np.clip(link.needed - link.evidence, -1, 1) / 10)
        threshold = (min if link.significant else max)(critical, scaled)
        shrink = min(1, estimate.value / max(profile[1].max(), 1e-300)) if link.significant else 1
        profile[1:] *= shrink
        stopped = bool(link.surrogates and link.surrogates[0].stopped_early)
        result = replace(result, value=estimate.value, threshold=threshold, pvalue=pvalue)
        details = EdgeDetails(z_score(link.evidence), int(sign), *estimate[1:], profile)
        return replace(result, null=shrink * null, stopped_early=stopped), details

    def _estimate(self, target: int, link: Link, single: float, holds: bool) -> Estimate:
        """Near zero the likelihood ratio is the score statistic, which has been computed."""
        estimate = Estimate()
        if holds and link.surrogates and link.estimator.discrete:
            term = Term(target, (link.surrogates[0].source,), link.given, link.estimator)
            estimate = estimate_from(
                self._tester.store.local(term) - link.surrogates[0].null.mean()
            )
        elif holds:
            estimate = self.information(target, link.given, with_parent(link.given, link.source))
        if estimate.value > 0:
            return estimate
        estimate = interval(single, np.sqrt(2 * max(single, 1 / link.n_rows) / link.n_rows))
        return estimate if link.significant else estimate._replace(low=0.0)

    def _profile(self, test: ScoreTest, link: Link) -> Floats:
        """Lags, values and thresholds, in the statistic that spoke most for the link."""
        if link.surrogates:
            result, scan = link.surrogates
            return np.array([scan.lags, scan.values, np.full(len(scan.lags), result.threshold)])
        horizon, max_lag = self._predictor.reading[:2]
        last = min(
            max_lag, max(horizon - 1 + self._max_lag, 3 * link.source.lag // 2 * link.significant)
        )
        lags = np.union1d(np.arange(horizon, last + 1), [link.source.lag])
        linear, values = link.kind in LINEAR_KINDS, list[float]()
        pasts = self._pasts(link)
        for part in np.array_split(lags, -(-len(lags) * len(test.rows) // _BATCH_VALUES) or 1):
            if len(part):
                read = partial(test.singly, pasts=pasts) if linear else test.products
                groups = read(np.array([link.source.node]), [*map(Block, part.tolist())])
                values += [*test(link.kind, groups, np.zeros((1, len(part)))).values[0]]
        degrees = 1 if linear else 2 + len(test.prediction.factors)
        return np.array([lags, values, self._critical(lags, link, degrees)])

    def _pasts(self, link: Link) -> Pasts:
        return self._predictor.steps if link.kind == STEPS else self._predictor.sources

    def _critical(self, lags: Ints, link: Link, degrees: int = 1) -> Floats:
        level = lag_weight(lags, *self._predictor.reading[:2]) * np.exp(-link.needed)
        return np.asarray(special.chdtri(degrees, level) / (2 * link.n_rows))

    def _null(self, test: ScoreTest, link: Link) -> Floats:
        """The linear statistic with the source shifted far in time."""
        if link.surrogates:
            return link.surrogates[0].null
        source, n = test.unexplained(link.source, self._pasts(link)), len(test.rows)
        size = fft.next_fast_len(n, real=True)
        cross = fft.irfft(fft.rfft(test.residual, size) * fft.rfft(source, size).conj(), size)
        shifts = np.unique(
            np.linspace(n // 10 + 1, size - n // 10 - 1, self._n_surrogates).astype(int)
        )
        shares = cross[shifts] ** 2 / max(
            (source @ source) * (test.residual @ test.residual), 1e-300
        )
        return np.asarray(-np.log1p(-np.minimum(shares, 1 - 1e-12)) / 2)

    def _sign(self, test: ScoreTest, link: Link) -> float:
        """0 where the residual clearly both rises and falls with the source, or does neither."""
        pasts = self._pasts(link)
        source, residual = test.unexplained(link.source, pasts), test.residual
        z = source @ residual / np.sqrt(max((source @ source) * residual.var(), 1e-300))
        if not link.significant:
            return float(np.sign(z))
        values = pasts.filled(link.source.node, Block(link.source.lag), test.rows)
        cuts = np.unique(np.quantile(values, np.arange(1, _BINS) / _BINS))
        _, bins, counts = np.unique(
            np.searchsorted(cuts, values), return_inverse=True, return_counts=True
        )
        # With the linear part put back, since the conditions may have absorbed some of it.
        slope = source @ residual / max(float(source @ source), 1e-300)
        effect = residual + slope * (test.prediction.weighted(values) - source)
        means = np.sign(z) * np.bincount(bins, effect) / counts
        fall = (np.maximum.accumulate(means) - means).max()
        error = residual.std() * np.sqrt(2 / counts.min())
        monotone = abs(z) > 3 and fall < max(3 * error, np.ptp(means) / 10)
        return float(np.sign(z) * monotone)


def given_by(links: Mapping[Pair, Link], target: int, parents: Parents) -> Given:
    """Each parent at the lag of its link."""
    return tuple(sorted(links[parent, target].source for parent in parents))


def with_parent(given: Given, parent: Source) -> Given:
    return tuple(sorted([*given, parent]))


def z_score(evidence: float) -> float:
    """About the normal score of a single test with that evidence."""
    return evidence if np.isnan(evidence) else float(np.sqrt(2 * np.logaddexp(evidence, -1) + 2))
