"""Vector autoregressions, with their true responses and spectra, written from the formulas."""

import numpy as np
from scipy import linalg

_WARM_UP = 200


def coefficients(n_nodes, terms):
    """By lag from 1, target and source, from {(source, target, lag): weight}."""
    steps = np.zeros((max(lag for *_, lag in terms), n_nodes, n_nodes))
    for (source, target, lag), weight in terms.items():
        steps[lag - 1, target, source] = weight
    return steps


def rhythm(node, frequency, radius):
    """The own terms of a node that rings at so many cycles a sample."""
    first = 2 * radius * np.cos(2 * np.pi * frequency)
    return {(node, node, 1): first, (node, node, 2): -(radius**2)}


def sample(rng, steps, n_samples, n_trials=None):
    """By time and node, or as a list of such trials. The shocks are independent and standard."""
    order, flat = len(steps), np.vstack(steps[::-1].mT)
    x = rng.standard_normal((n_trials or 1, _WARM_UP + n_samples, steps.shape[1]))
    for t in range(order, x.shape[1]):
        x[:, t] += x[:, t - order : t].reshape(len(x), -1) @ flat
    return list(x[:, _WARM_UP:]) if n_trials else x[0, _WARM_UP:]


def responses(steps, count):
    """By step from 0, target and source."""
    found = [np.eye(steps.shape[1])]
    for _ in range(count):
        found.append(sum(a @ b for a, b in zip(steps, found[::-1], strict=False)))
    return np.array(found)


def spectrum(steps, source, target, frequencies, shocks=None):
    """Half of Geweke's measure given all other nodes, at so many cycles a sample.

    The model without the source is a long autoregression, from the true autocovariances.
    """
    n, order, size = steps.shape[1], 150, 2**13
    shocks, others = np.eye(n) if shocks is None else shocks, np.delete(np.arange(n), source)
    transfer = np.linalg.inv(_polynomial(steps, np.fft.rfftfreq(size)))
    covariances = np.fft.irfft(transfer @ shocks @ transfer.conj().mT, axis=0)
    covariances = covariances[:, others][:, :, others]
    past = np.block([[covariances[j - i] for j in range(order)] for i in range(order)])
    ahead = np.hstack(covariances[1 : order + 1])
    flat = linalg.solve(past, ahead.T, assume_a="pos").T
    reduced, left = np.array(np.hsplit(flat, order)), covariances[0] - flat @ ahead.T
    place = others.tolist().index(target)
    transfer = np.linalg.inv(_polynomial(steps, frequencies))[:, others]
    passed = (_polynomial(reduced, frequencies) @ transfer)[:, place] @ shocks[target]
    return np.log(left[place, place] * shocks[target, target] / np.abs(passed) ** 2) / 2


def _polynomial(steps, frequencies):
    turns = np.exp(-2j * np.pi * np.outer(frequencies, np.arange(1, len(steps) + 1)))
    return np.eye(steps.shape[1]) - np.tensordot(turns, steps, 1)
