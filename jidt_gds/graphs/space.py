"""The graphs that a search may choose from, and what it knows of a score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import comb
from typing import NamedTuple, Protocol, Self

import networkx as nx

Pair = tuple[int, int]
"""A source and a target."""
Parents = frozenset[int]


class Family(NamedTuple):
    """A node and a set of parents for it."""

    target: int
    parents: Parents


class LocalScore(Protocol):
    """A score that may start from upper bounds, and work only on the families that matter."""

    def bounds(self, families: Sequence[Family]) -> list[float]:
        """At least each family's score; minus infinity rules the family out."""

    def tighten(self, families: Sequence[Family]) -> bool:
        """Work on the families' bounds. False if all were exact already."""


@dataclass(frozen=True)
class Space:
    """The graphs to choose from: per node, the parents that it must and may have besides."""

    required: Sequence[Parents]
    optional: Sequence[Parents]
    max_parents: int
    acyclic: bool
    self_links: bool = False
    fixed_lags: Mapping[Pair, int] = field(default_factory=dict)

    @classmethod
    def unconstrained(cls, n_nodes: int, *, acyclic: bool) -> Self:
        """Every graph without self-links."""
        nodes = frozenset(range(n_nodes))
        optional = [nodes - {node} for node in range(n_nodes)]
        return cls([frozenset()] * n_nodes, optional, n_nodes - 1, acyclic)

    @property
    def pairs(self) -> list[Pair]:
        """The edges that are not forbidden, in order."""
        return sorted((s, t) for t in range(len(self.optional)) for s in self.sources(t))

    def sources(self, target: int) -> Parents:
        """The nodes that are not forbidden as parents of `target`."""
        return self.required[target] | self.optional[target]

    def lags(self, target: int) -> dict[int, int]:
        """The lags that the user fixed, by required parent."""
        return {s: lag for (s, t), lag in self.fixed_lags.items() if t == target}

    def families(self, target: int) -> Iterator[Family]:
        """Every family of one node, the smaller first."""
        for size in self._sizes(target):
            for chosen in combinations(sorted(self.optional[target]), size):
                yield Family(target, self.required[target].union(chosen))

    @property
    def n_families(self) -> int:
        return sum(
            comb(len(optional), size)
            for target, optional in enumerate(self.optional)
            for size in self._sizes(target)
        )

    def _sizes(self, target: int) -> range:
        room = self.max_parents - len(self.required[target])
        return range(min(room, len(self.optional[target])) + 1)


def as_graph(parents: Sequence[Parents]) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(parents)))
    graph.add_edges_from((s, t) for t, sources in enumerate(parents) for s in sorted(sources))
    return graph


def families_of(parents: Sequence[Parents]) -> list[Family]:
    return [Family(*family) for family in enumerate(parents)]
