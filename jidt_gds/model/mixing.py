"""Series that are mixed within a sample look the same backwards in time. Linked series do not."""

import numpy as np

from ..arrays import Floats
from .autoregression import longest_order
from .constants import C
from .regression import RIDGE, unexplained
from .target import Target
from .terms import Columns, Factor, Term

_ORDER = 8


def asymmetry(target: Target, source: int, courses: list[Term]) -> tuple[float, int]:
    """What a free autoregression of the pair saves over a time-reversible one, and its order.

    The reversible one is fitted by pooling the rows with their mirror images. Both lose the
    `courses` in time first.
    """
    data, position = target.data, target.data.recording.position
    most = min(_ORDER, longest_order(position))
    columns = Columns(data, rows := target.rows[position[target.rows] >= most])
    lagged = [(Factor(node, lag),) for lag in range(most + 1) for node in (source, target.node)]
    table = unexplained(columns(lagged), columns(courses))
    gram, fits = table @ table.T + RIDGE * len(rows) * np.eye(len(table)), []
    for order in range(1, most + 1):
        forward = gram[: 2 * order + 2, : 2 * order + 2]
        mirror = np.arange(len(forward)).reshape(-1, 2)[::-1].ravel()
        backward = forward[np.ix_(mirror, mirror)]
        free, other, pooled = map(_misfit, (forward, backward, (forward + backward) / 2))
        saved = (len(rows) - 2 * order) * (pooled - (free + other) / 2)
        fits.append((len(rows) * free + 2 * 2 * C.own_cost * order, saved, order))
    return min(fits)[1:]


def _misfit(gram: Floats) -> float:
    """The log determinant of what the others leave of the first two."""
    return float(np.linalg.slogdet(gram)[1] - np.linalg.slogdet(gram[2:, 2:])[1])
