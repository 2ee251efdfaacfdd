"""Turn what a method found into a result, with why each pair was kept or dropped."""

from collections.abc import Hashable, Sequence
from itertools import product
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from ..graphs import Pair, as_graph
from ..graphs.learned import UNDIRECTED
from ..methods import Inference
from ..methods.experiments.groups import GROUPS
from ..model import offers
from ..options import Options
from ..result import Reason, Result
from ..series.recording import Recording
from ..testing import EdgeDecision, EdgeDetails, TestResult

_REASON_OF = {
    offers.TRENDS: Reason.TRENDS,
    offers.CYCLES: Reason.CYCLES,
    offers.SHIFTS: Reason.SHIFTS,
    offers.MIXING: Reason.MIXING,
    offers.HIDDEN: Reason.SHARED,
    offers.NOISE: Reason.NOISE,
    GROUPS: Reason.FEW_GROUPS,
}


def result_of(inference: Inference, recording: Recording, options: Options) -> Result:
    """A result with one candidate for each ordered pair. A forbidden pair has no test."""
    parents, decisions, score, allowed, settings, inflow, undirected, model = inference
    names = recording.node_names
    pairs = [
        (s, t) for s, t in product(range(len(names)), repeat=2) if s != t or allowed.self_links
    ]
    tests = {pair: decision.test for pair, decision in decisions.items()}
    rows = [
        {
            "source": names[s],
            "target": names[t],
            **_columns(tests.get((s, t)), names),
            "kept": s in parents[t],
            "reason": str(reason),
            **_further(decisions.get((s, t)), inflow is not None, options),
        }
        for (s, t), reason in zip(pairs, _reasons(inference, pairs), strict=True)
    ]
    if recording.groups is not None:
        for row, pair in zip(rows, pairs, strict=True):
            row["prevalence"] = decisions[pair].prevalence if pair in decisions else np.nan
    limited = options.max_parents is not None or allowed.max_parents < len(names) - 1
    fixed = [[names[s], names[t], lag] for (s, t), lag in sorted(allowed.fixed_lags.items())]
    constraints = {
        "acyclic": allowed.acyclic or ("auto" if options.acyclic is None else False),
        "max_parents": allowed.max_parents if limited else None,
        "required": [[names[s], names[t]] for s, t in pairs if s in allowed.required[t]],
        **({"required_lags": fixed} if fixed else {}),
        "forbidden": [[names[s], names[t]] for s, t in pairs if (s, t) not in tests],
    }
    nulls = {(names[s], names[t]): test.null for (s, t), test in tests.items() if len(test.null)}
    profiles = {
        (names[s], names[t]): each.details.profile
        for (s, t), each in decisions.items()
        if each.details and each.details.profile is not None
    }
    shared = [(names[a], names[b], *values) for (a, b), values in undirected.items()]
    return Result(
        names,
        pd.DataFrame(rows),
        settings
        | constraints
        | sampling_of(recording)
        | _design(recording, settings.get("notes", ())),
        score,
        nulls,
        pd.DataFrame(shared, columns=UNDIRECTED),
        pd.Series(inflow, dtype=float),
        profiles,
        model,
    )


def _further(decision: EdgeDecision | None, detailed: bool, options: Options) -> dict[str, Any]:
    """A preset has only the published method's numbers."""
    if detailed:
        *numbers, _ = (decision and decision.details) or EdgeDetails()
        at_once = decision is not None and not decision.test.source.lag
        return {
            **dict(zip(EdgeDetails._fields, numbers, strict=False)),
            **({"transfer_entropy": np.nan} if at_once else {}),
            "mutual_information": decision.test.value if decision and at_once else np.nan,
            "possible": bool(decision and decision.possible),
        }
    return {} if options.preset else {"evidence": decision.test.value if decision else np.nan}


def _design(recording: Recording, notes: Sequence[str]) -> dict[str, Any]:
    """The settings of a mask, groups and nodes, and the `notes` with a sentence for each."""
    design: dict[str, Any] = {"notes": list(notes)}
    if recording.mask is not None:
        design["n_counted"] = count = int(recording.mask.sum())
        design["notes"].append(f"A mask chose the {count:,} samples whose futures counted.")
    if recording.groups is not None:
        design["n_groups"] = count = len(np.unique(recording.groups))
        design["notes"].append(
            f"Each edge also had to pass a t-test across {count} groups of trials, each of which "
            "was standardised on its own."
        )
    if recording.nodes:
        design["columns"] = [[recording.names[i] for i in own] for own in recording.members]
        design["notes"].append("A node of several columns was read as their principal components.")
    return design


def sampling_of(recording: Recording) -> dict[str, Any]:
    """The time between samples, where there is a time axis, and its unit, where that is known."""
    index = recording.index[recording.trial == 0]
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if index.dtype.kind in "mM":
        return {"time_step": pd.Series(index).diff().median().total_seconds(), "time_unit": "s"}
    if index.dtype.kind == "f" or (index.dtype.kind in "iu" and index.name is not None):
        return {"time_step": float(np.median(np.diff(index))), "time_unit": str(index.name or "")}
    return {}


def _columns(test: TestResult | None, names: Sequence[Hashable]) -> dict[str, Any]:
    return {
        "transfer_entropy": test.value if test else np.nan,
        "pvalue": min(test.pvalue, 1.0) if test else np.nan,
        "lag": test.source.lag if test else 0,
        "conditioned_on": tuple(names[parent.node] for parent in test.given) if test else (),
        "estimator": test.estimator.name if test else "none",
        "threshold": test.threshold if test else np.nan,
        "pvalue_is_bound": bool(test and test.stopped_early),
        "n_rows": test.n_rows if test else 0,
    }


def _reasons(inference: Inference, pairs: Sequence[Pair]) -> list[Reason]:
    parents, decisions, allowed = inference.parents, inference.decisions, inference.allowed
    graph = as_graph(parents)
    downstream = [nx.descendants(graph, node) if allowed.acyclic else () for node in graph]

    def reason(source: int, target: int) -> Reason:
        if source in allowed.required[target]:
            return Reason.REQUIRED
        if source not in allowed.optional[target]:
            return Reason.FORBIDDEN
        decision = decisions[source, target]
        if source in parents[target] and decision.weak:
            return Reason.WEAK
        passed = decision.counts if decision.details else decision.test.significant
        if source in parents[target]:
            return Reason.SIGNIFICANT if passed else Reason.RAISES_SCORE
        if np.isnan(decision.test.value):
            return Reason.TOO_FEW_ROWS
        if decision.rival:
            return _REASON_OF[decision.rival]
        if decision.counts and source in downstream[target]:
            return Reason.CYCLE
        if decision.counts and len(parents[target]) >= allowed.max_parents:
            return Reason.MAX_PARENTS
        if not decision.counts and decision.counts_alone and parents[target]:
            return Reason.EXPLAINED
        untested = np.isnan(decision.test.pvalue)
        return Reason.NO_GAIN if passed or decision.counts or untested else Reason.NOT_SIGNIFICANT

    return [reason(*pair) for pair in pairs]
