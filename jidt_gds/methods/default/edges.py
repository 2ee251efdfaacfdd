"""From tests to edges: select each target's parents, then check what else could explain them."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtri

from ...embedding import MIN_ROWS, Source
from ...graphs import Pair, Parents, Space
from ...graphs.stepwise import FloatingStepwise
from ...prediction.predictor import LINEAR
from ...prediction.report import given_by
from ...prediction.score_test import MEAN
from ...prediction.scores import Link
from ...prediction.tester import EdgeTester
from ...testing import Objection
from ...testing.means import step_up
from ..experiments.groups import across_groups
from . import mixing, skew
from .bands import Bands
from .leaks import Leaks
from .sharing import Sharing
from .weak import lower_threshold

_TIME_SHARE, _SKEW_SHARE = 0.6, 0.4
"""The share of alpha for each of the two tests of direction."""


@dataclass
class Edges:
    """What the data support, before any search for an acyclic graph.

    Attributes:
        links: Each pair's test, given the target's other parents.
        parents: Each node's parents.
        objections: Why a link that passed its test is no edge.
        undirected: The correlation and p-value of each pair that shares without a direction.
        prevalence: The share of groups that show each pair, where there are groups.
        at_once: For a pair that shares, how clearly it does, and the skew's z for its direction.
    """

    links: dict[Pair, Link]
    parents: list[Parents]
    objections: dict[Pair, Objection] = field(default_factory=dict)
    undirected: dict[Pair, tuple[float, float]] = field(default_factory=dict)
    prevalence: dict[Pair, float] = field(default_factory=dict)
    at_once: dict[Pair, tuple[float, float]] = field(default_factory=dict)

    def pairs(self, allowed: Space) -> list[Pair]:
        """The edges that the user did not require."""
        return [
            (s, t) for t, own in enumerate(self.parents) for s in sorted(own - allowed.required[t])
        ]

    def joined(self, first: int, second: int) -> bool:
        """Whether either is a parent of the other."""
        return first in self.parents[second] or second in self.parents[first]

    def reject(self, pair: Pair, objection: Objection) -> None:
        self.parents[pair[1]] -= {pair[0]}
        self.objections[pair] = objection


def find_edges(tester: EdgeTester, allowed: Space, *, check_loops: bool, symbols: bool) -> Edges:
    """With `symbols` there are no residuals to check, and the selected parents stand."""
    edges = _select(tester, allowed, check_loops, symbols)
    lagged = (
        link.evidence
        for (s, t), link in edges.links.items()
        if link.source.lag and (s in edges.parents[t] or not link.significant)
    )
    if tester.by_scores and (lower := lower_threshold(lagged, tester.needed, tester.alpha)):
        tester.relax(lower)
        edges = _select(tester, allowed, check_loops, symbols)
    return _check_groups(edges, tester, allowed)


def _select(tester: EdgeTester, allowed: Space, check_loops: bool, symbols: bool) -> Edges:
    search = FloatingStepwise(allowed, tester, tester.rescue)
    parents = search.parents()
    edges = Edges(search.outcomes(allowed.pairs), parents)
    if symbols:
        return edges
    leaks = Leaks(tester, edges.links, parents, sharing := _sharing(tester, edges))
    while check_loops and (
        back := [pair for pair in edges.pairs(allowed) if leaks.backwards(*pair)]
    ):
        # Given its child, a target would also seem to follow that child's other parents.
        parents = search.without(back)
        objections = edges.objections | dict.fromkeys(back, Objection.NOISE)
        edges = Edges(search.outcomes(allowed.pairs), parents, objections)
        leaks = Leaks(tester, edges.links, parents, sharing := _sharing(tester, edges))
    for pair in [pair for pair in edges.pairs(allowed) if leaks.around(*pair)]:
        edges.reject(pair, Objection.NOISE)
    bands = Bands(tester.predictor, edges.pairs(allowed), sharing.z)
    leaning = _check_mixing(edges, sharing, bands, allowed, tester.alpha)
    for pair in [(s, t) for s, t in edges.pairs(allowed) if bands.explain(edges.links[s, t], t)]:
        edges.reject(pair, Objection.SHARED)
        leaning.pop(pair, None)
    if tester.predictor.reading.horizon == 1:
        _orient(edges, sharing, leaning, allowed, tester)
    _list_undirected(edges, sharing, tester.alpha)
    return edges


def _check_groups(edges: Edges, tester: EdgeTester, allowed: Space) -> Edges:
    held, edges.prevalence = across_groups(tester, edges.links, edges.parents)
    edges.links.update(held)
    for pair in edges.pairs(allowed):
        if pair in held and not held[pair].significant:
            edges.reject(pair, Objection.GROUPS)
    return edges


def _sharing(tester: EdgeTester, edges: Edges) -> Sharing:
    predictor = tester.predictor

    def residual(target: int) -> np.ndarray:
        """With its weights, and without."""
        given = given_by(edges.links, target, edges.parents[target])
        if len(rows := predictor.rows(target, given)) < MIN_ROWS:
            return np.zeros((2, len(predictor.values)))
        left = predictor.residuals(target, given)
        plain = left.robust if left.weights is None else left.robust / left.weights
        return np.array([predictor.spread(rows, each) for each in (left.robust, plain)])

    return Sharing(predictor, *np.stack([*tester.run(residual, range(len(edges.parents)))], axis=1))


def _check_mixing(
    edges: Edges, sharing: Sharing, bands: Bands, allowed: Space, alpha: float
) -> dict[Pair, float]:
    """Keep a link that mixing could explain only if time reversal tells it apart; give those z."""
    links = {pair: edges.links[pair] for pair in edges.pairs(allowed)}
    blurred = {(s, t) for (s, t), link in links.items() if bands.blur(link, t)}
    doubtful = [p for p in links if p in blurred or mixing.could_explain(sharing, links[p], p[1])]
    found = [mixing.asymmetry(sharing, links[p], p[1], p in blurred) for p in doubtful]
    adjusted, leaning = step_up(np.array([pvalue for pvalue, _ in found])), {}
    for pair, (pvalue, lag), corrected in zip(doubtful, found, adjusted, strict=True):
        link = edges.links[pair]
        if corrected > _TIME_SHARE * alpha:
            edges.reject(pair, Objection.MIXING)
            continue
        leaning[pair] = -float(ndtri(pvalue))
        if lag == 1 and mixing.acts_at_once(sharing, link, pair[1]):
            lag = 0
        edges.links[pair] = replace(link, source=link.source._replace(lag=lag))
    # A link and its reverse with the other sign lean alike, so one asymmetry would pass for both.
    undoing = {pair for pair in leaning if mixing.undoes(sharing, edges.links[pair], pair[1])}
    for pair in [(s, t) for s, t in sorted(undoing) if (t, s) in leaning.keys() - undoing]:
        edges.reject(pair, Objection.MIXING)
        del leaning[pair]
    return leaning


def _orient(
    edges: Edges, sharing: Sharing, leaning: dict[Pair, float], allowed: Space, tester: EdgeTester
) -> None:
    """Direct the pairs that share by their skew, where that speaks more clearly than time does."""
    alpha, skews = tester.alpha, skew.skews(sharing)
    for (first, second), z in skews.items():
        edges.at_once[first, second] = abs(sharing.z[first, second]), z
        edges.at_once[second, first] = abs(sharing.z[first, second]), -z
    shared = _shared(edges, sharing, tester)
    level, adjusted = skew.directions(sharing, skews, shared, _SKEW_SHARE * alpha, alpha)
    level /= _SKEW_SHARE
    for both, pvalue in adjusted.items():
        pvalue /= _SKEW_SHARE
        source, target = both if skews[both] > 0 else both[::-1]
        pair, reverse = (source, target), (target, source)
        if pvalue > level or pair not in edges.links or abs(skews[both]) < leaning.get(reverse, 0):
            continue
        if reverse in leaning:
            edges.reject(reverse, Objection.MIXING)
        elif edges.joined(source, target):
            continue
        if source not in edges.parents[target] and len(edges.parents[target]) < allowed.max_parents:
            link, weaker = edges.links[pair], max(pvalue, shared[both], 1e-300)
            evidence = tester.needed + float(np.log(alpha / weaker)) + 1e-9
            needed = min(link.needed, tester.needed + float(np.log(alpha / level)))
            link = replace(link, source=Source(source, 0, LINEAR), kind=MEAN, surrogates=None)
            edges.links[pair] = replace(link, evidence=evidence, needed=needed)
            edges.parents[target] |= {source}
            edges.objections.pop(pair, None)


def _shared(edges: Edges, sharing: Sharing, tester: EdgeTester) -> dict[Pair, float]:
    """The p-values of the pairs that share. A lagged effect that mixing explains shows it too."""
    pvalues = dict(sharing.pvalues)
    for pair, why in edges.objections.items():
        if why is Objection.MIXING and (both := (min(pair), max(pair))) in pvalues:
            lagged = tester.alpha * np.exp(min(0, tester.needed - edges.links[pair].evidence))
            pvalues[both] = min(pvalues[both], lagged)
    return {pair: pvalue for pair, pvalue in pvalues.items() if pvalue <= tester.alpha}


def _list_undirected(edges: Edges, sharing: Sharing, alpha: float) -> None:
    shared = {pair for pair, pvalue in sharing.pvalues.items() if pvalue <= alpha}
    reasons = Objection.MIXING, Objection.SHARED
    mixed = {(min(pair), max(pair)) for pair, why in edges.objections.items() if why in reasons}
    for first, second in sorted(shared | mixed):
        if not edges.joined(first, second):
            pvalue = float(sharing.pvalues.get((first, second), 1))
            edges.undirected[first, second] = float(sharing.correlation[first, second]), pvalue
