"""Give each group of trials its own scale and its own clock, so that groups can be pooled."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...prediction.cleaning import Cleaned, cleaned
from ...prediction.clock import Clock, find_clock
from ...prediction.scales import rescaled
from ...series.recording import Recording
from .coupling import FEWEST_TRIALS


def levelled(recording: Recording) -> tuple[Cleaned, Clock]:
    """The cleaned series, and the names and counts of what the groups' clocks took out of them.

    With groups, no gain or mean response is left to tell one from another. The clock's `by_trial`
    is then the mean response that each series lost. None is made logarithmic, since a scale that
    suits one group better than another would pass for a difference between them.
    """
    spent = Clock.none(recording.values)
    if recording.groups is None:
        return rescaled(cleaned(recording), recording), spent
    shape = recording.values.shape
    whole = Cleaned.untouched(np.full(shape, np.nan))
    responses = spent.by_trial = np.zeros(shape[::-1])
    offset, n_offsets = np.zeros(shape[1], bool), np.zeros(shape[1], int)
    for group in np.unique(recording.groups):
        samples = recording.groups[recording.trial] == group
        part = recording.part(samples)
        if not len(columns := np.flatnonzero(part.varies)):
            continue
        part = replace(part, names=[part.names[i] for i in columns], mask=None)
        data = cleaned(part := part.with_values(part.values[:, columns]))
        clock = find_clock(part.with_values(data.values))
        spent.n_fitted[columns] += clock.n_fitted + len(clock.waves)
        spent.n_slow[columns] += clock.n_slow
        spent.names += [f"{name}, within a group" for name in clock.names]
        centred = (clock.n_slow >= part.n_trials) & (clock.n_fitted > 0)
        offset[columns] |= centred
        n_offsets[columns] += part.n_trials * ~centred
        left = clock.removed_from(data.values)
        place = np.ix_(samples, columns)
        even = left / _gains(part.with_values(left))[part.trial]
        # What was fitted took its share of the noise with it, and more so from fewer trials.
        freedom = np.maximum(1 - clock.n_fitted / len(left), 0.25)
        scale = np.nanstd(even, axis=0) / np.sqrt(freedom)
        whole.values[place] = (even - np.nanmean(even, axis=0)) / scale
        if part.n_trials >= FEWEST_TRIALS and clock.by_trial is not None:
            lost = pd.DataFrame(clock.by_trial.T).groupby(part.position).transform("mean")
            responses.T[place] = lost.to_numpy() / scale
        whole.events[place], whole.far[place] = data.events, data.far
        whole.summed[columns] |= data.summed
        first = recording.trial[samples][0]
        whole.notes.extend(f"In the group of trial {first}: {note}" for note in data.notes)
    # Centring short trials biases their fit, so a series is centred in every group or in none.
    means = pd.DataFrame(whole.values[:, offset]).groupby(recording.trial).transform("mean")
    whole.values[:, offset] -= means.to_numpy()
    spent.n_fitted += n_offsets * offset
    spent.n_slow += n_offsets * offset
    return whole, spent


def _gains(recording: Recording) -> Floats:
    """By trial and series, the size of the steps, as far as both halves of the trials agree."""
    trial, position = recording.trial, recording.position
    steps = pd.DataFrame(recording.values).groupby(trial).diff().abs()
    late = 2 * position > np.bincount(trial)[trial]
    sizes = (steps[half].groupby(trial[half]).mean() for half in (~late, late))
    first, second = (np.log(each[each > 0]).reindex(range(recording.n_trials)) for each in sizes)
    both, noise = (first + second) / 2, ((first - second) / 2).var()
    reliability = (1 - noise / both.var()).clip(0, 1)
    return np.asarray(np.exp((reliability * (both - both.mean())).fillna(0)))


def restored(values: Floats, clock: Clock, spent: Clock, share: float) -> tuple[Floats, Clock]:
    """The levelled `values` and their `clock`, each with what levelling `spent` put back.

    A nonlinear link acts on its source's response too, so the regression must see that. Only the
    `share` of the samples that a mask counts pays for what was fitted to them all.
    """
    clock = replace(
        clock,
        n_fitted=np.ceil(share * (clock.n_fitted + spent.n_fitted)).astype(int),
        n_slow=clock.n_slow + spent.n_slow,
        names=[*dict.fromkeys(spent.names), *clock.names],
    )
    if spent.by_trial is None or not spent.by_trial.any():
        return values, clock
    values = values + spent.by_trial.T
    scale = np.nanstd(values, axis=0)
    by_trial = spent.by_trial + (0 if clock.by_trial is None else clock.by_trial)
    return values / scale, replace(clock, by_trial=by_trial / scale[:, None])
