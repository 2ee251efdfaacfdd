"""Learn a network by transfer-entropy scores."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from ..engines import EstimatorFunction
from ..graphs.allowed import allowed_graphs
from ..methods import ScoringMethod, default, paper
from ..methods.experiments.coupling import FEWEST_TRIALS
from ..methods.regions import ByComponents
from ..options import Auto, Folder, Options, PerNode, check_choice
from ..result import Result
from ..series import Recording
from .bands import band_weights, with_band
from .report import result_of
from .stability import checked_runs, with_stability
from .trials import network_of


def learn_structure(
    data: Any,
    *,
    preset: str | None = None,
    score: str = "tee",
    alpha: float | None = None,
    acyclic: bool | Auto = "auto",
    allow_for: Sequence[str] | Auto = "auto",
    band: tuple[float, float] | None = None,
    search: str = "auto",
    max_lag: int | Auto = "auto",
    max_parents: int | None = None,
    required: Any = None,
    forbidden: Any = None,
    period: float | None = None,
    by: Any = None,
    mask: Any = None,
    groups: Any = None,
    nodes: Mapping[Any, Any] | None = None,
    stability: int = 0,
    engine: str = "jidt",
    estimator: str | EstimatorFunction = "auto",
    dimension: PerNode | Auto = "auto",
    delay: PerNode | Auto = "auto",
    horizon: int | Auto = "auto",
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
    """Find which column of `data` drives which.

    Args:
        data: An array or DataFrame with time down its rows, or a list of them for repeated
            trials. NaN is a gap.
        preset: None for the default method, or "paper" for that of Cliff, Prokopenko and Fitch
            (2018), which finds edges between independent systems.
        score: "tee" (a penalty from surrogates), "tea" (a chi-squared penalty) or "te" (none).
        alpha: The chance of any edge at all among independent series; 0.05 unless given. With
            the paper's preset it is the level of each parent set, and 0.01 unless given.
        acyclic: True keeps the best graph without cycles, and False allows feedback. "auto"
            means False, and with the paper's scores True.
        allow_for: The rival explanations that a link must beat: all of them, or a list from
            "trends", "cycles", "shifts", "mixing", "hidden" and "noise". With [] the test is of
            plain conditional transfer entropy.
        band: The lowest and highest frequency, in the unit of `Result.spectrum`. Each edge's value
            and interval are then the mean of its spectrum there. The data are not filtered.
        search: "exact", "greedy", or "auto" for exact where that is affordable.
        max_lag: The longest source lag to try, in samples; a quarter of a trial unless given.
        max_parents: The most parents that a node may have.
        required: Edges that the graph must have, as (source, target) pairs. An integer as a
            third item fixes the lag, and 0 directs a link within one sample.
        forbidden: Edges that it may not have.
        period: The length in samples of a cycle that all series share, such as a day.
        by: One or more columns that split a long table into trials, such as ["person", "day"].
        mask: True or False for each row: which futures count. Pasts may lie outside it. For
            trials, one such array for all or a list of them.
        groups: One label for each trial, such as its subject, or with `by` a column of them. An
            edge must then hold across the groups, and its `prevalence` is the share that show it.
        nodes: The columns of each node that has several, as in {"left": ["a", "b"]}. Any other
            column is a node of its own.
        stability: How many more runs to make, each without 30% of the samples. The edge tables
            then give the share of those runs in which each edge appears.
        engine: "jidt", "numba" or "numpy". All give the same result; "numba" is the quickest.
        estimator: "ksg", "ksg2", "gaussian", "discrete" or a function as in `transfer_entropy`.
            Unless given, regression and then KSG.
        dimension: The number of past values (the paper's κ): one for all nodes, a list, or a
            mapping by column name.
        delay: The samples between past values (τ), given in the same ways.
        horizon: The samples from the newest past value to the future one.
        k: KSG's number of neighbours.
        theiler: Rows this close in time are not neighbours.
        surrogates: "shift", "permutation" or "bootstrap".
        n_surrogates: The most surrogates to draw for one term.
        seed: Decides every random draw.
        axes: The axes of a three-dimensional array, such as "trial,time,node".
        n_jobs: The number of threads; every core unless given.
        progress: Whether to show a bar; unless given, in a terminal or a notebook.
        checkpoint: A folder that keeps finished terms, so that a rerun goes on from there.
        executor: A `concurrent.futures.Executor` or a Dask client to compute the terms on.

    Returns:
        The graph, its edges with their transfer entropy in nats, and every setting used.
    """
    options = Options.among(locals())
    n_runs = checked_runs(stability)
    method = method_for(options)
    recording = network_of(data, options, by, mask, groups, nodes)
    check_groups(recording, options)
    no_cycles = method is paper if options.acyclic is None else options.acyclic
    allowed = allowed_graphs(recording, required, forbidden, options.max_parents, no_cycles)
    if method is paper and (allowed.fixed_lags or options.allow_for):
        name = "allow_for" if options.allow_for else "a lag in required"
        raise ValueError(f"{name} needs the default method; leave out preset and score")
    weights = band_weights(band, recording, options)
    by_node = method if method is paper else ByComponents(method)
    result = result_of(by_node.infer(recording, options, allowed), recording, options)
    return with_stability(
        with_band(result, band, weights), n_runs, by_node, recording, options, allowed
    )


def check_groups(recording: Recording, options: Options) -> None:
    if recording.groups is None:
        return
    if options.preset or options.score != "tee":
        raise ValueError("groups needs the default method's test; leave out preset and score")
    if (count := recording.groups.max() + 1) < FEWEST_TRIALS:
        raise ValueError(
            f"groups names {count} group(s), too few to tell what holds across them; give "
            f"{FEWEST_TRIALS} or more, or leave out groups to pool the trials"
        )


def method_for(options: Options) -> ScoringMethod:
    """The default method serves the score "te" too, unless told how to estimate."""
    check_choice("preset", options.preset, ("paper",))
    told = (options.estimator, options.dimension, options.delay) != (None, None, None)
    if options.preset or options.score == "tea" or (options.score == "te" and told):
        return paper
    return default
