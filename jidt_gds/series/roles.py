"""Join a source, a target and conditionals, given apart, into one recording."""

import warnings
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .conversion import as_recording, as_table, left_out_note, trials_of
from .design import mask_on_time_axis
from .labelled import is_labelled
from .recording import Recording
from .time_axis import notes_of, on_time_axis
from .time_column import holds_times, is_time_name


def joined(
    roles: dict[str, Any], discrete: bool, mask: Any = None
) -> tuple[Recording, dict[str, tuple[int, ...]]]:
    """One recording of every series given, and the columns that each role has in it.

    A `mask` goes with the rows of the target.
    """
    given = {role: trials_of(data) for role, data in roles.items()}
    for role, data in roles.items():
        if any(map(is_labelled, data[:1] if isinstance(data, list | tuple) else [data])):
            for name, why in notes_of(map(as_table, given[role])).items():
                warnings.warn(f"{role}: {left_out_note(name, why)}", stacklevel=1)
    lead = "target" if "target" in roles else next(iter(roles))
    n_trials = len(given[lead])
    if n_trials == 1:  # beside one trial, a list means several series
        trials = [[(role, part) for role, parts in given.items() for part in parts]]
    else:
        for role, series in given.items():
            if len(series) != n_trials:
                raise ValueError(f"{role} has {len(series)} trial(s), but target has {n_trials}")
        trials = [[(role, given[role][i]) for role in given] for i in range(n_trials)]
    tables, originals = zip(*(_lined_up(trial, lead) for trial in trials), strict=True)
    parts = {
        role: as_recording([_named(table[role], role) for table in tables], discrete=discrete)
        for role in given
    }
    for note in (note for part in parts.values() for note in part.notes):
        warnings.warn(note, stacklevel=1)
    names = [name for part in parts.values() for name in part.names]
    values = np.hstack([part.values for part in parts.values()])
    columns = {role: tuple(map(names.index, part.names)) for role, part in parts.items()}
    if mask is not None:
        mask = mask_on_time_axis(mask, originals, [table[lead][0] for table in tables])
    return replace(parts[lead], names=names, values=values, mask=mask), columns


def _lined_up(
    trial: list[tuple[str, Any]], lead: str
) -> tuple[dict[str, list[pd.DataFrame]], pd.DataFrame]:
    """Each role's tables on one time axis, and the lead's table as it came.

    An array takes the index of a series as long as it.
    """
    indexes = {
        len(p): as_table(p).index for _, p in trial if isinstance(p, pd.Series | pd.DataFrame)
    }
    tables, originals = defaultdict(list), dict[str, pd.DataFrame]()
    for role, part in trial:
        table = as_table(part)
        if table.shape[1] > len(table):
            raise ValueError(f"{role} has more columns than rows; time must run down the rows")
        if len(table) in indexes and not isinstance(part, pd.Series | pd.DataFrame | dict):
            table = table.set_axis(indexes[len(table)])
        originals.setdefault(role, table)
        tables[role].append(timed := on_time_axis(table))
        notes = notes_of([timed])
        for name in table.columns.difference(timed.columns, sort=False):
            if not (is_time_name(name) or holds_times(table[name])):
                warnings.warn(f"{role}: {left_out_note(name, notes[str(name)])}", stacklevel=1)
    for role, parts in tables.items():
        for part in parts:
            _check_times(role, part.index, tables[lead][0].index)
    return tables, originals[lead]


def _check_times(role: str, times: pd.Index, target: pd.Index) -> None:
    if len(times) != len(target):
        raise ValueError(
            f"{role} has {len(times)} rows, but target has {len(target)}; time must run down "
            "the rows of both, equally far"
        )
    if times.dtype.kind == target.dtype.kind == "f" and len(times) > 1:
        same = np.abs(times - target).max() < np.diff(target).min() / 2
    else:
        same = times.equals(target) or (times == target).all()
    if not same:
        raise ValueError(
            f"{role} covers the times {times[0]} to {times[-1]}, but target {target[0]} to "
            f"{target[-1]}; line them up first, or pass arrays to pair the rows as they stand"
        )


def _named(parts: list[pd.DataFrame], role: str) -> pd.DataFrame:
    table = parts[0]
    if len(parts) > 1:
        table = pd.concat([p.set_axis(table.index) for p in parts], axis=1, ignore_index=True)
    names = [role] if table.shape[1] == 1 else [f"{role}[{name}]" for name in table.columns]
    named = table.set_axis(pd.Index(names, dtype=object), axis=1)
    named.attrs = {}  # what was left out before the user chose these columns is no news
    return named
