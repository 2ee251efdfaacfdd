"""What two series share within a sample, and whether the data give it a direction.

Mixing acts at once and keeps the cross-covariance symmetric in time. A link does not, and one
that is faster than the sampling passes its source's skew on to its target.
"""

from functools import cached_property

import numpy as np
from scipy.special import ndtr

from ...arrays import Bools, Floats
from ...embedding.blocks import Block, Pasts
from ...graphs import Pair
from ...prediction.constants import CONSTANTS
from ...prediction.predictor import Given, Predictor
from ...prediction.report import z_score
from ...prediction.score_test import SHAPE
from ...prediction.scores import Link
from ...testing.means import step_up, z_of_mean

_RIDGE = 1e-3


class Sharing:
    """From each node's residual given its lagged parents, with its weights and `unweighted`."""

    def __init__(self, predictor: Predictor, residuals: Floats, unweighted: Floats) -> None:
        self._unweighted = unweighted
        self._predictor, self._known = predictor, residuals != 0
        self._residuals = residuals / np.maximum(np.linalg.norm(residuals, axis=1), 1e-300)[:, None]
        self._series = np.nan_to_num(predictor.values.T) / np.sqrt(len(predictor.values))
        self.correlation = self._residuals @ self._residuals.T
        self.z = _z_scores(self._residuals, self._known)
        self._residual_precision = self._precision(self.correlation)

    @cached_property
    def pvalues(self) -> dict[Pair, float]:
        """Adjusted, of the pairs that might correlate both alone and given all other residuals."""
        first, second = np.triu_indices(len(self.z), 1)
        z = np.abs(self.z[first, second])
        for i in np.flatnonzero(z > CONSTANTS.mixing_z):
            z[i] = min(z[i], abs(self._partial_z(int(first[i]), int(second[i]))))
        adjusted = step_up(2 * ndtr(-z))
        return {
            (int(first[i]), int(second[i])): adjusted[i]
            for i in np.flatnonzero(z > CONSTANTS.mixing_z)
        }

    def could_explain(self, link: Link, target: int) -> bool:
        """Whether the pair shares enough for a lagged effect of this size to come from it."""
        pair = [link.source.node, target]
        z = max(abs(self.z[link.source.node, target]), abs(self._partial_z(*pair)))
        effect = z_score(link.evidence)
        if link.kind == SHAPE:  # a shared scale would do for that
            known, sizes = self._known[pair], np.abs(self._unweighted[pair])
            sizes -= known * (sizes.sum(axis=1) / np.maximum(known.sum(axis=1), 1))[:, None]
            z = max(z, _z_scores(sizes, known)[0, 1])
            # The robust evidence of a large effect levels off, so it understates the size.
            effect = max(effect, float(np.sqrt(2 * link.n_rows * max(link.information, 0))))
        return bool(z > max(CONSTANTS.mixing_z, CONSTANTS.mixing_ratio * effect))

    def asymmetry(self, link: Link, target: int) -> tuple[float, int]:
        """How clearly the cross-covariance leans the link's way, as a p-value, and at what lag."""
        if link.linear is None:
            signs = np.sign(self.correlation[link.source.node, target])[None]
            lags, values = np.array([link.source.lag]), np.ones(1)
        else:
            lags, values, evidence, signs = link.linear
            passing = evidence >= min(link.needed, evidence.max())
            lags, values, signs = lags[passing], values[passing], signs[passing]
        both = self._without_others(self._series, self._series_precision, link.source.node, target)
        both = np.where(
            np.isnan(self._predictor.values[:, [link.source.node, target]]), np.nan, both.T
        )
        pasts, (x, y) = Pasts(self._predictor.recording, both), both.T
        counted = self._predictor.recording.counted
        rows = [
            sign * (pasts.whole(0, block) * y - pasts.whole(1, block) * x)[counted]
            for sign, block in zip(signs, map(Block, lags.tolist()), strict=True)
        ]
        z = np.array([*map(z_of_mean, rows)])
        pvalue = (ndtr(-z) * lags * (1 / lags).sum()).min()
        if len(lags) > 1:  # noise averages out over the lags
            pvalue = 2 * min(pvalue, ndtr(-z_of_mean(np.sum(rows, axis=0))))
        return min(float(pvalue), 1), int(lags[np.argmax(values * (z >= min(1.6, z.max())))])

    def undoes(self, link: Link, target: int) -> bool:
        """Whether it acts at lag 1 against the pair's correlation, as if to subtract that noise."""
        if link.linear is None or link.source.lag != 1:
            return False
        sign = link.linear.signs[np.argmax(link.linear.lags == 1)]
        return bool(sign * self.correlation[link.source.node, target] < 0)

    def acts_at_once(self, link: Link, target: int, given: Given) -> bool:
        """Whether the source's present value leaves nothing of its effect at lag 1."""
        prediction = self._predictor.predict(target, given)
        now, before = (
            prediction.plain.unexplained(
                self._predictor.sources.filled(link.source.node, Block(lag), prediction.rows)
            )
            for lag in (0, 1)
        )
        residual, sign = prediction.plain.residual, np.sign(before @ prediction.plain.residual)
        both = np.array([residual, before])
        both -= np.outer(both @ now, now) / max(float(now @ now), 1e-300)
        return bool(sign * _z_scores(both, both != 0)[0, 1] < CONSTANTS.mixing_z + 0.6)

    def skew(self, first: int, second: int) -> float:
        """A z-score for first -> second against the reverse, after Hyvärinen and Smith (2013)."""
        sign = np.sign(self.correlation[first, second])
        own = _skewness(self._residuals[first] + sign * self._residuals[second])
        side = np.sign(own + (sign > 0) * self._common_skew)
        rows = self._known[first] & self._known[second]
        leaning = np.zeros(rows.sum())
        for series in self._series, self._residuals:  # slow events show in one, quick in the other
            x, y = series[[first, second]][:, rows] * [[side], [side * sign]]
            x, y = (x - x.mean()) / max(x.std(), 1e-150), (y - y.mean()) / max(y.std(), 1e-150)
            leaning += _upper_moment(x, y) - _upper_moment(y, x)
        return z_of_mean(leaning)

    def is_own(self, first: int, second: int) -> bool:
        """Whether the pair's correlation is its own: no common factor's, no sum's, no copy's.

        On a new scale a series' skew is the scale's doing, and what was mixed no longer adds up.
        """
        data, pair = self._predictor.data, [first, second]
        precision, correlation = self._residual_precision, self.correlation[first, second]
        partial = -precision[first, second] / np.sqrt(
            precision[first, first] * precision[second, second]
        )
        if partial / correlation < 0.5 or data.summed[pair].all() or data.rescaled[pair].any():
            return False
        return not self._one_source(first, second) and not any(
            _third_source(series[pair]) for series in (self._residuals, self._series)
        )

    def _one_source(self, first: int, second: int) -> bool:
        """Whether the two have memory, but some mixture of them has none."""
        rows, read = (
            np.flatnonzero(self._known[first] & self._known[second]),
            self._predictor.sources.filled,
        )
        now, before = (
            np.linalg.qr(np.array([read(node, Block(lag), rows) for node in (first, second)]).T)[0]
            for lag in (0, 1)
        )
        most, least = np.linalg.svd(now.T @ before, compute_uv=False) * np.sqrt(len(rows))
        return bool(least < min(3, most / 5))

    @cached_property
    def _common_skew(self) -> float:
        """The side to which all series lean, as a z-score. One pair often leaves it in doubt."""
        return float(sum(map(_skewness, self._residuals)) / np.sqrt(len(self._residuals)))

    @cached_property
    def _series_precision(self) -> Floats:
        return self._precision(self._series @ self._series.T)

    def _precision(self, gram: Floats) -> Floats:
        ridge = _RIDGE + len(gram) / max(1, np.median(self._known.sum(axis=1)))
        return np.asarray(np.linalg.inv(gram + ridge * np.eye(len(gram))))

    def _partial_z(self, first: int, second: int) -> float:
        precision, pair = self._residual_precision, [first, second]
        partial = precision[first, second] / np.sqrt(
            precision[first, first] * precision[second, second]
        )
        if (z := abs(partial) * np.sqrt(self._known.shape[1])) < CONSTANTS.mixing_z:
            return float(z)
        both = self._without_others(self._residuals, precision, first, second)
        return float(_z_scores(both * self._known[pair], self._known[pair])[0, 1])

    @staticmethod
    def _without_others(series: Floats, precision: Floats, first: int, second: int) -> Floats:
        """The two series, less what all others say of them at the same moment."""
        pair = [first, second]
        return np.asarray(np.linalg.solve(precision[np.ix_(pair, pair)], precision[pair]) @ series)


def _z_scores(series: Floats, known: Bools) -> Floats:
    """Of each pair's correlation, by the larger of the classical and the sandwich variance."""
    squares, weights = series**2, known.astype(np.float64)
    alone = squares @ weights.T
    classical = alone * alone.T / np.maximum(weights @ weights.T, 1)
    variance = np.maximum(np.maximum(classical, squares @ squares.T), 1e-300)
    return np.asarray(series @ series.T / np.sqrt(variance))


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
    return np.asarray(centred**2 - variance - np.mean(centred**3) / variance * centred)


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
