"""The statistics of a source's past that are tested, and the evidence that they add up to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from ..arrays import Bools, Floats, Ints
from ..embedding import MIN_ROWS, Source
from ..embedding.blocks import Block
from ..engines import GAUSSIAN, Estimator
from ..testing import TestResult
from .constants import CONSTANTS
from .predictor import LINEAR, NONLINEAR, Given, Predictor
from .score_test import (
    EVENTS,
    KINDS,
    LINEAR_KINDS,
    MEAN,
    PRODUCTS,
    SHAPE,
    STEPS,
    Blocks,
    ImpreciseError,
    ScoreTest,
    Statistics,
)

_WINDOWS = (2, 4, 8, 16, 64)
_BATCH_ROWS = 2**15
"""Bounds the rows of all the sources that are tested together."""


class Profile(NamedTuple):
    """One kind of statistic at single lags: transfer entropy, log evidence and the sign."""

    lags: Ints
    values: Floats
    evidence: Floats
    signs: Floats


@dataclass(frozen=True, eq=False)
class Link:
    """What speaks for one edge, given the target's other parents.

    Attributes:
        source: The node, at the lag where its effect is strongest.
        evidence: The log of the sum of weight / p-value over all statistics; NaN without rows.
        needed: The evidence at which it is significant.
        information: The largest statistic that passes, or else the best, as a transfer entropy.
        linear: The linear statistic at each lag that was tried.
        surrogates: The test and the estimates by lag, where an engine's estimator decided.
    """

    source: Source
    given: Given
    n_rows: int
    needed: float
    evidence: float = np.nan
    information: float = np.nan
    kind: str = MEAN
    linear: Profile | None = None
    estimator: Estimator = GAUSSIAN
    surrogates: tuple[TestResult, Profile] | None = None

    @property
    def value(self) -> float:
        return self.evidence

    @property
    def significant(self) -> bool:
        return self.evidence > self.needed


def lag_weight(lag: Ints | int, horizon: int, max_lag: int) -> Floats:
    """Shares of 1 that fall with the square of the lag."""
    total = special.zeta(2, 1) - special.zeta(2, max_lag - horizon + 2)
    return np.asarray(1 / np.maximum(np.subtract(lag, horizon - 1), 1) ** 2 / total)


def _strongest(lags: Ints, z: Floats) -> Ints:
    """The first peak within a standard error of the highest: a periodic source has echoes."""
    adjacent = np.abs(lags[:, None] - lags[:, :, None]) <= 1
    peaks = z >= np.where(adjacent, z[:, None], -np.inf).max(axis=2)
    high = z >= z.max(axis=1, keepdims=True) - np.sqrt(2)
    return np.asarray(np.where(peaks & high, lags, lags.max()).min(axis=1))


class Scores:
    """Tests sources against any regression of `predictor`; with `linear`, by their means alone."""

    def __init__(self, predictor: Predictor, needed: float, linear: bool = False) -> None:
        self.predictor, self._needed, self._linear = predictor, needed, linear
        self.passing = needed
        self._horizon, self._max_lag = predictor.reading[:2]
        last = min(self._max_lag, self._horizon + CONSTANTS.short_lags - 1)
        self.short_lags = range(self._horizon, last + 1)
        self._windows = [
            Block(self._horizon, w) for w in _WINDOWS if self._horizon + w - 1 <= self._max_lag
        ]

    def __call__(self, target: int, given: Given, sources: Sequence[int]) -> Floats:
        """One row of numbers for each source, which `links` reads."""
        prediction, found = self.predictor.predict(target, given), []
        test = ScoreTest(self.predictor, prediction, single=True)
        n_batches = min(len(sources), -(-len(sources) * len(test.rows) // _BATCH_ROWS))
        for batch in np.array_split(sources, n_batches):
            lags = np.tile(self.short_lags, (len(batch), 1))
            lags = np.hstack([lags, self._long_lags(test, batch)])
            try:
                statistics = self._statistics(test, batch, lags)
            except ImpreciseError:
                test = ScoreTest(self.predictor, prediction)
                statistics = self._statistics(test, batch, lags)
            found.append(self._numbers(test.rows, batch, lags, statistics))
        return np.concatenate(found)

    def links(self, given: Given, sources: Sequence[int], numbers: Floats) -> Iterator[Link]:
        for node, row in zip(sources, numbers.reshape(len(sources), -1), strict=True):
            (lag, n_rows, kind), (evidence, information) = map(int, row[:3]), row[3:5].tolist()
            if n_rows < MIN_ROWS:
                yield self.untested(node, given, n_rows)
                continue
            source = Source(node, lag, LINEAR if KINDS[kind] in LINEAR_KINDS else NONLINEAR)
            lags, *mean = row[5:].reshape(4, -1)
            found = evidence, information, KINDS[kind], Profile(lags.astype(int), *mean)
            yield Link(source, given, n_rows, self.passing, *found)

    def untested(self, source: int, given: Given, n_rows: int) -> Link:
        return Link(Source(source, self._horizon, LINEAR), given, n_rows, self._needed)

    def _numbers(self, rows: Ints, sources: Ints, lags: Ints, found: list[Statistics]) -> Floats:
        def credible(evidence: Floats) -> Bools:
            return np.asarray(evidence >= np.minimum(evidence.max(axis=1), self._needed)[:, None])

        best = np.argmax([each.evidence.max(axis=1) for each in found], axis=0)
        # Each lag has its largest statistic that passes, whichever kind has the most evidence.
        width = lags.shape[1]
        singles = np.full((2, len(sources), len(found), width), -np.inf)
        for i, each in enumerate(found):
            if i == 0 or each.kind != MEAN:
                own = np.array([each.evidence[:, :width], each.values[:, :width]])
                singles[:, :, i, : own.shape[2]] = own
        passing = credible(singles[0].reshape(len(sources), -1)).reshape(singles[0].shape)
        sizes = np.sqrt(2 * len(rows) * np.fmax(singles[1], 0))
        # Without noise, products can rebuild one lag from the next, so the mean breaks near ties.
        z = np.where(passing, sizes, -np.inf).max(axis=1) + sizes[:, 0] / 10
        lag, read = _strongest(lags, z), self.predictor.sources.at
        n_rows = [
            len(rows) - np.count_nonzero(np.isnan(read(source, Block(own), rows)))
            for source, own in zip(sources.tolist(), lag.tolist(), strict=True)
        ]
        evidence = np.hstack([each.evidence for each in found])
        values = np.hstack([each.values for each in found])
        return np.column_stack(
            [
                *(lag, n_rows, np.take([KINDS.index(each.kind) for each in found], best)),
                np.logaddexp.reduce(evidence, axis=1),
                np.where(credible(evidence), values, 0).max(axis=1),
                lags,
                *(part[:, :width] for part in (found[0].values, found[0].evidence, found[0].signs)),
            ]
        )

    def _statistics(self, test: ScoreTest, sources: Ints, lags: Ints) -> list[Statistics]:
        """The first is the mean, at `lags` and then over windows."""
        n, n_short, predictor = len(test.rows), len(self.short_lags), self.predictor
        richness = n / (n + CONSTANTS.rich_rows)
        minor = CONSTANTS.minor_share * richness
        nonlinear = 0 if self._linear else CONSTANTS.nonlinear_share * richness
        weights = lag_weight(lags, self._horizon, self._max_lag)
        weights[lags[:, -1] == lags[:, -2:][:, 0], max(n_short, lags.shape[1] - 1) :] = (
            1e-300  # a repeat
        )
        windows = np.full((len(sources), len(self._windows)), minor / len(_WINDOWS))
        blocks: Blocks = [*map(Block, self.short_lags), *lags.T[n_short:]]
        columns = test.singly(sources, [*blocks, *self._windows])
        together = minor * bool(self._windows)
        of_steps = 2 * minor * predictor.persistent[sources, None]
        share = 1 - nonlinear - windows[0].sum() - together - of_steps
        found = [test(MEAN, columns, np.hstack([share * weights, windows]))]
        if together:
            newest = columns.joined([0, *range(len(blocks), len(blocks) + len(self._windows))])
            found.append(test(MEAN, newest, np.full((len(sources), 1), together)))
        if of_steps.any():
            steps = test.singly(sources, blocks, predictor.steps)
            found.append(test(STEPS, steps, of_steps * weights))
        if self._linear:
            return found
        few, products = weights[:, : n_short + 1], test.products(sources, blocks[: n_short + 1])
        if test.prediction.reshaped is None:
            found.append(test(PRODUCTS, products, nonlinear * few))
        else:
            found.append(test(PRODUCTS, products, nonlinear / 2 * few))
            found.append(test(SHAPE, products, nonlinear / 4 * few))
            found.append(test(SHAPE, products.first(), nonlinear / 4 * few))
        if (eventful := predictor.n_events[sources] > 2).any():
            events = test.singly(sources, blocks, predictor.events)
            found.append(test(EVENTS, events, minor * weights * eventful[:, None]))
        return found

    def _long_lags(self, test: ScoreTest, sources: Ints) -> Ints:
        """For each source, the best lag of its square and of itself, by FFT.

        The weights allow for any way of picking them.
        """
        lags = np.arange(self.short_lags.stop, self._max_lag + 1)
        if not len(lags):
            return np.empty((len(sources), 0), int)
        cross = fft.irfft(self.predictor.spectra[sources] * test.spectrum, self.predictor.fft_size)
        prior = np.log(lag_weight(lags, self._horizon, self._max_lag))
        return np.asarray(
            lags[
                np.argmax((cross[..., lags[0] : lags[-1] + 1] ** 2).max(axis=2) / 2 + prior, axis=2)
            ]
        )
