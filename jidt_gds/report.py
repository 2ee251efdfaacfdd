"""Put the evidence for every pair, and why it was kept or dropped, into a result."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from .result import Reason, Result
from .scores import Evidence, Finding
from .search import Parents, Space, as_graph

Pair = tuple[int, int]


def reasons(
    pairs: Sequence[Pair], findings: Mapping[Pair, Finding], parents: list[Parents], space: Space
) -> dict[Pair, Reason]:
    """Why each (source, target) is in the graph of `parents`, or is not."""
    graph = as_graph(parents)
    downstream = [nx.descendants(graph, node) if space.acyclic else () for node in graph]

    def reason(source: int, target: int) -> Reason:
        if source in space.required[target]:
            return Reason.REQUIRED
        if source not in space.optional[target]:
            return Reason.FORBIDDEN
        finding = findings[source, target]
        if source in parents[target]:
            return Reason.SIGNIFICANT if finding.evidence.significant else Reason.RAISES_SCORE
        if np.isnan(finding.evidence.value):
            return Reason.TOO_FEW_ROWS
        if finding.counts and source in downstream[target]:
            return Reason.CYCLE
        if finding.counts and len(parents[target]) >= space.max_parents:
            return Reason.MAX_PARENTS
        if not finding.counts and finding.counts_alone and parents[target]:
            return Reason.EXPLAINED
        untested = np.isnan(finding.evidence.pvalue)
        passed = finding.counts or finding.evidence.significant
        return Reason.NO_GAIN if passed or untested else Reason.NOT_SIGNIFICANT

    return {pair: reason(*pair) for pair in pairs}


def result_of(
    names: list[Hashable],
    parents: Sequence[Parents],
    why: Mapping[Pair, Reason],
    evidence: Mapping[Pair, Evidence],
    settings: dict[str, Any],
    score: float,
) -> Result:
    """A result with one candidate for each pair in `why`. A forbidden pair has no evidence."""
    rows = []
    for (source, target), reason in why.items():
        found = evidence.get((source, target))
        rows.append(
            {
                "source": names[source],
                "target": names[target],
                "transfer_entropy": found.value if found else np.nan,
                "pvalue": found.pvalue if found else np.nan,
                "lag": found.source.lag if found else 0,
                "conditioned_on": tuple(names[p.node] for p in found.given) if found else (),
                "estimator": found.estimator if found else "none",
                "threshold": found.threshold if found else np.nan,
                "pvalue_is_bound": bool(found and found.stopped_early),
                "n_rows": found.n_rows if found else 0,
                "kept": source in parents[target],
                "reason": str(reason),
            }
        )
    nulls = {
        (names[source], names[target]): found.null
        for (source, target), found in evidence.items()
        if len(found.null)
    }
    return Result(
        nodes=names,
        candidates=pd.DataFrame(rows),
        settings=settings,
        score=score,
        null_distributions=nulls,
    )
