"""Distances from a round of candidates to the lanes, dropping candidates that no lane needs.

A max-norm distance only grows as columns are added, so a candidate that has reached every
lane's limit can be dropped unfinished. Lists are compacted without branches: each entry is
written, and the end of the list moves on only if the entry is kept.
"""

from numba import uintp

from ...arrays import Ints
from .lanes import Vector, bits, broadcast, distance, inlined, less, load, maximum, store
from .layout import Numbers


@inlined
def choose(distances: Numbers, limit: Vector, chosen: Ints) -> int:
    """List in `chosen` the candidates that are under `limit` in some lane; return how many."""
    kept = 0
    for i in range(len(distances)):
        chosen[uintp(kept)] = i
        kept += bits(less(load(distances, i), limit)) != 0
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
    columns = table.shape[1]
    count = len(chosen)
    for first in range(0, columns, 4):
        width = columns - first
        last = columns - 1
        a, b = load(own, first), load(own, min(first + 1, last))
        c, d = load(own, min(first + 2, last)), load(own, min(first + 3, last))
        kept = 0
        for slot in range(count):
            i = chosen[uintp(slot)]
            at = rows[positions[i]] * columns + first
            reach = maximum(load(base, i), distance(a, broadcast(table, at)))
            if width > 1:
                reach = maximum(reach, distance(b, broadcast(table, at + 1)))
                if width > 2:
                    reach = maximum(reach, distance(c, broadcast(table, at + 2)))
                    if width > 3:
                        reach = maximum(reach, distance(d, broadcast(table, at + 3)))
            store(result, i, reach)
            alive[uintp(kept)] = i
            kept += bits(less(reach, limit)) != 0
        base, chosen, count = result, alive, kept
    return count
