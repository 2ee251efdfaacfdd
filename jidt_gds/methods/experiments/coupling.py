"""How strongly a source drives a target, in each group of trials and in each trial.

The regressors are chosen once, on all rows. Each group then fits its own coefficients, and the
coupling is the correlation of what they leave of the source with what they leave of the future,
which no gain changes.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...embedding import MIN_ROWS
from ...graphs import Pair
from ...model.constants import C
from ...model.fit import Fit
from ...model.regression import unexplained
from ...model.selection import Choice
from ...model.target import Target
from ...model.terms import BOUNDED, WAVE, Factor, has_node

FEWEST_TRIALS = 3
"""The mean of fewer is as much their own course as a response that they share."""
_CLEAR = 3
"""From this z-score on, a coupling's sign is not in doubt."""


class Couplings(NamedTuple):
    """Each has a column for each pair, and NaN where the rows were too few.

    Attributes:
        fisher: By group, Fisher's transform of the correlation.
        z: By group, its z-score, by the larger of the classical and the sandwich variance.
        freedom: By group, the rows less the regressors.
        trials: By trial, what it adds to its group's `fisher`, as in the jackknife.
    """

    fisher: Floats
    z: Floats
    freedom: Floats
    trials: Floats

    def signs(self, subject: Ints) -> Floats:
        """What makes each group's coupling positive, since transfer entropy has no sign.

        An absolute value would favour small groups. So a group whose sign is in doubt takes that
        of the clearest group of its `subject`, or else that of all groups together.
        """
        z = np.nan_to_num(self.z)
        signs = np.tile(np.where(z.sum(axis=0) < 0, -1.0, 1.0), (len(z), 1))
        for each in np.unique(subject):
            own = z[subject == each]
            best = own[np.abs(own).argmax(axis=0), np.arange(own.shape[1])]
            signs[subject == each] = np.where(
                abs(best) > _CLEAR, np.sign(best), signs[subject == each]
            )
        return np.where(np.abs(z) > _CLEAR, np.sign(z), signs)


def couplings(
    targets: Sequence[Target],
    choices: Sequence[Choice],
    lags: Mapping[Pair, int],
    pools: Ints,
    subject: Ints | None = None,
) -> Couplings:
    """For the pairs of `lags`, in their order. Trials of one of `pools` share a mean response.

    With each trial's `subject`, a short lag may replace the link's: that may have been chosen on
    fewer trials, or have cancelled over subjects of unlike polarity.
    """
    recording = targets[0].data.recording
    assert recording.groups is not None
    sizes = [recording.groups.max() + 1] * 3 + [recording.n_trials]
    found = Couplings(*(np.full((size, len(lags)), np.nan) for size in sizes))
    for target, choice in zip(targets, choices, strict=True):
        own = {s: i for i, (s, t) in enumerate(lags) if t == target.node and s in choice.worths}
        others = [source for source in own if source not in choice.parents]
        whole = target.fit(choice.terms) if own else None
        for sources in filter(None, [others, *([s] for s in own if s in choice.parents)]):
            assert whole
            lagged = [Factor(source, lags[source, target.node]) for source in sources]
            if sources is others:
                fit, table = whole, np.vstack([whole.future, *map(target.columns.factor, lagged)])
            else:
                fit = target.fit([term for term in choice.terms if not has_node(term, sources[0])])
                table = np.array([whole.future, whole.effect(sources[0])])
                if choice.worths[sources[0]].evidence < C.tie:
                    table = _on_spread(target, fit, lagged[0])
            for source, column in zip(sources, table[1:], strict=True):
                if subject is None:
                    break
                short = target.columns(
                    [(Factor(source, lag),) for lag in target.reading.lags.short]
                )
                column[:] = _clearest(
                    np.vstack([column, short]), table[0], fit, subject[recording.trial[target.rows]]
                )
            _by_group(
                target, fit, table, sources is not others, pools, found, [own[s] for s in sources]
            )
    return found


def _on_spread(target: Target, without: Fit, source: Factor) -> Floats:
    """For a parent that only KSG sees: the residual's size, and what the parent tells of that."""
    size, x = np.abs(without.residual), source._replace(shape=BOUNDED)
    curves = [(x,), (x, x), *((x._replace(shape=WAVE, size=k),) for k in range(1, C.short_lags))]
    before = without.unexplained(size)
    return np.array(
        [size, before - unexplained(before, without.unexplained(target.columns(curves)))]
    )


def _clearest(rivals: Floats, future: Floats, fit: Fit, subject: Ints) -> Floats:
    """The first rival, unless one is clearly stronger subject by subject, whatever their signs."""
    left, residual = fit.unexplained(rivals), fit.unexplained(future)
    starts = np.flatnonzero(np.diff(subject, prepend=-1))
    sums, squares = (
        np.array(
            [np.bincount(subject[starts], each) for each in np.add.reduceat(s, starts, axis=1)]
        )
        for s in (left * residual, (left * residual) ** 2)
    )
    strength = (sums**2 / np.maximum(squares, 1e-300)).sum(axis=1)
    strength[0] += _CLEAR**2
    return np.asarray(rivals[np.argmax(strength)])


def _by_group(
    target: Target,
    fit: Fit,
    table: Floats,
    is_parent: bool,
    pools: Ints,
    found: Couplings,
    columns: list[int],
) -> None:
    """Fill in the `columns` of `found`, from a `table` of the future and then each source."""
    recording, rows = target.data.recording, target.rows
    assert recording.groups is not None
    trial, width = recording.trial[rows], len(table)
    table = np.vstack([table, fit.basis[1:]])
    spent = take_out_means(table, moments_of(target, pools))
    for group in np.unique(recording.groups[trial]):
        own = np.flatnonzero(recording.groups[trial] == group)
        if (freedom := len(own) - spent[own].sum() - (len(table) - width) - 2) < MIN_ROWS / 2:
            continue
        part = table[:, own]
        left = unexplained(part[:width], part[width:])
        future, sources = left[0], left[1:]
        # A parent's effect is no outlier, however large.
        residual = unexplained(future, sources) if is_parent else future
        bound = C.huber_bound * residual.std()
        future = future - residual + residual.clip(-bound, bound)
        lengths = np.linalg.norm(sources, axis=1)
        known = lengths > 1e-9
        future = future / max(float(np.linalg.norm(future)), 1e-150)
        sources /= np.where(known, lengths, np.nan)[:, None]
        scores = sources * future
        correlation = np.clip(scores.sum(axis=1), -1 + 1e-9, 1 - 1e-9)
        found.fisher[group, columns] = np.arctanh(correlation)
        found.freedom[group, columns] = freedom
        variance = np.maximum(len(own) * np.vecdot(scores, scores), 1) / freedom
        found.z[group, columns] = correlation / np.sqrt(variance)
        trials, starts = np.unique(trial[own], return_index=True)
        influence = scores - correlation[:, None] * (sources**2 + future**2) / 2
        sums = np.add.reduceat(influence, starts, axis=1).T
        found.trials[trials[:, None], columns] = len(trials) * sums / (1 - correlation**2)


def moments_of(target: Target, pools: Ints) -> Ints:
    """A number for each row, which is shared by the same moment of each trial of a pool."""
    recording, rows = target.data.recording, target.rows
    moment = pools[recording.trial[rows]] * len(recording.trial) + recording.position[rows]
    return np.unique(moment, return_inverse=True)[1]


def take_out_means(table: Floats, moment: Ints) -> Floats:
    """Centre the rows of each moment in place, and give the degrees of freedom that each spent."""
    counts = np.bincount(moment)[moment]
    spent = (counts >= FEWEST_TRIALS) / counts
    if spent.any():
        for column in table:
            column -= np.bincount(moment, column)[moment] * spent
    return np.asarray(spent)
