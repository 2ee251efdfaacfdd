"""Transfer entropy as a difference of log-likelihoods, with and without the sources.

The shocks are normal, unless a kernel density fits them clearly better. A future with few values
has a logistic model for each step up its levels.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from ..arrays import Floats, Ints
from .constants import C
from .density import log_density
from .fit import Fit
from .means import standard_error
from .regression import TINY
from .target import Target

_MOST_LEVELS = 12
_TIED = 0.1
"""A series is one of levels if a single value has this share of it."""
_SETTLED = 0.1
"""A logistic fit stops where it could gain under half this much log-likelihood."""


class Estimate(NamedTuple):
    """In nats, with a 95% interval."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def interval(value: float, error: float) -> Estimate:
    """On the scale of the square root, where an estimate near zero is close to normal."""
    root = np.sqrt(max(value, 0))
    margin = special.ndtri(0.975) * error / (2 * np.sqrt(max(value, error)))
    return Estimate(
        value, min(value, float(max(root - margin, 0) ** 2)), float((root + margin) ** 2)
    )


def gain(
    target: Target, more: Fit, fewer: Fit, gaussian: float | None = None
) -> tuple[Estimate, bool]:
    """What one equation adds to another, and whether that is for normal shocks.

    `gaussian` is the value for such shocks, where it is known already.
    """
    normal = False
    if (levels := _levels(target.data.recorded[target.node, target.rows])) is not None:
        local = _of_levels(levels, more.basis) - _of_levels(levels, fewer.basis)
    else:
        left = [
            fit.left * np.sqrt(len(fit.left) / max(len(fit.left) - len(fit.table), 1))
            for fit in (more, fewer)
        ]
        plain = np.array(
            [-(np.log(2 * np.pi * e.var() + TINY) + e**2 / (e.var() + TINY)) / 2 for e in left]
        )
        kernel = np.array([*map(log_density, left)])
        normal = (kernel - plain).mean(axis=1).max() < C.scale_gain + C.own_cost / plain.shape[1]
        local = np.subtract(*(plain if normal else kernel))
    value = gaussian if normal and gaussian is not None else max(float(local.mean()), 0)
    return interval(value, standard_error(local)[0]), bool(normal)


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
        rare = min(stop - start, len(levels) - stop) < C.fewest_rows
        local[order[start:]] += _logistic(beyond * 1.0, design[start:, : 1 if rare else None])
    return local


def _logistic(outcome: Floats, design: Floats) -> Floats:
    """Each row's log-likelihood, less its leverage for Akaike's correction.

    The first column of `design` is 1.
    """
    ridge, weights = C.level * np.eye(design.shape[1]), np.zeros(design.shape[1])
    weights[0] = special.logit(outcome.mean())
    sign, odds, rough = 2 * outcome - 1, design @ weights, design.astype(np.float32)
    local = special.log_expit(sign * odds)
    for _ in range(C.order):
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
