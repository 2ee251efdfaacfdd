"""Hold a table's columns and index in the few types that the later steps know."""

import numpy as np
import pandas as pd

from .time_column import holds_times, is_time_name


def plain(frame: pd.DataFrame) -> pd.DataFrame:
    """The same values in NumPy's types, in place of Arrow's, nullable ones or a model's dates."""
    places = [place for place, dtype in enumerate(frame.dtypes) if not _is_plain(dtype)]
    if places or not _is_plain(frame.index.dtype):
        frame = frame.set_axis(plain_index(frame.index))
    for place in places:
        frame.isetitem(place, _converted(frame.iloc[:, place]).array)
    return frame


def plain_index(index: pd.Index) -> pd.Index:
    if index.nlevels > 1 or _is_plain(index.dtype):
        return index
    return pd.Index(_converted(pd.Series(index, name="time")), tupleize_cols=False).rename(
        index.name
    )


def _is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind != "O" and dtype.isnative


def _converted(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.ArrowDtype):
        values = values.array.__arrow_array__().to_pandas(date_as_object=False).rename(values.name)
    if isinstance(values.dtype, pd.CategoricalDtype):
        labels = _converted(pd.Series(values.cat.categories))
        if holds_times(labels) or is_time_name(values.name):
            return pd.Series(labels.array.take(values.cat.codes.to_numpy(), allow_fill=True))
    if values.dtype.kind in "biuf":
        numbers = values.to_numpy()
        values = pd.Series(numbers.astype(numbers.dtype.newbyteorder("=")))
    if values.dtype != object or values.isna().all():
        return values
    if pd.api.types.infer_dtype(values) in ("boolean", "decimal"):
        return values.where(values.notna(), np.nan).astype(float)
    return _model_dates(values)


def _model_dates(values: pd.Series) -> pd.Series:
    """cftime's dates as the time since 1970 in their own calendar, which may lack days of ours."""
    if not hasattr(first := values.iloc[0], "calendar"):
        return values
    origin = first.replace(year=1970, month=1, day=1, hour=0, minute=0, second=0, microsecond=0)
    return pd.to_timedelta(values.map(lambda date: date - origin, na_action="ignore"))
