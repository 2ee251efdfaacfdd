"""Learn a network by transfer-entropy scores."""

from concurrent.futures import Executor
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from .constraints import allowed_graphs, check_exact, exact_is_affordable
from .method import is_default, method_for
from .options import Auto, Folder, Options, PerNode, check_choice, check_count
from .report import reasons, result_of
from .result import Result
from .scores.default import DefaultScore
from .scores.paper import MAX_ORDERED_PARENTS
from .search import Family, Space, exact_search, greedy_search
from .series import Recording, as_network

_LEFT_OUT = 0.3
"""The share of the samples, in one stretch, that each run for `stability` goes without."""
_MAX_STABILITY = 1_000


def learn_structure(
    data: Any,
    *,
    preset: str | None = None,
    score: str = "tee",
    alpha: float | None = None,
    acyclic: bool = True,
    search: str = "auto",
    max_lag: int | Auto = "auto",
    max_parents: int | None = None,
    required: Any = None,
    forbidden: Any = None,
    period: float | None = None,
    stability: int = 0,
    engine: str = "jidt",
    estimator: str = "auto",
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
        acyclic: False allows feedback.
        search: "exact", "greedy", or "auto" for exact where that is affordable.
        max_lag: The longest source lag to try, in samples.
        max_parents: The most parents that a node may have.
        required: Edges that the graph must have, as (source, target) pairs.
        forbidden: Edges that it may not have.
        period: The length in samples of a cycle that all series share, such as a day.
        stability: How many more runs to make, each without 30% of the samples. The edge tables
            then give the share of those runs in which each edge appears.
        engine: "jidt", "numba" or "numpy". All give the same result; "numba" is the quickest.
        estimator: "ksg", "gaussian" or "discrete". The default method tries the first two.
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
    check_choice("search", search, ("auto", "exact", "greedy"))
    check_count("stability", stability, least=0)
    search, stability = search or "auto", int(stability or 0)
    if stability > _MAX_STABILITY:
        raise ValueError(f"stability={stability} is over the limit of {_MAX_STABILITY}; try 20")
    recording = as_network(data, discrete=estimator == "discrete", axes=axes)
    space = allowed_graphs(recording, required, forbidden, max_parents, acyclic)
    if search == "exact":
        check_exact(space, screened=is_default(options) and options.score == "tee")
    result = _learn(recording, options, space, search)
    if not stability:
        return result
    kept = [
        _kept_in_part(recording, options, space, search, i, stability) for i in range(stability)
    ]
    return replace(
        result,
        candidates=result.candidates.assign(stability=np.mean(kept, axis=0)),
        settings={**result.settings, "stability": stability},
    )


def _learn(recording: Recording, options: Options, allowed: Space, search: str) -> Result:
    method, names = method_for(recording, options), recording.names
    pairs = list(permutations(range(len(names)), 2))
    tested = [(s, t) for s, t in pairs if s in allowed.sources(t)]
    with method.store() as store:
        score = method.score(store, allowed)
        space, hints = allowed, list[tuple[int, int]]()
        if isinstance(score, DefaultScore):
            space = score.screened()
            hints = score.hints(space)
        elif method.options.estimator == "ksg":
            space = allowed = replace(
                space, max_parents=min(space.max_parents, MAX_ORDERED_PARENTS)
            )
        if search == "auto":
            search = "exact" if exact_is_affordable(space) else "greedy"
        if search == "exact":
            check_exact(space, screened=False)
            parents = exact_search(score, space)
        else:
            parents = greedy_search(score, space, hints)
        total = sum(score.values([Family(*family) for family in enumerate(parents)]))
        findings = dict(zip(tested, score.findings(parents, tested), strict=True))
    settings = {
        "method": "te",
        "acyclic": allowed.acyclic,
        "search": search,
        "max_parents": allowed.max_parents,
        "required": [[names[s], names[t]] for s, t in pairs if s in allowed.required[t]],
        "forbidden": [[names[s], names[t]] for s, t in pairs if (s, t) not in findings],
        **method.settings(),
    }
    why = reasons(pairs, findings, parents, allowed)
    evidence = {pair: finding.evidence for pair, finding in findings.items()}
    return result_of(names, parents, why, evidence, settings, total)


def _kept_in_part(
    recording: Recording, options: Options, space: Space, search: str, run: int, n_runs: int
) -> np.ndarray:
    """Which candidates are kept without one stretch of the samples; the runs' go round evenly."""
    n_samples, values = len(recording.values), recording.values.copy()
    values[(n_samples * run // n_runs + np.arange(int(_LEFT_OUT * n_samples))) % n_samples] = np.nan
    empty = ~(np.fmax.reduce(values) > np.fmin.reduce(values))
    values[:, empty] = recording.values[:, empty]  # it meets no row of the others there
    if options.checkpoint is not None:
        folder = Path(options.checkpoint) / f"stability-{run + 1}-of-{n_runs}"
        options = replace(options, checkpoint=folder)
    try:
        result = _learn(recording.with_values(values), options, space, search)
    except ValueError as error:
        raise ValueError(f"in a run for stability, on 70% of the samples: {error}") from error
    return result.candidates.kept.to_numpy()
