"""The steps before and after the tests, which causation entropy and the experiments share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...embedding import Embedding
from ...embedding.delay import SAMPLE, Node
from ...engines import GAUSSIAN, KSG
from ...graphs import Parents, Space
from ...model import terms
from ...model.constants import C
from ...model.offers import ALL_RIVALS, Lags
from ...model.prepared import prepared, symbols
from ...model.scales import LOGARITHMIC
from ...model.equations import Equations
from ...model.target import Reading
from ...options import Options
from ...series.preparation import origin_of, without_period
from ...series.recording import Recording
from ...terms.blas import one_blas_thread
from .. import Inference, common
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
    quarter = int(np.median(np.bincount(recording.trial))) // 4
    lags = Lags(first, options.max_lag or first - 1 + max(1, min(quarter, C.longest_lag)))
    wanted = (
        () if options.discrete else ALL_RIVALS if options.allow_for is None else options.allow_for
    )
    allow_for = tuple(rival for rival in ALL_RIVALS if rival in wanted)
    curves = options.estimator != GAUSSIAN
    return Equations(data, Reading(lags, tuple(pasts), allow_for, curves, self_links, options.seed))


@contextmanager
def open_tester(equations: Equations, options: Options, space: Space) -> Iterator[Tester]:
    in_turn = equations.data.level.size < _VALUES_FOR_THREADS and options.estimator in (
        None,
        GAUSSIAN,
    )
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
    decisions, inflow = {}, []
    for target, own in enumerate(parents):
        report = Report(tester, network, target, options.max_lag)
        decisions |= {(s, target): report.decision(s) for s in sorted(tester.space.sources(target))}
        inflow.append(report.inflow(own))
    model = None if options.discrete else model_of(tester, network, parents)
    settings = common.settings_of(tester.store.embedding, options) | _settings(tester)
    settings["notes"] += _notes(tester, network, parents, options)
    return Inference(
        parents, decisions, score, tester.space, settings, inflow, network.undirected, model
    )


def _settings(tester: Tester) -> dict[str, Any]:
    data, reading = tester.equations.data, tester.equations.reading
    factors = [[f for term in choice.terms for f in term] for choice in tester.choices]
    own = [[f for f in each if f.node == node] for node, each in enumerate(factors)]
    by_node = {
        "memory": [max((terms.reach(f) for f in each), default=0) for each in own],
        "smoothing": [
            max([1, *(int(f.size) for f in each if f.shape == terms.MEAN)]) for each in own
        ],
        "dimension": [
            len(past or {f for f in each if f.shape in terms.LINEAR_SHAPES})
            for past, each in zip(reading.pasts, own, strict=True)
        ],
        "logarithmic": [each.scale.kind == LOGARITHMIC for each in data.units],
    }
    courses = sorted({f for each in factors for f in each if f.node == terms.TIME})
    regressed = isinstance(tester.store.embedding, ResidualEmbedding)
    return {
        **{
            key: each[0] if len(set(each)) == 1 else each
            for key, each in by_node.items()
            if regressed
        },
        "allow_for": list(reading.allow_for),
        "taken_out": [*data.taken_out, *terms.courses_named(courses)],
        "evidence_needed": tester.needed,
        "n_estimates": tester.store.n_estimates,
        "constants": asdict(C),
    }


def _notes(
    tester: Tester, network: Network, parents: list[Parents], options: Options
) -> Iterator[str]:
    if (
        (most := max(tester.n_rows)) >= C.most_rows - C.longest_lag
        and most < tester.equations.data.recording.counted.sum() - C.longest_lag
    ):
        yield (
            "To bound memory, terms were chosen and tested on evenly spread stretches, which n_rows "
            "counts. The model was then fitted on all rows."
        )
