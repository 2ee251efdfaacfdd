"""`read_series`: from paths to evenly sampled tables."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..series.axes import axis_names
from ..series.dtypes import plain
from ..series.keys import refuse_long
from ..series.labelled import known
from ..series.long_tables import long_trials
from ..series.messages import as_list, listing, look_up, spell
from ..series.remarks import holds_text
from ..series.time_axis import chosen_nodes, fill_gaps, find_times, in_order
from ..series.time_column import POSITION, find_time_columns, is_time_name
from .across import melted, times_across
from .archives import read_parquet, read_r, read_survey
from .array_files import read_matlab, read_numpy
from .cells import typed
from .instruments import is_recording, read_netcdf, read_recording
from .options import Options
from .other_files import check_name
from .several import join_files, match_trials
from .table import Table
from .text import read_text
from .workbooks import read_excel

PathLike = str | os.PathLike[str]

_ARRAY_READERS = {".npy": read_numpy, ".npz": read_numpy, ".mat": read_matlab}
_ARRAY_READERS |= dict.fromkeys([".nc", ".nc4", ".cdf"], read_netcdf)
_TABLE_READERS = dict.fromkeys([".xlsx", ".xlsm"], read_excel)
_TABLE_READERS |= dict.fromkeys([".parquet", ".pq"], read_parquet)
_TABLE_READERS |= dict.fromkeys([".dta", ".sav", ".zsav"], read_survey)
_TABLE_READERS |= dict.fromkeys([".rds", ".rda", ".rdata"], read_r)


def read_series(
    path: PathLike | Iterable[PathLike] | pd.DataFrame,
    *,
    columns: Hashable | Iterable[Hashable] | None = None,
    time: Hashable | None = "auto",
    by: Hashable | Iterable[Hashable] | None = None,
    names: Hashable | None = None,
    every: float | str | timedelta | None = None,
    events: bool = False,
    join: bool = False,
    trials: bool = False,
    axes: str | Sequence[str] | None = None,
    variable: str | None = None,
    sheet: str | None = None,
    header: int | bool | None = None,
    skip_rows: int = 0,
    separator: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    missing: str | float | Iterable[str | float] = (),
    categories: Hashable | Iterable[Hashable] = (),
    day_first: bool | None = None,
    timezone: str | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame | list[pd.DataFrame]:
    """Read a recording from a table, an array, an instrument's file or an archive.

    Returns a DataFrame with time as its index and a column for each node, or a list of them
    for repeated trials. Rows are in order of time and evenly spaced. A missing value is NaN and
    a missing stretch is rows of NaN; nothing is filled in. Columns without names are numbered
    from 0. Whatever is ambiguous raises ValueError, naming the option that settles it.

    Args:
        path: A file, or several with `join` or `trials`, or a DataFrame.
        columns: The columns to keep, in this order. By default, all.
        time: The time column; "auto" finds it, and None takes the rows as they stand.
        by: One or more columns that split a long table into trials.
        names: The column that names each row's node.
        every: A regular step for irregular times, such as 0.005 or "1s". Each step holds the mean
            of its rows, or NaN.
        events: Rows are events, to be counted in each step.
        join: Line the files up on their time axis and name each column after its file.
        trials: Read each file as one trial.
        axes: The axes of an array, such as "node,time" or "node,time,trial".
        variable: Which array or table to read, of a file with several.
        sheet: Which sheet of a workbook to read.
        header: The line that holds the names, counted from 1, or False for none.
        skip_rows: How many lines to ignore at the top.
        separator: The character between cells; " " means any white space.
        decimal: The decimal mark, "." or ",".
        thousands: The mark between thousands.
        missing: Further values that mean "missing", such as -999.
        categories: Columns to read as labels, even where these look like numbers.
        day_first: Whether 01/02/2024 is in February (True) or in January (False).
        timezone: The zone of local times, such as "Europe/Berlin".
        encoding: The encoding of text that has no byte-order mark.
    """
    given = {name: value for name, value in locals().items() if name in Options.__match_args__}
    given["columns"] = None if columns is None else as_list(columns)
    given["missing"] = list(map(str, as_list(missing)))
    given["categories"] = as_list(categories)
    given["by"] = [] if by is None else as_list(by)
    options = Options(**given)
    if isinstance(path, pd.DataFrame) or hasattr(path, "to_pandas"):
        return _frames(_oriented(Table(plain(known(path))), options), options, join=False)
    paths = [Path(each).expanduser() for each in as_list(path)]
    _check_files(paths, join, trials)
    recordings = [_read_file(each, options, join) for each in paths]
    if join:
        joined = _settled(join_files(paths, recordings))
        return joined.fillna(0).astype(np.int32) if events else joined
    if not trials:
        return recordings[0]
    parts = [found if isinstance(found, list) else [found] for found in recordings]
    sources = [each for each, frames in zip(paths, parts, strict=True) for _ in frames]
    return match_trials(sources, [frame for frames in parts for frame in frames], events)


def _check_files(paths: list[Path], join: bool, trials: bool) -> None:
    if not paths:
        raise ValueError("no file was given")
    if twice := [str(path) for path, count in Counter(paths).items() if count > 1]:
        raise ValueError(f"{listing(twice)} is given twice; name each file once")
    if (join and trials) or (len(paths) > 1 and not (join or trials)):
        raise ValueError(
            f"how do {listing(map(str, paths))} belong together? Pass either "
            f"{spell('join', True)} if each holds other series over the same time, or "
            f"{spell('trials', True)} if each is a repeated recording of the same series"
        )


def _read_file(path: Path, options: Options, join: bool) -> pd.DataFrame | list[pd.DataFrame]:
    try:
        return _frames(_load(path, options), options, join)
    except OSError as error:
        raise ValueError(f"{path}: cannot read it: {error.strerror or error}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error.__cause__


def _frames(
    loaded: Table | list[Table], options: Options, join: bool
) -> pd.DataFrame | list[pd.DataFrame]:
    """The recording, or its trials. Those to `join` get their gaps later."""
    if isinstance(loaded, Table) and not options.by:
        return _ordered(loaded, options, join)[0]
    if join:
        raise ValueError(f"its trials cannot be joined; use {spell('trials', True)}")
    if isinstance(loaded, list) and options.time == "auto":  # all must keep the same columns
        options = replace(options, time=None)
    return [frame for table in as_list(loaded) for frame in _ordered(table, options, join)]


def _settled(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with its gaps, and an index that keeps its columns from being taken for clocks."""
    if frame.index.name is None and frame.index.dtype.kind == "i" and find_time_columns(frame):
        return fill_gaps(frame).rename_axis(POSITION)
    return fill_gaps(frame)


def _load(path: Path, options: Options) -> Table | list[Table]:
    suffix = path.suffix.lower()
    check_name(path)
    path.stat()  # so that a missing file is not reported as a damaged one
    if is_recording(path):
        return read_recording(path, options)
    if suffix in _ARRAY_READERS:
        return _ARRAY_READERS[suffix](path, options)
    return _oriented(_TABLE_READERS.get(suffix, read_text)(path, options), options)


def _oriented(table: Table, options: Options) -> Table:
    if options.axes is None or axis_names(options.axes) == ["time", "node"]:
        return table
    if axis_names(options.axes) != ["node", "time"]:
        raise ValueError(f"a table's axes are 'time,node' or 'node,time', not {options.axes!r}")
    return table if times_across(table.frame) else _transposed(table)


def _transposed(table: Table) -> Table:
    frame = table.frame
    if holds_text(frame.dtypes.iloc[0]):
        frame = frame.set_index(frame.columns[0]).rename_axis(None)
    return Table(frame.T.reset_index(drop=True), lambda i: f"sample {i + 1}", table.decimal)


def _ordered(table: Table, options: Options, join: bool) -> list[pd.DataFrame]:
    """Each trial's chosen columns, typed and in order of time."""
    table, options = melted(
        replace(table, frame=_without_repeated_names(table.frame, options)), options
    )
    labels = table.frame.columns
    options = replace(
        options, categories=[look_up(name, labels, "column") for name in options.categories]
    )
    if options.time is not None:
        table = _without_empty_rows(table)
    read = partial(typed, table=table, options=options)
    if options.by or options.events or (options.names, options.every) != (None, None):
        return long_trials(table.frame, options, table.place, read)
    times, clocks = find_times(table.frame, options, table.place)
    refuse_long(table.frame, times, options)
    frame = in_order(chosen_nodes(table.frame, clocks, options.columns, read), times, table.place)
    return [frame if join else _settled(frame)]


def _without_repeated_names(frame: pd.DataFrame, options: Options) -> pd.DataFrame:
    """A name may repeat if its columns are neither chosen nor clocks."""
    again = frame.columns.duplicated()
    used = set(map(str, [*(options.columns or frame.columns), options.time]))
    if names := [n for n in frame.columns[again].unique() if str(n) in used or is_time_name(n)]:
        raise ValueError(
            f"several columns are named {listing(names)}; rename them, choose others with "
            f"{spell('columns')}, or name the line that holds the names with {spell('header')}"
        )
    return frame.loc[:, ~again] if again.any() else frame


def _without_empty_rows(table: Table) -> Table:
    """Where a column tells the time, a row with nothing in it is no sample."""
    kept = np.flatnonzero(table.frame.notna().any(axis="columns"))
    if len(kept) == 0:
        raise ValueError("there is no data in it")
    if len(kept) == len(table.frame) or not find_time_columns(table.frame.iloc[kept]):
        return table
    return Table(table.frame.iloc[kept], lambda i: table.place(int(kept[i])), table.decimal)
