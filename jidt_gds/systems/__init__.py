"""Simulated networks with a known answer, and the measure of a learned graph against it."""

from .comparison import Comparison, compare
from .graphs import GraphLike, as_digraph, paper_graphs, random_graph
from .simulation import simulate

__all__ = [
    "Comparison",
    "GraphLike",
    "as_digraph",
    "compare",
    "paper_graphs",
    "random_graph",
    "simulate",
]
