"""When each link is there, as a heat map of pairs against windows."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from .canvas import axes_or_new, short_name

MOST_PAIRS = 30
_COLUMNS = {"source", "target", "start", "transfer_entropy", "pvalue", "kept"}


def plot_over_time(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each pair's transfer entropy in each window, from the table of `learn_over_time`.

    A dot marks an edge, and a grey cell an untested pair. Of over 30 pairs, the most certain show.
    """
    if not isinstance(table, pd.DataFrame) or not set(table) >= _COLUMNS or table.empty:
        raise ValueError("table must be a DataFrame from learn_over_time, with some of its rows")
    row, pairs = pd.factorize(pd.Series(list(zip(table["source"], table["target"], strict=True))))
    column, starts = pd.factorize(table["start"], sort=True)
    values, kept = np.full((len(pairs), len(starts)), np.nan), table["kept"].to_numpy()
    values[row, column] = table["transfer_entropy"].fillna(table.get("mutual_information", np.nan))
    edges = np.zeros(values.shape, bool)
    edges[row, column] = kept
    doubt = pd.Series(table["pvalue"].fillna(1).to_numpy() - kept).groupby(row).min()
    shown = np.sort(doubt.nsmallest(MOST_PAIRS).index)

    ax = axes_or_new(ax, (8, 1.6 + 0.25 * len(shown)))
    half = np.diff(starts).min() / 2 if len(starts) > 1 else 0.5
    mesh = ax.pcolormesh(
        [starts[0] - half, *(starts[1:] + starts[:-1]) / 2, starts[-1] + half],
        np.arange(len(shown) + 1) - 0.5,
        values[shown],
        cmap=colormaps["Blues"].with_extremes(bad="0.8"),
        vmin=0,
        vmax=np.nan_to_num(values[shown]).max() or 1,
    )
    at_once = "; at lag 0, mutual information" * bool(np.any(kept & (table.get("lag", 1) == 0)))
    ax.figure.colorbar(mesh, ax=ax, label=f"transfer entropy{at_once} (nats)")
    places, windows = edges[shown].nonzero()
    area = np.clip(2000 / len(starts), 6, 50)
    ax.scatter(starts[windows], places, area, "0.15", edgecolors="white", linewidths=0.6)
    names = [" → ".join(map(short_name, pair)) for pair in pairs[shown]]
    ax.set_yticks(range(len(shown)), names, parse_math=False)
    length = f" of {table.attrs['window']:,} samples" if "window" in table.attrs else ""
    ax.set(xlabel=f"first sample of the window{length}", ylim=(len(shown) - 0.5, -0.5))
    some = f"; {len(shown)} of {len(pairs):,} pairs are shown" * (len(shown) < len(pairs))
    ax.set_title(f"Dots mark edges{some}", size=10)
    return ax
