"""Count rows in a coarse grid, to find the few sources and lags that are worth a KSG estimate.

The grid is about as fine as KSG's neighbourhoods, and its test is far more lenient than KSG's.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ...arrays import Floats, Ints
from ...model.constants import C
from ...testing.tails import log_chi_squared

SOURCE_BINS, _RESIDUAL_BINS, _PREDICTION_BINS = 32, 6, 3
_TABLES = ((32, 6, 1), (8, 6, 1), (16, 3, 3))
"""Bins of the source, the residual and the prediction: for fine, smooth and joint effects."""
_CELLS = _RESIDUAL_BINS * _PREDICTION_BINS
_SHIFTS, _USUAL_EXCESS = (0.27, 0.47, 0.71), 0.4


def quantile_bins(values: Floats, n_bins: int) -> Ints:
    """Of equal size. Ties must have been broken."""
    bins = np.empty(len(values), int)
    bins[np.argsort(values)] = np.arange(len(values)) * n_bins // len(values)
    return bins


def screened(
    bins: Callable[[int, int], Ints],
    nodes: Sequence[int],
    lags: range,
    residual: Floats,
    predicted: Floats,
) -> Floats:
    """For each node, its most promising lag and the log of its p-value there.

    `bins` gives a node's bin in each row, at a lag.
    """
    cell = _PREDICTION_BINS * quantile_bins(residual, _RESIDUAL_BINS)
    cell += quantile_bins(predicted, _PREDICTION_BINS)

    def counted(node: int, lag: int, cell: Ints) -> Ints:
        return np.bincount(_CELLS * bins(node, lag) + cell, minlength=_CELLS * SOURCE_BINS)

    statistics, degrees = _tests([[counted(node, lag, cell) for lag in lags] for node in nodes])
    pvalues = log_chi_squared(statistics, degrees).min(axis=0)
    if len(passing := np.flatnonzero(pvalues.min(axis=1) < np.log(C.level))):
        # Slow series fill cells unevenly even when they are shifted far apart.
        shifted = [np.roll(cell, int(share * len(cell))) for share in _SHIFTS]
        own = np.take(nodes, passing).tolist()
        chance = _tests([[counted(node, lags[0], each) for each in shifted] for node in own])
        excess = np.maximum(np.divide(*chance).max(axis=2, keepdims=True) - _USUAL_EXCESS, 1)
        corrected = log_chi_squared(statistics[:, passing] / excess, degrees[:, passing])
        pvalues[passing] = corrected.min(axis=0)
    return np.column_stack([np.take(lags, pvalues.argmin(axis=1)), pvalues.min(axis=1)])


def _tests(tables: list[list[Ints]]) -> Floats:
    """Statistics and their degrees of freedom, each by way of binning and then as `tables` are."""
    counts = np.array(tables, np.float64)
    return np.stack([_pearson(counts, *sizes) for sizes in _TABLES], axis=1)


def _pearson(counts: Floats, n_source: int, n_residual: int, n_prediction: int) -> Floats:
    """Pearson's test of source against residual, within each bin of the prediction."""
    merge = np.kron(_merging(_RESIDUAL_BINS, n_residual), _merging(_PREDICTION_BINS, n_prediction))
    table = _merging(SOURCE_BINS, n_source).T @ (
        counts.reshape(-1, SOURCE_BINS, len(merge)) @ merge
    )
    table = table.reshape(-1, n_source, n_residual, n_prediction).transpose(0, 3, 1, 2)
    by_source, by_residual = table @ np.ones(n_residual), np.ones(n_source) @ table
    shares = by_residual / np.maximum(by_residual.sum(axis=2, keepdims=True), 1)
    expected = by_source[..., None] * shares[:, :, None]
    statistics = ((table - expected) ** 2 / np.maximum(expected, 1e-9)).sum(axis=(1, 2, 3))
    degrees = np.maximum(np.count_nonzero(by_source, axis=(1, 2)) - n_prediction, 1)
    return np.array([statistics, degrees * (n_residual - 1)]).reshape(2, *counts.shape[:2])


def _merging(n_fine: int, n_coarse: int) -> Floats:
    return np.repeat(np.eye(n_coarse), n_fine // n_coarse, axis=0)
