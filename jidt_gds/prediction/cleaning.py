"""Turn filled outages back into gaps, and bound outliers without deleting them."""

from typing import NamedTuple, Self

import numpy as np

from ..arrays import Bools, Floats
from ..series.recording import Recording, steps_of, z_scores
from .constants import CONSTANTS
from .regression import thinned

FEWEST_VALUES = 5
"""A series with fewer distinct values has no outliers."""
_DETERMINED = 1e-3
"""A series with less than this share of its variance its own is a sum of others."""
_ROWS_FOR_SUMS = 2**15


class Cleaned(NamedTuple):
    """Standardised, winsorised series, and what was done to them.

    `events` is 1 or -1 where a value was winsorised. `far` marks values so far out that they
    may be faults, which nothing is conditioned on. For each series, `summed` is whether it was
    recorded as a sum of others or a part of one, and `rescaled` whether it has left that scale.
    """

    values: Floats
    events: Floats
    far: Bools
    notes: list[str]
    summed: Bools
    rescaled: Bools

    @classmethod
    def untouched(cls, values: Floats) -> Self:
        events, far = np.zeros(values.shape), np.zeros(values.shape, bool)
        return cls(values, events, far, [], *np.zeros((2, values.shape[1]), bool))


def cleaned(recording: Recording) -> Cleaned:
    values, notes = recording.values.copy(order="F"), []
    steps = steps_of(values, recording.position)
    repeats = steps == 0
    interpolated = np.abs(steps_of(steps, recording.position)) < 1e-6 * np.abs(steps)
    outage = _outages(repeats | interpolated)
    outage &= _vary(np.where(outage, np.nan, values))
    if count := np.count_nonzero(outage.any(axis=1)):
        values[outage] = np.nan
        notes.append(
            f"Series stand still or run straight together in {count:,} rows: these count as gaps."
        )
    events, far = np.zeros_like(values), np.zeros_like(repeats)
    summed = _summed(values)
    for i, (name, series) in enumerate(zip(recording.names, values.T, strict=True)):
        low, high = _usual_range(series)
        width = high - low
        far[:, i] = np.abs(series - (low + width / 2)) > (CONSTANTS.far_outlier + 0.5) * width
        for code in np.unique(series[far[:, i] & repeats[:, i]]):
            notes.append(f"Column {name!r}: {code:g} was taken for a code, and counts as a gap.")
            series[series == code] = np.nan
        events[:, i] = 1.0 * (series > high + width) - (series < low - width)
        if count := np.count_nonzero(far[:, i] & ~np.isnan(series)):
            notes.append(
                f"Column {name!r}: {count} outlier(s) were winsorised, and kept as events."
            )
        np.clip(series, low - width, high + width, out=series)
    return Cleaned(z_scores(values), events, far, notes, summed, np.zeros_like(summed))


def _summed(values: Floats) -> Bools:
    """It must be asked before outliers are bounded, which would spoil a sum."""
    whole = values[thinned(np.flatnonzero(~np.isnan(values).any(axis=1)), _ROWS_FOR_SUMS, 1)]
    if len(whole) < 2 * values.shape[1]:
        return np.zeros(values.shape[1], bool)
    whole -= whole.mean(axis=0)
    whole /= np.maximum(np.linalg.norm(whole, axis=0), 1e-300)
    gram = whole.T @ whole + 1e-9 * np.eye(values.shape[1])
    return np.asarray(np.linalg.inv(gram).diagonal() > 1 / _DETERMINED)


def _vary(values: Floats) -> Bools:
    return np.asarray(
        np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf)
    )


def _outages(repeats: Bools) -> Bools:
    """Where several series stand still together, for longer than their own ties make likely.

    A coarse gauge of a slow series also rests for long, so a series with ties must stop and start
    with the others.
    """
    outage, rare = np.zeros_like(repeats), np.log(len(repeats))
    # A geometric law through each series' ninth decile of run lengths, which outages leave alone.
    lengths = (np.diff(np.flatnonzero(np.append(~series, True))) for series in repeats.T)
    rates = np.array([np.log(10) / np.quantile(each, 0.9) for each in lengths])
    untied = rates >= np.log(10)
    for series, rate in zip(repeats.T, rates, strict=True):
        runs = np.flatnonzero(np.diff(series, prepend=False, append=False)).reshape(-1, 2)
        for start, stop in runs[np.diff(runs)[:, 0] * rate > rare / 2]:
            surprise = (stop - start) * rates * repeats[start:stop].all(axis=0)
            still = surprise > rare / 2
            margin = 2 + (stop - start) // 10
            for around in repeats[:start][-margin:], repeats[stop:][:margin]:
                still &= untied | (around.sum(axis=0) < margin)
            if still.sum() > 1 and surprise[still].sum() > 2 * rare - np.log(CONSTANTS.clock_level):
                outage[start - 1 : stop, still] = True
    return outage


def _usual_range(series: Floats) -> tuple[float, float]:
    """Each value counts once, however often a zero or a code recurs."""
    distinct = np.unique(series[~np.isnan(series)])
    tail = int(np.ceil(CONSTANTS.outlier_share * len(distinct))) * (len(distinct) >= FEWEST_VALUES)
    return distinct[tail], distinct[-1 - tail]
