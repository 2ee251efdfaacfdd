"""A few nodes' equations with sensor noise or a hidden signal, fitted by Whittle's likelihood."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from ..arrays import Floats
from .constants import C

_BINS, _STEPS = 48, 30


class Coefficient(NamedTuple):
    """Of a linear term: its `value`, and its weights on the source at lags 0, 1, 2 and so on."""

    source: int
    target: int
    value: float
    taps: Floats


class Solution(NamedTuple):
    deviance: float
    linear: Floats
    extra: Floats


def _h(matrices: np.ndarray) -> np.ndarray:
    return matrices.conj().mT


class Rival:
    """Adds B B* to the series' spectrum. Each parameter changes that by u w* + w u*."""

    start: Floats = np.empty(0)

    def __call__(self, values: Floats, angles: Floats, k: int) -> tuple[np.ndarray, ...]:
        none = np.zeros((len(angles), k, 0))
        return none, none, none


class Noise(Rival):
    """White noise in each sensor, and one that all have in common."""

    def __init__(self, own: Floats, common: Floats) -> None:
        self.start = np.append(own, common)

    def __call__(self, values: Floats, angles: Floats, k: int) -> tuple[np.ndarray, ...]:
        own, common, unit = np.diag(values[:k]), values[k:, None], np.eye(k)
        parts = [own, common], [unit, unit], [own, np.tile(common, k)]
        return tuple(
            np.broadcast_to(each := np.hstack(part), (len(angles), *each.shape)) for part in parts
        )


class Hidden(Rival):
    """A signal with one spectral peak, and each series' load on it: with a phase, if it cycles.

    The parameters are the log of the peak's width, its place, and the loads' two parts.
    """

    def __init__(self, width: float, angle: float, loads: np.ndarray) -> None:
        loads = loads * np.exp(-1j * np.angle(loads[np.abs(loads).argmax()]))
        self.start = np.concatenate(
            [[np.log(width)], loads.real, *([loads.imag, [angle]] * bool(angle))]
        )

    def __call__(self, values: Floats, angles: Floats, k: int) -> tuple[np.ndarray, ...]:
        cycles = len(values) > k + 1
        width, offset = np.exp(np.clip(values[0], -C.order, C.order)), angles - values[-1] * cycles
        loads = values[1 : k + 1] + (1j * values[k + 1 : -1] if cycles else 0)
        inverse = (1 / (width**2 + 2 - 2 * np.cos(offset)))[:, None, None]
        gain = width * np.sqrt(inverse)
        signal = gain * loads[:, None]
        changes = [signal * (1 - width**2 * inverse), gain * np.eye(k)]
        changes += [
            1j * gain * np.eye(k),
            signal * inverse * np.sin(offset)[:, None, None],
        ] * cycles
        u = np.concatenate(changes, axis=2)
        return signal, u, np.broadcast_to(signal, u.shape)


class Neighbourhood:
    """The spectrum of some nodes, from their equations' `residuals` and linear `terms`."""

    def __init__(self, residuals: Floats, terms: Sequence[Coefficient]) -> None:
        (self.k, n_samples), self.terms = residuals.shape, terms
        k, size = self.k, fft.next_fast_len(n_samples, real=True)
        n_rows = np.count_nonzero(residuals, axis=1)
        self._scale = np.sqrt(np.vecdot(residuals, residuals) / n_rows)
        waves = fft.rfft(residuals / (self._scale * np.sqrt(n_rows))[:, None], size)[:, 1:]
        # The bins are narrow at first, where a slow signal would be.
        count = waves.shape[1]
        edges = np.unique(
            np.append(
                np.geomspace(1, count / 8, _BINS // 4),
                np.linspace(count / 8, count, _BINS * 3 // 4),
            ).astype(int)
        )
        edges = np.append(0, edges[edges > 0])
        sizes = np.diff(edges)
        products = np.add.reduceat(waves[:, None] * waves.conj(), edges[:-1], axis=2) / sizes
        self.angles = np.pi * (edges[:-1] + edges[1:] + 1) / size
        self._weights = sizes * n_rows.min() / count
        self._sources, self._targets = (
            np.array([term[i] for term in terms], int) for i in range(2)
        )
        self._responses = np.array(
            [
                np.exp(-1j * np.outer(self.angles, np.flatnonzero(t.taps))) @ t.taps[t.taps != 0]
                for t in terms
            ]
        ).T
        self._responses *= self._scale[self._sources] / self._scale[self._targets]
        self._place = np.eye(k * k)[self._targets * k + self._sources]
        self._lower = np.tril_indices(k)
        values = np.array([term.value for term in terms])
        transfer = self._transfer(values)
        products = products.transpose(2, 0, 1)
        self.observed = transfer @ products @ _h(transfer)
        shocks = np.average(products.real, axis=0, weights=sizes) + 1e-9 * np.eye(k)
        self.plain = Solution(
            np.nan, np.append(values, np.linalg.cholesky(shocks)[self._lower]), np.empty(0)
        )

    def _transfer(self, values: Floats) -> np.ndarray:
        steps = (self._responses * values @ self._place).reshape(-1, self.k, self.k)
        return np.linalg.inv(np.eye(self.k) - steps)

    def _spectrum(self, linear: Floats) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        transfer, shocks = self._transfer(linear[: len(self.terms)]), np.zeros((self.k, self.k))
        shocks[self._lower] = linear[len(self.terms) :]
        driven = transfer @ shocks
        return transfer, driven, driven @ _h(driven)

    def fit(
        self,
        start: Solution,
        absent: np.ndarray,
        rival: Rival = Rival(),
        enough: float = -np.inf,
        hopeless: float = np.inf,
    ) -> Solution:
        """By damped Fisher scoring, with the `absent` terms at 0."""
        free = np.append(~absent, np.ones(len(start.linear) - len(absent), bool))
        extra = start.extra if len(start.extra) == len(rival.start) else rival.start
        best, scores = self._evaluate(start.linear * free, extra, rival)
        moved, damping, split = np.append(free, np.ones(len(extra), bool)), 1e-3, len(free)
        for step in range(_STEPS):
            if best.deviance < enough or scores is None:
                break
            slope, information = scores(moved)
            for _ in range(C.short_lags + 1):
                change = np.zeros(len(moved))
                change[moved] = np.linalg.solve(
                    information + np.diag(damping * information.diagonal() + 1e-9), slope
                )
                tried, its_scores = self._evaluate(
                    best.linear + change[:split], best.extra + change[split:], rival
                )
                if tried.deviance < best.deviance:
                    break
                damping = max(damping * 10, 1e-3)
            gain, damping = best.deviance - tried.deviance, damping / 10
            if not gain > 0:
                break
            best, scores = tried, its_scores
            if gain < 0.1 or (step > 1 and best.deviance - C.rows_per_term * gain > hopeless):
                break
        return best

    def _evaluate(self, linear: Floats, extra: Floats, rival: Rival):
        try:
            transfer, driven, own = self._spectrum(linear)
            added, u, w = rival(extra, self.angles, self.k)
            factor = np.linalg.cholesky(own + added @ _h(added))
        except np.linalg.LinAlgError:
            return Solution(np.inf, linear, extra), None
        whiten = np.linalg.inv(factor)
        misfit = whiten @ self.observed @ _h(whiten)
        local = (
            2 * np.log(factor.diagonal(axis1=1, axis2=2).real)
            + misfit.diagonal(axis1=1, axis2=2).real
        )

        def scores(moved):
            rows, columns = self._lower
            us = [transfer[:, :, self._targets] * self._responses[:, None], transfer[:, :, rows], u]
            ws = [own[:, :, self._sources], driven[:, :, columns], w]
            left, right = (whiten @ np.concatenate(each, axis=2)[:, :, moved] for each in (us, ws))
            left *= np.sqrt(self._weights)[:, None, None]
            changes = left[:, :, None] * right[:, None].conj()
            # A Hermitian matrix has the length of the sum of its real and imaginary parts.
            changes = (changes.real + changes.imag) + (changes.real - changes.imag).swapaxes(1, 2)
            changes = changes.reshape(-1, left.shape[2])
            excess = (misfit.real + misfit.imag - np.eye(self.k)) * np.sqrt(self._weights)[
                :, None, None
            ]
            return excess.ravel() @ changes, changes.T @ changes

        return Solution(float(self._weights @ local.sum(axis=1)), linear, extra), scores

    def noise(self) -> Noise:
        """A start with half of the noise that the quietest frequencies leave room for."""
        quiet = np.average(self.observed[-_BINS // 4 :].real, axis=0)
        sizes, directions = np.linalg.eigh(quiet)
        own = np.sqrt(1 / np.linalg.inv(quiet + 1e-9 * np.eye(self.k)).diagonal() / 4)
        return Noise(own, directions[:, -1] * np.sqrt(sizes[-1] / 4))

    def hidden(self, without: Solution, source: int, target: int) -> list[Hidden]:
        """Starts: a slow signal, and a cycle where the pair's cross-spectrum is worst fitted."""
        fitted = self._spectrum(without.linear)[2]
        power = np.sqrt(fitted.diagonal(axis1=1, axis2=2).real)
        misfit = (
            np.abs(
                (self.observed - fitted)[:, source, target] / power[:, source] / power[:, target]
            )
            ** 2
            * self._weights
        )
        peak, found = int(misfit.argmax()), []
        for angle, width in {(0, 0.02), (self.angles[peak] * (peak > _BINS // 8), 0.02)}:
            near = self._weights / (width**2 + (self.angles - angle) ** 2) ** 2
            mean = np.average(self.observed, axis=0, weights=near)
            mean = mean if angle else mean.real
            spread = np.sqrt(mean.diagonal().real)
            sizes, directions = np.linalg.eigh(mean / spread / spread[:, None])
            found.append(Hidden(width, angle, spread * directions[:, -1] * np.sqrt(sizes[-1] / 2)))
        return found
