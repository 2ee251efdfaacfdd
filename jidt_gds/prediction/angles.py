"""Read a series that wraps round, such as a wind direction or a phase, without its jumps."""

import numpy as np

from ..arrays import Floats, Ints

_FEWEST_VALUES, _FEWEST_JUMPS = 12, 3
_EVEN, _MEMORY = 0.55, 0.6
_TURN = 2 * np.pi


def as_angle(series: Floats, rows: Ints) -> Floats | None:
    """Its sine if it spins; else followed round, or cut opposite its mean if it seldom goes there.

    It is judged at the `rows`, which are known, as are those before them.
    """
    low, span = np.nanmin(series), np.nanmax(series) - np.nanmin(series)
    if np.count_nonzero(np.abs(series[rows] - series[rows - 1]) > 0.8 * span) < _FEWEST_JUMPS:
        return None
    counts = np.unique(series[known := ~np.isnan(series)], return_counts=True)[1]
    if len(counts) < _FEWEST_VALUES or max(counts[[0, -1]]) > 1 + 2 * max(counts[[1, 2, -3, -2]]):
        return None  # a floor, a ceiling or a code
    angle = (series - low) / span * _TURN * (1 - 1 / len(counts))
    before, steps = angle[rows - 1], _wrapped(angle[rows] - angle[rows - 1])
    if not _is_circular(before, steps):
        return None
    if abs(steps.mean()) > steps.std() / 2:
        return np.asarray(np.sin(angle))
    cut = _wrapped(angle - np.angle(np.exp(1j * before).mean()))
    angle[known] = np.unwrap(angle[known])
    return cut if angle[rows].std() > 2 * cut[rows].std() < _TURN / 2 else angle


def _is_circular(before: Floats, steps: Floats) -> bool:
    """Whether it has a memory on the circle, and crosses its ends as readily as any other value."""
    by_chance = np.abs(np.exp(1j * before).mean()) ** 2
    crossed, expected = (
        np.count_nonzero((before + each) // _TURN)
        for each in (steps, np.roll(steps, len(steps) // 2))
    )
    memory = np.abs(np.exp(1j * steps).mean()) > _MEMORY + (1 - _MEMORY) * by_chance
    # The ends of other series are thin tails, or walls at which the values crowd.
    from_end = np.abs(_wrapped(before)) // max(float(np.median(np.abs(steps))), 1e-9)
    near, further = np.count_nonzero(from_end == 0), np.count_nonzero(from_end == 1)
    even = near > _FEWEST_VALUES and _EVEN * further < near < further / _EVEN
    usual = abs(crossed - expected) < 0.2 * expected + 2 * np.sqrt(expected)
    return bool(memory and even and usual)


def _wrapped(angle: Floats) -> Floats:
    return np.asarray((angle + np.pi) % _TURN - np.pi)
