"""Links that mixing could account for.

Mixing acts at once and keeps the cross-covariance symmetric in time. A link does not.
"""

import numpy as np
from scipy.special import ndtr

from ...arrays import Floats, Ints
from ...embedding.blocks import Block, Pasts
from ...prediction.constants import CONSTANTS
from ...prediction.report import with_parent, z_score
from ...prediction.score_test import LINEAR_KINDS, MEAN, SHAPE
from ...prediction.scores import Link
from ...testing.means import z_of_mean
from .sharing import Sharing, correlation_z, long_past

_CLEAR = 3
_NEARLY = -1.3
"""A z-score above this leaves room for 0."""


def could_explain(sharing: Sharing, link: Link, target: int) -> bool:
    """Whether the pair shares enough for a lagged effect of this size to come from it."""
    pair, effect = [link.source.node, target], z_score(link.evidence)
    z = max(abs(sharing.z[*pair]), abs(sharing.partial_z(*pair)))
    if link.kind == SHAPE:  # a shared scale would do for that
        known, sizes = sharing.known[pair], np.abs(sharing.unweighted[pair])
        sizes -= known * (sizes.sum(axis=1) / np.maximum(known.sum(axis=1), 1))[:, None]
        z = max(z, correlation_z(sizes, known)[0, 1])
        # The robust evidence of a large effect levels off, so it understates the size.
        effect = max(effect, float(np.sqrt(2 * link.n_rows * max(link.information, 0))))
    if z > max(CONSTANTS.mixing_z, CONSTANTS.mixing_ratio * effect):
        return True
    # Of several mixed sources, some may cancel at lag 0, but hardly with every third series too.
    third = np.delete(np.abs(sharing.z[pair]).min(axis=0), pair).max(initial=0)
    if link.kind in LINEAR_KINDS and third > max(_CLEAR, CONSTANTS.mixing_ratio / 2 * effect):
        return True
    return _copy_would_do(sharing, link, target)


def _copy_would_do(sharing: Sharing, link: Link, target: int) -> bool:
    """Whether a share of the source's present value predicts about as well as its past does.

    A slow source changes so little in one sample that the residuals hardly show such a copy.
    """
    predictor, source = sharing.predictor, link.source.node
    rows, read = predictor.rows(target, link.given), predictor.sources.filled
    now, own = (read(node, Block(0), rows) for node in (source, target))
    slope = np.dot(now, own) / (np.dot(now, now) + 1e-300)
    if z_of_mean(slope * own * (now - read(source, Block(link.source.lag), rows))) < _NEARLY:
        return False
    pasts = long_past(predictor, source, rows)
    rest = long_past(predictor, target, rows) - slope * pasts
    gram, fit = rest @ rest.T, predictor.predict(target, link.given).plain
    # The copy is no part of the target's memory, so it enters through the filter of the rest.
    copy = fit.unexplained(pasts[0] - np.linalg.lstsq(gram[1:, 1:], gram[0, 1:])[0] @ pasts[1:])
    share = np.dot(slope * copy, fit.residual) / (slope**2 * np.dot(copy, copy) + 1e-300)
    left = np.mean((fit.residual - np.clip(share, 0, 2) * slope * copy) ** 2)
    gain = len(rows) * np.log(fit.variance / max(left, 1e-300)) - 2 * CONSTANTS.penalty
    if link.linear is not None and link.kind == MEAN and sharing.one_source(source, target):
        rival = 2 * len(rows) * link.linear.values.max()  # more lags only average its noise
    else:
        linked = predictor.residuals(target, with_parent(link.given, link.source))
        spent = linked.n_regressors - len(fit.basis) - 1
        rival = len(rows) * np.log(fit.variance / linked.variance) - spent
        rival = max(rival, z_score(link.evidence) ** 2)
    return bool(gain > CONSTANTS.copy_share * rival)


def asymmetry(sharing: Sharing, link: Link, target: int, blurred: bool) -> tuple[float, int]:
    """How clearly the cross-covariance leans the link's way, as a p-value, and at what lag.

    It is taken given the other series, which their links may tilt. So an effect that may only
    subtract a shared noise, or that is `blurred` by a shared signal, must lean as recorded too.
    """
    if link.linear is None:
        signs = np.sign(sharing.correlation[link.source.node, target])[None]
        lags, values = np.array([link.source.lag]), np.ones(1)
    else:
        lags, values, evidence, signs = link.linear
        passing = evidence >= min(link.needed, evidence.max())
        lags, values, signs = lags[passing], values[passing], signs[passing]
    pair = [link.source.node, target]
    both = sharing.predictor.values[:, pair]
    alone = np.where(np.isnan(both), np.nan, sharing.without_others(*pair).T)
    pvalue, z = _leaning(sharing, alone, lags, signs)
    if blurred or undoes(sharing, link, target):
        pvalue = max(pvalue, _leaning(sharing, both, lags, signs)[0])
    return pvalue, int(lags[np.argmax(values * (z >= min(1.6, z.max())))])


def _leaning(sharing: Sharing, both: Floats, lags: Ints, signs: Floats) -> tuple[float, Floats]:
    """The p-value, and the z-score at each lag."""
    recording, (x, y) = sharing.predictor.recording, both.T
    pasts = Pasts(recording, both)
    rows = [
        sign * (pasts.whole(0, block) * y - pasts.whole(1, block) * x)[recording.counted]
        for sign, block in zip(signs, map(Block, lags.tolist()), strict=True)
    ]
    z = np.array([*map(z_of_mean, rows)])
    pvalue = (ndtr(-z) * lags * (1 / lags).sum()).min()
    if len(lags) > 1:  # noise averages out over the lags
        pvalue = 2 * min(pvalue, ndtr(-z_of_mean(np.sum(rows, axis=0))))
    return min(float(pvalue), 1), z


def undoes(sharing: Sharing, link: Link, target: int) -> bool:
    """Whether it acts at lag 1 against the pair's correlation, as if to subtract that noise."""
    if link.linear is None or link.source.lag != 1:
        return False
    sign = link.linear.signs[np.argmax(link.linear.lags == 1)]
    return bool(sign * sharing.correlation[link.source.node, target] < 0)


def acts_at_once(sharing: Sharing, link: Link, target: int) -> bool:
    """Whether the source's present value leaves nothing of its effect at lags 1 and 2."""
    prediction = sharing.predictor.predict(target, link.given)
    fit, read = prediction.plain, sharing.predictor.sources.filled
    now, *before = (
        fit.unexplained(read(link.source.node, Block(lag), prediction.rows)) for lag in (0, 1, 2)
    )
    left = np.array([fit.residual, *before])
    left -= np.outer(left @ now, now) / max(float(now @ now), 1e-300)
    return bool(np.abs(correlation_z(left, left != 0)[0, 1:]).max() < _CLEAR)
