"""The paper's delay embedding, with its own dimension and delay for each node."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..arrays import Floats, Ints
from ..series import Recording
from . import Embedded, Forms, Source, Term
from .blocks import Block, Pasts, delay_blocks, reach, side_by_side, stacked
from .rows import Rows

PAST = "past"
"""The shape of a node's whole embedding."""
SAMPLE = "sample"
"""The shape of a single sample; at lag 0 it is the node's future."""


class Node(NamedTuple):
    """Columns that are embedded together."""

    columns: tuple[int, ...]
    dimension: int
    delay: int


class DelayEmbedding:
    """Every term starts at the same sample, so that without gaps all share their rows.

    `lags` are the source lags to try, each read in `shape`. Without `own_past` a term is
    conditioned only on what it is given, which is what causation entropy needs.
    """

    def __init__(
        self,
        recording: Recording,
        nodes: Sequence[Node],
        *,
        estimator: str,
        horizon: int,
        k: int,
        theiler: int,
        lags: Sequence[int] = (),
        shape: str = PAST,
        own_past: bool = True,
    ) -> None:
        self.recording, self.nodes, self.horizon = recording, nodes, horizon
        self.estimator, self._neighbours = estimator, (k, theiler)
        self._lags, self._shape, self._own_past = lags or (horizon,), shape, own_past
        self._pasts = Pasts(recording)
        spans = [(node.dimension - 1) * node.delay for node in nodes]
        self.start = max(horizon + max(spans), max(self._lags) + max(spans) * (shape == PAST))

    def __reduce__(self) -> tuple[Any, ...]:
        k, theiler = self._neighbours
        estimation = {"estimator": self.estimator, "horizon": self.horizon, "k": k}
        reading = {"lags": self._lags, "shape": self._shape, "own_past": self._own_past}
        build = partial(type(self), **estimation, theiler=theiler, **reading)  # type: ignore[arg-type]
        return build, (self.recording, self.nodes)

    def past(self, node: int) -> Source:
        """The embedding of `node` that ends one horizon before the future value."""
        return Source(node, self.horizon, PAST)

    def forms(self, target: int, source: int) -> Forms:
        return [(self.estimator, self._tried(source))]

    def width(self, target: int, given: tuple[Source, ...], source: Source) -> int:
        return sum(len(blocks) for _, blocks in self._blocks([source]))

    def unexplained(self, target: int, given: tuple[Source, ...], source: int) -> float:
        return 1.0

    def describe(self, node: int) -> dict[str, int]:
        _, dimension, delay = self.nodes[node]
        longest = reach(self._blocks([self._tried(node)[-1]])[0][1])
        return {"dimension": dimension, "delay": delay, "max_lag": longest}

    def neighbours(self, target: int, n_rows: int) -> tuple[int, int]:
        return self._neighbours

    def gaps(self, node: int) -> Hashable:
        return self.nodes[node].dimension, tuple(map(self._pasts.gaps, self.nodes[node].columns))

    def times(self, target: int, given: tuple[Source, ...], source: int) -> Ints:
        return self._times([_future(target), *self._given(target, given), *self._tried(source)])

    def embed(self, term: Term) -> Embedded:
        future, given = _future(term.target), self._given(term.target, term.given)
        first = term.sources[0]
        times = self._times([future, *given, first, *self._tried(first.node)])
        rows = Rows(
            source=stacked([self._columns([source], times) for source in term.sources]),
            future=side_by_side(self._columns([future], times), len(times)),
            given=side_by_side(self._columns(given, times), len(times)),
            trial=self.recording.trial[times],
        )
        return Embedded(rows, times)

    def _tried(self, node: int) -> tuple[Source, ...]:
        return tuple(Source(node, lag, self._shape) for lag in self._lags)

    def _given(self, target: int, given: tuple[Source, ...]) -> list[Source]:
        return [self.past(target), *given] if self._own_past else list(given)

    def _blocks(self, sources: list[Source]) -> list[tuple[int, tuple[Block, ...]]]:
        blocks = []
        for node, lag, shape in sources:
            columns, dimension, delay = self.nodes[node]
            read = delay_blocks(lag, dimension if shape == PAST else 1, delay)
            blocks += [(column, read) for column in columns]
        return blocks

    def _times(self, sources: list[Source]) -> Ints:
        return self._pasts.times(self.start, self._blocks(sources))

    def _columns(self, sources: list[Source], times: Ints) -> list[Floats]:
        return [
            values
            for column, blocks in self._blocks(sources)
            for values in self._pasts.columns(column, blocks, times)
        ]


def _future(node: int) -> Source:
    return Source(node, 0, SAMPLE)
