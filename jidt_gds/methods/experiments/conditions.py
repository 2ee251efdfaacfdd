"""Does a link differ between two conditions?"""

from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ...arrays import Bools, Floats, Ints
from ...graphs import Pair, Space
from ...model.equations import Equations
from ...model.selection import Choice
from ...model.target import Target
from ...options import MAX_SURROGATES, Options
from ...series.recording import Recording
from ...terms.blas import one_blas_thread
from ..default.run import completed, equations_for, open_tester
from ..order import NodeOrder
from . import bands
from .coupling import FEWEST_TRIALS, couplings
from .relabelling import Design
from .samples import Sample

_ROWS_TO_CHOOSE = 40_000
"""These show any parent with a correlation above 0.025. Weaker ones need no conditioning on."""
_MOST_DOUBT = 0.75
"""Where the mean coupling may be 0, Fieller's interval has no ends. This gives it some."""
_DRAWS_PER_ALPHA = 100
"""So many relabellings are expected beyond the threshold, which then hardly depends on the seed."""


class Contrast(NamedTuple):
    """For each of the allowed pairs: the difference in nats, its 95% interval, its p-value, and
    each condition's own value.
    """

    difference: Floats
    low: Floats
    high: Floats
    pvalue: Floats
    in_first: Floats
    in_second: Floats


def n_relabellings(alpha: float) -> int:
    if alpha * MAX_SURROGATES < 1:
        raise ValueError(
            f"alpha={alpha} needs more than {MAX_SURROGATES:,} relabellings; "
            f"use {1 / MAX_SURROGATES} or more"
        )
    return min(ceil(_DRAWS_PER_ALPHA / alpha), MAX_SURROGATES) - 1


def contrast(
    recording: Recording, options: Options, allowed: Space, design: Design, band: Floats | None
) -> Contrast:
    """Parents, lags and terms are chosen once, from both conditions together.

    `band` has the weights that give a spectrum's mean over one.
    """
    options = completed(options)
    assert options.alpha
    n_draws = n_relabellings(options.alpha)
    subject = np.zeros(recording.n_trials, int) if recording.groups is None else recording.groups
    labels, cell, sizes = np.unique(
        2 * subject + design.second, return_inverse=True, return_counts=True
    )
    # Where a subject's trials are too few to give a mean response, the condition's stands in.
    pools = np.where(sizes[cell] < FEWEST_TRIALS, len(labels) + design.second, cell)
    targets, choices, lags = _chosen(replace(recording, groups=cell), options, allowed)
    with one_blas_thread():
        if band is not None:
            nats = _respread(bands.by_trial(targets, choices, [*lags], pools, band), pools)
            return _as_they_are(design, nats, design.pvalues(nats, n_draws, options.seed))
        found = couplings(targets, choices, lags, pools, subject)
        signs = found.signs(labels // 2)[cell]
        fisher = _respread(signs * (found.fisher[cell] + found.trials), pools)
        # Transfer entropy has no sign, so each condition's mean coupling is made positive.
        for side in design.second, ~design.second:
            fisher[side] *= np.where(design.mean(fisher, side)[0] < 0, -1, 1)
        pvalues = design.pvalues(fisher, n_draws, options.seed)
        return _in_nats(design, fisher, pvalues)


def _as_they_are(design: Design, nats: Floats, pvalues: Floats) -> Contrast:
    change, error, freedom = design.difference(nats)
    margin = special.stdtrit(freedom, 0.975) * error * np.any(nats, axis=0)
    middle = sum(design.mean(nats, side)[0] for side in (~design.second, design.second)) / 2
    ends = change - margin, change + margin
    return Contrast(change, *ends, pvalues, middle - change / 2, middle + change / 2)


def _in_nats(design: Design, fisher: Floats, pvalues: Floats) -> Contrast:
    """The transfer entropy of a Gaussian pair with Fisher's z is log cosh z.

    Its difference is about that in z times their mean. The interval is Fieller's (1954) for such
    a product, and so excludes 0 just where that of the tested difference in z does.
    """
    change, error, freedom = design.difference(fisher)
    (first, one), (second, other) = (
        design.mean(fisher, s) for s in (~design.second, design.second)
    )
    middle = np.maximum((first + second) / 2, np.abs(change) / 2) + 1e-12
    own = [np.log(np.cosh(middle + sign * change / 2)) for sign in (-1, 1)]
    quantile = special.stdtrit(freedom, 0.975)
    doubt = np.minimum(quantile**2 * (one + other) / (2 * middle) ** 2, _MOST_DOUBT)
    margin = np.sqrt(doubt * change**2 + (1 - doubt) * (quantile * error) ** 2)
    slope = np.where(np.abs(change) > 1e-9, (own[1] - own[0]) / (change + 1e-300), np.tanh(middle))
    low, high = (slope * (change + sign * margin) / (1 - doubt) for sign in (-1, 1))
    return Contrast(own[1] - own[0], low, high, pvalues, *own)


def _chosen(
    recording: Recording, options: Options, allowed: Space
) -> tuple[list[Target], list[Choice], dict[Pair, int]]:
    """Each node's futures and equation, and the lag of each allowed pair, in the method's order."""
    order = NodeOrder(recording)
    options, space = order.options(options), order.space(allowed)
    place = [order.recording.names.index(name) for name in recording.names]
    pairs: list[Pair] = [(place[source], place[target]) for source, target in allowed.pairs]
    whole = equations_for(order.recording, options)
    with open_tester(_thinned(whole), options, space) as tester:
        tester.test()
        lags = {pair: tester.links[pair].delay.lag for pair in pairs}
        targets = [Target(whole.data, node, whole.reading) for node in range(len(place))]
        return targets, tester.choices, lags


def _thinned(whole: Equations) -> Equations:
    """Every few trials of each group, where there are more rows than a choice of parents needs.

    Time is no rival there, since its terms could not be carried over to all the trials.
    """
    recording = whole.data.recording
    if (stride := int(recording.counted.sum()) // _ROWS_TO_CHOOSE) < 2:
        return whole
    used = np.bincount(recording.trial, recording.counted) > 0
    rank = pd.Series(used).groupby([recording.groups, used]).cumcount().to_numpy()
    part = whole.data.part(recording, rank[recording.trial] % stride == 0)
    return Equations(part, whole.reading._replace(allow_for=()))


def _respread(values: Floats, pools: Ints) -> Floats:
    """Taking out the mean response of n trials drew their values together by (n - 2) / (n - 1)."""
    members: Bools = np.unique(pools)[:, None] == pools
    sample = Sample.of(values, members)
    n, mean = (each[members.argmax(axis=0)] for each in (sample.n, sample.mean))
    return np.asarray(mean + (values - mean) * np.maximum(n - 1, 1) / np.maximum(n - 2, 1))
