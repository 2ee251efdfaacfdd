"""Check the data of a network function, which may be one long table of trials."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from ..options import Options
from ..series import Recording, as_network, as_table, trials_of
from ..series.design import flags_of
from ..series.long_tables import LABELS, long_trials
from ..series.messages import as_list, listing, look_up, row_number, spell
from ..series.time_axis import LEFT_OUT, notes_of
from ..series.time_column import TimeOptions

_MASK = "the mask"


def network_of(
    data: Any, options: Options, by: Any, mask: Any, groups: Any = None, nodes: Any = None
) -> Recording:
    """The recording of `data`, split into trials `by` some columns, which `groups` may name."""
    data, mask = split(data, by, mask, options.axes)
    data, groups = labelled(data, groups, "groups")
    axes = options.axes if by is None else "time,node"
    return as_network(
        data, discrete=options.discrete, axes=axes, mask=mask, groups=groups, nodes=nodes
    )


def split(data: Any, by: Any, mask: Any, axes: str | None) -> tuple[Any, Any]:
    """The trials of a long table. A mask of its rows is split with them."""
    if by is None:
        return data, mask
    tables = [as_table(part) for part in trials_of(data, axes)]
    by_row = len(tables) == 1 and np.shape(np.asarray(mask, object)) == (len(tables[0]),)
    if by_row:
        tables = [tables[0].assign(**{_MASK: flags_of(mask, tables[0], "the data have")})]
    options = TimeOptions(by=as_list(by))
    trials = [t for table in tables for t in long_trials(table, options, row_number, lambda c: c)]
    return trials, [taken(trial, _MASK).eq(True).to_numpy() for trial in trials] if by_row else mask


def taken(trial: pd.DataFrame, name: Hashable) -> pd.Series:
    """A column, which is taken out of the trial, or else the trial's label in each row."""
    labels = trial.attrs.get(LABELS, {})
    name = look_up(name, [*trial, *labels], "column")
    return trial.pop(name) if name in trial else pd.Series(_label(trial, name), trial.index)


def labelled(trials: Any, labels: Any, argument: str) -> tuple[Any, Any]:
    """The trials and a label for each, where `labels` may name a column of their long table."""
    if not isinstance(labels, str):
        return trials, labels
    if not isinstance(trials, list) or not all(LABELS in getattr(t, "attrs", ()) for t in trials):
        raise ValueError(
            f"{argument} must be a list with one label for each trial. It can name a column "
            f"only where {spell('by')} splits a long table"
        )
    known = {str(name): name for name in trials[0].attrs[LABELS]}
    if labels not in known:
        raise ValueError(
            f"{argument}={labels!r} must name a column with one value in each trial, from "
            f"{listing(known)}; if it changes within them, add it to {spell('by')}"
        )
    trials = [trial.copy(deep=False) for trial in trials]
    return trials, [_label(trial, known[labels]) for trial in trials]


def _label(trial: pd.DataFrame, name: Hashable) -> Any:
    """The trial's label. Its column is of use, so the note that it was left out goes."""
    trial.attrs[LEFT_OUT] = {key: why for key, why in notes_of([trial]).items() if key != str(name)}
    return trial.attrs[LABELS].get(name)
