"""Least squares from cross-products. Each regressor is a row of an array."""

import numpy as np
from scipy.linalg import lapack

from ..arrays import Floats, Ints

TINY = 1e-300
RIDGE = 1e-12
"""As a share of each regressor's square: what rounding leaves of a regressor that is not new."""
GOLDEN = (np.sqrt(5) - 1) / 2


def whitener(gram: Floats) -> Floats:
    """The lower triangle that makes regressors with these cross-products orthonormal, in turn."""
    if not len(gram):
        return gram
    ridge = RIDGE * gram.diagonal() + TINY
    while True:
        factor, failed = lapack.dpotrf(gram + np.diag(ridge), lower=1)
        if not failed:
            return np.asarray(lapack.dtrtri(factor, lower=1)[0])
        ridge = 2 * ridge + ridge.max()


def centred(columns: Floats) -> Floats:
    return np.asarray(columns - columns.mean(axis=-1, keepdims=True))


def coefficients(columns: Floats, future: Floats) -> Floats:
    whiten = whitener(columns @ columns.T)
    return np.asarray(future @ columns.T @ whiten.T @ whiten)


def unexplained(values: Floats, columns: Floats) -> Floats:
    """What a constant and the `columns` leave of one series of `values`, or of several."""
    values, columns = centred(values), centred(columns)
    return np.asarray(values - coefficients(columns, values) @ columns)


def best_prefix(columns: Floats, future: Floats, cost: float) -> int:
    """How many of the first `columns` have the least deviance, at a `cost` for each."""
    gains = np.append(0, whitener(columns @ columns.T) @ (columns @ future)) ** 2
    sizes, total = np.arange(len(gains)), future @ future + TINY
    left = np.maximum(1 - gains.cumsum() / total, RIDGE)
    return int(np.argmin((len(future) - 1 - sizes) * np.log(left) + cost * sizes))


def thinned(rows: Ints, most: int, stretch: int = 1) -> Ints:
    """About `most` of the rows, in stretches that are evenly spread and follow no period."""
    if len(rows) <= most:
        return rows
    return rows[np.arange(len(rows)) // stretch * GOLDEN % 1 < most / len(rows)]
