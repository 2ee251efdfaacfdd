"""Turn series into rows of (source, future, given), the arrays that an engine sees."""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

from ..arrays import Ints
from ..series import Recording
from .rows import Rows

MIN_ROWS = 20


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
    """A term's rows, with the sources one below another, and the sample that each row predicts."""

    rows: Rows
    times: Ints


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
    return n_rows >= max(MIN_ROWS, k + 2 * theiler + 2)
