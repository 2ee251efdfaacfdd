"""Transfer entropy against lag, dimension or time."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..arrays import Floats
from .canvas import BLUE, GREY, VERMILION, axes_or_new

AXIS_LABELS = {"lag": "source lag (samples)", "dimension": "embedding dimension"}
MEANS_PER_PLOT = 50


def plot_profile(series: pd.Series, *, ax: Axes | None = None) -> Axes:
    """Draw transfer entropy against lag or dimension, as `transfer_entropy_profile` gives it."""
    if not isinstance(series, pd.Series) or series.index.name not in AXIS_LABELS:
        raise ValueError(
            'series must be a pandas Series whose index is named "lag" or "dimension"; '
            "make one with transfer_entropy_profile"
        )
    ax = axes_or_new(ax)
    ax.plot(series.index, series.to_numpy(), marker="o", markersize=4)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.set(xlabel=AXIS_LABELS[series.index.name], ylabel="transfer entropy (nats)")
    ax.locator_params(axis="x", integer=True)
    return ax


def plot_local(series: pd.Series | Floats, *, ax: Axes | None = None) -> Axes:
    """Draw local transfer entropy over time, with its mean over a fiftieth of the recording.

    Missing values stay gaps. Trials are drawn one after another.
    """
    if np.ndim(series) != 1:
        raise ValueError(f"series has shape {np.shape(series)}; give one value for each time")
    local = pd.Series(series, dtype=float)
    if not isinstance(local.index, pd.DatetimeIndex) and local.index.dtype.kind not in "iuf":
        local = local.reset_index(drop=True)
    ax = axes_or_new(ax, (8, 3.5))
    ax.plot(local.index, local.to_numpy(), color=BLUE, alpha=0.45, linewidth=0.5, label="local")
    if (window := len(local) // MEANS_PER_PLOT) > 1:
        mean = local.rolling(window, center=True, min_periods=window // 2).mean()
        label = f"mean of {window:,} samples"
        ax.plot(local.index, mean.where(local.notna()).to_numpy(), color=VERMILION, label=label)
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.set_xlabel(str(local.index.name or "time"), parse_math=False)
    ax.set_ylabel("local transfer entropy (nats)")
    return ax
