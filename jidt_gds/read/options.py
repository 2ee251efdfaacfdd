"""The options that settle how a file is read."""

import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from ..series.time_column import TimeOptions

NO_HEADER = "header=False (--no-header)"


@dataclass(frozen=True)
class Options(TimeOptions):
    """See `read_series` for the meaning of each field."""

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
        if self.names is not None and self.names in self.by:
            raise ValueError(f"{self.names!r} is in both by and names; it can name only one")
        if self.columns is not None and not self.columns:
            raise ValueError("columns is empty; name at least one, or leave it out to read all")

    @property
    def labels(self) -> set[str]:
        """The columns whose cells are labels, whatever they look like."""
        return {str(name) for name in (*self.categories, *self.by, self.names) if name is not None}


def _at_least(value: object, least: int) -> bool:
    return isinstance(value, int) and value >= least


def extra(library: str, what: str, name: str) -> ModuleType:
    """The library for a format, which an extra of the package installs."""
    try:
        return import_module(library)
    except ImportError as error:
        raise ValueError(
            f"reading {what} needs the '{name}' extra; "
            f'in your clone of jidt-gds run: pip install ".[{name}]"'
        ) from error


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Report as bad input whatever a library raises for a file that it cannot read."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, classes and file names
            yield
    except Exception as error:
        raise ValueError(f"it is damaged or is not {kind} ({error})") from error
