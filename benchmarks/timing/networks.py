"""The default method against PCMCI, against an earlier release, and at growing sizes."""

import os
import shutil
import subprocess
import sys
import time
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
from accuracy import PUBLIC_DATA
from kinds import LINKED
from peers import run_peer
from scipy import stats

import jidt_gds

from .lines import Line, Timing, duration, faster, rounded, timed

_ROOT = Path(__file__).resolve().parents[2]
_RELEASE = "644682d"
_SEED = 7_000
_CHAIN = [(0, 1), (1, 2)]
_PEER_SECONDS = 60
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
    """A family of files is one line: its total times, and the ratio on its worst file."""
    _warm_up()
    named = [(f"{name}, N = {len(array):,}", array) for name, array in _simulated(size)]
    ratios = []
    for name, group in groupby([*named, *_public()], key=lambda each: each[0]):
        runs = [
            (
                timed(_learn, list(array) if array.ndim == 3 else array).seconds,
                *_pcmci_seconds(array),
            )
            for _, array in group
        ]
        own = [theirs / ours for ours, theirs, _ in runs]
        worst = min((t / ours for ours, t, _ in runs if t > 0.1), default=min(own))
        ratios.append(geometric_mean(own))
        ours, theirs, finished = map(sum, zip(*runs, strict=True))
        against = f"PCMCI: {'over ' * (finished < len(runs))}{duration(theirs)}"
        result = f"{rounded(ratios[-1])}×" + f", at worst {rounded(worst)}×" * (len(runs) > 1)
        yield Line(name, Timing(ours), against, result, "2×", worst >= 2)
    mean = geometric_mean(ratios)
    yield Line("Geometric mean of these", None, "PCMCI", f"{rounded(mean)}×", "5×", mean >= 5)


_RELEASED_RUN = """
import sys, time, numpy as np, jidt_gds
data, run = np.load("data.npy"), lambda data: jidt_gds.{call}
run(data[:300, :2])
start = time.perf_counter()
run(data)
print(time.perf_counter() - start)
"""


def released(size):
    """Both sides have started Java or compiled their kernels."""
    default = "learn_structure(data, acyclic=False, progress=False)"
    entropy = "optimal_causation_entropy(data, engine='numba', progress=False)"
    on_jidt = partial(_learn, engine="jidt")
    on_numba = partial(jidt_gds.optimal_causation_entropy, engine="numba", progress=False)
    cases = [
        ("JIDT engine, Lorenz, 3 nodes", ("lorenz", 3, size(2_000)), default, on_jidt),
        ("JIDT engine, logistic, 10 nodes", ("logistic", 10, size(2_000)), default, on_jidt),
        ("Causation entropy, 4 nodes", ("linear", 4, size(20_000)), entropy, on_numba),
    ]
    _warm_up(engine="jidt")
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", _RELEASE, "jidt_gds"], cwd=_ROOT)
        subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
        shutil.copytree(_ROOT / "jars", Path(folder, "jars"))
        for name, shape, call, run in cases:
            np.save(Path(folder, "data.npy"), data := _network(*shape)[0])
            command = [sys.executable, "-c", _RELEASED_RUN.format(call=call)]
            variables = {**os.environ, "PYTHONPATH": folder}
            if "numba" in call:  # a short warm-up does not reach every kernel
                subprocess.check_output(command, cwd=folder, env=variables)
            theirs = float(subprocess.check_output(command, cwd=folder, env=variables))
            ours = Timing(timed(run, data).seconds)
            yield faster(f"{name}, N = {len(data):,}", ours, f"commit {_RELEASE}", theirs, 5)


def growth(size, system):
    _warm_up()
    lengths = [size(n) for n in (10_000, 100_000, 1_000_000)]
    timings = [(n, timed(_learn, _network(system, 3, n)[0])) for n in lengths]
    for (fewer, before), (n, after) in pairwise(timings):
        ratio, against = (
            after.seconds / before.seconds,
            f"N = {fewer:,}: {duration(before.seconds)}",
        )
        work, met = f"{system.title()}, 3 nodes, N = {n:,}", ratio <= 15 and after.peak_mb < 2048
        yield Line(work, after, against, f"{rounded(ratio)}× the time", "≤ 15×, < 2 GB", met)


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
