"""Read NumPy and MATLAB files. Nothing is ever unpickled."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..series.axes import as_trials, axis_names
from ..series.messages import as_list, look_up, one_of, spell
from .options import Options, extra, reading
from .table import Table

Array = NDArray[Any]
Variables = dict[str, Array | list[Array]]  # a list is a MATLAB cell array of trials


def read_numpy(path: Path, options: Options) -> Table | list[Table]:
    plain = "plain arrays; pickled Python objects are never loaded, because they can run code"
    with reading(plain), path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else loaded
        names = [options.variable] if options.variable in arrays else arrays
        variables: Variables = {str(name): arrays[name] for name in names}
    return _tables(variables, options)


def read_matlab(path: Path, options: Options) -> Table | list[Table]:
    from scipy.io import loadmat, matlab

    with reading("a MATLAB file"):
        fields = dict(_fields(loadmat(path))) if matlab.matfile_version(path)[0] < 2 else None
    fields = _hdf5_fields(path) if fields is None else fields
    structs = [name.removesuffix(".trial") for name in fields if name.endswith(".trial")]
    structs = [s for s in structs if {f"{s}.label", f"{s}.time"} <= {*fields} and ".cfg" not in s]
    if structs and options.variable in (None, *structs):
        struct = one_of(options.variable, structs, "variable")
        return _fieldtrip(*(fields[f"{struct}.{part}"] for part in ("label", "time", "trial")))
    variables = {name: value for name, value in fields.items() if _is_numeric(value)}
    n_axes = len(axis_names(options.axes)) if options.axes else 0

    def fitted(array: Array) -> Array:
        """MATLAB gives a vector two axes, and drops those of length one after the second."""
        if 2 <= array.ndim <= n_axes:
            return array.reshape(array.shape + (1,) * (n_axes - array.ndim))
        return array.squeeze()

    for name, value in variables.items():
        variables[name] = list(map(fitted, value)) if isinstance(value, list) else fitted(value)
    return _tables(variables, options)


def _fieldtrip(labels: Any, times: Any, trials: Any) -> list[Table]:
    """The trials of a raw or timelocked struct of FieldTrip."""
    names = [str(np.squeeze(label)).strip() for label in as_list(labels)]
    with reading("a struct of FieldTrip"):
        if not isinstance(trials, list):
            trials = list(trials.reshape(-1, len(names), times.size))
        times = times if isinstance(times, list) else [times] * len(trials)
        axes = [pd.Index(each.ravel(), name="time (s)") for each in times]
        return [Table(pd.DataFrame(x.T, t, names)) for x, t in zip(trials, axes, strict=True)]


def _hdf5_fields(path: Path) -> dict[str, Any]:
    reader = extra("pymatreader", "MATLAB's version 7.3 files", "matlab")
    with reading("a MATLAB file"):
        variables = dict(_fields(reader.read_mat(path)))
    with import_module("h5py").File(path) as file:  # for the axes that pymatreader squeezes out
        for name, value in variables.items():
            stored = file.get(name.replace(".", "/"))
            if isinstance(value, np.ndarray) and getattr(stored, "size", None) == value.size:
                variables[name] = value.reshape(stored.shape[::-1])
    return variables


def _fields(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
        value = dict(zip(value.dtype.names, value.item(), strict=True))
    elif isinstance(value, np.ndarray) and value.dtype == object:
        value = value.item() if value.size == 1 else list(value.ravel())
    if isinstance(value, Mapping):
        for field in (field for field in value if not field.startswith("__")):
            yield from _fields(value[field], f"{name}.{field}".lstrip("."))
    else:
        yield name, value


def _is_numeric(value: object) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(v, np.ndarray) and _is_numeric(v) for v in value)
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufc" and value.size > 1


def _tables(variables: Variables, options: Options) -> Table | list[Table]:
    if options.variable is not None and "" not in variables:
        return _split(variables[str(look_up(options.variable, variables, "variable"))], options)
    arrays = {name: v for name, v in variables.items() if isinstance(v, list) or v.size > 1}
    if not arrays:
        raise ValueError("it holds no array of numbers")
    shapes = {
        name: (len(v), "cells") if isinstance(v, list) else v.shape for name, v in arrays.items()
    }
    if len(arrays) == 1:
        return _split(arrays.popitem()[1], options)
    is_aligned = options.events or len(set(shapes.values())) == 1
    if is_aligned and all(len(shape) == 1 for shape in shapes.values()):
        return Table(pd.DataFrame({name: pd.Series(each) for name, each in arrays.items()}))
    found = ", ".join(f"{name} ({' x '.join(map(str, shape))})" for name, shape in shapes.items())
    raise ValueError(f"it holds the arrays {found}; choose with {spell('variable')}")


def _split(variable: Array | list[Array], options: Options) -> Table | list[Table]:
    if isinstance(variable, list) and options.events:
        return _tables({str(i): each for i, each in enumerate(variable)}, Options(events=True))
    if isinstance(variable, list):
        return [table for array in variable for table in _trials(array, options)]
    tables = _trials(variable, options)
    return tables if options.axes and "trial" in axis_names(options.axes) else tables[0]


def _trials(array: Array, options: Options) -> list[Table]:
    if array.dtype.names:
        return [Table(pd.DataFrame(array.ravel()))]
    if array.dtype.kind == "c":
        raise ValueError("the array is complex; save its magnitude, phase or real part")
    if options.axes is None and array.ndim == 2 and array.shape[0] < array.shape[1]:
        raise ValueError(
            f"the array has shape {array.shape}, with more columns than rows; pass "
            f"{spell('axes', 'node,time')} if each row is a series, or {spell('axes', 'time,node')}"
        )
    native = array.astype(array.dtype.newbyteorder("="), copy=False)
    return [Table(pd.DataFrame(trial)) for trial in as_trials(native, options.axes)]
