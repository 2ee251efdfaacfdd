"""Could a noisy sensor, a hidden signal or mixing explain some links as well as they do?"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import special

from ..arrays import Bools, Floats
from .constants import C
from .latent import Cycle, Latent, Noise, Signal
from .mixing import asymmetry
from .offers import HIDDEN, MIXING, NOISE
from .regression import TINY, centred
from .selection import Choice
from .shocks import follows_shocks
from .target import Target
from .terms import COMMON, TIME, Factor, Term, has_node, is_linear, nodes_in, taps_of
from .whittle import Coefficient, Whittle

Pair = tuple[int, int]
_UNSEEN = 5


class Objection(NamedTuple):
    """A rival that displaces a link. In a `tie` the link fits about as well."""

    rival: str
    tie: bool = False


class Contest:
    """Sets the chosen links against their rivals. A link costs the evidence `needed`.

    Attributes:
        residuals: By node and sample, clipped, and 0 without a row.
        shared: The z-score of the correlation of each two nodes' residuals.
    """

    def __init__(self, targets: Sequence[Target], choices: Sequence[Choice], needed: float) -> None:
        self._targets, self._choices, self._needed = targets, choices, needed
        self._reading, self._strength = targets[0].reading, np.zeros((len(targets),) * 2)
        self.residuals, self._shocks = np.zeros((2, *targets[0].data.level.shape))
        self._values: list[dict[Term, float]] = [{} for _ in targets]
        for node, (target, choice) in enumerate(zip(targets, choices, strict=True)):
            if choice.equations:
                fit = target.fit(choice.terms)
                self.residuals[node] = target.spread(fit.residual)
                self._shocks[node] = target.spread(fit.left - fit.future + target.cleaned)
                self._values[node] = dict(
                    zip(fit.terms, fit.coefficients[1:].tolist(), strict=True)
                )
                self._strength[choice.parents, node] = [
                    max(choice.worths[s].evidence, 1) for s in choice.parents
                ]
        self.shared = correlation_z(self.residuals)
        self.shares = self.shared**2 > special.chdtri(1, C.level)

    def objections(self, links: Collection[Pair]) -> dict[Pair, Objection]:
        """The linear rivals contest only those `links` that a linear model shows as they are."""
        pairs = [p for p in links if self._strength[p] > self._needed and self._lines_show(*p)]
        found, waiting = (
            dict[Pair, Objection](),
            sorted(pairs, key=lambda pair: (self._strength[pair], pair)),
        )
        while (
            waiting
            and self._reading.lags.first == 1
            and {NOISE, HIDDEN} & {*self._reading.allow_for}
        ):
            nodes = self._around(*waiting[0])[: C.few]
            inside = [pair for pair in pairs if set(pair) <= set(nodes)]
            settled = {
                pair
                for pair in inside
                if pair == waiting[0] or set(self._around(*pair)[: C.few // 2]) <= set(nodes)
            }
            found |= {
                pair: each
                for pair, each in self._by_latents(nodes, inside).items()
                if pair in settled and pair in waiting
            }
            waiting = [pair for pair in waiting if pair not in settled]
        data = replace(self._targets[0].data, shock=self.residuals)
        for source, node in links if NOISE in self._reading.allow_for else ():
            if (
                (source, node) not in found
                and self._curves_outweigh(source, node, node)
                and follows_shocks(self._targets[node], data, self._choices, source, self._needed)
            ):
                found[source, node] = Objection(NOISE)
        for pair in pairs if MIXING in self._reading.allow_for else ():
            if (
                pair not in found
                and (self.shares[pair[0]] & self.shares[pair[1]]).any()
                and self._could_be_mixed(*pair)
            ):
                found[pair] = Objection(MIXING, tie=True)
        return found

    def _curves_outweigh(self, source: int, node: int, equation: int) -> bool:
        """Whether the other curves in the `equation` of either end clearly outweigh the link."""
        target, choice = self._targets[equation], self._choices[equation]
        terms = choice.equations.get(source + node - equation, choice.terms)
        lines = [term for term in terms if is_linear(term) or has_node(term, TIME)]
        if len(lines) == len(terms):
            return False
        saved = np.log(target.fit(lines).variance / target.fit(terms).variance)
        clear = C.few * C.curve_cost / len(target.rows)
        return bool(saved > max(2 * self._value(source, node), clear))

    def _value(self, source: int, node: int) -> float:
        worth = self._choices[node].worths.get(source)
        return worth.value if worth else 0

    def _lines_show(self, source: int, node: int) -> bool:
        """Whether the pair's autoregression has the link about as large, and as one-sided, as the
        equations have it. Their curves may reveal a link, or remove its seeming reverse.
        """
        if not any(self._curves_outweigh(source, node, end) for end in (source, node)):
            return True
        value = self._value(source, node)
        _, forth, back = self._asymmetry(source, node)
        return (
            forth > value / 2 and 2 * self._value(node, source) * forth > min(back, forth) * value
        )

    def _around(self, source: int, target: int) -> list[int]:
        """The pair, and then the nodes that are related to both, the most strongly linked first.

        A small network is fitted whole.
        """
        linked = np.maximum(self._strength[[source, target]], self._strength[:, [source, target]].T)
        related = ((linked > 0) | self.shares[[source, target]]).all(axis=0)
        weights = (
            related * (1 + linked[1] + linked[0] / 2)
            + (len(related) <= C.few) * self.shares.diagonal()
        )
        weights[[source, target]] = np.inf
        return [node for node in np.argsort(-weights, kind="stable").tolist() if weights[node]]

    def _by_latents(self, nodes: list[int], pairs: list[Pair]) -> dict[Pair, Objection]:
        """The links that the best latent model does without, if it beats the plain model."""
        whittle = Whittle(
            np.array([self._left(node, nodes) for node in nodes]), terms := list(self._terms(nodes))
        )
        ends = [(nodes[term.source], nodes[term.target]) for term in terms]
        every = np.ones(len(whittle.start), bool)
        plain = whittle.fit(whittle.start, every, None)
        groups = {
            pair: np.pad([end == pair for end in ends], (0, len(every) - len(ends)))
            for pair in pairs
            if pair in ends
        }
        plain_losses = whittle.losses(plain, every, [*groups.values()])
        costs = {
            p: self._cost(*p, loss, group.sum())
            for (p, group), loss in zip(groups.items(), plain_losses, strict=True)
        }
        groups = {pair: group for pair, group in groups.items() if costs[pair] > 0}
        # Where no shocks correlate, a latent part could tie only by a coincidence of its loads.
        shares = bool(np.triu(self.shares[np.ix_(nodes, nodes)], 1).any())
        best, found = plain.deviance + C.tie * shares, dict[Pair, Objection]()
        for name, latent in self._latents(whittle, shares) if groups else ():
            deviance, losses, kept = _eliminate(whittle, plain.values, latent, groups, costs)
            price = C.own_cost * len(latent.start) + latent.cost
            if (total := deviance + price - sum(costs[p] for p in losses)) < best:
                best, close = total, total > plain.deviance - 2 * C.tie
                found = {
                    p: Objection(name, bool(close or loss > costs[p] - C.tie))
                    for p, loss in losses.items()
                }
                # A rival that is plainly there may have the links that barely outlast it too.
                narrow = [p for p, loss in kept.items() if loss < costs[p] + 2 * C.tie]
                found |= dict.fromkeys(narrow * (bool(losses) and not close), Objection(name, True))
        return found

    def _left(self, node: int, nodes: list[int]) -> Floats:
        """The node's residual, with the weak parents put back that may stand in for a latent part.

        Those are outside the `nodes`, and share their shocks with a stronger parent inside.
        """
        target, parents = self._targets[node], self._choices[node].parents
        inside = [source for source in parents if source in nodes]
        weaker = self._strength[parents, node][:, None] < self._strength[inside, node]
        proxies = {
            *compress(parents, (weaker & self.shares[np.ix_(parents, inside)]).any(axis=1))
        } - {*nodes}
        own = {
            term: value for term, value in self._values[node].items() if nodes_in([term]) & proxies
        }
        return np.asarray(
            self._shocks[node] + target.spread(centred([*own.values()] @ target.columns([*own])))
        )

    def _cost(self, source: int, target: int, loss: float, n_terms: int) -> float:
        """What a link must save beside a rival: enough to pass a test, or half of what it did.

        Without a rival it saves `loss`. If that is far less than in its equation, the rest lies in
        curves or in what time took from the source, and no rival can have it.
        """
        evidence, value, weight, _ = self._choices[target].worths[source]
        saved = (scale := 2 * len(self._targets[target].rows)) * value
        if loss * _UNSEEN < saved:
            return loss - (evidence - self._needed) * scale / weight
        passing = special.chdtri(n_terms, special.chdtrc(1, self._needed + C.own_cost))
        # A child tells of its noisy parent as a matter of course, so feedback must save more.
        back = C.tie * (self._strength[target, source] > evidence)
        return float(min(passing * scale / weight + back, max(loss, saved) / 2))

    def _latents(self, whittle: Whittle, shares: bool) -> Iterator[tuple[str, Latent]]:
        if NOISE in self._reading.allow_for:
            yield from ((NOISE, Noise(whittle.spectrum, each)) for each in {False, shares})
        if HIDDEN in self._reading.allow_for:
            yield HIDDEN, Signal(whittle.spectrum, whittle.angles)
            yield HIDDEN, Cycle(whittle.observed, whittle.angles, int(whittle.misfits.argmax()))

    def _terms(self, nodes: list[int]) -> Iterator[Coefficient]:
        """Their linear terms in one another, with the own lags that could take a link's place."""
        units = self._targets[0].data.units
        for place, node in enumerate(nodes):
            equations = [
                own for source, own in self._choices[node].equations.items() if source in nodes
            ]
            spare = [
                (Factor(node, 1),),
                (Factor(node, 2),),
                *(t for own in equations for t in own if t[0].node == node),
            ]
            for term, value in (dict.fromkeys(spare, 0.0) | self._values[node]).items():
                if is_linear(term) and (source := term[0].node) in nodes:
                    yield Coefficient(
                        nodes.index(source), place, value, taps_of(term[0], units[source].taps)
                    )

    def _could_be_mixed(self, source: int, node: int) -> bool:
        target, choice = self._targets[node], self._choices[node]
        evidence, value, weight, _ = choice.worths[source]
        if not all(is_linear(term) for term in choice.terms if has_node(term, source)):
            # Mixing is linear, so what the link's curves save is beyond its reach.
            lines = [
                (Factor(source, choice.lag(source)),),
                *(t for t in choice.terms if is_linear(t) or not has_node(t, source)),
            ]
            curves = (
                np.log(np.sum(target.fit(lines).residual ** 2) / np.sum(self.residuals[node] ** 2))
                / 2
            )
            if evidence - weight * (value - curves) > self._needed:
                return False
        return self._asymmetry(source, node)[0] < C.mixing_cost

    def _asymmetry(self, source: int, node: int) -> tuple[float, float, float]:
        target, choice = self._targets[node], self._choices[node]
        terms = choice.terms + self._choices[source].terms
        courses = sorted({t for t in terms if has_node(t, TIME) and t[0].shape != COMMON})
        robustness = choice.worths[source].weight / (2 * len(target.rows))
        return asymmetry(target, source, choice.lag(source), courses, robustness)


def _eliminate(
    whittle: Whittle,
    start: Floats,
    latent: Latent,
    groups: dict[Pair, Bools],
    costs: dict[Pair, float],
) -> tuple[float, dict[Pair, float], dict[Pair, float]]:
    """Drop the links that save less than they cost.

    Gives the deviance, and what was saved by each link that went and by each that stayed.
    """
    groups = {pair: np.pad(group, (0, len(latent.start))) for pair, group in groups.items()}
    free, losses = np.ones(len(start) + len(latent.start), bool), {}
    kept: dict[Pair, float] = {}
    best = whittle.fit(whittle.beside(start, latent), free, latent)
    while groups:
        shares = whittle.losses(best, free, [*groups.values()]) / [costs[pair] for pair in groups]
        if shares.min() > 2:
            kept |= {pair: share * costs[pair] for pair, share in zip(groups, shares, strict=True)}
            break
        group = groups.pop(pair := [*groups][shares.argmin()])
        tried = whittle.fit(best.values, free & ~group, latent)
        if tried.deviance < best.deviance - C.tie:  # the fit with the link had stalled
            best = whittle.fit(tried.values, free, latent)
        if tried.deviance < best.deviance + costs[pair]:
            losses[pair], best, free = tried.deviance - best.deviance, tried, free & ~group
        else:
            kept[pair] = tried.deviance - best.deviance
    return best.deviance, losses, kept


def correlation_z(series: Floats) -> Floats:
    """Of each pair's correlation, by the larger of the classical and the sandwich variance.

    A series is 0 where it is not known.
    """
    squares, known = series**2, (series != 0).astype(np.float64)
    alone = squares @ known.T
    classical = alone * alone.T / np.maximum(known @ known.T, 1)
    return np.asarray(
        series @ series.T / np.sqrt(np.maximum(classical, squares @ squares.T) + TINY)
    )
