"""Rank all pairs, also by signs that are too open to confounding to make an edge."""

import numpy as np

from ...arrays import Floats
from ...embedding.blocks import delay_blocks
from ...graphs import Pair
from ...prediction.predictor import Predictor
from ...prediction.regression import Fit
from ...prediction.report import z_score
from ...prediction.tester import EdgeTester
from .edges import Edges

_GRANGER_LAGS = 3
_PRIOR_PAIRS = 100
"""A node's mean counts by half once it has so many pairs."""


def ranking(tester: EdgeTester, edges: Edges) -> dict[Pair, float]:
    """A sum of z-scores: the test's, and half each of the skew's and of a plain Granger test's.

    The last sees links that ride on what the clock took out. It is capped, and so is sharing
    within a sample, so that neither outweighs a clear test.
    """
    cap, ranks = z_score(tester.needed), {}
    plain = np.minimum(_granger(tester.predictor), cap + 2)
    for pair, link in edges.links.items():
        shared, skew = edges.at_once.get(pair, (0, 0))
        tested = np.hypot(z_score(link.evidence), min(shared, cap))
        kept = pair[0] in edges.parents[pair[1]]
        ranks[pair] = float(tested + (skew + plain[pair]) / 2 + 2 * kept)
    return _beside_others(ranks, len(edges.parents), cap + 2)


def _beside_others(ranks: dict[Pair, float], n_nodes: int, cap: float) -> dict[Pair, float]:
    """A source that drives many is likely to drive one more, and a target that is poorly predicted
    seems to follow any source. In a large network, the other pairs tell of both.
    """
    sources, targets = np.array([*ranks], int).reshape(-1, 2).T
    values = np.array([*ranks.values()])
    known = ~np.isnan(values)
    centred = np.minimum(values[known], cap)
    centred -= centred.sum() / max(len(centred), 1)
    for nodes, sign in (sources, 1), (targets, -1):
        sums, counts = (np.bincount(nodes[known], each, n_nodes) for each in (centred, None))
        values += sign * (sums / (counts + _PRIOR_PAIRS))[nodes]
    return dict(zip(ranks, values.tolist(), strict=True))


def _granger(predictor: Predictor) -> Floats:
    """By source and target: the newest value, given a few of the target's and nothing else."""
    n_nodes, read = predictor.values.shape[1], predictor.raw.filled
    blocks, z = delay_blocks(predictor.reading.horizon, _GRANGER_LAGS, 1), np.zeros((n_nodes,) * 2)
    every_row = np.arange(len(predictor.values))
    newest = np.array([read(node, blocks[0], every_row) for node in range(n_nodes)])
    for target in range(n_nodes):
        if len(rows := predictor.rows(target)) > _GRANGER_LAGS:
            fit = Fit(predictor.data.values[rows, target])
            fit.add([read(target, block, rows) for block in blocks])
            scores = fit.unexplained(newest[:, rows]) * fit.residual
            z[:, target] = np.abs(scores.sum(axis=1)) / np.sqrt(np.vecdot(scores, scores) + 1e-20)
    return z
