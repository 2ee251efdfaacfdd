"""Learn a network by optimal causation entropy."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from .constraints import allowed_graphs
from .embedding.cleaning import without_wild_values
from .embedding.delay import Node
from .method import DEFAULT_ALPHA, Method, check_rows, delay_embedding, prepared, surrogate_count
from .options import ESTIMATORS, Auto, Folder, Options, PerNode, check_choice, check_count, per_node
from .report import reasons, result_of
from .result import Result
from .scores import Evidence
from .scores.testing import Question, Tester
from .search import Space
from .series import Recording, as_network
from .stepwise import Judge, Stepwise
from .terms.blas import one_blas_thread

_NETRD_BINS = 40
_NETRD_ATOL = 1e-6
_MAX_BINS = 10_000
_NATS_PER = {"nats": 1.0, "bits": float(np.log(2))}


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
    engine: str = "jidt",
    estimator: str = "auto",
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
        estimator: "ksg" (unless `n_bins` is given), "gaussian", "discrete" or "binned".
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
    binned = _is_binned(preset, estimator, n_bins)
    if binned:
        arguments["estimator"] = "discrete"
    options = Options.among(arguments)
    atol = _NETRD_ATOL if preset and atol is None else atol
    _check_threshold(options, atol)
    if acyclic:
        raise ValueError(
            "acyclic=True does not apply: optimal causation entropy always allows feedback; "
            "leave it out, or use learn_structure"
        )
    recording = as_network(data, discrete=estimator == "discrete", axes=axes)
    space = allowed_graphs(recording, required, forbidden, max_parents, False, self_links=True)
    if binned:
        n_bins = int(n_bins or (_NETRD_BINS if preset else _default_bins(recording)))
    method = _method(recording, options, n_bins)
    return _learn(method, space, n_bins, None if atol is None else float(atol))


def _is_binned(preset: str | None, estimator: str | None, n_bins: int | None) -> bool:
    check_choice("preset", preset, ("netrd",))
    check_choice("estimator", estimator, ("auto", *ESTIMATORS, "binned"))
    check_count("n_bins", n_bins, least=2)
    if (n_bins or 0) > _MAX_BINS:
        raise ValueError(f"n_bins={n_bins:,} is over the limit of {_MAX_BINS:,}; try 5")
    if (preset or n_bins) and estimator in ESTIMATORS:
        option = f"preset={preset!r}" if preset else f"n_bins={n_bins}"
        raise ValueError(f"{option} bins the data, unlike estimator={estimator!r}; leave one out")
    return bool(preset or n_bins or estimator == "binned")


def _check_threshold(options: Options, atol: float | None) -> None:
    if atol is None:
        return
    if not (isinstance(atol, Real) and 0 <= atol < np.inf):
        raise ValueError(f"atol={atol!r} must be a number, 0 or more, such as 1e-6")
    for name in ("alpha", "surrogates", "n_surrogates"):
        if (value := getattr(options, name)) is not None:
            raise ValueError(
                f'{name}={value!r} belongs to the test, which atol and preset="netrd" replace '
                'with a fixed threshold; leave it out, or use estimator="binned" alone'
            )


def _default_bins(recording: Recording) -> int:
    """A test given two parents has four axes, and so leaves a few samples in each cell."""
    return max(2, round(len(recording.values) ** 0.2))


def _binned(recording: Recording, n_bins: int) -> Recording:
    """Number each value's bin. Bins are equally wide, and closed on the right."""
    codes = [
        np.searchsorted(np.linspace(np.nanmin(series), np.nanmax(series), n_bins + 1)[1:], series)
        for series in recording.values.T
    ]
    return recording.with_values(np.where(np.isnan(recording.values), np.nan, np.array(codes).T))


def _method(recording: Recording, options: Options, n_bins: int | None) -> Method:
    options, notes = replace(options, estimator=options.estimator or "ksg"), list[str]()
    alpha = options.alpha or DEFAULT_ALPHA
    n_surrogates = surrogate_count(replace(options, preset=None), alpha, notes)
    if not options.preset and (n_bins or options.estimator != "discrete"):
        recording, notes = without_wild_values(recording)
    with one_blas_thread():
        # Only to take out a cycle are data that will be binned treated as continuous.
        continuous = replace(options, estimator="ksg") if n_bins and options.period else options
        recording = prepared(recording, continuous)
    if n_bins:
        recording, options = _binned(recording, n_bins), replace(options, engine="numpy")
    for name in ("horizon", "max_lag"):
        per_node(name, getattr(options, name), recording)
    dimensions = per_node("dimension", options.dimension, recording)
    delays = per_node("delay", options.delay, recording)
    nodes = [Node((i,), dimensions[i] or 1, delays[i] or 1) for i in range(len(dimensions))]
    lags = range(options.horizon, (options.max_lag or options.horizon) + 1)
    embedding = delay_embedding(recording, nodes, options, lags=lags, own_past=False)
    check_rows(embedding)
    return Method(embedding, options, alpha, n_surrogates, notes)


def _learn(method: Method, space: Space, n_bins: int | None, atol: float | None) -> Result:
    names, unit = method.embedding.recording.names, "bits" if method.options.preset else "nats"
    pairs = [(s, t) for s, t in product(range(len(names)), repeat=2)]
    tested = [(s, t) for s, t in pairs if s in space.sources(t)]
    with method.store() as store:
        tester = Tester(store, method.alpha, len(tested), method.n_surrogates)
        if atol is None:
            store.progress.expect(14 * len(tested) + 50 * len(names))
        test = tester if atol is None else _above(atol, unit, tester.estimates)
        search = Stepwise(space, tester.estimates, test)
        parents = search.parents()
        findings = search.findings(tested)
    settings = {
        "method": "oce",
        "acyclic": False,
        "max_parents": space.max_parents,
        "required": [[names[s], names[t]] for s, t in pairs if s in space.required[t]],
        "forbidden": [[names[s], names[t]] for s, t in pairs if (s, t) not in findings],
        **method.settings(),
        **({"estimator": "binned"} if n_bins else {}),
        **({} if atol is None else {"alpha": None, "surrogates": None, "n_surrogates": 0}),
        "score": None,
        "n_bins": n_bins,
        "atol": atol,
        "unit": unit,
    }
    evidence = {
        pair: replace(finding.evidence, estimator=settings["estimator"])
        for pair, finding in findings.items()
    }
    total = np.nansum([each.value for (s, t), each in evidence.items() if s in parents[t]])
    why = reasons(pairs, findings, parents, space)
    return result_of(names, parents, why, evidence, settings, float(total))


def _above(atol: float, unit: str, estimate: Judge) -> Judge:
    """A judge by which a source counts if its value, in `unit`, exceeds `atol`."""

    def judge(questions: Sequence[Question]) -> list[Evidence]:
        return [
            Evidence(e.source, e.given, e.estimator, e.n_rows, e.value / _NATS_PER[unit], atol)
            for e in estimate(questions)
        ]

    return judge
