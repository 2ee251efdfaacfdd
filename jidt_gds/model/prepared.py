"""The series as the equations read them: on their scales, standardised, and with gaps filled."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np
from scipy import fft

from ..arrays import Bools, Floats, Ints
from ..series.preparation import without_period
from ..series.recording import Recording, z_scores
from .autoregression import forecast_gaps, glitches, innovations, longest_order, whitening_filter
from .cleaning import FEWEST_VALUES, bounds, summed, without_outages
from .constants import C
from .regression import TINY
from .scales import LINEAR, LOGARITHMIC, Scale, best_scale
from .trials import without_trial_effects


class Units(NamedTuple):
    """A standardised series is (`scale`(value) - `mean`) / `spread`; `taps` whiten it.

    The recorded values ran from `low` to `high`.
    """

    scale: Scale
    mean: float
    spread: float
    taps: Floats
    low: float = np.nan
    high: float = np.nan

    def slope(self, level: Floats) -> Floats | float:
        """The data's units in one standard deviation, at each standardised `level`."""
        stretch = np.cosh(self.mean + self.spread * level) if self.scale.kind == LOGARITHMIC else 1
        return self.spread * self.scale.width * stretch

    @property
    def size(self) -> float:
        """Of one standard deviation, in the data's units if the scale is linear."""
        return self.spread * (self.scale.width if self.scale.kind == LINEAR else 1)


@dataclass(frozen=True, eq=False)
class Prepared:
    """Each array has a row for each node.

    Attributes:
        recorded: Standardised, with its outliers, and NaN in gaps.
        level: Winsorised, and with gaps and glitches replaced by forecasts.
        innovation: What the series' own linear past leaves of `level`, standardised.
        response: The trials' mean response, which `level` lacks. A curve acts on that too.
        n_fitted: The parameters of the trial effects that each series lost.
        n_slow: Those of them that follow a level.
        summed: Whether the series is a sum of others, or a part of one.
        n_values: How many distinct values it was recorded with.
        resolution: The median step between those, standardised.
        shock: What the series' equation leaves, once it has one.
    """

    recording: Recording
    units: list[Units]
    recorded: Floats
    level: Floats
    innovation: Floats
    response: Floats
    n_fitted: Floats
    n_slow: Floats
    summed: Bools
    n_values: Ints
    resolution: Floats
    taken_out: list[str]
    shock: Floats | None = None

    @cached_property
    def known(self) -> Bools:
        return np.asarray(~np.isnan(self.recorded))

    @cached_property
    def events(self) -> Floats:
        """What `level` lacks of the outliers."""
        return np.nan_to_num(self.recorded - self.level)

    @cached_property
    def has_events(self) -> Bools:
        return np.asarray(np.count_nonzero(self.events, axis=1) > 2)

    @cached_property
    def bounded(self) -> Floats:
        return np.asarray((self.level + self.response).clip(-C.huber_bound, C.huber_bound))

    def bridged(self, node: int) -> Floats:
        """A series' level with straight lines across its gaps, which favour neither direction."""
        level, known = self.level[node], np.flatnonzero(self.known[node])
        return (
            level if len(known) == len(level) else np.interp(range(len(level)), known, level[known])
        )

    @cached_property
    def sums(self) -> Floats:
        return np.asarray(self.level.cumsum(axis=1))

    @cached_property
    def common(self) -> Floats:
        """The series, weighted by each principal component of their innovations that stands clear
        of the rest (Marchenko and Pastur 1967), and is spread over too many to be any one's.
        """
        (n_nodes, n_samples), kept = self.level.shape, []
        sizes, loads = np.linalg.eigh(self.innovation @ self.innovation.T / n_samples)
        for i in range(n_nodes - 1, max(n_nodes - C.short_lags, C.many), -1):
            if sizes[i] < 2 * sizes[:i].mean() * (1 + np.sqrt(n_nodes / n_samples)) ** 2:
                break
            kept += [i] * int(np.sum(loads[:, i] ** 4) * C.many < 1)
        return np.asarray(loads[:, kept].T @ self.level)

    @cached_property
    def trends(self) -> Floats:
        """Legendre's polynomials over the recording, by degree."""
        time = np.linspace(-1, 1, self.level.shape[1])
        return np.ascontiguousarray(np.polynomial.legendre.legvander(time, C.order).T)

    @cached_property
    def derived(self) -> dict[Hashable, np.ndarray]:
        """Tables that were made from these series on request, and are kept for all targets."""
        return {}

    def spectra(self, size: int) -> np.ndarray:
        """Of each series' level, innovation and square, for their correlations at every lag."""
        if size not in self.derived:
            forms = np.stack([self.level, self.innovation, self.bounded**2], 1, dtype=np.float32)
            forms -= forms.mean(axis=2, keepdims=True)
            forms /= forms.std(axis=2, keepdims=True) + np.float32(1e-20)
            self.derived[size] = fft.rfft(forms, size).conj()
        return self.derived[size]

    def part(self, recording: Recording, kept: Bools) -> "Prepared":
        """Some samples, without preparing them again. `recording` may have a narrower mask."""
        arrays = {
            name: getattr(self, name)[:, kept]
            for name in ("recorded", "level", "innovation", "response")
        }
        counts = {name: getattr(self, name) * kept.mean() for name in ("n_fitted", "n_slow")}
        return replace(self, recording=recording.part(kept), **arrays, **counts)


def symbols(recording: Recording) -> Prepared:
    """Codes stay as they are, since they have no outliers and no scale."""
    values, none = z_scores(recording.values).T, np.zeros(len(recording.names))
    level, units = np.nan_to_num(values), [Units(Scale(), 0, 1, np.ones(1))] * len(values)
    return Prepared(
        recording,
        units,
        values,
        level,
        level,
        0 * level,
        none,
        none,
        none > 0,
        *_levels(values.T),
        [],
    )


def prepared(recording: Recording, period: float | None = None) -> Prepared:
    """With groups, none is made logarithmic: a scale that suits one better would set it apart."""
    values, notes = without_outages(recording)
    position, in_sum = recording.position, summed(values)
    clipped = np.column_stack([series.clip(*bounds(series)) for series in values.T])
    scales = []
    for name, series, own, plain in zip(recording.names, values.T, clipped.T, in_sum, strict=True):
        scale = Scale(width=np.nanmax(np.abs(own)))  # so that no square overflows
        if not plain and recording.groups is None:
            found = best_scale(own / scale.width, position)
            scale = Scale(found.kind, found.centre * scale.width, found.width * scale.width)
        if scale.kind not in (LINEAR, LOGARITHMIC):
            notes.append(f"Column {name!r} wraps round, so it was read as an angle.")
        series[:], own[:] = scale(series), scale(own)
        scales.append(scale)
    excess, means = values - clipped, np.nanmean(clipped, axis=0)
    n_values, steps = _levels(values)
    whole = without_period(recording.with_values(clipped), period)
    (left, response), spreads, (n_fitted, n_slow), names = _without_trials(whole)
    level, innovation, taps = zip(*map(_own_past, left, repeat(position), n_values), strict=True)
    ranges = (ends(recording.values, axis=0).tolist() for ends in (np.nanmin, np.nanmax))
    return Prepared(
        replace(recording.with_values(left.T), notes=[*recording.notes, *notes]),
        [*map(Units, scales, means.tolist(), spreads.tolist(), taps, *ranges)],
        left + (excess / spreads).T,
        np.array(level),
        np.array(innovation),
        np.nan_to_num(response),
        n_fitted,
        n_slow,
        in_sum,
        n_values,
        steps / spreads,
        names,
    )


def _without_trials(recording: Recording) -> tuple[Floats, Floats, Floats, list[str]]:
    """Each group loses its own effects, and then has unit variance and even gains.

    Gives what is left and the mean responses, standardised; each series' spread within groups;
    the counts of what was fitted; and its names.
    """
    both, names = np.full((2, *recording.values.shape), np.nan), []
    squares, *counts = np.zeros((3, len(recording.names)))
    groups = np.zeros(recording.n_trials, int) if recording.groups is None else recording.groups
    members = [groups[recording.trial] == group for group in np.unique(groups)]
    parts = [*map(recording.part, members)]
    for samples, part, effects in zip(members, parts, without_trial_effects(parts), strict=True):
        for node, found in compress(enumerate(effects), part.varies):
            own = np.array(np.broadcast_arrays(found.left, found.response))
            squares[node] += np.nansum(found.left**2)
            if recording.groups is not None:
                own[0] /= _gains(found.left, part)
                # What was fitted took its share of the noise with it, more so from fewer trials.
                spare = max(1 - found.n_fitted / len(found.left), 0.5**2)
                own *= np.sqrt(spare) / (np.nanstd(own[0]) + TINY)
            both[:, samples, node] = own
            # A group's own mean is one more level, which ties its residuals as an offset does.
            counts[0][node] += found.n_fitted + (len(parts) > 1)
            counts[1][node] += found.n_slow + (len(parts) > 1)
            names += found.names
    spreads = np.sqrt(squares / np.count_nonzero(~np.isnan(both[0]), axis=0)) + TINY
    both[0] -= np.nanmean(both[0], axis=0)
    both /= np.nanstd(both[0], axis=0) + TINY
    return both.transpose(0, 2, 1).copy(), spreads, np.array(counts), [*dict.fromkeys(names)]


def _gains(series: Floats, recording: Recording) -> Floats:
    """By sample, the size of its trial's steps, as far as both halves of the trials agree."""
    trial, position = recording.trial, recording.position
    steps = np.abs(np.diff(series, prepend=np.nan))
    used = (position > 0) & ~np.isnan(steps)
    half: Ints = (2 * trial + (2 * position > np.bincount(trial)[trial]))[used]
    sums, counts = (np.bincount(half, each, 2 * recording.n_trials) for each in (steps[used], None))
    whole = (sums > 0).reshape(-1, 2).all(axis=1)
    sizes = np.log((sums / np.maximum(counts, 1)).reshape(-1, 2)[whole])
    gains = np.zeros(recording.n_trials)
    if len(sizes) > 1:
        both = sizes.mean(axis=1) - sizes.mean()
        gains[whole] = both * max(0, 1 - np.var(np.diff(sizes) / 2) / (both.var() + TINY))
    return np.asarray(np.exp(gains)[trial])


def _levels(values: Floats) -> tuple[Ints, Floats]:
    """For each column, the number of its distinct values, and the median step between them."""
    steps = [np.diff(np.unique(series[~np.isnan(series)])) for series in values.T]
    medians = [np.median(each) if len(each) else 0 for each in steps]
    return np.array([1 + len(each) for each in steps]), np.array(medians)


def _own_past(series: Floats, position: Ints, n_values: int) -> tuple[Floats, Floats, Floats]:
    """The series' level, its innovations, and the filter that gives those."""
    most, given = longest_order(position), series
    for _ in range(
        C.short_lags * int(n_values >= FEWEST_VALUES)
    ):  # large glitches hide smaller ones
        found = glitches(series, position, whitening_filter(series, position, min(most, 2)))
        if not found.any():
            break
        series = np.where(found, np.nan, series)
    if np.mean(np.isnan(series) & ~np.isnan(given)) > C.outlier_share:  # such as showers or spikes
        series = given
    taps = whitening_filter(series, position, most)
    level = forecast_gaps(series, position, taps)
    innovation = innovations(level, position, taps)
    spread = innovation.std() + 1e-9
    return level, innovation / spread, taps / spread
