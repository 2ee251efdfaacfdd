"""What series share within a sample."""

from functools import cached_property

import numpy as np
from scipy.special import ndtr

from ...arrays import Bools, Floats, Ints
from ...embedding.blocks import Block, adjoining_blocks, reach
from ...graphs import Pair
from ...prediction.constants import CONSTANTS
from ...prediction.predictor import Predictor
from ...testing.means import step_up

_RIDGE = 1e-3
_LONG_MEMORY = adjoining_blocks(1, (1, 1, 1, 1, 2, 2, 4, 4, 8, 8, 16, 16))


class Sharing:
    """From each node's residual given its lagged parents, with its weights and `unweighted`.

    `residuals` and `series` have a row of unit length for each node, with 0 for what is missing.
    """

    def __init__(self, predictor: Predictor, residuals: Floats, unweighted: Floats) -> None:
        self.predictor, self.known, self.unweighted = predictor, residuals != 0, unweighted
        self.residuals = residuals / np.maximum(np.linalg.norm(residuals, axis=1), 1e-300)[:, None]
        self.series = np.nan_to_num(predictor.values.T) / np.sqrt(len(predictor.values))
        self.correlation = self.residuals @ self.residuals.T
        self.z = correlation_z(self.residuals, self.known)
        self._residual_precision = self._precision(self.correlation)

    @cached_property
    def pvalues(self) -> dict[Pair, float]:
        """Adjusted, of the pairs that might correlate both alone and given all other residuals."""
        first, second = np.triu_indices(len(self.z), 1)
        z = np.abs(self.z[first, second])
        for i in np.flatnonzero(z > CONSTANTS.mixing_z):
            z[i] = min(z[i], abs(self.partial_z(int(first[i]), int(second[i]))))
        adjusted = step_up(2 * ndtr(-z))
        return {
            (int(first[i]), int(second[i])): adjusted[i]
            for i in np.flatnonzero(z > CONSTANTS.mixing_z)
        }

    def partial(self, first: int, second: int) -> float:
        """The residuals' correlation, given all the others."""
        precision = self._residual_precision
        scale = np.sqrt(precision[first, first] * precision[second, second])
        return float(-precision[first, second] / scale)

    def partial_z(self, first: int, second: int) -> float:
        pair = [first, second]
        if (z := abs(self.partial(*pair)) * np.sqrt(self.known.shape[1])) < CONSTANTS.mixing_z:
            return float(z)
        both = _without_others(self.residuals, self._residual_precision, pair)
        return float(correlation_z(both * self.known[pair], self.known[pair])[0, 1])

    def without_others(self, first: int, second: int) -> Floats:
        """The two series, less what all others say of them at the same moment."""
        return _without_others(self.series, self._series_precision, [first, second])

    def one_source(self, first: int, second: int) -> bool:
        """Whether the two have memory, but some mixture of them has none."""
        rows = np.flatnonzero(self.known[first] & self.known[second])
        read = self.predictor.sources.filled
        now, before = (
            np.linalg.qr(np.array([read(node, Block(lag), rows) for node in (first, second)]).T)[0]
            for lag in (0, 1)
        )
        most, least = np.linalg.svd(now.T @ before, compute_uv=False) * np.sqrt(len(rows))
        return bool(least < min(3, most / 5))

    @cached_property
    def _series_precision(self) -> Floats:
        return self._precision(self.series @ self.series.T)

    def _precision(self, gram: Floats) -> Floats:
        ridge = _RIDGE + len(gram) / max(1, np.median(self.known.sum(axis=1)))
        return np.asarray(np.linalg.inv(gram + ridge * np.eye(len(gram))))


def long_past(predictor: Predictor, node: int, rows: Ints) -> Floats:
    """The series and then a fixed memory: one chosen by evidence would miss a faint slow signal."""
    longest = max(1, len(predictor.values) / predictor.recording.n_trials / 20)
    blocks = [Block(0), *(block for block in _LONG_MEMORY if reach([block]) <= longest)]
    return np.array([predictor.sources.filled(node, block, rows) for block in blocks])


def correlation_z(series: Floats, known: Bools) -> Floats:
    """Of each pair's correlation, by the larger of the classical and the sandwich variance."""
    squares, weights = series**2, known.astype(np.float64)
    alone = squares @ weights.T
    classical = alone * alone.T / np.maximum(weights @ weights.T, 1)
    variance = np.maximum(np.maximum(classical, squares @ squares.T), 1e-300)
    return np.asarray(series @ series.T / np.sqrt(variance))


def _without_others(series: Floats, precision: Floats, pair: list[int]) -> Floats:
    return np.asarray(np.linalg.solve(precision[np.ix_(pair, pair)], precision[pair]) @ series)
