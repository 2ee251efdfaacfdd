"""A response over time, and a spectrum, each with its interval."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ..graphs.labels import lag_unit
from .canvas import BLUE, GREY, PALE, axes_or_new, short_name


def plot_response(response: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw what `result.response` gives, against the time since the source rose."""
    _check(response, "effect", "response")
    unit, names = lag_unit(response.attrs), _names(response)
    ax = _band(ax, unit.step * response.index.to_numpy(), response, "effect")
    how = "stays one unit higher" if response.attrs.get("held") else "rises by one unit"
    ax.set_xlabel(f"{unit.name} since {names[0]} {how}", parse_math=False)
    ax.set_ylabel(f"change in {names[1]}", parse_math=False)
    ax.locator_params(axis="x", integer=float(unit.step).is_integer(), min_n_ticks=1)
    return ax


def plot_spectrum(spectrum: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw what `result.spectrum` gives."""
    _check(spectrum, "transfer_entropy", "spectrum")
    ax = _band(ax, spectrum.index.to_numpy(), spectrum, "transfer_entropy")
    ax.set_xlabel(str(spectrum.index.name or "frequency"), parse_math=False)
    ax.set_ylabel("transfer entropy (nats)")
    ax.set_title(" → ".join(_names(spectrum)), parse_math=False)
    ax.margins(x=0)
    return ax


def _check(table: Any, column: str, method: str) -> None:
    if not isinstance(table, pd.DataFrame) or not {column, "low", "high"} <= set(table):
        raise ValueError(f"{method} must be a DataFrame from result.{method}(source, target)")


def _names(table: pd.DataFrame) -> list[str]:
    return [short_name(table.attrs.get(end, f"the {end}")) for end in ("source", "target")]


def _band(ax: Axes | None, x: Any, table: pd.DataFrame, column: str) -> Axes:
    ax = axes_or_new(ax)
    ax.fill_between(x, table["low"], table["high"], color=PALE, label="95% interval")
    ax.plot(x, table[column], color=BLUE, marker="o" * (len(table) <= 30), ms=4, label="estimate")
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.legend(frameon=False)
    return ax
