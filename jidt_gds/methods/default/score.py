"""The scores of graphs, and the search among them."""

from collections.abc import Sequence
from dataclasses import replace

import networkx as nx
import numpy as np

from ...graphs import Family, Parents, Space, as_graph
from ...graphs.search import best_graph
from ...model.information import gain
from ...model.selection import ALL, Choice
from .jobs import Request
from .links import Tester
from .network import Network


class PenalisedScore:
    """The sum of each edge's transfer entropy less its penalty, in nats.

    That is its evidence less what is needed, over twice the rows. Each edge is given the target's
    other selected parents, and one that was not selected cannot gain.
    """

    def __init__(self, network: Network, n_rows: Sequence[int]) -> None:
        self._network, self._n_rows = network, n_rows

    def gain(self, source: int, target: int) -> float:
        link = self._network.links[source, target]
        gain = float(np.nan_to_num(link.evidence - link.needed)) / (
            2 * max(self._n_rows[target], 1)
        )
        return gain if source in self._network.parents[target] else -abs(gain)

    def bounds(self, families: Sequence[Family]) -> list[float]:
        return [float(sum(self.gain(s, t) for s in sorted(parents))) for t, parents in families]

    def tighten(self, families: Sequence[Family]) -> bool:
        return False

    def best(self, allowed: Space, search: str | None) -> tuple[list[Parents], str | None]:
        """Only an edge on a cycle may have to give way, and those beyond `max_parents`."""
        parents, required = [], allowed.required
        for target, own in enumerate(self._network.parents):
            ranked = sorted(own - required[target], key=lambda s: (-self.gain(s, target), s))
            room = len(ranked) if allowed.acyclic else allowed.max_parents - len(required[target])
            parents.append(required[target].union(ranked[:room]))
        loops = nx.strongly_connected_components(as_graph(parents)) if allowed.acyclic else ()
        loop_of = {node: nodes for nodes in loops for node in nodes}
        optional = [
            (own if len(own) > allowed.max_parents else own & loop_of.get(t, set())) - required[t]
            for t, own in enumerate(parents)
        ]
        fixed = [own - open_ for own, open_ in zip(parents, optional, strict=True)]
        hints = [(source, target) for target, own in enumerate(optional) for source in own]
        hints.sort(key=lambda pair: (-self.gain(*pair), pair))
        return best_graph(self, replace(allowed, required=fixed, optional=optional), search, hints)


class UnpenalisedScore:
    """Equation 27 of the paper: each node's transfer entropy from all its parents together."""

    def __init__(self, tester: Tester) -> None:
        self._tester = tester
        self._values: dict[Family, float] = {}

    def choices(self, families: Sequence[Family]) -> list[Choice]:
        """The equations with just these parents."""
        forced = [
            dict.fromkeys(sorted(own), -1) | self._tester.space.lags(t) for t, own in families
        ]
        return self._tester.search(
            Request(t, (), own) for (t, _), own in zip(families, forced, strict=True)
        )

    def bounds(self, families: Sequence[Family]) -> list[float]:
        new = [family for family in families if family.parents and family not in self._values]
        for family, choice in zip(new, self.choices(new), strict=True):
            if choice.equations:
                target = self._tester.equations.targets[family.target]
                more, fewer = map(target.fit, (choice.terms, choice.equations[ALL]))
                self._values[family] = gain(target, more, fewer)[0].value
        return [self._values.get(family, 0) for family in families]

    def tighten(self, families: Sequence[Family]) -> bool:
        return False
