"""A balanced k-d tree whose leaves are runs of `WIDTH` positions; only the last may be short.

Nodes are numbered depth first. A node of m leaves gives m // 2 to its left child, which is the
next node, and the rest to its right child, 2 * (m // 2) nodes on.
"""

import numpy as np

from ...arrays import Floats, Ints
from .compiling import entry_point, inlined
from .lanes import WIDTH

_SAMPLE = 64


def build_tree(points: Floats) -> tuple[Ints, Floats]:
    """The row at each position, and each node's box as (node, lowest or highest, column)."""
    n, columns = points.shape
    nodes = 2 * -(-n // WIDTH) - 1
    order = np.arange(n, dtype=np.uint32)
    boxes = np.empty((nodes, 2, columns))
    _build(points, order, boxes, np.empty((nodes, 2), np.int64), np.empty(n))
    return order, boxes


@inlined
def _widest_column(points: Floats, rows: Ints) -> int:
    """The column that varies most, judged on a sample of `rows`."""
    step = max(1, len(rows) // _SAMPLE)
    widest, most = 0, -1.0
    for column in range(points.shape[1]):
        origin = points[rows[0], column]
        total = squares = size = 0.0
        for i in range(0, len(rows), step):
            value = points[rows[i], column] - origin
            total += value
            squares += value * value
            size += 1
        spread = squares - total * total / size
        if spread > most:
            widest, most = column, spread
    return widest


@inlined
def _partition(keys: Floats, rows: Ints, split: int) -> None:
    """Hoare's selection: move the `split` smallest keys to the front, with their rows."""
    low, high = 0, len(rows) - 1
    while low < high:
        pivot = keys[(low + high) // 2]
        i, j = low, high
        while i <= j:
            while keys[i] < pivot:
                i += 1
            while pivot < keys[j]:
                j -= 1
            if i <= j:
                keys[i], keys[j] = keys[j], keys[i]
                rows[i], rows[j] = rows[j], rows[i]
                i += 1
                j -= 1
        if j < split:
            low = i
        if split < i:
            high = j


@inlined
def _enclose(points: Floats, rows: Ints, box: Floats) -> None:
    for column in range(points.shape[1]):
        low, high = np.inf, -np.inf
        for row in rows:
            low = min(low, points[row, column])
            high = max(high, points[row, column])
        box[0, column], box[1, column] = low, high


@entry_point
def _build(points: Floats, order: Ints, boxes: Floats, spans: Ints, keys: Floats) -> None:
    spans[0, 0], spans[0, 1] = 0, (len(spans) + 1) // 2
    for node in range(len(spans)):
        first, leaves = spans[node, 0], spans[node, 1]
        rows = order[first * WIDTH : (first + leaves) * WIDTH]
        half = leaves // 2
        if half == 0:
            _enclose(points, rows, boxes[node])
            continue
        column = _widest_column(points, rows)
        for i in range(len(rows)):
            keys[i] = points[rows[i], column]
        _partition(keys, rows, half * WIDTH)
        spans[node + 1, 0], spans[node + 1, 1] = first, half
        spans[node + 2 * half, 0], spans[node + 2 * half, 1] = first + half, leaves - half
    for node in range(len(spans) - 1, -1, -1):
        left, right = node + 1, node + 2 * (spans[node, 1] // 2)
        if right > node:
            for column in range(points.shape[1]):
                boxes[node, 0, column] = min(boxes[left, 0, column], boxes[right, 0, column])
                boxes[node, 1, column] = max(boxes[left, 1, column], boxes[right, 1, column])
