"""Kinds of input on which the default method often fails, for `error_rates.py --kinds`."""

import numpy as np
from kinds import coupled, red, smoothed

ROWS, NODES = 2000, 5
TIME = np.arange(ROWS)[:, None]


def _sharing(signal):
    return lambda rng: red(rng, ROWS, NODES) + signal(rng) * rng.uniform(0.5, 1.5, NODES)


def _blocks(rng):
    return 0.7 * smoothed(np.repeat(rng.random((ROWS // 25, 1)) < 0.5, 25, axis=0), 0.7)


def _wandering_cycle(rng):
    phase = 0.3 * TIME + rng.normal(0, 0.03, (ROWS, 1)).cumsum(axis=0)
    return red(rng, ROWS, NODES) + 2.5 * np.sin(phase + rng.uniform(0, 6, NODES))


def _trials(response, length):
    return lambda rng: [
        red(rng, length, NODES) + response(rng, TIME[:length]) for _ in range(ROWS // length)
    ]


def _peak(rng, time):
    return 4 * np.exp(-(((time - rng.normal(20, 3) - np.arange(NODES)) / 5) ** 2))


def _chain(rng):
    return coupled(rng, {(0, 1): (1, 0.3), (1, 2): (2, 0.3)}, ROWS)


QUIET = {
    "a wandering cycle": _wandering_cycle,
    "unequal latencies": _trials(_peak, 50),
    "slopes in short trials": _trials(lambda rng, time: rng.normal(0, 0.2) * time, 25),
}
MIXED = {
    "a wandering baseline": _sharing(lambda rng: 0.25 * red(rng, ROWS, 1, 0.995)),
    "the blocks of a task": _sharing(_blocks),
    "skewed shocks": lambda rng: smoothed(
        rng.exponential(size=(300, 3)) + rng.exponential(size=(300, 1)) * rng.uniform(0.5, 1.5, 3)
    ),
}
LINKED = {
    "links under mixing": (
        lambda rng: _chain(rng) + rng.normal(size=(ROWS, 1)) * rng.uniform(0.5, 1.5, 3),
        {(0, 1): 1, (1, 2): 2},
    ),
    "angles": (lambda rng: (90 * _chain(rng) + 300) % 360, {(0, 1): 1, (1, 2): 2}),
}
