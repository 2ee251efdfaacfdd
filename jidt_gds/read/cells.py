"""Tell numbers, dates, missing values and words apart, and give a column its type."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

import numpy as np
import pandas as pd

from ..series.dates import is_date_or_clock
from ..series.messages import spell
from ..series.remarks import holds_text, is_remarks, named_for_remarks
from .options import Options
from .table import Table

ERRORS = ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"]
MISSING = frozenset(
    ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "-nan", "NULL", "null", "#N/A", "<NA>"]
).union(ERRORS)
# Among text categories these may be labels, so they are missing only among numbers.
MISSING_NUMBER = frozenset(["None", "-", "--", "?", ".", "..", ":"])
_NUMBER = re.compile(r"[-+−(]?([.,]?\d[\d.,'’\s]*([eEdD][-+]?\d+)?|[Ii]nf(inity)?)[-)%]?")
_NUMBER_WITH_UNIT = re.compile(r"\W*\d[\d.,'’\s]*([eEdD][-+]?\d+)?(\s\S+|\W*|[.,]\d+\S+)")
_FRACTION = re.compile(r"[-+−]?[\d.,'’\s]*([.,])\d+([eE][-+]?\d+)?")
_GROUPED = r"[-+−]?[1-9]\d{0,2}(?:MARK\d{2,3})*MARK\d{3}"
_IN_DOUBT = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def is_number(cell: str) -> bool:
    """Whether the cell is a number in any country's spelling."""
    return _NUMBER.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date_or_clock(cell)


def decimal_mark(rows: Iterable[Sequence[str]], separator: str, options: Options) -> str:
    """The decimal mark of most cells, by choice of those that can be read only one way."""
    if options.decimal or options.thousands in (".", ","):
        return options.decimal or ("," if options.thousands == "." else ".")
    columns = list(zip_longest(*rows, fillvalue=""))
    found = [
        m for c in chain(*columns) if (m := _FRACTION.fullmatch(c)) and not is_date_or_clock(c)
    ]
    sure = [match for match in found if not _IN_DOUBT.fullmatch(match[0])]
    # A mark that comes twice in a number parts its thousands, so the other is the decimal one.
    commas = sum((m[1] == ",") == (m[0].count(m[1]) == 1) for m in sure or found)
    mark = "," if 2 * commas > len(sure or found) else "."
    marked = (" ".join(column) for column in columns if any(map(_IN_DOUBT.fullmatch, column)))
    beside_hundreds = any(re.search(r"(?<!\S)-?\d{3}(?!\S)", column) for column in marked)
    if not sure and (beside_hundreds or (mark == "," and separator != ";")):
        raise ValueError(
            f"the mark in {found[0][0]!r} may part decimals or thousands; "
            f"pass {spell('decimal', mark)} or {spell('thousands', mark)}"
        )
    return mark


def typed(column: pd.Series, table: Table, options: Options) -> pd.Series:
    """A column as finite numbers or as text categories. Its index holds the rows' positions."""
    if column.name in options.categories:
        return _tidy_text(column)
    if str(column.name) in options.labels and column.dtype.kind == "O":
        return _labels(column, table)
    if holds_text(column.dtype):
        column = _numbers_or_categories(_tidy_text(column), table, options)
    if column.dtype.kind not in "iuf":
        return column
    if options.missing:
        codes = to_numbers(pd.Series(options.missing), table.decimal, None)
        column = column.mask(column.isin(codes.dropna()))
    infinite = column.index[column.isin([np.inf, -np.inf])] if column.dtype.kind == "f" else []
    if len(infinite):
        raise ValueError(
            f"{table.place(infinite[0])}, column {column.name!r} is infinite; correct it, or "
            f"read it as a gap with {spell('missing', str(column[infinite[0]]))}"
        )
    return column


def _tidy_text(column: pd.Series) -> pd.Series:
    """Text without the differences that cannot be seen."""
    tidy = {
        cell: unicodedata.normalize("NFC", str(cell)).strip() for cell in column.dropna().unique()
    }
    return column.map(tidy)


def _labels(column: pd.Series, table: Table) -> pd.Series:
    """The labels of trials or nodes. They stay text, unless all are plain whole numbers."""
    codes, distinct = column.factorize(use_na_sentinel=False)
    firsts = np.maximum.accumulate(codes).searchsorted(range(len(distinct)))
    labels = _tidy_text(pd.Series(distinct, firsts, object, column.name))
    _check_spelling(labels := labels.mask(labels == ""), table)
    is_whole = labels.astype(str).str.fullmatch(r"(0|[1-9]\d{0,14})(\.0)?").all()
    return pd.Series(
        pd.Categorical(pd.to_numeric(labels).astype(int) if is_whole else labels)[codes]
    )


def _numbers_or_categories(text: pd.Series, table: Table, options: Options) -> pd.Series:
    text = text.mask(text.isin([*MISSING, *options.missing]))
    if _holds_words(text):
        if not (is_remarks(text) or named_for_remarks(text)):
            _check_spelling(text, table)
        return text
    text = text.mask(text.isin(MISSING_NUMBER))
    numbers = to_numbers(text, table.decimal, options.thousands)
    strays = text[numbers.isna() & text.notna()]
    if strays.empty:
        return numbers
    stray = strays.iloc[0]
    remedy = (
        f"say how numbers are written with {spell('decimal')} and {spell('thousands')}"
        if is_number(stray)
        else f"read it as a gap with {spell('missing', stray)}, "
        f"or read the column as labels with {spell('categories', text.name)}"
    )
    raise ValueError(
        f"{table.place(strays.index[0])}, column {text.name!r}: cannot read {stray!r} as a "
        f"number; correct it, or {remedy}"
    )


def _holds_words(text: pd.Series) -> bool:
    """Whether a column holds labels or remarks, and not numbers with some words among them."""
    counts = text.value_counts()
    if not any(map(_NUMBER_WITH_UNIT.fullmatch, counts.index)):
        return not counts.empty
    if all(map(is_number, counts.index[:100])):
        return False
    counts = counts.drop(list(MISSING_NUMBER), errors="ignore")
    plain = np.array(list(map(is_number, counts.index)))
    numeric = plain | [_NUMBER_WITH_UNIT.fullmatch(cell) is not None for cell in counts.index]
    if named_for_remarks(text):
        return not plain.all()
    return bool(plain.mean() < 0.5 and 2 * counts[numeric].sum() < len(text))


def to_numbers(text: pd.Series, decimal: str, thousands: str | None) -> pd.Series:
    """The numbers in some cells, or NaN. Another mark between groups of digits is skipped."""
    plain, other = text.astype("string").str.normalize("NFKC"), ".,".replace(decimal, "")
    grouped = plain.str.fullmatch(_GROUPED.replace("MARK", f"[{other}'’ ]") + rf"(\{decimal}\d*)?")
    plain = plain.mask(grouped.fillna(False), plain.str.replace(f"[{other}'’ ]", "", regex=True))
    marks = {"−": "-", "D": "e", other: "?", decimal: "."} | ({thousands: ""} if thousands else {})
    return pd.to_numeric(plain.str.translate(str.maketrans(marks)), errors="coerce").astype(float)


def _check_spelling(text: pd.Series, table: Table) -> None:
    """Refuse labels such as "wet" and "Wet.", which would count as two states."""
    seen: dict[str, str] = {}
    for position, label in text.dropna().drop_duplicates().items():
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if seen.setdefault(plain, label) != label:
            raise ValueError(
                f"{table.place(position)}, column {text.name!r}: {label!r} is also spelt "
                f"{seen[plain]!r}; spell them alike, or keep them apart with "
                f"{spell('categories', text.name)}"
            )
