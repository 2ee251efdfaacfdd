"""What series share within a sample: the correlations of their shocks."""

from functools import cached_property

import numpy as np
from scipy.special import ndtr

from ...arrays import Floats
from ...graphs import Pair
from ...model.means import step_up
from ...model.prepared import Prepared
from ...model.regression import TINY
from ...model.rivals import correlation_z


class Sharing:
    """`residuals` are 0 where they are not known, and `z` scores each pair's correlation."""

    def __init__(self, data: Prepared, residuals: Floats, z: Floats) -> None:
        self.data, self.known, self.z = data, residuals != 0, z
        self.residuals = residuals / (np.linalg.norm(residuals, axis=1, keepdims=True) + TINY)
        self.correlation = self.residuals @ self.residuals.T
        ridge = len(z) / max(1, np.median(self.known.sum(axis=1)))
        self._precision = np.linalg.inv(self.correlation + ridge * np.eye(len(z)))
        scale = np.sqrt(self._precision.diagonal())
        self.partial = -self._precision / scale / scale[:, None]
        """The correlations given all other shocks."""

    @cached_property
    def pvalues(self) -> dict[Pair, float]:
        """Adjusted, of whether each pair correlates both alone and given all other shocks."""
        first, second = np.triu_indices(len(self.z), 1)
        rough = self.partial * np.sqrt(self.known.shape[1])
        z = np.minimum(np.abs(self.z), np.abs(rough))[first, second]
        for i in np.flatnonzero(z > 2):
            pair = [first[i], second[i]]
            own = np.linalg.solve(self._precision[np.ix_(pair, pair)], self._precision[pair])
            z[i] = min(z[i], abs(correlation_z(own @ self.residuals * self.known[pair])[0, 1]))
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        return dict(zip(pairs, step_up(2 * ndtr(-z)).tolist(), strict=True))
