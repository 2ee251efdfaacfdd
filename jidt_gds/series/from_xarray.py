"""xarray's DataArray and Dataset as tables."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from .axes import as_trials, axis_name, axis_names
from .dtypes import plain_index
from .messages import listing, spell
from .time_axis import noted
from .time_column import is_time_name


def xarray_trials(data: Any, axes: str | Sequence[str] | None) -> list[pd.DataFrame]:
    """A table for each trial."""
    if not hasattr(type(data), "get_index"):
        raise ValueError(f"xarray's {type(data).__name__} is not read; pass a DataArray or Dataset")
    data, names = (data.squeeze(), None) if axes is None else (data, axis_names(axes))
    if hasattr(type(data), "data_vars"):
        return _from_dataset(data, names)
    return _from_array(data, _roles(data, names))


def _from_dataset(data: Any, names: list[str] | None) -> list[pd.DataFrame]:
    """Each variable that runs over time is a node. `names` follow the largest one's dimensions."""
    bounds = {(each.attrs | each.encoding).get("bounds") for each in data.variables.values()}
    series = {
        name: each
        for name, each in data.data_vars.items()
        if each.ndim and name not in bounds and not str(name).endswith(("_bnds", "_bounds"))
    }
    if not series:
        raise ValueError("the Dataset has no variable that runs over time")
    largest = max(series.values(), key=lambda each: each.size)
    if names and len(names) > largest.ndim:
        names = [name for name in names if name != "node"]
    roles = _roles(largest, names)
    series = {name: each for name, each in series.items() if roles["time"] in each.dims}
    notes = {name: "is no time series, and is no node." for name in data if name not in series}
    if len(series) == 1 and "node" in roles:
        return [noted(trial, notes) for trial in _from_array(largest, roles)]
    own = {roles["time"], roles.get("trial")}
    if wide := [name for name, each in series.items() if not own.issuperset(each.dims)]:
        raise ValueError(
            f"each variable is a node, but there are dimensions besides time and trials in "
            f"{listing(wide)}; choose one with {spell('variable')}, select or average along those, "
            'or name the trials with axes="trial,time"'
        )
    columns = [_from_array(each.broadcast_like(largest), roles) for each in series.values()]
    trials = (pd.concat(parts, axis="columns", sort=False) for parts in zip(*columns, strict=True))
    return [noted(trial.set_axis(list(series), axis="columns"), notes) for trial in trials]


def _from_array(array: Any, roles: dict[str, Hashable]) -> list[pd.DataFrame]:
    trials = as_trials(array.transpose(*roles.values()).to_numpy(), list(roles))
    nodes = array.get_index(roles["node"]).to_flat_index() if "node" in roles else None
    times = _times(array, roles["time"])
    return [pd.DataFrame(trial, times, nodes) for trial in trials]


def _times(array: Any, dimension: Hashable) -> pd.Index:
    """The dimension's own coordinate, unless only another along it tells the time."""
    along = [name for name, each in array.coords.items() if each.dims == (dimension,)]
    own = [dimension] if dimension in along else []
    clock = array[next((name for name in own + along if _is_time(array[name])), dimension)]
    if (index := array.get_index(dimension)).nlevels > 1:
        raise ValueError(f"the time dimension {dimension!r} is stacked; unstack it")
    index = plain_index(index if clock.name == dimension else pd.Index(clock.to_numpy()))
    unit = clock.attrs.get("units") if index.dtype.kind in "iuf" else None
    return index.rename(f"time ({unit})" if unit else "time")


def _roles(array: Any, names: list[str] | None) -> dict[str, Hashable]:
    """The dimension of "time", and of any "trial" and "node"."""
    names = names or [_role(array, dimension) for dimension in array.dims]
    roles = dict(zip(names, array.dims, strict=False))
    if "time" not in roles or not len(roles) == len(names) == array.ndim:
        raise ValueError(
            f"cannot tell time, nodes and trials among the dimensions {array.dims}; name them in "
            'order, as in axes="trial,time,node", and select or stack any others'
        )
    if roles.get("node") == "time" or roles["time"] == "trial":
        raise ValueError(f"axes names {names}, but the dimensions are in the order {array.dims}")
    return roles


def _role(array: Any, dimension: Hashable) -> str:
    if (name := axis_name(str(dimension).removesuffix("s"))) in ("time", "trial"):
        return name
    return "time" if _is_time(array[dimension]) else "node"


def _is_time(coordinate: Any) -> bool:
    first = plain_index(pd.Index(coordinate.to_numpy()[:1], tupleize_cols=False))
    return is_time_name(coordinate.name) or first.dtype.kind in "mM"
