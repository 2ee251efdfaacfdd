"""The default method against PCMCI, and at growing sizes."""

import time
from functools import partial
from itertools import groupby, pairwise
from statistics import geometric_mean

import numpy as np
import pandas as pd
from accuracy import PUBLIC_DATA
from kinds import LINKED
from peers import run_peer
from scipy import signal, stats

import jidt_gds

from .lines import Line, Timing, duration, faster, rounded, timed

_SEED = 7_000
_CHAIN = [(0, 1), (1, 2)]
_PEER_SECONDS = 40
"""PCMCI is stopped after so much CPU time on one input, and its time is then a lower bound."""

_learn = partial(jidt_gds.learn_structure, engine="numba", progress=False)


def _network(system, n_nodes, n_samples, in_degree=2):
    graph = _CHAIN if n_nodes == 3 else jidt_gds.random_graph(n_nodes, in_degree, seed=_SEED)
    return jidt_gds.simulate(graph, n_samples, system=system, seed=_SEED).to_numpy(), graph


def _warm_up(**options):
    """Load the kernels or start Java, which only a link for KSG does."""
    _learn(LINKED["through a ripple"][0](np.random.default_rng(0)), **options)
    jidt_gds.transfer_entropy(*_network("linear", 3, 5_000)[0].T[:2], engine="numba")


def _simulated(size):
    random = np.random.default_rng(_SEED)
    for system, n_nodes in ("lorenz", 3), ("logistic", 10), ("logistic", 20):
        yield f"{system.title()}, {n_nodes} nodes", _network(system, n_nodes, size(2_000))[0]
    linear = _network("linear", 12, size(1_500))[0]
    yield "Many ties, 12 nodes", np.round(np.exp(linear / linear.std(axis=0)))
    linear = _network("linear", 9, size(10_000))[0]
    yield "Heavy tails, 9 nodes", np.sinh(1.5 * linear / linear.std(axis=0))
    linear = _network("linear", 12, size(4_000))[0]
    common = random.normal(0, 1.5, (len(linear), 1)) * random.uniform(0.7, 1.3, 12)
    yield "Strongly correlated, 12 nodes", linear / linear.std(axis=0) + common


def _public():
    for file in sorted(PUBLIC_DATA.glob("benchmark/*.npz")):
        values = np.load(file)["values"].astype(float)
        yield f"`{file.stem.rpartition('-')[0]}`", values if len(values) > 1 else values[0]
    for file in PUBLIC_DATA.glob("textbook/eeg.npz"):
        band = signal.butter(4, (1, 40), "bandpass", fs=128, output="sos")
        yield "EEG, 1 to 40 Hz", signal.sosfiltfilt(band, np.load(file)["values"][0], axis=0)


def _pcmci_seconds(array):
    """Also whether it finished."""
    standardised = stats.zscore(array, axis=tuple(range(array.ndim - 1)))
    arrays = [np.random.default_rng(0).normal(size=(50, 2)), standardised]
    start = time.perf_counter()
    try:
        return run_peer("pcmci", arrays, _PEER_SECONDS, pc_alpha=0.05)[1].wall, True
    except TimeoutError:
        return time.perf_counter() - start, False


def pcmci(size):
    """A family of files is one line: its total times, and the ratio on its worst file.

    The worst is among those that take PCMCI over 0.1 s, and for the default engine over 2 s.
    """
    _warm_up()
    _warm_up(engine="jidt")
    named = [(f"{name}, N = {len(array):,}", array) for name, array in _simulated(size)]
    families = []
    for name, group in groupby([*named, *_public()], key=lambda each: each[0]):
        runs = pd.DataFrame(map(_race, (array for _, array in group)))
        families.append(runs := runs.assign(name=name))
        ratios = runs.pcmci / runs.numba
        worst = min(ratios[runs.pcmci > 0.1], default=ratios.min())
        against = f"PCMCI: {'over ' * (not runs.finished.all())}{duration(runs.pcmci.sum())}"
        result = f"{rounded(geometric_mean(ratios))}×"
        result += f", at worst {rounded(worst)}×" * (len(runs) > 1)
        yield Line(name, Timing(runs.numba.sum()), against, result, "3×", bool(worst >= 3))
    runs = pd.concat(families)
    for engine, title, target in ("numba", "Numba", 10), ("jidt", "the default engine", 1):
        mean = geometric_mean((runs.pcmci / runs[engine]).groupby(runs.name).agg(geometric_mean))
        work = f"Geometric mean of these, on {title}"
        yield Line(work, None, "PCMCI", f"{rounded(mean)}×", f"{target}×", mean >= target)
    worst = min((runs.pcmci / runs.jidt)[runs.pcmci > 2], default=np.inf)
    yield Line("The default engine at worst", None, "PCMCI", f"{rounded(worst)}×", "1×", worst >= 1)


def _race(array):
    data = list(array) if array.ndim == 3 else array
    ours = {engine: timed(_learn, data, engine=engine).seconds for engine in ("numba", "jidt")}
    return ours | dict(zip(("pcmci", "finished"), _pcmci_seconds(array), strict=True))


def growth(size, system):
    _warm_up()
    lengths = [size(n) for n in (10_000, 100_000, 1_000_000)]
    timings = [(n, timed(_learn, _network(system, 3, n)[0])) for n in lengths]
    for (fewer, before), (n, after) in pairwise(timings):
        ratio, against = (
            after.seconds / before.seconds,
            f"N = {fewer:,}: {duration(before.seconds)}",
        )
        work, met = f"{system.title()}, 3 nodes, N = {n:,}", ratio <= 12 and after.peak_mb < 2048
        yield Line(work, after, against, f"{rounded(ratio)}× the time", "≤ 12×, < 2 GB", met)


def large(size, system, n_nodes, n_samples, seconds):
    _warm_up()
    data, graph = _network(system, n_nodes, size(n_samples), in_degree=3)
    results = []
    ours = timed(lambda: results.append(_learn(data)))
    found = jidt_gds.compare(results[0], graph)
    yield Line(
        f"{system.title()}, {n_nodes} nodes, N = {len(data):,}",
        ours,
        "",
        f"precision {found.precision:.3f}, recall {found.recall:.3f}",
        f"< {seconds} s, < 4 GB" + ", 0.99" * (n_nodes == 100),
        ours.seconds < seconds
        and ours.peak_mb < 4096
        and (n_nodes != 100 or min(found.precision, found.recall) >= 0.99),
    )


def threads(size):
    _warm_up()
    for n_samples in 2_000, 20_000:
        data = _network("logistic", 10, size(n_samples))[0]
        one, two = (timed(_learn, data, n_jobs=n_jobs).seconds for n_jobs in (1, 2))
        work = f"Two threads, logistic, 10 nodes, N = {len(data):,}"
        yield faster(work, Timing(two), "one thread", one, 1.8)
