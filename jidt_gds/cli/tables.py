"""Print and write the tables that commands give."""

import argparse
from typing import TYPE_CHECKING

from ..files import checked_extension, spreadsheet_safe, write_atomically
from .outputs import add_force

if TYPE_CHECKING:
    import pandas as pd


def add_outputs(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    output = parser.add_argument_group("output")
    output.add_argument("--out", metavar="FILE", help="write every pair's row: .csv")
    add_force(output)
    return output


def check_extension(path: str | None) -> None:
    if path is not None:
        checked_extension(path, (".csv",))


def write_table(table: "pd.DataFrame", path: str | None) -> None:
    if path is not None:
        text = (
            table.map(_cell)
            .rename(columns=spreadsheet_safe)
            .to_csv(index=False, lineterminator="\r\n")
        )
        write_atomically(path, text.encode())


def _cell(value: object) -> object:
    return spreadsheet_safe("; ".join(map(str, value)) if isinstance(value, tuple) else value)


def print_table(heading: str, rows: "pd.DataFrame") -> None:
    from ..graphs.labels import printable

    print(heading)
    if len(rows):
        named = rows.assign(
            **{
                end: rows[end].map(printable)
                for end in {"source", "target", "node", "term"} & {*rows}
            }
        )
        print(f"\n{named.to_string(index=False, float_format='{:.3g}'.format)}")
