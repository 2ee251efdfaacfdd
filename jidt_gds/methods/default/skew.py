"""The direction of a link that is faster than the sampling: it passes its source's skew on."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from ...arrays import Floats
from ...graphs import Pair
from ...model.constants import C
from ...model.means import step_up, z_of_mean
from ...model.scales import LINEAR
from .sharing import Sharing


def directions(
    sharing: Sharing, pairs: Sequence[Pair], alpha: float
) -> dict[Pair, tuple[float, float]]:
    """Of the `pairs`, which share, those with a direction: each with its p-value and their limit.

    Both are corrected for all the pairs. The limit holds a false discovery rate: a share of
    `alpha`, or that of weak links if the weak directions pass a test together.
    """
    level, shared = alpha / 2, np.zeros_like(sharing.z)
    for pair in pairs:
        shared[pair] = shared[pair[::-1]] = abs(sharing.partial[pair])
    if not (own := [pair for pair in pairs if _is_own(sharing, *pair)]):
        return {}
    # The side to which all series lean. One pair often leaves it in doubt.
    common = sum(map(_skewness, sharing.residuals)) / np.sqrt(len(sharing.residuals))
    z = np.array([_skew(sharing, *pair, common) for pair in own])
    # A skewed source common to three series may pass for a faint direction, but for no strong one.
    clear = special.chdtrc(1, z**2) < level**2
    tested = clear | [shared[list(pair)].min(axis=0).max() < shared[pair] / 2 for pair in own]
    pvalues, weak = special.chdtrc(1, z[tested] ** 2), z[tested & ~clear]
    rate = C.weak_rate * alpha if special.chdtrc(len(weak), weak @ weak) < level else level
    # Storey's estimate of the share of pairs without a direction.
    rate /= min(1, 2 * (1 + np.sum(pvalues > 0.5)) / max(len(pvalues), 1))
    passing = step_up(pvalues) <= rate
    scale = len(pvalues) * alpha / level
    limit = rate * passing.sum() * alpha / level
    return {
        own[i][:: int(np.sign(z[i]))]: (scale * pvalue, max(limit, alpha))
        for i, pvalue in zip(np.flatnonzero(tested)[passing], pvalues[passing], strict=True)
    }


def _skew(sharing: Sharing, first: int, second: int, common: float) -> float:
    """After Hyvärinen and Smith (2013)."""
    sign = np.sign(sharing.correlation[first, second])
    own = _skewness(sharing.residuals[first] + sign * sharing.residuals[second])
    side = np.sign(own + (sign > 0) * common)
    rows = sharing.known[first] & sharing.known[second]
    leaning = np.zeros(rows.sum())
    # Slow events show in the series, and quick ones in their shocks. A walk has no skew of its own.
    taps = [sharing.data.units[node].taps for node in (first, second)]
    returns = rows.sum() * min(each.sum() / each[0] for each in taps) > C.fewest_rows
    for series in [sharing.data.level] * int(returns) + [sharing.residuals]:
        x, y = series[[first, second]][:, rows] * [[side], [side * sign]]
        x, y = (x - x.mean()) / max(x.std(), 1e-150), (y - y.mean()) / max(y.std(), 1e-150)
        leaning += _upper_moment(x, y) - _upper_moment(y, x)
    return z_of_mean(leaning)


def _is_own(sharing: Sharing, first: int, second: int) -> bool:
    """Whether the pair's correlation is its own: no common factor's, no sum's, no copy's.

    On a new scale a series' skew is the scale's doing, and what was mixed no longer adds up.
    """
    data, pair = sharing.data, [first, second]
    return not (
        sharing.partial[first, second] / sharing.correlation[first, second] < 0.5
        or data.summed[pair].all()
        or any(data.units[node].scale.kind != LINEAR for node in pair)
        or _one_source(data.level[pair])
        or any(_third_source(series[pair]) for series in (sharing.residuals, data.level))
    )


def _one_source(pair: Floats) -> bool:
    """Whether the two have memory, but some mixture of them has none."""
    now, before = (np.linalg.qr(each.T)[0] for each in (pair[:, 1:], pair[:, :-1]))
    most, least = np.linalg.svd(now.T @ before, compute_uv=False) * np.sqrt(len(now))
    return bool(least < min(3, most / 5))


def _third_source(pair: Floats) -> bool:
    """Whether both regressions leave a dependent residual, and in the same way."""
    x, y = pair / np.maximum(pair.std(axis=1, keepdims=True), 1e-150)
    y = y * np.sign(slope := np.mean(x * y))

    def dependence(cause: Floats, effect: Floats) -> list[float]:
        left = effect - abs(slope) * cause
        return [z_of_mean(_curved(a) * b) for a, b in ((cause, left), (left, cause))]

    forwards, backwards = np.array([dependence(x, y), dependence(y, x)])
    weaker = np.minimum(np.abs(forwards), np.abs(backwards)) * (forwards * backwards > 0)
    return bool(weaker.max() > 2)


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
