"""Optimal causation entropy (Sun, Taylor and Bollt 2015), by a test or by a fixed threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..embedding.delay import DelayEmbedding, Node
from ..engines import BINNED, KSG
from ..graphs import Pair, Parents, Space
from ..graphs.stepwise import Candidate, Stepwise
from ..model.offers import IN_TIME
from ..options import Options
from ..series.recording import Recording
from ..terms import TermStore
from ..testing import EdgeDecision, TestResult
from ..testing.sequential import Hypothesis, SurrogateTester
from . import Inference
from .common import (
    DEFAULT_ALPHA,
    check_rows,
    delay_embedding,
    given_embeddings,
    open_store,
    prepared,
    settings_of,
    surrogates_to_fit,
)
from .default.network import selected
from .default.run import completed, equations_for, inference_of, open_tester
from .default.score import PenalisedScore
from .order import NodeOrder

_NETRD_BINS = 40
_NATS_PER = {"nats": 1.0, "bits": float(np.log(2))}


def infer(recording: Recording, options: Options, allowed: Space) -> Inference:
    embedded = any(
        each not in (None, 1) for own in given_embeddings(recording, options) for each in own
    )
    if options.estimator or options.atol is not None or embedded:
        return _by_estimator(recording, options, allowed)
    order = NodeOrder(recording)
    options = replace(completed(options), dimension=None, delay=None)
    options, space = (
        replace(options, max_lag=options.max_lag or options.horizon),
        order.space(allowed),
    )
    options = replace(options, allow_for=IN_TIME)
    equations = equations_for(order.recording, options, self_links=True)
    with open_tester(equations, options, space) as tester:
        tester.test()
        network = selected(tester)
        parents = PenalisedScore(network, tester.n_rows).best(space, None)[0]
        found = inference_of(tester, network, parents, 0, options)
    own = _inference(parents, found.decisions, space, options, found.settings)
    return order.restored(found._replace(score=own.score, settings=own.settings), allowed)


def _inference(
    parents: list[Parents],
    decisions: Mapping[Pair, EdgeDecision],
    allowed: Space,
    options: Options,
    settings: dict[str, Any],
) -> Inference:
    total = np.nansum([each.test.value for (s, t), each in decisions.items() if s in parents[t]])
    own = {"score": None, "n_bins": options.n_bins, "atol": options.atol}
    return Inference(
        parents, decisions, float(total), allowed, {"method": "oce", **settings, **own}
    )


def _by_estimator(recording: Recording, options: Options, allowed: Space) -> Inference:
    """As published: one estimator, on a delay embedding of the series as they are."""
    options, unit = _completed(options, recording), "bits" if options.preset else "nats"
    embedding = _embedded(recording, options)
    with open_store(embedding, options) as store:
        search = _search(store, options, allowed, unit)
        parents = search.parents()
        tests = search.outcomes(allowed.pairs)
    decisions = {
        pair: EdgeDecision(test, test.significant, counts_alone=pair in search.pruned)
        for pair, test in tests.items()
    }
    settings = settings_of(embedding, options) | {"unit": unit}
    return _inference(parents, decisions, allowed, options, settings)


def _completed(options: Options, recording: Recording) -> Options:
    if options.estimator is BINNED:
        # A test given two parents has four axes, and so leaves a few samples in each cell.
        n_bins = _NETRD_BINS if options.preset else max(2, round(len(recording.values) ** 0.2))
        options = replace(options, n_bins=options.n_bins or n_bins, engine="numpy")
    if options.atol is None:
        alpha = options.alpha or DEFAULT_ALPHA
        options = replace(options, alpha=alpha, n_surrogates=surrogates_to_fit(options))
    return replace(options, estimator=options.estimator or KSG)


def _embedded(recording: Recording, options: Options) -> DelayEmbedding:
    recording = prepared(recording, options, drop_outliers=not options.preset)
    nodes = [
        Node((column,), dimension or 1, delay or 1)
        for column, (dimension, delay) in enumerate(given_embeddings(recording, options))
    ]
    lags = range(options.horizon, (options.max_lag or options.horizon) + 1)
    embedding = delay_embedding(recording, nodes, options, lags=lags, own_past=False)
    check_rows(embedding)
    return embedding


def _search(store: TermStore, options: Options, allowed: Space, unit: str) -> Stepwise[TestResult]:
    n_pairs, atol = len(allowed.pairs), options.atol
    tester = SurrogateTester(
        store, options.alpha or DEFAULT_ALPHA, n_pairs, options.n_surrogates or 0
    )

    def estimate(candidates: Sequence[Candidate[TestResult]]) -> list[TestResult]:
        return tester.estimates([*map(Hypothesis.of, candidates)])

    def test(candidates: Sequence[Candidate[TestResult]]) -> list[TestResult]:
        if atol is None:
            return tester([*map(Hypothesis.of, candidates)])
        return [
            TestResult(e.source, e.given, e.estimator, e.n_rows, e.value / _NATS_PER[unit], atol)
            for e in estimate(candidates)
        ]

    if atol is None:
        store.progress.expect(14 * n_pairs + 50 * len(allowed.optional))
    return Stepwise(allowed, test, estimate)
