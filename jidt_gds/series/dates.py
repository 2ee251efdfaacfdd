"""Read dates and times of day that are written as text."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from .messages import spell

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR_FIRST = re.compile(r"\d{4}(-\d\d|([-/.])\d\d?\2\d\d?([T ].*)?|\d{4}T\d{4}.*)")
_YEAR_LAST = re.compile(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)(,? .*)?")
_QUARTER = re.compile(r"\d{4}-?Q[1-4]")
_NAMED_MONTH = re.compile(rf"([a-z]+,? )?(\d+[- ]?)?{_MONTH}[- ]*\d.*", re.IGNORECASE)
_CLOCK = re.compile(r"^(\d+):(\d\d(?:\.\d+)?)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([AaPp])[Mm])?$")
_DAY = pd.Timedelta(days=1)


def is_date_or_clock(cell: str) -> bool:
    forms = (_YEAR_FIRST, _YEAR_LAST, _CLOCK, _QUARTER, _NAMED_MONTH)
    return any(form.fullmatch(cell) for form in forms)


def parse_times(text: pd.Series, day_first: bool | None) -> pd.Series:
    """Dates, or times of day as durations, in the form of the first; NaT where that fails."""
    text = text.astype(str).str.strip()
    first = next(filter(is_date_or_clock, text.dropna()))
    if _CLOCK.fullmatch(first):
        return _clock_times(text)
    if _QUARTER.fullmatch(first):
        months = text.str.replace(r"-?Q([1-4])$", lambda q: f"-{3 * int(q[1]) - 2:02}", regex=True)
        return _year_first(months, first)
    if _YEAR_FIRST.fullmatch(first):
        return _year_first(text, first)
    if match := _YEAR_LAST.fullmatch(first):
        return _year_last(text, match, day_first)
    return _named_months(text, first)


def past_midnight(clock: pd.Series) -> pd.Series:
    """Times of day that run on through midnight, as time since the first day began."""
    steps = clock.diff()
    wraps = steps < -_DAY / 2
    if (steps[~wraps] < pd.Timedelta(0)).any() or (clock // _DAY).any():
        return clock
    return clock + wraps.cumsum() * _DAY


def _clock_times(text: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(text, use_na_sentinel=False)
    seconds = np.array([_seconds(str(cell)) for cell in distinct.tolist()])
    return pd.Series(pd.to_timedelta(np.rint(seconds * 1e9)[codes], unit="ns"), index=text.index)


def _seconds(cell: str) -> float:
    match = _CLOCK.fullmatch(cell.strip())
    if match is None:
        return np.nan
    first, second, third, half = match.groups()
    if "." in second:
        return 60 * int(first) + float(second)
    hours = int(first) % 12 + 12 * (half in "Pp") if half else int(first)
    return 3600 * hours + 60 * int(second) + float((third or "0").replace(",", "."))


def _year_first(text: pd.Series, first: str) -> pd.Series:
    has_offset = re.search(r"[T ]\d.*(Z|[-+]\d\d(:?\d\d)?)$", first) is not None
    plain = text.str.removesuffix(" UTC") if first.endswith(" UTC") else text
    try:
        return pd.to_datetime(plain, format="ISO8601", errors="coerce", utc=has_offset)
    except ValueError as error:
        raise ValueError(
            f"column {text.name!r}: some times have an offset from UTC but {first!r} has none; "
            "write them all alike"
        ) from error


def _year_last(text: pd.Series, first: re.Match[str], day_first: bool | None) -> pd.Series:
    # Dates and times of day each repeat, so parsing them apart is many times quicker.
    cells = text.fillna("").tolist()
    days = pd.Series([cell.partition(" ")[0].rstrip(",") for cell in cells], index=text.index)
    clock = pd.Series([cell.partition(" ")[2] or "0:00" for cell in cells], index=text.index)
    mark, year = first[1], "%Y" if len(first[2]) == 4 else "%y"
    if day_first is None and mark == ".":
        day_first = True
    codes, distinct = pd.factorize(days)
    by_day, by_month = (
        pd.to_datetime(distinct, format=mark.join([*order, year]), errors="coerce")
        for order in (("%d", "%m"), ("%m", "%d"))
    )
    if day_first is None:
        unread_by_day, unread_by_month = by_day.isna().sum(), by_month.isna().sum()
        if unread_by_day == unread_by_month and not by_day.equals(by_month):
            raise ValueError(
                f"column {text.name!r}: dates such as {distinct[(by_day != by_month).argmax()]!r} "
                f"may put the day or the month first; pass {spell('day_first', True)} "
                "or day_first=False (--month-first)"
            )
        day_first = unread_by_day < unread_by_month
    return _clock_times(clock) + (by_day if day_first else by_month)[codes]


def _named_months(text: pd.Series, first: str) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):  # about day order, which a name settles
        guess = guess_datetime_format(first) or "%d-%b-%y"
    forms = [guess.replace("%B", "%b"), guess.replace("%b", "%B"), "%b-%y", "%b %Y", "%B %Y"]

    def parse(cells: pd.Series, form: str) -> pd.Series:
        return pd.to_datetime(cells, format=form, errors="coerce", utc="%z" in form)

    spread = text.iloc[:: 1 + len(text) // 200]
    return parse(text, max(forms, key=lambda form: parse(spread, form).count()))
