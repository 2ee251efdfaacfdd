"""Could mixing, a noisy sensor or a hidden signal explain a link as well as the link does?"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ..arrays import Floats
from .constants import C
from .fit import Fit
from .latent import Coefficient, Neighbourhood, Rival
from .mixing import asymmetry
from .offers import HIDDEN, MIXING, NOISE
from .selection import Choice
from .target import Target
from .terms import TIME, Factor, Term, has_node, is_linear, taps_of

Pair = tuple[int, int]
_NEIGHBOURS = 2
LOG = []


class Objection(NamedTuple):
    """A rival that displaces a link. In a `tie` the link fits about as well."""

    rival: str
    tie: bool = False


class Contest:
    """Each link of the chosen equations against the rivals, in a neighbourhood of a few nodes."""

    def __init__(self, targets: Sequence[Target], choices: Sequence[Choice], needed: float) -> None:
        self._targets, self._choices, self._needed = targets, choices, needed
        self._strength = np.zeros((len(targets),) * 2)
        self.residuals, self._coefficients = np.zeros(targets[0].data.level.shape), []
        for target, choice in zip(targets, choices, strict=True):
            self._coefficients.append({})
            if choice.equations:
                self.residuals[target.node], self._coefficients[-1] = _parts(
                    target, target.fit(choice.terms)
                )
            for source in choice.equations.keys() & choice.worths.keys():
                self._strength[source, target.node] = max(choice.worths[source].evidence, 1)
        self.objections: dict[Pair, Objection] = {}

    @cached_property
    def shared(self) -> Floats:
        """The z-score of the correlation of each two nodes' shocks."""
        return correlation_z(self.residuals)

    def shares(self, first: int, second: int) -> bool:
        return bool(self.shared[first, second] ** 2 > special.chdtri(1, C.level))

    def settle(self, pairs: Collection[Pair]) -> None:
        """The weakest goes first, and one that is displaced stays out of the later contests."""
        for pair in sorted(pairs, key=lambda pair: (self._strength[pair], pair)):
            if found := self._objection(*pair):
                self.objections[pair] = found

    def _objection(self, source: int, node: int) -> Objection | None:
        target, choice = self._targets[node], self._choices[node]
        worth, allow_for = choice.worths[source], target.reading.allow_for
        robustness = worth.weight / (2 * len(target.rows))
        # The rivals are linear, so what the link's curves save is beyond their reach.
        straight = [*dict.fromkeys(_straightened(choice.terms, source))]
        fit = target.fit(straight)
        curves = len(target.rows) * np.log(
            np.mean(fit.residual**2) / np.mean(self.residuals[node, target.rows] ** 2)
        )
        price = max(worth.weight * worth.value - worth.evidence, 0)
        wanted = (self._needed + price) / robustness - curves
        LOG.append(
            log := dict(
                s=source,
                t=node,
                ev=worth.evidence,
                price=price,
                curves=curves,
                rob=robustness,
                z=self.shared[source, node],
                wanted=wanted,
            )
        )
        if wanted < 0:
            return None
        if MIXING in allow_for and self.shares(source, node):
            courses = {
                t for each in (source, node) for t in self._choices[each].terms if has_node(t, TIME)
            }
            saved, order = asymmetry(target, source, sorted(courses))
            log.update(asym=saved, order=order)
            if special.chdtrc(order, max(saved * robustness, 0)) > C.level:
                return Objection(MIXING, tie=True)
        if target.reading.lags.first > 1 or not {NOISE, HIDDEN} & set(allow_for):
            return None
        nodes = [source, node, *self._neighbours(source, node)]
        near = self._neighbourhood(nodes, fit)
        gone = np.array([(nodes[t.source], nodes[t.target]) in self.objections for t in near.terms])
        link = np.array([(t.source, t.target) == (0, 1) for t in near.terms])
        plain, bare = (near.fit(near.plain, absent) for absent in (gone, gone | link))
        rivals: list[tuple[str, Rival]] = [(NOISE, near.noise())] * (NOISE in allow_for)
        rivals += [(HIDDEN, each) for each in near.hidden(bare, 0, 1) if HIDDEN in allow_for]
        limit, fits = plain.deviance - C.rival_cost + wanted, []
        for name, rival in rivals:
            found = near.fit(bare, gone | link, rival, hopeless=limit)
            fits.append((found.deviance, name, rival, found))
        deviance, name, rival, found = min(fits, key=lambda each: each[0])
        log.update(
            k=len(nodes),
            bare=bare.deviance - plain.deviance,
            name=name,
            rival=deviance - plain.deviance,
            all=[round(f[0] - plain.deviance) for f in fits],
        )
        if deviance > limit:
            return None
        both = near.fit(found, gone, rival, enough=deviance - wanted)
        log.update(both=both.deviance - plain.deviance)
        if both.deviance < deviance - wanted:
            return None
        return Objection(name, deviance + C.rival_cost > plain.deviance - C.tie)

    def _neighbours(self, source: int, target: int) -> list[int]:
        """The nodes that are linked to one end and related to the other, the strongest first."""
        linked = np.maximum(self._strength, self._strength.T)[[source, target]]
        for s, t in self.objections:
            for end, other in ((s, t), (t, s)):
                if end in (source, target) and (
                    (t, s) in self.objections or not self._strength[t, s]
                ):
                    linked[int(end == target), other] = 1
        related = (linked > 0) | (self.shared[[source, target]] ** 2 > special.chdtri(1, C.level))
        both = related.all(axis=0) * (linked[1] + linked[0] / 2)
        both[[source, target]] = 0
        return [
            int(node) for node in np.argsort(-both, kind="stable")[:_NEIGHBOURS] if both[node] > 0
        ]

    def _neighbourhood(self, nodes: list[int], fit: Fit) -> Neighbourhood:
        """With the terms that the target would take in the source's place, and two own lags each."""
        residuals, coefficients = (
            self.residuals[nodes],
            [self._coefficients[node] for node in nodes],
        )
        residuals[1], coefficients[1] = _parts(self._targets[nodes[1]], fit)
        coefficients[1] = (
            dict.fromkeys(self._choices[nodes[1]].equations[nodes[0]], 0.0) | coefficients[1]
        )
        units, terms = self._targets[0].data.units, []
        for place, (node, own) in enumerate(zip(nodes, coefficients, strict=True)):
            for term, value in ({(Factor(node, lag),): 0.0 for lag in (1, 2)} | own).items():
                if is_linear(term) and (source := term[0].node) in nodes:
                    terms.append(
                        Coefficient(
                            nodes.index(source), place, value, taps_of(term[0], units[source].taps)
                        )
                    )
        return Neighbourhood(residuals, terms)


def _parts(target: Target, fit: Fit) -> tuple[Floats, dict[Term, float]]:
    return target.spread(fit.residual), dict(
        zip(fit.terms, fit.coefficients[1:].tolist(), strict=True)
    )


def _straightened(terms: list[Term], source: int) -> Iterator[Term]:
    for term in terms:
        curved = [factor for factor in term if factor.node == source and not is_linear(term)]
        yield (Factor(source, curved[0].lag),) if curved else term


def correlation_z(series: Floats) -> Floats:
    """Of each pair's correlation, by the larger of the classical and the sandwich variance.

    A series is 0 where it is not known.
    """
    squares, known = series**2, (series != 0).astype(np.float64)
    alone = squares @ known.T
    classical = alone * alone.T / np.maximum(known @ known.T, 1)
    return np.asarray(
        series @ series.T / np.sqrt(np.maximum(classical, squares @ squares.T) + 1e-300)
    )
