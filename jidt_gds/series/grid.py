"""Give each row of a long or irregular table its place on a grid of times. No value is made up."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Ints
from .messages import spell
from .time_axis import fill_gaps

MAX_CELLS = 100_000_000
_UNIT = re.compile(r"(?:^|[ _.(\[/]|time)([mun]?s|sec|seconds?|min|minutes?|h|hours?|days?)\W*$")


class Grid(NamedTuple):
    """The times of all trials end to end, where each trial ends, and the place of each row."""

    times: pd.Index
    ends: Ints
    place: Ints
    is_even: bool = True


def grid_of(times: pd.Index, trial: Ints, every: Any, n_nodes: int) -> Grid:
    """Steps of `every`, or the steps that the trials share, or else each trial's own times."""
    if every is not None:
        return _stretches(*_steps(times, every), trial, n_nodes)
    codes, distinct = times.factorize(sort=True)
    with suppress(ValueError):  # trials may keep clocks of their own
        shared = fill_gaps(pd.DataFrame({"": 0}, distinct.rename(times.name))).index
        slots = shared.get_indexer(distinct)[codes]
        steps = np.diff(np.sort(trial * 2 * len(shared) + slots))
        if 4 * np.sum(steps == 1) >= np.sum((steps > 0) & (steps < len(shared))):  # within trials
            return _stretches(slots, shared.take, trial, n_nodes)
    place, cells = pd.factorize(trial * len(distinct) + codes, sort=True)
    _check_size(len(cells), n_nodes)
    owner, own = np.divmod(cells, len(distinct))
    return Grid(distinct[own].rename(times.name), np.bincount(owner).cumsum(), place, False)


def _stretches(slots: Any, times_of: Callable[[Ints], pd.Index], trial: Ints, n_nodes: int) -> Grid:
    """For each trial, every slot from its first to its last."""
    first, last = pd.Series(slots).groupby(trial).agg(["min", "max"]).to_numpy().T
    _check_size((last - first + 1.0).sum(), n_nodes)
    lengths = (last - first + 1).astype(int)
    shift = (last + 1).astype(int) - lengths.cumsum()
    times = times_of(np.arange(lengths.sum()) + np.repeat(shift, lengths))
    return Grid(times, lengths.cumsum(), np.asarray(slots, int) - shift[trial])


def _check_size(n_rows: float, n_nodes: int) -> None:
    if n_rows * max(n_nodes, 2) > MAX_CELLS:
        raise ValueError(
            f"the grid would have {n_rows:,.0f} rows of {n_nodes:,} node(s), over the limit of "
            f"{MAX_CELLS:,} cells; take a longer step with {spell('every')}, or fewer nodes with "
            f"{spell('columns')}"
        )


def _steps(times: pd.Index, every: Any) -> tuple[Any, Callable[[Ints], pd.Index]]:
    """The number of the step that holds each time, and the times at which steps begin."""
    name, step = times.name, _as_step(every)
    times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    if times.dtype.kind in "mM":
        if not isinstance(step, pd.Timedelta):
            raise ValueError(f"the times need a step with a unit, as in {spell('every', '1s')}")
        if times.dtype.kind == "M" and not step % pd.Timedelta(days=1):
            times = times.tz_localize(None)  # a day is a day on the wall clock
        zero = pd.Timestamp("1970", tz=times.tz) if times.dtype.kind == "M" else pd.Timedelta(0)
        return (times - zero) // step, lambda slots: pd.Index(slots, name=name) * step + zero
    if isinstance(step, pd.Timedelta):
        unit = _UNIT.search(str(name).lower())
        name, step = name if unit else "time (s)", step / pd.Timedelta(1, unit[1] if unit else "s")
        if not unit and (times.dtype.kind != "f" or np.ptp(times) > 2000 * step * len(times)):
            raise ValueError(f"the times have no known unit; give {spell('every')} as a number")
    exact = times.to_numpy(float) / step  # 0.003 / 0.001 falls just short of 3
    return np.floor(exact + 1e-15 * abs(exact)), lambda i: pd.Index(
        np.round(i * step, 15), name=name
    )


def _as_step(every: Any) -> float | pd.Timedelta:
    step = np.nan
    with suppress(ValueError, TypeError, OverflowError):
        step = float(every) if re.fullmatch(r"[-+.\de]+", str(every)) else pd.Timedelta(every)
    if not step > step * 0:
        raise ValueError(f'every={every!r} must be a step above zero, such as 0.001 or "5ms"')
    return step
