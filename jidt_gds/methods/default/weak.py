"""Where some links only just pass, more lie just below the threshold."""

from collections.abc import Iterable

import numpy as np
from scipy.special import chdtrc, ndtri

from ...arrays import Floats
from ...prediction.constants import CONSTANTS


def lower_threshold(evidence: Iterable[float], needed: float, alpha: float) -> float | None:
    """The evidence that holds the weak links to a false discovery rate, if it admits any more.

    A link is weak if it has under twice the evidence `needed`. Two such must pass, so the chance
    of any edge among independent series stays `alpha`, and strong links lower no threshold. The
    rule is then Benjamini and Hochberg's (1995), but never asks less than `alpha` does of one pair.
    """
    weak = -np.sort([-each for each in evidence if each < 2 * needed])
    ranks = np.arange(1, len(weak) + 1)
    thresholds = np.maximum(needed - np.log(CONSTANTS.weak_rate * ranks), np.log(2 / alpha))
    admitted = thresholds[(weak > thresholds) & (weak <= needed)]
    return float(admitted[-1]) if len(admitted) and np.sum(weak > needed) >= 2 else None


def direction_level(pvalues: Floats, level: float, alpha: float) -> float:
    """The false discovery rate for the directions of pairs that are known to share something.

    It is `level`, unless the weak among the `pvalues` pass at that level together.
    """
    z = ndtri(pvalues[pvalues > level**2] / 2)
    return CONSTANTS.weak_rate * alpha if chdtrc(len(z), z @ z) < level else level
