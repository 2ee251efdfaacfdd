"""The transfer entropy of every ordered pair, as a heat map."""

import textwrap

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from ..graphs.learned import LearnedGraph
from .canvas import BLUE, GREEN, PURPLE, VERMILION, axes_or_new, longest_name, short_name

MOST_NAMES = 60


def plot_matrix(result: LearnedGraph, *, ax: Axes | None = None) -> Axes:
    """Draw each candidate's transfer entropy, with sources down and targets across.

    A dot marks an edge, in the colour of its sign; a triangle a possible link; a ring a link
    without direction; and a grey cell an untested pair.
    """
    n_nodes = len(result.nodes)
    inches = min(4 + n_nodes / 10 + 0.08 * longest_name(result.nodes), 11)
    ax = axes_or_new(ax, (inches + 1, inches))
    index = {node: position for position, node in enumerate(result.nodes)}
    values = np.full((n_nodes, n_nodes), np.nan)
    sources, targets = np.array(
        [[index[node] for node in result.candidates[end]] for end in ("source", "target")]
    )
    values[sources, targets] = result.strengths
    top = values[np.isfinite(values)].max(initial=0) or 1
    image = ax.imshow(values, cmap=colormaps["Blues"].with_extremes(bad="0.8"), vmin=0, vmax=top)
    table = result.candidates
    at_once = "; at lag 0, mutual information" * bool(
        table.get("mutual_information", table["lag"] * np.nan).notna().any()
    )
    ax.figure.colorbar(image, ax=ax, label=f"transfer entropy{at_once} ({result.unit})", shrink=0.8)
    area, signs = min(70, 900 / n_nodes), table.get("sign", table["lag"] * 0 + 1)[table["kept"]]
    colours = [{1: BLUE, -1: VERMILION}.get(sign, "0.15") for sign in signs]
    ax.scatter(
        targets[table["kept"]],
        sources[table["kept"]],
        area,
        colours,
        edgecolors="white",
        linewidths=1,
    )
    if len(result.possible):
        tied = table["possible"]
        ax.scatter(
            targets[tied], sources[tied], area, PURPLE, marker="^", edgecolors="white", lw=0.6
        )
    if len(result.undirected):
        ends = [[index[node] for node in result.undirected[end]] for end in ("source", "target")]
        ax.scatter(ends[0] + ends[1], ends[1] + ends[0], area, "white", edgecolors=GREEN, lw=1.2)
    ticks = range(0, n_nodes, 1 + (n_nodes - 1) // MOST_NAMES)
    names = [short_name(result.nodes[tick]) for tick in ticks]
    size = 10 if n_nodes <= 25 else 7
    crowded = longest_name(names) * len(names) > 30
    ax.set_xticks(ticks, names, size=size, parse_math=False, rotation=90 if crowded else 0)
    ax.set_yticks(ticks, names, size=size, parse_math=False)
    ax.set(
        xlabel="target",
        ylabel="source",
    )
    key = ["Dots mark edges" + ": blue positive, vermilion negative" * ("sign" in table)]
    key += ["triangles, possible links"] * bool(len(result.possible))
    key += ["rings, links without direction"] * bool(len(result.undirected))
    ax.set_title(textwrap.fill("; ".join(key), 56), size=10)
    return ax
