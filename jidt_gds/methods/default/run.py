"""The steps before and after the tests, which causation entropy and the experiments share."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from ...embedding import Embedding
from ...embedding.delay import SAMPLE, Node
from ...engines import GAUSSIAN, KSG
from ...graphs import Pair, Parents, Space
from ...model import terms
from ...model.constants import C
from ...model.equations import Equations
from ...model.offers import ALL_RIVALS, Lags
from ...model.prepared import prepared, symbols
from ...model.scales import LOGARITHMIC
from ...model.target import Reading
from ...options import Options
from ...series.preparation import origin_of, without_period
from ...series.recording import Recording
from ...terms.blas import one_blas_thread
from ...testing import EdgeDecision
from .. import Inference, common
from . import notes
from .fitted import model_of
from .links import Tester
from .network import Network
from .report import Report
from .residuals import ResidualEmbedding

_VALUES_FOR_THREADS = 100_000
"""With fewer, searches side by side would only wait for one another."""


def completed(options: Options) -> Options:
    alpha = options.alpha or common.DEFAULT_ALPHA
    return replace(options, alpha=alpha, n_surrogates=common.surrogates_to_fit(options))


def equations_for(recording: Recording, options: Options, self_links: bool = False) -> Equations:
    """Prepare the series, and say how they are to be read."""
    given, first = common.given_embeddings(recording, options), options.horizon
    recording, pasts = replace(recording, origin=origin_of(recording)), []
    with one_blas_thread():
        if options.discrete:
            data = symbols(without_period(recording, options.period, discrete=True))
        else:
            data = prepared(recording, options.period)
        for node, (dimension, delay) in enumerate(given):
            if (dimension or delay) and not options.discrete:
                chooser = common.choosers(data.recording, options)[node]
                delay = delay or chooser.delay()
                dimension = dimension or chooser.dimension(delay)
            pasts.append(tuple(first + i * (delay or 1) for i in range(dimension or 0)))
    lags = (
        Lags(first, options.max_lag) if options.max_lag else Lags.within(recording.position, first)
    )
    wanted = (
        () if options.discrete else ALL_RIVALS if options.allow_for is None else options.allow_for
    )
    allow_for = tuple(rival for rival in ALL_RIVALS if rival in wanted)
    curves = options.estimator != GAUSSIAN
    return Equations(data, Reading(lags, tuple(pasts), allow_for, curves, self_links, options.seed))


@contextmanager
def open_tester(equations: Equations, options: Options, space: Space) -> Iterator[Tester]:
    small = equations.data.level.size < _VALUES_FOR_THREADS
    in_turn = small and options.estimator in (None, GAUSSIAN)
    with one_blas_thread():
        common.check_rows(embedding := _embedding(equations, options))
        with common.open_store(embedding, options, in_turn) as store:
            store.progress.expect(C.short_lags * len(space.pairs))
            yield Tester(equations, store, options, space)


def _embedding(equations: Equations, options: Options) -> Embedding:
    """What the engines estimate on. Asked for by name, they try every lag up to `max_lag`."""
    lags = equations.reading.lags
    tried = (
        range(lags.first, lags.last + 1) if options.estimator and options.max_lag else lags.short
    )
    if not options.discrete:
        estimator = options.estimator or KSG
        return ResidualEmbedding(equations, estimator, tried, options.k, options.theiler)
    recording, nodes = equations.data.recording, []
    given = common.given_embeddings(recording, options)
    for column, chooser in enumerate(common.choosers(recording, options)):
        dimension, delay = given[column][0], given[column][1] or 1
        nodes.append(Node((column,), dimension or chooser.symbol_dimension(delay), delay))
    return common.delay_embedding(recording, nodes, options, lags=tried, basis=SAMPLE)


def inference_of(
    tester: Tester, network: Network, parents: list[Parents], score: float, options: Options
) -> Inference:
    decisions, inflow, found = dict[Pair, EdgeDecision](), [], list(notes.of_rows(tester))
    for target, own in enumerate(parents):
        report = Report(tester, network, target, options.max_lag)
        decisions |= {(s, target): report.decision(s) for s in sorted(tester.space.sources(target))}
        inflow.append(report.inflow(own))
        found += notes.of_lags(tester, network, target, report.profiles)
    model = None if options.discrete else model_of(tester, network, parents)
    settings = common.settings_of(tester.store.embedding, options) | _settings(tester)
    settings["notes"] += found[: C.few] + list(notes.of_filters(tester.equations.data))
    return Inference(
        parents, decisions, score, tester.space, settings, inflow, network.undirected, model
    )


def _settings(tester: Tester) -> dict[str, Any]:
    data, reading = tester.equations.data, tester.equations.reading
    factors = [{f for term in choice.terms for f in term} for choice in tester.choices]
    by_node: dict[str, list[Any]] = defaultdict(list)
    for node, past in enumerate(
        reading.pasts * isinstance(tester.store.embedding, ResidualEmbedding)
    ):
        own = [f for f in factors[node] if f.node == node]
        by_node["memory"].append(max(map(terms.reach, own), default=0))
        by_node["smoothing"].append(max([1, *(int(f.size) for f in own if f.shape == terms.MEAN)]))
        by_node["dimension"].append(len(past or [f for f in own if terms.is_linear((f,))]))
        by_node["logarithmic"].append(data.units[node].scale.kind == LOGARITHMIC)
    courses = sorted({f for each in factors for f in each if f.node == terms.TIME})
    return {
        **{key: each[0] if len(set(each)) == 1 else each for key, each in by_node.items()},
        "allow_for": list(reading.allow_for),
        "taken_out": [*data.taken_out, *terms.courses_named(courses)],
        "evidence_needed": tester.needed,
        "n_estimates": tester.store.n_estimates,
        "constants": asdict(C),
    }
