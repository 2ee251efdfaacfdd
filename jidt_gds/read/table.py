"""What each file format hands on: columns, and a way to point at a row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

Place = Callable[[int], str]


def row_number(position: int) -> str:
    return f"row {position + 1}"


@dataclass(frozen=True)
class Table:
    """Columns as they were stored. `place` names a row, given its position."""

    frame: pd.DataFrame
    place: Place = row_number
    decimal: str = "."


def holds_text(dtype: object) -> bool:
    return isinstance(dtype, np.dtypes.ObjectDType | pd.StringDtype)
