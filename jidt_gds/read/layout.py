"""Find where a table starts among title rows, and which row names its columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ..series.dates import is_date_or_clock
from ..series.messages import spell
from ..series.time_column import is_time_name
from .across import times_across
from .cells import MISSING, is_value
from .options import NO_HEADER, Options

_UNIT = re.compile(r"[(\[].*|\w{1,3}/\w{1,3}|m?s|sec|-|%")
_BARE_UNIT = re.compile(
    r"[kMcdhmµμun]?([msglLVAWKNJST]|Hz|Pa|bar|mol|Wh)[23²³]?|[hdCF]|.*[/%°º$€£].*|(?i:deg.*|celsius"
    r"|min|pp[mb]|[rb]pm|mmHg|dB|rad|psi|ft|cfs|mph|usd|eur|utc|ts|avg|percent|count|volt|sec(ond)?|met(er|re)"
    r"|[ymdhs]{2,4}([-.: ][ymdhs]{2,4})+)s?"
)
_MOST = 0.7
_WHOLE = re.compile(r"-?\d+")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    names: list[str] | None
    data: list[Row]
    width: int
    units: Sequence[Row] = ()


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells in a row of data."""
    return Counter(len(row.cells) for row in reversed(_past_titles(rows))).most_common(1)[0][0]


def _past_titles(rows: Sequence[Row]) -> Sequence[Row]:
    """Some late rows, by choice those that start with a value."""
    later = rows[len(rows) // 2 :][-30:]
    valued = [row for row in later if is_value(row.cells[0])]
    return valued if len(valued) > 1 else later


def find_layout(rows: list[Row], options: Options, *, spaced: bool) -> Layout:
    """Split the first rows of a file into titles, names and data.

    `spaced` says that cells are parted by spaces, so that the words of a title count as cells.
    """
    header = options.header
    across = (row for row in rows if times_across(row.cells) and not is_value(row.cells[0]))
    if header is None and (
        top := rows[1] if rows[1:] and rows[0].cells[0] == "TOA5" else next(across, None)
    ):
        rows, header = rows[rows.index(top) :], top.line
    width = usual_width(rows)
    valued = _value_columns(rows, width)
    start = _first_data_row(rows, valued, width, options)
    if header is False:
        return Layout(None, rows[start:], width)
    if header := header or _above_units(rows[:start], width):
        return _with_given_header(rows, start, width, header, bool(valued))
    if not valued:
        return _all_words(rows[start:], width)
    if _numbers_are_names(rows[:start], rows[start:], width):
        return Layout(rows[start].cells, rows[start + 1 :], width)
    names = _names(rows[:start], rows[start:], width, spaced)
    return Layout(names, rows[start:], width + bool(names and any(names[width:])))


def column_labels(names: list[str] | None, width: int) -> list[Hashable]:
    """A label for each column: its name, or else its position."""
    names = (names or []) + [""] * width
    return [unicodedata.normalize("NFC", names[i]) or i for i in range(width)]


def _value_columns(rows: list[Row], width: int) -> list[int]:
    """The columns that hold numbers or dates."""
    body = [row.cells for row in _past_titles(rows) if len(row.cells) == width]
    return [
        i
        for i in range(width)
        if sum(is_value(cells[i]) or -(cells[i] not in MISSING) for cells in body) > 0
    ]


def _first_data_row(rows: list[Row], valued: list[int], width: int, options: Options) -> int:
    gaps = MISSING.union(options.missing)
    timed = _starts_with_time(_past_titles(rows))

    def is_clean(cells: list[str]) -> bool:
        filled = [cells[i] for i in valued if cells[i] not in gaps]
        return all(map(is_value, filled)) and bool(filled or not valued)

    def is_flawed_data(cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell]
        if all(is_value(cell) or cell in gaps for cell in filled):
            return True
        if len(cells) == width + 1 and is_value(cells[0]) and is_clean(cells):
            return True  # it has a cell under a last name that the others lack
        if len(cells) != width or cells[0].endswith(":") or is_time_name(cells[0]):
            return False
        values = [cells[i] for i in valued if is_value(cells[i])]
        numbered_names = timed and not is_value(cells[0]) and all(map(_WHOLE.fullmatch, values))
        return bool(values) and not numbered_names

    full = (i for i, row in enumerate(rows) if len(row.cells) == width and is_clean(row.cells))
    start = first_clean = next(full, 0)
    while start and is_flawed_data(rows[start - 1].cells):
        start -= 1
    while (
        0 < start < first_clean
        and width > 1
        and not any(rows[start].cells + rows[start - 1].cells[1:])
    ):
        start += 1  # empty rows under a title
    return start


def _starts_with_time(rows: Sequence[Row]) -> bool:
    first = [row.cells[0] for row in rows]
    if all(map(_WHOLE.fullmatch, first)):
        return all(int(b) - int(a) == 1 for a, b in pairwise(first))
    return all(map(is_date_or_clock, first))


def _with_given_header(
    rows: list[Row], start: int, width: int, header: int, has_values: bool
) -> Layout:
    line = rows[0].line if header is True else header
    at = next((i for i, row in enumerate(rows) if row.line == line), None)
    if at is None:
        raise ValueError(f"{spell('header', header)} points at no row of names")
    width += any(rows[at].cells[width:])  # a last name without cells
    if not _fits(rows[at].cells, width):
        raise _miscounted(rows[at], width)
    below = at + 1
    while has_values and below < start and not any(map(is_value, rows[below].cells)):
        below += 1  # units
    return Layout(rows[at].cells, rows[below:], width, rows[at + 1 : below])


def _above_units(above: list[Row], width: int) -> int | None:
    """The line of the names, if rows of units stand between them and the data."""
    for upper, lower in reversed(list(pairwise(above))):
        named = width + any(upper.cells[width:])
        share = 0 if is_time_name(upper.cells[0]) else _MOST  # under such names, one unit tells
        if not (_holds_units(lower, share) and _also_names(upper, lower, named, spaced=False)):
            break
        if not _holds_units(upper, _MOST):
            return upper.line
    return None


def _holds_units(row: Row, share: float) -> bool:
    units = [bool(_UNIT.fullmatch(c) or _BARE_UNIT.fullmatch(c)) for c in row.cells if c]
    return sum(units) > share * len(units) and not any(map(is_time_name, row.cells))


def _all_words(rows: list[Row], width: int) -> Layout:
    """With no numbers to go by, the first row holds names unless its words come again."""
    later = {cell for row in rows[1:] for cell in row.cells} - MISSING
    if later.intersection(rows[0].cells):
        return Layout(None, rows, width)
    return Layout(rows[0].cells, rows[1:], width)


def _numbers_are_names(above: list[Row], rows: list[Row], width: int) -> bool:
    """Whether a first row of whole numbers, such as pandas writes, is a header."""
    first = rows[0].cells
    names = first if first[0] else first[1:]
    if (above and _fits(above[-1].cells, width)) or len(rows) < 3 or len(names) < 2:
        return False
    if len(set(names)) < len(names) or not all(map(_WHOLE.fullmatch, names)):
        return False
    counts_up = names == [str(i) for i in range(len(names))]
    later = [cell for row in rows[1:30] for cell in row.cells[-len(names) :]]
    fractional = sum(bool(_WHOLE.fullmatch(cell)) for cell in later) < len(later) / 10
    if counts_up and (fractional or not first[0]):
        return True
    if fractional:
        raise ValueError(
            f"line {rows[0].line} may hold names or data; "
            f"pass {spell('header', rows[0].line)} or {NO_HEADER}"
        )
    return False


def _names(above: list[Row], data: list[Row], width: int, spaced: bool) -> list[str] | None:
    if not above:
        return None
    last = above[-1]
    if len(above) > 1 and _also_names(above[-2], last, width, spaced):
        raise ValueError(
            f"lines {above[-2].line} and {last.line} both look like column names; "
            f"choose with {spell('header', above[-2].line)} or {spell('header', last.line)}"
        )
    is_title = not any(last.cells[1:]) and width > 1 and any(any(r.cells[1:]) for r in data)
    if is_title or last.cells[0].endswith(":"):
        return None
    if len(last.cells) == width - 1 and _has_row_labels(data):
        return ["", *last.cells]  # as R writes a table
    used = max((i + 1 for r in data for i, cell in enumerate(r.cells[:width]) if cell), default=0)
    if used <= len(last.cells) and not any(last.cells[width:]):
        return last.cells
    if spaced or data[0].line > last.line + 1:
        return None
    if len(last.cells) == width + 1:  # the last has no cells
        return last.cells
    raise _miscounted(last, width)


def _also_names(upper: Row, lower: Row, width: int, spaced: bool) -> bool:
    if spaced and not any(map(_UNIT.fullmatch, lower.cells)):
        return False  # a title may happen to have as many words as the table has columns
    filled = sum(map(bool, upper.cells))
    return (
        upper.line + 1 == lower.line
        and _fits(upper.cells, width)
        and filled >= max(2, sum(map(bool, lower.cells)))
        and not upper.cells[0].endswith(":")
        and not any(map(is_value, upper.cells))
    )


def _has_row_labels(data: list[Row]) -> bool:
    first = [row.cells[0] for row in data[:10]]
    counts_up = first == [str(i + 1) for i in range(len(first))]
    return counts_up or all(re.match(r"\d{4}-\d\d-", cell) for cell in first)


def _fits(cells: list[str], width: int) -> bool:
    return len(cells) >= width and not any(cells[width:])


def _miscounted(row: Row, width: int) -> ValueError:
    return ValueError(
        f"line {row.line} has {len(row.cells)} names but the rows below have {width} values; "
        f"correct it, or pass {spell('separator')} or {NO_HEADER}"
    )
