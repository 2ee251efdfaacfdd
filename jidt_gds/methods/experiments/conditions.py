"""Does a link differ between two conditions?"""

from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ...arrays import Bools, Floats, Ints
from ...graphs import Pair, Space
from ...graphs.stepwise import FloatingStepwise
from ...options import MAX_SURROGATES, Options
from ...prediction.predictor import Predictor
from ...series.recording import Recording
from ...terms.blas import one_blas_thread
from ..order import NodeOrder
from ..predictive import completed, open_tester, predictor_for
from .coupling import FEWEST_TRIALS, Couplings, couplings
from .parts import part_of
from .relabelling import Design
from .samples import Sample

_ROWS_TO_CHOOSE = 40_000
"""These show any parent with a correlation above 0.025. Weaker ones need no conditioning on."""
_DRAWS_PER_ALPHA = 100
"""So many relabellings are expected beyond the threshold, which then hardly depends on the seed."""


class Contrast(NamedTuple):
    """For each of the allowed pairs: the difference in nats, its 95% interval, and its p-value."""

    difference: Floats
    low: Floats
    high: Floats
    pvalue: Floats


def n_relabellings(alpha: float) -> int:
    if alpha * MAX_SURROGATES < 1:
        raise ValueError(
            f"alpha={alpha} needs more than {MAX_SURROGATES:,} relabellings; "
            f"use {1 / MAX_SURROGATES} or more"
        )
    return min(ceil(_DRAWS_PER_ALPHA / alpha), MAX_SURROGATES) - 1


def contrast(recording: Recording, options: Options, allowed: Space, design: Design) -> Contrast:
    """Parents, lags and regressors are chosen once, from both conditions together."""
    options = completed(options)
    assert options.alpha
    n_draws = n_relabellings(options.alpha)
    subject = np.zeros(recording.n_trials, int) if recording.groups is None else recording.groups
    labels, cell, sizes = np.unique(
        2 * subject + design.second, return_inverse=True, return_counts=True
    )
    # Where a subject's trials are too few to give a mean response, the condition's stands in.
    pools = np.where(sizes[cell] < FEWEST_TRIALS, len(labels) + design.second, cell)
    found = _couplings(replace(recording, groups=cell), options, allowed, pools, subject)
    with one_blas_thread():
        fisher = found.signs(labels // 2)[cell] * (found.fisher[cell] + found.trials)
        nats = found.nats[cell] + np.tanh(found.fisher)[cell] * found.trials
        value, error, freedom = design.difference(_respread(nats, pools))
        pvalues = design.pvalues(_respread(fisher, pools), n_draws, options.seed)
    margin = special.stdtrit(freedom, 0.975) * error
    return Contrast(value, value - margin, value + margin, pvalues)


def _couplings(
    recording: Recording, options: Options, allowed: Space, pools: Ints, subject: Ints
) -> Couplings:
    order = NodeOrder(recording)
    options, space = order.options(options), order.space(allowed)
    place = [order.recording.names.index(name) for name in recording.names]
    pairs: list[Pair] = [(place[source], place[target]) for source, target in allowed.pairs]
    predictor = predictor_for(order.recording, options)
    with open_tester(_thinned(predictor), options, len(pairs)) as tester:
        search = FloatingStepwise(space, tester, tester.rescue)
        parents, links = search.parents(), search.outcomes(pairs)
        if tester.predictor is not predictor:
            tester.predictor.forget()
        return couplings(predictor, tester, links, parents, pools, subject)


def _thinned(whole: Predictor) -> Predictor:
    """Every few trials of each group, where there are more rows than a choice of parents needs."""
    recording = whole.recording
    if (stride := int(recording.counted.sum()) // _ROWS_TO_CHOOSE) < 2:
        return whole
    used = np.bincount(recording.trial, recording.counted) > 0
    rank = pd.Series(used).groupby([recording.groups, used]).cumcount().to_numpy()
    return part_of(whole, recording, rank[recording.trial] % stride == 0, whole.reading)


def _respread(values: Floats, pools: Ints) -> Floats:
    """Taking out the mean response of n trials drew their values together by (n - 2) / (n - 1)."""
    members: Bools = np.unique(pools)[:, None] == pools
    sample = Sample.of(values, members)
    n, mean = (each[members.argmax(axis=0)] for each in (sample.n, sample.mean))
    return np.asarray(mean + (values - mean) * np.maximum(n - 1, 1) / np.maximum(n - 2, 1))
