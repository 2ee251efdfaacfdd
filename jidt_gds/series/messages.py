"""How messages about the data spell options, names and rows."""

import difflib
import shlex
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any

NO_TIME = "time=None (--no-time)"
_LISTED = 12

Place = Callable[[int], str]
"""Names a row, given its position."""


def row_number(position: int) -> str:
    return f"row {position + 1}"


def spell(name: str, value: object = ...) -> str:
    """An option as it is typed in Python and, in brackets, on the command line."""
    flag = "--" + name.replace("_", "-")
    if value is ...:
        return f"{name}= ({flag})"
    if value is True:
        return f"{name}=True ({flag})"
    return f"{name}={value!r} ({flag} {shlex.join(map(str, as_list(value)))})"


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def listing(names: Iterable[object]) -> str:
    """The first few names, for a message."""
    shown = [repr(name) for name in names]
    more = f" and {len(shown) - _LISTED} more" if len(shown) > _LISTED else ""
    return ", ".join(shown[:_LISTED]) + more


def one_of(wanted: Hashable | None, names: Collection[Any], option: str) -> Any:
    """The name that an option asks for, or else the only one."""
    if wanted is None and len(names) > 1:
        raise ValueError(f"it holds {listing(names)}; choose one with {spell(option)}")
    return next(iter(names)) if wanted is None else look_up(wanted, names, option)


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
