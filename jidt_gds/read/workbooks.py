"""Read Excel workbooks, whose library is an extra."""

import datetime
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..series.messages import one_of
from .cells import is_value
from .options import Options, extra, reading
from .table import Table
from .text import parse_lines


def read_excel(path: Path, options: Options) -> Table:
    """A sheet has the titles, names and stray words of a text file, so it is read as one."""
    extra("openpyxl", "Excel workbooks", "excel")
    with reading("an .xlsx workbook"):
        book = pd.read_excel(
            path, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    sheets = {name: sheet.map(_as_text) for name, sheet in book.items()}
    name = one_of(options.sheet, sheets if options.sheet else _with_tables(sheets), "sheet")
    sheet = sheets[name].loc[:, sheets[name].ne("").any()]
    rows = sheet.to_csv(sep="\t", header=False, index=False, lineterminator="\n").split("\n")
    lines = [row if row.strip('\t"') else "" for row in rows]
    return parse_lines(lines, replace(options, separator="\t"), f"sheet {name!r}, row")


def _as_text(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    return " ".join(str(value).split())


def _with_tables(sheets: dict[str, pd.DataFrame]) -> list[str]:
    filled = [name for name, sheet in sheets.items() if sheet.size]
    tables = [name for name in filled if sheets[name][:200].map(is_value).any(axis=1).sum() > 2]
    return tables or filled or list(sheets)[:1]
