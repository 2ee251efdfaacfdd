"""Look for two sources that matter only together, such as the inputs of an XOR."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from ..embedding import Source
from ..embedding.blocks import Block
from .fitted import Residuals
from .predictor import NONLINEAR, Predictor
from .regression import bounded
from .scores import lag_weight

_MOST_COLUMNS = 500
"""Lags of sources to pair up; in larger problems the shortest lags come first."""
_ROWS_AT_ONCE = 4096
_SHORTLIST = 5
"""The pairs that get a variance of their own."""


def strongest_pair(
    predictor: Predictor, residuals: Residuals, nodes: Sequence[int], lags: range
) -> tuple[float, Source, Source]:
    """The two sources whose product best follows the residual, after its corrected p-value.

    This only proposes them: each must then pass the usual test, given the other.
    """
    lags, rows = lags[: max(1, _MOST_COLUMNS // len(nodes))], residuals.rows
    residual = residuals.robust * (1 if residuals.weights is None else residuals.weights)
    owners = np.array(nodes)
    sums = np.zeros((len(lags) * len(nodes),) * 2)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        times, left = rows[start : start + _ROWS_AT_ONCE], residual[start : start + _ROWS_AT_ONCE]
        blocks = [predictor.sources.filled(owners, Block(lag), times) for lag in lags]
        table = bounded(np.concatenate(blocks, dtype=np.float32))
        table *= np.sqrt(np.abs(left), dtype=np.float32)
        for sign in 1, -1:  # a product with its own transpose takes half the work
            part = table.compress(sign * left > 0, axis=1)
            sums += sign * (part @ part.T)
    owner, lag = np.tile(owners, len(lags)), np.repeat(lags, len(nodes))
    weights = np.log(lag_weight(lag, lags[0], lags[-1]))
    first, second = np.nonzero(owner[:, None] < owner)
    prior = weights[first] + weights[second]
    rough = prior + sums[first, second] ** 2 / (2 * max(float(residual @ residual), 1e-300))
    shortlist = np.argpartition(-rough, min(_SHORTLIST, len(rough)) - 1)[:_SHORTLIST]

    def proposal(pair: int) -> tuple[float, Source, Source]:
        one, other = (
            Source(int(owner[i]), int(lag[i]), NONLINEAR) for i in (first[pair], second[pair])
        )
        a, b = (bounded(predictor.sources.filled(s.node, Block(s.lag), rows)) for s in (one, other))
        scores = a * b * residual
        z = abs(float(scores.sum())) / max(float(np.linalg.norm(scores)), 1e-15)
        return float(ndtr(-z) * len(nodes) * (len(nodes) - 1) / np.exp(prior[pair])), one, other

    return min(map(proposal, shortlist))
