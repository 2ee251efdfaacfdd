"""The function of a series that its past predicts best (Breiman and Friedman 1985).

Where a future folds or wraps round, its mean shows little of what drives it. Whatever tells of a
function of the future tells of the future too.
"""

import numpy as np

from ..arrays import Floats
from .constants import C
from .regression import RIDGE, centred, unexplained, whitener
from .target import Target
from .terms import WAVE, Factor, shaped


def reshaped(target: Target) -> Floats | None:
    """At every sample and standardised, if the past tells twice as much of it as of the series."""
    data, node, lag = target.data, target.node, target.reading.lags.first
    if len(target.rows) < C.rich_rows or data.n_values[node] < C.order:
        return None
    past = [(Factor(node, each),) for each in target.reading.lags.short]
    past += [(Factor(node, lag, WAVE, k + 1),) for k in range(C.few)]
    shapes = centred(shaped(data.level[node], np.c_[: C.few]))
    shapes = whitener(shapes[:, target.rows] @ shapes[:, target.rows].T) @ shapes
    left = unexplained(shapes[:, target.rows], target.columns(past))
    shares, directions = np.linalg.eigh(left @ left.T)
    plain, best = -np.log(np.maximum([left[0] @ left[0], shares[0]], RIDGE))
    if best < 2 * plain + C.minor_share + C.few * C.curve_cost / len(target.rows):
        return None
    series = directions[:, 0] @ shapes
    return np.asarray(series / series.std())
