"""Transfer entropy between series that the user names, its test, and information storage."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from ..arrays import Floats
from ..embedding import Source, Term, require_rows
from ..embedding.delay import PAST, DelayEmbedding, Node
from ..engines import KSG
from ..engines.function import EstimatorFunction
from ..methods.common import choosers, delay_embedding, open_store, prepared
from ..methods.default.residuals import ResidualEmbedding
from ..methods.default.run import equations_for
from ..methods.regressed import RegressedEmbedding
from ..options import Auto, Options, PerNode, check_choice, check_count, keywords_of, per_node
from ..series import joined
from ..series.recording import Recording
from ..terms import TermStore
from ..testing.tails import CountedTail

_SURROGATES = 199


@dataclass(frozen=True, eq=False)
class Significance:
    """A transfer entropy in nats, its surrogates, and the share of them that reach it.

    The observed value counts as one more surrogate, so the p-value is never 0.
    """

    statistic: float
    pvalue: float
    null_distribution: Floats

    def __repr__(self) -> str:
        return (
            f"Significance(statistic={self.statistic:.4g}, pvalue={self.pvalue:.3g}, "
            f"null_distribution=<{len(self.null_distribution)} surrogates>)"
        )


def transfer_entropy(
    source: Any,
    target: Any,
    conditionals: Any = None,
    *,
    dimension: PerNode | Auto = 1,
    delay: PerNode = 1,
    horizon: int = 1,
    lag: int | None = None,
    k: int | Auto = "auto",
    theiler: int | Auto = "auto",
    estimator: str | EstimatorFunction = "ksg",
    engine: str = "jidt",
    period: float | None = None,
    mask: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> float:
    """What the past of `source` adds to the past of `target` about its future, in nats.

    Each argument is a series, a table of several with time down its rows, or a list of those for
    repeated trials. A source with several columns gives the collective transfer entropy, and
    `conditionals` the conditional one. Beside a target of one trial, a list means several series.
    Series and DataFrames must cover the same times. KSG estimates can fall below zero.

    `dimension` and `delay` are one number for all series, or a mapping with the keys "source",
    "target" and "conditionals". `lag` counts the samples from the source's newest value to the
    future one, and is `horizon` unless given. `learn_structure` describes the other options.

    With `dimension="auto"` the series are cleaned, and the target's past is chosen and regressed
    out, as in the default method of `learn_structure`. `k` then grows with the rows; else it is 4.

    `estimator` is "ksg", "ksg2", "gaussian", "discrete", or a function `f(source, future, given)`
    that takes three 2-D arrays of standardised rows and returns I(source; future | given) in nats.
    Several threads call it at once, unless `n_jobs=1`.
    """
    with _opened(source, target, conditionals, lag, mask, Options.among(locals())) as (store, term):
        return float(store.observed([term])[0][0])


_SHARED = [*keywords_of(transfer_entropy), "progress", "checkpoint", "executor"]


def significance(
    source: Any,
    target: Any,
    conditionals: Any = None,
    *,
    surrogates: str = "shift",
    n_surrogates: int = _SURROGATES,
    dimension: PerNode | Auto = "auto",
    lag: int | None = None,
    mask: Any = None,
    **options: Any,
) -> Significance:
    """Test a transfer entropy against surrogates of its source.

    It takes the options of `transfer_entropy`, and `progress`, `checkpoint` and `executor`. Here
    `dimension` is "auto" unless given, since one past value often hides a true link.

    Permutation and bootstrap surrogates suit only a source without autocorrelation. Few trials,
    cycles or rows may allow fewer shifts than `n_surrogates`, and then only those are drawn.
    """
    drawing = {"surrogates": surrogates, "n_surrogates": n_surrogates}
    chosen = Options.only([*_SHARED, *drawing], **options | drawing, dimension=dimension)
    with _opened(source, target, conditionals, lag, mask, chosen) as (store, term):
        value = float(store.observed([term])[0][0])
        term, count = store.countable(term, chosen.n_surrogates or _SURROGATES)
        store.draw({term: count})
        null = store.null(term)
    return Significance(value, CountedTail(null, count).probability(value), null)


def local_transfer_entropy(
    source: Any,
    target: Any,
    conditionals: Any = None,
    *,
    lag: int | None = None,
    mask: Any = None,
    **options: Any,
) -> pd.Series:
    """Each sample's own part of `transfer_entropy`, which is their mean; NaN without a row.

    It takes the options of `transfer_entropy`, and `progress`, `checkpoint` and `executor`. With
    several trials the index has two levels: the trial, from 0, and the time.
    """
    with _opened(source, target, conditionals, lag, mask, _shared(options)) as (store, term):
        recording = store.embedding.recording
        index = recording.index
        if recording.n_trials > 1:
            names = ["trial", index.name or "time"]
            index = pd.MultiIndex.from_arrays([recording.trial, index], names=names)
        return pd.Series(store.local(term), index=index, name="transfer_entropy")


def transfer_entropy_profile(
    source: Any,
    target: Any,
    conditionals: Any = None,
    *,
    over: str = "lag",
    values: Iterable[int] = range(1, 11),
    **options: Any,
) -> pd.Series:
    """`transfer_entropy` for each of the `values` of one option: "lag" or "dimension"."""
    check_choice("over", over, ("lag", "dimension"))
    if over in options:
        raise ValueError(f"{over} is what the profile varies; give values, or another over")
    index = pd.Index(list(values), name=over)
    found = [transfer_entropy(source, target, conditionals, **options, **{over: v}) for v in index]
    return pd.Series(found, index=index, name="transfer_entropy")


def active_information_storage(
    series: Any, *, lag: int | None = None, mask: Any = None, **options: Any
) -> float:
    """What the past of `series` tells of its own future, in nats (Lizier et al. 2012).

    It takes the options of `transfer_entropy`, and `progress`, `checkpoint` and `executor`. The
    columns of a table count as one system, and a list holds repeated trials.
    """
    with _opened_roles({"series": series}, lag, mask, _shared(options)) as (store, term):
        return float(store.observed([term])[0][0])


def _shared(options: dict[str, Any]) -> Options:
    return Options.only(_SHARED, **{"dimension": 1} | options)


def _opened(
    source: Any, target: Any, conditionals: Any, lag: int | None, mask: Any, options: Options
) -> AbstractContextManager[tuple[TermStore, Term]]:
    roles = {"source": source, "target": target}
    if conditionals is not None and not (isinstance(conditionals, list) and not conditionals):
        roles["conditionals"] = conditionals
    return _opened_roles(roles, lag, mask, options)


@contextmanager
def _opened_roles(
    roles: dict[str, Any], lag: int | None, mask: Any, options: Options
) -> Iterator[tuple[TermStore, Term]]:
    """A store, and its one term: from node 0 to node 1 given any other, or to itself if alone."""
    check_count("lag", lag)
    target = min(1, len(roles) - 1)
    recording, columns = joined(roles, discrete=options.discrete, mask=mask)
    named = replace(recording, names=list(columns))
    dimensions = per_node("dimension", options.dimension, named)
    delays = per_node("delay", options.delay, named)
    nodes = [
        Node(group, dimension or 1, delay or 1)
        for group, dimension, delay in zip(columns.values(), dimensions, delays, strict=True)
    ]
    first = Source(0, int(lag or options.horizon), PAST)
    reading = {"lags": [first.lag], "own_past": target > 0, "one_term": True}
    if not _is_chosen(options.dimension, named, target):
        recording = prepared(recording, options, drop_outliers=False)
        embedding = delay_embedding(recording, nodes, options, **reading)
    elif options.discrete:
        recording = prepared(recording, options, drop_outliers=False)
        own, each = nodes[target], choosers(recording, options)
        longest = max(each[column].symbol_dimension(own.delay) for column in own.columns)
        nodes[target] = own._replace(dimension=longest)
        embedding = delay_embedding(recording, nodes, options, **reading)
    else:
        embedding = _regressed(recording, nodes, options, first.lag, target)
    given = tuple(map(embedding.past, range(2, len(nodes))))
    term = Term(target, (first,), given, embedding.estimator)
    n_rows = len(embedding.times(target, term.given, 0))
    k, theiler = embedding.neighbours(target, n_rows)
    needed = 2 + max(k + 2 * theiler, sum(len(n.columns) * n.dimension for n in nodes))
    require_rows(embedding, target, n_rows, needed)
    with open_store(embedding, options) as store:
        yield store, term


def _is_chosen(dimension: PerNode | None, roles: Recording, target: int) -> bool:
    """Whether the target's past is left to the data. A role that a mapping omits has one value."""
    if isinstance(dimension, Mapping | pd.Series) and roles.names[target] not in dimension:
        return False
    return per_node("dimension", dimension, roles)[target] is None


def _regressed(
    recording: Recording, nodes: list[Node], options: Options, lag: int, target: int
) -> DelayEmbedding:
    """The default method's reading of the target's past."""
    delay = nodes[target].delay
    horizon = options.horizon if target else lag  # storage is what the past tells from `lag` on
    own = replace(
        options,
        dimension=None,
        delay=delay if delay > 1 else None,
        horizon=horizon,
        max_lag=horizon,
    )
    equations = equations_for(recording, own)
    series = equations.data.recording
    for note in series.notes[len(recording.notes) :]:
        warnings.warn(note, stacklevel=1)
    n_rows = len(equations.targets[nodes[target].columns[0]].rows)
    k, theiler = ResidualEmbedding(equations, KSG, range(0), own.k, own.theiler).neighbours(
        0, n_rows
    )
    own = replace(own, k=k, theiler=theiler)
    plain = delay_embedding(series, nodes, own, lags=[lag], own_past=target > 0, one_term=True)
    return RegressedEmbedding(
        **{field.name: getattr(plain, field.name) for field in fields(plain)}, equations=equations
    )
