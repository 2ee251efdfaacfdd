"""The score test: do some columns correlate with what a regression left?"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import fft

from ..arrays import Floats, Ints
from ..embedding import Source
from ..embedding.blocks import Block, Pasts
from ..testing.tails import log_chi_squared
from .constants import CONSTANTS
from .fitted import Prediction
from .predictor import Predictor
from .regression import bounded, harmonics, orthonormal

KINDS = MEAN, STEPS, EVENTS, PRODUCTS, SHAPE = "mean", "steps", "events", "products", "shape"
"""The kinds of statistic. The last is any that looks beyond the mean of the future."""
LINEAR_KINDS = MEAN, STEPS, EVENTS

_PROMISING = 2
"""Only a statistic that adds this much log evidence is worth its sandwich variance."""
_SANDWICH_ROWS = 20
"""Added to the sandwich's rows, lest its own noise overrule the classical test on short data."""
_SLOW_WAVES, _FEWEST_WAVES, _ROWS_PER_WAVE = 24, 4, 10
_WALK_PULL, _WALK_ROWS = 14, 24
"""Dickey and Fuller's n (1 - rho) at the 5% level; and the rows at which a walk's null doubles."""
_SLOW_SHARE = 0.1
"""Where means over stretches hold less of an effect's variance, it has no slow part to speak of."""
_SINGLE_PRECISION = 1e-3
"""The least share of a variance that is still known to three digits after a subtraction."""

Blocks = Sequence[Block | Ints]
"""Each is one block for all sources, or a lag for each of them."""


class ImpreciseError(ArithmeticError):
    """Single precision does not suffice for these columns."""


class Statistics(NamedTuple):
    """One kind of statistic, by source and block."""

    kind: str
    evidence: Floats
    values: Floats
    signs: Floats


class Groups(NamedTuple):
    """By source, block and column: the weighted rows, and their products with `_against`."""

    rows: Floats
    sums: Floats

    def first(self) -> Self:
        """The first column of each group."""
        return type(self)(*(each[:, :, :1] for each in self))

    def joined(self, blocks: Sequence[int]) -> Self:
        """Some groups of one column, as one group."""
        return type(self)(*(each.take(blocks, axis=1).swapaxes(1, 2) for each in self))


class ScoreTest:
    """Tests groups of columns against one regression. With `single` precision it is faster."""

    def __init__(self, predictor: Predictor, prediction: Prediction, single: bool = False) -> None:
        self._predictor, self.prediction, self.rows = predictor, prediction, prediction.rows
        self.residual, self._size = prediction.residual, len(prediction.fit.basis)
        self.freedom = len(self.rows) - self._size - predictor.clock.n_fitted[prediction.target]
        self._single = single
        self._type: type[np.floating] = np.float32 if single else np.float64

    @cached_property
    def _against(self) -> Floats:
        """The basis, the residual, its correction, and any reshaped residual."""
        prediction = self.prediction
        others = [self.residual, self._for_levels()]
        others += [] if prediction.reshaped is None else [prediction.reshaped]
        return np.concatenate([prediction.fit.basis, others], dtype=self._type)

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

    def _read(self, sources: Ints, blocks: Blocks, pasts: Pasts) -> tuple[Floats, Ints]:
        """By source, block and row, with 0 for what is missing; and the flat places of that."""
        table = np.empty((len(sources), len(blocks), len(self.rows)), self._type)
        for columns, block in zip(table.swapaxes(0, 1), blocks, strict=True):
            if isinstance(block, Block) and len(sources) > 1:
                pasts.into(columns, sources, block, self.rows)
                continue
            own = [block] if isinstance(block, Block) else map(Block, block.tolist())
            for column, source, each in zip(columns, sources.tolist(), own, strict=True):
                pasts.into(column, source, each, self.rows)
        table.put(missing := np.flatnonzero(np.isnan(table)), 0)
        return table, missing

    def table(self, sources: Ints, blocks: Blocks, pasts: Pasts | None = None) -> Floats:
        """By source, block and row. A missing value is what the conditions predict of it."""
        table, missing = self._read(sources, blocks, pasts or self._predictor.sources)
        columns, owners = table.reshape(-1, len(self.rows)), missing // len(self.rows)
        if (patchy := np.flatnonzero(np.bincount(owners) > len(self.rows) / 50)).size:
            gaps = np.zeros(columns.shape, bool)
            gaps.put(missing, True)
            where = np.flatnonzero(gaps[patchy].any(axis=0))
            gaps, basis = gaps[patchy][:, where], self.prediction.plain.basis
            near, known = basis[:, where], columns[patchy] @ basis.T
            guess = gaps * (known @ near)
            columns[np.ix_(patchy, where)] += gaps * ((known + guess @ near.T) @ near)
        return table

    def unexplained(self, source: Source, pasts: Pasts | None = None) -> Floats:
        """What the conditions leave of a source."""
        [[column]] = self.table(np.array([source.node]), [Block(source.lag)], pasts)
        return self.prediction.fit.unexplained(self.prediction.weighted(column))

    def singly(self, sources: Ints, blocks: Blocks, pasts: Pasts | None = None) -> Groups:
        """Each block as a group of its own."""
        return self._projected(self._weighted(self.table(sources, blocks, pasts))[:, :, None])

    def products(self, sources: Ints, blocks: Blocks) -> Groups:
        """Each block as a group: itself, its square and its product with each factor.

        A missing value is 0, since the square of its prediction would test the conditions.
        """
        table = self._read(sources, blocks, self._predictor.sources)[0]
        factors, clipped = np.array(self.prediction.factors, self._type), bounded(table)
        groups = np.empty((*table.shape[:2], 2 + len(factors), table.shape[2]), self._type)
        groups[:, :, 0] = self._weighted(table)
        weighted = clipped if self.prediction.weights is None else self._weighted(clipped.copy())
        for i, factor in enumerate([clipped, *factors], 1):
            np.multiply(weighted, factor, out=groups[:, :, i])
        return self._projected(groups)

    def _weighted(self, table: Floats) -> Floats:
        """In place."""
        if self.prediction.weights is not None:
            table *= self.prediction.weights.astype(self._type)
        return table

    def _projected(self, rows: Floats) -> Groups:
        sums = rows.reshape(-1, len(self.rows)) @ self._against.T
        return Groups(rows, sums.reshape(*rows.shape[:3], -1).astype(np.float64))

    def __call__(self, kind: str, groups: Groups, weights: Floats) -> Statistics:
        """`weights` are by source and block."""
        reshaped = self.prediction.reshaped if kind == SHAPE else None
        residual, place = (self.residual, 0) if reshaped is None else (reshaped, 2)
        explained, whiten, degrees = groups.sums[..., : self._size], *self._whitening(kind, groups)
        sums = whiten @ groups.sums[..., self._size :]
        scores = sums[..., place]
        squares = np.vecdot(scores, scores)
        if reshaped is None:  # the correction adds noise too, so it may only lower a score
            lowest = np.minimum(((scores + sums[..., 1]) ** 2).sum(axis=2), squares)
            scores = scores * np.sqrt(lowest / np.maximum(squares, 1e-300))[..., None]
            squares = lowest
        shares = squares / max(residual @ residual, 1e-300)
        if self._single and shares.max() > 1 - 10 * _SINGLE_PRECISION:
            raise ImpreciseError
        values = -np.log1p(-np.minimum(shares, 1 - 1e-12)) / 2
        freedom = np.maximum(self.freedom - degrees / 2 - 1, 1)
        statistics, prior = 2 * freedom * values, np.log(np.maximum(weights, 1e-300))
        evidence = prior - log_chi_squared(statistics, degrees)
        if (promising := evidence > _PROMISING).any():
            fitted = explained[promising].reshape(-1, self._size).astype(self._type)
            left = groups.rows[promising]
            left -= (fitted @ self._against[: self._size]).reshape(left.shape)
            robust = _sandwich(left, whiten[promising], residual, scores[promising])
            robust = np.minimum(
                statistics[promising], (freedom[promising] + _SANDWICH_ROWS) * robust
            )
            robust /= self._overlap(left, whiten[promising], residual)
            robust /= self._slowness(left, whiten[promising], residual)
            evidence[promising] = prior[promising] - log_chi_squared(robust, degrees[promising])
        raw = groups.sums[:, :, 0, self._size + place]
        return Statistics(kind, evidence, values, np.sign(raw))

    def _whitening(self, kind: str, groups: Groups) -> tuple[Floats, Ints]:
        """What makes each group's unexplained parts orthonormal, and how many of them there are."""
        rows, explained, n = groups.rows, groups.sums[..., : self._size], len(self.rows)
        if rows.shape[2] == 1:
            lengths = np.vecdot(rows, rows)
            variances, directions = lengths - np.vecdot(explained, explained), np.ones((1, 1))
        else:
            gram = _gram(rows)
            lengths = gram.diagonal(axis1=2, axis2=3).max(axis=2, keepdims=True)
            variances, directions = np.linalg.eigh(gram - explained @ explained.mT)
        least = np.maximum(1e-7 * n, self._single * _SINGLE_PRECISION / 10 * lengths)
        if self._single and kind == MEAN and (variances < _SINGLE_PRECISION * lengths).any():
            raise ImpreciseError
        usable = variances > least
        whiten = (directions * np.where(usable, variances, np.inf)[:, :, None] ** -0.5).mT
        return whiten, np.maximum(usable.sum(axis=2), 1)

    def _slowness(self, left: Floats, whiten: Floats, residual: Floats) -> Floats | float:
        """By how much the null is wider for an effect that changes only slowly.

        A smooth or persistent target follows any slow function of time more than independent rows
        would. Slow waves measure by how much, as in Müller and Watson (2008). Together they can
        mimic the target's own level better than one source can, hence the exponent.
        """
        n, residual = len(residual), residual.astype(left.dtype)
        enough = n >= _FEWEST_WAVES * _ROWS_PER_WAVE * self._predictor.recording.n_trials
        if not enough and self._least_excess == 1:
            return 1
        scores = whiten @ (left @ residual)[..., None]
        effects = ((scores.mT @ whiten).astype(left.dtype) @ left)[:, 0]
        lengths = np.maximum(np.vecdot(effects, effects), 1e-30)
        width = max(1, n // (2 * _SLOW_WAVES))
        sums = np.add.reduceat(effects, np.arange(0, n, width), axis=1)
        if (np.vecdot(sums, sums) < _SLOW_SHARE * width * lengths).all():
            return 1
        slow = effects @ self._waves.T
        shares, others = np.vecdot(slow, slow) / lengths, self._waves @ residual - slow
        spread = np.vecdot(others, others) / np.maximum(len(self._waves) - shares, 1)
        usual = np.maximum(residual @ residual - lengths, 1e-30) / max(self.freedom, 1)
        excess = np.maximum(
            (enough * spread / usual) ** CONSTANTS.slow_exponent, self._least_excess
        )
        return np.asarray(1 + shares * (excess - 1))

    @cached_property
    def _least_excess(self) -> float:
        """Few waves measure it poorly, but a short series that may be a random walk has some."""
        future = self.prediction.plain.future
        pull = np.sum(np.diff(future) ** 2) / (2 * future.var() + 1e-300)
        wanders = self._predictor.recording.n_trials == 1 and pull < _WALK_PULL
        return 1 + wanders * _WALK_ROWS / len(future)

    @cached_property
    def _waves(self) -> Floats:
        """Orthonormal: what the conditions leave of the slowest cosines of time."""
        rows, count = self.rows, _SLOW_WAVES + len(self._predictor.clock.waves)
        count = min(count, max(len(rows) // _ROWS_PER_WAVE, _FEWEST_WAVES))
        waves = harmonics((rows - rows[0]) / (rows[-1] - rows[0]), count)
        return orthonormal(self.prediction.weighted(waves), self.prediction.fit.basis)[0]

    def _overlap(self, left: Floats, whiten: Floats, residual: Floats) -> Floats | float:
        """Beyond a horizon of 1, neighbouring rows share their errors, which widens the null."""
        if not (lags := range(1, min(self._predictor.reading.horizon, len(residual)))):
            return 1
        columns = (whiten[:, -1:] @ left)[:, 0]
        sums = sum(
            np.vecdot(columns[:, k:], columns[:, :-k]) * (residual[k:] @ residual[:-k])
            for k in lags
        )
        return np.maximum(1, 1 + 2 * sums / max(float(residual @ residual), 1e-300))


def _gram(rows: Floats) -> Floats:
    """For a few long rows, dot products are several times as fast as a matrix product."""
    return np.asarray(np.vecdot(rows[..., None, :], rows[..., None, :, :]))


def _sandwich(left: Floats, whiten: Floats, residual: Floats, scores: Floats) -> Floats:
    """Twice the transfer entropy that is certain whatever the variance of each row.

    For one column this is Wald's test, with an unusually large row counted once more so that it
    cannot carry the test alone; a few large events can. For several it is the score test, with no
    less than the classical variance in any direction.
    """
    n, total, residual = len(residual), residual @ residual, residual.astype(left.dtype)
    if left.shape[1] == 1:
        column = left[:, 0] * whiten[:, 0].astype(left.dtype)
        parts = column * residual
        errors = parts - scores.astype(left.dtype) * column * column
        largest = np.maximum(parts.max(axis=1), -parts.min(axis=1))
        variance = np.vecdot(errors, errors) + np.maximum(
            largest**2 - 3 * np.log(n) * total / n**2, 0
        )
        return np.asarray(np.log1p(scores[:, 0] ** 2 / np.maximum(variance, 1e-300) / n))
    errors = left * residual
    variances, directions = np.linalg.eigh(whiten @ _gram(errors) @ whiten.mT)
    variances = np.maximum(variances, total / n + 1e-300)
    statistic = ((scores[:, None] @ directions)[:, 0] ** 2 / variances).sum(axis=1)
    return np.asarray(-np.log1p(-np.minimum(statistic / n, 1 - 1e-9)))
