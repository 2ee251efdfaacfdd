"""Rounding the data to a 16-bit grid on which no distance is off by as much as one unit."""

from itertools import repeat

import numpy as np

from ...arrays import Floats
from .compiling import entry_point
from .layout import Numbers, Points

_TOP = 32_760
_SLACK = np.array([1], np.int16)
_FAR = np.array([_TOP + 5], np.int16)  # beyond any limit, and its own limit does not overflow
_EDGE = 1 - 1e-10


def to_grid(exact: Points) -> Points:
    """The same points on the grid. Each column has its own origin, and all share one scale.

    Rounding down moves every coordinate by between 0 and 1, so a difference by less than 1. That
    must survive float64's own rounding, of about 1e-11 units: should a coordinate lie so close
    under a grid line, the scale is changed a little.
    """
    tables = exact.source, exact.future, exact.given
    origins = [np.empty(table.shape[1]) for table in tables]
    span = max(_span(table, origin) for table, origin in zip(tables, origins, strict=True))
    scale = _TOP / max(span, 1e-300)
    source, future, given = grids = [np.empty(table.shape, np.int16) for table in tables]
    while not all(map(_round, tables, origins, grids, repeat(scale))):
        scale *= 0.999
    boxes = np.empty(exact.boxes.shape, np.int16)
    flat = 2 * len(boxes), len(origins[2])
    _round(exact.boxes.reshape(flat), origins[2], boxes.reshape(flat), scale)
    return Points(source, future, given, boxes, _SLACK, _FAR)


@entry_point
def _span(table: Floats, lowest: Floats) -> float:
    """Write each column's lowest value, and return the widest range of a column."""
    for column in range(table.shape[1]):
        lowest[column] = np.inf
    for row in range(len(table)):
        for column in range(table.shape[1]):
            lowest[column] = min(lowest[column], table[row, column])
    span = 0.0
    for row in range(len(table)):
        for column in range(table.shape[1]):
            span = max(span, table[row, column] - lowest[column])
    return span


@entry_point
def _round(table: Floats, origin: Floats, grid: Numbers, scale: float) -> bool:
    """Fill `grid`, and say whether every coordinate is clear of the grid line above it."""
    clear = True
    for row in range(len(table)):
        for column in range(table.shape[1]):
            value = (table[row, column] - origin[column]) * scale + 0.5
            grid[row, column] = np.int32(value)
            clear &= not value - np.int32(value) > _EDGE
    return clear
