"""What would one more term add to a fitted equation? Tried for every source and lag at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from ..arrays import Floats, Ints
from . import offers
from .constants import C
from .fit import Fit
from .offers import Lags, Offer
from .regression import RIDGE, TINY, thinned
from .target import Target
from .terms import BOUNDED, STEP, TREND, Factor, Term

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
        flat, squares = table.reshape(-1, table.shape[-1]), np.vecdot(table, table)
        explained = (flat @ self.fit.basis.T).reshape(*squares.shape, len(self.fit.basis))
        left = squares - np.vecdot(explained, explained)
        shares = (table @ self.residual) ** 2 / np.where(left > 1e-10 * squares, left, np.inf)
        shares /= self.residual @ self.residual + TINY
        return np.asarray(-np.log1p(-np.minimum(shares, 1 - RIDGE)) / 2)

    def gains(self, table: Floats) -> Floats:
        return 2 * self.spare * self.values(table)

    def best(self, sources: Sequence[int], own: Sequence[Factor] | None) -> dict[int, Worth]:
        """Each source's best single term. `own` is as in `offers.source_terms`."""
        if not len(sources):
            return {}
        nodes, lags, columns = np.array(sources), self.target.reading.lags, self.target.columns
        events = bool(self.target.data.has_events[nodes].any())
        forms = list(offers.source_terms(nodes, lags.short, lags, own, events))
        parts = np.array_split(
            np.arange(len(forms)),
            1 + min(len(nodes) * len(self.residual) // C.most_rows * C.short_lags, len(forms) - 1),
        )
        tables = (np.array([columns.of(forms[i].term) for i in part]) for part in parts)
        gains = np.vstack([*map(self.gains, tables)]) - np.c_[[each.price for each in forms]]
        best = [
            forms[i]._replace(
                term=tuple(f._replace(node=s) if f.node is nodes else f for f in forms[i].term)
            )
            for s, i in zip(sources, gains.argmax(axis=0), strict=True)
        ]
        found: dict[int, Worth] = {}
        for worth in sorted(self.worths([*best, *self.long_lags(nodes, lags, own)])):
            found[worth.term[0].node] = worth
        return found

    def worths(self, offered: Sequence[Offer]) -> Iterator[Worth]:
        fit = self.fit
        table = fit.unexplained(self.target.columns([each.term for each in offered]))
        values, squares = self.values(table), np.vecdot(table, table)[:, None] + TINY
        errors = fit.left_out - (table @ self.residual)[:, None] / squares * table
        errors *= table / np.maximum(1 - table**2 / squares, C.level)
        classical = fit.variance * np.exp(-2 * values) * squares[:, 0]
        weights = 2 * self.spare * np.minimum(1, classical / (np.vecdot(errors, errors) + TINY))
        for each, value, weight in zip(offered, values.tolist(), weights.tolist(), strict=True):
            yield Worth(weight * value - each.price, value, weight, each.term)

    def long_lags(self, nodes: Ints, lags: Lags, own: Sequence[Factor] | None) -> Iterator[Offer]:
        """Where a source's level, innovation or square correlates most with the residual."""
        data = self.target.data
        if not len(
            long := np.arange(
                min(lags.short.stop, self.target.reading.lags.short.stop), lags.last + 1
            )
        ):
            return
        spread = self.target.spread(self.residual / (np.linalg.norm(self.residual) + TINY))
        products = data.spectra[nodes, : 2 + (own is not None)] * fft.rfft(
            spread.astype(np.float32), data.fft_size
        )
        gains = fft.irfft(products, data.fft_size)[..., long[0] : long[-1] + 1] ** 2
        gains -= lags.prior(long)
        for node, form in np.argwhere(gains.max(axis=2) > -C.own_cost).tolist():
            lag = int(long[gains[node, form].argmax()])
            yield [*offers.source_terms(int(nodes[node]), [lag], lags, [], False)][form]

    def pair(self, sources: Sequence[int]) -> Iterator[Offer]:
        """The product of two sources that best follows the residual, as in an XOR."""
        if len(sources) < 2:
            return
        lags, nodes = self.target.reading.lags, np.array(sources)
        at = lags.short[: max(1, _PAIRED_COLUMNS // len(nodes))]
        used = thinned(np.arange(len(self.residual)), _PAIRED_ROWS)
        read = [self.target.columns.factor(Factor(nodes, lag, BOUNDED))[:, used] for lag in at]
        table, residual = np.vstack(read, dtype=np.float32), self.residual[used].astype(np.float32)
        node, lag = np.tile(nodes, len(at)), np.repeat(at, len(nodes))
        sums = np.abs((table * residual) @ table.T) * (node[:, None] < node)
        best = np.unravel_index(sums.argmax(), sums.shape)
        x, y = (Factor(int(node[i]), int(lag[i]), BOUNDED) for i in best)
        yield offers.product(x, y, lags, len(nodes) * len(at))
