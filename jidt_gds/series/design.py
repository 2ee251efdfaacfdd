"""What an experiment says of its rows, trials and columns: a mask, labels, and nodes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Ints
from .dtypes import plain_index
from .messages import listing, look_up
from .time_axis import original_rows


def mask_on_time_axis(
    mask: Any, tables: Sequence[pd.DataFrame], timed: Sequence[pd.DataFrame]
) -> Bools:
    """A mask of the rows of `tables`, for those of `timed`, which are sorted and filled in."""
    mask = mask.tolist() if isinstance(mask, np.ndarray) and mask.ndim == 0 else mask
    several = isinstance(mask, list | tuple | np.ndarray) and len(mask) > 0
    masks = list(mask) if several and np.ndim(mask[0]) else [mask] * len(tables)
    ends = np.cumsum([len(table) for table in tables])
    if several and len(mask) == ends[-1] and not np.ndim(mask[0]):  # as for a Raw with joins
        masks = np.split(np.asarray(mask, object), ends[:-1])
    if len(masks) != len(tables):
        raise ValueError(
            f"mask has {len(masks)} arrays for {len(tables)} trial(s); give one flat array for "
            "all trials, or one for each"
        )
    flags = []
    for number, (own, table, placed) in enumerate(zip(masks, tables, timed, strict=True)):
        owner = f"trial {number} has" if len(tables) > 1 else "the data have"
        # A row that was filled in is numbered -1, and so takes the flag appended.
        flags.append(np.append(flags_of(own, table, owner), False)[original_rows(table, placed)])
    if not any(map(np.any, flags)):
        raise ValueError("mask is False in every row; make it True where futures are to count")
    return np.concatenate(flags)


def flags_of(mask: Any, table: pd.DataFrame, owner: str) -> Bools:
    if np.ndim(mask) != 1 or len(mask) != len(table):
        raise ValueError(
            f"mask has shape {np.shape(mask)}, but {owner} {len(table)} rows; give one True or "
            "False for each row"
        )
    if isinstance(mask, pd.Series) and mask.index.is_unique:
        mask = mask.set_axis(plain_index(mask.index))
        mask = mask.loc[table.index] if table.index.isin(mask.index).all() else mask
    values = pd.Series(np.asarray(mask, object))
    if not (valid := values.isin([True, False])).all():
        raise ValueError(
            f"mask holds {values[~valid].iloc[0]!r}; give True or False for each row, as in "
            "data.index.month.isin([12, 1, 2])"
        )
    return np.asarray(values, bool)


def trial_labels(labels: Any, n_trials: int, argument: str) -> tuple[Ints, list[Hashable]]:
    """Each trial's label as a number, in order of first appearance, and the labels."""
    if hasattr(labels, "__array__") and not hasattr(labels, "tolist"):  # such as a coordinate
        labels = np.asarray(labels)
    labels = labels.tolist() if hasattr(labels, "tolist") else labels
    if isinstance(labels, str | Mapping | set) or not isinstance(labels, Iterable):
        raise ValueError(f"{argument} must be a list with one label for each trial")
    labels = list(labels)
    if len(labels) != n_trials:
        raise ValueError(
            f"{argument} has {len(labels)} label(s) for {n_trials} trial(s); give one for each "
            "trial, and the trials as a list or with axes="
        )
    if not all(isinstance(label, Hashable) for label in labels):
        raise ValueError(f"{argument} must be a flat list of labels, such as words or numbers")
    codes, names = pd.factorize(pd.Series(labels, dtype=object))
    if (codes < 0).any():
        raise ValueError(f"{argument} has no label for trial {np.argmin(codes)}; give it one")
    return codes, names.tolist()


def columns_by_node(nodes: Any, columns: list[Hashable]) -> dict[Hashable, tuple[int, ...]]:
    """The places of each node's columns. A column that is in no node is one of its own."""
    if not isinstance(nodes, Mapping):
        raise ValueError('nodes must map names to columns, as in {"left": ["a", "b"]}')
    owner: dict[int, Hashable] = {}
    for name, members in nodes.items():
        single = isinstance(members, str) or not isinstance(members, Iterable)
        if not (members := [members] if single else list(members)):
            raise ValueError(f"nodes gives {name!r} no columns; give it some, or leave it out")
        for member in members:
            column = member if member in columns else look_up(member, columns, "column")
            if (first := owner.setdefault(columns.index(column), name)) != name:
                raise ValueError(
                    f"column {column!r} is in two nodes, {first!r} and {name!r}; keep it in one"
                )
    rest = {name: (i,) for i, name in enumerate(columns) if i not in owner}
    if taken := [name for name in nodes if name in rest]:
        raise ValueError(f"nodes uses the name of another column, {listing(taken)}; rename it")
    found = {name: tuple(sorted(i for i in owner if owner[i] == name)) for name in nodes} | rest
    if len(found) < 2:
        raise ValueError("nodes puts every column in one node, but a network needs two or more")
    return found
