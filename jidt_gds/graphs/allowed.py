"""Read the user's graphs, whose nodes are column names, as parent sets."""

from numbers import Integral
from typing import Any

import networkx as nx

from ..series.recording import Recording
from .conversion import as_digraph
from .space import Pair, Parents, Space, as_graph


def parents_in(
    graph: Any, recording: Recording, argument: str, self_links: bool = False
) -> list[Parents]:
    """Each node's parents in a graph whose nodes are column names."""
    parents: list[set[int]] = [set() for _ in recording.node_names]
    edges = as_digraph([] if graph is None else graph, argument, recording.node_names).edges
    for source, target in edges:
        if source == target and not self_links:
            raise ValueError(f"{argument} links {source!r} to itself; its own past is always used")
        parents[recording.node(target, argument)].add(recording.node(source, argument))
    return [frozenset(each) for each in parents]


def allowed_graphs(
    recording: Recording,
    required: Any,
    forbidden: Any,
    max_parents: int | None,
    acyclic: bool,
    self_links: bool = False,
) -> Space:
    """The graphs that meet the user's constraints."""
    names, nodes = recording.node_names, frozenset(range(len(recording.node_names)))
    required, lags = lags_apart(required, recording, "required")
    must = parents_in(required, recording, "required", self_links)
    never = parents_in(forbidden, recording, "forbidden", self_links)
    limit = len(nodes) - (not self_links) if max_parents is None else max_parents
    for target, name in enumerate(names):
        if both := must[target] & never[target]:
            raise ValueError(f"{names[min(both)]!r} -> {name!r} is both required and forbidden")
        if len(must[target]) > limit:
            raise ValueError(f"required gives {name!r} more parents than max_parents={limit}")
    if acyclic and not nx.is_directed_acyclic_graph(as_graph(must)):
        raise ValueError("the required edges form a cycle; drop one, or set acyclic=False")
    optional = [nodes - must[t] - never[t] - (set() if self_links else {t}) for t in sorted(nodes)]
    return Space(must, optional, limit, bool(acyclic), self_links, lags)


def lags_apart(graph: Any, recording: Recording, argument: str) -> tuple[Any, dict[Pair, int]]:
    """The edges, and the lags of those that have a bare integer as their third item."""
    if not isinstance(graph, list | tuple | set):
        return graph, {}
    edges, lags = [], dict[Pair, int]()
    if all(
        isinstance(row, list) and len(row) == len(graph) and {*map(str, row)} <= {"0", "1"}
        for row in graph
    ):
        return graph, {}  # an adjacency array
    for edge in graph:
        timed = isinstance(edge, tuple | list) and len(edge) == 3 and isinstance(edge[2], Integral)
        edges.append(edge[:2] if timed else edge)
        if timed:
            pair = recording.node(edge[0], argument), recording.node(edge[1], argument)
            longest = int(recording.position.max()) // 2
            if isinstance(edge[2], bool) or not 0 <= edge[2] <= longest:
                raise ValueError(
                    f"{argument} has {edge!r}; a lag counts samples, here 0 to {longest}"
                )
            if lags.setdefault(pair, int(edge[2])) != edge[2]:
                raise ValueError(f"{argument} gives {edge[0]!r} -> {edge[1]!r} two lags; keep one")
    if not nx.is_directed_acyclic_graph(nx.DiGraph([p for p, lag in lags.items() if not lag])):
        raise ValueError(
            f"in {argument}, the edges of lag 0 form a cycle; drop one, or give it a lag"
        )
    return edges, lags
