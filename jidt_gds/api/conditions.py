"""Compare the links of two conditions."""

import warnings
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..graphs.allowed import allowed_graphs
from ..methods.common import DEFAULT_ALPHA
from ..methods.experiments.conditions import contrast
from ..methods.experiments.relabelling import Design
from ..options import Auto, Folder, Options, PerNode
from ..series import as_network, trials_of, warn_of_left_out
from ..series.design import trial_labels
from ..series.messages import listing
from .bands import band_weights
from .trials import labelled, split


def compare_conditions(
    trials: Any,
    conditions: Any = None,
    *,
    band: tuple[float, float] | None = None,
    by: Any = None,
    groups: Any = None,
    alpha: float | None = None,
    max_lag: int | Auto = "auto",
    forbidden: Any = None,
    period: float | None = None,
    mask: Any = None,
    engine: str = "jidt",
    estimator: str = "auto",
    dimension: PerNode | Auto = "auto",
    delay: PerNode | Auto = "auto",
    horizon: int | Auto = "auto",
    seed: int = 0,
    axes: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    checkpoint: Folder | None = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Find the pairs whose transfer entropy differs between two conditions.

    A difference in gain or in the mean response to a stimulus does not count as one.

    Args:
        trials: A list of arrays or DataFrames with time down their rows, or anything else that
            `learn_structure` takes as trials. Or a mapping from two labels to their trials.
        conditions: One of two labels for each trial, unless `trials` is such a mapping. Where
            `by` splits a long table, this and `groups` may name a column.
        band: The lowest and highest frequency. Values are then the mean of each spectrum there.
        groups: One label for each trial, such as its subject. Groups are then the units of
            evidence, in place of trials. They may have both conditions, or only one.
        alpha: The chance of any significant pair where nothing differs; 0.05 unless given.
        forbidden: Pairs that are neither compared nor conditioned on.
        estimator: The test that chooses the parents to condition on; "gaussian" is the quickest.

    The other options are those of `learn_structure`.

    Returns:
        One row for each ordered pair. `difference` is the transfer entropy, in nats, of the second
        condition to appear less that of the first, and `low` and `high` are its 95% interval.
        `pvalue` allows for all the pairs, and `significant` says whether it reaches `alpha`.
        `in_first` and `in_second` are each condition's own value. A pair with too few rows has NaN.
    """
    options = Options.among(locals())
    level = options.alpha or DEFAULT_ALPHA
    is_split = conditions is None or by is not None
    if conditions is None:
        trials, conditions, groups = _by_label(trials, groups, axes, by)
    else:
        trials, mask = split(trials, by, mask, axes)
    trials, conditions = labelled(trials, conditions, "conditions")
    trials, groups = labelled(trials, groups, "groups")
    axes = "time,node" if is_split else axes
    recording = as_network(trials, discrete=options.discrete, axes=axes, mask=mask, groups=groups)
    weights = band_weights(band, recording, options)
    warn_of_left_out(recording)
    codes, labels = trial_labels(conditions, recording.n_trials, "conditions")
    if len(labels) != 2:
        found = "only one condition" if len(labels) == 1 else f"{len(labels)} conditions"
        raise ValueError(
            f"conditions names {found}, {listing(labels)}; give the trials of exactly two"
        )
    if recording.groups is not None and not recording.groups.any():
        recording = replace(recording, groups=None)
    by_trial = recording.groups is None
    design = Design(
        codes == 1, np.arange(len(codes)) if recording.groups is None else recording.groups
    )
    design.check(level, labels, "trials" if by_trial else "groups")
    if design.n_left_out:
        kind = "only one condition" if design.paired else "both conditions"
        warnings.warn(
            f"{design.n_left_out} group(s) with {kind} are too few to be compared among "
            "themselves, and give no evidence.",
            stacklevel=2,
        )
    allowed = allowed_graphs(recording, None, forbidden, None, acyclic=False)
    if not allowed.pairs:
        raise ValueError("forbidden leaves no pair to compare; allow some")
    names = recording.names
    table = pd.DataFrame(
        [(names[source], names[target]) for source, target in allowed.pairs],
        columns=["source", "target"],
    ).assign(**contrast(recording, options, allowed, design, weights)._asdict())
    if table["pvalue"].isna().all():
        raise ValueError(
            "too few rows are left in a condition, or in each group's part of it, to compare any "
            "pair; give longer or more trials, fewer gaps or a wider mask"
        )
    table.attrs["conditions"] = labels
    table.insert(table.columns.get_loc("pvalue") + 1, "significant", table["pvalue"] <= level)
    return table


def _by_label(
    trials: Any, groups: Any, axes: str | None, by: Any
) -> tuple[list[Any], list[Any], Any]:
    """The trials of a mapping in one list, their labels, and any groups that are mapped alike."""
    if not isinstance(trials, Mapping):
        raise ValueError(
            'conditions is missing; give a label for each trial, or the trials as {"pre": ..., '
            '"post": ...}'
        )
    parts = {
        label: trials_of(each, axes) if by is None else split(each, by, None, axes)[0]
        for label, each in trials.items()
    }
    if isinstance(groups, Mapping):
        if groups.keys() != parts.keys():
            raise ValueError(f"groups must have the keys of the trials, {listing([*parts])}")
        groups = [group for label in parts for group in groups[label]]
    labels = [label for label, own in parts.items() for _ in own]
    return [trial for own in parts.values() for trial in own], labels, groups
