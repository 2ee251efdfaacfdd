"""The error of a mean over rows that depend on their neighbours, and many p-values at once."""

import numpy as np
from scipy import ndimage

from ..arrays import Floats

_MOST_PERSISTENT = 0.97


def standard_error(values: Floats) -> tuple[float, float]:
    """Of the mean, with its degrees of freedom, after Andrews and Monahan (1992)."""
    centred, width = values - values.mean(), max(2, int(np.sqrt(len(values)) / 1.5))
    persistence = centred[1:] @ centred[:-1] / max(centred @ centred, 1e-300)
    persistence = np.clip(persistence, -_MOST_PERSISTENT, _MOST_PERSISTENT)
    means = ndimage.uniform_filter1d(centred[1:] - persistence * centred[:-1], width)
    error = np.sqrt(width * (means @ means)) / len(values) / (1 - persistence)
    return max(float(error), 1e-150), 1.5 * len(values) / width


def z_of_mean(values: Floats) -> float:
    """The mean of the known values, as a standard normal score."""
    values = values[~np.isnan(values)]
    if len(values) < 10:
        return 0.0
    error, freedom = standard_error(values)
    t = values.mean() / error
    return float(np.sign(t) * np.sqrt((freedom - 0.5) * np.log1p(t * t / freedom)))


def step_up(pvalues: Floats) -> Floats:
    """Benjamini and Hochberg's (1995) adjusted p-values."""
    order = np.argsort(pvalues)[::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(
        pvalues[order] * len(order) / np.arange(len(order), 0, -1)
    )
    return np.minimum(adjusted, 1)
