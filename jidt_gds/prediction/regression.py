"""Least squares that grows by groups of regressors. Each regressor is a row of an array."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from scipy import ndimage
from scipy.linalg import lapack

from ..arrays import Floats, Ints
from .constants import CONSTANTS

_ROWS_PER_REGRESSOR = 3
MOST_VALUES = 16_000_000
"""Bounds the memory of one regression."""
_COLLINEAR = 1e-4
"""A regressor is dropped if under this share of its length is new."""
_MOST_GROWTH = 1e6
"""Or if making it orthogonal would magnify rounding errors by more than this."""
_ROUNDING = 1e-9
_SPARE, _BAND = 48, 32
_GOLDEN = (5**0.5 - 1) / 2
_SCALE_WINDOWS = (17, 65, 257)
_LEAST_SCALE = 0.2

Columns = Sequence[Floats] | Floats


def orthonormal(columns: Columns, basis: Floats) -> tuple[Floats, Ints]:
    """Gram-Schmidt on from `basis`: the new directions, and which of the `columns` gave them."""
    both = np.concatenate([basis, columns]) if len(basis) else np.asarray(columns)
    change, kept = _gram_schmidt(both, len(basis))
    return _directions(change, both, len(basis)), kept


def _gram_schmidt(both: Floats, n_old: int) -> tuple[Floats, Ints]:
    """`both` is a basis and then new columns. Gives the new directions as mixtures of all these."""
    products = both[n_old:] @ both.T
    scales = 1 / np.sqrt(np.maximum(products[:, n_old:].diagonal(), 1e-300))
    overlap = products[:, :n_old]
    gram = (products[:, n_old:] - overlap @ overlap.T) * scales * scales[:, None]
    kept = np.flatnonzero(gram.diagonal() > _COLLINEAR**2)
    while len(kept):
        part = gram if len(kept) == len(gram) else gram[kept[:, None], kept]
        factor, failed = lapack.dpotrf(part, lower=1)
        short = np.flatnonzero(factor.diagonal()[: failed - 1 if failed else None] < _COLLINEAR)
        if not failed and not len(short):
            inverse = lapack.dtrtri(factor, lower=1)[0]
            if not len(short := np.flatnonzero(np.abs(inverse).max(axis=1) > _MOST_GROWTH)):
                change, inverse = np.zeros((len(kept), len(both))), inverse * scales[kept]
                change[:, :n_old], change[:, n_old + kept] = -inverse @ overlap[kept], inverse
                return change, kept
        kept = np.delete(kept, short[0] if len(short) else failed - 1)
    return np.empty((0, len(both))), kept


def _directions(change: Floats, both: Floats, n_old: int) -> Floats:
    """A Gram matrix loses half the digits, so nearly collinear columns go through twice."""
    new = np.empty((len(change), both.shape[1]))
    for start in range(0, len(change), _BAND):  # `change` is triangular
        band = change[start : start + _BAND]
        used = len(both) if len(band) == len(change) else np.flatnonzero(band[-1])[-1] + 1
        np.matmul(band[:, :used], both[:used], out=new[start : start + _BAND])
    drift = np.abs(np.vecdot(new, new) - 1).max(initial=0)
    if drift > _ROUNDING:
        new -= (new @ both[:n_old].T) @ both[:n_old]
        new = np.linalg.inv(np.linalg.cholesky(new @ new.T)) @ new
    return new


class Fit:
    """`future` regressed on an orthonormal `basis`, which is a constant unless given."""

    def __init__(self, future: Floats, basis: Floats | None = None) -> None:
        n = len(future)
        self.future, self.basis = future, np.full((1, n), n**-0.5) if basis is None else basis
        self.residual = self.unexplained(future)
        self._store, self._most = self.basis[:0], len(self.basis)

    @property
    def room(self) -> int:
        """How many more regressors the rows can bear."""
        n = len(self.future)
        return max(0, min(n // _ROWS_PER_REGRESSOR, MOST_VALUES // n) - len(self.basis))

    @property
    def variance(self) -> float:
        return max(float(self.residual @ self.residual) / len(self.future), 1e-300)

    @property
    def nbytes(self) -> int:
        """With the columns that were tried; the rest of the store has never been touched."""
        return self.future.nbytes * (2 + self._most)

    def unexplained(self, columns: Floats) -> Floats:
        return np.asarray(columns - (columns @ self.basis.T) @ self.basis)

    def add(self, columns: Columns) -> None:
        self.extend(columns, least=len(columns))

    def extend(self, columns: Columns, least: int = 0, penalty: float | None = None) -> int:
        """Add the first few `columns`, as many as an information criterion favours; count them."""
        columns, n_old = columns[: max(least, self.room)], len(self.basis)
        if not len(columns):
            return 0
        both = self._with(columns)
        change, kept = _gram_schmidt(both, n_old)
        size = len(kept)
        if least < len(columns):
            weights, sizes = change[:, n_old:] @ (both[n_old:] @ self.residual), np.arange(size + 1)
            left = np.ones(size + 1)
            left[1:] -= (weights**2).cumsum() / (self.variance * len(self.future))
            freedom = len(self.future) - n_old - 1 - sizes / 2
            cost = freedom * np.log(np.maximum(left, 1e-16))
            cost += (penalty or CONSTANTS.penalty) * sizes
            cost[: kept.searchsorted(least)] = np.inf
            size = int(cost.argmin())
        if not size:
            return least
        used = int(kept[size - 1]) + 1
        new = _directions(change[:size, : n_old + used], both[: n_old + used], n_old)
        both[n_old : n_old + size] = new
        self.basis = both[: n_old + size]
        self.residual = self.residual - (new @ self.residual) @ new
        return max(least, used)

    def _with(self, columns: Columns) -> Floats:
        """The basis and then the columns, in a store that has room to grow."""
        n_old, size = len(self.basis), len(self.basis) + len(columns)
        if size > len(self._store):
            self._store = np.empty((size + min(self.room, max(size, _SPARE)), len(self.future)))
            self._store[:n_old] = self.basis
            self.basis = self._store[:n_old]
        for row, column in zip(self._store[n_old:size], columns, strict=True):
            row[:] = column
        self._most = max(self._most, size)
        return self._store[:size]

    def robust_residual(self) -> Floats:
        """Clipped a few times over, and still orthogonal to the basis."""
        residual = self.residual
        for _ in range(3):
            bound = CONSTANTS.huber_bound * np.sqrt(residual @ residual / len(residual))
            if np.abs(residual).max() <= bound:
                break
            residual = self.unexplained(np.clip(residual, -bound, bound))
        return residual


def thinned(rows: Ints, most: int, stretch: int) -> Ints:
    """About `most` of the rows, in stretches that are evenly spread and follow no period."""
    if len(rows) <= most:
        return rows
    return rows[np.arange(len(rows)) // stretch * _GOLDEN % 1 < most / len(rows)]


def local_weights(residual: Floats) -> Floats | None:
    """One over the size that the residuals around each row lead one to expect of its own."""
    size, n = np.abs(residual), len(residual)
    if n < CONSTANTS.rich_rows:
        return None

    def around(values: Floats, width: int) -> Floats:
        return np.asarray(ndimage.uniform_filter1d(values, width, mode="constant") * width - values)

    fit, ones = Fit(size), np.ones(n)
    means = [around(size, width) / around(ones, width) for width in _SCALE_WINDOWS if width < n / 2]
    if not fit.extend(means, penalty=2 * np.log(n)):
        return None
    return np.asarray(size.mean() / np.maximum(size - fit.residual, _LEAST_SCALE * size.mean()))


def bounded(standardised: Floats) -> Floats:
    """Fit to be a factor of a product."""
    return np.asarray(np.clip(standardised, -CONSTANTS.huber_bound, CONSTANTS.huber_bound))


def monomial_keys(n_factors: int) -> list[tuple[int, ...]]:
    """The factors of each square and cube; those of the first few factors come first."""
    keys = (key for n in (2, 3) for key in combinations_with_replacement(range(n_factors), n))
    return sorted(keys, key=lambda key: (key[-1], len(key)))


def monomials(factors: Sequence[Floats], keys: Sequence[tuple[int, ...]]) -> list[Floats]:
    products: dict[tuple[int, ...], Floats] = {(i,): bounded(x) for i, x in enumerate(factors)}
    for key in keys:
        products[key] = products[key[:-1]] * products[key[-1:]]
    return [products[key] for key in keys]


def cosines(standardised: Floats, count: int = 16) -> Floats:
    """Ever finer waves over a series' range, which sum to any smooth function of it."""
    if len(standardised) < CONSTANTS.rich_rows:
        return np.empty((0, len(standardised)))
    values = standardised.clip(-3, 3)
    shares = (values - values.min()) / max(np.ptp(values), 1e-9)
    return harmonics(shares, min(count, 2 + len(values) // 50))


def harmonics(shares: Floats, count: int) -> Floats:
    """cos(k π shares), for k from 1 to `count`."""
    waves = np.ones((count + 1, len(shares)))
    twice = 2 * np.cos(np.pi * shares, out=waves[1])
    for k in range(2, count + 1):
        np.multiply(twice, waves[k - 1], out=waves[k])
        waves[k] -= waves[k - 2]
    return waves[1:]
