"""Results built by hand, so that showing and saving are tested apart from learning."""

import itertools

import numpy as np
import pandas as pd

from jidt_gds.result import Reason, Result

KEEPING = (Reason.SIGNIFICANT, Reason.REQUIRED, Reason.RAISES_SCORE)


def made_up_result(nodes=("a", "b", "c"), edges=(("a", "b"), ("b", "c")), reasons=(), **settings):
    """Return a result with `edges`; `reasons` maps further pairs to why they were decided."""
    rng = np.random.default_rng(0)
    reasons = dict.fromkeys(edges, Reason.SIGNIFICANT) | dict(reasons)
    rows, nulls = [], {}
    for pair in dict.fromkeys([*itertools.permutations(nodes, 2), *reasons]):
        reason = reasons.get(pair, Reason.NOT_SIGNIFICANT)
        weak = reason == Reason.NOT_SIGNIFICANT
        tested = reason not in (Reason.FORBIDDEN, Reason.TOO_FEW_ROWS)
        estimate = rng.uniform(-0.005, 0.009) if weak else rng.uniform(0.02, 0.2)
        if tested:
            nulls[pair] = rng.normal(0, 0.004, 30)
        rows.append(
            {
                "source": pair[0],
                "target": pair[1],
                "transfer_entropy": estimate if tested else np.nan,
                "pvalue": (0.6 - 50 * estimate if weak else 0.001) if tested else np.nan,
                "lag": 2,
                "conditioned_on": tuple(a for a, b in edges if b == pair[1] and a != pair[0]),
                "estimator": "ksg",
                "threshold": 0.0125 if tested else np.nan,
                "pvalue_is_bound": weak,
                "n_rows": 1990 if tested else 0,
                "kept": reason in KEEPING,
                "reason": str(reason),
            }
        )
    defaults = {"method": "te", "engine": "numba", "estimator": "ksg", "alpha": 0.05}
    defaults |= {"acyclic": True, "search": "exact", "n_samples": 2000, "unit": "nats", "notes": []}
    return Result(list(nodes), pd.DataFrame(rows), defaults | settings, 0.25, nulls)
