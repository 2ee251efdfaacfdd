"""Propose the next term of a clock: a drift, a settling, a jolt, a shift, an S-curve or a cycle."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import fft

from ...arrays import Bools, Floats, Ints
from ..constants import CONSTANTS
from ..regression import MOST_VALUES, orthonormal
from .autoregression import Autoregression, shared_evidence

MOST_TERMS = 20
_JUMP_WIDTHS = (8, 24)
_ONE_STEP, _STEEP = 0.6, 20
"""An S-curve is tried if a step explains this share of a series, and kept if so many would fit."""
_JOLT = 5
"""In standard deviations."""
_BEYOND_STEP = 40
"""What a curve must add to a level shift's chi-square, which takes no account of memory."""
_SETTLING_TIMES = (4, 10, 25, 60)
_MEDIAN_CHI_SQUARED = 0.455
_MOST_HARMONICS = 30
_FEWEST_REPEATS, _LONGEST_PATTERN = 6, 400
_PADDING = 4
_BAND = 32
"""The frequencies whose median is the background of a spectral line."""


class ClockTerm(NamedTuple):
    """`cost` is the evidence that it must bring, for having been picked among many.

    What happens only `once` is not put to a long memory, which would follow it as if it were noise,
    or has no past for it.
    """

    evidence: float
    waves: Floats
    name: str
    cost: float
    slow: bool = True
    abrupt: bool = False
    once: bool = False


def drift(model: Autoregression) -> ClockTerm:
    degree = max(1, min(CONSTANTS.drift_degree, len(model.rows) // 20))
    waves, degrees = (
        np.asarray(legvander(np.linspace(-1, 1, model.n_samples), degree).T[1:], np.float64),
        np.arange(degree),
    )
    evidence = (
        shared_evidence(model.ratios(waves), degrees + 1, (degrees + 1) ** 2)
        - CONSTANTS.penalty * degrees
    )
    best = int(np.argmax(evidence))
    return ClockTerm(
        evidence[best], waves[: best + 1], f"a drift of degree {best + 1}", CONSTANTS.penalty * best
    )


def settling(model: Autoregression) -> ClockTerm | None:
    """What is left of the starting values, as while an instrument warms up."""
    return _decay(model, model.position, "a settling at the start")


def jolt(model: Autoregression) -> ClockTerm | None:
    """What is left of the largest shock that two series had at once, as after a knock."""
    shocks = model.residuals[:, :-3]
    lasting = model.table[:, 0, 3:] * shocks > shocks**2 / 2  # unlike a spike
    sizes = lasting * len(model.rows) * shocks**2 / model.squares[:, None]
    if len(sizes) < 2 or (second := np.partition(sizes, -2, axis=0)[-2]).max() < _JOLT**2:
        return None
    start = model.rows[np.argmax(second)]
    since = np.arange(model.n_samples) - start
    return _decay(model, since, f"a jolt at row {start}", since == 0, since == 1, since >= 0)


def _decay(model: Autoregression, since: Ints, name: str, *others: Bools) -> ClockTerm | None:
    if not (times := [time for time in _SETTLING_TIMES if 10 * time <= model.n_samples]):
        return None
    waves = np.vstack([np.exp(-np.clip(since / np.c_[times], 0, 50)) * (since >= 0), *others])
    evidence = float(shared_evidence(model.ratios(waves)[:, -1], len(waves)))
    return ClockTerm(evidence, waves, name, CONSTANTS.penalty * len(waves), slow=False, once=True)


def shift(model: Autoregression) -> ClockTerm:
    """The one step that the whole recording favours most."""
    n, weights = len(model.rows), model.weights
    sums = np.cumsum(model.table[:, 1:] * weights, axis=2)
    length = np.cumsum(weights**2) - (np.cumsum(model.basis * weights, axis=1) ** 2).sum(axis=0)
    length = length - (sums * (np.linalg.inv(model.gram[:, 1:, 1:]) @ sums)).sum(axis=1)
    scores = n * np.cumsum(model.residuals * weights, axis=1) ** 2 / np.maximum(length, 1)
    scores /= model.squares[:, None]
    row = 5 + int(np.argmax(np.sort(scores[:, 5:-5], axis=0)[-2:].sum(axis=0)))
    return _step(model, row, float(shared_evidence(scores[:, row], 1, n)))


def s_curves(series: Floats) -> list[tuple[int, Floats]]:
    """The middle row and the waves of each series that is mostly one steep S-curve."""
    n, found = series.shape[1], list[tuple[int, Floats]]()
    time, sums = (
        np.arange(n),
        np.cumsum(series - series.mean(axis=1, keepdims=True), axis=1)[:, :-1],
    )
    explained = sums**2 / (time[1:] * (n - time[1:])) / (series.var(axis=1)[:, None] + 1e-300)
    for values, shares in zip(series, explained, strict=True):
        if shares.max() < _ONE_STEP or len(found) == MOST_TERMS:
            continue
        middle, width, stride = float(shares.argmax()), n / 100, 1 + n // 4000
        for _ in range(8):  # Gauss and Newton's method
            waves = _s_curve(time[::stride], middle, width)
            height, along, across, _ = np.linalg.lstsq(
                np.c_[waves.T, waves[0] ** 0], values[::stride]
            )[0]
            moved, widened = np.clip(-np.array([along, across]) / (height + 1e-300), -1, 1)
            middle, width = middle + moved * width, max(width * np.exp(widened), 0.5)
        waves = _s_curve(time, middle, width)
        left = 1 - np.corrcoef(waves[0], values)[0, 1] ** 2 if 0 < middle < n else 1
        if width < n / _STEEP and 1 - shares.max() > left * np.exp(_BEYOND_STEP / n):
            found.append((round(middle), waves))
    return found


def _s_curve(time: Ints, middle: float, width: float) -> Floats:
    """With what moving and widening it would change."""
    curve = np.tanh(place := (time - middle) / width)
    return np.array([curve, 1 - curve**2, place * (1 - curve**2)])


def rise(model: Autoregression, middle: int, waves: Floats) -> ClockTerm:
    evidence = float(shared_evidence(model.ratios(waves)[:, -1], len(waves), model.n_samples))
    name = f"an S-curve around row {middle}"
    return ClockTerm(evidence, waves, name, np.log(model.n_samples), once=True)


def jumps_in(model: Autoregression) -> Iterator[ClockTerm]:
    """Steps that stand out from their surroundings, where others would hide them from `shift`."""
    sums, n = np.cumsum(model.table[:, 0], axis=1), len(model.rows)
    evidence, widths = np.zeros(n), [width for width in _JUMP_WIDTHS if 20 * width < n]
    for width in widths:
        jumps = (sums[:, 2 * width :] - 2 * sums[:, width:-width] + sums[:, : -2 * width]) ** 2
        usual = np.maximum(np.median(jumps, axis=1) / _MEDIAN_CHI_SQUARED, jumps.mean(axis=1) / 2)
        scores = jumps / (usual[:, None] + 1e-9)
        large = np.flatnonzero(scores.max(axis=0) > np.log(n))
        found = shared_evidence(scores[:, large], 1, n * len(widths))
        evidence[width + large] = np.maximum(evidence[width + large], found)
    for _ in range(MOST_TERMS):
        if evidence[row := int(np.argmax(evidence))] <= 0:
            return
        yield _step(model, row, evidence[row])
        evidence[max(0, row - widths[-1]) : row + widths[-1]] = 0


def _step(model: Autoregression, last_row: int, evidence: float) -> ClockTerm:
    start = model.rows[last_row] + 1
    wave = np.arange(model.n_samples, dtype=np.float64) >= start
    return ClockTerm(
        evidence,
        wave[None] * 1.0,
        f"a level shift at row {start}",
        1.3 * np.log(len(wave)),
        abrupt=True,
    )


class Spectrum:
    """Finds lines: peaks above their background that both halves of the recording have in phase."""

    def __init__(self, model: Autoregression) -> None:
        self._model, self._time = model, np.arange(model.n_samples)
        self._size = fft.next_fast_len(_PADDING * model.n_samples, real=True)
        power = np.abs(fft.rfft(self.whitened())) ** 2
        width = min(_BAND, power.shape[1])
        bands = power[:, : power.shape[1] // width * width].reshape(len(power), -1, width)
        centres = (np.arange(bands.shape[1]) + 0.5) * width / model.n_samples
        frequencies, medians = fft.rfftfreq(self._size), np.median(bands, axis=2) / np.log(2)
        self._background = np.array([np.interp(frequencies, centres, each) for each in medians])
        self._background += 1e-9 * model.n_samples

    def whitened(self) -> Floats:
        """Only the first lag is taken out, as more would notch the lines too."""
        model = self._model
        weight = np.clip(model.gram[:, 0, 1] / model.gram[:, 1, 1], 0, 1)
        steps = model.table[:, 0] - weight[:, None] * model.table[:, 1]
        bound = CONSTANTS.huber_bound * steps.std(axis=1, keepdims=True)
        whitened = np.zeros((len(steps), model.n_samples))
        whitened[:, model.rows] = np.clip(steps, -bound, bound)
        return whitened

    def line(self, series: np.ndarray) -> ClockTerm | None:
        """Here and in `pattern`, the `series` are those of `whitened`."""
        n = self._model.n_samples
        early = fft.rfft(series[:, : n // 2], self._size)
        power = 4 * (early * (fft.rfft(series, self._size) - early).conj()).real
        # As chi-squares, allowing for the background's own error.
        power = _BAND * np.log1p(np.maximum(power, 0) / self._background / (_BAND / 2))
        power[:, : 3 * _PADDING] = 0  # under three cycles, it is a drift
        peak = int(np.argmax(np.sort(power, axis=0)[-2:].sum(axis=0)))
        if shared_evidence(power[:, peak], 2, n) <= 0:
            return None
        frequency, count = self._harmonics(power, peak)
        strongest = series[np.argmax(power[:, peak])]
        for step in np.array([0.25, 0.03]) / (n * count):
            low, mid, high = (
                self._fitted(strongest, frequency + i * step, count) for i in (-1, 0, 1)
            )
            if (bend := low - 2 * mid + high) < 0:
                frequency += step * np.clip((low - high) / (2 * bend), -2, 2)
        name = f"a cycle of {1 / frequency:.4g} samples"
        waves = self._waves(frequency, count)
        evidence = float(shared_evidence(self._model.ratios(waves)[:, -1], len(waves), n))
        return ClockTerm(evidence, waves, name, np.log(n), slow=False)

    def pattern(self, series: np.ndarray, to_beat: float) -> ClockTerm | None:
        """A cycle of any shape. Brief pulses spread their power over too many lines to be found."""
        n = self._model.n_samples
        periods = np.arange(
            3, min(n // _FEWEST_REPEATS, _LONGEST_PATTERN, MOST_VALUES // 4 // n) + 1
        )
        if not len(periods):
            return None
        power = np.abs(fft.rfft(series, self._size // 2)) ** 2
        covariances = fft.irfft(power, self._size // 2)[:, :n]
        shares = covariances / np.maximum(covariances[:, :1], 1e-30)
        # About the chi-square of the means at each phase.
        folded = periods * (1 + 2 * np.array([shares[:, p::p].sum(axis=1) for p in periods]).T)
        evidence = shared_evidence(np.maximum(folded, 0), periods, periods**2) - periods / 4
        if evidence.max() <= max(to_beat, 0):
            return None
        period = int(periods[np.argmax(evidence)])
        waves = (self._time % period == np.arange(1, period)[:, None]) * 1.0
        found = (
            shared_evidence(self._model.ratios(waves)[:, -1], len(waves), period**2) - period / 4
        )
        return ClockTerm(float(found), waves, f"a cycle of {period} samples", np.log(n), slow=False)

    def _harmonics(self, power: Floats, peak: int) -> tuple[float, int]:
        """The frequency near `peak` whose multiples hold the most, and how many of them count."""
        most = min(int((power.shape[1] - 1) / peak + 0.02), _MOST_HARMONICS, len(self._time) // 20)
        if most < 2:
            return peak / self._size, 1
        nearby, multiples = peak + np.linspace(-1, 1, 2 * most + 1), np.arange(1, most + 1)
        places = np.minimum(np.rint(nearby[:, None] * multiples).astype(int), power.shape[1] - 1)
        sums = np.cumsum(power[:, places[:, 1:]], axis=2)
        evidence = shared_evidence(sums, 2 * multiples[:-1], multiples[:-1])
        best, extra = np.unravel_index(np.argmax(evidence), evidence.shape)
        if evidence[best, extra] <= 0:
            return peak / self._size, 1
        return nearby[best] / self._size, int(extra) + 2

    def _waves(self, frequency: float, count: int) -> Floats:
        turns = np.cumprod(np.tile(np.exp(2j * np.pi * frequency * self._time), (count, 1)), axis=0)
        waves = np.concatenate([turns.real, turns.imag])
        return np.asarray(waves[np.abs(waves).max(axis=1) > 1e-6])

    def _fitted(self, series: Floats, frequency: float, count: int) -> float:
        new = orthonormal(self._waves(frequency, count), np.empty((0, len(series))))[0]
        return float(np.sum((new @ series) ** 2))
