"""The command-line options that say which files to read, and how."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# Each option's flag is the keyword of read_series, with hyphens.
_DETAILS: dict[str, dict[str, Any]] = {
    "by": {
        "metavar": "COLUMN",
        "nargs": "+",
        "help": "columns that split a long table into trials",
    },
    "names": {"metavar": "COLUMN", "help": "the column that names each row's node"},
    "every": {"metavar": "STEP", "help": "a regular step for irregular times, such as 0.005 or 1s"},
    "events": {"action": "store_true", "help": "rows are events, to be counted in each step"},
    "axes": {"help": "an array's axes in order, such as node,time or node,time,trial"},
    "variable": {"metavar": "NAME", "help": "which array or table of a file with several"},
    "sheet": {"metavar": "NAME", "help": "which sheet of a workbook to read"},
    "skip_rows": {"metavar": "N", "type": int, "help": "ignore the first N lines"},
    "separator": {
        "metavar": "MARK",
        "type": lambda mark: {"tab": "\t", r"\t": "\t", "space": " "}.get(mark, mark),
        "help": "the character between cells, or tab or space",
    },
    "decimal": {"metavar": "MARK", "help": "the decimal mark, a point or a comma"},
    "thousands": {"metavar": "MARK", "help": "the mark between thousands"},
    "missing": {"metavar": "VALUE", "nargs": "+", "help": "values that mean missing, such as -999"},
    "categories": {"metavar": "NAME", "nargs": "+", "help": "columns to read as labels"},
    "timezone": {"metavar": "ZONE", "help": "the zone of local times, such as Europe/Berlin"},
    "encoding": {"metavar": "NAME", "help": "the encoding of text (default: utf-8)"},
}
_KEYWORDS = ("columns", "join", "trials", "time", "header", "day_first", *_DETAILS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add FILE... and the options of `read_series`. Those left out keep its defaults."""
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="text, arrays, a workbook, Parquet, EEG or MEG, NetCDF, or a Stata, SPSS or R table",
    )
    group = parser.add_argument_group("reading the files", argument_default=argparse.SUPPRESS)
    group.add_argument("--columns", nargs="+", metavar="NAME", help="use only these columns")
    several = group.add_mutually_exclusive_group()
    several.add_argument("--join", action="store_true", help="line the files up on their time axis")
    several.add_argument("--trials", action="store_true", help="take each file as one trial")
    time = group.add_mutually_exclusive_group()
    time.add_argument("--time", metavar="NAME", help="the time column (default: find it)")
    _add_constant(time, "--no-time", "time", None, "take the rows as they stand")
    header = group.add_mutually_exclusive_group()
    header.add_argument("--header", type=int, metavar="LINE", help="the line that holds the names")
    _add_constant(header, "--no-header", "header", False, "the columns have no names")
    order = group.add_mutually_exclusive_group()
    _add_constant(order, "--day-first", "day_first", True, "01/02/2024 is in February")
    _add_constant(order, "--month-first", "day_first", False, "01/02/2024 is in January")
    for keyword, details in _DETAILS.items():
        group.add_argument("--" + keyword.replace("_", "-"), **details)


def _add_constant(group: Any, flag: str, keyword: str, value: bool | None, text: str) -> None:
    group.add_argument(flag, dest=keyword, action="store_const", const=value, help=text)


def read(args: argparse.Namespace) -> "pd.DataFrame | list[pd.DataFrame]":
    """What `read_series` gives for these arguments. Names the time axis on standard error."""
    from ..read import read_series
    from ..series.time_column import POSITION

    given = {keyword: getattr(args, keyword) for keyword in _KEYWORDS if hasattr(args, keyword)}
    data = read_series(args.files, **given)
    axis = (data[0] if isinstance(data, list) else data).index.name
    if axis not in (None, POSITION):
        print(f"Column {axis!r} is the time axis.", file=sys.stderr)
    return data


def read_with_mask(args: argparse.Namespace, name: str, *values: str) -> tuple[Any, list[Any]]:
    """The data less the column `name`, and for each trial the rows where it has one of `values`."""
    import pandas as pd

    from ..api.trials import taken
    from ..series.messages import listing

    if hasattr(args, "columns") and name not in args.columns:
        args = argparse.Namespace(**vars(args) | {"columns": [*args.columns, name]})
    data = read(args)
    trials = data if isinstance(data, list) else [data]
    flags = [taken(trial, name) for trial in trials]
    known = pd.concat(flags).dropna().unique().tolist()
    spelt = {each: _spellings(each) for each in known}
    if not values and not all(words & {"0", "1", "true", "false"} for words in spelt.values()):
        raise ValueError(
            f"--mask {name}: the column holds {listing(known)}; name the values that count after it"
        )
    wanted = {value.lower() for value in values} or {"1", "true"}
    if not (chosen := [each for each in known if spelt[each] & wanted]):
        raise ValueError(f"--mask {name} leaves no rows: the column holds only {listing(known)}")
    return data, [each.isin(chosen).to_numpy() for each in flags]


def _spellings(value: object) -> set[str]:
    """How one might type a cell. A column with gaps holds 12 as 12.0, and true as 1.0."""
    words = {str(value).lower(), str(value).removesuffix(".0")}
    return words | ({"1", "true"} if value == 1 else {"0", "false"} if value == 0 else set())
