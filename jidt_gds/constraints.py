"""The graphs that the user allows, and the search that is affordable among them."""

from typing import Any

import networkx as nx

from .options import check_count
from .search import MAX_EXACT_NODES, Parents, Space, as_graph
from .series import Recording
from .systems import as_digraph

_MOST_FAMILIES = 20_000
_AFFORDABLE_FAMILIES = 1_000


def parents_in(
    graph: Any, recording: Recording, argument: str, self_links: bool = False
) -> list[Parents]:
    """Each node's parents in a graph whose nodes are column names."""
    parents: list[set[int]] = [set() for _ in recording.names]
    edges = as_digraph([] if graph is None else graph, argument, recording.names).edges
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
    check_count("max_parents", max_parents, least=0)
    if acyclic not in (True, False):
        raise ValueError(f"acyclic={acyclic!r} must be True or False")
    names, nodes = recording.names, frozenset(range(len(recording.names)))
    must = parents_in(required, recording, "required", self_links)
    never = parents_in(forbidden, recording, "forbidden", self_links)
    limit = len(nodes) - (not self_links) if max_parents is None else int(max_parents)
    for target, name in enumerate(names):
        if both := must[target] & never[target]:
            raise ValueError(f"{names[min(both)]!r} -> {name!r} is both required and forbidden")
        if len(must[target]) > limit:
            raise ValueError(f"required gives {name!r} more parents than max_parents={limit}")
    if acyclic and not nx.is_directed_acyclic_graph(as_graph(must)):
        raise ValueError("the required edges form a cycle; drop one, or set acyclic=False")
    optional = [nodes - must[t] - never[t] - (set() if self_links else {t}) for t in sorted(nodes)]
    return Space(must, optional, limit, bool(acyclic))


def check_exact(space: Space, *, screened: bool) -> None:
    """Refuse an exact search that could not finish. A space yet to be `screened` will shrink."""
    if len(space.optional) > MAX_EXACT_NODES:
        raise ValueError(
            f'search="exact" is limited to {MAX_EXACT_NODES} nodes, and the data have '
            f'{len(space.optional)}; use search="greedy" or "auto"'
        )
    if not screened and space.n_families > _MOST_FAMILIES:
        raise ValueError(
            f'search="exact" would score {space.n_families:,} parent sets, over the limit of '
            f'{_MOST_FAMILIES:,}; set max_parents, or use search="greedy" or "auto"'
        )


def exact_is_affordable(space: Space) -> bool:
    return len(space.optional) <= MAX_EXACT_NODES and space.n_families <= _AFFORDABLE_FAMILIES
