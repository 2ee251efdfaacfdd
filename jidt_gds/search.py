"""Find the graph with the highest score. Search sees only local scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import NamedTuple, Protocol

import networkx as nx
import numpy as np

Parents = frozenset[int]

MAX_EXACT_NODES = 20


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

    def sources(self, target: int) -> Parents:
        """The nodes that are not forbidden as parents of `target`."""
        return self.required[target] | self.optional[target]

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


def exact_search(score: LocalScore, space: Space) -> list[Parents]:
    """The best graph. One that wins on upper bounds, with exact scores itself, is the best."""
    families = [family for node in range(len(space.optional)) for family in space.families(node)]
    while True:
        tables: list[dict[Parents, float]] = [{} for _ in space.optional]
        for (target, parents), value in zip(families, score.bounds(families), strict=True):
            tables[target][parents] = value
        best = [max(table, key=table.__getitem__) for table in tables]
        if space.acyclic and not nx.is_directed_acyclic_graph(as_graph(best)):
            best = _best_acyclic(tables)
        if not score.tighten([Family(*family) for family in enumerate(best)]):
            return best


def _best_acyclic(tables: list[dict[Parents, float]]) -> list[Parents]:
    """A cycle stays inside one strongly connected component, so each is solved alone."""
    ranked = [_worth_trying(table) for table in tables]
    possible = as_graph([frozenset().union(*choices) for choices in ranked])
    best: list[Parents] = [frozenset()] * len(tables)
    for component in nx.strongly_connected_components(possible):
        later = set(component)
        for node in _best_order({node: ranked[node] for node in sorted(component)}):
            best[node] = next(parents for parents in ranked[node] if not parents & later)
            later.remove(node)
    return best


def _worth_trying(table: dict[Parents, float]) -> dict[Parents, float]:
    """The sets that beat all their subsets, the best first."""
    kept: dict[Parents, float] = {}
    for parents in sorted(table, key=lambda parents: -table[parents]):
        if not any(better <= parents for better in kept):
            kept[parents] = table[parents]
    return kept


def _best_order(ranked: dict[int, dict[Parents, float]]) -> list[int]:
    """Silander and Myllymäki's (2006) dynamic programme, over subsets held as bit masks.

    The best network on a subset is its best sink, with that sink's best parents among the other
    members, on top of the best network on those others.
    """
    nodes = list(ranked)
    bit = {node: 1 << i for i, node in enumerate(nodes)}
    subsets = np.arange(1 << len(nodes), dtype=np.int32)
    sizes = np.zeros(len(subsets), np.int8)
    for mask in bit.values():
        sizes += (subsets & mask) > 0
    total, sink = np.full(len(subsets), -np.inf), np.zeros(len(subsets), np.int8)
    total[0] = 0
    for size in range(len(nodes)):
        layer = subsets[sizes == size]
        for i, node in enumerate(nodes):
            others = layer[layer & bit[node] == 0]
            local = np.full(len(others), -np.inf)
            for parents, value in reversed(ranked[node].items()):
                mask = sum(bit.get(parent, 0) for parent in parents)
                local[others & mask == mask] = value
            totals, grown = total[others] + local, others | bit[node]
            better = totals > total[grown]
            total[grown[better]], sink[grown[better]] = totals[better], i
    order, members = [], len(subsets) - 1
    while members:
        order.append(nodes[sink[members]])
        members ^= bit[order[-1]]
    return order[::-1]


def greedy_search(
    score: LocalScore, space: Space, hints: Sequence[tuple[int, int]] = ()
) -> list[Parents]:
    """Add, remove or reverse one edge at a time, while that raises the score.

    The climb starts from the `hints`, edges that are taken in order wherever they fit.
    """
    parents = list(space.required)
    graph = as_graph(parents)
    for source, target in hints:
        if _allowed(move := _toggled(parents, source, target), parents, graph, space):
            _apply(move, parents, graph)
    while True:
        current = [Family(*family) for family in enumerate(parents)]
        while score.tighten(current):
            pass
        moves = list(_moves(parents, space))
        families = list(dict.fromkeys(current + [family for move in moves for family in move]))
        # A finite floor lets a family that is ruled out be left for any other.
        value = dict(zip(families, np.maximum(score.bounds(families), -1e9), strict=True))
        gains = [sum(value[new] - value[current[new.target]] for new in move) for move in moves]
        promising = (
            moves[i] for i in np.argsort(np.negative(gains), kind="stable") if gains[i] > 0
        )
        best = next((move for move in promising if _allowed(move, parents, graph, space)), None)
        if best is None:
            return parents
        if not score.tighten(best):
            _apply(best, parents, graph)


_Move = tuple[Family, ...]


def _toggled(parents: list[Parents], source: int, target: int) -> _Move:
    return (Family(target, parents[target] ^ {source}),)


def _moves(parents: list[Parents], space: Space) -> Iterator[_Move]:
    for target, optional in enumerate(space.optional):
        yield (Family(target, space.required[target]),)
        for source in sorted(optional):
            if source in parents[target] or len(parents[target]) < space.max_parents:
                yield _toggled(parents, source, target)
            reversible = source in parents[target] and target in space.optional[source]
            if space.acyclic and reversible and len(parents[source]) < space.max_parents:
                yield _toggled(parents, source, target) + _toggled(parents, target, source)


def _allowed(move: _Move, parents: list[Parents], graph: nx.DiGraph, space: Space) -> bool:
    if any(len(family.parents) > space.max_parents for family in move):
        return False
    removed = [(s, t) for t, new in move for s in parents[t] - new]
    rest = nx.restricted_view(graph, [], removed) if removed else graph
    added = ((s, t) for t, new in move for s in new - parents[t])
    return not (space.acyclic and any(nx.has_path(rest, t, s) for s, t in added))


def _apply(move: _Move, parents: list[Parents], graph: nx.DiGraph) -> None:
    for target, new in move:
        graph.remove_edges_from((source, target) for source in parents[target] - new)
        graph.add_edges_from((source, target) for source in new)
        parents[target] = new
