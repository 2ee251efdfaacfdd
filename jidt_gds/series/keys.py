"""Find the columns that tell a long table's rows apart: its trials, nodes and times."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd

from ..arrays import Ints
from .messages import NO_TIME, spell
from .sampling import UnevenError, find_sampling
from .time_column import (
    POSITION,
    TimeOptions,
    calendar_parts,
    holds_times,
    is_even,
    is_time_name,
    may_count,
)

_ID = r"[ _.]?(id|no|nr|number|name|code)?"
_TRIAL = re.compile(rf"(?i)(id|subj(ect)?|participant|person|patient|trial|session|country){_ID}")
_NODE = re.compile(
    r"(?i)(name|variable|series|indicator|metric|parameter|tag|channel|sensor|device|sym(bol)?"
    rf"|ticker|stock|asset|instrument|unit|neuron){_ID}"
)
_CALENDAR = re.compile("(?i)year|quarter|month|week|weekday|day|doy|date|time|hour|minute|second")
_SAMPLE = 30_000
_FEWEST_TIES = 20
"""Where chance would tie this many pairs of rows, it ties none once in 500 million tables."""


def clocks_within(frame: pd.DataFrame, group: Ints) -> list[Hashable]:
    """The columns of even steps that recur in other groups of rows, but not within one."""
    rows = _sample(len(frame))
    return [
        name
        for name, column in frame.iloc[rows].select_dtypes("number").items()
        if _tell_apart([_codes(group[rows]), _codes(column)], _FEWEST_TIES / 2)
        and is_even(np.diff(np.sort(frame[name].dropna().unique())))
    ]


def refuse_long(
    frame: pd.DataFrame, times: pd.Index, options: TimeOptions, given: Sequence[Hashable] = ()
) -> None:
    """Refuse a table that holds trials or nodes below each other, beyond those that are `given`."""
    is_sure = options.time != "auto" or times.dtype.kind in "mM" or is_time_name(times.name)
    if options.time is None or frame.index.name == POSITION or len(frame) < 2:
        return
    if is_sure and not options.every and times.is_unique:
        with suppress(UnevenError):
            find_sampling(times.sort_values()[:1000])
            return  # one even clock runs through all rows
    table = frame.iloc[_sample(len(frame))].dropna(axis="columns")
    keys, clock = _keys(table)
    keys = keys or [name for name in table if name in given or _stacks(table[name], is_sure)]
    keys = [name for name in keys if name not in calendar_parts(table).values()]
    if set(keys) <= set(given) or all(_CALENDAR.fullmatch(str(name)) for name in [*keys, clock]):
        return
    values = frame.drop(columns=[*keys, clock, times.name, 0], errors="ignore")
    names = [name for name in keys if name == options.names or _NODE.fullmatch(str(name))][:1]
    if not names and values.select_dtypes("number").shape[1] < 2:
        names = [min(keys, key=lambda name: table[name].nunique())]
    by = [name for name in keys if name not in names]
    advice = [spell("by", by)] * bool(by) + [spell("names", name) for name in names]
    raise ValueError(
        f"the table is long: read it with {' and '.join(advice)}. A column for by= names trials, "
        f"and one for names= nodes. If it is one recording as it stands, read it with {NO_TIME}"
    )


def _stacks(column: pd.Series, in_any_order: bool) -> bool:
    """Whether a column is named for trials or nodes, and has a stretch of rows for each."""
    codes = _codes(column)
    is_stacked = in_any_order or np.count_nonzero(np.diff(codes)) == codes.max()
    return bool(_labels_rows(column.name) and is_stacked and 0 < codes.max() < len(codes) / 3)


def _keys(table: pd.DataFrame) -> tuple[list[Hashable], Hashable]:
    """The fewest columns that tell the rows apart together with a clock, and that clock."""
    codes = {name: _codes(column) for name, column in table.items()}
    unevenness = {name: _ties(each) * (each.max() + 1) for name, each in codes.items()}
    evenest = sorted(filter(unevenness.get, codes), key=unevenness.__getitem__)[:8]
    for size in (2, 3, 4):
        for keys in combinations([name for name in table if name in evenest], size):
            if _tell_apart([codes[name] for name in keys]):
                clock = max(reversed(keys), key=lambda name: _like_a_clock(table[name]))
                if _like_a_clock(table[clock]):
                    return [name for name in keys if name != clock], clock
    return [], None


def _like_a_clock(column: pd.Series) -> int:
    """2 for times and what is named like them, 1 for other numbers, and 0 for labels."""
    name, is_numeric = str(column.name), column.dtype.kind in "iuf"
    is_named = is_time_name(name) or (is_numeric and may_count(name, [0]))
    return 0 if _labels_rows(name) else 2 if is_named or holds_times(column) else int(is_numeric)


def _labels_rows(name: Hashable) -> bool:
    return bool(_TRIAL.fullmatch(str(name)) or _NODE.fullmatch(str(name)))


def _tell_apart(codes: list[Ints], fewest: float = _FEWEST_TIES) -> bool:
    """Whether hardly two rows agree in all these columns, though by chance many would."""
    n_rows, sizes = len(codes[0]), [each.max() + 1 for each in codes]
    pairs = max(n_rows * (n_rows - 1) / 2, 1)
    by_chance = pairs * np.prod([_ties(each) / pairs for each in codes])
    is_telling = fewest <= by_chance <= 10 * n_rows
    return bool(is_telling and _ties(_codes(np.ravel_multi_index(codes, sizes))) < by_chance / 20)


def _ties(codes: Ints) -> float:
    counts = np.bincount(codes)
    return float(counts @ (counts - 1) / 2)


def _codes(values: pd.Series | Ints) -> Ints:
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])


def _sample(n_rows: int) -> Ints:
    return np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, _SAMPLE), replace=False))
