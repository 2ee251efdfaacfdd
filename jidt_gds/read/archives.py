"""Read the tables of Parquet, Stata, SPSS and R."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..series.dtypes import plain
from ..series.messages import one_of
from .options import Options, extra, reading
from .table import Table


def read_parquet(path: Path, options: Options) -> Table:
    extra("pyarrow", "Parquet", "parquet")
    with reading("a Parquet file"):
        return Table(plain(pd.read_parquet(path)), decimal=options.decimal or ".")


def read_survey(path: Path, options: Options) -> Table:
    """A table of Stata or SPSS. Numbers stay numbers, except in the columns that hold labels."""
    read = pd.read_stata if path.suffix.lower() == ".dta" else pd.read_spss
    if read is pd.read_spss:
        extra("pyreadstat", "SPSS files", "spss")
    with reading("a table of Stata or SPSS"):
        frame = read(path, convert_categoricals=False)
        if labels := [name for name in frame if name in options.labels]:
            frame[labels] = read(path)[labels]
    return Table(plain(frame))


def read_r(path: Path, options: Options) -> Table:
    rdata = extra("rdata", "R's files", "r")
    classes = rdata.conversion.DEFAULT_CLASS_MAP | {
        "Date": lambda days, _: pd.to_datetime(np.asarray(days), unit="D"),
        "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s", utc=True).round("us"),
        **dict.fromkeys(["ts", "zoo"], _time_series),
    }
    with reading("a file of R"):
        found = rdata.read_rds(path, constructor_dict=classes)
    found = found if isinstance(found, dict) else {path.stem: found}
    tables = {str(name): each for name, each in found.items() if getattr(each, "ndim", 0) == 2}
    if not tables:
        raise ValueError("it holds no data frame, matrix or time series")
    table = tables[one_of(options.variable, tables, "variable")]
    frame = table.to_pandas() if hasattr(table, "coords") else pd.DataFrame(table)
    if frame.index.name != "time" and frame.index.dtype.kind == "i":  # R's row numbers
        frame = frame.reset_index(drop=True)
    return Table(plain(frame.mask(frame.isna())))  # R's NA is a NaN that makes NumPy warn


def _time_series(values: Any, own: Mapping[str, Any]) -> pd.DataFrame:
    """A ts, zoo or xts object, given its own attributes."""
    times = (
        own["index"] if "index" in own else np.linspace(own["tsp"][0], own["tsp"][1], len(values))
    )
    names = own.get("dimnames", [None])[-1]
    return pd.DataFrame(np.asarray(values), pd.Index(times, name="time"), names)
