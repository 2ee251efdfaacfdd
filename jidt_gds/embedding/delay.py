"""The paper's delay embedding, with its own dimension and delay for each node."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..arrays import Floats, Ints
from ..engines import Estimator
from ..engines.rows import Past, Rows, Series
from ..series.recording import Recording
from . import Embedded, Source, Term
from .pasts import Pasts, delay_lags, side_by_side, stacked

PAST = "past"
"""The basis of a node's whole embedding."""
SAMPLE = "sample"
"""The basis of a single sample; at lag 0 it is the node's future."""


class Node(NamedTuple):
    """Columns that are embedded together."""

    columns: tuple[int, ...]
    dimension: int
    delay: int


@dataclass(eq=False)
class DelayEmbedding:
    """Every term starts at the same sample, so that without gaps all share their rows.

    `lags` are the source lags to try, each read in `basis`. Without `own_past` a term is
    conditioned only on what it is given, which is what causation entropy needs. With
    `one_term`, node 0 is the only source and is never given, so the rows start where JIDT's do.
    """

    recording: Recording
    nodes: Sequence[Node]
    estimator: Estimator
    horizon: int
    k: int
    theiler: int
    lags: Sequence[int] = ()
    basis: str = PAST
    own_past: bool = True
    one_term: bool = False

    def __post_init__(self) -> None:
        self.lags, self._pasts = self.lags or (self.horizon,), Pasts(self.recording)
        every = range(len(self.nodes))
        self._shared_start = self._start(every, every)
        self.start = self._start([0], every[1:]) if self.one_term else self._shared_start

    def _start(self, sources: Sequence[int], given: Sequence[int]) -> int:
        read = [*(each for node in sources for each in self.tried(node)), *map(self.past, given)]
        return max(max(lags) for _, lags in self._reads(read))

    @property
    def key(self) -> dict[str, Any]:
        return {
            "embedding": "delay",
            "columns": [node.columns for node in self.nodes],
            "dimension": [node.dimension for node in self.nodes],
            "delay": [node.delay for node in self.nodes],
            "estimator": self.estimator.key,
            "horizon": self.horizon,
            "k": self.k,
            "theiler": self.theiler,
            "lags": list(self.lags),
            "basis": self.basis,
            "own_past": self.own_past,
            **({} if self.start == self._shared_start else {"start": self.start}),
        }

    def past(self, node: int) -> Source:
        """The embedding of `node` that ends one horizon before the future value."""
        return Source(node, self.horizon, PAST)

    def width(self, source: Source) -> int:
        return sum(len(lags) for _, lags in self._reads([source]))

    def describe(self, node: int) -> dict[str, int]:
        _, dimension, delay = self.nodes[node]
        longest = max(self._reads([self.tried(node)[-1]])[0][1])
        return {"dimension": dimension, "delay": delay, "max_lag": longest}

    def neighbours(self, target: int, n_rows: int) -> tuple[int, int]:
        return self.k, self.theiler

    def gaps(self, node: int) -> Hashable:
        return self.nodes[node].dimension, tuple(map(self._pasts.gaps, self.nodes[node].columns))

    def times(self, target: int, given: tuple[Source, ...], source: int) -> Ints:
        return self._times([_future(target), *self._given(target, given), *self.tried(source)])

    def embed(self, term: Term) -> Embedded:
        future, given = _future(term.target), self._given(term.target, term.given)
        first = term.sources[0]
        times = self._times([future, *given, first, *self.tried(first.node)])
        rows = Rows(
            source=stacked([self._columns([source], times) for source in term.sources]),
            future=side_by_side(self._columns([future], times), len(times)),
            given=side_by_side(self._columns(given, times), len(times)),
            trial=self.recording.trial[times],
            series=self._series(term, times),
        )
        return Embedded(rows, times)

    def _series(self, term: Term, times: Ints) -> Series | None:
        future, *others = self._pasts_of([_future(term.target)])
        sources = self._pasts_of(term.sources)
        if others or len(sources) > len(term.sources):
            return None
        own = self._pasts_of([self.past(term.target)])[0] if self.own_past else None
        return Series(times, future.values, sources, own, self._pasts_of(term.given))

    def _pasts_of(self, sources: Sequence[Source]) -> tuple[Past, ...]:
        return tuple(
            Past(self.recording.values[:, column], len(lags), self.nodes[s.node].delay, s.lag)
            for s in sources
            for column, lags in self._reads([s])
        )

    def tried(self, node: int) -> tuple[Source, ...]:
        return tuple(Source(node, lag, self.basis) for lag in self.lags)

    def _given(self, target: int, given: tuple[Source, ...]) -> list[Source]:
        return [self.past(target), *given] if self.own_past else list(given)

    def _reads(self, sources: list[Source]) -> list[tuple[int, range]]:
        reads = []
        for node, lag, basis in sources:
            columns, dimension, delay = self.nodes[node]
            read = delay_lags(lag, dimension if basis == PAST else 1, delay)
            reads += [(column, read) for column in columns]
        return reads

    def _times(self, sources: list[Source]) -> Ints:
        return self._pasts.times(self.start, self._reads(sources))

    def _columns(self, sources: list[Source], times: Ints) -> list[Floats]:
        return [
            values
            for column, lags in self._reads(sources)
            for values in self._pasts.columns(column, lags, times)
        ]


def _future(node: int) -> Source:
    return Source(node, 0, SAMPLE)
