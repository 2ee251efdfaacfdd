"""Series that are mixed within a sample look the same backwards in time. Linked series do not."""

import numpy as np
from scipy import ndimage

from ..arrays import Floats
from .autoregression import longest_order
from .constants import C
from .regression import RIDGE, unexplained
from .target import Target
from .terms import Columns, Term


def asymmetry(
    target: Target, source: int, lag: int, courses: list[Term], robustness: float
) -> tuple[float, float, float]:
    """What the pair's best autoregression with the link saves over a time-reversible one; and
    the transfer entropy in it of the link, and of its reverse.

    That is fitted by pooling the rows with their mirror images. One in which only the source
    drives has as many coefficients, and one with feedback pays for its further ones. All reach
    the link's `lag`, and lose the `courses` in time first.
    """
    data, position = target.data, target.data.recording.position
    if lag > C.order:
        return np.inf, 0, 0
    most = max(lag, min(C.few, longest_order(position)))
    nodes, usable = [source, target.node], data.recording.counted & (position >= most)
    seen = ndimage.maximum_filter1d(data.known[nodes], most + 1, origin=most // 2)
    columns = Columns(data, rows := np.flatnonzero(usable & seen.all(axis=0)))
    pair, n_rows = np.array([*map(data.bridged, nodes)]), min(len(rows), len(target.rows))
    if n_rows < C.fewest_rows:
        return np.inf, 0, 0
    lagged = np.vstack([columns.read(pair, slice(None), each) for each in range(most + 1)])
    table = unexplained(lagged, columns(courses))
    gram, fits = table @ table.T + RIDGE * len(rows) * np.eye(len(table)), []
    for order in range(max(lag, 1), most + 1):
        forward = gram[: 2 * order + 2, : 2 * order + 2]
        mirror = np.arange(len(forward)).reshape(-1, 2)[::-1].ravel()
        backward, lacking = forward[np.ix_(mirror, mirror)], np.delete(np.arange(len(forward)), 1)
        free, other, pooled = (
            _misfit(each, 2) for each in (forward, backward, (forward + backward) / 2)
        )
        back = _misfit(forward[::2, ::2], 1) - _misfit(forward[np.ix_(lacking, lacking)], 1)
        forth = _misfit(forward[1::2, 1::2], 1) - _misfit(forward[1:, 1:], 1)
        weight = (n_rows - 2 * order) * robustness
        saved = weight * (pooled - (free + other) / 2) - min(weight * back, 2 * order)
        fits.append((n_rows * free + 4 * C.own_cost * order, saved, forth / 2, back / 2))
    return min(fits)[1:]


def _misfit(gram: Floats, count: int) -> float:
    """The log determinant of what the others leave of the first `count`."""
    return float(np.linalg.slogdet(gram)[1] - np.linalg.slogdet(gram[count:, count:])[1])
