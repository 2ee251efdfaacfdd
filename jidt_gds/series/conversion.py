"""Check the user's data once, and hold them in the one form that every later step takes."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from .axes import as_trials, axis_names
from .design import columns_by_node, mask_on_time_axis, trial_labels
from .dtypes import plain
from .labelled import is_labelled, known, labelled_trials
from .recording import Recording, z_scores
from .remarks import too_many_symbols, why_no_node
from .time_axis import check_rates, notes_of, on_time_axis
from .time_column import TELLS_TIME, holds_times, is_time_name

MAX_NODES = 1_000


def trials_of(data: Any, axes: str | Sequence[str] | None = None) -> list[Any]:
    """The array or table of each trial, with time down its rows."""
    if is_labelled(data):
        return labelled_trials(data, axes)
    data, first = known(data), None
    if isinstance(data, list | tuple) and data and not pd.api.types.is_scalar(data[0]):
        data = list(map(known, data))
        if any(map(is_labelled, data)):
            return [trial for part in data for trial in trials_of(part, axes)]
        first = data[0]
    if axes is None:
        return (
            list(data) if isinstance(first, np.ndarray | pd.Series) or _is_table(first) else [data]
        )
    names = axis_names(axes)
    if isinstance(data, pd.DataFrame) and set(names) == {"time", "node"}:
        return [data if names[0] == "time" else data.T]
    if _is_table(first) and "trial" not in names[1:]:
        within = [name for name in names if name != "trial"]
        return [trial for each in data for trial in trials_of(each, within)]
    return as_trials(data, axes)


def _is_table(item: Any) -> bool:
    if isinstance(item, dict):  # of series, not the values of one row
        return any(map(_shape, item.values()))
    return len(_shape(item)) == 2


def _shape(data: Any) -> tuple[int, ...]:
    try:
        return np.shape(data)
    except ValueError:
        raise ValueError(
            "the rows of the data differ in length; give trials as a list of arrays or DataFrames"
        ) from None


def as_table(data: Any) -> pd.DataFrame:
    """One trial as a DataFrame of plain types. A lone series is a node, whatever its name."""
    return plain(_framed(data))


def _framed(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.Series):
        return data.to_frame().set_axis(pd.RangeIndex(1), axis="columns")
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, dict):
        series = {name: _entry(each) for name, each in data.items()}
        try:
            return pd.DataFrame(series)
        except ValueError as error:
            raise ValueError(
                f"a dict must map names to series of one length ({error}); give trials as a list"
            ) from None
    shape = _shape(data)
    if len(shape) == 3:
        raise ValueError(
            f"the data have shape {shape}; name the axes of an array of trials, "
            'as in axes="trial,time,node"'
        )
    if len(shape) not in (1, 2):
        raise ValueError(f"the data must be an array with time down its rows, not of shape {shape}")
    return pd.DataFrame(data if isinstance(data, np.ndarray | Sequence) else np.asarray(data))


def _entry(series: Any) -> Any:
    """A value of a dict, with its times if it has any."""
    if not is_labelled(series):
        return series if pd.api.types.is_scalar(series) else known(series)
    return pd.concat(labelled_trials(series, None), axis=1, sort=False).squeeze("columns")


def as_network(
    data: Any,
    *,
    discrete: bool,
    axes: str | None = None,
    mask: Any = None,
    groups: Any = None,
    nodes: Any = None,
) -> Recording:
    """A recording of two or more different systems."""
    parts = trials_of(data, axes)
    if len(parts) > 1 and len(_shape(parts[0])) == 1:
        raise ValueError(
            f"the data are a list of {len(parts)} single series, but a list holds trials; if each "
            "is a node use np.column_stack(data), and if each is a row np.array(data)"
        )
    tables = [as_table(part) for part in parts] or [pd.DataFrame()]
    _check_size(tables, axes_known=axes is not None)
    trials = [on_time_axis(table) for table in tables]
    if trials[0].shape[1] < 2:
        notes = "".join(f". {left_out_note(*note)[:-1]}" for note in notes_of(trials).items())
        raise ValueError(f"a network needs two or more columns, one for each system{notes}")
    recording = as_recording(trials, discrete=discrete, least=2)
    _refuse_copies(recording)
    return replace(
        recording,
        mask=None if mask is None else mask_on_time_axis(mask, tables, trials),
        groups=None if groups is None else trial_labels(groups, len(trials), "groups")[0],
        nodes=None if nodes is None else columns_by_node(nodes, recording.names),
    )


def _check_size(trials: list[pd.DataFrame], axes_known: bool) -> None:
    longest = max(trials, key=len)
    n_samples, n_nodes = longest.shape
    if n_nodes > sum(map(len, trials)) or (not axes_known and _seems_transposed(longest)):
        raise ValueError(
            f"the data have {n_samples} rows and {n_nodes} columns, but time must run down the "
            'rows; transpose them (data.T, or axes="node,time"), or give more rows. Many short '
            'trials are taken as they stand with axes="time,node"'
        )
    if n_nodes > MAX_NODES:
        raise ValueError(
            f"the data have {n_nodes:,} columns, over the limit of {MAX_NODES:,}, since every "
            "pair is tested; choose some of them, or average similar ones"
        )


def _seems_transposed(trial: pd.DataFrame) -> bool:
    """Whether a wide trial without names is far too wide, or smoother across than down."""
    n_samples, n_nodes = trial.shape
    if n_nodes < 100 or n_nodes <= n_samples or trial.columns.inferred_type != "integer":
        return False
    values = trial.select_dtypes("number").astype(float)
    down, across = (values.diff(axis=axis).abs().mean(axis=None) for axis in (0, 1))
    return bool(n_nodes > 10 * n_samples or across < 0.9 * down)


def as_recording(trials: list[pd.DataFrame], *, discrete: bool, least: int = 1) -> Recording:
    """Join trials. Columns of words are left out if `least` others remain, and else refused."""
    columns = trials[0].columns
    if columns.to_flat_index().hasnans:
        raise ValueError(f"one of the columns {columns.tolist()} has no name; give it one")
    if columns.has_duplicates:
        name = columns[columns.duplicated()][0]
        raise ValueError(f"two columns are called {name!r}; rename or drop one")
    for number, trial in enumerate(trials):
        if number and (trial.shape[1] != len(columns) or set(trial.columns) != set(columns)):
            raise ValueError(
                f"trial {number} has the columns {list(trial.columns)}, but the first has "
                f"{list(columns)}; every trial needs the same ones"
            )
        if len(trial) < 2:
            raise ValueError(
                f"too few rows in trial {number}: {len(trial)}; time must run down the rows"
            )
    check_rates(trials)
    table = pd.concat(trials) if len(trials) > 1 else trials[0]
    words = {name: why for name in columns.tolist() if (why := why_no_node(table[name], discrete))}
    if len(columns) - len(words) < least:
        words = {}
    names = [name for name in columns.tolist() if name not in words]
    values = [_column(name, table[name], discrete) for name in names]
    trial_of_row = np.repeat(np.arange(len(trials)), [len(trial) for trial in trials])
    earlier = {name: why for name, why in notes_of(trials).items() if name not in columns}
    notes = [left_out_note(*note) for note in (earlier | words).items()]
    return Recording(names, np.array(values).T, trial_of_row, table.index, notes)


def left_out_note(name: Hashable, why: str) -> str:
    return f"Column {name!r} {why}" if why else str(name)


def warn_of_left_out(recording: Recording) -> None:
    """For a function whose result has no notes. That dates are no node is no news."""
    is_dated = is_time_name(recording.index.name) or holds_times(pd.Series(recording.index))
    for note in recording.notes:
        if not (is_dated and note.endswith(TELLS_TIME)):
            warnings.warn(note, stacklevel=3)


def _column(name: Hashable, column: pd.Series, discrete: bool) -> Floats:
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype.kind in "biuf":
        # R's NA is a signalling NaN, which NumPy's nanmax and the like do not skip.
        values = np.where(column.isna(), np.nan, column).astype(np.float64)
    elif discrete or column.isna().all():
        values = np.where(column.isna(), np.nan, pd.factorize(column, sort=True)[0])
    else:
        raise ValueError(
            f"column {name!r} is not numeric (it holds {column.dropna().tolist()[0]!r}, as "
            f"{column.dtype}); convert it, leave it out, or use "
            'estimator="discrete" if it holds categories'
        )
    if np.isnan(values).all():
        raise ValueError(f"column {name!r} is empty; leave it out")
    if np.isinf(values).any():
        raise ValueError(
            f"column {name!r} is infinite at row {np.isinf(values).argmax()}; "
            "make such values NaN to treat them as gaps"
        )
    if np.nanmin(values) == np.nanmax(values):
        raise ValueError(f"column {name!r} is constant and carries no information; leave it out")
    return _symbols(name, values) if discrete else values


def _symbols(name: Hashable, values: Floats) -> Floats:
    codes, symbols = pd.factorize(values, sort=True)
    if too_many_symbols(len(symbols), len(values)):
        raise ValueError(
            f"column {name!r} takes {len(symbols)} different values, too many for "
            f'estimator="discrete" on {len(values)} rows; bin it, or use estimator="ksg"'
        )
    return np.where(codes < 0, np.nan, codes)


def _refuse_copies(recording: Recording) -> None:
    """Nothing can tell a series from its copy, in whatever units."""
    scaled = z_scores(recording.values)
    filled = np.nan_to_num(scaled)
    filled /= np.linalg.norm(filled, axis=0)
    copies = np.argwhere(np.triu(np.abs(filled.T @ filled) > 1 - 1e-12, 1))
    if len(copies):
        first, second = (recording.names[node] for node in copies[0])
        raise ValueError(f"column {second!r} duplicates column {first!r}; leave one of them out")
