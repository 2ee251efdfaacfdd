"""Put the edges of a graph through several estimators and engines."""

import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..embedding import Source, Term, require_rows
from ..embedding.choice import theiler_window
from ..embedding.delay import PAST, DelayEmbedding
from ..engines import ENGINES, Estimator, EstimatorFunction
from ..graphs import Pair
from ..graphs.allowed import lags_apart
from ..graphs.conversion import as_digraph
from ..graphs.labels import printable
from ..methods.common import open_store
from ..methods.paper.embedding import embedded
from ..options import Auto, Options, PerNode, check_choice, check_count
from ..series import Recording, warn_of_left_out
from ..testing.tails import CountedTail
from .trials import network_of

_COLUMNS = "source target estimator engine transfer_entropy pvalue seconds lag surrogates"


def compare_estimators(
    data: Any,
    graph: Any,
    *,
    estimators: Sequence[str | EstimatorFunction] | Mapping[str, Any] = ("ksg", "gaussian"),
    engines: Sequence[str] = ENGINES,
    surrogates: str = "auto",
    n_surrogates: int = 19,
    dimension: PerNode | Auto = "auto",
    delay: PerNode | Auto = "auto",
    k: int | Auto = "auto",
    theiler: int | Auto = "auto",
    period: float | None = None,
    by: Any = None,
    mask: Any = None,
    seed: int = 0,
    axes: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Estimate and test each edge, at its lag and given its target's other parents.

    No model is fitted. All estimators get the same standardised delay embedding, and all engines
    the same surrogates. The engine "jidt" is JIDT's conditional transfer entropy calculator.

    Args:
        data: As for `learn_structure`.
        graph: A result, a DiGraph, or a list of (source, target) or (source, target, lag). An edge
            without a lag has lag 1.
        estimators: Any of "ksg", "ksg2", "gaussian", "discrete" and functions as in
            `transfer_entropy`; or a mapping from your names to those.
        engines: Any of "jidt", "numba" and "numpy". A function runs once, as the engine "python".
        surrogates: Unless given, JIDT's permutations where they are valid: for one past value of
            a source without memory, in one trial. Otherwise shifts, which keep its memory.
        n_surrogates: For each row; 19 can give p = 0.05, and 0 leaves the test out.

    The other options are those of `learn_structure`.

    Returns:
        A row for each edge, estimator and engine: `source`, `target`, `estimator`, `engine`,
        `transfer_entropy` in nats, its uncorrected `pvalue`, the `seconds` for both, the `lag`,
        and the kind of `surrogates`.
    """
    check_count("n_surrogates", n_surrogates, least=0)
    named, engines = _named(estimators), [engines] if isinstance(engines, str) else list(engines)
    for engine in engines or [""]:
        check_choice("engines", engine or "", ENGINES)
    options = Options.among(locals() | {"n_surrogates": n_surrogates or None})
    options = replace(options, estimator=_leading(list(named.values())))
    recording = network_of(data, options, by, mask)
    warn_of_left_out(recording)
    lags, names, rows = _lags(graph, recording), recording.names, []
    whole = embedded(recording, options)
    for (source, target), lag in lags.items():
        given = [Source(s, max(each, 1), PAST) for (s, t), each in lags.items() if t == target]
        given = [each for each in given if each.node != source]
        nodes, is_white = list(whole.nodes), _is_white(whole.recording, source)
        if is_white and options.dimension is None:
            nodes[source] = nodes[source]._replace(dimension=1)
        embedding = replace(whole, nodes=nodes, lags=[max([1, lag, *(g.lag for g in given)])])
        is_free = nodes[source].dimension == recording.n_trials == 1 and not options.period
        kind = options.surrogates or ("permutation" if is_white and is_free else "shift")
        if not lag:
            pair = f"{printable(names[source])} -> {printable(names[target])}"
            warnings.warn(f"{pair} has lag 0, and so no transfer entropy.", stacklevel=2)
        for name, estimator, engine in _runs(named, engines):
            term = Term(target, (Source(source, lag, PAST),), tuple(given), estimator)
            own = replace(options, surrogates=kind, engine=engine.replace("python", "numpy"))
            numbers = _tested(embedding, term, own) if lag else [np.nan] * 3
            drawn = kind if lag and n_surrogates else "none"
            rows.append((names[source], names[target], name, engine, *numbers, lag, drawn))
    return pd.DataFrame(rows, columns=_COLUMNS.split())


def _named(estimators: Any) -> dict[str, Estimator]:
    single = isinstance(estimators, str) or callable(estimators)
    given = [estimators] if single else estimators
    chosen = [
        Options.of(estimator=each).estimator
        for each in (given.values() if isinstance(given, Mapping) else given)
    ]
    found = [each for each in chosen if each is not None]
    if not found or len(found) < len(chosen):
        raise ValueError('estimators must name one or more, such as ["ksg", my_function]')
    names = list(given) if isinstance(given, Mapping) else [each.name for each in found]
    if len(set(names)) < len(names):
        raise ValueError(f'estimators share a name, {names}; give them as {{"name": estimator}}')
    return dict(zip(names, found, strict=True))


def _leading(estimators: list[Estimator]) -> Estimator | None:
    """The one that decides how the series are read. None stands for KSG, with its window."""
    symbolic = {each.discrete for each in estimators if each.function is None}
    if len(symbolic) > 1:
        raise ValueError('"discrete" reads symbols, and the others numbers; compare it apart')
    return next((each for each in estimators if each.discrete), None)


def _lags(graph: Any, recording: Recording) -> dict[Pair, int]:
    """Self-links are left out, since a target's own past is always given."""
    edges, fixed = lags_apart(graph, recording, "graph")
    lags = {}
    for source, target, lag in as_digraph(edges, "graph", recording.names).edges(data="lag"):
        pair = recording.node(source, "graph"), recording.node(target, "graph")
        if not (
            lag is None or (isinstance(lag, Integral) and 0 <= int(lag) < len(recording.values))
        ):
            raise ValueError(f"graph gives {source!r} -> {target!r} lag {lag!r}; count in samples")
        if source != target:
            lags[pair] = fixed.get(pair, 1 if lag is None else int(lag))
    return lags


def _is_white(recording: Recording, node: int) -> bool:
    series = recording.values[:, [node]]
    return not theiler_window(recording.with_values(series - np.nanmean(series)), 0)


def _runs(
    estimators: dict[str, Estimator], engines: list[str]
) -> Iterator[tuple[str, Estimator, str]]:
    for name, estimator in estimators.items():
        for engine in ["python"] if estimator.function else engines:
            yield name, estimator, engine


def _tested(embedding: DelayEmbedding, term: Term, options: Options) -> list[float]:
    """The estimate, its p-value and their time, which leaves out starting Java or compiling."""
    embedding, source = replace(embedding, estimator=term.estimator), term.sources[0]
    n_rows = len(embedding.times(term.target, term.given, source.node))
    width = sum(map(embedding.width, (source, embedding.past(term.target), *term.given)))
    require_rows(
        embedding, term.target, n_rows, 2 + max(embedding.k + 2 * embedding.theiler, width)
    )
    if not term.estimator.function:
        term.estimator.warm_up(options.engine)
    with open_store(embedding, options) as store:
        start, pvalue = time.perf_counter(), np.nan
        value = float(store.observed([term])[0][0])
        if options.n_surrogates:
            term, count = store.countable(term, options.n_surrogates)
            store.draw({term: count})
            pvalue = CountedTail(store.null(term), count).probability(value)
        return [value, pvalue, time.perf_counter() - start]
