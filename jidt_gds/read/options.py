"""The options that settle how a file is read, and how messages spell them."""

import difflib
import shlex
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

NO_TIME = "time=None (--no-time)"
NO_HEADER = "header=False (--no-header)"
_LISTED = 12


@dataclass(frozen=True)
class Options:
    """See `read_series` for the meaning of each field."""

    columns: Sequence[Hashable] | None = None
    time: Hashable | None = "auto"
    day_first: bool | None = None
    timezone: str | None = None
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    header: int | bool | None = None
    skip_rows: int = 0
    encoding: str = "utf-8"
    missing: Sequence[str] = ()
    categories: Sequence[Hashable] = ()
    sheet: str | None = None
    variable: str | None = None
    axes: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        for name, mark in (("separator", self.separator), ("thousands", self.thousands)):
            if mark is not None and (len(mark) != 1 or mark.isalnum() or mark in '"\r\n'):
                raise ValueError(f"{name} must be one punctuation mark or space, not {mark!r}")
        if self.thousands is not None and self.thousands == self.decimal:
            raise ValueError(f"decimal and thousands are both {self.decimal!r}; they must differ")
        if not isinstance(self.header, bool | None) and not _at_least(self.header, 1):
            raise ValueError(
                f"header={self.header!r} is not a line number, counted from 1; "
                f"for a table without names pass {NO_HEADER}"
            )
        if not _at_least(self.skip_rows, 0):
            raise ValueError(f"skip_rows must be a count of lines, not {self.skip_rows!r}")
        if self.columns is not None and not self.columns:
            raise ValueError("columns is empty; name at least one, or leave it out to read all")


def _at_least(value: object, least: int) -> bool:
    return isinstance(value, int) and value >= least


def spell(name: str, value: object = ...) -> str:
    """An option as it is typed in Python and, in brackets, on the command line."""
    flag = "--" + name.replace("_", "-")
    if value is ...:
        return f"{name}= ({flag})"
    if value is True:
        return f"{name}=True ({flag})"
    return f"{name}={value!r} ({flag} {shlex.quote(str(value))})"


def listing(names: Iterable[object]) -> str:
    """The first few names, for a message."""
    shown = [repr(name) for name in names]
    more = f" and {len(shown) - _LISTED} more" if len(shown) > _LISTED else ""
    return ", ".join(shown[:_LISTED]) + more


def look_up(wanted: Hashable, names: Iterable[Hashable], kind: str) -> Hashable:
    """The name that reads as `wanted`, so that "0" finds 0."""
    by_text = {str(name): name for name in names}
    if str(wanted) in by_text:
        return by_text[str(wanted)]
    close = difflib.get_close_matches(str(wanted), by_text, n=1)
    guess = f" (did you mean {close[0]!r}?)" if close else ""
    raise ValueError(
        f"there is no {kind} {wanted!r}{guess}; choose from {listing(by_text.values())}"
    )


def needs_extra(what: str, extra: str) -> ValueError:
    """The error for a format whose library is not installed."""
    return ValueError(
        f"reading {what} needs the '{extra}' extra; "
        f'in your clone of jidt-gds run: pip install ".[{extra}]"'
    )
