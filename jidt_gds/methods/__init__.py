"""The ways to infer a network. Each is a module with one entry, `infer`, and knows no other."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

from ..graphs import Pair, Parents, Space
from ..model.model import Model
from ..options import Options
from ..series.recording import Recording
from ..testing import EdgeDecision


class Inference(NamedTuple):
    """All that a method found.

    Attributes:
        parents: Each node's parents.
        decisions: The test and the verdict of each pair that is not forbidden.
        score: The score of the graph.
        allowed: The graphs that it chose among, which a limit of its own may have narrowed.
        settings: Every value that decided the result, and None for one that played no part.
        inflow: Each node's transfer entropy from all its parents together, if it was estimated.
        undirected: The correlation and p-value of pairs that share without a direction.
        model: The fitted equations, if the method has any.
    """

    parents: list[Parents]
    decisions: Mapping[Pair, EdgeDecision]
    score: float
    allowed: Space
    settings: dict[str, Any]
    inflow: list[float] | None = None
    undirected: Mapping[Pair, tuple[float, float]] = MappingProxyType({})
    model: Model | None = None


class Method(Protocol):
    """A method takes the recording as the user gave it, and prepares it for itself."""

    def infer(self, recording: Recording, options: Options, allowed: Space) -> Inference: ...


class ScoringMethod(Method, Protocol):
    """A method that can also judge a given graph."""

    def score_graph(self, recording: Recording, options: Options, parents: list[Parents]) -> float:
        """The score that `infer` maximises."""

    def kl_divergence(
        self, recording: Recording, options: Options, parents: list[Parents]
    ) -> float:
        """The stochastic interaction less the graph's score; `options` ask for the score "te"."""
