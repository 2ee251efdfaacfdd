"""Score a learned graph against the true one."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass

import networkx as nx

from .graphs import GraphLike, as_digraph


@dataclass(frozen=True, eq=False)
class Comparison(Mapping[str, float]):
    """Four ratios over directed edges, to be read as attributes or by key.

    Attributes:
        recall: The share of true edges that were found. NaN if there is no true edge.
        fallout: The share of absent edges that were found. NaN if no edge is absent.
        precision: The share of found edges that are true. NaN if none was found.
        f1: 2 TP / (2 TP + FP + FN). NaN only if both graphs are empty.
    """

    recall: float
    fallout: float
    precision: float
    f1: float

    def __getitem__(self, name: str) -> float:
        return float(asdict(self)[name])

    def __iter__(self) -> Iterator[str]:
        return iter(asdict(self))

    def __len__(self) -> int:
        return len(asdict(self))


def compare(found: GraphLike, true: GraphLike) -> Comparison:
    """Return the recall, fallout, precision and F1 of the edges of `found` against `true`.

    Each may be a result, a DiGraph, an edge list or an adjacency array [source, target]. The
    nodes are those of both together, and self-links are not scored. A ratio whose denominator
    is zero is NaN. Beside a result, a true array is in the order of the result's nodes.
    """
    columns = [] if isinstance(found, nx.Graph) else list(getattr(found, "graph", ()))
    found, true = as_digraph(found, "found"), as_digraph(true, "true", columns)
    if len(found) and len(true) and set(found).isdisjoint(true):
        raise ValueError(
            f"found and true have no node in common ({next(iter(found))!r} against "
            f"{next(iter(true))!r}); give their nodes the same names"
        )
    found_edges, true_edges = (
        {(a, b) for a, b in graph.edges if a != b} for graph in (found, true)
    )
    n_nodes = len({*found, *true})
    hits = len(found_edges & true_edges)
    return Comparison(
        recall=_ratio(hits, len(true_edges)),
        fallout=_ratio(len(found_edges) - hits, n_nodes * (n_nodes - 1) - len(true_edges)),
        precision=_ratio(hits, len(found_edges)),
        f1=_ratio(2 * hits, len(found_edges) + len(true_edges)),
    )


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else math.nan
