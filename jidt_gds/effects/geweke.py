"""Geweke's (1984) conditional measure by frequency, from one vector autoregression.

Without a source, the other series are a state-space model (Barnett and Seth 2015) whose only
unknown state is that source's past (Gutknecht and Barnett 2023). So its Riccati equation is no
larger than the source has lags, however many nodes there are.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from ..arrays import Floats
from .linear import Linear

N_FREQUENCIES = 513
"""From 0 to half the sampling rate."""
_DOUBLINGS, _MOST_VALUES = 40, 2**23


def spectra(
    linear: Linear, slopes: Floats, shocks: Floats, source: int, targets: Sequence[int]
) -> Floats:
    """Half of the measure from `source`, by target, row of `slopes` and frequency.

    `shocks` is a covariance for each of those rows.
    """
    depth = int(linear.lags[linear.sources == source].max(initial=1))
    n_parts = min(len(slopes), 1 + len(slopes) * depth * 2 * N_FREQUENCIES // _MOST_VALUES)
    parts = np.array_split(np.arange(len(slopes)), n_parts)
    return np.concatenate(
        [_spectra(linear, slopes[i], shocks[i], source, targets, max(depth, 1)) for i in parts],
        axis=1,
    )


def _spectra(
    linear: Linear, slopes: Floats, shocks: Floats, source: int, targets: Sequence[int], depth: int
) -> Floats:
    count, n_nodes, _ = shocks.shape
    own, at_once = (linear.sources == source) & (linear.lags > 0), linear.lags == 0
    drives = np.zeros((count, n_nodes, depth))
    drives[:, linear.targets[own], linear.lags[own] - 1] = slopes[:, own]
    if at_once.any():  # solve the equations for their present values
        mixed = np.tile(np.eye(n_nodes), (count, 1, 1))
        mixed[:, linear.targets[at_once], linear.sources[at_once]] -= slopes[:, at_once]
        mixed[:] = np.linalg.inv(mixed)
        drives, shocks = mixed @ drives, mixed @ shocks @ mixed.mT
    others = np.delete(np.arange(n_nodes), source)
    seen, noise, shared = (
        drives[:, others],
        shocks[:, others][:, :, others],
        shocks[:, others, source],
    )
    noise = noise * (1 + 1e-10 * np.eye(len(others))) + 1e-300 * np.eye(len(others))
    state = np.tile(np.eye(depth, k=-1), (count, 1, 1))
    state[:, 0] = drives[:, source]
    weighted = np.linalg.solve(noise, np.concatenate([seen, shared[..., None]], axis=2))
    apart, fresh = state.copy(), np.zeros_like(state)
    apart[:, 0] -= (weighted[..., -1:] * seen).sum(axis=1)
    fresh[:, 0, 0] = shocks[:, source, source] - np.vecdot(shared, weighted[..., -1])
    error = _riccati(apart, seen.mT @ weighted[..., :-1], fresh)
    reduced, crossed = seen @ error @ seen.mT + noise, state @ error @ seen.mT
    crossed[:, 0] += shared
    gain = np.linalg.solve(reduced, crossed.mT).mT
    found = []
    for place in others.searchsorted(targets).tolist():
        # How the target's own shock passes into what the others' past leaves of it.
        push, variance = -(gain @ noise[:, :, place, None]), noise[:, place, place, None]
        push[:, 0, 0] += shared[:, place]
        passed = 1 + _transfer(seen[:, place], state - gain @ seen, push) / variance
        found.append(np.log(reduced[:, place, place, None] / variance / np.abs(passed) ** 2) / 2)
    return np.maximum(found, 0)


def _riccati(state: Floats, seen: Floats, fresh: Floats) -> Floats:
    """The covariance of a Kalman filter's settled error, by doubling (Anderson 1978)."""
    step, error, unit = state.mT, fresh, np.eye(state.shape[-1])
    for _ in range(_DOUBLINGS):
        both = np.linalg.solve(unit + seen @ error, np.concatenate([step, seen], axis=2))
        first, second = np.split(both, 2, axis=2)
        change = step.mT @ error @ first
        step, seen, error = step @ first, seen + step @ second @ step.mT, error + change
        if np.abs(change).max() <= 1e-9 * np.abs(error).max():
            break
    return error


def _transfer(read: Floats, state: Floats, push: Floats) -> np.ndarray:
    """read (z - state)^-1 push at the roots of unity, where as many terms are exact."""
    powers, power, size = read[:, None], state, 2 * (N_FREQUENCIES - 1)
    while powers.shape[1] < size:
        powers, power = np.concatenate([powers, powers @ power], axis=1), power @ power
    terms = powers @ np.linalg.solve(np.eye(state.shape[-1]) * (1 + 1e-12) - power, push)
    return np.asarray(fft.rfft(np.roll(terms[..., 0], 1, axis=1), axis=1))
