"""Each kind of input that researchers bring gets its right answer, with no options."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jidt_gds import (
    kl_divergence,
    learn_structure,
    optimal_causation_entropy,
    score_graph,
    simulate,
)

kinds = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "kinds.py"))
QUIET, MIXED, LINKED, coupled = (kinds[name] for name in ("QUIET", "MIXED", "LINKED", "coupled"))


def learn(data, **options):
    return learn_structure(data, engine="numba", **options)


def lags(result):
    return {(e.source, e.target): e.lag for e in result.edges.itertuples() if e.source != e.target}


def drawn(make, runs=6):
    return [make(np.random.default_rng(seed)) for seed in range(100, 100 + runs)]


HARD = ["the blocks of a task", "a wandering cycle"]
"""A rival takes most of their false links, but often not all, as docs/accuracy.md says."""


@pytest.mark.parametrize("kind", HARD)
def test_a_hidden_signal_that_is_hard_to_tell_leaves_few_of_its_false_links(kind):
    left, plain = (
        sum(len(learn(data, allow_for=rivals).edges) for data in drawn(MIXED[kind], 6))
        for rivals in ("auto", [])
    )
    assert left < plain / 5


@pytest.mark.parametrize(("group", "runs"), [(QUIET, 8), (MIXED, 12)], ids=["quiet", "mixed"])
def test_no_edge_where_nothing_drives_anything(group, runs):
    """Over all kinds, a true rate of 15% would fail nearly always."""
    alarms = {
        kind: np.mean([bool(lags(learn(data))) for data in drawn(make, runs)])
        for kind, make in group.items()
        if kind not in HARD
    }
    assert np.mean([*alarms.values()]) < 0.08, alarms
    assert max(alarms.values()) < 0.4, alarms


@pytest.mark.parametrize("kind", ["a shared shift", "a shared cycle", "showers", "trial offsets"])
def test_causation_entropy_is_not_fooled_either(kind):
    results = (optimal_causation_entropy(data, engine="numba") for data in drawn(QUIET[kind]))
    assert sum(bool(lags(result)) for result in results) <= 1


def test_the_right_edges_at_their_lags():
    """Each kind has its links nearly always, and nine runs in ten have nothing else."""
    exact = []
    for kind, (make, truth) in LINKED.items():
        found = [lags(learn(data)) for data in drawn(make, 4)]
        assert sum(each.items() >= truth.items() for each in found) >= 3, kind
        exact += [each == truth for each in found]
    assert np.mean(exact) >= 0.9


@pytest.mark.parametrize("kind", ["two sensors", "common shocks", "a total"])
def test_mixed_series_are_listed_without_a_direction(kind):
    [data] = drawn(MIXED[kind], 1)
    result = learn(data)
    assert set(result.undirected.target) >= {data.shape[1] - 1}
    assert (result.undirected.correlation > 0.1).any()
    assert result.edges.empty


def test_a_link_under_a_strong_common_noise_is_seldom_also_found_in_reverse():
    def make(rng):
        return coupled(rng, {(0, 1): (2, 0.3)}, 4000) + rng.normal(size=(4000, 1)) * [0.7, 1.3]

    found = [set(lags(learn(data))) for data in drawn(make)]
    assert all((0, 1) in each for each in found)
    assert found.count({(0, 1)}) >= 5


def test_maps_that_scale_each_other_are_not_taken_for_mixing():
    edges = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d"), ("d", "e"), ("e", "d")]
    data = simulate([(*edge, {"lag": 1}) for edge in edges], 2000, system="logistic", seed=0)
    assert set(learn_structure(data, engine="numba").graph.edges) == set(edges)


def test_only_ksg_finds_a_ripple():
    [data] = drawn(LINKED["through a ripple"][0], 1)
    [edge] = learn(data).edges.itertuples()
    assert (edge.estimator, edge.sign) == ("ksg", 0)
    assert learn(data, estimator="gaussian").edges.empty


def test_a_noisy_parent_gives_no_loop_unless_every_loop_is_asked_for():
    rng = np.random.default_rng(1)
    data = coupled(rng, {(0, 1): (1, 0.8)}, 20_000, memory=0.8)
    data[:, 0] += rng.standard_normal(len(data))
    result = learn(data)
    assert set(lags(result)) == {(0, 1)}
    assert result.candidates.reason[1] == "explained by noise"


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("a shared shift", "level shift"),
        ("a shared cycle", "cycle of 27"),
        ("trial offsets", "offset"),
        ("an outage, held", "stand still"),
        ("an outage, interpolated", "run straight"),
        ("warming up", "at row"),
        ("steep rises", "level shift"),
        ("two conditions' responses", "mean response"),
        ("periodic pulses", "cycle of 45 samples"),
        ("log-normal series", "logarithmic scale"),
    ],
)
def test_the_summary_says_what_was_taken_out(kind, words):
    assert words in " ".join(learn(drawn(QUIET[kind], 1)[0]).summary().split())


def test_coarse_gauges_of_slow_series_may_rest_without_losing_rows():
    rng = np.random.default_rng(0)
    floods = kinds["smoothed"](
        rng.exponential(30, (3000, 4)) * (rng.random((3000, 4)) < 0.004), 0.97
    )
    result = learn(floods.round())
    assert result.candidates.n_rows.min() > 2700


@settings(max_examples=8)
@given(st.lists(st.floats(-6, 6), min_size=2, max_size=2), st.sampled_from([1, -1]))
def test_a_logarithmic_scale_needs_neither_the_true_zero_nor_the_unit(exponents, sign):
    [data] = drawn(LINKED["concentrations"][0], 1)
    first, second = (learn(each) for each in (data, sign * (data - 40) * 10 ** np.array(exponents)))
    assert lags(first) == lags(second) == {(0, 1): 2}
    assert second.edges.transfer_entropy[0] == pytest.approx(
        first.edges.transfer_entropy[0], rel=0.1
    )


@settings(max_examples=8)
@given(
    st.permutations(range(4)), st.lists(st.floats(-9, 9), min_size=4, max_size=4), st.integers(0, 9)
)
def test_neither_the_order_nor_the_scale_of_the_columns_matters(order, exponents, seed):
    data = pd.DataFrame(LINKED["two loops"][0](np.random.default_rng(seed))[:400])
    first, second = (
        learn(each).candidates.set_index(["source", "target"]).sort_index()
        for each in (data, (data * 10 ** np.array(exponents))[order])
    )
    columns = ["kept", "lag", "reason", "evidence", "transfer_entropy", "pvalue"]
    pd.testing.assert_frame_equal(first[columns], second[columns], rtol=1e-5)


def test_a_short_recording_still_ranks_every_pair():
    table = learn(coupled(np.random.default_rng(3), {(0, 2): (1, 0.6)}, 30)).candidates
    assert np.isfinite(table.evidence).all()
    assert table.loc[table.evidence.idxmax(), ["source", "target"]].tolist() == [0, 2]


@pytest.mark.parametrize("weight", [1, -1])
def test_an_edge_has_its_true_size_sign_and_profile(weight):
    data = np.random.default_rng(4).standard_normal((4000, 2))
    data[6:, 1] += weight * data[:-6, 0]
    result = learn(data)
    [edge] = result.edges.itertuples()
    assert (edge.lag, edge.sign) == (6, weight)
    assert edge.threshold < edge.low < np.log(2) / 2 < edge.high < 0.4
    assert result.inflow.tolist() == [0, edge.transfer_entropy]
    profile = result.profile(0, 1)
    assert profile.query("transfer_entropy > threshold").index.tolist() == [6]
    assert result.candidates.low[1] == 0


def test_a_binary_copy_holds_no_more_than_its_entropy():
    spikes = np.random.default_rng(5).random(4000) < 0.1
    [value] = learn(np.column_stack([spikes[1:], spikes[:-1]])).edges.transfer_entropy
    share = spikes.mean()
    assert value == pytest.approx(-share * np.log(share) - (1 - share) * np.log1p(-share), rel=0.02)


def test_the_seed_hardly_moves_a_value_and_alpha_moves_no_divergence():
    data, graph = simulate([(0, 1)], 1500), [(0, 1)]
    values = [learn(data, seed=seed).edges.transfer_entropy[0] for seed in range(4)]
    assert np.ptp(values) < 0.02 * values[0]
    for measure, options in ((kl_divergence, {}), (score_graph, {"score": "te"})):
        found = {measure(data, graph, engine="numba", alpha=a, **options) for a in (1e-6, 0.3)}
        assert len(found) == 1


def test_a_longer_horizon_keeps_its_error_rate():
    sets = drawn(lambda rng: kinds["red"](rng, 400, memory=0.9), 20)
    assert sum(bool(lags(learn(data, horizon=6))) for data in sets) <= 3
