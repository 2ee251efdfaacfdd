"""A network, drawn so that no line passes behind a node."""

import textwrap
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..arrays import Floats
from ..graphs import GraphLike, as_digraph
from ..graphs.comparison import side_by_side
from ..graphs.labels import LagUnit, lag_unit
from ..graphs.learned import LearnedGraph
from .canvas import BLUE, GREEN, GREY, ORANGE, PURPLE, VERMILION, short_name
from .layout import arranged, given_places
from .routes import Router, label_places
from .sheet import Sheet, half_size

VERDICTS: dict[str, dict[str, Any]] = {
    "found": {"color": BLUE, "linestyle": "-"},
    "false": {"color": VERMILION, "linestyle": "-."},
    "missed": {"color": GREY, "linestyle": ":"},
}
SIGNS: dict[str, dict[str, Any]] = {
    "positive": {"color": BLUE, "linestyle": "-"},
    "negative": {"color": VERMILION, "linestyle": "-", "hollow": True},
    "not monotone": {"color": "0.15", "linestyle": "-"},
}
OTHERS: dict[str, dict[str, Any]] = {
    "possible": {"color": PURPLE, "linestyle": ":"},
    "no direction": {"color": GREEN, "linestyle": "--"},
    "no direction, negative": {"color": ORANGE, "linestyle": "-."},
}
MOST_LABELLED_EDGES = 80
_NAME_SIZE, _LAG_SIZE = 11, 8.5
_THINNEST, _THICKEST, _PLAIN = 0.6, 3.6, 1.3
_LABEL_BOX = {"boxstyle": "round,pad=0.1", "facecolor": "white", "edgecolor": "none"}
_REACH, _LEAST_SCALE = 1.4, 90
"""In the Axes' data a layout lies within `_REACH` of the origin, and small ones share a scale."""

Edge = tuple[Hashable, Hashable]


def plot_network(
    network: GraphLike,
    *,
    truth: GraphLike | None = None,
    pos: Mapping[Any, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a result or a graph, with arrows from source to target.

    An arrow's width follows its transfer entropy, its colour its sign and its label its lag. With
    `truth`, colours mark edges as found, false or missed instead; self-links are not judged.
    `pos` maps each node to its (x, y). Without it the graph flows from left to right, or lies on
    a circle if it is small and has loops, or is over twelve steps long.
    """
    if truth is None:
        graph = true = as_digraph(network, "network")
    else:
        graph, true = side_by_side(network, truth, ("network", "truth"))
    drawn, result = nx.compose(true, graph), network if isinstance(network, LearnedGraph) else None
    nodes, edges = list(dict.fromkeys([*graph, *true])), list(drawn.edges)
    rest = [*_possible(result), *_undirected(result)] if result else []
    names = [textwrap.fill(short_name(node, 48), 16) for node in nodes]
    halves = np.array([np.maximum(half_size(name, _NAME_SIZE) + 4, 11) for name in names])
    halves = halves.reshape(-1, 2)
    centres, scale, routes = _geometry(nodes, edges, [link.ends for link in rest], halves, pos)

    found = [graph.get_edge_data(*edge, default={}) for edge in edges]
    values = np.fmax([*map(_value, found), *(link.value for link in rest)], 0)
    strongest = float(values.max(initial=0))
    between = [i for i, (a, b) in enumerate(edges) if a != b]
    if truth is None:
        kinds, styles = [_sign(data) for data in found], SIGNS
        keys = _sign_keys(kinds)
    else:
        kinds, styles = [_verdict(edge, graph, true) for edge in edges], VERDICTS
        keys = _verdict_keys([kinds[i] for i in between])
    kinds_left = dict.fromkeys(link.kind for link in rest)
    keys += [Line2D([], [], label=kind, **OTHERS[kind]) for kind in kinds_left]
    keys += _width_keys(strongest, result.unit if result else "nats")
    lags = {i: found[i]["lag"] for i in between if result and "lag" in found[i]}
    labels, caption = _lag_labels(lags, lag_unit(result.settings)) if result else ({}, "")
    if result and "mutual_information" in result.edges and 0 in lags.values():
        caption += ". At lag 0, width is mutual information"

    corners = [centres - halves, centres + halves] if nodes else [np.zeros(2)]
    sheet = Sheet(ax, np.vstack([*routes, *corners]), scale, keys, caption)
    for name, centre, half in zip(names, centres, halves, strict=True):
        sheet.box(centre, half)
        sheet.text(centre, name, _NAME_SIZE)
    for i, kind in enumerate(kinds):
        width = _width(values[i], strongest) if i in between and kind != "missed" else _PLAIN
        sheet.arrow(routes[i], width, **styles.get(kind, VERDICTS["found"]))
    for route, value, link in zip(routes[len(edges) :], values[len(edges) :], rest, strict=True):
        draw = sheet.arrow if link.kind == "possible" else sheet.line
        draw(route, _width(value, strongest), **OTHERS[link.kind])
    sizes = {i: half_size(text, _LAG_SIZE) + 1 for i, text in labels.items()}
    for i, place in label_places(routes, sizes, centres, halves).items():
        sheet.text(place, labels[i], _LAG_SIZE, bbox=_LABEL_BOX)
    return sheet.ax


class _Link(NamedTuple):
    """One that is not in the graph."""

    ends: Edge
    kind: str
    value: float


def _possible(result: LearnedGraph) -> Iterator[_Link]:
    for row in result.possible.to_dict("records"):
        yield _Link((row["source"], row["target"]), "possible", _value(row))


def _undirected(result: LearnedGraph) -> Iterator[_Link]:
    """Its width is the mutual information of two normal shocks with its correlation."""
    for row in result.undirected.itertuples():
        kind = "no direction, negative" if row.correlation < 0 else "no direction"
        yield _Link((row.source, row.target), kind, -np.log1p(-min(row.correlation**2, 0.99)) / 2)


def _value(data: Mapping[Any, Any]) -> float:
    return float(np.fmax(data.get("transfer_entropy", 0), data.get("mutual_information", np.nan)))


def _geometry(
    nodes: list[Hashable],
    edges: list[Edge],
    shared: list[Any],
    halves: Floats,
    pos: Mapping[Any, Any] | None,
) -> tuple[Floats, float, list[Floats]]:
    """The nodes' centres, the points in a unit of data, and the route of each edge and link."""
    number = {node: place for place, node in enumerate(nodes)}
    pairs = [(number[a], number[b]) for a, b in [*edges, *shared]]
    if pos is not None or not nodes:
        centres, scale = given_places({} if pos is None else pos, nodes, halves)
    else:
        graph = nx.empty_graph(len(nodes), nx.DiGraph)
        graph.add_edges_from(pairs[: len(edges)])
        links = np.array([(a, b) for a, b in pairs if a != b], int).reshape(-1, 2)
        centres = arranged(graph, links, halves)
        centres -= (centres.max(0) + centres.min(0)) / 2
        scale = float(max((np.abs(centres) + halves).max() / _REACH, _LEAST_SCALE))
    router, routes, both = Router(centres, halves), [], set(pairs)
    for i, (a, b) in enumerate(pairs):
        if i >= len(edges) and (a, b) in pairs[: len(edges)]:  # a missed edge runs there too
            a, b = b, a
        routes.append(router.route(a, b, keep_left=(b, a) in both))
    return centres, scale, routes


def _verdict(edge: Edge, graph: nx.DiGraph, true: nx.DiGraph) -> str:
    if edge not in graph.edges:
        return "missed"
    return "found" if edge in true.edges or edge[0] == edge[1] else "false"


def _sign(data: Mapping[str, Any]) -> str:
    return {1: "positive", -1: "negative", 0: "not monotone"}.get(data.get("sign", np.nan), "")


def _width(value: float, strongest: float) -> float:
    return _THINNEST + (_THICKEST - _THINNEST) * value / strongest if strongest else _PLAIN


def _lag_labels(lags: dict[int, int], unit: LagUnit) -> tuple[dict[int, str], str]:
    """What to write on each arrow, and what the legend says of the lags."""
    if not lags:
        return {}, "No edges between nodes"
    least, most = min(lags.values()), max(lags.values())
    if least == most and len(lags) > 3:
        return {}, f"Every lag is {unit.spell(most)}"
    if len(lags) > MOST_LABELLED_EDGES:
        return {}, f"Lags run from {unit.number(least)} to {unit.spell(most)}"
    if unit.is_time:
        return {i: unit.spell(lag) for i, lag in lags.items()}, "Labels give the lag"
    return {i: unit.number(lag) for i, lag in lags.items()}, f"Labels give the lag in {unit.name}"


def _sign_keys(kinds: list[str]) -> list[Line2D]:
    return [
        Line2D([], [], label=name, color=color, marker=">", markerfacecolor=face)
        for name, style in SIGNS.items()
        if name in kinds
        for color, face in [(style["color"], "white" if "hollow" in style else style["color"])]
    ]


def _verdict_keys(kinds: list[str]) -> list[Line2D]:
    return [
        Line2D([], [], label=f"{name} ({kinds.count(name)})", **style)
        for name, style in VERDICTS.items()
    ]


def _width_keys(strongest: float, unit: str) -> list[Line2D]:
    values = [float(f"{strongest * share:.1g}") for share in (0.2, 1)] if strongest else []
    style: dict[str, Any] = {"color": GREY, "solid_capstyle": "butt"}
    return [
        Line2D([], [], label=f"{value:g} {unit}", lw=_width(value, strongest), **style)
        for value in values
    ]
