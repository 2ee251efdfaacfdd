"""Find the columns that tell the time, and turn them into an index."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from .dates import is_date_or_clock, parse_times, past_midnight
from .messages import NO_TIME, Place, look_up, spell
from .remarks import holds_text
from .sampling import UnevenError, count_spans

_UNIT = r"([ _.]?(s|ms|us|ns|secs?|seconds|mins?|minutes|h|hours|days|utc)| ?[(\[/].*)?"
_TIME_NAME = re.compile(
    r"(time|time[ _]?stamp|date|date[ _]?time|elapsed[ _]time|zeit|datum|temps|tiempo|fecha"
    rf"|время|дата|时间|時間|日期|日付){_UNIT}"
)
# These may as well name a measurement (T, a stock index), so the values must agree.
_COUNTER_NAME = re.compile(
    r"(t|n|i|id|no\.?|nr\.?|#|index|idx|row|record|sample|step|time[ _]?(step|point)|frame|tick"
    rf"|beep|prompt|epoch|year|month|week|day|hour|minute|second|sec|ms|unnamed: 0)"
    rf"([ _]?(number|no|id|index))?{_UNIT}"
)
_CALENDAR_PARTS = ("year", "month", "day", "hour", "minute", "second")
_HEAD = 30
_SHORTEST_RAMP = 8

POSITION = "position"
"""The name of an index that counts rows which are to be taken as they stand."""
TELLS_TIME = "tells the time, and is no node."
_DOUBTFUL = (
    "was taken for a clock or row counter, and is no node. If it is a measurement, put the time "
    f"in the index, pass an array, or read the file with {NO_TIME}."
)


@dataclass(frozen=True)
class TimeOptions:
    """The options of `read_series` that bear on the time axis."""

    columns: Sequence[Hashable] | None = None
    time: Hashable | None = "auto"
    day_first: bool | None = None
    timezone: str | None = None
    by: Sequence[Hashable] = ()
    names: Hashable | None = None
    every: float | str | timedelta | None = None
    events: bool = False


def is_time_name(name: Hashable) -> bool:
    return _TIME_NAME.fullmatch(str(name).strip().lower()) is not None


def find_time_columns(frame: pd.DataFrame) -> list[Hashable]:
    """Every date, time and row-number column, the most telling first."""
    dated, named, counters, ramps = [], [], [], []
    for name, column in frame.items():
        if holds_times(column):
            dated.append(name)
        elif is_time_name(name):
            named.append(name)
        elif column.dtype.kind not in "iuf":
            continue
        elif may_count(name, frame.columns) and _counts(column):
            counters.append(name)
        elif _is_ramp(column):
            ramps.append(name)
    parts = [] if dated else list(calendar_parts(frame).values())
    found = dated + parts + named + counters
    if len(found) + len(ramps) < frame.shape[1]:  # ramps alone are made-up data, not clocks
        found += ramps
    return list(dict.fromkeys(found))


def may_count(name: Hashable, names: Sequence[Hashable]) -> bool:
    left_unnamed = name == 0 and isinstance(names[-1], str)  # as pandas and R write row numbers
    return left_unnamed or _COUNTER_NAME.fullmatch(str(name).strip().lower()) is not None


def take_time(
    frame: pd.DataFrame, options: TimeOptions, place: Place
) -> tuple[pd.Index | None, dict[Hashable, str]]:
    """The time of each row, if a column gives it, and a note on each column that is no node."""
    if options.time is None or frame.index.name == POSITION:
        return None, {}
    if options.time == "auto" and _index_tells_time(frame):
        return None, {name: TELLS_TIME for name, column in frame.items() if holds_times(column)}
    found = find_time_columns(frame)
    if options.time != "auto":
        used = [look_up(options.time, frame.columns, "column")]
        times = read_times(frame[used[0]], options, place)
    elif found:
        times, used = _combine(frame, found, options, place)
    else:
        return None, {}
    if options.timezone is not None and times.dtype.kind == "M":
        times = _in_zone(times, options.timezone)
    notes = {}
    for name in dict.fromkeys(used + found):
        is_dated = holds_times(frame[name])
        is_sure = is_dated or is_time_name(name)
        if name in used:
            is_sure = is_sure or options.time != "auto" or may_count(name, frame.columns)
        elif str(name) in map(str, options.columns or ()) or not (is_dated or _counts(frame[name])):
            continue
        notes[name] = TELLS_TIME if is_sure else _DOUBTFUL
    label = next((name for name in used if isinstance(name, str)), str(used[0]))
    return pd.Index(times, name=label), notes


def _index_tells_time(frame: pd.DataFrame) -> bool:
    """An index of numbers that is not named for time gives way to a column that surely is."""
    index = frame.index
    if holds_times(pd.Series(index[:_HEAD])):
        return True
    if index.dtype.kind != "f" and (index.dtype.kind not in "iu" or index.name is None):
        return False
    return is_time_name(index.name) or not any(
        holds_times(column) or (is_time_name(name) and _counts(column))
        for name, column in frame.items()
    )


def holds_times(column: pd.Series) -> bool:
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    if not holds_text(column.dtype):
        return False
    head = column.iloc[:_HEAD]
    return 2 * sum(is_date_or_clock(str(cell).strip()) for cell in head) > len(head)


def read_times(column: pd.Series, options: TimeOptions, place: Place) -> pd.Series:
    """A column as dates, durations or numbers, with a time in every row."""
    times = column
    if holds_text(column.dtype):
        codes, distinct = column.factorize(use_na_sentinel=False)  # long tables repeat them
        text = pd.Series(distinct, name=column.name)
        times = parse_times(text, options.day_first) if holds_times(column) else _as_numbers(text)
        times = times.take(codes).set_axis(column.index)
    elif column.dtype.kind in "iu":
        times = _compact_dates(column)
    unread = times.isna() | (np.isinf(times) if times.dtype.kind == "f" else False)
    if unread.any():
        at = int(unread.argmax())
        cell = column.iloc[at]
        fault = "the time is missing" if pd.isna(cell) else f"cannot read {str(cell)!r} as a time"
        raise ValueError(
            f"{place(at)}, column {column.name!r}: {fault}; correct or remove the row, name "
            f"another column with {spell('time')}, or pass {NO_TIME}"
        )
    return times


def _as_numbers(text: pd.Series) -> pd.Series:
    return pd.to_numeric(text.astype(str).str.replace(",", "."), errors="coerce")


def _combine(
    frame: pd.DataFrame, found: list[Hashable], options: TimeOptions, place: Place
) -> tuple[pd.Series, list[Hashable]]:
    """The first time column, completed by those that hold its other parts."""
    parts = calendar_parts(frame)
    if found[0] in parts.values():
        fields = {part: read_times(frame[name], options, place) for part, name in parts.items()}
        fields |= {"month": 3 * fields.pop("quarter") - 2} if "quarter" in fields else {}
        dates = pd.to_datetime(pd.DataFrame({"day": 1} | fields), errors="coerce")
        return read_times(dates.rename(found[0]), options, place), list(parts.values())
    first = read_times(frame[found[0]], options, place)
    for name in found[1:2]:
        if holds_times(frame[name]) or is_time_name(name):
            with suppress(ValueError):
                second = read_times(frame[name], options, place)
                for date, clock in ((first, second), (second, first)):
                    if date.dtype.kind == "M" and clock.dtype.kind == "m" and _is_midnight(date):
                        return date + clock, found[:2]
    return past_midnight(first) if first.dtype.kind == "m" else first, found[:1]


def _is_midnight(dates: pd.Series) -> bool:
    return bool((dates == dates.dt.normalize()).all())


def calendar_parts(frame: pd.DataFrame) -> dict[str, Hashable]:
    """Columns for the year and the quarter or month, and for as many finer parts as follow."""
    names = {str(name).strip().lower(): name for name in frame.columns}
    parts = {}
    for part in _CALENDAR_PARTS if "month" in names else ("year", "quarter"):
        if part not in names or frame[names[part]].dtype.kind not in "iuf":
            break
        parts[part] = names[part]
    return parts if len(parts) > 1 else {}


def _compact_dates(column: pd.Series) -> pd.Series:
    """Whole numbers such as 20240131 or 202401 as dates; any others as they are."""
    for form, scale in (
        ("%Y%m", 100),
        ("%Y%m%d", 10**4),
        ("%Y%m%d%H", 10**6),
        ("%Y%m%d%H%M", 10**8),
    ):
        if column.between(1700 * scale, 2200 * scale).all():
            with suppress(ValueError):
                return pd.to_datetime(column.astype(str), format=form)
    return column


def _in_zone(times: pd.Series, zone: str) -> pd.Series:
    try:
        if times.dt.tz is not None:
            return times.dt.tz_convert(zone)
        return times.dt.tz_localize(zone, ambiguous="infer")
    except KeyError as error:
        raise ValueError(
            f"timezone={zone!r} is unknown; use a name like 'Europe/Berlin'"
        ) from error
    except ValueError as error:
        raise ValueError(f"the times do not fit timezone={zone!r}: {error}") from error


def _counts(column: pd.Series) -> bool:
    """Whether numbers run one way nearly throughout, or are the shuffled ticks of a clock."""
    if column.dtype.kind not in "iuf":
        return False
    values = column.dropna().to_numpy(dtype=float)
    steps = np.diff(values)
    if len(steps) == 0:
        return False
    stairs = steps.min() == 0 < steps.max()
    one_way = stairs or np.mean(steps > 0) >= 0.9 or np.mean(steps < 0) >= 0.9
    return bool(one_way and column.name != "T") or is_even(np.diff(np.sort(values)))


def _is_ramp(column: pd.Series) -> bool:
    """Whether numbers rise evenly, as only a clock or a row counter does."""
    head = np.diff(column.iloc[:_HEAD].to_numpy(dtype=float, na_value=np.nan))
    if len(column) < _SHORTEST_RAMP or not (head > 0).all():
        return False
    steps = np.diff(column.to_numpy(dtype=float, na_value=np.nan))
    return is_even(steps) and _is_straight(steps)


def is_even(steps: np.ndarray) -> bool:
    if not (np.isfinite(steps).all() and (steps > 0).all()):
        return False
    try:
        return bool(np.mean(count_spans(steps) == 1) >= 0.8)
    except UnevenError:
        return False


def _is_straight(steps: np.ndarray) -> bool:
    """A steady trend with a little noise is a measurement; a clock's steps take two sizes."""
    relative = steps / np.median(steps)
    return len(np.unique(relative[relative < 1.4].round(4))) <= 2
