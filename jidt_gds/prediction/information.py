"""Transfer entropy as a difference of log-likelihoods, with and without the sources.

A future with few values has a logistic model for each step up its levels. Any other has a fitted
mean and scale, and its residual has a kernel density.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from ..arrays import Floats, Ints
from ..embedding import MIN_ROWS
from ..testing.means import standard_error
from .density import log_density
from .fitted import Residuals
from .predictor import Given, Predictor
from .regression import Fit, bounded

_MOST_LEVELS = 12
_TIED = 0.1
"""A series is one of levels if a single value has this share of it."""
_SETTLED = 0.1
"""A logistic fit stops where it could gain under half this much log-likelihood."""
_MODEL_ERROR = 1.05
"""Widens an interval for the choice and the fit of the two models, which the rows do not show."""


class Estimate(NamedTuple):
    """In nats, with a 95% interval."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def interval(value: float, error: float) -> Estimate:
    """On the scale of the square root, where an estimate near zero is close to normal."""
    value = max(value, 0)
    root, margin = np.sqrt(value), special.ndtri(0.975) * error / (2 * np.sqrt(max(value, error)))
    return Estimate(value, float(max(root - margin, 0) ** 2), float((root + margin) ** 2))


def estimate_from(local: Floats) -> Estimate:
    local = local[~np.isnan(local)]
    if len(local) < MIN_ROWS:
        return Estimate()
    return interval(float(local.mean()), _MODEL_ERROR * standard_error(local)[0])


class Information:
    """Estimates what some parents add to others."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self._latest: dict[tuple[int, Given], Floats] = {}

    def __call__(self, target: int, fewer: Given, more: Given) -> Estimate:
        if len(self._predictor.rows(target, more)) < MIN_ROWS:
            return Estimate()
        known, keys = self._latest, [(target, more), (target, fewer)]
        # A target's edges and its inflow come in turn, and share these.
        both = {key: known[key] if key in known else self._likelihood(*key) for key in keys}
        self._latest = both
        return estimate_from(both[keys[0]] - both[keys[1]])

    def _likelihood(self, target: int, given: Given) -> Floats:
        """Of each sample, less its share of what the fit flatters; NaN without a row."""
        predictor, series = self._predictor, self._predictor.data.values[:, target]
        local, left = np.full(len(series), np.nan), predictor.residuals(target, given)
        if (levels := _levels(series)) is None:
            local[left.rows] = _of_residuals(left, predictor.factors(target, given, left.rows))
        else:
            basis = predictor.predict(target, given).plain.basis
            local[left.rows] = _of_levels(levels[left.rows], basis)
        return local


def _levels(series: Floats) -> Ints | None:
    """Each value's level, where ties matter. Rare values share one."""
    known = np.sort(series[~np.isnan(series)])
    values, counts = np.unique(known, return_counts=True)
    if counts.max() < max(_TIED * len(known), 3):
        return None
    if len(values) > _MOST_LEVELS:
        mode = values[np.argmax(counts)]
        rest = known[known != mode]
        cuts = rest[len(rest) * np.arange(1, _MOST_LEVELS) // _MOST_LEVELS]
        values = np.unique([known[0], mode, np.nextafter(mode, np.inf), *cuts])
    return np.searchsorted(values, series, side="right")


def _of_levels(levels: Ints, basis: Floats) -> Floats:
    """The continuation-ratio model: having reached a level, does the future go beyond it?"""
    order = np.argsort(levels, kind="stable")
    local, design = np.zeros(len(levels)), basis.T[order] * np.sqrt(len(levels))
    starts = np.unique(levels[order], return_index=True)[1]
    for start, stop in pairwise(starts):
        beyond = np.arange(start, len(levels)) >= stop
        rare = min(stop - start, len(levels) - stop) < MIN_ROWS
        local[order[start:]] += _logistic(beyond * 1.0, design[start:, : 1 if rare else None])
    return local


def _logistic(outcome: Floats, design: Floats) -> Floats:
    """Each row's log-likelihood, less its leverage for Akaike's correction.

    The first column of `design` is 1.
    """
    ridge, weights = 0.01 * np.eye(design.shape[1]), np.zeros(design.shape[1])
    weights[0] = special.logit(outcome.mean())
    sign, odds, rough = 2 * outcome - 1, design @ weights, design.astype(np.float32)
    local = special.log_expit(sign * odds)
    for _ in range(30):
        chance = special.expit(odds)
        scaled = rough * np.sqrt(chance * (1 - chance), dtype=np.float32)[:, None]
        inverse = np.linalg.inv(scaled.T @ scaled + ridge)
        slope = (outcome - chance) @ design - ridge @ weights
        if (step := inverse @ slope) @ slope < _SETTLED:
            break
        change = design @ step
        while (trial := special.log_expit(sign * (odds + change))).sum() < local.sum() - 1:
            step, change = step / 2, change / 2
        weights, odds, local = weights + step, odds + change, trial
    leverage = np.vecdot(rough @ inverse.astype(np.float32), rough)
    return np.asarray(local - (outcome - chance) ** 2 * leverage / 2)


def _of_residuals(left: Residuals, factors: list[Floats]) -> Floats:
    n = len(left.rows)
    residual = left.plain * np.sqrt(n / max(n - left.n_regressors, 1))
    log_scale = _log_scale(residual, factors)
    return log_density(residual / np.exp(log_scale)) - log_scale


def _log_scale(residual: Floats, factors: list[Floats]) -> Floats:
    """A quadratic in each factor, where that clearly helps, by Fisher scoring."""
    size = np.minimum(np.abs(residual) / max(np.abs(residual).mean(), 1e-150), 10)
    fit = Fit(size)
    for factor in factors:
        fit.extend([factor, factor**2], penalty=2 * np.log(len(size)))
    log_scale = np.zeros(len(size))
    for _ in range(5 * (len(fit.basis) > 1)):
        working = log_scale + bounded(size / np.exp(log_scale) - 1)
        log_scale = working - fit.unexplained(working)
    return log_scale
