"""Links that a noisy node could account for.

Where a series does not show all of its system's state, any other that knows of that state helps
to predict: its child, its own parent, a sibling. Such a link is small beside the one that it
leaks through, and smaller than the signs of the hidden state itself.
"""

from collections.abc import Mapping
from functools import cache, partial

import numpy as np

from ...embedding.blocks import Block, adjoining_blocks
from ...graphs import Pair, Parents
from ...prediction.constants import CONSTANTS
from ...prediction.predictor import OwnPast, Predictor
from ...prediction.report import given_by, with_parent
from ...prediction.scores import Link
from ...prediction.tester import EdgeTester
from ...testing.sequential import Hypothesis
from .sharing import Sharing


class Leaks:
    """Among the lagged `parents`, whose tests are in `links`."""

    def __init__(
        self,
        tester: EdgeTester,
        links: Mapping[Pair, Link],
        parents: list[Parents],
        sharing: Sharing,
    ) -> None:
        self._tester, self._parents, self._sharing = tester, list(parents), sharing
        self._hidden = cache(partial(_beyond_newest, tester.predictor, links, self._parents))
        self._size = cache(partial(_information, tester.predictor, links))

    def backwards(self, source: int, target: int) -> bool:
        """Whether the source may only be telling the target of its own state."""
        if target not in self._parents[source]:
            return False
        size = self._size(source, target)
        small = size < CONSTANTS.leak_share * self._size(target, source)
        return small and self._could_hide(size, target, source)

    def around(self, source: int, target: int) -> bool:
        """Whether the source may only be telling of another parent's state."""
        size = self._size(source, target)
        return any(
            size < CONSTANTS.leak_share * self._strength(parent, target)
            and self._could_hide(size, parent, target)
            for parent in sorted(self._parents[target] - {source})
            if source in self._parents[parent]
            or parent in self._parents[source]
            or self._sharing.correlation[source, parent] ** 2 > size
        )

    def _could_hide(self, size: float, node: int, child: int) -> bool:
        """A hidden state shows in the node's older values, or in what it shares with its child."""
        return bool(size < self._sharing.correlation[node, child] ** 2 or size < self._hidden(node))

    def _strength(self, parent: int, target: int) -> float:
        """Given the other parents, a link has lost what it has in common with them."""
        [alone] = self._tester.test([Hypothesis(target, parent)])
        return max(self._size(parent, target), alone.information)


def _information(
    predictor: Predictor, links: Mapping[Pair, Link], source: int, target: int
) -> float:
    """A link's transfer entropy. One lag may show little of what all of them add."""
    link, residuals = links[source, target], predictor.residuals
    before = residuals(target, link.given).variance
    after = residuals(target, with_parent(link.given, link.source)).variance
    return max(link.information, float(np.log(before / after) / 2))


def _beyond_newest(
    predictor: Predictor, links: Mapping[Pair, Link], parents: list[Parents], node: int
) -> float:
    """What a node's older values add to its newest one and its parents, in nats."""
    given = given_by(links, node, parents[node])
    rows, horizon = predictor.rows(node, given), predictor.reading.horizon
    fit = predictor.own_fit(node, OwnPast((Block(horizon),)), rows)
    newest, *leads = predictor.factors(node, given, rows)
    fit.add([*leads, *(lead * newest for lead in leads)])
    before = fit.variance
    older = adjoining_blocks(horizon + 1, (1, 2, 4))
    fit.extend([predictor.raw.filled(node, block, rows) for block in older])
    return float(np.log(before / fit.variance) / 2)
