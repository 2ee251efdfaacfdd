"""The model against which a function of time is tested."""

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...embedding.blocks import Block, Pasts, adjoining_blocks, reach
from ...series.recording import Recording
from ...testing.tails import log_chi_squared
from ..constants import CONSTANTS
from ..regression import monomial_keys, monomials, orthonormal

_LONG_MEMORY = adjoining_blocks(1, (1, 1, 2, 4, 8, 16, 32))
_MOST_ROWS = 2**16
"""A term that so many rows do not show is too faint to pass for a link in millions."""
_CHANCE_PULL = 5
"""Dickey and Fuller's n (1 - rho) of a random walk, for each polynomial term fitted to it."""


def shared_evidence(
    statistics: Floats, degrees: Floats | Ints | int, tries: Ints | float = 1
) -> Floats:
    """Above 0 where the two largest chi-squares along the first axis are significant together."""
    n_series = len(statistics)
    best_two = np.sort(statistics, axis=0)[-2:].sum(axis=0)
    n_tests = tries * max(1, n_series * (n_series - 1) / 2)
    return np.asarray(
        np.log(CONSTANTS.clock_level / n_tests) - log_chi_squared(best_two, 2 * degrees)
    )


class Autoregression:
    """Each series on its own past and the terms taken so far."""

    def __init__(
        self,
        series: Floats,
        recording: Recording,
        weights: Floats | None = None,
        long: bool = False,
        cubic: bool = False,
    ) -> None:
        length = series.shape[1] / recording.n_trials
        blocks = _LONG_MEMORY if long else _LONG_MEMORY[:3]
        memory = [block for block in blocks if reach([block]) <= max(1, length / 50)]
        self.n_samples, pasts = series.shape[1], Pasts(recording, series.T)
        self.position = recording.position
        self.rows = np.flatnonzero(recording.position >= reach(memory))
        if len(self.rows) > _MOST_ROWS:  # at random, since any pattern would alias cycles
            self.rows = np.sort(np.random.default_rng(0).choice(self.rows, _MOST_ROWS, False))
        keys = monomial_keys(min(4, len(memory)))[: cubic * len(self.rows) // 50]
        linear = (pasts.columns(i, [Block(0), *memory], self.rows) for i in range(len(series)))
        self.table = np.array([[*own, *monomials(own[1:], keys)] for own in linear])
        self.weights = np.ones(len(self.rows)) if weights is None else weights[self.rows]
        self.table *= self.weights
        self.basis = np.empty((0, len(self.rows)))
        self.add(np.ones((1, self.n_samples)))

    def add(self, waves: Floats) -> bool:
        """False if they hold nothing new."""
        new = orthonormal(waves[:, self.rows] * self.weights, self.basis)[0]
        self.basis = np.concatenate([self.basis, new])
        self.table -= (self.table @ new.T) @ new
        self.gram = self.table @ self.table.mT + 1e-9 * np.eye(self.table.shape[1])
        inverse = np.linalg.inv(self.gram)
        self.squares = 1 / inverse[:, 0, 0]
        self.residuals = (inverse[:, :1] @ self.table)[:, 0] * self.squares[:, None]
        return bool(len(new))

    def wandering(self) -> Bools:
        """The series that return to the terms less than twice as fast as a random walk seems to.

        A polynomial follows such a series by chance, and the more so the smoother it is.
        """
        pull = 1 - self.gram[:, 0, 1] / self.gram[:, 1, 1]
        return np.asarray(self.n_samples * pull < 2 * _CHANCE_PULL * len(self.basis))

    def ratios(self, waves: Floats) -> Floats:
        """Twice the log-likelihood that each series gains from the first 1, 2, ... `waves`."""
        new, kept = orthonormal(waves[:, self.rows] * self.weights, self.basis)
        parts = np.zeros((len(waves), *self.table.shape[:2]))
        parts[kept] = np.moveaxis(self.table @ new.T, 2, 0)
        gram = self.gram - np.cumsum(parts[..., None] * parts[..., None, :], axis=0)
        gains = np.maximum(self.squares * np.linalg.inv(gram)[..., 0, 0], 1)
        return np.asarray((len(self.rows) - len(self.basis) - len(new) / 2) * np.log(gains).T)
