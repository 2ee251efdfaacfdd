"""Distances from a round of candidates to the lanes, dropping candidates that no lane needs.

A max-norm distance only grows as columns are added, so a candidate that has reached every
lane's limit can be dropped unfinished. Lists are compacted without branches: each entry is
written, and the end of the list moves on only if the entry is kept.
"""

from numba import uintp

from ...arrays import Ints
from .compiling import inlined
from .lanes import Vector, alternate, bits, distance, less, load, maximum, store
from .layout import Numbers

_Arrays = tuple[Numbers, Ints, Numbers, Numbers, Ints, Ints, Numbers, Ints]


@inlined
def choose(distances: Numbers, limit: Vector, chosen: Ints) -> int:
    """List in `chosen` the candidates that are under `limit` in some lane; return how many."""
    kept = 0
    for i in range(len(distances)):
        chosen[uintp(kept)] = i
        kept += bits(less(load(distances, i), limit)) != 0
    return kept


@inlined
def _widen(reach: Vector, own: Vector, table: Numbers, at: int, column: int, width: int) -> Vector:
    """`reach`, with one more column if that is among the first `width`."""
    if column < width:
        return maximum(reach, distance(own, alternate(table, at + column)))
    return reach


@inlined
def _sweep(arrays: _Arrays, limit: Vector, first: int, width: int) -> int:
    """Add `width` columns from `first` on. Inlined with a constant `width`, this has no branch."""
    base, chosen, own, table, rows, positions, result, alive = arrays
    a, b = load(own, first), load(own, first + 1 % width)
    c, d = load(own, first + 2 % width), load(own, first + 3 % width)
    e, f = load(own, first + 4 % width), load(own, first + 5 % width)
    g, h = load(own, first + 6 % width), load(own, first + 7 % width)
    kept = 0
    for slot in range(len(chosen)):
        i = chosen[uintp(slot)]
        at = rows[positions[i]] * table.shape[1] + first
        reach = _widen(load(base, i), a, table, at, 0, width)
        reach = _widen(reach, b, table, at, 1, width)
        reach = _widen(reach, c, table, at, 2, width)
        reach = _widen(reach, d, table, at, 3, width)
        reach = _widen(reach, e, table, at, 4, width)
        reach = _widen(reach, f, table, at, 5, width)
        reach = _widen(reach, g, table, at, 6, width)
        reach = _widen(reach, h, table, at, 7, width)
        store(result, i, reach)
        alive[uintp(kept)] = i
        kept += bits(less(reach, limit)) != 0
    return kept


@inlined
def extend(
    base: Numbers,
    chosen: Ints,
    own: Numbers,
    table: Numbers,
    rows: Ints,
    positions: Ints,
    limit: Vector,
    result: Numbers,
    alive: Ints,
) -> int:
    """Add the columns of `table` to the distances `base` of the `chosen` candidates.

    Candidate i is `table[rows[positions[i]]]`, and `own` holds the lanes' coordinates. Its
    distance goes to `result[i]`. Those still under `limit` in some lane are listed in `alive`,
    and their number is returned; the results of the others are at least `limit`.
    """
    first, count = 0, len(chosen)
    while first < len(own):
        arrays = base, chosen[:count], own, table, rows, positions, result, alive
        left = len(own) - first
        if left >= 8:
            count, first = _sweep(arrays, limit, first, 8), first + 8
        elif left >= 4:
            count, first = _sweep(arrays, limit, first, 4), first + 4
        elif left == 3:
            count, first = _sweep(arrays, limit, first, 3), first + 3
        elif left == 2:
            count, first = _sweep(arrays, limit, first, 2), first + 2
        else:
            count, first = _sweep(arrays, limit, first, 1), first + 1
        base, chosen = result, alive
    return count
