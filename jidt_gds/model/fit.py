"""One equation, fitted: coefficients that outliers do not sway, and their errors."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays import Floats
from .constants import C
from .regression import TINY, whitener
from .terms import Term, has_node

_REWEIGHTINGS = 3
_ALIKE = 0.9
"""Residuals of this share of another's size are as large, since ties are blurred by a fit."""
_ALONE = 1e-6
"""A row with all but this much leverage has a term to itself."""


class Fit:
    """`future` regressed on a constant and the `table` of the `terms`, with Huber's weights.

    The fit starts from the `cleaned` future. `left` is what it leaves, and `residual` the same,
    clipped at Huber's bound, or at `least` if that is more. `clipped` is the future that would
    leave that.
    """

    def __init__(
        self,
        terms: Sequence[Term],
        table: Floats,
        future: Floats,
        cleaned: Floats,
        least: float,
    ) -> None:
        self.terms, self.future = list(terms), future
        self.table = table = np.vstack([np.ones(len(future)), table])
        self.whiten = whitener(gram := table @ table.T)
        self.coefficients = table @ cleaned @ self.whiten.T @ self.whiten
        fitted = self.coefficients @ table
        self.left = future - fitted
        bound = max(C.huber_bound * (cleaned - fitted).std(), least) + TINY
        for _ in range(
            _REWEIGHTINGS * int(future is not cleaned or np.abs(self.left).max() > bound)
        ):
            weights = bound / np.maximum(np.abs(self.left), bound)
            lost = table[:, weights < 1] * np.sqrt(1 - weights[weights < 1])
            whiten = whitener(gram - lost @ lost.T)
            self.coefficients = table @ (weights * future) @ whiten.T @ whiten
            self.left = future - self.coefficients @ table
        self.residual = self.left.clip(-bound, bound)
        self.clipped = future - self.left + self.residual

    @cached_property
    def basis(self) -> Floats:
        """Orthonormal, with the span of the constant and the terms."""
        return np.asarray(self.whiten @ self.table)

    @cached_property
    def left_out(self) -> Floats:
        """Each row's residual had it been left out of the fit, as the sandwich HC3 takes it."""
        leverage = np.einsum("ij,ij->j", self.basis, self.basis)
        return np.asarray(self.residual / np.maximum(1 - leverage, _ALONE))

    @property
    def variance(self) -> float:
        spare = max(len(self.residual) - len(self.table), 1)
        return float(self.residual @ self.residual / spare) + TINY

    @cached_property
    def sizes(self) -> Floats:
        """Of each term's part in the prediction."""
        return np.asarray(np.abs(self.coefficients[1:]) * self.table[1:].std(axis=1))

    def places(self, node: int) -> list[int]:
        return [i for i, term in enumerate(self.terms) if has_node(term, node)]

    def lead(self, node: int) -> Term:
        """The largest of a node's terms."""
        return self.terms[max(self.places(node), key=self.sizes.__getitem__)]

    def unexplained(self, columns: Floats) -> Floats:
        return np.asarray(columns - columns @ self.basis.T @ self.basis)

    def effect(self, node: int) -> Floats:
        """What a node's terms add to the prediction of the others."""
        own = np.add(self.places(node), 1, dtype=int)
        shares = self.whiten[:, own]
        inverse = whitener(shares.T @ shares)
        return np.asarray(shares @ (self.coefficients[own] @ inverse.T @ inverse) @ self.basis)

    def robustness(self, node: int) -> float:
        """The share of a node's classical statistic that counts: the sandwich's, or less."""
        scores = (effect := self.effect(node)) * self.left_out
        sandwich = float(self.variance * (effect @ effect) / (scores @ scores + TINY))
        return min(sandwich, credible_share(self.residual + effect, effect))


def credible_share(before: Floats, effect: Floats) -> float:
    """Of what an `effect` saves of the residuals `before`, if no row gains more than its surprise.

    That is -2 log of the share of rows with so large a residual. Among sparse series a normal
    likelihood would give hundreds for one coincidence.
    """
    gains, sizes = effect * (2 * before - effect) / (before.var() + TINY), np.abs(before)
    large = np.flatnonzero(gains > C.own_cost)
    if not len(large):
        return 1
    rivals = np.sort(sizes[sizes >= (near := _ALIKE * sizes[large]).min()])
    surprise = 2 * np.log(len(before) / (len(rivals) - rivals.searchsorted(near)))
    total, gains[large] = gains.sum(), np.minimum(gains[large], surprise)
    return min(1, float(gains.clip(0).sum() / max(total, TINY)))
