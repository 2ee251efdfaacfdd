"""The direction of a link that is faster than the sampling: it passes its source's skew on."""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtr

from ...arrays import Floats
from ...graphs import Pair
from ...prediction.constants import CONSTANTS
from ...testing.means import step_up, z_of_mean
from .sharing import Sharing
from .weak import direction_level


def skews(sharing: Sharing) -> dict[Pair, float]:
    """For each pair that may share something of its own, a z-score for first -> second."""
    if not (own := [pair for pair in sharing.pvalues if _is_own(sharing, *pair)]):
        return {}
    # The side to which all series lean. One pair often leaves it in doubt.
    common = sum(map(_skewness, sharing.residuals)) / np.sqrt(len(sharing.residuals))
    return {pair: _skew(sharing, *pair, common) for pair in own}


def directions(
    sharing: Sharing, skews: dict[Pair, float], pairs: Iterable[Pair], level: float, alpha: float
) -> tuple[float, dict[Pair, float]]:
    """The false discovery rate to hold, and the adjusted p-values of the `pairs`, which share."""
    shared = np.zeros_like(sharing.z)
    for pair in pairs:
        shared[pair] = shared[pair[::-1]] = abs(sharing.partial(*pair))
    plain = {pair: 2 * ndtr(-abs(z)) for pair, z in skews.items() if shared[pair]}
    # A skewed source common to three series may pass for a faint direction, but for no strong one.
    tested = [
        pair
        for pair, pvalue in plain.items()
        if pvalue < level**2 or shared[list(pair)].min(axis=0).max() < shared[pair] / 2
    ]
    pvalues = np.array([plain[pair] for pair in tested])
    # Storey's estimate of the share of pairs without a direction.
    adjusted = step_up(pvalues) * min(1, 2 * (1 + np.sum(pvalues > 0.5)) / max(len(tested), 1))
    return direction_level(pvalues, level, alpha), dict(zip(tested, adjusted, strict=True))


def _skew(sharing: Sharing, first: int, second: int, common: float) -> float:
    """After Hyvärinen and Smith (2013)."""
    sign = np.sign(sharing.correlation[first, second])
    own = _skewness(sharing.residuals[first] + sign * sharing.residuals[second])
    side = np.sign(own + (sign > 0) * common)
    rows = sharing.known[first] & sharing.known[second]
    leaning = np.zeros(rows.sum())
    for series in sharing.series, sharing.residuals:  # slow events show in one, quick in the other
        x, y = series[[first, second]][:, rows] * [[side], [side * sign]]
        x, y = (x - x.mean()) / max(x.std(), 1e-150), (y - y.mean()) / max(y.std(), 1e-150)
        leaning += _upper_moment(x, y) - _upper_moment(y, x)
    return z_of_mean(leaning)


def _is_own(sharing: Sharing, first: int, second: int) -> bool:
    """Whether the pair's correlation is its own: no common factor's, no sum's, no copy's.

    On a new scale a series' skew is the scale's doing, and what was mixed no longer adds up.
    """
    data, pair = sharing.predictor.data, [first, second]
    return not (
        sharing.partial(*pair) / sharing.correlation[first, second] < 0.5
        or data.summed[pair].all()
        or data.rescaled[pair].any()
        or sharing.one_source(*pair)
        or any(_third_source(series[pair]) for series in (sharing.residuals, sharing.series))
    )


def _third_source(pair: Floats) -> bool:
    """Whether both regressions leave a dependent residual, and in the same way."""
    x, y = pair / np.maximum(pair.std(axis=1, keepdims=True), 1e-150)
    y = y * np.sign(slope := np.mean(x * y))

    def dependence(cause: Floats, effect: Floats) -> list[float]:
        left = effect - abs(slope) * cause
        return [z_of_mean(_curved(a) * b) for a, b in ((cause, left), (left, cause))]

    forwards, backwards = np.array([dependence(x, y), dependence(y, x)])
    weaker = np.minimum(np.abs(forwards), np.abs(backwards)) * (forwards * backwards > 0)
    return bool(weaker.max() > CONSTANTS.mixing_z)


def _curved(centred: Floats) -> Floats:
    """The square, less its fit to a line."""
    variance = max(float(centred.var()), 1e-300)
    return np.asarray(centred**2 - variance - np.mean(centred**2 * centred) / variance * centred)


def _skewness(centred: Floats) -> float:
    return z_of_mean(centred * (centred**2 - 3 * centred.var()))


def _upper_moment(x: Floats, y: Floats) -> Floats:
    """Each row's part in E[g(x) y], g = log cosh above 0, allowing for the standardising."""
    upper = np.maximum(x, 0)
    g, slope = np.logaddexp(upper, -upper), np.tanh(upper)
    g -= g.mean()
    moment = g @ y / len(x)
    scaling = np.mean(slope * x * y) * (x**2 - 1) + moment * (y**2 - 1)
    return np.asarray(g * y - x * np.mean(slope * y) - scaling / 2)
