"""A slow course or a rhythm that series share, but that follows no clock.

A link shows in the cross-correlation of two series' innovations from lag 1 on, and nowhere else.
A hidden signal in a narrow band shows as one smooth wave, which runs on through lag 0 into the
source's future. Feedback is two-sided too, but leaves the residuals nothing at lag 0.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from scipy import fft

from ...arrays import Floats, Ints
from ...embedding import MIN_ROWS
from ...graphs import Pair
from ...prediction.constants import CONSTANTS
from ...prediction.predictor import Predictor
from ...prediction.regression import Fit, orthonormal
from ...prediction.report import z_score
from ...prediction.scores import Link
from .sharing import long_past

_WIDTHS = _BRIEF, _SLOW, _, _, _LASTING = 3, 6, 12, 24, 48
"""Of a wave's Gaussian envelope, in lags. A cycle needs more than `_SLOW`."""
_LAGS, _ROWS_PER_LAG = 128, 12
_FREQUENCIES = 2 * np.pi * fft.rfftfreq(2 * _LAGS)
_DECAYS = (1, 2, 4, 8, 16)
_OTHER_PAIRS, _MOST_BANDS = 100, 2


class _Band(NamedTuple):
    """For each pair, `z` is of the wave's weaker side, and `cosine` of its phase at lag 0."""

    width: int
    frequency: float
    z: Floats
    cosine: Floats


class Bands:
    """Found among the `edges` and some other pairs. `at_once` is the residuals' z at lag 0."""

    def __init__(self, predictor: Predictor, edges: Sequence[Pair], at_once: Floats) -> None:
        self._predictor, (n, n_nodes) = predictor, predictor.values.shape
        last = min(_LAGS - 1, n // predictor.recording.n_trials // 2, n // _ROWS_PER_LAG)
        self._lags, self._size = np.arange(-last, last + 1), fft.next_fast_len(n + last, real=True)
        self._innovations = cache(partial(_innovations, predictor, self._size))
        self._waves = np.empty((0, len(self._lags)))
        self._brief, self._narrow = np.zeros((2, n_nodes, n_nodes))
        """For each pair, the z-score of what it shares in such a band."""
        if not edges or last < _SLOW:
            return
        others = islice(combinations(range(n_nodes), 2), _OTHER_PAIRS)
        pairs = np.array(sorted({*others, *((min(pair), max(pair)) for pair in edges)}))
        cross = [self._cross(*map(self._innovations, pair)) for pair in pairs.tolist()]
        for band in islice(_bands_in(np.array(cross)), _MOST_BANDS):
            if weight := _weight(band, at_once[*pairs.T]):
                self._add(band._replace(z=weight * band.z), pairs)

    def blur(self, link: Link, target: int) -> bool:
        """Whether the pair shares enough in a brief wave, which a fast link could leave as well."""
        shared = self._brief[link.source.node, target]
        return bool(shared > CONSTANTS.mixing_ratio * z_score(link.evidence))

    def explain(self, link: Link, target: int) -> bool:
        """Whether both ends share a narrow band, and the link has no onset beyond its waves."""
        source, lags = link.source.node, self._lags
        shared = self._narrow[source, target]
        if shared <= CONSTANTS.band_share * z_score(link.evidence) or link.source.lag > lags[-1]:
            return False
        left = self._predictor.residuals(target, link.given)
        spectrum = _spectrum(self._predictor, self._size, left.rows, left.robust)
        cross = self._cross(self._innovations(source), spectrum)
        single = lags == np.c_[[*range(1, CONSTANTS.short_lags + 1), max(link.source.lag, 1)]]
        onsets = np.vstack([single, (lags > 0) * np.exp(-np.abs(lags) / np.c_[list(_DECAYS)])])
        whole, beyond = (
            each @ cross / np.linalg.norm(each, axis=1)
            for each in (onsets, onsets - onsets @ self._waves.T @ self._waves)
        )
        return bool((np.sign(whole) * beyond).max() < CONSTANTS.onset_z)

    def _add(self, band: _Band, pairs: Ints) -> None:
        z = np.zeros_like(self._brief)
        z[*pairs.T] = z[*pairs.T[::-1]] = band.z
        if band.width == _BRIEF:
            self._brief = z
            return
        # One pair alone shows a faint signal too unsteadily.
        self._narrow = np.maximum(self._narrow, np.sqrt(np.outer(z.max(axis=0), z.max(axis=0))))
        # A narrower and a wider wave together follow envelopes of other shapes.
        envelopes = np.exp(-((self._lags / band.width / np.c_[[0.6, 2]]) ** 2))
        waves = envelopes * np.exp(1j * band.frequency * self._lags)
        new = orthonormal([*waves.real, *waves.imag], self._waves)[0]
        self._waves = np.vstack([self._waves, new])

    def _cross(self, source: np.ndarray, target: np.ndarray) -> Floats:
        """Their correlation at each lag, by the larger of the classical and the sandwich error."""
        sums, variances = fft.irfft(target * source.conj(), self._size)[:, self._lags]
        return np.asarray(sums / np.sqrt(np.maximum(variances, 1)), np.float64)


def _bands_in(cross: Floats) -> Iterator[_Band]:
    """The waves that the pairs' cross-correlations have on both sides, the clearest first."""
    last, cycles = cross.shape[1] // 2, _FREQUENCIES > 0
    widths, lags = (
        np.c_[[w for w in _WIDTHS if w <= max(_SLOW, last / 2)]],
        np.arange(last + 1),
    )
    envelopes = np.exp(-((lags / widths) ** 2)) * (lags > 0)
    past = fft.rfft(cross[:, None, last:] * envelopes, 2 * _LAGS)
    future = fft.rfft(cross[:, None, last::-1] * envelopes, 2 * _LAGS).conj()
    phase = (past + future) / np.maximum(np.abs(past + future), 1e-30)
    z = np.minimum((past * phase.conj()).real, (future * phase.conj()).real).clip(0)
    z /= np.sqrt(np.vecdot(envelopes, envelopes)[:, None] / (1 + cycles))
    # Each pair's chi-square pays for its amplitude and phase, and their sum for the frequency.
    evidence = (2 * z**2 - 2 - cycles).clip(0).sum(axis=0) - len(cross) / 4
    evidence -= 2 * cycles * np.log(3 * widths)
    turns = np.minimum(_FREQUENCIES, np.pi - _FREQUENCIES) * widths >= 2
    evidence[cycles & ~(turns & (widths > _SLOW))] = 0
    while evidence.max() > CONSTANTS.band_evidence:
        i, j = np.unravel_index(evidence.argmax(), evidence.shape)
        yield _Band(int(widths[i, 0]), float(_FREQUENCIES[j]), z[:, i, j], phase[:, i, j].real)
        evidence[:, np.abs(_FREQUENCIES - _FREQUENCIES[j]) * widths[i] < 4] = 0


def _weight(band: _Band, at_once: Floats) -> float:
    """How far it counts as a hidden signal: fully, if the residuals follow it at lag 0.

    A brief wave is what any feedback leaves, and a hidden one would show plainly. Two kinds count
    by half, since links make them too: the shortest slow wave, as from a noisy source, and a
    lasting cycle that lag 0 does not show, as from an oscillator.
    """
    expected = (band.z - 0.5).clip(0) * band.cosine
    needed = CONSTANTS.band_z * (2 if band.width == _BRIEF else 1)
    if expected @ at_once > needed * np.linalg.norm(expected):
        return 0.5 if band.width == _SLOW else 1
    return 0.5 * (band.frequency > 0 and band.width == _LASTING)


def _innovations(predictor: Predictor, size: int, node: int) -> np.ndarray:
    """The spectrum of what a long linear autoregression leaves."""
    if len(rows := predictor.rows(node)) < MIN_ROWS:
        return np.zeros((2, size // 2 + 1), np.complex64)
    past = long_past(predictor, node, rows)
    fit = Fit(past[0])
    fit.add(past[1:])
    return _spectrum(predictor, size, rows, fit.robust_residual())


def _spectrum(predictor: Predictor, size: int, rows: Ints, values: Floats) -> np.ndarray:
    """Of the values and of their squares, so scaled that a sum of products is a z-score."""
    scale = len(rows) ** 0.25 / max(float(np.linalg.norm(values)), 1e-30)
    series = predictor.spread(rows, scale * values).astype(np.float32)
    return np.asarray(fft.rfft([series, series**2], size))
