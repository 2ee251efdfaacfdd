"""Names, lags and p-values as text, alike in summaries, files and plots."""

import re
import unicodedata
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import pandas as pd

_CALENDAR = "days", "weeks", "months", "years"
_FINEST_PVALUE = 0.001
"""Below this a p-value rests on the far tail of an approximation, and its digits mean little."""
_DAY = 86_400
_SECONDS = {"days": _DAY, "h": 3_600, "min": 60, "s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}


def printable(name: Hashable) -> str:
    """Return a node's name as one line, with control characters spelled out."""
    return "".join(
        repr(letter)[1:-1] if unicodedata.category(letter) == "Cc" else letter
        for letter in str(name)
    )


def format_pvalue(pvalue: float, is_bound: bool, alpha: float | None = None) -> str:
    """Return a p-value in two digits, or as under 0.001 or a smaller `alpha`, or as a bound."""
    if pd.isna(pvalue):
        return "not tested"
    if is_bound and pvalue < 1:
        return f">= {pvalue:.2g}"
    finest = min(_FINEST_PVALUE, alpha or 1)
    return f"< {finest:g}" if pvalue < finest else f"{pvalue:.2g}"


class LagUnit(NamedTuple):
    """One sample is `step` of the unit `name`. `is_time` marks a unit of the clock or calendar."""

    step: float = 1
    name: str = "samples"
    is_time: bool = False

    def number(self, lag: float) -> str:
        span = lag * self.step
        return f"{round(span) if self.is_time and span >= 100 else span:,.5g}"

    def spell(self, lag: float) -> str:
        name = self.name
        if self.number(lag) == "1" and name in ("samples", *_CALENDAR):
            name = name[:-1]
        return f"{self.number(lag)} {name}"


def lag_unit(settings: Mapping[str, Any]) -> LagUnit:
    """The unit in which to show a result's lags: that of its time axis, if it had one."""
    step, name = settings.get("time_step", 0), printable(settings.get("time_unit", ""))
    if not step > 0 or (step == 1 and name in ("", "sample")):
        return LagUnit()
    if unit := re.fullmatch(rf"(?i:time) ?[(\[_]({'|'.join(_SECONDS)})[)\]]?", name):
        step *= _SECONDS[unit[1]]
    elif (word := name.lower().removesuffix("s") + "s") in _CALENDAR:
        return LagUnit(step, word, True)
    elif name != "s":
        return LagUnit(step, f"units of {name or 'the index'}")
    months = round(step / _DAY / 30.44)
    if months and abs(step / _DAY - 30.44 * months) < 1:
        return (
            LagUnit(months, "months", True) if months % 12 else LagUnit(months / 12, "years", True)
        )
    name = next((name for name, size in _SECONDS.items() if step >= 0.9999 * size), "ns")
    return LagUnit(step / _SECONDS[name], name, True)
