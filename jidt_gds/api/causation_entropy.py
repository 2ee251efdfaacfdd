"""Learn a network by optimal causation entropy."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ..engines import BINNED, ESTIMATORS
from ..engines.function import EstimatorFunction
from ..graphs.allowed import allowed_graphs
from ..methods import causation_entropy
from ..methods.regions import ByComponents
from ..options import Auto, Folder, Options, PerNode, check_choice, check_count
from ..result import Result
from .report import result_of
from .trials import network_of

_NETRD_ATOL = 1e-6
_MAX_BINS = 10_000


def optimal_causation_entropy(
    data: Any,
    *,
    preset: str | None = None,
    alpha: float | None = None,
    atol: float | None = None,
    acyclic: bool = False,
    max_lag: int | Auto = "auto",
    max_parents: int | None = None,
    required: Any = None,
    forbidden: Any = None,
    period: float | None = None,
    by: Any = None,
    mask: Any = None,
    nodes: Mapping[Any, Any] | None = None,
    engine: str = "jidt",
    estimator: str | EstimatorFunction = "auto",
    n_bins: int | None = None,
    dimension: PerNode | Auto = 1,
    delay: PerNode | Auto = 1,
    horizon: int | Auto = 1,
    k: int | Auto = "auto",
    theiler: int | Auto = "auto",
    surrogates: str = "auto",
    n_surrogates: int | Auto = "auto",
    seed: int = 0,
    axes: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    checkpoint: Folder | None = None,
    executor: Executor | None = None,
) -> Result:
    """Find each column's parents as Sun, Taylor and Bollt (2015, doi:10.1137/140956166) do.

    The causation entropy of J on I given K is H(I at t+1 | K at t) - H(I at t+1 | K and J at t).
    For each node, the source with the most is added until none is left that counts; then each
    that adds nothing to the rest is removed. A node can be its own parent.

    Args:
        data: An array or DataFrame with time down its rows, or a list of them for repeated
            trials. NaN is a gap.
        preset: "netrd" for netrd's `OptimalCausationEntropy`: 40 bins, bits, and `atol=1e-6`.
            It finds many edges in pure noise.
        alpha: The chance of any edge at all in independent noise; 0.05 unless given.
        atol: A fixed threshold, in the result's unit, in place of the test against surrogates.
        acyclic: Only False: this method always allows feedback.
        max_lag: Each source enters at its best lag from `horizon` up to this. Unless it is given,
            only `horizon` is tried.
        max_parents: The most parents that a node may have, itself included.
        estimator: Unless given, the test of `learn_structure`. Else "ksg", "ksg2", "gaussian",
            "discrete", "binned" or a function as in `transfer_entropy`, on the series as they are.
        n_bins: The equal-width bins of each series; the fifth root of the samples unless given.
            Binned entropies are counted in NumPy, whatever the engine.
        dimension: The number of past values by which each source is read; "auto" is 1.
        delay: The samples between those values; "auto" is 1.

    The other options are those of `learn_structure`.

    Returns:
        A result whose `transfer_entropy` column holds causation entropies, in `result.unit`.
        `parents` maps each node to its parents, and `adjacency` is indexed [source, target].
    """
    arguments = dict(locals())
    if _is_binned(preset, estimator, n_bins):
        arguments["estimator"] = BINNED
    options = Options.among(arguments)
    options = _with_threshold(options, _NETRD_ATOL if preset and atol is None else atol)
    if options.acyclic:
        raise ValueError(
            "acyclic=True does not apply: optimal causation entropy always allows feedback; "
            "leave it out, or use learn_structure"
        )
    recording = network_of(data, options, by, mask, nodes=nodes)
    allowed = allowed_graphs(
        recording, required, forbidden, options.max_parents, acyclic=False, self_links=True
    )
    if allowed.fixed_lags:
        raise ValueError("a lag in required needs learn_structure; give (source, target) pairs")
    inference = ByComponents(causation_entropy).infer(recording, options, allowed)
    return result_of(inference, recording, options)


def _is_binned(preset: str | None, estimator: object, n_bins: int | None) -> bool:
    check_choice("preset", preset, ("netrd",))
    if not callable(estimator):
        check_choice("estimator", estimator, ("auto", *ESTIMATORS, "binned"))
    check_count("n_bins", n_bins, least=2)
    if (n_bins or 0) > _MAX_BINS:
        raise ValueError(f"n_bins={n_bins:,} is over the limit of {_MAX_BINS:,}; try 5")
    if (preset or n_bins) and estimator not in (None, "auto", "binned"):
        option = f"preset={preset!r}" if preset else f"n_bins={n_bins}"
        raise ValueError(f"{option} bins the data, unlike estimator={estimator!r}; leave one out")
    return bool(preset or n_bins or estimator == "binned")


def _with_threshold(options: Options, atol: float | None) -> Options:
    if atol is None:
        return options
    if not (isinstance(atol, Real) and 0 <= atol < np.inf):
        raise ValueError(f"atol={atol!r} must be a number, 0 or more, such as 1e-6")
    for name in ("alpha", "surrogates", "n_surrogates"):
        if (value := getattr(options, name)) is not None:
            raise ValueError(
                f'{name}={value!r} belongs to the test, which atol and preset="netrd" replace '
                'with a fixed threshold; leave it out, or use estimator="binned" alone'
            )
    return replace(options, atol=float(atol))
