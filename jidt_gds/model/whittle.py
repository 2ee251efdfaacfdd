"""A few nodes' linear terms, with or without a latent part, fitted by Whittle's likelihood."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import fft

from ..arrays import Bools, Floats
from .latent import Latent

_BINS, _STEPS, _RETREATS = 28, 24, 6
_ROUNDING = 1e-5
"""Of the curvature, which is summed in single precision."""
_SETTLED = 1.5
"""A fit stops at a step that saves less deviance."""


class Coefficient(NamedTuple):
    """Of a linear term: its `value`, and its weights on the source at lags 0, 1, 2 and so on."""

    source: int
    target: int
    value: float
    taps: Floats


class Solution(NamedTuple):
    """`values` are of the terms, the shocks' Cholesky factor, and the latent part, in turn.

    `slopes` gives the deviance's descent and its expected curvature, in the parameters flagged.
    """

    deviance: float
    values: Floats
    slopes: Callable[[Bools], tuple[Floats, Floats]] | None = None


def _h(matrices: np.ndarray) -> np.ndarray:
    return matrices.conj().mT


class Whittle:
    """The series' spectrum is taken from their equations' `residuals`, which leak far less.

    So whatever else the equations hold, such as other parents, stays taken out.
    """

    def __init__(self, residuals: Floats, terms: Sequence[Coefficient]) -> None:
        (k, n_samples), n_rows = residuals.shape, np.count_nonzero(residuals, axis=1)
        scale, size = (
            np.sqrt(np.vecdot(residuals, residuals) / n_rows),
            fft.next_fast_len(n_samples, real=True),
        )
        waves = fft.rfft(residuals / (scale * np.sqrt(n_rows))[:, None], size)[:, 1:]
        # The bins are narrow at first, where a slow signal would be.
        count = waves.shape[1]
        edges = np.unique((count * np.linspace(0, 1, _BINS) ** 2).astype(int))
        products = np.array(
            [(part := waves[:, a:b]) @ _h(part) / (b - a) for a, b in pairwise(edges)]
        )
        self.angles = np.pi * (edges[:-1] + edges[1:] + 1) / size
        self._weights = np.diff(edges) * n_rows.min() / count
        self._sources, self._targets = (
            np.array([term[i] for term in terms], int) for i in range(2)
        )
        responses = [
            np.exp(-1j * np.outer(self.angles, lags := np.flatnonzero(t.taps))) @ t.taps[lags]
            for t in terms
        ]
        self._responses = np.transpose(responses) * scale[self._sources] / scale[self._targets]
        self._place, self._lower = (
            np.eye(k * k)[self._targets * k + self._sources],
            np.tril_indices(k),
        )
        twice = 2 - np.equal(*self._lower)
        self._roots = np.sqrt(np.outer(twice, self._weights), dtype=np.float32)
        self._unit, values = np.eye(k), np.array([term.value for term in terms])
        shocks = np.average(products.real, axis=0, weights=self._weights) + 1e-6 * self._unit
        self.start = np.append(values, np.linalg.cholesky(shocks)[self._lower])
        transfer, _, self.spectrum = self._linear(self.start)
        self.observed = transfer @ products @ _h(transfer)
        whiten = np.linalg.inv(np.linalg.cholesky(shocks))
        self.misfits = (
            self._weights
            * np.linalg.norm(whiten @ products @ whiten.T - self._unit, axis=(1, 2)) ** 2
        )

    def beside(self, values: Floats, latent: Latent) -> Floats:
        """A start from a plain fit, whose shocks leave the latent part some room."""
        room = np.where(np.arange(len(values)) < len(self._sources), 1, np.sqrt(0.5))
        return np.append(values * room, latent.start)

    def _linear(self, values: Floats) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        n_terms, shocks = len(self._sources), np.zeros_like(self._unit)
        steps = (self._responses * values[:n_terms] @ self._place).reshape(-1, *shocks.shape)
        shocks[self._lower] = values[n_terms : len(self.start)]
        driven = (transfer := np.linalg.inv(self._unit - steps)) @ shocks
        return transfer, driven, driven @ _h(driven)

    def fit(
        self, values: Floats, free: Bools, latent: Latent | None, enough: float = -np.inf
    ) -> Solution:
        """By damped Fisher scoring, with 0 for the parameters that are not `free`."""
        best, damping = self._evaluate(values * free, latent), 1e-3
        for _ in range(_STEPS):
            if best.deviance < enough or best.slopes is None:
                break
            descent, curvature = best.slopes(free)
            for _ in range(_RETREATS):
                values = best.values.copy()
                values[free] += np.linalg.solve(
                    curvature + np.diag((damping + _ROUNDING) * curvature.diagonal() + 1e-6),
                    descent,
                )
                if (tried := self._evaluate(values, latent)).deviance < best.deviance:
                    break
                damping = max(damping * 10, 1e-3)
            gain, cautious = best.deviance - tried.deviance, damping > 0.05
            best, damping = tried if gain > 0 else best, damping / 10
            if not gain > _SETTLED * (not cautious):
                break
        return best

    def _evaluate(self, values: Floats, latent: Latent | None) -> Solution:
        try:
            transfer, driven, own = self._linear(values)
            added, u, w = latent(values[len(self.start) :]) if latent else [own[:, :, :0]] * 3
            factor = np.linalg.cholesky(own + added @ _h(added))
        except np.linalg.LinAlgError:
            return Solution(np.inf, values)
        whiten = np.linalg.inv(factor)
        misfit = whiten @ self.observed @ _h(whiten)
        local = (
            2 * np.log(factor.diagonal(axis1=1, axis2=2).real)
            + misfit.diagonal(axis1=1, axis2=2).real
        )

        def slopes(free: Bools) -> tuple[Floats, Floats]:
            rows, columns = self._lower
            us = [transfer[:, :, self._targets] * self._responses[:, None], transfer[:, :, rows], u]
            ws = [own[:, :, self._sources], driven[:, :, columns], w]
            left, right = (
                np.ascontiguousarray((whiten @ np.concatenate(each, 2)[:, :, free]).T, np.complex64)
                for each in (us, ws)
            )
            # Each change is Hermitian, so its lower triangle holds all of it.
            changes = left[:, rows] * right.conj()[:, columns]
            changes += right[:, rows] * left.conj()[:, columns]
            changes *= self._roots
            changes = changes.reshape(len(left), -1).view(np.float32)
            excess = (misfit - self._unit)[:, rows, columns].T * self._roots
            descent = changes @ np.ascontiguousarray(excess, np.complex64).view(np.float32).ravel()
            return descent.astype(float), (changes @ changes.T).astype(float)

        return Solution(float(self._weights @ local.sum(axis=1)), values, slopes)

    def losses(self, solution: Solution, free: Bools, groups: Sequence[Bools]) -> Floats:
        """About what the deviance would rise by without each group of parameters, after Wald."""
        if solution.slopes is None:
            return np.full(len(groups), np.inf)
        curvature, values = solution.slopes(free)[1], solution.values[free]
        inverse = np.linalg.inv(curvature + np.diag(_ROUNDING * curvature.diagonal() + 1e-6))
        own, n_rows = (np.flatnonzero(group[free]) for group in groups), self._weights.sum()
        wald = np.array(
            [values[i] @ np.linalg.solve(inverse[np.ix_(i, i)], values[i]) / 2 for i in own]
        )
        return np.asarray(n_rows * np.log1p(np.maximum(wald, 0) / n_rows))
