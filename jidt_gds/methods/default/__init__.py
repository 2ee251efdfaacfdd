"""The default method, which docs/method.md describes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...embedding import require_rows
from ...graphs import Pair, Parents, Space, families_of
from ...graphs.search import best_graph, check_exact
from ...options import Options
from ...prediction.predictor import Predictor
from ...prediction.tester import EdgeTester
from ...series.recording import Recording
from ...testing import EdgeDecision
from ...testing.sequential import Hypothesis
from .. import Inference
from ..order import NodeOrder
from ..predictive import completed, open_tester, predictor_for, reported, settings_from
from .edges import Edges, find_edges
from .ranking import ranking
from .score import PenalisedScore, UnpenalisedScore


def infer(
    recording: Recording,
    options: Options,
    allowed: Space,
    prepare: Callable[[Recording, Options], Predictor] = predictor_for,
) -> Inference:
    if options.search == "exact":
        check_exact(allowed, screened=options.score == "tee")
    order = NodeOrder(recording)
    options, space = _completed(order.options(options)), order.space(allowed)
    predictor = prepare(order.recording, options)
    with open_tester(predictor, options, len(space.pairs)) as tester:
        score: PenalisedScore | UnpenalisedScore
        if options.score == "tee":
            score = PenalisedScore(edges := _edges(tester, options, space))
            parents, search = score.best(space, options.search)
        else:
            score = UnpenalisedScore(tester, space.pairs)
            parents, search = best_graph(score, space, options.search)
            edges = Edges(dict(score.links(parents)), parents)
        decisions, inflow = reported(tester, options, edges.links, parents, edges.objections)
        decisions = _explained(decisions, edges, tester)
        total = sum(score.bounds(families_of(parents)))
        settings = {"method": "te", "search": search, **settings_from(tester, options)}
    inference = Inference(parents, decisions, total, space, settings, inflow, edges.undirected)
    return order.restored(inference, allowed)


def score_graph(recording: Recording, options: Options, parents: list[Parents]) -> float:
    order, every = NodeOrder(recording), Space.unconstrained(len(parents), acyclic=False)
    options = _completed(order.options(options))
    with open_tester(predictor_for(order.recording, options), options, len(every.pairs)) as tester:
        score = (
            PenalisedScore(_edges(tester, options, every))
            if options.score == "tee"
            else UnpenalisedScore(tester, every.pairs)
        )
        return sum(score.bounds(families_of(order.parents(parents))))


def kl_divergence(recording: Recording, options: Options, parents: list[Parents]) -> float:
    order, every = NodeOrder(recording), Space.unconstrained(len(parents), acyclic=False)
    options = _completed(order.options(options))
    with open_tester(predictor_for(order.recording, options), options, len(every.pairs)) as tester:
        score = UnpenalisedScore(tester, every.pairs)
        interaction = sum(score.bounds(families_of(every.optional))) + _shared(tester, score, every)
        return interaction - sum(score.bounds(families_of(order.parents(parents))))


def _completed(options: Options) -> Options:
    """Without a penalty, nothing may depend on the level."""
    return completed(options if options.score == "tee" else replace(options, alpha=None))


def _edges(tester: EdgeTester, options: Options, space: Space) -> Edges:
    check_loops = options.acyclic in (None, True)
    return find_edges(tester, space, check_loops=check_loops, symbols=options.discrete)


def _explained(
    decisions: dict[Pair, EdgeDecision], edges: Edges, tester: EdgeTester
) -> dict[Pair, EdgeDecision]:
    """The decisions, with what else is known of each pair."""
    alone = tester.test([Hypothesis(target, source) for source, target in decisions])
    explained, ranks = {}, ranking(tester, edges)
    for (pair, decision), link in zip(decisions.items(), alone, strict=True):
        details, objection = decision.details, edges.objections.get(pair)
        if details:
            details = details._replace(evidence=ranks[pair])
        counts = decision.counts and objection is None
        facts = link.significant, details, objection, edges.prevalence.get(pair, np.nan)
        weak = counts and edges.links[pair].evidence <= tester.needed
        explained[pair] = EdgeDecision(decision.test, counts, *facts, weak)
    return explained


def _shared(tester: EdgeTester, score: UnpenalisedScore, every: Space) -> float:
    """What the futures share beyond all pasts: the Gaussian multi-information of the residuals."""
    predictor = tester.predictor
    residuals = np.full(predictor.values.shape, np.nan)
    for target, others in enumerate(every.optional):
        rows = predictor.rows(target, given := score.given(target, others))
        require_rows(tester.store.embedding, target, len(rows))
        residuals[rows, target] = predictor.residuals(target, given).robust
    whole = residuals[~np.isnan(residuals).any(axis=1)]
    require_rows(tester.store.embedding, 0, len(whole))
    return float(-np.linalg.slogdet(np.corrcoef(whole.T))[1] / 2)
