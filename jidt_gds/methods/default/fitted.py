"""The model of a graph: each node's equation with its parents."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...arrays import Floats
from ...graphs import Parents
from ...model.constants import C
from ...model.fit import Fit
from ...model.model import Equation, Model
from ...model.regression import TINY
from ...model.selection import ALL, Choice
from ...model.slopes import equation_of
from ...model.target import Target
from ...model.terms import TIME
from .links import Tester
from .network import Network


def model_of(tester: Tester, network: Network, parents: Sequence[Parents]) -> Model:
    data, parts = tester.equations.data, []
    for node, choice in enumerate(tester.choices):
        ties = {s for (s, t), rival in network.objections.items() if t == node and rival.tie}
        parts.append(_fitted(tester.equations.targets[node], choice, parents[node], ties))
    equations, with_possible, left, skill = map(list, zip(*parts, strict=True))
    scaled = np.array(left) / np.sqrt(np.count_nonzero(left, axis=1, keepdims=True) + TINY)
    nodes, shocks = data.recording.names, scaled @ scaled.T
    return Model(nodes, data.units, equations, with_possible, shocks, np.array(skill))


def _fitted(
    target: Target, choice: Choice, parents: Parents, ties: set[int]
) -> tuple[Equation, Equation, Floats, list[float]]:
    """The equation with the `parents`, and with the `ties` too; its residual; and its skill."""
    if not choice.equations:
        empty = Equation([], np.zeros(1), np.zeros((1, 1)), np.zeros((0, 2)), 0)
        return empty, empty, target.spread(np.zeros(len(target.rows))), [np.nan] * 2
    fitted, own = cache(target.fit), {*parents, target.node}
    kept = fitted(tuple(choice.with_only(own)))
    wider = choice.equations[TIME] if ties & {*choice.displaced} else choice.with_only(own | ties)
    ahead = tuple(term for term in kept.terms if all(f.lag or f.node == TIME for f in term))
    alone = tuple(choice.equations[ALL]) if own - {target.node} else ahead
    equation = equation_of(target, kept)
    other = equation_of(target, fitted(tuple(wider))) if ties else equation
    return equation, other, target.spread(kept.left), [_skill(fitted(t)) for t in (alone, ahead)]


def _skill(fit: Fit) -> float:
    """R² of each row's prediction by a fit to all the others."""
    errors = fit.left / np.maximum(1 - np.einsum("ij,ij->j", fit.basis, fit.basis), C.level)
    return float(1 - np.mean(errors**2) / (fit.future.var() + TINY))
