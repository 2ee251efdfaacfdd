"""How well a graph that the user proposes explains the data: Theorem 4 and equations 27 to 29."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from .constraints import allowed_graphs, parents_in
from .embedding import Embedding, Source, Term, enough_rows
from .embedding.delay import SAMPLE, DelayEmbedding
from .method import Method, method_for
from .options import Options, Scoring
from .scores import Score
from .search import Family
from .series import as_network
from .terms import TermStore


def score_graph(data: Any, graph: Any, **options: Unpack[Scoring]) -> float:
    """The score that `learn_structure` maximises, for `graph`; the empty graph scores 0.

    `graph` is a DiGraph, a list of (source, target) column names, or a result. The options are
    those of `learn_structure`. The score is in nats, except that "tea" is 2N times that.
    """
    method = _method(data, Options.only(Scoring.__annotations__, **options))
    families = _families(method, graph)
    with method.store() as store:
        return sum(_score(method, store).values(families))


def stochastic_interaction(data: Any, **options: Unpack[Scoring]) -> float:
    """How much better the columns predict their futures together than each alone, in nats.

    It is the KL divergence of the empty graph. The options are those of `learn_structure`.
    """
    return kl_divergence(data, [], **options)


def kl_divergence(data: Any, graph: Any, **options: Unpack[Scoring]) -> float:
    """The information about the future, in nats, that is lost by assuming `graph`.

    By Theorem 4 of Cliff, Prokopenko and Fitch (2018) it is the stochastic interaction less the
    graph's score "te". The options are those of `learn_structure`.
    """
    chosen = Options.only(Scoring.__annotations__, **options)
    estimator = chosen.estimator or ("gaussian" if chosen.score == "tea" else None)
    method = _method(data, replace(chosen, score="te", estimator=estimator))
    families, embedding = _families(method, graph), method.embedding
    with method.store() as store:
        score = _score(method, store)
        if isinstance(embedding, DelayEmbedding):
            interaction = _chained_interaction(store, embedding)
        else:
            nodes = frozenset(range(len(families)))
            complete = [Family(node, nodes - {node}) for node in nodes]
            interaction = sum(score.values(complete)) + _shared_surprise(embedding)
        return interaction - sum(score.values(families))


def _method(data: Any, options: Options) -> Method:
    recording = as_network(data, discrete=options.estimator == "discrete", axes=options.axes)
    return method_for(recording, options)


def _families(method: Method, graph: Any) -> list[Family]:
    return [
        Family(*each) for each in enumerate(parents_in(graph, method.embedding.recording, "graph"))
    ]


def _score(method: Method, store: TermStore) -> Score:
    return method.score(store, allowed_graphs(method.embedding.recording, None, None, None, False))


def _check_rows(embedding: Embedding, target: int, n_rows: int) -> None:
    if not enough_rows(embedding, target, n_rows):
        raise ValueError(f"only {n_rows} rows have no gap in any column; leave some out")


def _chained_interaction(store: TermStore, embedding: DelayEmbedding) -> float:
    """Sum, by the chain rule, what each future shares with other pasts and with earlier futures."""
    nodes, terms = range(len(embedding.nodes)), []
    for target in nodes:
        chain = [embedding.past(node) for node in nodes if node != target]
        _check_rows(embedding, target, len(embedding.times(target, tuple(chain), target)))
        chain += [Source(node, 0, SAMPLE) for node in range(target)]
        terms += [
            Term(target, (source,), tuple(chain[:i]), embedding.estimator)
            for i, source in enumerate(chain)
        ]
    return float(sum(values[0] for values in store.observed(terms)))


def _shared_surprise(embedding: Embedding) -> float:
    """What the futures share beyond all pasts: the Gaussian multi-information of the residuals."""
    nodes = range(len(embedding.recording.names))
    surprises = np.full(embedding.recording.values.shape, np.nan)
    for target in nodes:
        others = tuple(embedding.forms(target, node)[0][1][0] for node in nodes if node != target)
        _check_rows(embedding, target, len(embedding.times(target, others, others[0].node)))
        rows, times, _ = embedding.embed(Term(target, others[:1], others, "gaussian"))
        surprises[times, target] = rows.future[:, 0]
    whole = surprises[~np.isnan(surprises).any(axis=1)]
    _check_rows(embedding, 0, len(whole))
    return float(-np.linalg.slogdet(np.corrcoef(whole.T))[1] / 2)
