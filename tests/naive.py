"""Slow twins of the kernels, written from the formulas and sharing no code with them."""

import numpy as np
from scipy.special import digamma


def _distances(table, row):
    return np.abs(table - table[row]).max(axis=1, initial=0.0)


def ksg_local(x, y, z, k, theiler, trial):
    """Each row's term of KSG algorithm 1 for I(x; y | z), from two-dimensional arrays."""
    n = len(y)
    values = np.empty(n)
    for row in range(n):
        others = (np.abs(np.arange(n) - row) > theiler) | (trial != trial[row])
        dx, dy, dz = (_distances(table, row)[others] for table in (x, y, z))
        radius = np.sort(np.maximum(np.maximum(dx, dy), dz))[k - 1]
        nz = np.sum(dz < radius) if z.shape[1] else others.sum()
        nxz = np.sum(np.maximum(dx, dz) < radius)
        nyz = np.sum(np.maximum(dy, dz) < radius)
        values[row] = digamma(k) + digamma(nz + 1) - digamma(nxz + 1) - digamma(nyz + 1)
    return values


def ksg_cmi(x, y, z, k, theiler, trial):
    """KSG algorithm 1 for I(x; y | z), in nats."""
    return ksg_local(x, y, z, k, theiler, trial).mean()
