"""Other libraries' objects as tables, with their names and times. None of them is imported."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from .from_mne import mne_trials
from .from_xarray import xarray_trials

_READERS = {"mne": mne_trials, "xarray": xarray_trials}
_LABELS = {"columns", "column_names", "colnames", "ch_names", "coords", "index"}
_LABELS |= {"time", "times", "timestamps", "time_index", "sampling_rate"}
"""An array with such an attribute has names or times, which NumPy would drop."""


def labelled_trials(data: Any, axes: str | Sequence[str] | None) -> list[pd.DataFrame]:
    """A table for each trial of an object that `is_labelled`."""
    return _READERS[_library(data)](data, axes)


def is_labelled(data: Any) -> bool:
    """Whether it is an object of MNE or xarray."""
    return bool(_library(data))


def _library(data: Any) -> str:
    packages = (kind.__module__.partition(".")[0] for kind in type(data).__mro__)
    return next((package for package in packages if package in _READERS), "")


def known(data: Any) -> Any:
    """A table of Polars, Arrow or the like as that of pandas. An unknown object is refused."""
    kind = type(data)
    if isinstance(data, pd.DataFrame | pd.Series | dict) or is_labelled(data):
        return data
    if hasattr(kind, "to_pandas"):
        return data.to_pandas()
    if isinstance(data, Sequence) and not isinstance(data, str | bytes):
        return data
    if hasattr(kind, "__array__") and _LABELS.isdisjoint(dir(data)):
        return data
    package = kind.__module__.partition(".")[0]
    remedy = f" of {package}; turn it into a DataFrame of pandas, with time as its index"
    if package in ("builtins", "pathlib"):
        remedy = "; read_series reads a file"
    raise ValueError(
        f"the data must be an array, a DataFrame or a list of them, not {kind.__name__}{remedy}"
    )
