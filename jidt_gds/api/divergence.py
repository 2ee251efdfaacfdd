"""How well a graph that the user proposes explains the data: Theorem 4 and equations 27 to 29."""

from dataclasses import replace
from typing import Any

from ..engines import GAUSSIAN
from ..graphs.allowed import parents_in
from ..methods import paper
from ..options import Options, keywords_of
from ..series import Recording
from .learn import learn_structure, method_for
from .trials import network_of

_SCORING = [
    name
    for name in keywords_of(learn_structure)
    if name not in ("acyclic", "search", "max_parents")
]


def score_graph(
    data: Any, graph: Any, *, by: Any = None, mask: Any = None, nodes: Any = None, **options: Any
) -> float:
    """The score that `learn_structure` maximises, for `graph`; the empty graph scores 0.

    `graph` is a DiGraph, a list of (source, target) column names, or a result. The options are
    those of `learn_structure`. The score is in nats, except that "tea" is 2N times that.
    """
    chosen = Options.only(_SCORING, **options)
    recording = _recording(data, chosen, by, mask, nodes)
    return method_for(chosen).score_graph(recording, chosen, parents_in(graph, recording, "graph"))


def stochastic_interaction(data: Any, **options: Any) -> float:
    """How much better the columns predict their futures together than each alone, in nats.

    It is the KL divergence of the empty graph. The options are those of `learn_structure`.
    """
    return kl_divergence(data, [], **options)


def kl_divergence(
    data: Any, graph: Any, *, by: Any = None, mask: Any = None, nodes: Any = None, **options: Any
) -> float:
    """The information about the future, in nats, that is lost by assuming `graph`.

    By Theorem 4 of Cliff, Prokopenko and Fitch (2018) it is the stochastic interaction less the
    graph's score "te". The options are those of `learn_structure`.
    """
    chosen = Options.only(_SCORING, **options)
    estimator = chosen.estimator or (GAUSSIAN if chosen.score == "tea" else None)
    chosen = replace(chosen, score="te", estimator=estimator)
    recording = _recording(data, chosen, by, mask, nodes)
    parents = parents_in(graph, recording, "graph")
    return method_for(chosen).kl_divergence(recording, chosen, parents)


def _recording(data: Any, options: Options, by: Any, mask: Any, nodes: Any) -> Recording:
    if nodes is not None and method_for(options) is not paper:
        raise ValueError(
            'only the scores on a delay embedding judge a given graph of nodes; add preset="paper" '
            'or score="tea"'
        )
    return network_of(data, options, by, mask, nodes=nodes)
