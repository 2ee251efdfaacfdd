"""Preparing the arrays of one estimate, and cutting the work into short tasks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...arrays import Floats, Ints
from .. import Estimator, Mapper
from ..rows import Rows
from ..second_algorithm import from_counts
from .boxes import count_in_boxes
from .close_calls import Z
from .grid import to_grid
from .kernel import score_leaves
from .lanes import WIDTH
from .layout import Points, Problem, allocate
from .tree import build_tree
from .wide.kernel import score_wide
from .wide.layout import BLOCK_LEAVES, Wide, suits_wide, to_wide

_BATCH = 48  # resamplings that share one walk of the tree
_LONGEST_TASK = 2e9  # in vector steps if nothing were pruned: about half a second
_SHORTEST_TASK = 1e7
_TASKS = 16
_BOX_COST = 8  # float64 lanes are four times as wide, and the candidates are read twice


def ksg(rows: Rows, resamplings: Ints, estimator: Estimator, run: Mapper) -> tuple[Floats, Floats]:
    """The estimate for each resampling, and the last resampling's local values.

    Counts are exact and sums are taken leaf by leaf, so how tasks run cannot change a bit.
    """
    n, windows = len(rows), _checked_windows(rows, resamplings, estimator)
    order, exact = _arrange(rows)
    coarse = to_grid(exact)
    wide = to_wide(coarse) if suits_wide(coarse) else None
    sums, values = np.empty((len(resamplings), -(-n // WIDTH))), np.empty(n)
    for batch, problem in _problems(resamplings, estimator.k, order, windows):
        task = partial(_score, wide, coarse, exact, problem, sums[batch], values)
        list(run(task, _tasks(exact, len(problem.source_rows), wide is not None)))
    local = np.empty(n)
    local[order] = values
    return sums.sum(axis=1) / n, local


def ksg2(rows: Rows, resamplings: Ints, estimator: Estimator, run: Mapper) -> Floats:
    """The second algorithm's local values, as (resampling, row)."""
    windows = _checked_windows(rows, resamplings, estimator)
    count = partial(_box_counts, k=estimator.k, windows=windows, run=run)
    if rows.given.shape[1]:
        n_z, n_yz, n_xz = count(rows, resamplings)
        return from_counts(estimator.k, n_z, n_xz, n_yz, conditional=True)
    # To give a variable that is already there changes no neighbour, and lets the tree prune.
    n_y = count(replace(rows, given=rows.future), resamplings)[Z]
    n_x, in_place = np.empty_like(n_y), np.arange(len(rows))[None]
    for each, resampling in zip(n_x, resamplings, strict=True):
        source = rows.source[resampling]
        each[:] = count(Rows(rows.future, source, source, rows.trial), in_place)[Z, 0]
    outside = len(rows) - (windows[:, 1] - windows[:, 0])
    return from_counts(estimator.k, outside, n_x, n_y, conditional=False)


def _box_counts(rows: Rows, resamplings: Ints, k: int, windows: Ints, run: Mapper) -> Ints:
    """The rows in each box, as (Z or YZ or XZ, resampling, row)."""
    order, points = _arrange(rows)
    largest = max(np.abs(table).max() for table in (points.source, points.future, points.given))
    points = points._replace(slack=np.spacing([2 * largest]))
    counts = np.empty((len(resamplings), 3, len(rows)), np.int64)

    def task(problem: Problem, out: Ints, leaves: range) -> None:
        scratch, held = allocate(points, problem), np.empty((WIDTH, k), np.uint32)
        count_in_boxes(points, problem, scratch, leaves.start, leaves.stop, held, out)

    for batch, problem in _problems(resamplings, k, order, windows):
        tasks = _tasks(points, _BOX_COST * len(problem.source_rows), wide=False)
        list(run(partial(task, problem, counts[batch]), tasks))
    return counts.swapaxes(0, 1)


def _problems(
    resamplings: Ints, k: int, order: Ints, windows: Ints
) -> Iterator[tuple[slice, Problem]]:
    """The resamplings, batch by batch."""
    identity = np.arange(len(order), dtype=np.uint32)
    harmonic = np.concatenate([[0.0], np.cumsum(1 / np.arange(1, len(order)))])
    windows = windows.take(order, axis=0)
    for first in range(0, len(resamplings), _BATCH):
        batch = slice(first, first + _BATCH)
        source_rows = resamplings[batch].astype(np.uint32).take(order, axis=1)
        yield batch, Problem(int(k), source_rows, identity, order, windows, harmonic)


def _checked_windows(rows: Rows, resamplings: Ints, estimator: Estimator) -> Ints:
    """The kernels check no index, so all that they will use is checked here."""
    n, windows = len(rows), _windows(rows.trial, estimator)
    if resamplings.shape[1:] != (n,) or not (
        resamplings.min(initial=0) >= 0 and resamplings.max(initial=0) < len(rows.source)
    ):
        raise ValueError(
            f"resamplings must each hold {n} row numbers from 0 to {len(rows.source) - 1}"
        )
    return windows


def _windows(trial: Ints, estimator: Estimator) -> Ints:
    """The start and stop of each row's Theiler window."""
    n, row = len(trial), np.arange(len(trial))
    reach = min(estimator.theiler, n)
    edges = np.flatnonzero(np.concatenate([[True], trial[1:] != trial[:-1], [True]]))
    lengths = edges[1:] - edges[:-1]
    windows = np.empty((n, 2), np.uint32)
    windows[:, 0] = np.maximum(row - reach, edges[:-1].repeat(lengths))
    windows[:, 1] = np.minimum(row + reach + 1, edges[1:].repeat(lengths))
    fewest = n - min(int(lengths.max(initial=0)), 2 * reach + 1)
    if not 1 <= estimator.k <= fewest or reach < 0:
        raise ValueError(
            f"k={estimator.k} must be from 1 to {fewest}, the neighbours that "
            f"theiler={estimator.theiler} leaves among {n} rows; lower either, or add data"
        )
    return windows


def _arrange(rows: Rows) -> tuple[Ints, Points]:
    """The row at each position, and the points in float64."""
    source, future, given = map(_spread_columns, (rows.source, rows.future, rows.given))
    if given.shape[1]:
        order, boxes = build_tree(given)
    else:
        order, boxes = build_tree(future)
        boxes = np.empty((len(boxes), 2, 0))
    future, given = future.take(order, axis=0), given.take(order, axis=0)
    return order, Points(source, future, given, boxes, np.zeros(1), np.full(1, np.inf))


def _spread_columns(table: Floats) -> Floats:
    """A table for `Points`. Neighbouring lags rule out the same rows, so they are set far apart."""
    golden = (np.arange(table.shape[1]) * 0.618034 % 1).argsort().argsort()
    return np.ascontiguousarray(
        table.take(np.concatenate([golden, golden[:1]]), axis=1), np.float64
    )


def _tasks(points: Points, resamplings: int, wide: bool) -> list[range]:
    n, columns = points.given.shape
    leaves = -(-n // WIDTH)
    per_leaf = n * (columns + resamplings * (points.source.shape[1] + 8))
    cost = min(max(per_leaf * leaves / _TASKS, _SHORTEST_TASK), _LONGEST_TASK)
    step = max(1, int(cost / per_leaf))
    if wide:
        step = -(-step // BLOCK_LEAVES) * BLOCK_LEAVES
    return [range(start, min(start + step, leaves)) for start in range(0, leaves, step)]


def _score(
    wide: Wide | None,
    coarse: Points,
    exact: Points,
    problem: Problem,
    sums: Floats,
    values: Floats,
    leaves: range,
) -> None:
    """Score some leaves. Where one way gives up, the next takes over; float64 never gives up."""
    start = leaves.start
    if wide is not None:
        start = score_wide(wide, coarse, exact, problem, leaves, sums, values)
    for points in coarse, exact:
        if start < leaves.stop:
            scratch = allocate(points, problem)
            start = score_leaves(points, exact, problem, scratch, start, leaves.stop, sums, values)
