"""The default method finds known networks, and nothing in noise."""

from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from jidt_gds import learn_structure, paper_graphs, score_graph, simulate

CHAIN = [(0, 1), (1, 2)]


def learn(data, **options):
    return learn_structure(data, **{"engine": "numba", **options})


def edges(data, **options):
    return set(learn(data, **options).graph.edges)


def noise(seed, shape=(1500, 3)):
    return np.random.default_rng(seed).standard_normal(shape)


def smooth(series, weight):
    return lfilter([1], [1, -weight], series, axis=0)


def driven(seed, effect=lambda x: 0.6 * x, lag=1, shape=(1500, 3)):
    """Column 0 drives column 1; any others are unrelated."""
    data = noise(seed, shape)
    data[lag:, 1] += effect(data[:-lag, 0])
    return data


def test_finds_simulated_networks():
    """Every true edge, and over the eight networks at most one other."""
    false = 0
    for system, name in product(["lorenz", "henon", "logistic", "linear"], ["G3", "G7"]):
        graph = paper_graphs()[name]
        found = edges(simulate(graph, 2500, system=system, seed=22))
        assert found >= set(graph.edges), (system, name)
        false += len(found) - len(graph.edges)
    assert false <= 1


@pytest.mark.parametrize(
    "effect",
    [np.square, np.abs, lambda x: np.sin(4 * x), lambda x: 2 * x * noise(9, len(x))],
    ids=["square", "abs", "sine", "variance"],
)
def test_finds_nonlinear_links_at_their_lag(effect):
    found = learn(driven(1, effect, lag=3)).edges
    assert found[["source", "target", "lag"]].to_numpy().tolist() == [[0, 1, 3]]


def test_a_nonlinear_chain_has_no_shortcut():
    data = 0.3 * noise(2, (3000, 3))
    data[:, 0] /= 0.3
    data[1:, 1] += np.tanh(2 * data[:-1, 0])
    data[2:, 2] += np.sin(3 * data[:-2, 1])
    assert edges(data) == set(CHAIN)


def test_a_weak_parent_is_kept_beside_a_strong_one():
    data = noise(3, (6000, 3))
    data[1:, 2] += 1.5 * data[:-1, 0] + 0.1 * data[:-1, 1]
    assert edges(data) == {(0, 2), (1, 2)}


def test_a_weak_shortcut_is_kept_where_the_state_is_seen_in_full():
    data = driven(4, shape=(4000, 3))
    data[1:, 2] += 0.6 * data[:-1, 1] + 0.2 * data[:-1, 0]
    assert edges(smooth(data, 0.3)) == {*CHAIN, (0, 2)}


def test_a_long_delay_is_found_unless_max_lag_is_shorter():
    data = driven(5, lag=30)
    assert learn(data).edges.lag.tolist() == [30]
    assert edges(data, max_lag=20) == set()


def test_nodes_may_differ_in_time_scale():
    data = simulate([(0, 1)], 6000, step=0.01, seed=6).to_numpy()
    fast = noise(6, 6000)
    fast[2:] += 0.05 * data[:-2, 0]
    result = learn(np.column_stack([data, fast]))
    assert set(result.graph.edges) == {(0, 1), (0, 2)}
    assert result.settings["smoothing"][0] > 1


@pytest.mark.parametrize("estimator", ["auto", "discrete"])
def test_finds_parents_that_matter_only_together(estimator):
    rng = np.random.default_rng(7)
    data = rng.integers(0, 2, (1500, 6))
    data[3:, 4] = data[2:-1, 1] ^ data[:-3, 5] ^ (rng.random(1497) < 0.1)
    found = learn(data, estimator=estimator).edges
    assert found[["source", "target", "lag"]].to_numpy().tolist() == [[1, 4, 1], [5, 4, 3]]


def test_text_categories_and_spike_trains():
    rng = np.random.default_rng(8)
    spikes = rng.random((8000, 3)) < 0.03
    spikes[2:, 1] |= spikes[:-2, 0] & (rng.random(7998) < 0.3)
    assert edges(spikes, estimator="discrete") == {(0, 1)}
    weather = rng.choice(["sun", "rain", "fog"], 800)
    road = np.where((np.roll(weather, 1) == "rain") ^ (rng.random(800) < 0.2), "wet", "dry")
    table = pd.DataFrame({"weather": weather, "road": road})
    assert edges(table, estimator="discrete") == {("weather", "road")}


@pytest.mark.parametrize(
    "make",
    [
        lambda x: smooth(x, 0.99),
        lambda x: np.cumsum(x, axis=0),
        lambda x: np.digitize(smooth(x, 0.7), [-0.6, 0.6]),
        lambda x: x / np.roll(x, 1, axis=0)[::-1],
        lambda x: x + np.linspace(0, 1, len(x))[:, None] * [5, -8, 3],
    ],
    ids=["slow", "random walks", "tied", "heavy tails", "trends"],
)
def test_independent_series_rarely_give_an_edge(make):
    assert sum(bool(edges(make(noise(seed, (500, 3))))) for seed in range(20)) <= 3


def test_a_shared_cycle_is_not_coupling_and_hides_none():
    time = np.arange(1500)[:, None] - [0, 2, 4]
    cycle = sum(np.sin(2 * np.pi * harmonic * time / 150 + harmonic**2) for harmonic in range(15))
    assert edges(driven(10) + cycle) == {(0, 1)}
    assert edges(driven(10) + cycle, period=150) == {(0, 1)}


def test_a_shared_stimulus_is_not_coupling_and_hides_none():
    stimulus = 2 * noise(11, 103)
    evoked = np.column_stack([stimulus[3:], stimulus[2:-1], stimulus[:-3]])
    trials = [driven(seed, lag=4, shape=(100, 3)) + evoked for seed in range(20)]
    found = learn(trials).edges
    assert found[["source", "target", "lag"]].to_numpy().tolist() == [[0, 1, 4]]


@pytest.mark.parametrize("rows", [700, slice(0, None, 60)], ids=["once", "as a code"])
def test_a_wild_value_and_a_change_of_units_leave_the_graph(rows):
    data = simulate(CHAIN, 2000, seed=12).to_numpy() / 8
    data[rows, 1] = 9999
    result = learn(data * [1e-9, 1, 1e12] + [0, 273, 0])
    assert set(result.graph.edges) == set(CHAIN)
    assert "outlier" in result.summary()


def test_dropping_an_unrelated_column_keeps_the_edges():
    data = pd.DataFrame(driven(13), columns=list("abc"))
    assert edges(data) == edges(data.drop(columns="c")) == {("a", "b")}
    assert learn(data).parents["a"] == []


def test_coupling_in_only_the_blanked_half_is_not_found():
    data = np.vstack([driven(14), noise(15)])
    assert edges(data) == {(0, 1)}
    data[:1500, 0] = np.nan
    assert edges(data) == set()


def test_scattered_gaps_cost_rows_but_not_the_graph():
    data = simulate(CHAIN, 4000, system="linear", seed=16).to_numpy().copy()
    data[np.random.default_rng(16).random(data.shape) < 0.08] = np.nan
    result = learn(data)
    assert set(result.graph.edges) == set(CHAIN)
    assert result.edges.n_rows.between(3000, 4000 * 0.92**2 * 1.02).all()


@pytest.mark.parametrize("known", [10, 200])
def test_a_mostly_empty_column_starves_no_other_test(known):
    data = driven(17)
    data[1:, 1] += data[:-1, 2]
    data[known:, 2] = np.nan
    found = learn(data).edges.set_index(["source", "target"])
    assert found.n_rows[0, 1] > 1400


def test_feedback_is_found_and_is_reported_where_it_is_ruled_out():
    data = simulate([(0, 1), (1, 0), (1, 2)], 2000, system="linear", seed=18)
    assert edges(data) == edges(data, acyclic=False) == {(0, 1), (1, 0), (1, 2)}
    result = learn(data, acyclic=True)
    assert nx.is_directed_acyclic_graph(result.graph)
    assert len(result.edges) == 2
    assert (result.candidates.reason == "would close a cycle").sum() == 1


@pytest.mark.parametrize("search", ["exact", "greedy"])
def test_constraints_hold(search):
    data = simulate([(0, 2), (1, 2), (2, 3), (3, 0)], 2000, system="linear", seed=19)
    constraints = {"required": [(1, 3)], "forbidden": [(1, 2)], "max_parents": 1, "acyclic": True}
    result = learn(data, search=search, **constraints)
    assert set(result.graph.edges) == {(1, 3), (3, 0), (0, 2)}
    reason = result.candidates.set_index(["source", "target"]).reason
    assert [reason[1, 3], reason[1, 2]] == ["required", "forbidden"]
    assert reason[2, 3] in ("would close a cycle", "over max_parents")
    assert result.settings["search"] == search


@pytest.mark.parametrize(("n_nodes", "search"), [(20, "exact"), (22, "greedy")])
def test_search_is_exact_up_to_twenty_nodes(n_nodes, search):
    ring = nx.cycle_graph(n_nodes, nx.DiGraph)
    result = learn(
        simulate(ring, 600, system="linear", seed=20), estimator="gaussian", acyclic=True
    )
    assert result.settings["search"] == search
    assert set(result.graph.edges) < set(ring.edges)
    assert len(result.edges) == n_nodes - 1


def test_the_learned_graph_has_the_best_score():
    data = simulate(CHAIN, 300, system="linear", seed=1)
    result, pairs = learn(data, estimator="gaussian"), list(permutations(range(3), 2))
    graphs = [graph for size in range(4) for graph in combinations(pairs, size)]
    scores = {g: score_graph(data, g, estimator="gaussian", engine="numba") for g in graphs}
    assert list(max(scores, key=scores.get)) == sorted(result.graph.edges) == CHAIN
    assert max(scores.values()) == pytest.approx(result.score)
    assert result.score > 0.05


def test_stability_tells_a_lasting_link_from_a_passing_one():
    data = driven(22)
    data[1:300, 2] += data[:299, 0]
    shares = learn(data, stability=8).candidates.set_index(["source", "target"]).stability
    assert shares[0, 1] == 1
    assert 0 < shares[0, 2] < 1
    assert shares[2, 1] == 0


def test_every_engine_and_thread_count_gives_one_result():
    data = simulate(CHAIN, 400, system="logistic", seed=23)
    first = learn(data, n_jobs=1)
    assert len(first.edges)
    pd.testing.assert_frame_equal(
        learn(data, n_jobs=3).candidates, first.candidates, check_exact=True
    )
    for engine in ("jidt", "numpy"):
        other = learn(data, engine=engine).candidates
        pd.testing.assert_frame_equal(other, first.candidates, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"estimator": "ksg"},
        {"estimator": "gaussian"},
        {"dimension": 2, "delay": 2, "k": 8, "theiler": 0},
        {"dimension": {1: 3}},
        {"dimension": 2, "delay": [1, 2, 1], "max_lag": 1},
        {"surrogates": "permutation", "n_surrogates": 40},
        {"surrogates": "bootstrap"},
        {"score": "tea"},
    ],
    ids=str,
)
def test_options_are_used_and_recorded(options):
    result = learn(driven(24), **options)
    assert set(result.graph.edges) == {(0, 1)}
    for name, value in options.items():
        if isinstance(value, dict):
            assert result.settings[name][1] == value[1]
        else:
            assert result.settings[name] == value


def test_a_short_recording_works():
    assert edges(driven(25, lambda x: 2 * x, shape=(60, 2))) == {(0, 1)}


def test_parents_whose_effects_cancel_are_found():
    data = noise(26, (1500, 4))
    data[:, :3] = 0.3 * data[:, :3] + noise(27, (1500, 1))
    data[1:, 3] += 2 * (data[:-1, 0] - data[:-1, 1])
    assert edges(data) == {(0, 3), (1, 3)}


def test_only_edges_that_feedback_would_keep_are_blamed_on_a_cycle():
    ring = [(0, 1), (1, 2), (2, 3), (3, 0)]
    data = simulate(ring, 4000, system="linear", seed=28)
    result = learn(data, acyclic=True)
    blamed = result.candidates.query("reason == 'would close a cycle'")
    assert {*result.graph.edges, *zip(blamed.source, blamed.target, strict=True)} >= set(ring)
    assert len(blamed) == 1
