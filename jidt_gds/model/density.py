"""A kernel density of one variable, at its own values."""

import numpy as np
from scipy import ndimage

from ..arrays import Floats

_GRID = 512


def log_density(values: Floats) -> Floats:
    """A Gaussian kernel of Silverman's width, on a scale that draws long tails in."""
    unit = 3 * max(np.median(np.abs(values)), 1e-150)
    drawn = np.arcsinh(values / unit)
    width = 1.06 * max(drawn.std(), 1e-6) * len(values) ** -0.2
    step = (np.ptp(drawn) + 8 * width) / _GRID
    place = (drawn - drawn.min() + 4 * width) / step
    cell, part = place.astype(int), place % 1
    counts = np.bincount(cell, 1 - part, _GRID + 1) + np.bincount(cell + 1, part, _GRID + 1)
    density = ndimage.gaussian_filter1d(counts, width / step) / (len(values) * step)
    local = np.log((1 - part) * density[cell] + part * density[cell + 1])
    return np.asarray(local - np.log(np.hypot(values, unit)))
