"""Put each series on the scale on which its steps add up, such as a concentration's logarithm.

Transfer entropy is the same on any such scale, but a regression finds far less on the wrong one.
The scale is chosen by likelihood, as by Box and Cox (1964).
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .cleaning import FEWEST_VALUES
from .constants import C
from .density import log_density
from .regression import TINY, thinned, unexplained

LINEAR, LOGARITHMIC, ANGLE, UNWRAPPED, SINE = "linear", "asinh", "angle", "unwrapped", "sine"
_LAGS, _FEWEST_ROWS, _MOST_ROWS = 3, 50, 2_000
_TURN = 2 * np.pi


class Scale(NamedTuple):
    """A function of (value - centre) / width. For angles, `width` is the value of one radian."""

    kind: str = LINEAR
    centre: float = 0
    width: float = 1

    def __call__(self, values: Floats) -> Floats:
        x = (values - self.centre) / self.width
        if self.kind == UNWRAPPED:
            x[~np.isnan(x)] = np.unwrap(x[~np.isnan(x)])
        if self.kind == ANGLE:
            return _wrapped(x)
        return np.arcsinh(x) if self.kind == LOGARITHMIC else np.sin(x) if self.kind == SINE else x


def best_scale(series: Floats, position: Ints) -> Scale:
    """For a winsorised series."""
    known = ~np.isnan(series)
    whole = np.all([position >= _LAGS, *(np.roll(known, lag) for lag in range(_LAGS + 1))], axis=0)
    rows = thinned(np.flatnonzero(whole), _MOST_ROWS)
    if len(rows) < _FEWEST_ROWS or len(distinct := np.unique(series[known])) < FEWEST_VALUES:
        return Scale()
    table = series[rows - np.arange(_LAGS + 1)[:, None]]
    return _as_angle(table, distinct) or _logarithmic(table, distinct) or Scale()


def _logarithmic(table: Floats, distinct: Floats) -> Scale | None:
    """About the end of the shorter tail, or the median if both are long; and ever narrower."""
    share, spread = C.outlier_share, table[0].std()
    low, first, middle, third, high = np.quantile(table[0], [share, 0.25, 0.5, 0.75, 1 - share])
    (shorter, end, _), (longer, _, tail) = sorted(
        [(middle - low, low, first - low), (high - middle, high, high - third)]
    )
    centres = [end] * int(longer > 1.5 * shorter and tail > 1.2 * (third - first)) + [middle] * int(
        shorter > 2 * (third - first)
    )
    if not centres or not spread:
        return None
    # A density needs rounded values spread over what they stand for.
    steps = np.minimum(np.diff(distinct, prepend=-np.inf), np.diff(distinct, append=np.inf))
    noise = np.random.default_rng([*b"rounding"]).uniform(-0.5, 0.5, table.shape[1])
    table = np.vstack([table[0] + noise * steps[distinct.searchsorted(table[0])], table[1:]])
    plain, gains = _log_likelihood(table), {}
    for centre in centres:
        before = 0.0
        for width in spread / _LAGS ** np.arange(_LAGS + 1):
            scale = Scale(LOGARITHMIC, float(centre), float(width))
            gain = _log_likelihood(scale(table)) - np.log(np.hypot(table[0] - centre, width))
            gains[scale] = gain - plain
            if (total := gains[scale].sum()) < before:
                break
            before = total
    best = max(gains, key=lambda scale: gains[scale].sum())
    error = gains[best].std() / np.sqrt(table.shape[1])
    # Without any memory, a gain shows only that the kernel suits one scale better.
    memory = _log_likelihood(best(table)) - _log_likelihood(best(table[:1]))
    clear = gains[best].mean() > max(C.scale_gain, 2.5 * error) and memory.mean() > C.scale_gain
    return best if clear else None


def _log_likelihood(table: Floats) -> Floats:
    """Of each value in the first row, given those below it, which are its past."""
    newest = (table[1:2] - table[0].mean()) / (table[0].std() + TINY)
    newest = newest.clip(-C.huber_bound, C.huber_bound)
    return log_density(unexplained(table[0], np.vstack([table[1:], newest**2, newest**2 * newest])))


def _as_angle(table: Floats, distinct: Floats) -> Scale | None:
    """If its steps are far likelier on the circle, and it crosses its ends as readily as elsewhere.

    It is then cut opposite its mean or followed round; one that keeps spinning becomes its sine.
    """
    radian = np.ptp(distinct) / (1 - 1 / len(distinct)) / _TURN
    now, before = (table[:2] - distinct[0]) / radian
    steps = _wrapped(now - before)
    crossed, expected = (
        np.count_nonzero((before + each) // _TURN)
        for each in (steps, np.roll(steps, len(steps) // 2))
    )
    if np.sum(np.abs(now - before) > 1.6 * np.pi) < _LAGS or abs(
        crossed - expected
    ) > 0.2 * expected + 2 * np.sqrt(expected):
        return None
    # The ends of other series are thin tails, or walls and floors at which the values crowd.
    from_end = np.abs(_wrapped(before)) // (np.median(np.abs(steps)) + TINY)
    near, further = np.count_nonzero(from_end == 0), np.count_nonzero(from_end == 1)
    counts = np.unique(now, return_counts=True)[1]
    even = max(further / 2, 2 * FEWEST_VALUES) < near < 2 * further
    if (
        not even
        or len(counts) < 2 * FEWEST_VALUES
        or max(counts[[0, -1]]) > 1 + 2 * max(counts[[1, -2]])
    ):
        return None
    mean, pull = np.exp(1j * before).mean(), np.abs(np.exp(1j * steps).mean())
    if 1 - pull > (1 - abs(mean) ** 2) * 0.4:
        return None
    cut = Scale(ANGLE, float(distinct[0] + radian * np.angle(mean)), float(radian))
    if abs(steps.mean()) > steps.std() / 2:
        return cut._replace(kind=SINE)
    wanders = cut._replace(kind=UNWRAPPED)(table[0]).std() > 2 * cut(table[0]).std()
    return cut if wanders and cut(table[0]).std() < np.pi / 2 else cut._replace(kind=UNWRAPPED)


def _wrapped(angle: Floats) -> Floats:
    return np.asarray((angle + np.pi) % _TURN - np.pi)
