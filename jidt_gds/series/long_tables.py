"""Turn a long table, or one of events or irregular times, into trials with a column per node."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Ints
from .grid import Grid, grid_of
from .keys import clocks_within, refuse_long
from .messages import Place, listing, look_up, spell
from .time_axis import (
    chosen_nodes,
    fill_gaps,
    find_times,
    noted,
    notes_of,
    refuse_repeats,
    usual_step,
)
from .time_column import (
    POSITION,
    TimeOptions,
    calendar_parts,
    find_time_columns,
    holds_times,
    is_time_name,
)

LABELS = "labels"
"""The key in a trial's `attrs` for its value in each column that never changes within a trial."""


def long_trials(
    frame: pd.DataFrame, options: TimeOptions, place: Place, typed: Callable[[pd.Series], pd.Series]
) -> list[pd.DataFrame]:
    """The evenly sampled trials, in the order of their labels. `typed` reads a column's cells."""
    notes = notes_of([frame])
    frame, options = _as_columns(frame, options)
    by = [look_up(name, frame, "column") for name in options.by]
    names = [] if options.names is None else [look_up(options.names, frame, "column")]
    trial, labels = _numbered(frame, by, place, typed)
    node, nodes = _numbered(frame, names, place, typed)
    group = pd.factorize(trial * len(nodes) + node)[0] if by and names else trial + node
    steady = _steady(frame.drop(columns=by + names), group, options) if by + names else []
    if by and (own := _steady(frame[steady], trial, options)):
        labels = labels.join(frame[own].groupby(trial).first())
    notes |= dict.fromkeys(steady, "never changes within a trial or node, and is no node.")
    table = frame.drop(columns=by + names + steady)
    times, clocks = _times(table, group, options, place)
    refuse_long(frame.drop(columns=steady), times, options, by + names)
    wanted = [name for name in options.columns or () if str(name) not in map(str, frame)]
    columns = [n for n in options.columns or () if str(n) in map(str, table)] + wanted * (not names)
    values = chosen_nodes(table, clocks, columns, typed, needed=not options.events)
    if options.events and not names and values.shape[1]:
        raise ValueError(
            f"say which of {listing(values)} names each event's node, with {spell('names')}"
        )
    if options.events and options.every is None:
        step = spell("every", usual_step(times, 0.1))
        raise ValueError(f"events are counted in steps of time; give one, such as {step}")
    if names:
        numbers = values.select_dtypes(["number", "bool"]).columns[: 0 if options.events else None]
        if options.events or len(numbers):
            notes |= dict.fromkeys(values.columns.drop(numbers), "is no node.")
            values = values[numbers]
    known = nodes[names[0]].tolist() if names else [None]
    chosen = [known.index(look_up(name, known, "node")) for name in wanted if names]
    grid = grid_of(times, trial, options.every, len(chosen or known) * max(values.shape[1], 1))
    if options.every is None:
        refuse_repeats(times, place, grid.place * len(known) + node)
    wide = _spread(values, grid, node, {i: known[i] for i in chosen or range(len(known))}, options)
    return _cut(noted(wide, notes | notes_of([values])), grid, labels)


def _as_columns(frame: pd.DataFrame, options: TimeOptions) -> tuple[pd.DataFrame, TimeOptions]:
    """The table with any named index among its columns, and lists of events below each other."""
    named = [name for name in frame.index.names if name not in (None, POSITION, *frame)]
    frame = frame.reset_index(named) if named else frame
    is_lists = options.events and options.names is None and not options.by
    if is_lists and all(
        not is_time_name(name) and (holds_times(column) or column.dropna().is_monotonic_increasing)
        for name, column in frame.items()
    ):
        frame = frame.melt(var_name="node", value_name="time").dropna(ignore_index=True)
        options = replace(options, names="node", time="time")
    return frame, options


def _numbered(
    frame: pd.DataFrame, keys: list[Hashable], place: Place, typed: Callable[[pd.Series], pd.Series]
) -> tuple[Ints, pd.DataFrame]:
    """The number of each row's labels in `keys`, and the labels in order."""
    number, labels = np.zeros(len(frame), int), pd.DataFrame(index=[0])
    for key in keys:
        codes, own = typed(frame[key].reset_index(drop=True)).factorize(sort=True)
        if codes[row := int(codes.argmin())] < 0:
            raise ValueError(f"{place(row)}, column {key!r} is empty; give every row a label")
        number, pairs = pd.factorize(number * len(own) + codes, sort=True)
        labels = labels.iloc[pairs // len(own)].reset_index(drop=True)
        labels[key] = own[pairs % len(own)]
    return number, labels


def _steady(frame: pd.DataFrame, group: Ints, options: TimeOptions) -> list[Hashable]:
    """The columns with one value in each group of rows, unless they were asked for."""
    asked = set(map(str, [*(options.columns or ()), options.time]))
    for n_rows in (10_000, len(frame)):  # the first rows rule out most
        counts = frame.iloc[:n_rows].groupby(group[:n_rows]).nunique().max()
        frame = frame[[name for name in frame if counts[name] < 2 and str(name) not in asked]]
    return list(frame) if len(frame) > group.max() + 1 else []


def _times(
    table: pd.DataFrame, group: Ints, options: TimeOptions, place: Place
) -> tuple[pd.Index, dict[Hashable, str]]:
    """Each row's time, or else its position in its group, and a note on each clock."""
    clocks = clocks_within(table, group) if options.time is not None else []
    is_told = any(holds_times(column) or is_time_name(name) for name, column in table.items())
    if options.time == "auto" and not is_told and not holds_times(table.index[:30].to_series()):
        found = find_time_columns(table[group == np.bincount(group).argmax()])
        found = sorted(clocks, key=lambda name: name not in found) + found
        found += list(table) * (options.events and table.shape[1] == 1)
        if found and not calendar_parts(table):
            options = replace(options, time=found[0])
    times, notes = find_times(table, options, place)
    if notes or times.dtype.kind not in "iu":
        return times, dict.fromkeys(clocks, "counts the rows, and is no node.") | notes
    if options.every is not None or options.events:
        raise ValueError(f"no column tells the time; name it with {spell('time')}")
    return pd.Index(table.groupby(group).cumcount(), name=POSITION), notes


def _spread(
    values: pd.DataFrame, grid: Grid, node: Ints, nodes: dict[int, Hashable], options: TimeOptions
) -> pd.DataFrame:
    """A column for each of `nodes`: its count of events in each step, or else its values' mean."""
    columns = {}
    rows_of = np.split(node.argsort(kind="stable"), np.bincount(node).cumsum())
    for number, name in nodes.items():
        own, places = values.iloc[rows_of[number]], grid.place[rows_of[number]]
        if options.events:
            counts = np.bincount(places, minlength=len(grid.times))
            columns["events" if name is None else name] = counts.astype(np.int32)
        source = np.full(len(grid.times), -1)
        source[places] = places if options.every else np.arange(len(own))
        for label, column in own.reset_index(drop=True).items():
            if options.every:
                column = column.groupby(places).agg(
                    "mean" if column.dtype.kind in "biuf" else "last"
                )
            key = label if name is None else name if values.shape[1] == 1 else f"{name}.{label}"
            columns[key] = column.reindex(source).array
    return pd.DataFrame(columns, grid.times)


def _cut(wide: pd.DataFrame, grid: Grid, labels: pd.DataFrame) -> list[pd.DataFrame]:
    """The trials with their labels. Those of one row hold no lag, and are left out."""
    starts = np.r_[0, grid.ends[:-1]]
    kept = np.flatnonzero(grid.ends - starts >= min(2, max(grid.ends - starts)))
    if lone := len(starts) - len(kept):
        noted(wide, {f"{lone} trial(s) of one row hold no lag, and are left out.": ""})
    trials = [wide.iloc[starts[i] : grid.ends[i]] for i in kept]
    for trial, own in zip(trials, labels.iloc[kept].to_dict("records"), strict=False):
        trial.attrs[LABELS] = own
    return trials if grid.is_even else list(map(fill_gaps, trials))
