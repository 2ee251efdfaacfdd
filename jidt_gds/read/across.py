"""Read a table with a row for each node and its times across the columns, as agencies publish."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from ..series.dates import is_date_or_clock
from ..series.time_axis import noted
from ..series.time_column import holds_times, is_time_name
from .cells import MISSING_NUMBER
from .options import Options
from .table import Table

_YEAR = re.compile(r"[a-z_]{0,4}(1[6-9]\d\d|2[01]\d\d)(\.0| \[.*)?", re.IGNORECASE)
_FEWEST = 8


def times_across(names: Iterable[Hashable]) -> dict[Hashable, str]:
    """The year or date of each name that is one, if many are and they follow some labels."""
    first, *rest = names
    years = {name: year[1] for name in rest if (year := _YEAR.fullmatch(str(name)))}
    times = years or {name: str(name) for name in rest if is_date_or_clock(str(name))}
    is_label = not (_YEAR.fullmatch(str(first)) or is_time_name(first) or first in ("t", "year"))
    return times if is_label and len(times) >= _FEWEST else {}


def melted(table: Table, options: Options) -> tuple[Table, Options]:
    """Such a table as a long one, whose nodes are named by its first column of unique labels."""
    frame = table.frame if table.frame.index.name is None else table.frame.reset_index()
    times = times_across(frame) if frame.size and options.time == "auto" else {}
    labels = frame.drop(columns=list(times))
    if not times or holds_times(labels.iloc[:, 0]):
        return table, options
    is_filled = frame[list(times)].isin([np.nan, *MISSING_NUMBER]).eq(False).any(axis="columns")
    rows, labels = np.flatnonzero(is_filled), labels[is_filled]
    unique = labels.loc[:, labels.nunique() == len(labels)]
    if options.names is None and not options.by and unique.size:
        options = replace(options, names=[*unique.select_dtypes(exclude="number"), *unique][0])
    clock = "year" if max(map(len, times.values())) == 4 else "date"
    long = frame[is_filled].rename(columns=times).melt(list(labels), None, clock, "value")
    long[clock] = long[clock].astype(int if clock == "year" else str)
    if empty := len(frame) - len(rows):
        noted(long, {f"Skipped {empty} row(s) without values.": ""})
    return Table(long, lambda i: table.place(int(rows[i % len(rows)])), table.decimal), options
