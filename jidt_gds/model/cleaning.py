"""Turn filled outages back into gaps, and say how far out a value may lie."""

import numpy as np

from ..arrays import Bools, Floats
from ..series.recording import Recording, steps_of
from .constants import C
from .regression import RIDGE, TINY, centred, thinned

FEWEST_VALUES = 5
"""A series with fewer distinct values has no outliers."""
_DECILE = 0.1


def without_outages(recording: Recording) -> tuple[Floats, list[str]]:
    """The values, with NaN where a logger held, zeroed, coded or interpolated; and notes on it."""
    values, notes = recording.values.copy(order="F"), []
    steps = steps_of(values, recording.position)
    repeats = steps == 0
    straight = np.abs(steps_of(steps, recording.position)) < 1e-6 * np.abs(steps)
    outage = _outages(repeats | straight)
    outage &= recording.with_values(np.where(outage, np.nan, values)).varies
    if count := np.count_nonzero(outage.any(axis=1)):
        values[outage] = np.nan
        notes.append(
            f"Series stand still or run straight together in {count:,} rows: these count as gaps."
        )
    for name, series, repeated in zip(recording.names, values.T, repeats.T, strict=True):
        low, high = bounds(series, C.huber_bound)
        far = (series < low) | (series > high)
        for code in np.unique(series[far & repeated]):
            notes.append(f"Column {name!r}: {code:g} was taken for a code, and counts as a gap.")
            series[series == code] = np.nan
        if count := np.count_nonzero(far & ~np.isnan(series)):
            notes.append(
                f"Column {name!r}: {count} outlier(s) were winsorised, and kept as events."
            )
    return values, notes


def bounds(series: Floats, ranges: float = 1) -> tuple[float, float]:
    """So many `ranges` beyond the usual range. Each value counts once, however often it recurs."""
    distinct = np.unique(series[~np.isnan(series)])
    tail = int(np.ceil(C.outlier_share * len(distinct))) * (len(distinct) >= FEWEST_VALUES)
    low, high = distinct[tail], distinct[-1 - tail]
    return low - ranges * (high - low), high + ranges * (high - low)


def summed(values: Floats) -> Bools:
    """The columns that are a sum of others, or a part of one."""
    whole = values[thinned(np.flatnonzero(~np.isnan(values).any(axis=1)), C.most_rows)].T
    if whole.shape[1] < 2 * len(whole):
        return np.zeros(len(whole), bool)
    whole = centred(whole / (np.abs(whole).max(axis=1, keepdims=True) + TINY))
    whole /= np.linalg.norm(whole, axis=1, keepdims=True) + TINY
    precision = np.linalg.inv(whole @ whole.T + RIDGE * np.eye(len(whole)))
    return np.asarray(precision.diagonal() > C.level**-1.5)


def _outages(repeats: Bools) -> Bools:
    """Where several series stand still together, for longer than their own ties make likely.

    A coarse gauge of a slow series also rests for long, so a series with ties must stop and start
    with the others.
    """
    outage, rare = np.zeros_like(repeats), np.log(len(repeats))
    # A geometric law through each series' last decile of run lengths, which outages leave alone.
    lengths = (np.diff(np.flatnonzero(np.append(~series, True))) for series in repeats.T)
    usual = np.array([np.quantile(each, 1 - _DECILE) for each in lengths])
    rates = -np.log(_DECILE) / usual
    for series, rate in zip(repeats.T, rates, strict=True):
        runs = np.flatnonzero(np.diff(series, prepend=False, append=False)).reshape(-1, 2)
        for start, stop in runs[np.diff(runs)[:, 0] * rate > rare / 2]:
            deviance = (stop - start) * rates * repeats[start:stop].all(axis=0)
            still, margin = deviance > rare / 2, 2 + int(_DECILE * (stop - start))
            for around in repeats[:start][-margin:], repeats[stop:][:margin]:
                still &= (usual <= 1) | (around.sum(axis=0) < margin)
            if still.sum() > 1 and deviance[still].sum() > 2 * rare - np.log(C.level):
                outage[start - 1 : stop, still] = True
    return outage
