"""Transfer entropy between series that the user names, and its test."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .arrays import Floats
from .embedding import Source, Term
from .embedding.delay import PAST, Node
from .method import delay_embedding, open_store, prepared
from .options import Auto, Options, PerNode, check_choice, check_count, per_node
from .read import LEFT_OUT, on_time_axis
from .scores.paper import empirical_pvalue
from .series import Recording, as_recording, as_table, left_out_note, trials_of
from .terms import TermStore

_SURROGATES = 199
_ESTIMATION = ("dimension", "delay", "horizon", "k", "theiler", "estimator", "period", "seed")
_RUNNING = ("engine", "n_jobs", "progress", "checkpoint", "executor")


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
    dimension: PerNode = 1,
    delay: PerNode = 1,
    horizon: int = 1,
    lag: int | None = None,
    k: int = 4,
    theiler: int | Auto = "auto",
    estimator: str = "ksg",
    engine: str = "jidt",
    period: float | None = None,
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
    """
    with _opened(source, target, conditionals, lag, Options.among(locals())) as (store, term):
        return float(store.observed([term])[0][0])


def significance(
    source: Any,
    target: Any,
    conditionals: Any = None,
    *,
    surrogates: str = "shift",
    n_surrogates: int = _SURROGATES,
    lag: int | None = None,
    **options: Any,
) -> Significance:
    """Test a transfer entropy against surrogates of its source.

    It takes the options of `transfer_entropy`, and `progress`, `checkpoint` and `executor`.
    Permutation and bootstrap surrogates suit only a source without autocorrelation.
    """
    drawing = {"surrogates": surrogates, "n_surrogates": n_surrogates}
    chosen = Options.only([*_ESTIMATION, *drawing, *_RUNNING], **options | drawing)
    with _opened(source, target, conditionals, lag, chosen) as (store, term):
        value = float(store.observed([term])[0][0])
        store.draw({term: chosen.n_surrogates or _SURROGATES})
        null = store.null(term)
    return Significance(value, empirical_pvalue(value, null, len(null)), null)


def local_transfer_entropy(
    source: Any, target: Any, conditionals: Any = None, *, lag: int | None = None, **options: Any
) -> pd.Series:
    """Each sample's own part of `transfer_entropy`, which is their mean; NaN without a row."""
    chosen = Options.only([*_ESTIMATION, *_RUNNING], **options)
    with _opened(source, target, conditionals, lag, chosen) as (store, term):
        index = store.embedding.recording.index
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


@contextmanager
def _opened(
    source: Any, target: Any, conditionals: Any, lag: int | None, options: Options
) -> Iterator[tuple[TermStore, Term]]:
    """A store, and its one term: from node 0 to node 1, given node 2 if there is one."""
    check_count("lag", lag)
    roles = {"source": source, "target": target}
    if conditionals is not None and not (isinstance(conditionals, list) and not conditionals):
        roles["conditionals"] = conditionals
    recording, columns = _joined(roles, discrete=options.estimator == "discrete")
    named = replace(recording, names=list(columns))
    dimensions = per_node("dimension", options.dimension, named)
    delays = per_node("delay", options.delay, named)
    nodes = [
        Node(group, dimension or 1, delay or 1)
        for group, dimension, delay in zip(columns.values(), dimensions, delays, strict=True)
    ]
    first = Source(0, int(lag or options.horizon), PAST)
    embedding = delay_embedding(prepared(recording, options), nodes, options, lags=[first.lag])
    term = Term(1, (first,), tuple(map(embedding.past, range(2, len(nodes)))), embedding.estimator)
    n_rows = len(embedding.times(1, term.given, 0))
    k, theiler = embedding.neighbours(1, n_rows)
    needed = 2 + max(k + 2 * theiler, sum(len(n.columns) * n.dimension for n in nodes))
    if n_rows < needed:
        raise ValueError(
            f"too few rows: of {len(recording.values)} samples, {n_rows} rows are left after "
            f"embedding and gaps, but {needed} are needed (k={k}, theiler={theiler}); "
            "give more data, or lower dimension, delay, lag, k or theiler"
        )
    with open_store(embedding, options) as store:
        yield store, term


def _joined(roles: dict[str, Any], discrete: bool) -> tuple[Recording, dict[str, tuple[int, ...]]]:
    """One recording of every series given, and the columns that each role has in it."""
    given = {role: trials_of(data) for role, data in roles.items()}
    n_trials = len(given["target"])
    if n_trials == 1:  # beside one trial, a list means several series
        trials = [[(role, part) for role, parts in given.items() for part in parts]]
    else:
        for role, series in given.items():
            if len(series) != n_trials:
                raise ValueError(f"{role} has {len(series)} trial(s), but target has {n_trials}")
        trials = [[(role, given[role][i]) for role in given] for i in range(n_trials)]
    tables = [_lined_up(trial) for trial in trials]
    parts = {
        role: as_recording([_named(table[role], role) for table in tables], discrete=discrete)
        for role in given
    }
    names = [name for part in parts.values() for name in part.names]
    values = np.hstack([part.values for part in parts.values()])
    columns = {role: tuple(map(names.index, part.names)) for role, part in parts.items()}
    return replace(parts["target"], names=names, values=values), columns


def _lined_up(trial: list[tuple[str, Any]]) -> dict[str, list[pd.DataFrame]]:
    """Each role's tables on one time axis. An array takes the index of a series as long as it."""
    indexes = {len(p): p.index for _, p in trial if isinstance(p, pd.Series | pd.DataFrame)}
    tables = defaultdict(list)
    for role, part in trial:
        table = as_table(part)
        if table.shape[1] > len(table):
            raise ValueError(f"{role} has more columns than rows; time must run down the rows")
        if len(table) in indexes and not isinstance(part, pd.Series | pd.DataFrame | dict):
            table = table.set_axis(indexes[len(table)])
        tables[role].append(timed := on_time_axis(table))
        for name in timed.attrs.get(LEFT_OUT, ()):
            if name in map(str, table.columns):
                warnings.warn(f"{role}: {left_out_note(name)}", stacklevel=1)
    for role, parts in tables.items():
        for part in parts:
            _check_times(role, part.index, tables["target"][0].index)
    return tables


def _check_times(role: str, times: pd.Index, target: pd.Index) -> None:
    if len(times) != len(target):
        raise ValueError(
            f"{role} has {len(times)} rows, but target has {len(target)}; time must run down "
            "the rows of both, equally far"
        )
    if times.dtype.kind == target.dtype.kind == "f" and len(times) > 1:
        same = np.abs(times - target).max() < np.diff(target).min() / 2
    else:
        same = times.equals(target) or (times == target).all()
    if not same:
        raise ValueError(
            f"{role} covers the times {times[0]} to {times[-1]}, but target {target[0]} to "
            f"{target[-1]}; line them up first, or pass arrays to pair the rows as they stand"
        )


def _named(parts: list[pd.DataFrame], role: str) -> pd.DataFrame:
    table = parts[0]
    if len(parts) > 1:
        table = pd.concat([p.set_axis(table.index) for p in parts], axis=1, ignore_index=True)
    names = [role] if table.shape[1] == 1 else [f"{role}[{name}]" for name in table.columns]
    return table.set_axis(pd.Index(names, dtype=object), axis=1)
