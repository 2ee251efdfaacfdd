"""The simulated data of the accuracy benchmarks. Each maker takes a seed."""

from functools import partial

import networkx as nx
import numpy as np
from scipy.signal import lfilter

from jidt_gds import paper_graphs, simulate

GRAPHS = {name: graph for name, graph in paper_graphs().items() if graph.number_of_edges()}


def _network(n_samples, graph, seed, **options):
    return simulate(graph, n_samples, seed=seed, **options).to_numpy()


def _rossler_leaves(graph, seed):
    systems = {node: "lorenz" if graph.out_degree(node) else "rossler" for node in graph}
    return _network(5_000, graph, seed, system=systems)


def _kuramoto(graph, seed):
    """Noisy phase oscillators of unequal frequencies, seen through the sine of their phase."""
    rng, n_nodes = np.random.default_rng(seed), len(graph)
    pulls = nx.to_numpy_array(graph).T
    frequency = rng.permutation(np.linspace(0.3, 0.9, n_nodes))
    phases = np.empty((3_000, n_nodes))
    phase = rng.uniform(0, 2 * np.pi, n_nodes)
    for row in phases:
        pull = (pulls * np.sin(phase - phase[:, None])).sum(axis=1)
        row[:] = phase = phase + frequency + 0.08 * pull + rng.normal(0, 0.1, n_nodes)
    return np.sin(phases) + rng.normal(0, 0.05, phases.shape)


def _ricker(graph, seed):
    """Chaotic populations; a parent competes with its child. Counts have a 5% error."""
    rng, n_nodes = np.random.default_rng(seed), len(graph)
    competition = np.eye(n_nodes) + 0.1 * nx.to_numpy_array(graph).T
    growth = rng.uniform(2.7, 3.1, n_nodes)
    sizes = np.empty((1_100, n_nodes))
    size = rng.uniform(0.5, 1.5, n_nodes)
    for row in sizes:
        row[:] = size = size * np.exp(
            growth * (1 - competition @ size) + rng.normal(0, 0.1, n_nodes)
        )
    return sizes[100:] * rng.lognormal(0, 0.05, (1_000, n_nodes))


NETWORKS = {
    "Lorenz, N = 2,000": partial(_network, 2_000),
    "Lorenz, N = 5,000": partial(_network, 5_000),
    "Lorenz, N = 25,000": partial(_network, 25_000),
    "Lorenz, N = 100,000": partial(_network, 100_000),
    "Lorenz, noise 3.16, N = 5,000": partial(_network, 5_000, observation_noise=3.16),
    "Lorenz, noise 10, N = 25,000": partial(_network, 25_000, observation_noise=10),
    "Lorenz, step 0.01, N = 10,000": partial(_network, 10_000, step=0.01),
    "Lorenz with Rössler leaves, N = 5,000": _rossler_leaves,
    "Hénon, N = 2,000": partial(_network, 2_000, system="henon"),
    "Logistic, N = 2,000": partial(_network, 2_000, system="logistic"),
    "Linear, N = 2,000": partial(_network, 2_000, system="linear"),
}
"""Makers of a data set from a graph and a seed."""

HELD_OUT = {
    "Phase oscillators, N = 3,000": _kuramoto,
    "Ricker populations, N = 1,000": _ricker,
}
"""Like NETWORKS, but no setting of the method may be chosen on these."""

_SHAPE = (2_000, 3)
PERIOD = 24


def _autoregression(rng, weight):
    return lfilter([1], [1, -weight], rng.standard_normal((3_000, 3)), axis=0)[1_000:]


def _oscillators(rng):
    """Three with the same frequency, which drift in phase only slowly."""
    phase = 0.3 * np.arange(_SHAPE[0])[:, None] + np.cumsum(rng.normal(0, 0.03, _SHAPE), axis=0)
    return np.sin(phase + rng.uniform(0, 2 * np.pi, 3)) + rng.normal(0, 0.3, _SHAPE)


def _trends(rng):
    time = np.linspace(0, 1, _SHAPE[0])[:, None]
    return _autoregression(rng, 0.5) + rng.uniform(-8, 8, 3) * time ** rng.uniform(0.5, 3, 3)


def _cycle(rng):
    angle = 2 * np.pi * np.arange(_SHAPE[0])[:, None] / PERIOD + rng.uniform(0, 2 * np.pi, 3)
    return _autoregression(rng, 0.5) * (1 + 0.4 * np.sin(angle)) + 2 * np.exp(np.cos(angle))


INDEPENDENT = {
    "Lorenz": lambda rng: _network(2_000, paper_graphs()["G1"], int(rng.integers(2**31))),
    "Slow autoregression": partial(_autoregression, weight=0.99),
    "Noisy oscillators": _oscillators,
    "Three levels": lambda rng: np.digitize(_autoregression(rng, 0.8), [-0.7, 0.7]),
    "Heavy tails": lambda rng: lfilter([1], [1, -0.5], rng.standard_t(1.5, _SHAPE), axis=0),
    "Random walks": lambda rng: np.cumsum(rng.standard_normal(_SHAPE), axis=0),
    "Separate trends": _trends,
    "Shared cycle": _cycle,
}
"""Makers of three independent series from a random generator."""
