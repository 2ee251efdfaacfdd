"""One series' own linear past: its filter, its innovations, and what they say of single samples."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from .constants import C
from .regression import TINY, best_prefix, centred, coefficients, thinned


def longest_order(position: Ints) -> int:
    """The most lags that trials of this length can bear."""
    length = len(position) // np.count_nonzero(position == 0)
    return int(np.clip(length // C.rows_per_term, 1, C.order))


def whitening_filter(series: Floats, position: Ints, most: int) -> Floats:
    """1 and then minus the autoregression's coefficients, of an order up to `most`."""
    known = ~np.isnan(series)
    index = np.arange(len(series))
    before = np.minimum(index - np.maximum.accumulate(np.where(known, -1, index)) - 1, position)
    while most > 1 and np.sum(before >= most) < np.sum(before >= 1) / 2:
        most -= 1
    rows = thinned(np.flatnonzero(before >= most), C.most_rows)
    if len(rows) <= 2 * most:
        return np.ones(1)
    table = centred(series[rows - np.arange(most + 1)[:, None]])
    order = max(1, best_prefix(table[1:], table[0], C.own_cost))
    return np.append(1, -coefficients(table[1 : order + 1], table[0]))


def innovations(series: Floats, position: Ints, taps: Floats) -> Floats:
    """The filtered series, centred; 0 where its past leaves the trial or touches a gap."""
    left = np.convolve(series, taps)[: len(series)]
    known = (position >= len(taps) - 1) & ~np.isnan(left)
    return np.where(known, left - left[known].sum() / max(known.sum(), 1), 0)


def forecast_gaps(series: Floats, position: Ints, taps: Floats) -> Floats:
    """The series with each gap filled from its past alone, so that no future leaks into it."""
    filled, lags = series.copy(), np.arange(1, len(taps))
    low, high = np.nanmin(series), np.nanmax(series)
    for row in np.flatnonzero(np.isnan(series)).tolist():
        past = filled[row - np.minimum(lags, position[row])]
        filled[row] = min(max(-taps[1:] @ past, low), high) if position[row] else 0
    return filled


def glitches(series: Floats, position: Ints, taps: Floats) -> Bools:
    """The additive outliers of Fox (1972): samples far off, which the next ones do not follow."""
    left = innovations(series, position, taps)
    left /= np.sqrt(np.sum(left**2) / max(int(np.count_nonzero(left)), 1)) + TINY
    shocks, alone = left**2, np.convolve(left[::-1], taps)[: len(left)][::-1] ** 2 / (taps @ taps)
    peak = (alone >= np.roll(alone, 1)) & (alone >= np.roll(alone, -1))
    rival = np.maximum(shocks, np.roll(shocks, -1)) + C.own_cost
    return np.asarray(peak & (alone > np.maximum(rival, 2 * np.log(len(left) / C.level))))
