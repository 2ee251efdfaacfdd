"""What is kept of a target's regression, and for how long."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from ..arrays import Floats, Ints
from .constants import CONSTANTS
from .regression import Fit, cosines, orthonormal


class Residuals(NamedTuple):
    """A `Prediction` without its regressors, which are most of its size."""

    rows: Ints
    future: Floats
    plain: Floats
    robust: Floats
    weights: Floats | None
    n_regressors: int

    @property
    def variance(self) -> float:
        return max(float(self.plain @ self.plain) / len(self.rows), 1e-300)

    @property
    def nbytes(self) -> int:
        return 4 * self.plain.nbytes


@dataclass(eq=False)
class Prediction:
    """A target's regression, at the samples `rows`.

    Attributes:
        plain: Without weights.
        weights: One over the local scale of the residual, or None where that is constant.
        fit: With the weights.
        factors: The newest value of the target and of each parent, for products with a source.
    """

    target: int
    rows: Ints
    plain: Fit
    weights: Floats | None
    fit: Fit
    factors: list[Floats]

    @cached_property
    def residual(self) -> Floats:
        return self.fit.robust_residual()

    @cached_property
    def reshaped(self) -> Floats | None:
        """The residual of the future's most predictable function, if far more so than itself."""
        future, n = self.plain.future, len(self.rows)
        if not len(waves := cosines(future, 6)):
            return None
        shapes = orthonormal([future, *waves], self.plain.basis[:1])[0]
        explained = shapes @ self.plain.basis.T
        shares, directions = np.linalg.eigh(explained @ explained.T)
        left = self.plain.variance / max(future.var(), 1e-300) / max(1 - shares[-1], 1e-12)
        if n * np.log(left) < 2 * CONSTANTS.penalty * len(waves):
            return None
        return self.fit.unexplained(self.weighted(np.sqrt(n) * directions[:, -1] @ shapes))

    @cached_property
    def residuals(self) -> Residuals:
        fit = self.plain
        return Residuals(
            self.rows, fit.future, fit.residual, self.residual, self.weights, len(fit.basis)
        )

    @property
    def nbytes(self) -> int:
        return self.plain.nbytes + (0 if self.weights is None else self.fit.nbytes)

    def weighted(self, columns: Floats) -> Floats:
        return columns if self.weights is None else columns * self.weights


class _Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


T = TypeVar("T", bound=_Sized)


class Recent(Generic[T]):
    """Keeps values while they fit in `n_bytes`, the least recently used leaving first."""

    def __init__(self, n_bytes: int) -> None:
        self._free, self._values, self._lock = n_bytes, dict[Hashable, T](), threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        value = self._values.get(key) or compute()
        with self._lock:
            if key in self._values:
                self._free += self._values.pop(key).nbytes
            self._values[key], self._free = value, self._free - value.nbytes
            while self._free < 0 and len(self._values) > 1:
                self._free += self._values.pop(next(iter(self._values))).nbytes
        return value
