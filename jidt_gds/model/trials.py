"""What repeated trials add to a series: offsets, slopes, a mean response, and gains on it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage, special

from ..arrays import Floats, Ints
from ..series.recording import Recording
from .constants import C
from .regression import TINY, unexplained

_OFFSET, _SLOPE = "each trial's offset", "each trial's slope"
_LONG_TRIAL = 40
"""In a shorter one, its own course may be all that shows of its response to another series."""
_RESPONSE = "the trials' mean response"


class TrialEffects(NamedTuple):
    """The series without them, their names, their parameters, those that follow a level, and
    the mean response.
    """

    left: Floats
    names: list[str]
    n_fitted: int = 0
    n_slow: int = 0
    response: Floats | float = 0


def without_trial_effects(parts: Sequence[Recording]) -> list[list[TrialEffects]]:
    """For each series of each group of trials.

    A mean response that two series show is taken from all, since what is left of it in a source
    would no longer show in its target. What one group loses, every group does, lest they differ.
    """
    found = [[_without(series, part, None, None) for series in part.values.T] for part in parts]
    offset, response = (
        np.array([[name in each.names for each in own] for own in found])
        for name in (_OFFSET, _RESPONSE)
    )
    centres, responds = (
        np.ravel(offset.any(axis=0)),
        bool(response.sum(axis=1).max() >= min(2, len(response.T))),
    )
    for group, node in np.argwhere((offset != centres) | (response != responds)).tolist():
        part = parts[group]
        found[group][node] = _without(part.values[:, node], part, bool(centres[node]), responds)
    return found


def _without(
    series: Floats, recording: Recording, centres: bool | None, responds: bool | None
) -> TrialEffects:
    """Each effect is taken out if an autoregression then fits better, by an F test.

    Trials that were centred before they came have lost their offsets already, which counts alike.
    """
    trial, position, n_trials = recording.trial, recording.position, recording.n_trials
    if not np.fmax.reduce(series) > np.fmin.reduce(series):
        return TrialEffects(series * np.nan, [])
    series = series - np.nanmean(series)
    found, known = TrialEffects(series, []), ~np.isnan(series)
    short = len(trial) < _LONG_TRIAL * n_trials

    def fitted(groups: Ints, shape: Floats | float = 1) -> Floats:
        shape = known * shape
        sums = np.bincount(groups, shape * np.nan_to_num(found.left))
        return np.asarray((sums / (np.bincount(groups, shape * shape) + TINY))[groups] * shape)

    def weigh(name: str, effect: Floats, size: int, slow: bool, sure: bool | None = None) -> bool:
        nonlocal found
        before, after = (_misfit(each, position) for each in (found.left, found.left - effect))
        spare = np.sum(known & (position > 0)) - found.n_fitted - size
        ratio = (before / after - 1) * spare / size
        # A stretch of a series with memory has a course of its own, which would pass for more.
        needed = special.fdtri(size, spare, 1 - C.level) * (
            1 + 2 * (name == _SLOPE or (short and name not in (_OFFSET, _RESPONSE)))
        )
        needed *= 1 + 4 * size / spare  # the more of the data it takes, the clearer it must be
        if taken := bool(spare > size and (ratio > needed if sure is None else sure)):
            counts = found.n_fitted + size, found.n_slow + size * slow
            found = TrialEffects(found.left - effect, [*found.names, name], *counts)
        return taken

    if n_trials < 2:
        return found
    offsets = fitted(trial)
    is_centred = np.std(offsets[known]) < C.level * np.nanstd(series) / np.sqrt(position.max() + 1)
    weigh(_OFFSET, offsets, n_trials - 1, True, is_centred or centres)
    time = position - (np.bincount(trial)[trial] - 1) / 2
    level = fitted(trial) * (not found.n_slow)
    weigh(_SLOPE, level + fitted(trial, time), n_trials * (2 - bool(found.n_slow)), True)
    response = fitted(position)
    if n_trials > 2 and weigh(_RESPONSE, response, position.max() + 1, False, responds):
        course = np.bincount(position, response) / np.maximum(np.bincount(position, known), 1)
        course = ndimage.gaussian_filter1d(course - course.mean(), 1)
        for name in "gain on it", "latency":
            if weigh(f"each trial's {name}", fitted(trial, course[position]), n_trials - 1, False):
                weigh(_OFFSET, fitted(trial), n_trials - 1, True, not found.n_slow)  # it has a mean
            course = np.gradient(course)
        return found._replace(response=response)
    return found


def _misfit(series: Floats, position: Ints) -> float:
    """The sum of squares that a short autoregression leaves."""
    order = 1 + (position.max() > C.order)
    table = series[np.flatnonzero(position >= order) - np.arange(order + 1)[:, None]]
    table = table[:, ~np.isnan(table).any(axis=0)]
    return float(np.sum(unexplained(table[0], table[1:]) ** 2) + TINY) if table.size else TINY
