"""Kinds of input on which the default method often fails, for `error_rates.py --kinds`."""

from functools import partial

from kinds import blocks, coupled, in_all, wandering_cycle

ROWS = 2000


def _chain(rng):
    return coupled(rng, {(0, 1): (1, 0.3), (1, 2): (2, 0.3)}, ROWS)


QUIET = {}
MIXED = {
    "blocks in two series": in_all(blocks, nodes=2),
    "a cycle in two series": partial(wandering_cycle, nodes=2),
}
LINKED = {
    "links under mixing": (
        lambda rng: _chain(rng) + rng.normal(size=(ROWS, 1)) * rng.uniform(0.5, 1.5, 3),
        {(0, 1): 1, (1, 2): 2},
    ),
    "erratic angles": (lambda rng: (90 * _chain(rng) + 300) % 360, {(0, 1): 1, (1, 2): 2}),
}
