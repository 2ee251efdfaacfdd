"""One node's futures, and the rows at which they are predicted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .autoregression import longest_order
from .constants import C
from .fit import Fit
from .offers import ALL_RIVALS, Lags
from .prepared import Prepared
from .regression import thinned
from .terms import Columns, Term


class Reading(NamedTuple):
    """What an equation may hold.

    `pasts` has, for each node, the lags of a delay embedding that the user set, or none. With
    `self_links` a target's own past must earn its place, as any source's must.
    """

    lags: Lags
    pasts: tuple[tuple[int, ...], ...]
    allow_for: tuple[str, ...] = ALL_RIVALS
    curves: bool = True
    self_links: bool = False
    seed: int = 0


def rows_of(data: Prepared, node: int, reading: Reading) -> Ints:
    """The known futures that have a past in their trial, and as a rule a known newest value."""
    position, known, lag = data.recording.position, data.known[node], reading.lags.first
    # A short record cannot spare the rows that the sources' lags would take.
    order = (
        min(len(reading.lags.short), longest_order(position)) if len(position) >= C.rich_rows else 1
    )
    order = max(len(data.units[node].taps) - 1, order)
    start = max(reading.pasts[node], default=order + lag - 1)
    usable = known & data.recording.counted & (position >= start)
    recent = usable & np.roll(known, lag)
    return np.flatnonzero(recent if recent.sum() > usable.sum() / 2 else usable)


class Target:
    """`cleaned` is the future without its outliers. It keeps about `most` of its rows.

    A `series` that is given takes the place of the node's own, as what is predicted.
    """

    def __init__(
        self,
        data: Prepared,
        node: int,
        reading: Reading,
        most: int | None = None,
        series: Floats | None = None,
    ) -> None:
        self.data, self.node, self.reading, self._most = data, node, reading, most
        rows, level = rows_of(data, node, reading), data.level[node] if series is None else series
        self.rows = rows = thinned(rows, most or len(rows), C.longest_lag)
        self.columns = Columns(data, rows)
        self.dither = C.dither * np.abs(np.diff(level)).mean()
        noise = np.random.default_rng([reading.seed, node, *b"dither"]).standard_normal(len(rows))
        self.cleaned = level[rows] + self.dither * noise
        outliers = (data.recorded[node] - level)[rows] * (series is None)
        self.future = self.cleaned + outliers if outliers.any() else self.cleaned
        self._least = C.huber_bound * data.resolution[node]
        # Errors several steps ahead overlap, so that several rows tell no more than one.
        shocks, taps = np.ones(1), data.units[node].taps
        for _ in range(min(reading.lags.first, C.longest_lag) - 1):
            recent = shocks[::-1][: len(taps) - 1]
            shocks = np.append(shocks, -(taps[1 : len(recent) + 1] @ recent) / taps[0])
        overlap = max(1, shocks.sum() ** 2 / (shocks @ shocks))
        self.n_spent = len(rows) * (1 - (1 - data.n_fitted[node] / len(level)) / overlap)

    def of(self, series: Floats) -> "Target":
        return Target(self.data, self.node, self.reading, self._most, series)

    def fit(self, terms: Sequence[Term], table: Floats | None = None) -> Fit:
        table = self.columns(terms) if table is None else table
        return Fit(terms, table, self.future, self.cleaned, self._least)

    def spread(self, values: Floats) -> Floats:
        """Values of the rows at their samples, with 0 at the others."""
        series = np.zeros(self.data.level.shape[1])
        series[self.rows] = values
        return series
