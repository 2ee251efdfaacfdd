"""The ways to write down a graph, and ready-made graphs to simulate."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, Protocol, TypeAlias

import networkx as nx
import numpy as np
import pandas as pd


class HasGraph(Protocol):
    """A learned result."""

    @property
    def graph(self) -> nx.DiGraph: ...


GraphLike: TypeAlias = nx.DiGraph | HasGraph | np.ndarray | pd.DataFrame | Iterable[Sequence[Any]]

_FORMS = "a networkx.DiGraph, a list of (source, target) pairs or a square array [source, target]"

_PAPER_GRAPHS: dict[str, tuple[int, list[tuple[int, int]]]] = {
    "G1": (3, []),
    "G2": (3, [(0, 1), (1, 2)]),
    "G3": (3, [(0, 1), (0, 2)]),
    "G4": (3, [(0, 2), (1, 2)]),
    "G5": (4, []),
    "G6": (4, [(0, 1), (1, 2), (2, 3)]),
    "G7": (4, [(0, 1), (0, 2), (1, 3), (2, 3)]),
    "G8": (4, [(0, 2), (1, 2), (2, 3)]),
}


def paper_graphs() -> dict[str, nx.DiGraph]:
    """Return stand-ins for the eight graphs of the paper's Figure 4, keyed "G1" to "G8".

    G1 to G4 have three nodes: empty, chain, fork and collider. G5 to G8 have four: empty, chain,
    diamond, and a collider that feeds the fourth node.
    """
    return {name: _graph(range(size), edges) for name, (size, edges) in _PAPER_GRAPHS.items()}


def random_graph(
    n_nodes: int, mean_in_degree: float, *, acyclic: bool = False, seed: int = 0
) -> nx.DiGraph:
    """Return an Erdős-Rényi graph on the nodes 0 to `n_nodes - 1`, without self-links.

    Each possible edge is drawn independently, so that a node expects `mean_in_degree` parents.
    With `acyclic=True` the edges follow a random order of the nodes.
    """
    if not isinstance(n_nodes, Integral) or n_nodes < 1:
        raise ValueError(f"n_nodes={n_nodes!r} must be a whole number of 1 or more")
    most = (n_nodes - 1) / (2 if acyclic else 1)
    if not 0 <= mean_in_degree <= most:
        raise ValueError(
            f"mean_in_degree={mean_in_degree!r} is impossible with {n_nodes} nodes; "
            f"choose a value from 0 to {most:g}"
        )
    rng = np.random.default_rng(seed)
    rank = rng.permutation(n_nodes)
    possible = rank[:, None] < rank if acyclic else rank[:, None] != rank
    return _from_adjacency(possible & (rng.random(possible.shape) * most < mean_in_degree))


def as_digraph(graph: GraphLike, argument: str = "graph", nodes: Sequence[Any] = ()) -> nx.DiGraph:
    """Return any accepted form of a graph as a DiGraph; errors name `argument`.

    The forms are a DiGraph, a result, a table with the columns source and target, an adjacency
    array [source, target] and an edge list. An edge list's nodes are sorted if they are all
    integers, and otherwise keep the order in which they first appear. An array with a row
    for each of `nodes` is in their order.
    """
    given: Any = graph
    if isinstance(given, nx.Graph):
        if not given.is_directed():
            raise ValueError(f"{argument} is undirected; give {_FORMS}")
        return nx.DiGraph(given)
    if isinstance(given, pd.DataFrame):
        return _from_table(given, argument)
    if isinstance(getattr(given, "graph", None), nx.DiGraph):
        return nx.DiGraph(given.graph)
    if isinstance(given, np.ndarray) or _is_nested_adjacency(given):
        found = _from_adjacency(np.asarray(given), argument)
        return (
            nx.relabel_nodes(found, dict(enumerate(nodes))) if len(found) == len(nodes) else found
        )
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ValueError(f"{argument}={given!r} is not a graph; give {_FORMS}")
    return _from_edges(list(given), argument)


def _graph(nodes: Iterable[Any], edges: Iterable[Any]) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    return graph


def _is_nested_adjacency(rows: Any) -> bool:
    """Tell a square list of lists of zeros and ones from an edge list."""
    return (
        isinstance(rows, list)
        and len(rows) > 0
        and all(isinstance(row, list) and len(row) == len(rows) for row in rows)
        and all(cell in (0, 1) for row in rows for cell in row)
    )


def _from_adjacency(matrix: np.ndarray, argument: str = "graph") -> nx.DiGraph:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not np.isin(matrix, (0, 1)).all():
        raise ValueError(
            f"{argument} is an array of shape {matrix.shape} that is not a square of zeros and "
            "ones; give an adjacency array [source, target], or edges as a list of pairs"
        )
    return _graph(range(len(matrix)), np.argwhere(matrix).tolist())


def _from_table(table: pd.DataFrame, argument: str) -> nx.DiGraph:
    if not {"source", "target"} <= set(table.columns):
        raise ValueError(f"{argument} is a table without source and target columns; give {_FORMS}")
    rows = table.to_dict("records")
    return _from_edges([(row.pop("source"), row.pop("target"), row) for row in rows], argument)


def _from_edges(edges: list[Any], argument: str) -> nx.DiGraph:
    for edge in edges:
        is_sequence = isinstance(edge, tuple | list)
        if not (is_sequence and (len(edge) == 2 or (len(edge) == 3 and isinstance(edge[2], dict)))):
            raise ValueError(
                f"{argument} has the edge {edge!r}; write (source, target) "
                "or (source, target, {'lag': 2})"
            )
    nodes = [node for edge in edges for node in edge[:2]]
    if all(isinstance(node, Integral) for node in nodes):
        nodes.sort()
    return _graph(nodes, edges)
