"""From tests to edges: set each link against its rivals, time it, and look within the sample."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...graphs import Pair
from ...model.delay import Delay, delay_of
from ...model.offers import CYCLES, HIDDEN, MIXING, SHIFTS, TRENDS
from ...model.rivals import Contest, Objection
from ...model.terms import COMMON, CYCLE, PHASE, TIME, TREND
from . import skew
from .jobs import Request
from .links import Link, Tester
from .sharing import Sharing


@dataclass
class Network:
    """What the data support, before any search for an acyclic graph.

    Attributes:
        objections: The rival of each link that passes its test and is no edge.
        undirected: The correlation and p-value of each pair that shares without a direction.
        prevalence: The share of groups that show each pair, where there are groups.
    """

    links: dict[Pair, Link]
    parents: list[frozenset[int]]
    objections: dict[Pair, Objection] = field(default_factory=dict)
    undirected: dict[Pair, tuple[float, float]] = field(default_factory=dict)
    prevalence: dict[Pair, float] = field(default_factory=dict)

    @property
    def edges(self) -> list[Pair]:
        return [(s, t) for t, own in enumerate(self.parents) for s in sorted(own)]

    def joined(self, first: int, second: int) -> bool:
        return first in self.parents[second] or second in self.parents[first]

    def reject(self, pair: Pair, objection: Objection) -> None:
        self.parents[pair[1]] -= {pair[0]}
        self.objections[pair] = objection


def supported(tester: Tester) -> Network:
    """The links that pass their test and outdo their rivals, each with its lag."""
    tester.test()
    network, contest = _contested(tester)
    if tester.relax(network.objections):
        network, contest = _contested(tester)
    _time(tester, network, contest)
    sharing = Sharing(tester.equations.data, contest.residuals, contest.shared)
    if tester.equations.reading.lags.first == 1:
        _orient(tester, network, sharing)
    _within_samples(tester, network)
    hidden = {
        tuple(sorted(p))
        for p, each in network.objections.items()
        if each == Objection(HIDDEN) and network.links[p].passes
    }
    for pair, pvalue in sharing.pvalues.items():
        if (pvalue <= tester.alpha or pair in hidden) and not network.joined(*pair):
            network.undirected[pair] = float(sharing.correlation[pair]), pvalue
    return network


def selected(tester: Tester) -> Network:
    """The parents of the chosen equations, and the links that a function of time displaced."""
    network = Network(dict(tester.links), [frozenset(choice.parents) for choice in tester.choices])
    for node, choice in enumerate(tester.choices):
        if choice.displaced:
            shape = tester.equations.targets[node].fit(choice.terms).lead(TIME)[0].shape
            rival = {TREND: TRENDS, CYCLE: CYCLES, PHASE: CYCLES, COMMON: HIDDEN}.get(shape, SHIFTS)
        for source, worth in choice.displaced.items():
            network.objections[source, node] = Objection(rival, tie := TIME in choice.equations)
            if tie:
                network.links[source, node] = tester.of_worth(source, node, worth, choice)
    return network


def _contested(tester: Tester) -> tuple[Network, Contest]:
    network, choices = selected(tester), tester.choices
    contest = Contest(tester.equations.targets, choices, tester.passing)
    optional = [(s, t) for s, t in network.edges if s not in tester.space.required[t]]
    optional = [pair for pair in optional if not tester.links[pair].reshaped]
    for pair, objection in contest.objections(optional).items():
        network.reject(pair, objection)
    return network, contest


def _time(tester: Tester, network: Network, contest: Contest) -> None:
    """Fit the delay of each edge and each tie that an equation shows, unless the user fixed it."""
    for node, (target, choice) in enumerate(
        zip(tester.equations.targets, tester.choices, strict=True)
    ):
        fit = target.fit(choice.terms) if choice.parents else None
        for source in choice.parents:
            link, rival = network.links[source, node], network.objections.get((source, node))
            if (
                fit
                and link.passes
                and tester.forced[node].get(source, -1) < 0
                and (not rival or rival.tie)
            ):
                shock = contest.residuals[source] if contest.shares[source, node] else None
                delay = delay_of(target, fit, source, shock, at_once=not rival)
                network.links[source, node] = replace(link, delay=delay)


def _orient(tester: Tester, network: Network, sharing: Sharing) -> None:
    """Direct the pairs that share, and have no edge, by their skew."""
    shared = [pair for pair, pvalue in sharing.pvalues.items() if pvalue <= tester.alpha]
    for pair, (pvalue, level) in skew.directions(sharing, shared, tester.alpha).items():
        if pair not in network.links:
            continue
        link, back = network.links[pair], pair[::-1]
        # A link within a sample blurs into the next one, in either direction.
        if back[0] in network.parents[back[1]] - tester.space.required[back[1]] and network.links[
            back
        ].evidence < 2 * tester.evidence(pvalue):
            network.reject(back, Objection(MIXING, tie=True))
        if not network.joined(*pair):
            network.links[pair] = Link(
                tester.evidence(pvalue), tester.evidence(level), link.given, Delay(0, 0, 0)
            )
            network.parents[pair[1]] |= {pair[0]}
            network.objections.pop(pair, None)


def _within_samples(tester: Tester, network: Network) -> None:
    """Give the equations their terms of lag 0. Of two that form a loop, the weaker has lag 1."""
    links = network.links
    at_once = {pair for pair in network.edges if not links[pair].delay.lag}
    for pair in sorted(at_once, key=lambda pair: np.nan_to_num(links[pair].evidence)):
        if pair[::-1] in at_once and tester.forced[pair[1]].get(pair[0]) != 0:
            at_once.remove(pair)
            delay = links[pair].delay
            links[pair] = replace(links[pair], delay=delay._replace(lag=1, high=max(delay.high, 1)))
    new = [(s, t) for s, t in sorted(at_once) if tester.forced[t].get(s) != 0]
    for source, target in new:
        tester.forced[target][source] = 0
    # Given the present of one parent, another may have nothing left to tell.
    asked = [
        Request(t, tester.choices[t].parents, tester.forced[t]) for t in sorted({t for _, t in new})
    ]
    for (target, before, _), choice in zip(asked, tester.search(asked), strict=True):
        tester.choices[target] = choice._replace(alone=tester.choices[target].alone)
        for source in {*before, *choice.parents}:
            old = links[source, target]
            link = tester.of_worth(source, target, choice.worths.get(source), choice)
            if (source, target) in new:
                links[source, target] = replace(
                    old, given=link.given, worth=link.worth, tests_worth=False
                )
            elif old.worth and not old.is_apart:
                links[source, target] = replace(link, delay=old.delay, needed=old.needed)
                if source not in choice.parents:
                    network.parents[target] -= {source}
                    network.objections.pop((source, target), None)
