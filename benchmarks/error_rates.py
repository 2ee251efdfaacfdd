"""How often the default method is right on each kind of input, with no options.

    python benchmarks/error_rates.py [--runs 200] [--kinds FILE] [--oce] [NAME...]
    python benchmarks/error_rates.py [--runs 200] --power | --significance | --loops

FILE is a Python file with the dicts QUIET, MIXED and LINKED, as `kinds.py` has them.
"""

import argparse
import runpy
from pathlib import Path

import kinds
import numpy as np
from scipy import stats

from jidt_gds import compare, learn_structure, optimal_causation_entropy, significance, simulate

FIRST_SEED = 80_000
"""The method's settings were chosen on seeds below 1,000."""


def lags_found(data, learner=learn_structure):
    edges = learner(data, engine="numba", n_jobs=1, progress=False).edges
    return {(e.source, e.target): e.lag for e in edges.itertuples() if e.source != e.target}


def drawn(make, runs):
    return (make(np.random.default_rng(FIRST_SEED + run)) for run in range(runs))


def n_false(make, runs, learner=learn_structure):
    return sum(bool(lags_found(data, learner)) for data in drawn(make, runs))


def n_right(make, truth, runs):
    return sum(lags_found(data) == truth for data in drawn(make, runs))


def granger_finds(data, alpha=0.05):
    """An F-test of 0 -> 1 at the true lag, 1, with the level divided between both directions."""
    own = np.column_stack([np.ones(len(data) - 1), data[:-1, 1]])
    fewer, more = (
        np.linalg.lstsq(design, data[1:, 1])[1][0] for design in (own, np.c_[own, data[:-1, 0]])
    )
    freedom = len(data) - 4
    return stats.f.sf((fewer - more) / more * freedom, 1, freedom) < alpha / 2


def power(runs):
    for rows in (50, 100):
        sets = list(
            drawn(lambda rng, n=rows: kinds.coupled(rng, {(0, 1): (1, 0.45)}, n, 0.5), runs)
        )
        ours, theirs = sum((0, 1) in lags_found(d) for d in sets), sum(map(granger_finds, sets))
        print(f"weight 0.45 in {rows} rows: found in {ours} of {runs}; Granger {theirs}")


def single_tests(runs):
    passed = []
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        a, b, c = simulate([(0, 1), (1, 2)], 2000, seed=seed).to_numpy().T
        other = simulate([(0, 1)], 2000, seed=seed + runs)[0].to_numpy()
        pairs = {"a -> b": (a, b), "b -> c": (b, c), "b -> a": (b, a), "c -> b": (c, b)}
        pairs |= {"a -> c given b": (a, c, b), "independent systems": (other, a)}
        tests = (significance(*each, n_surrogates=19, engine="numba") for each in pairs.values())
        passed.append([test.pvalue <= 0.05 for test in tests])
    for name, share in zip(pairs, np.mean(passed, axis=0), strict=True):
        print(f"{name}: p <= 0.05 in {share:.0%}")


def two_loops(runs):
    edges = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 3)]
    for system in ("linear", "logistic"):
        sets = (
            simulate([(*edge, {"lag": 1}) for edge in edges], 2000, system=system, seed=seed)
            for seed in range(FIRST_SEED, FIRST_SEED + runs)
        )
        scores = [compare(optimal_causation_entropy(d, engine="numba"), edges).f1 for d in sets]
        print(f"{system}: mean F1 {np.mean(scores):.3f}")


OTHER_CHECKS = {
    "power": (power, "one link in few rows, beside Granger"),
    "significance": (single_tests, "`significance` along a chain of Lorenz systems"),
    "loops": (two_loops, "causation entropy on five nodes with two loops"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--kinds", type=Path, default=Path(kinds.__file__))
    parser.add_argument("--oce", action="store_true", help="causation entropy, on the quiet kinds")
    for name, (check, about) in OTHER_CHECKS.items():
        parser.add_argument(
            f"--{name}", dest="check", action="store_const", const=check, help=about
        )
    arguments = parser.parse_args()
    if arguments.check:
        return arguments.check(arguments.runs)
    given, runs = runpy.run_path(str(arguments.kinds)), arguments.runs
    learner = optimal_causation_entropy if arguments.oce else learn_structure
    for group in ["QUIET"] if arguments.oce else ["QUIET", "MIXED", "LINKED"]:
        for name, case in given[group].items():
            if arguments.names and name not in arguments.names:
                continue
            if group == "LINKED":
                print(
                    f"{name:26} right, with its lags, in {n_right(*case, runs)} of {runs}",
                    flush=True,
                )
            else:
                print(f"{name:26} an edge in {n_false(case, runs, learner)} of {runs}", flush=True)
    return None


if __name__ == "__main__":
    main()
