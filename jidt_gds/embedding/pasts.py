"""Read the past of a series as columns, never across a gap or the start of a trial."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Floats, Ints
from ..series.recording import Recording


def delay_lags(lag: int, dimension: int, delay: int) -> range:
    """Those of a delay embedding, as in equation 11 of the paper."""
    return range(lag, lag + dimension * delay, delay)


class Pasts:
    """Gives any column at any lags."""

    def __init__(self, recording: Recording) -> None:
        self._position, self._counted = recording.position, recording.counted
        self._series = np.ascontiguousarray(recording.values.T)
        self._known = ~np.isnan(self._series)
        self._whole = np.asarray(self._known.all(axis=1))
        patterns = [np.packbits(column).tobytes() for column in self._known]
        self._gaps = [patterns.index(pattern) for pattern in patterns]

    def gaps(self, column: int) -> int:
        """The first column with the same gaps."""
        return self._gaps[column]

    def times(self, start: int, needed: Iterable[tuple[int, Iterable[int]]]) -> Ints:
        """The counted times from `start` in each trial at which each column's lags are known."""
        times = np.flatnonzero((self._position >= start) & self._counted)
        for column, lags in needed:
            for lag in () if self._whole[column] else lags:
                times = times[self._known[column, times - lag]]
        return times

    def columns(self, column: int, lags: Iterable[int], times: Ints) -> list[Floats]:
        """One array for each lag, which must lie within the trial at all these `times`."""
        return [self._series[column].take(times - lag) for lag in lags]


def side_by_side(columns: list[Floats], n_rows: int) -> Floats:
    """The columns, of which there may be none, as one array."""
    return np.array(columns).reshape(len(columns), n_rows).T


def stacked(sources: list[list[Floats]]) -> Floats:
    """Several sources of equally many columns, one below another."""
    return np.array([np.concatenate(parts) for parts in zip(*sources, strict=True)]).T
