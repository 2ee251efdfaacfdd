"""Read a table with a row for each year and a column for each month as one monthly series."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, takewhile

import pandas as pd

from ..series.messages import spell
from ..series.time_axis import noted
from .layout import Layout, Row
from .table import Table

_MONTHS = "january february march april may june july august september october november december"
_CODES = [9.99, 99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 99999]
_YEAR = re.compile(r"[12]\d{3}(\.0+)?")


def month_of(cell: object) -> int | None:
    """The month, from 1, that a name or its first three or more letters stand for."""
    word = str(cell).lower().rstrip(".")
    found = (i for i, month in enumerate(_MONTHS.split(), 1) if word[2:] and month.startswith(word))
    return next(found, None)


def under_years(rows: Iterator[Row], unit: str) -> Table | None:
    """NOAA's layout: the first and last year, their rows, the code for a gap, and free text."""
    span, *body = islice(rows, 2)
    if len(span.cells) != 2 or not all(map(_YEAR.fullmatch, span.cells)):
        return None
    first, last = span.cells
    if not body or len(body[0].cells) != 13 or body[0].cells[0] != first:
        return None
    body += rows
    years = list(takewhile(lambda row: row.cells[1:] and _YEAR.fullmatch(row.cells[0]), body))
    footer = body[len(years) :]
    if years[-1].cells[0] < last and any(row.cells[0] == last for row in footer):
        years += footer  # they break off in the middle, and _series says where
    table = _series(years, 0, 13, unit)
    code = _numbers(row.cells[0] for row in footer[:1]).dropna()
    return replace(table, frame=table.frame.mask(_numbers(table.frame["value"]).isin(code), axis=0))


def under_names(head: Row, below: Iterable[Row], unit: str) -> Table | None:
    """The rows below a header that names the twelve months, after a column of years."""
    months = list(map(month_of, head.cells))
    if set(months) - {None} != set(range(1, 13)):
        return None
    january = months.index(1)
    if [month for month in months if month] != list(range(1, 13)) or months[january + 11] != 12:
        raise ValueError(
            f"{unit} {head.line} does not name the months from January to December, so their "
            f"years are in doubt; put them in that order, or take some as nodes with "
            f"{spell('columns')}"
        )
    year = max(january - 1, 0)  # its column may have no name
    rows = [row for row in below if any(row.cells) and row.cells != head.cells]
    dated = [i for i, row in enumerate(rows) if _YEAR.fullmatch("".join(row.cells[year:][:1]))]
    if not dated:
        return None
    table = _series(rows[: dated[-1] + 1], year, len(head.cells) + (january == 0), unit)
    others = filter(None, head.cells[:year] + head.cells[january + 12 :])
    noted(table.frame, dict.fromkeys(others, "is no month, and is left out of the series."))
    return table


def under_numbers(layout: Layout, rows: Iterable[Row], unit: str) -> Table | None:
    """Rows of a year and twelve values, under no header or one that numbers the months."""
    years = _numbers(row.cells[0] for row in layout.data if _YEAR.fullmatch(row.cells[0]))
    is_yearly = 2 * years.diff().abs().eq(1).sum() > len(layout.data)
    names = [name.lstrip("Mm0") for name in layout.names or ()][1:13]
    if not is_yearly or names not in ([], list(map(str, range(1, 13)))) or layout.width != 13:
        return None
    if table := under_names(Row(0, ["year", *_MONTHS.split()]), rows, unit):
        note = (
            f"The columns were read as a year and its months; for nodes, pass {spell('time', 0)}."
        )
        noted(table.frame, {} if names else {note: ""})
    return table


def _series(rows: list[Row], year: int, width: int, unit: str) -> Table:
    """Only the last year may stop early, since elsewhere nothing says which month is absent."""
    for row in rows:
        is_short = len(row.cells) < width and row is not rows[-1]
        if is_short or any(row.cells[width:]) or not _YEAR.fullmatch(row.cells[year]):
            raise ValueError(
                f"{unit} {row.line} is not a year and its twelve months; correct it or put # "
                "before it, and write NA for a month without a value"
            )
    cells = [
        (f"{row.cells[year][:4]}-{month:02}", cell, row.line)
        for row in rows
        for month, cell in enumerate(row.cells[year + 1 : year + 13], 1)
    ]
    months, values, lines = zip(*cells, strict=True)
    index = pd.to_datetime(months, format="%Y-%m").rename("date")
    frame, numbers = pd.DataFrame({"value": values}, index), _numbers(values).set_axis(index)
    others = numbers[~numbers.abs().isin(_CODES)]
    is_far = (numbers - numbers.clip(others.min(), others.max())).abs() > others.std()
    notes = {f"{code:g} was taken for a code, and counts as a gap.": "" for code in numbers[is_far]}
    return Table(noted(frame.mask(is_far, axis=0), notes), lambda i: f"{unit} {lines[i]}")


def _numbers(cells: Iterable[str]) -> pd.Series:
    return pd.to_numeric(pd.Series(cells, dtype=str).str.replace(",", "."), errors="coerce")
