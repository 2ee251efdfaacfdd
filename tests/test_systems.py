import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_results import made_up_result
from scipy.integrate import solve_ivp

from jidt_gds import compare, paper_graphs, random_graph, simulate
from jidt_gds.systems.kernels import integrate_flows

SYSTEMS = ["lorenz", "rossler", "linear", "logistic", "henon"]
COLLIDER = [(0, 2, {"lag": 2}), (1, 2, {"lag": 5})]


def flow(start, is_lorenz, edges, noise, h, steps, n_samples):
    edges = np.array(edges, dtype=np.int64).reshape(-1, 3)
    rng = np.random.default_rng(0)
    return integrate_flows(start, np.array(is_lorenz), edges, 2.0, noise, h, steps, n_samples, rng)


def test_flows_follow_the_papers_equations():
    def velocity(_, state):
        u, v, w, x, y, z = state
        lorenz = [10 * (v - u), u * (28 - w) - v, u * v - 8 / 3 * w]
        return [*lorenz, -y - z + 2 * (u - x), x + 0.1 * y, 0.1 + z * (x - 14)]

    start, times = np.array([[1.0, 2, 20], [3, -4, 0.5]]), 0.05 * np.arange(1, 21)
    expected = solve_ivp(velocity, (0, 1), start.ravel(), t_eval=times, rtol=1e-11, atol=1e-11)
    found = flow(start, [True, False], [(0, 1, 1)], 0.0, 0.01, 5, 20)
    np.testing.assert_allclose(found, expected.y[[0, 3]].T, atol=1e-3)


def test_dynamics_noise_grows_with_the_root_of_the_step():
    moved = flow(np.zeros((4000, 3)), [True] * 4000, [], 3.0, 0.01, 1, 1)
    assert moved.std() == pytest.approx(0.3, rel=0.05)


def test_observation_noise_is_a_standard_deviation_on_the_same_path():
    clean, noisy = (simulate([(0, 1)], 5000, observation_noise=noise) for noise in (0, 3))
    assert (noisy - clean).to_numpy().std() == pytest.approx(3, rel=0.03)


def test_linear_weights_and_lags():
    x = simulate(COLLIDER, 20_000, system="linear")
    residual = x[2] - 0.5 * x[2].shift(1) - 0.2 * x[0].shift(2) - 0.2 * x[1].shift(5)
    assert residual.std() == pytest.approx(0.1, rel=0.02)
    for node, lag in [(2, 1), (0, 2), (1, 5)]:
        assert abs(residual.corr(x[node].shift(lag))) < 0.03


def test_logistic_equation():
    x = simulate(COLLIDER, 20_000, system="logistic")
    a = 0.5 * x[2].shift(1) + 0.2 * x[0].shift(2) + 0.2 * x[1].shift(5)
    residual = (x[2] - 4 * a * (1 - a) + 0.5) % 1 - 0.5
    assert residual.std() == pytest.approx(0.1, rel=0.02)


def test_henon_equation():
    x = simulate(COLLIDER, 200, system="henon")
    mixed = 0.7 * x[2].shift(1) + 0.15 * x[0].shift(2) + 0.15 * x[1].shift(5)
    np.testing.assert_allclose(x[2][5:], (1.4 - mixed**2 + 0.3 * x[2].shift(2))[5:], atol=1e-12)


@pytest.mark.parametrize("name", ["G2", "G3", "G4", "G6", "G7", "G8"])
def test_henon_networks_do_not_synchronise(name):
    graph = paper_graphs()[name]
    x = simulate(graph, 3000, system="henon", seed=11)
    assert max(abs(x[b].corr(x[a].shift(lag))) for a, b in graph.edges for lag in range(6)) < 0.9


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_parent_moves_its_child_and_not_the_reverse(system):
    free, coupled = (simulate([(0, 1)], 100, system=system, coupling=c) for c in (0, 0.2))
    assert free[0].equals(coupled[0])
    assert not free[1].equals(coupled[1])


@given(st.sampled_from(SYSTEMS), st.integers(0, 1000))
def test_every_form_of_a_graph_gives_the_same_data(system, seed):
    edges, matrix = [(1, 2), (0, 1)], [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    table = pd.DataFrame(edges, columns=["source", "target"])
    expected = simulate(paper_graphs()["G2"], 30, system=system, seed=seed)
    for form in (edges, matrix, np.array(matrix), table):
        pd.testing.assert_frame_equal(simulate(form, 30, system=system, seed=seed), expected)
    assert not simulate(edges, 30, system=system, seed=seed + 1).equals(expected)


def test_a_system_for_each_node():
    by_name = simulate([("b", "a")], 50, system={"a": "rossler", "b": "lorenz"})
    assert list(by_name) == ["b", "a"]
    assert by_name.equals(simulate([("b", "a")], 50, system=["lorenz", "rossler"]))
    assert not by_name.equals(simulate([("b", "a")], 50))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"system": "duffing"}, "duffing.*lorenz"),
        ({"system": ["lorenz"]}, "one for each"),
        ({"system": ["lorenz", "henon"]}, "mixes"),
        ({"n_samples": 0}, "n_samples=0"),
        ({"n_samples": 10**12}, "n_samples"),
        ({"observation_noise": -1}, "observation_noise=-1"),
        ({"step": 0}, "step=0"),
        ({"seed": -1}, "seed=-1"),
        ({"coupling": 1000}, "node 1 diverged"),
        ({"graph": []}, "no nodes"),
        ({"graph": "G2"}, "not a graph"),
        ({"graph": [(0, 0)]}, "itself"),
        ({"graph": [(0, 1, 2)]}, "has the edge"),
        ({"graph": [(0, 1, {"lag": 0})]}, "lag=0"),
        ({"graph": np.ones((2, 3))}, "square"),
        ({"graph": nx.path_graph(2)}, "undirected"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        simulate(**{"graph": [(0, 1)], "n_samples": 100} | options)


@given(st.booleans(), st.integers(0, 1000))
def test_random_graphs(acyclic, seed):
    graph = random_graph(100, 3, acyclic=acyclic, seed=seed)
    assert 230 < graph.size() < 370
    assert nx.number_of_selfloops(graph) == 0
    assert nx.is_directed_acyclic_graph(graph) == acyclic


def test_an_impossible_degree_is_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        random_graph(3, 2, acyclic=True)


def test_compare_counts_directed_edges_without_self_links():
    scores = compare([(0, 1), (2, 1), (0, 2), (1, 1)], paper_graphs()["G2"])
    assert dict(scores) == pytest.approx(
        {"recall": 1 / 2, "fallout": 2 / 4, "precision": 1 / 3, "f1": 0.4}
    )
    assert scores.f1 == scores["f1"]


def test_undefined_ratios_are_nan():
    nothing_found, both_empty = (compare([], paper_graphs()[name]) for name in ("G2", "G1"))
    assert math.isnan(nothing_found.precision)
    assert nothing_found.f1 == both_empty.fallout == 0
    assert math.isnan(both_empty.f1)


def test_compare_takes_results_and_notices_other_names():
    assert compare(made_up_result(), [("a", "b"), ("b", "c")]).f1 == 1
    with pytest.raises(ValueError, match="no node in common"):
        compare(made_up_result(), [(0, 1)])
