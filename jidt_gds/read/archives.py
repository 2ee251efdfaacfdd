"""Read the tables of Parquet, Stata, SPSS and R."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..series.dtypes import plain
from ..series.messages import listing, look_up, spell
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
        "ts": _time_series,
    }
    with reading("a file of R"):
        found = rdata.read_rds(path, constructor_dict=classes)
    found = found if isinstance(found, dict) else {path.stem: found}
    tables = {str(name): each for name, each in found.items() if getattr(each, "ndim", 0) == 2}
    if len(tables) != 1 and options.variable is None:
        raise ValueError(
            f"it holds the tables [{listing(tables)}]; choose one with {spell('variable')}"
        )
    table = tables[str(look_up(options.variable or next(iter(tables)), tables, "table"))]
    frame = table.to_pandas() if hasattr(table, "coords") else pd.DataFrame(table)
    return Table(plain(frame.reset_index(drop=True) if frame.index.dtype.kind == "i" else frame))


def _time_series(values: Any, attributes: Mapping[str, Any]) -> pd.DataFrame:
    times = pd.Index(np.linspace(*attributes["tsp"][:2], len(values)), name="time")
    return pd.DataFrame(np.asarray(values), times, attributes.get("dimnames", [None])[-1])
