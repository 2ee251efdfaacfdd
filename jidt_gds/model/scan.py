"""What would one more term add to a fitted equation? Tried for every source and lag at once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from ..arrays import Floats, Ints
from . import offers
from .constants import C
from .fit import Fit, credible_share
from .offers import Lags, Offer
from .regression import RIDGE, TINY, thinned
from .target import Target
from .terms import BOUNDED, STEP, TREND, Factor, Term, in_single

_ROUNDING = 1e-5
"""The share of a sum of squares that single precision may lose."""
_CACHED = 2**16
"""So many values stay in the processor's cache."""
_PAIRED_COLUMNS, _PAIRED_ROWS = 200, 4096
"""Bound the search for two sources that matter only together. The shortest lags come first."""


class Worth(NamedTuple):
    """A source's Gaussian transfer entropy `value`, and its largest `term`.

    `evidence` is the deviance that it saves less its price, and rises by `weight` for each nat.
    """

    evidence: float
    value: float
    weight: float
    term: Term


class Scan:
    """`future` is as the fit has it: without its outliers, and without the bias of fitted levels.

    A level that was fitted to a stretch ties each residual to those before it (Nickell 1981).
    """

    def __init__(self, target: Target, fit: Fit) -> None:
        self.target, self.fit, data, rows = target, fit, target.data, target.rows
        self.future = fit.clipped
        if n_slow := data.n_slow[target.node] + sum(t[0].shape in (TREND, STEP) for t in fit.terms):
            sums = np.append(0, target.spread(fit.residual).cumsum())
            span = int(len(sums) / (2 * n_slow))
            span = span if data.n_slow[target.node] else min(span, C.order)
            before = rows - np.minimum(span, data.recording.position[rows])
            self.future = self.future + n_slow / len(sums) * (sums[rows] - sums[before])
        self.residual = fit.unexplained(self.future)
        self.spare = max(len(rows) - target.n_spent - len(fit.table) - 1, 1)

    def values(self, table: Floats) -> Floats:
        """The Gaussian transfer entropy of each column alone."""
        squares, explained = np.vecdot(table, table), table @ self.fit.basis.T
        left = squares - np.vecdot(explained, explained)
        left = np.where(left > 1e-10 * squares, left, np.inf)
        return self._value((table @ self.residual) ** 2 / left)

    def _value(self, explained: Floats) -> Floats:
        shares = explained / (self.residual @ self.residual + TINY)
        return np.asarray(-np.log1p(-np.minimum(shares, 1 - RIDGE)) / 2)

    def gains(self, table: Floats) -> Floats:
        return 2 * self.spare * self.values(table)

    def best(self, sources: Sequence[int], own: Sequence[Factor] | None) -> dict[int, Worth]:
        """Each source's best single term. `own` is as in `offers.source_terms`."""
        if not len(sources):
            return {}
        nodes, lags = np.array(sources), self.target.reading.lags
        events = bool(self.target.data.has_events[nodes].any())
        forms = list(offers.source_terms(nodes, lags.short, lags, own, events))
        gains = self._rough_gains(nodes, [each.term for each in forms])
        best = [
            forms[i]._replace(
                term=tuple(f._replace(node=s) if f.node is nodes else f for f in forms[i].term)
            )
            for s, i in zip(sources, (gains.T - [e.price for e in forms]).argmax(1), strict=True)
        ]
        found: dict[int, Worth] = {}
        for worth in sorted(self.worths([*best, *self.long_lags(nodes, lags, own)])):
            found[worth.term[0].node] = worth
        return found

    def _rough_gains(self, nodes: Ints, forms: Iterable[Term]) -> Floats:
        """By form and node, in single precision. A product's other factor goes into the weights,
        so that no table has to be built.
        """
        columns, sums = self.target.columns, []
        most = 2 * len(nodes) > len(self.target.data.level)  # then a view of all beats a copy
        plain = np.vstack([self.residual, self.fit.basis], dtype=np.float32)
        factor = cache(lambda other: columns.factor(other).astype(np.float32))
        weighted = cache(lambda other: plain * factor(other))
        for x, *others in forms:
            power = 1 + sum(each.node is x.node for each in others)
            table = in_single(self.target.data, x.shape, x.size, power)
            table, weights = columns.read(table, slice(None) if most else nodes, x.lag), plain
            if len(others) == power:
                weights, squares = weighted(*others), table**2 @ factor(*others) ** 2
            else:
                squares = np.vecdot(table, table)
            sums.append(np.c_[squares, table @ weights.T][nodes if most else ...])
        squares, crossed, *explained = np.transpose(sums, (2, 0, 1)).astype(float)
        left = np.maximum(squares - np.sum(np.square(explained), axis=0), _ROUNDING * squares)
        return 2 * self.spare * self._value(crossed**2 / (left + TINY))

    def worths(self, offered: Sequence[Offer]) -> Iterator[Worth]:
        size = max(C.few, _CACHED // len(self.residual))
        for first in range(0, len(offered), size):
            yield from self._worths(offered[first : first + size])

    def _worths(self, offered: Sequence[Offer]) -> Iterator[Worth]:
        fit = self.fit
        table = self.target.columns([each.term for each in offered])
        whole, table = np.vecdot(table, table), fit.unexplained(table)
        squares, crossed = np.vecdot(table, table), table @ self.residual
        squares[squares <= 1e-10 * whole] = np.inf
        values = self._value(crossed**2 / squares)
        errors = (fit.left_out - (crossed / squares)[:, None] * table) * table
        errors /= np.maximum(1 - table**2 / squares[:, None], C.level)
        classical = fit.variance * np.exp(-2 * values) * np.minimum(squares, whole) + TINY
        weights = 2 * self.spare * classical / np.maximum(classical, np.vecdot(errors, errors))
        for i in np.flatnonzero(weights * values > C.tie).tolist():
            share = credible_share(self.residual, crossed[i] / squares[i] * table[i])
            weights[i] = min(weights[i], 2 * self.spare * share)
        for each, value, weight in zip(offered, values.tolist(), weights.tolist(), strict=True):
            yield Worth(weight * value - each.price, value, weight, each.term)

    def long_lags(self, nodes: Ints, lags: Lags, own: Sequence[Factor] | None) -> Iterator[Offer]:
        """Where a source's level, innovation or square correlates most with the residual."""
        long = np.arange(self.target.reading.lags.short.stop, lags.last + 1)
        if not len(long):
            return
        spread = self.target.spread(self.residual / (np.linalg.norm(self.residual) + TINY))
        size = fft.next_fast_len(len(spread) + lags.last, real=True)
        products = self.target.data.spectra(size)[nodes, : 2 + (own is not None)]
        products *= fft.rfft(spread.astype(np.float32), size)
        gains = fft.irfft(products, size, overwrite_x=True)[..., long[0] : long[-1] + 1] ** 2
        gains -= lags.prior(long)
        for node, form in np.argwhere(gains.max(axis=2) > -C.own_cost).tolist():
            lag = int(long[gains[node, form].argmax()])
            yield [*offers.source_terms(int(nodes[node]), [lag], lags, [], False)][form]

    def products(self, sources: Sequence[int]) -> Iterator[Offer]:
        """The products of two sources that best follow the residual, as in an XOR."""
        if len(sources) < 2:
            return
        lags, nodes = self.target.reading.lags, np.array(sources)
        at = lags.short[: max(1, _PAIRED_COLUMNS // len(nodes))]
        used = thinned(np.arange(len(self.residual)), _PAIRED_ROWS)
        read = [self.target.columns.factor(Factor(nodes, lag, BOUNDED))[:, used] for lag in at]
        table, residual = np.vstack(read, dtype=np.float32), self.residual[used].astype(np.float32)
        node, lag = np.tile(nodes, len(at)), np.repeat(at, len(nodes))
        sums = np.abs((table * residual) @ table.T) * (node[:, None] < node)
        for best in np.argpartition(-sums.ravel(), count := min(C.few, sums.size - 1))[:count]:
            if sums.flat[best]:
                ends = np.unravel_index(best, sums.shape)
                x, y = (Factor(int(node[i]), int(lag[i]), BOUNDED) for i in ends)
                yield offers.product(x, y, lags, len(nodes) * len(at))
