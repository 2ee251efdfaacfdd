"""The default method, which docs/method.md describes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...embedding import require_rows
from ...engines import GAUSSIAN
from ...graphs import Parents, Space, families_of
from ...graphs.search import best_graph, check_exact
from ...model.equations import Equations
from ...options import Options
from ...series.recording import Recording
from .. import Inference
from ..experiments.groups import across_groups
from ..order import NodeOrder
from .links import Tester
from .network import Network, selected, supported
from .run import completed, equations_for, inference_of, open_tester
from .score import PenalisedScore, UnpenalisedScore


def infer(
    recording: Recording,
    options: Options,
    allowed: Space,
    prepare: Callable[[Recording, Options], Equations] = equations_for,
) -> Inference:
    if allowed.fixed_lags and (
        options.estimator not in (None, GAUSSIAN)
        or min(allowed.fixed_lags.values()) < options.horizon > 1
    ):
        raise ValueError(
            "a lag in required needs a regression, and a lag of horizon or more; leave out "
            "estimator and horizon"
        )
    if options.search == "exact":
        check_exact(allowed, screened=options.score == "tee")
    order = NodeOrder(recording)
    options, space = _completed(order.options(options)), order.space(allowed)
    with open_tester(prepare(order.recording, options), options, space) as tester:
        score: PenalisedScore | UnpenalisedScore
        if options.score == "tee":
            score = PenalisedScore(network := _network(tester, options), tester.n_rows)
            parents, search = score.best(space, options.search)
        else:
            parents, search = best_graph(score := UnpenalisedScore(tester), space, options.search)
            tester.given(parents)
            network = Network(tester.links, parents)
        total = sum(score.bounds(families_of(parents)))
        found = inference_of(tester, network, parents, total, options)
    settings = {"method": "te", "search": search, **found.settings}
    return order.restored(found._replace(settings=settings), allowed)


def score_graph(recording: Recording, options: Options, parents: list[Parents]) -> float:
    order, every = NodeOrder(recording), Space.unconstrained(len(parents), acyclic=False)
    options = _completed(order.options(options))
    with open_tester(equations_for(order.recording, options), options, every) as tester:
        score = (
            PenalisedScore(_network(tester, options), tester.n_rows)
            if options.score == "tee"
            else UnpenalisedScore(tester)
        )
        return sum(score.bounds(families_of(order.parents(parents))))


def kl_divergence(recording: Recording, options: Options, parents: list[Parents]) -> float:
    order, every = NodeOrder(recording), Space.unconstrained(len(parents), acyclic=False)
    options = _completed(order.options(options))
    with open_tester(equations_for(order.recording, options), options, every) as tester:
        score = UnpenalisedScore(tester)
        interaction = sum(score.bounds(families_of(every.optional))) + _shared(tester, score)
        return interaction - sum(score.bounds(families_of(order.parents(parents))))


def _completed(options: Options) -> Options:
    """Without a penalty, nothing may depend on the level."""
    return completed(options if options.score == "tee" else replace(options, alpha=None))


def _network(tester: Tester, options: Options) -> Network:
    """Symbols have no residuals to check, so their selected parents stand."""
    if options.discrete:
        tester.test()
    network = selected(tester) if options.discrete else supported(tester)
    across_groups(tester, network)
    return network


def _shared(tester: Tester, score: UnpenalisedScore) -> float:
    """What the futures share beyond all pasts: the Gaussian multi-information of the residuals."""
    choices, residuals = score.choices(families_of(tester.space.optional)), []
    for target, choice in zip(tester.equations.targets, choices, strict=True):
        require_rows(tester.store.embedding, target.node, len(target.rows))
        residuals.append(target.spread(target.fit(choice.terms).residual))
    whole = np.array(residuals)[:, np.all(residuals, axis=0)]
    require_rows(tester.store.embedding, 0, whole.shape[1])
    return float(-np.linalg.slogdet(np.corrcoef(whole))[1] / 2)
