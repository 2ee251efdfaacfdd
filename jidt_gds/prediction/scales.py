"""Put each series on the scale on which its steps add up, such as a concentration's logarithm.

Transfer entropy is the same on any such scale, but a regression finds far less on the wrong one.
The scale is chosen by likelihood, as by Box and Cox (1964), among inverse hyperbolic sines.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..series.recording import Recording, z_scores
from .angles import as_angle
from .cleaning import FEWEST_VALUES, Cleaned
from .constants import CONSTANTS
from .density import log_density
from .regression import Fit, bounded, thinned

_WIDTHS = (1, 0.3, 0.1, 0.03)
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
    """A sum and its parts keep the scale on which they add up."""
    values, changed, notes = data.values.copy(order="F"), np.zeros_like(data.summed), []
    for column in np.flatnonzero(~data.summed):
        series, name = values[:, column], recording.names[column]
        if len(rows := _whole_rows(series, recording.position)) < _FEWEST_ROWS:
            continue
        if (angle := as_angle(series, rows)) is not None:
            values[:, column] = angle
            notes.append(f"Column {name!r} wraps round, so it was read as an angle.")
        elif scale := _best_scale(series[rows - np.arange(_LAGS + 1)[:, None]]):
            values[:, column], changed[column] = scale(series), True
    if not changed.any() and not notes:
        return data
    return data._replace(values=z_scores(values), rescaled=changed, notes=data.notes + notes)


def _whole_rows(series: Floats, position: Ints) -> Ints:
    known = ~np.isnan(series)
    whole = np.all([position >= _LAGS, *(np.roll(known, lag) for lag in range(_LAGS + 1))], axis=0)
    return thinned(np.flatnonzero(whole), _MOST_ROWS, 1)


def _best_scale(table: Floats) -> _Scale | None:
    if not (centres := _centres(table[0])):
        return None
    if len(distinct := np.unique(table[0])) < FEWEST_VALUES:
        return None
    # A density needs rounded values spread over what they stand for.
    steps = np.minimum(np.diff(distinct, prepend=-np.inf), np.diff(distinct, append=np.inf))
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, table.shape[1])
    table[0] += noise * steps[distinct.searchsorted(table[0])]
    plain = _log_likelihood(table)
    gain, best = max((_narrowed(c, table, plain) for c in centres), key=lambda each: each[0].sum())
    if gain.mean() < CONSTANTS.scale_gain or _z(gain) < _CLEAR:
        return None
    # Without any memory, a gain shows only that the kernel suits one scale better.
    memory = _log_likelihood(best(table)) - _log_likelihood(best(table[:1]))
    return best if memory.mean() > CONSTANTS.scale_gain else None


def _narrowed(centre: float, table: Floats, plain: Floats) -> tuple[Floats, _Scale]:
    """Ever more logarithmic while that helps. Also gives what each row gains over `plain`."""
    best = np.zeros_like(plain), _Scale(centre, _WIDTHS[0])
    for scale in (_Scale(centre, width) for width in _WIDTHS):
        gain = _log_likelihood(scale(table)) + scale.log_slope(table[0]) - plain
        if gain.sum() < best[0].sum():
            break
        best = gain, scale
    return best


def _centres(values: Floats) -> list[float]:
    """The end of the shorter tail, and the middle if both tails are long."""
    share = CONSTANTS.outlier_share
    low, first, middle, third, high = np.quantile(values, [share, 0.25, 0.5, 0.75, 1 - share])
    (shorter, end), (longer, _) = sorted([(middle - low, low), (high - middle, high)])
    centres = [end] * int(longer > _LOPSIDED * shorter)
    return centres + [middle] * int(shorter > _LONG * (third - first))


def _log_likelihood(table: Floats) -> Floats:
    """Of each value in the first row, given those below it, which are its past."""
    fit = Fit(table[0])
    if len(table) > 1:
        newest = bounded((table[1] - table[1].mean()) / max(table[1].std(), 1e-150))
        fit.add([*table[1:], newest**2, newest**2 * newest])
    return log_density(fit.residual)


def _z(local: Floats) -> float:
    return float(local.mean() / max(local.std(), 1e-150) * np.sqrt(len(local)))
