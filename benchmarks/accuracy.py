"""Measure how often the default method is right, beside its peers on the same data.

    python benchmarks/accuracy.py [small] [independent] [large] [--methods NAME...] [--match TEXT]

Each finished run is appended to results/accuracy.csv, and a rerun does only what is missing.
With no part named, it prints the tables of docs/accuracy.md from that file.
"""

import argparse
import resource
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cases
import networkx as nx
import numpy as np
import pandas as pd
from peers import run_peer

from jidt_gds import learn_structure, random_graph, read_series, simulate

OURS = "jidt-gds"
METHODS = (OURS, "pcmci", "idtxl-gaussian", "causationentropy")
FIRST_SEED = 5_000
"""The method's settings were chosen on seeds below 1,000."""
RESULTS = Path(__file__).parent / "results" / "accuracy.csv"
PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
KEY = ["part", "case", "run", "method"]
COLUMNS = [*KEY, "true", "false", "missed", "cpu_seconds", "peak_mb"]


class Run(NamedTuple):
    """One data set: `make` gives its array and its true graph."""

    case: str
    run: str
    make: Callable
    methods: tuple


def small():
    """Six graphs of three and four nodes. Slow peers and long recordings get fewer seeds."""
    for case, maker in (cases.NETWORKS | cases.HELD_OUT).items():
        n_samples = int(case.split("N = ")[1].replace(",", ""))
        for repeat in range({25_000: 2, 100_000: 1}.get(n_samples, 5)):
            methods = METHODS if not repeat and n_samples <= 5_000 else METHODS[:2]
            for number, (name, graph) in enumerate(cases.GRAPHS.items()):
                seed = FIRST_SEED + 10 * repeat + number
                make = partial(lambda make, g, s: (make(g, s), g), maker, graph, seed)
                yield Run(case, f"{name}-{seed}", make, methods[: 1 if n_samples > 25_000 else 4])


def independent():
    for number, (case, maker) in enumerate(cases.INDEPENDENT.items()):
        for seed in range(FIRST_SEED, FIRST_SEED + 100):
            make = partial(_independent, maker, [number, seed])
            yield Run(case, str(seed), make, METHODS[:1])


def _independent(maker, seed):
    return maker(np.random.default_rng(seed)), nx.empty_graph(3, nx.DiGraph)


def large():
    """Networks with feedback."""
    for seed in range(FIRST_SEED, FIRST_SEED + 10):
        make = partial(_random, "linear", 10, 2, 2_000, seed)
        yield Run("10 linear nodes, in-degree 2, N = 2,000", str(seed), make, METHODS[:2])
    if PUBLIC_DATA.is_dir():
        for forcing in (10, 40):
            make = partial(_lorenz96, forcing)
            yield Run(f"Lorenz-96, forcing {forcing}", "file", make, METHODS[:2])
        yield Run("Finance, a hidden common factor", "file", _finance, METHODS[:2])
    for seed in range(FIRST_SEED, FIRST_SEED + 5):
        make = partial(_up_to_five_parents, seed)
        yield Run("20 logistic nodes, up to five parents, N = 2,000", str(seed), make, METHODS[:1])
    for n_nodes, repeats in ((10, 3), (40, 1), (100, 1)):
        for system in ("logistic", "linear"):
            for seed in range(FIRST_SEED, FIRST_SEED + repeats):
                make = partial(_random, system, n_nodes, 3, 10_000, seed)
                case = f"{n_nodes} {system} nodes, in-degree 3, N = 10,000"
                yield Run(case, str(seed), make, METHODS[:1])


def _random(system, n_nodes, in_degree, n_samples, seed):
    graph = random_graph(n_nodes, in_degree, seed=seed)
    return simulate(graph, n_samples, system=system, seed=seed).to_numpy(), graph


def _up_to_five_parents(seed):
    random, graph = np.random.default_rng(seed), nx.empty_graph(20, nx.DiGraph)
    for target in range(20):
        others = np.delete(np.arange(20), target)
        parents = random.choice(others, random.integers(6), replace=False)
        graph.add_edges_from((source, target) for source in parents.tolist())
    return simulate(graph, 2_000, system="logistic", seed=seed).to_numpy(), graph


def _lorenz96(forcing):
    arrays = np.load(PUBLIC_DATA / "lorenz96" / f"F_{forcing}_T_1000_dataset_1.npz")
    return arrays["X_np"].T, nx.DiGraph(arrays["Gref"].T)


def _finance():
    data = read_series(PUBLIC_DATA / "finance" / "random-rels_20_1A_returns30007000_header.csv")
    links = pd.read_csv(PUBLIC_DATA / "finance" / "random-rels_20_1A.csv", header=None)
    graph = nx.empty_graph(data.shape[1], nx.DiGraph)
    graph.add_edges_from(links[[0, 1]].to_numpy().tolist())
    return data.to_numpy(), graph


PARTS = {"small": small, "independent": independent, "large": large}


def measure(method, runs):
    """For each run, the counts of true, false and missed edges, and the costs."""
    arrays, graphs = zip(*(run.make() for run in runs), strict=True)
    if method == OURS:
        found = [_ours(array) for array in arrays]
    else:
        found = [(each.edges, each.cpu, None) for each in run_peer(method, arrays)]
    for (edges, cpu, peak), graph in zip(found, graphs, strict=True):
        edges, true = set(edges), {(s, t) for s, t in graph.edges if s != t}
        yield len(edges & true), len(edges - true), len(true - edges), round(cpu, 2), peak


def _ours(array):
    start = time.process_time()
    edges = learn_structure(array, engine="numba").graph.edges
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return edges, time.process_time() - start, peak


def complete(part, method, match):
    done = set(pd.read_csv(RESULTS, dtype=str)[KEY].itertuples(index=False, name=None))
    runs = [
        run
        for run in PARTS[part]()
        if method in run.methods and match in run.case
        if (part, run.case, run.run, method) not in done
    ]
    step = 1 if method == OURS else 6  # a peer takes seconds to import
    for first in range(0, len(runs), step):
        batch = runs[first : first + step]
        rows = [
            (part, run.case, run.run, method, *counts)
            for run, counts in zip(batch, measure(method, batch), strict=True)
        ]
        pd.DataFrame(rows).to_csv(RESULTS, mode="a", header=False, index=False)


def markdown(table):
    lines = [table.columns, ["---"] * table.shape[1], *table.astype(object).fillna("").to_numpy()]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def report():
    runs = pd.read_csv(RESULTS)
    runs["f1"] = 2 * runs.true / (2 * runs.true + runs.false + runs.missed)
    for part, make in PARTS.items():
        own = runs[runs.part == part]
        ours = own[own.method == OURS].groupby("case")
        table = pd.DataFrame(index=list(dict.fromkeys(run.case for run in make())))
        if part == "independent":
            table["Runs"] = ours.size().astype(str)
            table["With any edge"] = ours.false.agg(lambda false: f"{(false > 0).mean():.1%}")
        else:
            for method in (method for method in METHODS if method in set(own.method)):
                scores = own[own.method == method].groupby("case").f1
                table[method] = scores.agg(lambda f1: f"{f1.mean():.3f} ({len(f1)})")
            true, false, missed = (ours[name].sum() for name in ("true", "false", "missed"))
            table["Precision"] = (true / (true + false)).map("{:.3f}".format)
            table["Recall"] = (true / (true + missed)).map("{:.3f}".format)
            table["CPU s"] = ours.cpu_seconds.mean().map("{:.1f}".format)
        print(markdown(table.reset_index(names="Data")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--match", default="", help="only the cases whose name holds this text")
    arguments = parser.parse_args()
    if not RESULTS.exists():
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(",".join(COLUMNS) + "\n")
    for part in arguments.parts:
        for method in arguments.methods:
            complete(part, method, arguments.match)
    report()


if __name__ == "__main__":
    main()
