"""Put each series on the scale on which its steps add up, such as a concentration's logarithm.

Transfer entropy is the same on any such scale, but a regression finds far less on the wrong one.
The scale is chosen by likelihood, as by Box and Cox (1964), among inverse hyperbolic sines.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..series.recording import Recording, z_scores
from .cleaning import FEWEST_VALUES, Cleaned
from .constants import CONSTANTS
from .density import log_density
from .regression import Fit, bounded, thinned

_WIDTHS = (0.03, 0.1, 0.3, 1)
_LAGS, _FEWEST_ROWS, _MOST_ROWS = 3, 50, 2_000
_CLEAR = 2.5
_LOPSIDED, _LONG = 1.5, 2
"""A tail is worth drawing in if it is so many times the other, or the interquartile range."""


class _Scale(NamedTuple):
    """Linear within `width` of `centre`, and logarithmic beyond."""

    centre: float
    width: float

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(np.arcsinh((values - self.centre) / self.width))

    def log_slope(self, values: Floats) -> Floats:
        return np.asarray(-np.log(np.hypot(values - self.centre, self.width)))


def rescaled(data: Cleaned, recording: Recording) -> Cleaned:
    scales = [_best_scale(series, recording.position) for series in data.values.T]
    if not any(scales):
        return data
    values, names = data.values.copy(order="F"), []
    for name, series, scale in zip(recording.names, values.T, scales, strict=True):
        if scale:
            series[:] = scale(series)
            names.append(repr(name))
    note = f"Read on a logarithmic scale, which predicts them better: {', '.join(sorted(names))}."
    changed = np.array([*map(bool, scales)])
    return data._replace(values=z_scores(values), rescaled=changed, notes=[*data.notes, note])


def _best_scale(series: Floats, position: Ints) -> _Scale | None:
    known = ~np.isnan(series)
    whole = np.all([position >= _LAGS, *(np.roll(known, lag) for lag in range(_LAGS + 1))], axis=0)
    rows = thinned(np.flatnonzero(whole), _MOST_ROWS, 1)
    if len(rows) < _FEWEST_ROWS or not (scales := [*_candidates(series[rows])]):
        return None
    table = series[rows - np.arange(_LAGS + 1)[:, None]]
    if len(distinct := np.unique(table[0])) < FEWEST_VALUES:
        return None
    # A density needs rounded values spread over what they stand for.
    steps = np.minimum(np.diff(distinct, prepend=-np.inf), np.diff(distinct, append=np.inf))
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, len(rows))
    table[0] += noise * steps[distinct.searchsorted(table[0])]
    plain = _log_likelihood(table)
    tried = [(_log_likelihood(scale(table)), scale) for scale in scales]
    local, best = max(tried, key=lambda each: np.sum(each[0] + each[1].log_slope(table[0])))
    gain = local + best.log_slope(table[0]) - plain
    # Without any memory, a gain shows only that the kernel suits one scale better.
    memory = local - _log_likelihood(best(table[:1]))
    clear = min(gain.mean(), memory.mean()) > CONSTANTS.scale_gain and _z(gain) > _CLEAR
    return best if clear else None


def _candidates(values: Floats) -> Iterator[_Scale]:
    """About the end of the shorter tail, and about the middle if both tails are long."""
    share = CONSTANTS.outlier_share
    low, first, middle, third, high = np.quantile(values, [share, 0.25, 0.5, 0.75, 1 - share])
    (shorter, end), (longer, _) = sorted([(middle - low, low), (high - middle, high)])
    centres = [end] * int(longer > _LOPSIDED * shorter)
    centres += [middle] * int(shorter > _LONG * (third - first))
    return (_Scale(centre, width) for centre in centres for width in _WIDTHS)


def _log_likelihood(table: Floats) -> Floats:
    """Of each value in the first row, given those below it, which are its past."""
    fit = Fit(table[0])
    if len(table) > 1:
        newest = bounded((table[1] - table[1].mean()) / max(table[1].std(), 1e-150))
        fit.add([*table[1:], newest**2, newest**2 * newest])
    return log_density(fit.residual)


def _z(local: Floats) -> float:
    return float(local.mean() / max(local.std(), 1e-150) * np.sqrt(len(local)))
