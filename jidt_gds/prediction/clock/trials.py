"""What repeated trials share: offsets, slopes, a mean response, gains on it, other responses."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...arrays import Bools, Floats, Ints
from ...series.recording import Recording
from ...testing.tails import log_chi_squared
from ..constants import CONSTANTS
from ..regression import thinned
from .autoregression import Autoregression, shared_evidence

_LONG_TRIAL = 40
"""In a shorter trial, its own course may be all that shows of the response to another series."""
_KINDS, _MOST_KINDS, _TRIALS_PER_KIND = "responses that differ among trials", 4, 8
_MOST_TRIALS, _ROTATIONS, _CLEAR = 200, 8, 2.5
_PARTS = 12
"""A response is smoothed over one of so many parts of a trial."""


class TrialEffects(NamedTuple):
    """The series without them, and the rest as in `Clock`."""

    left: Floats
    names: list[str]
    n_fitted: Ints
    n_slow: Ints


def without_trial_effects(series: Floats, recording: Recording) -> TrialEffects:
    """Take out each trial's offset and slope, the mean response, and each trial's gain on that.

    They cost many degrees of freedom, so only the series that show them lose them.
    """
    trial, position, n_trials = recording.trial, recording.position, recording.n_trials
    names, n_fitted = list[str](), np.zeros(len(series), int)

    def showing(name: str, statistics: Floats, degrees: int) -> Bools:
        shown = log_chi_squared(statistics, degrees) < np.log(CONSTANTS.minor_share)
        shown &= shared_evidence(np.maximum(statistics, 0), degrees) > 0
        names.extend([name] * bool(shown.any()))
        n_fitted[shown] += degrees
        return np.asarray(shown[:, None])

    centred = series - _fitted(series, trial)
    model, within = Autoregression(series, recording), Autoregression(centred, recording)
    ratios = max(len(model.rows) - n_trials, 0) * np.log(model.squares / within.squares)
    offset = showing("each trial's offset", ratios, n_trials - 1)
    residuals = np.where(offset, within.residuals, model.residuals)
    slope = np.zeros_like(offset)
    if long := len(trial) >= _LONG_TRIAL * n_trials:
        time = np.broadcast_to(position - (np.bincount(trial)[trial] - 1) / 2, series.shape)
        flat = Autoregression(centred - (trends := _fitted(centred, trial, time)), recording)
        # A stretch of a series with memory seems to slope about twice as much as noise would.
        ratios = (len(model.rows) / 2 - n_trials) * np.log(within.squares / flat.squares)
        slope = showing("each trial's slope", ratios, n_trials)
        n_fitted[(slope & ~offset)[:, 0]] += n_trials - 1  # a slope hides an offset from its test
        offset, centred = offset | slope, centred - slope * trends
        residuals = np.where(slope, flat.residuals, residuals)
    series = np.where(offset, centred, series)
    if n_trials > 2:
        moment = position[model.rows]
        statistics = _by_group(residuals, moment) ** 2 / (_by_group(residuals**2, moment) + 1e-300)
        evoked = showing("the trials' mean response", statistics.sum(axis=1), len(set(moment)))
        statistics = evoked[:, 0] * _unequal_gains(residuals, moment, trial[model.rows])
        gain = showing("each trial's gain on it", statistics, n_trials - 1)
        scaled = centred - _fitted(centred, trial, _fitted(centred, position))
        series = np.where(gain, scaled, series - evoked * _fitted(series, position))
        offset |= gain
    # What only one group lost would pass for a difference between groups.
    pooled = recording.groups is None or len(np.unique(recording.groups)) > 1
    for _ in range(min(_MOST_KINDS, n_trials // _TRIALS_PER_KIND) * (long and pooled)):
        if (scores := _kind_of_trial(series, recording)) is None:
            break
        # Each series gets its own gains, since one shared score would pass their noise around.
        shapes = (_by_group(series * scores[trial], position))[:, position]
        series = series - _fitted(series, trial, shapes)
        n_fitted += position.max() + n_trials
        names += [_KINDS] * (_KINDS not in names)
    return TrialEffects(series, names, n_fitted, n_trials * (1 * offset + slope)[:, 0])


def _unequal_gains(residuals: Floats, moment: Ints, trial: Ints) -> Floats:
    """For each series, a chi-square of how far the trials' residuals follow the others' mean."""
    mean, count = _fitted(residuals, moment), np.bincount(moment)[moment]
    others, left = (mean * count - residuals) / np.maximum(count - 1, 1), residuals - mean
    variance = _by_group(others**2, trial) * left.var(axis=1, keepdims=True)
    return np.asarray((_by_group(left * others, trial) ** 2 / (variance + 1e-300)).sum(axis=1))


def _kind_of_trial(series: Floats, recording: Recording) -> Floats | None:
    """A score for each trial, if some respond alike and others do not, as in two conditions.

    It is the residuals' first principal component, if that is clearly larger than when each trial
    is rotated in time.
    """
    model, rng = Autoregression(series, recording), np.random.default_rng(0)
    trial, moment = recording.trial[model.rows], recording.position[model.rows]
    length = int(np.median(np.bincount(trial)))
    early = (moment := moment - moment.min()) < length
    table = np.zeros((recording.n_trials, length, len(series)), np.float32)
    table[trial[early], moment[early]] = model.residuals.T[early]
    table = ndimage.uniform_filter1d(table, max(2, length // _PARTS), axis=1, mode="constant")
    for axis in 1, 0:  # neither a loud trial nor a loud moment is a response
        table /= np.linalg.norm(table, axis=axis, keepdims=True) + 1e-20

    def leading(part: np.ndarray) -> tuple[float, Floats]:
        flat = part.reshape(len(part), -1)
        sizes, scores = np.linalg.eigh(flat @ flat.T)
        return sizes[-1], scores[:, -1] @ flat

    some = table[thinned(np.arange(len(table)), _MOST_TRIALS, 1)]
    null = [
        leading(np.array([np.roll(each, rng.integers(length), axis=0) for each in some]))[0]
        for _ in range(_ROTATIONS)
    ]
    size, shape = leading(some)
    if size <= np.mean(null) + _CLEAR * np.std(null, ddof=1):
        return None
    return np.asarray(table.reshape(len(table), -1) @ shape, np.float64)


def _by_group(series: Floats, groups: Ints) -> Floats:
    return np.array([np.bincount(groups, row) for row in series])


def _fitted(series: Floats, groups: Ints, shapes: Floats | None = None) -> Floats:
    """Within each group, each series' fit to its own row of `shapes`, or else its mean."""
    shapes = np.ones_like(series) if shapes is None else shapes
    slopes = _by_group(series * shapes, groups) / np.maximum(_by_group(shapes**2, groups), 1e-12)
    return np.asarray(slopes[:, groups] * shapes)
