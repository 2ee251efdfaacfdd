"""What the default method and causation entropy share: the preparation, the test and the report."""

from collections.abc import Container, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

import numpy as np

from ..embedding import Embedding
from ..embedding.blocks import Block, delay_blocks
from ..embedding.choice import Chooser
from ..embedding.delay import SAMPLE, Node
from ..engines import KSG
from ..graphs import Pair, Parents
from ..options import Options
from ..prediction.cleaning import Cleaned
from ..prediction.clock import Clock, find_clock
from ..prediction.constants import CONSTANTS
from ..prediction.neighbours import ResidualEmbedding
from ..prediction.predictor import Predictor, Reading
from ..prediction.report import Reporter, given_by
from ..prediction.scores import Link
from ..prediction.tester import EdgeTester
from ..series.preparation import origin_of, without_period
from ..series.recording import Recording, z_scores
from ..terms.blas import limit_from_this_thread, one_blas_thread
from ..testing import EdgeDecision
from .common import (
    DEFAULT_ALPHA,
    check_rows,
    choosers,
    delay_embedding,
    given_embeddings,
    n_threads,
    open_store,
    settings_of,
    surrogates_to_fit,
)
from .experiments.levelling import levelled, restored

_ROWS_FOR_THREADS, _VALUES_FOR_THREADS = 3_000, 40_000
"""With fewer of both, regressions side by side would only wait for one another."""


def completed(options: Options) -> Options:
    alpha = options.alpha or DEFAULT_ALPHA
    return replace(options, alpha=alpha, n_surrogates=surrogates_to_fit(options))


def predictor_for(recording: Recording, options: Options, self_links: bool = False) -> Predictor:
    """Clean the series, find their clock, and say how they are to be read."""
    given, horizon = given_embeddings(recording, options), options.horizon
    recording = replace(recording, origin=origin_of(recording))
    with one_blas_thread():
        if options.discrete:
            data = Cleaned.untouched(z_scores(recording.values))
            clock = Clock.none(recording.values)
        else:
            data, spent = levelled(recording)
            values = without_period(recording.with_values(data.values), options.period).values
            recording = recording.with_values(values := z_scores(values))
            values, clock = restored(values, find_clock(recording), spent, recording.counted.mean())
            data, recording = data._replace(values=values), recording.with_values(values)
        embeddings = [
            _own_blocks(chooser, horizon, *each)
            for chooser, each in zip(choosers(recording, options), given, strict=True)
        ]
        quarter = int(np.median(np.bincount(recording.trial))) // 4
        max_lag = options.max_lag or horizon - 1 + max(1, min(quarter, CONSTANTS.longest_lag))
        notes = [*recording.notes, *data.notes]
        reading = Reading(horizon, max_lag, embeddings, self_links, options.seed)
        return Predictor(replace(recording, notes=notes), data, clock, reading)


def _own_blocks(
    chooser: Chooser, horizon: int, dimension: int | None, delay: int | None
) -> tuple[Block, ...] | None:
    if dimension is None and delay is None:
        return None
    delay = delay or chooser.delay()
    return delay_blocks(horizon, dimension or chooser.dimension(delay), delay)


@contextmanager
def open_tester(predictor: Predictor, options: Options, n_pairs: int) -> Iterator[EdgeTester]:
    values = predictor.values
    small = len(values) < _ROWS_FOR_THREADS and values.size < _VALUES_FOR_THREADS
    in_turn = small and not options.estimator
    assert options.alpha
    assert options.n_surrogates
    pool = ThreadPoolExecutor(
        1 if in_turn else n_threads(options), initializer=limit_from_this_thread
    )
    try:
        with one_blas_thread():
            list(pool.map(predictor.own_past, range(len(predictor.recording.names))))
            check_rows(embedding := _embedding(predictor, options))
            with open_store(embedding, options, in_turn) as store:
                store.progress.expect(CONSTANTS.short_lags * n_pairs)
                how = options.estimator, options.alpha, n_pairs, options.n_surrogates
                yield EdgeTester(predictor, store, *how, pool.map)
    finally:
        pool.shutdown(cancel_futures=True)
        predictor.forget()


def _embedding(predictor: Predictor, options: Options) -> Embedding:
    """What the engines estimate on. Asked for by name, they try every lag up to `max_lag`."""
    horizon, max_lag = predictor.reading[:2]
    short = min(max_lag, horizon + CONSTANTS.short_lags - 1)
    lags = range(horizon, 1 + ((options.estimator and options.max_lag) or short))
    if not options.discrete:
        estimator = options.estimator or KSG
        return ResidualEmbedding(predictor, estimator, lags, options.k, options.theiler)
    recording, nodes = predictor.recording, []
    given = given_embeddings(recording, options)
    for column, chooser in enumerate(choosers(recording, options)):
        dimension, delay = given[column][0], given[column][1] or 1
        nodes.append(Node((column,), dimension or chooser.symbol_dimension(delay), delay))
    return delay_embedding(recording, nodes, options, lags=lags, basis=SAMPLE)


def reported(
    tester: EdgeTester,
    options: Options,
    links: Mapping[Pair, Link],
    parents: list[Parents],
    doubted: Container[Pair] = (),
) -> tuple[dict[Pair, EdgeDecision], list[float]]:
    """Each pair's numbers, and each node's transfer entropy from all its parents together."""

    def of_target(group: tuple[int, list[Pair]]) -> tuple[dict[Pair, EdgeDecision], float]:
        target, pairs = group
        report, decisions = Reporter(tester, options.n_surrogates or 0, options.max_lag), {}
        for pair in sorted(pairs, key=lambda pair: links[pair].given):  # to share regressions
            test, details = report(target, links[pair], pair in doubted)
            decisions[pair] = EdgeDecision(test, links[pair].significant, False, details)
        given = given_by(links, target, parents[target])
        own = tuple(parent for parent in given if parent.node == target)
        return decisions, report.information(target, own, given).value if given != own else 0.0

    by_target = groupby(sorted(links, key=lambda pair: pair[::-1]), key=lambda pair: pair[1])
    groups = [(target, list(pairs)) for target, pairs in by_target]
    run = map if options.discrete else tester.run  # that asks the store, which is not for threads
    decisions, inflow = {}, [0.0] * len(parents)
    for (target, _), (own, total) in zip(groups, run(of_target, groups), strict=True):
        decisions.update(own)
        inflow[target] = total
    return decisions, inflow


def settings_from(tester: EdgeTester, options: Options) -> dict[str, Any]:
    settings = settings_of(tester.store.embedding, options)
    if (share := tester.predictor.shares.min()) < 1:
        settings["notes"].append(
            f"To bound memory, evenly spread stretches were used: {share:.0%} of the rows or more. "
            "n_rows counts them."
        )
    return {
        **settings,
        "taken_out": tester.predictor.clock.names,
        "constants": asdict(CONSTANTS),
    }
