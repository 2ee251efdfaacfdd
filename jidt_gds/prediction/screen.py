"""Count rows in a coarse grid, to find the few sources and lags that are worth a KSG estimate.

The grid is about as fine as KSG's neighbourhoods, and its test is far more lenient than KSG's.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..embedding.blocks import Block, Pasts
from ..testing.tails import log_chi_squared

LEVEL = 0.01
"""The p-value that some table must reach at some lag."""
SOURCE_BINS, _RESIDUAL_BINS, _PREDICTION_BINS = 32, 6, 3
_TABLES = ((32, 6, 1), (8, 6, 1), (16, 3, 3))
"""Bins of the source, the residual and the prediction: for fine, smooth and joint effects."""


def quantile_bins(values: Floats, n_bins: int) -> Ints:
    """Of equal size. Ties must have been broken."""
    bins = np.empty(len(values), int)
    bins[np.argsort(values)] = np.arange(len(values)) * n_bins // len(values)
    return bins


def screened(
    bins: Pasts, nodes: Sequence[int], lags: range, rows: Ints, residual: Floats, predicted: Floats
) -> Floats:
    """For each node, its most promising lag and the log of its p-value there."""
    n_cells = _RESIDUAL_BINS * _PREDICTION_BINS
    cell = _PREDICTION_BINS * quantile_bins(residual, _RESIDUAL_BINS)
    cell += quantile_bins(predicted, _PREDICTION_BINS)
    counts = np.empty((len(nodes), len(lags), SOURCE_BINS * n_cells))
    for own, node in zip(counts, nodes, strict=True):
        for table, lag in zip(own, lags, strict=True):
            # Bins count from 1, so that a gap, read as 0, falls outside the table.
            place = (n_cells * bins.filled(node, Block(lag), rows)).astype(int) + cell
            table[:] = np.bincount(place, minlength=n_cells + len(table))[n_cells:]
    pvalues = np.min([_log_pvalues(counts, *sizes) for sizes in _TABLES], axis=0)
    return np.column_stack([np.take(lags, pvalues.argmin(axis=1)), pvalues.min(axis=1)])


def _log_pvalues(counts: Floats, n_source: int, n_residual: int, n_prediction: int) -> Floats:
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
    return log_chi_squared(statistics, degrees * (n_residual - 1)).reshape(counts.shape[:2])


def _merging(n_fine: int, n_coarse: int) -> Floats:
    return np.repeat(np.eye(n_coarse), n_fine // n_coarse, axis=0)
