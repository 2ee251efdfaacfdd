"""A link's transfer entropy in a band of frequencies, in each group of trials and in each trial.

The terms are chosen once, on all rows, and each group fits its own coefficients. A trial's value
is the jackknife's: what its group's value owes to it.
"""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats, Ints
from ...effects.geweke import spectra
from ...effects.linear import Linear
from ...embedding import MIN_ROWS
from ...graphs import Pair
from ...model.model import Model
from ...model.regression import RIDGE
from ...model.selection import Choice
from ...model.slopes import equation_of
from ...model.target import Target
from .coupling import FEWEST_TRIALS, moments_of, take_out_means


def by_trial(
    targets: Sequence[Target],
    choices: Sequence[Choice],
    pairs: Sequence[Pair],
    pools: Ints,
    weights: Floats,
) -> Floats:
    """By trial and pair: 0 for a pair that no equation holds, and NaN where rows are too few."""
    data = targets[0].data
    groups, n_trials = data.recording.groups, data.recording.n_trials
    assert groups is not None
    # Each group's own row comes first, and then one for it without each trial.
    members = np.unique(groups)[:, None] == groups
    enough = np.bincount(groups)[groups] >= FEWEST_TRIALS
    used = np.vstack([members, members[groups] & ~np.diag(enough)]).astype(float)
    equations, coefficients, residuals = [], [], np.zeros(data.level.shape)
    few = np.zeros(len(used), bool)
    for target, choice in zip(targets, choices, strict=True):
        equations.append(equation_of(target, fit := target.fit(choice.terms)))
        table, trial = np.vstack([fit.table, fit.clipped]), data.recording.trial[target.rows]
        take_out_means(table[1:], moments_of(target, pools))
        parts = np.split(table, trial.searchsorted(np.arange(1, n_trials)), axis=1)
        grams = np.tensordot(used, [part @ part.T for part in parts], 1)
        few |= grams[:, 0, 0] < MIN_ROWS + len(table)
        inner = grams[:, :-1, :-1] * (1 + RIDGE * np.eye(len(table) - 1)) + RIDGE * np.eye(
            len(table) - 1
        )
        coefficients.append(own := np.linalg.solve(inner, grams[:, :-1, -1:])[..., 0])
        residuals[target.node, target.rows] = table[-1] - np.vecdot(
            own[groups[trial]], table[:-1].T
        )
    parts = np.split(residuals, data.recording.trial.searchsorted(np.arange(1, n_trials)), axis=1)
    counts = np.sqrt(used @ [np.count_nonzero(part, axis=1) for part in parts] + RIDGE)
    shocks = (
        np.tensordot(used, [part @ part.T for part in parts], 1)
        / counts[:, None]
        / counts[..., None]
    )
    model = Model(data.recording.names, data.units, equations, equations, shocks[0], np.empty(0))
    linear, values = Linear(model, equations, False), np.zeros((len(used), len(pairs)))
    slopes, shocks = linear.of(coefficients)[~few], shocks[~few]
    for source in range(len(targets) * bool(len(slopes))):
        if columns := [
            i for i, (s, t) in enumerate(pairs) if s == source and s in choices[t].parents
        ]:
            found = spectra(linear, slopes, shocks, source, [pairs[i][1] for i in columns])
            values[np.ix_(~few, np.array(columns))] = (found @ weights).T
    values[few] = np.nan
    whole, sizes = values[groups], np.bincount(groups)[groups, None]
    return np.asarray(whole + (sizes - 1) * np.nan_to_num(whole - values[len(members) :]))
