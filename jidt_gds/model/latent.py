"""What sensor noise or a hidden signal adds to the spectrum of some series."""

import numpy as np

from ..arrays import Floats
from .constants import C

_KNOTS = 5
_WIDEST = 0.1
"""Of a cycle's peak, in radians a sample. A wider one with phases of its own could be any link."""


class Latent:
    """Adds B B* to the spectrum at each frequency. Each parameter changes that by u w* + w u*."""

    start: Floats
    cost: float = 0
    """In deviance, beyond that of its parameters."""

    def __call__(self, values: Floats) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """B, u and w, each by frequency and series."""
        raise NotImplementedError


class Noise(Latent):
    """White noise: each sensor's own, or one that all have in `common`, such as a reference."""

    def __init__(self, spectrum: np.ndarray, common: bool) -> None:
        """It starts with half of what the high frequencies leave room for."""
        self._n_bins, quiet = len(spectrum), spectrum[-len(spectrum) // 2 :].real
        room = 1 / np.linalg.inv(quiet).diagonal(axis1=1, axis2=2).max(axis=0)
        loads = _loads(quiet[np.linalg.slogdet(quiet)[1].argmin()])
        self._common, self.start = common, loads if common else np.sqrt(room / 2)
        self.cost = 2 * C.tie

    def __call__(self, values: Floats) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        added = values[:, None] if self._common else np.diag(values)
        unit = np.broadcast_to(np.eye(len(values)), (self._n_bins, len(values), len(values)))
        return np.tile(added, (self._n_bins, 1, 1)), unit, np.broadcast_to(added, unit.shape)


class Signal(Latent):
    """Reaches every series at once. Its log spectrum is a broken line in the log frequency, plus
    a multiple of the series' mean log spectrum, which carries any filter that they share.
    """

    def __init__(self, spectrum: np.ndarray, angles: Floats) -> None:
        """It starts as a slow signal."""
        power, place = np.log(spectrum.diagonal(axis1=1, axis2=2).real).mean(axis=1), np.log(angles)
        knots = np.linspace(place[0], place[-1], _KNOTS)
        hats = [np.interp(place, knots, each) for each in np.eye(_KNOTS)[1:]]
        self._basis = np.column_stack([power - power[0], *hats]) / 2
        slow = (spectrum / np.exp(power - power[0])[:, None, None])[: len(angles) // _KNOTS]
        self.start = np.concatenate(
            [[1], -(np.arange(_KNOTS - 1) ** 2) / 2, _loads(slow.real.mean(axis=0))]
        )

    def __call__(self, values: Floats) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        gain = np.exp(np.minimum(self._basis @ values[:_KNOTS], C.order))[:, None, None]
        signal = gain * values[_KNOTS:, None]
        u = np.concatenate([signal * self._basis[:, None], gain * np.eye(signal.shape[1])], axis=2)
        return signal, u, np.broadcast_to(signal, u.shape)


class Cycle(Latent):
    """A narrow peak that reaches each series with a phase of its own.

    The parameters are the peak's place, its width, and the two parts of the loads.
    """

    def __init__(self, spectrum: np.ndarray, angles: Floats, peak: int) -> None:
        self._angles, loads = angles, _loads(spectrum[peak])
        self.start = np.concatenate([[angles[peak], -1], loads.real, loads.imag])

    def __call__(self, values: Floats) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        share, offset = (1 + np.tanh(values[1])) / 2, (self._angles - values[0])[:, None, None]
        width, (real, imaginary) = _WIDEST * share + 1e-6, values[2:].reshape(2, -1, 1)
        inverse, unit = 1 / (width**2 + offset**2), np.eye(len(real))
        signal = (gain := width * np.sqrt(inverse)) * (real + 1j * imaginary)
        moved, widened = offset * inverse, offset**2 * inverse * 2 * (1 - share)
        u = np.concatenate(
            [signal * moved, signal * widened, gain * unit, 1j * gain * unit], axis=2
        )
        return signal, u, np.broadcast_to(signal, u.shape)


def _loads(spectrum: np.ndarray) -> np.ndarray:
    """Those that carry half of the first principal component of the series' coherences."""
    spread = np.sqrt(spectrum.diagonal().real)
    sizes, directions = np.linalg.eigh(spectrum / spread / spread[:, None])
    return np.asarray(spread * directions[:, -1] * np.sqrt(sizes[-1] / 2))
