"""Order a table by time and give each missing sample a row."""

import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from .dtypes import plain
from .keys import refuse_long
from .messages import NO_TIME, Place, listing, look_up, row_number, spell
from .remarks import holds_text
from .sampling import Sampling, UnevenError, find_sampling
from .time_column import POSITION, TimeOptions, holds_times, read_times, take_time

_CELLS_FILLED_FREELY = 10_000_000
_CELLS_FILLED_AT_MOST = 50_000_000
_SHORTENED_GAP = 10_000
_UNLIKE_STEPS = 1.01
_ROUND_STEPS = [float(f"{digit}e{power}") for power in range(-9, 18) for digit in (1, 2, 5)]
_FILLED = "jidt_gds_filled"
"""The key in `attrs` for a checksum of the times, once their gaps are filled. Made-up times
beside rounded ones, or a shortened gap, would not pass for even a second time."""
LEFT_OUT = "jidt_gds_left_out"
"""The key in a table's `attrs` for the columns left out of it: each name, and the reason.
Any other note stands in place of a name, without a reason."""


def on_time_axis(frame: pd.DataFrame) -> pd.DataFrame:
    """The table evenly sampled: time as its index, in order, with NaN rows for gaps.

    Time comes from the index or from a date, time or row-number column. Uneven sampling and
    repeated times raise ValueError. The argument is never changed.
    """
    if isinstance(frame.index, pd.MultiIndex):
        raise ValueError(
            "the data has a MultiIndex; name the levels that part its trials with by=, or give "
            "each node a column (DataFrame.unstack)"
        )
    frame = plain(frame)
    if len(frame) < 2 or not frame.columns.is_unique:
        return frame
    times, notes = _own_times(frame)
    if isinstance(times, pd.RangeIndex) and times.equals(frame.index) and not notes:
        return frame
    return fill_gaps(in_order(noted(frame.drop(columns=list(notes)), notes), times, row_number))


def original_rows(frame: pd.DataFrame, timed: pd.DataFrame) -> Ints:
    """For each row of `timed`, which is `on_time_axis(frame)`, its place in `frame`, or -1."""
    if timed is frame:
        return np.arange(len(frame))
    return np.asarray(_own_times(frame)[0].get_indexer(timed.index))


def check_rates(trials: Sequence[pd.DataFrame]) -> None:
    """Refuse trials with unlike sampling steps, in which one lag would mean unlike times."""
    steps: dict[bool, dict[int, pd.Index]] = {False: {}, True: {}}  # of numbers, and of times
    for number, times in enumerate(trial.index for trial in trials):
        times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
        if times.dtype.kind in "mMf" or times.name not in (None, POSITION):
            steps[times.dtype.kind in "mM"][number] = times[1:] - times[:-1]
    for own in filter(None, steps.values()):
        slow, fast = max(own, key=lambda i: own[i].min()), min(own, key=lambda i: own[i].max())
        if (long := own[slow].min()) / (short := own[fast].max()) > _UNLIKE_STEPS:
            form = "" if isinstance(long, pd.Timedelta) else "g"
            raise ValueError(
                f"trial {slow} has a sample every {long:{form}}, but trial {fast} every "
                f"{short:{form}}; resample them to one rate, or pass arrays to pool their rows"
            )


def _own_times(frame: pd.DataFrame) -> tuple[pd.Index, dict[Hashable, str]]:
    is_array = isinstance(frame.columns, pd.RangeIndex) and not any(map(holds_text, frame.dtypes))
    options = TimeOptions(time=None if is_array else "auto")
    times, notes = find_times(frame, options, row_number)
    refuse_long(frame, times, options)
    return times, notes


def noted(frame: pd.DataFrame, notes: Mapping[Any, str]) -> pd.DataFrame:
    """Add to the table's notes on the columns that were left out of it."""
    if notes:
        frame.attrs[LEFT_OUT] = notes_of([frame]) | {str(name): notes[name] for name in notes}
    return frame


def notes_of(frames: Iterable[pd.DataFrame]) -> dict[Hashable, str]:
    return {name: why for frame in frames for name, why in frame.attrs.get(LEFT_OUT, {}).items()}


def find_times(
    frame: pd.DataFrame, options: TimeOptions, place: Place
) -> tuple[pd.Index, dict[Hashable, str]]:
    """The time of each row, from a column or else the index, and the columns that tell time."""
    times, notes = take_time(frame, options, place)
    return _times_in_index(frame.index, options, place) if times is None else times, notes


def chosen_nodes(
    frame: pd.DataFrame,
    clocks: Mapping[Hashable, str],
    columns: Sequence[Hashable] | None,
    typed: Callable[[pd.Series], pd.Series],
    needed: bool = True,
) -> pd.DataFrame:
    """The `columns`, or all, as they are `typed`. Clocks among them are left out, with a note."""
    chosen = [look_up(name, frame, "column") for name in columns] if columns else frame.columns
    frame = frame.reset_index(drop=True)
    nodes = {name: typed(frame[name]) for name in chosen if name not in clocks}
    if needed and not nodes:
        raise ValueError(
            f"it has no column to read besides the time axis {listing(clocks)}; if that is a "
            f"measurement, pass {NO_TIME}, and if it lists events, {spell('events', True)}"
        )
    notes = {name: why for name, why in clocks.items() if name in chosen}
    return noted(pd.DataFrame(nodes, frame.index), notes | notes_of([frame]))


def in_order(frame: pd.DataFrame, times: pd.Index, place: Place) -> pd.DataFrame:
    """The table indexed and sorted by the times of its rows. Gaps are not filled yet."""
    timed = frame.set_axis(times)
    if times.is_monotonic_increasing and times.is_unique:
        return timed
    refuse_repeats(times, place, times.factorize()[0])
    return timed.sort_index()


def refuse_repeats(times: pd.Index, place: Place, cells: Ints) -> None:
    """Refuse rows that claim the same one of some numbered cells."""
    if (counts := np.bincount(cells)).max() > 1:
        first, again = np.flatnonzero(cells == cells[np.argmax(counts[cells] > 1)])[:2].tolist()
        raise ValueError(
            f"{_describe(times)} repeats {times[again]}, at {place(first)} and {place(again)}; "
            f"keep one row for each time, part trials with {spell('by')} or nodes with "
            f"{spell('names')}, or average the rows with {spell('every')}. If the clocks went "
            f"back, name the zone with {spell('timezone')}. {_to_ignore(times)}"
        )


def usual_step(times: pd.Index, share: float = 1) -> float | str:
    """A round step, near some share of the median time from one to the next."""
    step = share * pd.Series(times.unique().sort_values()).diff().median()
    if is_timed := isinstance(step, pd.Timedelta):
        unit = next((u for u in ("D", "h", "min", "s", "ms") if step > pd.Timedelta(0.5, u)), "us")
        step /= pd.Timedelta(1, unit)
    size = min((s for s in _ROUND_STEPS if s >= 0.8 * step), default=1)
    return f"{size:g}{unit}" if is_timed else size


def fill_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    """A table that is in order of time, with a row of NaN for each missing sample."""
    is_filled = _FILLED in frame.attrs and frame.attrs[_FILLED] == _checksum(frame.index)
    if is_filled or len(frame) < 2 or isinstance(frame.index, pd.RangeIndex):
        return frame
    frame, sampling = _sampled(frame)
    added = _rows_to_add(sampling.spans - 1, frame)
    if added.any():
        before = np.repeat(np.arange(len(added)), added)
        count = np.arange(1, len(before) + 1) - np.repeat(np.cumsum(added) - added, added)
        times = frame.index.append(sampling.later(before, count)).sort_values()
        flags = {name: float for name, kind in frame.dtypes.items() if kind.kind == "b"}
        frame = frame.astype(flags).reindex(times.rename(frame.index.name))
        frame.attrs[_FILLED] = _checksum(frame.index)
    return frame


def _times_in_index(index: pd.Index, options: TimeOptions, place: Place) -> pd.Index:
    if isinstance(index, pd.RangeIndex) and index.step > 0:
        return index
    column = pd.Series(index, name="index" if index.name is None else index.name)
    if index.dtype.kind not in "iuf" and not holds_times(column):
        return pd.RangeIndex(len(index))
    if index.dtype.kind not in "iu" or index.name is not None:
        return pd.Index(read_times(column, options, place)).rename(index.name)
    if index.is_unique and index.is_monotonic_decreasing:  # the rows were reversed on purpose
        return index[0] - index
    if index.is_unique and not index.is_monotonic_increasing:
        raise ValueError(
            "the index numbers the rows in another order than they stand; use sort_index() if "
            "it tells the time, or reset_index(drop=True) if the rows are in order of time"
        )
    return index


def _sampled(frame: pd.DataFrame) -> tuple[pd.DataFrame, Sampling]:
    times = frame.index
    counts_rows = times.dtype.kind in "iu" and times.name is None
    try:
        return frame, find_sampling(times, counts_rows=counts_rows)
    except UnevenError as error:
        filled = frame.dropna(how="all")
        if 1 < len(filled) < len(frame):  # the times of empty rows need not fit
            return _sampled(filled)
        steps = pd.Series(times[1:] - times[:-1])
        before, after = times[error.position], times[error.position + 1]
        every = spell("every", usual_step(times[frame.iloc[:, frame.count().argmin()].notna()]))
        raise ValueError(
            f"{_describe(times)} is unevenly sampled: it steps from {before} to {after}, but "
            f"its median step is {steps.median()}. Put the rows on a grid, by reading them with "
            f"{every}, and {spell('events', True)} if they are to be counted; or name an even "
            f"column with {spell('time')}. {_to_ignore(times)}"
        ) from None


def _rows_to_add(missing: Ints, frame: pd.DataFrame) -> Ints:
    """The length of each gap, shortened if writing them all out would take too much memory."""
    width = frame.shape[1] + 1
    if missing.sum(dtype=float) * width <= _CELLS_FILLED_FREELY:
        return missing
    shortened = np.minimum(missing, _SHORTENED_GAP)
    if shortened.sum() * width > _CELLS_FILLED_AT_MOST:
        raise ValueError(
            f"{_describe(frame.index)} has {np.count_nonzero(missing)} gaps, too long to hold in "
            f"memory; split the recording at its gaps and pass the parts as trials"
        )
    return shortened


def _checksum(times: pd.Index) -> int:
    return zlib.crc32(pd.util.hash_pandas_object(times).to_numpy().tobytes())


def _describe(times: pd.Index) -> str:
    return "the index" if times.name is None else f"the time axis {times.name!r}"


def _to_ignore(times: pd.Index) -> str:
    if times.name is None:
        return "To take the rows as they stand, use reset_index(drop=True)"
    return f"To take the rows as they stand, drop that column, or read the file with {NO_TIME}"
