"""Score tests: does a function of a source's past correlate with what the regression left?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from ..arrays import Floats, Ints
from ..embedding import MIN_ROWS, Source
from ..embedding.blocks import Block, Pasts
from ..engines import GAUSSIAN, Estimator
from ..testing import TestResult
from ..testing.tails import log_chi_squared
from .constants import CONSTANTS
from .predictor import LINEAR, NONLINEAR, Given, Prediction, Predictor
from .regression import bounded

_KINDS = MEAN, EVENTS, PRODUCTS, SHAPE = "mean", "events", "products", "shape"
"""The kinds of statistic. The last is any that looks beyond the mean of the future."""

_WINDOWS = (2, 4, 8, 16, 64)
_PROMISING = 2
"""Only a statistic that adds this much log evidence is worth its sandwich variance."""
_SANDWICH_ROWS = 20
"""Added to the sandwich's rows, lest its own noise overrule the classical test on short data."""
_BATCH_VALUES = 2**19

Blocks = Sequence[Sequence[Block]]
"""Equally many for each source."""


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


class _Statistics(NamedTuple):
    """One kind of statistic, by source and block."""

    kind: str
    evidence: Floats
    values: Floats
    signs: Floats


def lag_weight(lag: Ints | int, horizon: int, max_lag: int) -> Floats:
    """Shares of 1 that fall with the square of the lag."""
    total = special.zeta(2, 1) - special.zeta(2, max_lag - horizon + 2)
    return np.asarray(1 / np.maximum(np.subtract(lag, horizon - 1), 1) ** 2 / total)


def _strongest(lags: Ints, z: Floats) -> int:
    """The first peak within a standard error of the highest: a periodic source has echoes."""
    peaks = z >= np.where(np.abs(lags - lags[:, None]) <= 1, z, -np.inf).max(axis=1)
    return int(lags[peaks & (z >= z.max() - np.sqrt(2))].min())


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
        test = ScoreTest(self.predictor, self.predictor.predict(target, given))
        step = max(1, _BATCH_VALUES // (10 * len(test.rows)))
        batches = (sources[first : first + step] for first in range(0, len(sources), step))
        return np.array([row for batch in batches for row in self._rows(test, batch)])

    def links(self, given: Given, sources: Sequence[int], numbers: Floats) -> Iterator[Link]:
        for node, row in zip(sources, numbers.reshape(len(sources), -1), strict=True):
            (lag, n_rows, kind), (evidence, information) = map(int, row[:3]), row[3:5].tolist()
            if n_rows < MIN_ROWS:
                yield self.untested(node, given, n_rows)
                continue
            source = Source(node, lag, LINEAR if _KINDS[kind] in (MEAN, EVENTS) else NONLINEAR)
            lags, *mean = row[5:].reshape(4, -1)
            found = evidence, information, _KINDS[kind], Profile(lags.astype(int), *mean)
            yield Link(source, given, n_rows, self.passing, *found)

    def untested(self, source: int, given: Given, n_rows: int) -> Link:
        return Link(Source(source, self._horizon, LINEAR), given, n_rows, self._needed)

    def _rows(self, test: "ScoreTest", sources: Sequence[int]) -> Iterator[Floats]:
        short = np.tile(self.short_lags, (len(sources), 1))
        lags = np.hstack([short, self._long_lags(test, sources)])
        found = self._statistics(test, sources, lags)
        evidence = np.hstack([each.evidence for each in found])
        values = np.hstack([each.values for each in found])
        total = np.logaddexp.reduce(evidence, axis=1)
        for i, source in enumerate(sources):
            best = max(found, key=lambda each: each.evidence[i].max())
            # The strongest lag of those that the evidence is about, where windows win too.
            each = found[0] if best.kind == MEAN else best
            single = slice(min(lags.shape[1], each.values.shape[1]))
            credible = each.evidence[i, single] >= min(each.evidence[i, single].max(), self._needed)
            sizes = 2 * len(test.rows) * each.values[i, single]
            z = np.where(credible, np.sqrt(np.fmax(sizes, 0)), -np.inf)
            lag = _strongest(lags[i, single], z)
            known = ~np.isnan(self.predictor.sources.whole(source, Block(lag))[test.rows])
            information = values[i, evidence[i] >= min(evidence[i].max(), self._needed)].max()
            head = lag, known.sum(), _KINDS.index(best.kind), total[i], information
            mean = found[0].values, found[0].evidence, found[0].signs
            yield np.concatenate([head, lags[i], *(part[i, : lags.shape[1]] for part in mean)])

    def _statistics(
        self, test: "ScoreTest", sources: Sequence[int], lags: Ints
    ) -> list[_Statistics]:
        """The first is the mean, at `lags` and then over windows."""
        n, n_short, predictor = len(test.rows), len(self.short_lags) + 1, self.predictor
        richness = n / (n + CONSTANTS.rich_rows)
        minor = CONSTANTS.minor_share * richness
        nonlinear = 0 if self._linear else CONSTANTS.nonlinear_share * richness
        weights = lag_weight(lags, self._horizon, self._max_lag)
        weights[np.triu(lags[:, :, None] == lags[:, None], 1).any(axis=1)] = 1e-300  # a repeat
        windows = np.full((len(sources), len(self._windows)), minor / len(_WINDOWS))
        blocks = [[*map(Block, each), *self._windows] for each in lags.tolist()]
        table = test.table(sources, blocks)
        together = minor * bool(self._windows)
        share = 1 - nonlinear - windows[0].sum() - together
        found = [test(MEAN, table[:, :, None], np.hstack([share * weights, windows]))]
        if together:
            newest = table[:, [0, *range(lags.shape[1], table.shape[1])]]
            found.append(test(MEAN, newest[:, None], np.full((len(sources), 1), together)))
        if self._linear:
            return found
        few = weights[:, :n_short]
        products = test.products(sources, [each[: few.shape[1]] for each in blocks])
        if test.prediction.reshaped is None:
            found.append(test(PRODUCTS, products, nonlinear * few))
        else:
            found.append(test(PRODUCTS, products, nonlinear / 2 * few))
            found.append(test(SHAPE, products, nonlinear / 4 * few))
            found.append(test(SHAPE, products[:, :, :1], nonlinear / 4 * few))
        if (eventful := predictor.n_events[list(sources)] > 2).any():
            events = test.table(
                sources, [each[: lags.shape[1]] for each in blocks], predictor.events
            )
            found.append(test(EVENTS, events[:, :, None], minor * weights * eventful[:, None]))
        return found

    def _long_lags(self, test: "ScoreTest", sources: Sequence[int]) -> Ints:
        """For each source, the best lag of its square and of itself, by FFT.

        The weights allow for any way of picking them.
        """
        lags = np.arange(self.short_lags.stop, self._max_lag + 1)
        if not len(lags):
            return np.empty((len(sources), 0), int)
        cross = fft.irfft(
            self.predictor.spectra[list(sources)] * test.spectrum, self.predictor.fft_size
        )
        prior = np.log(lag_weight(lags, self._horizon, self._max_lag))
        return np.asarray(lags[np.argmax((cross[..., lags] ** 2).max(axis=2) / 2 + prior, axis=2)])


class ScoreTest:
    """Tests groups of columns against one regression."""

    def __init__(self, predictor: Predictor, prediction: Prediction) -> None:
        self._predictor, self.prediction, self.rows = predictor, prediction, prediction.rows
        self.freedom = (
            len(self.rows) - len(prediction.fit.basis) - predictor.clock.n_fitted[prediction.target]
        )
        self.residual = prediction.residual
        self._corrections = np.array([self._for_levels(), predictor.unit_root_bias(prediction)])

    def _for_levels(self) -> Floats:
        """A fitted level holds future residuals, which a child of the target comes to know.

        Added to the residual, this takes that bias out, after Hahn and Kuersteiner (2002).
        """
        predictor, rows = self._predictor, self.rows
        if not (n_slow := int(predictor.clock.n_slow[self.prediction.target])):
            return np.zeros(len(rows))
        sums = np.append(0, np.cumsum(predictor.spread(rows, self.residual)))
        span = np.minimum(min(len(sums) // (2 * n_slow), 20), predictor.recording.position[rows])
        before = sums[rows] - sums[rows - span]
        return self.prediction.fit.unexplained(n_slow / len(sums) * before)

    @cached_property
    def spectrum(self) -> np.ndarray:
        scores = self._predictor.spread(self.rows, self.prediction.weighted(self.residual))
        scores /= max(float(np.linalg.norm(scores)), 1e-300)
        return np.asarray(fft.rfft(scores.astype(np.float32), self._predictor.fft_size))

    def _read(self, sources: Sequence[int], blocks: Blocks, pasts: Pasts) -> Floats:
        table = np.empty((len(sources), len(blocks[0]), len(self.rows)))
        for part, source, own in zip(table, sources, blocks, strict=True):
            for column, block in zip(part, own, strict=True):
                column[:] = pasts.at(source, block, self.rows)
        return table

    def table(self, sources: Sequence[int], blocks: Blocks, pasts: Pasts | None = None) -> Floats:
        """By source, block and row. A missing value is what the conditions predict of it."""
        table, rows = self._read(sources, blocks, pasts or self._predictor.sources), self.rows
        columns = table.reshape(-1, len(rows))
        missing = np.isnan(columns)
        columns[missing] = 0
        counts = np.array([np.count_nonzero(each) for each in missing])
        if (patchy := np.flatnonzero(counts > len(rows) / 50)).size:
            part, basis = columns[patchy], self.prediction.plain.basis
            for _ in range(2):
                part = np.where(missing[patchy], (part @ basis.T) @ basis, part)
            columns[patchy] = part
        return table

    def unexplained(self, source: Source) -> Floats:
        """What the conditions leave of a source."""
        [[column]] = self.table([source.node], [[Block(source.lag)]])
        return self.prediction.fit.unexplained(self.prediction.weighted(column))

    def products(self, sources: Sequence[int], blocks: Blocks) -> Floats:
        """Each block as a group: itself, its square and its product with each factor.

        A missing value is 0, since the square of its prediction would test the conditions.
        """
        table = self._read(sources, blocks, self._predictor.sources)
        table[np.isnan(table)] = 0
        factors, clipped = self.prediction.factors, bounded(table)
        groups = np.empty((*table.shape[:2], 2 + len(factors), table.shape[2]))
        groups[:, :, 0] = table
        for i, factor in enumerate([clipped, *factors], 1):
            np.multiply(clipped, factor, out=groups[:, :, i])
        return groups

    def __call__(self, kind: str, groups: Floats, weights: Floats) -> _Statistics:
        """`groups` are by source, block, column and row; `weights` by source and block."""
        prediction, n = self.prediction, len(self.rows)
        residual = prediction.reshaped if kind == SHAPE else None
        residual = self.residual if residual is None else residual
        groups = prediction.weighted(groups).reshape(-1, *groups.shape[2:])
        basis = prediction.fit.basis
        explained = (groups.reshape(-1, n) @ basis.T).reshape(*groups.shape[:2], -1)
        variances, directions = np.linalg.eigh(groups @ groups.mT - explained @ explained.mT)
        usable = variances > 1e-7 * n
        whiten = (directions * np.where(usable, variances, np.inf)[:, None] ** -0.5).mT
        raw = groups @ residual
        scores = (whiten @ raw[..., None])[..., 0]
        if residual is self.residual:  # corrections add noise too, so they may only lower a score
            corrected = scores[..., None] + whiten @ (groups @ self._corrections.T)
            lengths = np.maximum(np.linalg.norm(scores, axis=1), 1e-150)
            scores *= np.minimum(np.linalg.norm(corrected, axis=1).min(axis=1) / lengths, 1)[
                :, None
            ]
        shares = np.vecdot(scores, scores) / max(residual @ residual, 1e-300)
        values = -np.log1p(-np.minimum(shares, 1 - 1e-12)) / 2
        degrees = np.maximum(usable.sum(axis=1), 1)
        freedom = np.maximum(self.freedom - degrees / 2 - 1, 1)
        statistics, prior = 2 * freedom * values, np.log(np.maximum(weights.ravel(), 1e-300))
        promising = np.flatnonzero(prior - log_chi_squared(statistics, degrees) > _PROMISING)
        if len(promising):
            fitted = explained[promising].reshape(-1, len(basis)) @ basis
            left = whiten[promising] @ (groups[promising] - fitted.reshape(len(promising), -1, n))
            robust = (freedom[promising] + _SANDWICH_ROWS) * _sandwich(
                left, residual, scores[promising]
            )
            statistics[promising] = np.minimum(statistics[promising], robust)
            statistics[promising] /= self._overlap(left[:, -1], residual)
        evidence = prior - log_chi_squared(statistics, degrees)
        parts = evidence, values, np.sign(raw[:, 0])
        return _Statistics(kind, *(part.reshape(weights.shape) for part in parts))

    def _overlap(self, columns: Floats, residual: Floats) -> Floats | float:
        """Beyond a horizon of 1, neighbouring rows share their errors, which widens the null."""
        lags = range(1, min(self._predictor.reading.horizon, len(residual)))
        sums = sum(
            np.vecdot(columns[:, k:], columns[:, :-k]) * (residual[k:] @ residual[:-k])
            for k in lags
        )
        return np.maximum(1, 1 + 2 * sums / max(float(residual @ residual), 1e-300))


def _sandwich(columns: Floats, residual: Floats, scores: Floats) -> Floats:
    """Twice the transfer entropy that is certain whatever the variance of each row.

    For one column this is Wald's test, with an unusually large row counted once more so that it
    cannot carry the test alone; a few large events can. For several it is the score test, with no
    less than the classical variance in any direction.
    """
    n = len(residual)
    if columns.shape[1] == 1:
        column = columns[:, 0]
        errors = column * (residual - scores * column)
        usual = 3 * np.log(n) * (residual @ residual) / n**2
        excess = np.maximum(np.abs(column * residual).max(axis=1) ** 2 - usual, 0)
        variance = np.vecdot(errors, errors) + excess
        return np.asarray(np.log1p(scores[:, 0] ** 2 / np.maximum(variance, 1e-300) / n))
    errors = columns * residual
    variances, directions = np.linalg.eigh(errors @ errors.mT)
    variances = np.maximum(variances, (residual @ residual) / n + 1e-300)
    statistic = ((scores[:, None] @ directions)[:, 0] ** 2 / variances).sum(axis=1)
    return np.asarray(-np.log1p(-np.minimum(statistic / n, 1 - 1e-9)))
