"""Choose, from the data, a delay embedding and a Theiler window."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import fft
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..series.recording import Recording
from .pasts import Pasts, delay_lags, side_by_side

_MAX_DELAY = 32
_MAX_DIMENSION = 5
_ROWS_KEPT = 0.5
"""A longer past must keep this share of the rows that the shortest would have."""
_ROWS_TO_CHOOSE = 10_000
_FORGOTTEN = np.exp(-1)
"""The autocorrelation that marks one correlation time."""


class Chooser:
    """Makes the choices for one series of a recording."""

    def __init__(self, recording: Recording, pasts: Pasts, node: int, horizon: int) -> None:
        self._series = recording.values[:, node]
        self._pasts, self._node, self._horizon = pasts, node, horizon
        self._most_rows = len(self._times(delay_lags(horizon, 1, 1)))

    def dimension(self, delay: int) -> int:
        """Ragwitz's rule: the fewest delays within 1% of the best prediction by neighbours."""
        deepest = self._deepest(lambda size: delay_lags(self._horizon, size, delay))
        future, past = self._delay_rows(deepest, delay)
        if len(future) < 10:
            return 1
        errors = []
        for size in range(1, deepest + 1):
            near = KDTree(past[:, :size]).query(past[:, :size], 5, p=np.inf)[1]
            errors.append(np.mean((future - future[near[:, 1:]].mean(axis=1)) ** 2))
        return 1 + int(np.argmax(errors <= 1.01 * np.min(errors)))

    def symbol_dimension(self, delay: int) -> int:
        """The history of a discrete series with the best Bayesian information criterion."""
        deepest = self._deepest(lambda size: delay_lags(self._horizon, size, delay))
        future, past = self._delay_rows(deepest, delay)
        if len(future) < 10:
            return 1
        table, costs = pd.DataFrame(np.column_stack([future, past])), []
        for size in range(1, deepest + 1):
            history = list(range(1, size + 1))
            states, cells = table.value_counts(history), table.value_counts([0, *history])
            likelihood = (cells * np.log(cells)).sum() - (states * np.log(states)).sum()
            parameters = len(states) * (table[0].nunique() - 1)
            costs.append(parameters * np.log(len(table)) - 2 * likelihood)
        return 1 + int(np.argmin(costs))

    def delay(self) -> int:
        """The first lag at which the autocorrelation is below 0.85 of its value at lag 1."""
        correlation = autocorrelation(self._series, min(_MAX_DELAY, len(self._series) // 50) + 1)
        if correlation[1] < _FORGOTTEN:
            return 1
        return _first(correlation < 0.85 * correlation[1])

    def _times(self, lags: Sequence[int]) -> Ints:
        return self._pasts.times(max(lags), [(self._node, [0, *lags])])

    def _affordable(self, lags: Sequence[int]) -> bool:
        n_rows = len(self._times(lags))
        return n_rows >= max(_ROWS_KEPT * self._most_rows, 10 * len(lags), 5 * max(lags))

    def _deepest(self, lags_of: Callable[[int], Sequence[int]]) -> int:
        depths = range(_MAX_DIMENSION, 1, -1)
        return next((depth for depth in depths if self._affordable(lags_of(depth))), 1)

    def _sample(self, lags: Sequence[int]) -> Ints:
        times = self._times(lags)
        return times[:: 1 + len(times) // _ROWS_TO_CHOOSE]

    def _delay_rows(self, dimension: int, delay: int) -> tuple[Floats, Floats]:
        lags = delay_lags(self._horizon, dimension, delay)
        times = self._sample(lags)
        if not len(times):
            return np.empty(0), np.empty((0, dimension))
        past = self._pasts.columns(self._node, lags, times)
        return self._series[times], side_by_side(past, len(times))


def autocorrelation(series: Floats, max_lag: int) -> Floats:
    """At lags 0 to `max_lag`, of a series with zero mean; gaps count as the mean."""
    size = fft.next_fast_len(len(series) + max_lag, real=True)
    covariance = fft.irfft(np.abs(fft.rfft(np.nan_to_num(series), size)) ** 2, size)
    return np.asarray(covariance[: max_lag + 1] / covariance[0])


def theiler_window(recording: Recording, span: int) -> int:
    """Three correlation times beyond the embedding's `span`, or 0 for series without memory."""
    longest = len(recording.values) // 20
    memory = max(
        _first(autocorrelation(series, longest + 1) < _FORGOTTEN) - 1
        for series in recording.values.T
    )
    return min(3 * memory + span, longest) if memory else 0


def _first(flags: np.ndarray) -> int:
    """The index of the first true flag, or of the last flag."""
    return int(np.argmax(flags)) if flags.any() else len(flags) - 1
