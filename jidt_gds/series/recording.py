"""The one form in which every later step takes the data."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Recording:
    """Series side by side, with their trials end to end and NaN in every gap.

    Once it is prepared, `origin` says from which data and how, in plain values. `mask` has a flag
    for each sample and `groups` a number for each trial. `nodes` has the places of each node's
    columns, where `names` are not themselves the nodes.
    """

    names: list[Hashable]
    values: Floats
    trial: Ints
    index: pd.Index
    notes: Sequence[str] = ()
    origin: Mapping[str, Any] = field(default_factory=dict)
    mask: Bools | None = None
    groups: Ints | None = None
    nodes: Mapping[Hashable, tuple[int, ...]] | None = None

    @property
    def node_names(self) -> list[Hashable]:
        return list(self.nodes or self.names)

    @property
    def members(self) -> list[tuple[int, ...]]:
        """Each node's columns."""
        return list(self.nodes.values()) if self.nodes else [(i,) for i in range(len(self.names))]

    @property
    def counted(self) -> Bools:
        """The samples that may be a future."""
        return np.ones(len(self.values), bool) if self.mask is None else self.mask

    @property
    def varies(self) -> Bools:
        """The columns that have two values or more."""
        return np.asarray(np.fmax.reduce(self.values) > np.fmin.reduce(self.values))

    @cached_property
    def position(self) -> Ints:
        """How many samples of the same trial come before each sample."""
        return np.arange(len(self.trial)) - np.searchsorted(self.trial, self.trial)

    @property
    def n_trials(self) -> int:
        return int(self.trial[-1]) + 1

    def with_values(self, values: Floats) -> "Recording":
        return replace(self, values=np.asfortranarray(values))

    def part(self, kept: Bools) -> "Recording":
        """The samples `kept`, which are one stretch of each trial that has any."""
        trials, trial = np.unique(self.trial[kept], return_inverse=True)
        mask = None if self.mask is None else self.mask[kept]
        groups = None if self.groups is None else self.groups[trials]
        part = replace(self, trial=trial, index=self.index[kept], mask=mask, groups=groups)
        return part.with_values(self.values[kept])

    def node(self, name: Hashable, argument: str) -> int:
        """The node called `name`, which the option `argument` refers to."""
        for spelling in (lambda text: text, str):  # the command line spells column 0 as "0"
            spelt = [spelling(known) for known in self.node_names]
            if spelling(name) in spelt:
                return spelt.index(spelling(name))
        kind = "nodes" if self.nodes else "columns"
        raise ValueError(f"{argument} names {name!r}, but the {kind} are {self.node_names}")


def z_scores(values: Floats) -> Floats:
    values = values / np.nanmax(np.abs(values), axis=0)  # so that no square overflows
    return np.asarray((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))


def steps_of(values: Floats, position: Ints) -> Floats:
    """Each row less the one before it; NaN at the start of a trial."""
    steps = np.empty_like(values)
    np.subtract(values[1:], values[:-1], out=steps[1:])
    steps[position == 0] = np.nan
    return steps
