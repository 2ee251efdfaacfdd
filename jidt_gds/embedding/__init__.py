"""Turn series into rows of (source, future, given), the arrays that an engine sees."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Floats, Ints
from ..series import Recording
from .rows import Rows

MIN_ROWS = 20
DISTANT = "distant"
"""The shape of a given source that is regressed out, but takes no part in finding neighbours."""


class Source(NamedTuple):
    """One way to read a node: from `lag` samples before the future value, in some shape.

    Each embedding has its own shapes. Sources of one shape have equally many columns.
    """

    node: int
    lag: int
    shape: str


class Term(NamedTuple):
    """The transfer entropy to `target` from each of `sources`, given the sorted `given`.

    The sources are of one shape and have the same gaps, so that an engine takes them together.
    """

    target: int
    sources: tuple[Source, ...]
    given: tuple[Source, ...]
    estimator: str


Forms = list[tuple[str, tuple[Source, ...]]]
"""Ways to test one node as a source: estimators, each with sources of one shape."""


class Embedded(NamedTuple):
    """A term's rows, with the sources one below another, and the sample that each row predicts.

    With `factors`, the source of one column is joined by its square and its product with each.
    """

    rows: Rows
    times: Ints
    factors: Sequence[Floats] = ()

    def ordered(self, orderings: Ints) -> tuple[Rows, Ints]:
        """What to hand an engine. The factors belong to the target, so they are not reordered."""
        if not self.factors:
            return self.rows, orderings
        table = np.empty((2 + len(self.factors), *orderings.shape))
        source = np.take(self.rows.source[:, 0], orderings, out=table[0])
        for column, factor in zip(table[1:], [source, *self.factors], strict=True):
            np.multiply(source, factor, out=column)
        in_place = np.arange(orderings.size, dtype=np.int32).reshape(orderings.shape)
        return replace(self.rows, source=table.reshape(len(table), -1).T), in_place


class Embedding(Protocol):
    """Holds the data and gives any term's arrays.

    Its `__reduce__` lists all that rebuilds it, for remote workers and a checkpoint's fingerprint.
    """

    recording: Recording

    def embed(self, term: Term) -> Embedded: ...

    def times(self, target: int, given: tuple[Source, ...], source: int) -> Ints:
        """The samples of `target` whose rows touch no gap."""

    def gaps(self, node: int) -> Hashable:
        """Equal for two nodes whose terms have the same rows."""

    def forms(self, target: int, source: int) -> Forms:
        """What to try for an edge."""

    def width(self, target: int, given: tuple[Source, ...], source: Source) -> int:
        """The number of a source's columns."""

    def unexplained(self, target: int, given: tuple[Source, ...], source: int) -> float:
        """The variance left in the future once the embedding's own prediction is subtracted."""

    def describe(self, node: int) -> dict[str, int]:
        """A node's dimension, delay and longest source lag, for the settings."""

    def neighbours(self, target: int, n_rows: int) -> tuple[int, int]:
        """K and the Theiler window."""


def enough_rows(embedding: Embedding, target: int, n_rows: int) -> bool:
    """Whether a term can be estimated and tested."""
    k, theiler = embedding.neighbours(target, n_rows)
    two_pasts = 2 * embedding.describe(target)["dimension"]
    return n_rows >= max(MIN_ROWS, k + 2 * theiler + 2, two_pasts + 2)
