"""Turn each part of the default method off in turn, and see what is lost.

    python benchmarks/ablation.py [--runs 4] [PART...]

The columns are: runs with an edge on the quiet and mixed kinds of `kinds.py`; runs with the right
graph on its linked kinds; mean F1 on small simulated networks; and mean F1 / AUROC on the
scoreboard's families of up to 15 nodes, where `../shared/data` has them.
"""

import argparse
from contextlib import nullcontext
from importlib import import_module
from unittest.mock import patch

import cases
import kinds
import numpy as np
import pandas as pd
from accuracy import PUBLIC_DATA
from error_rates import FIRST_SEED, n_false, n_right
from scoreboard import OURS, measure

from jidt_gds import compare, learn_structure, random_graph, simulate
from jidt_gds.methods import predictive
from jidt_gds.methods.default import bands, edges, leaks, mixing
from jidt_gds.prediction import cleaning, clock, fitted, predictor, score_test, tester
from jidt_gds.prediction.constants import CONSTANTS


def _never(*_):
    return False


PARTS = {
    "nothing": nullcontext(),
    "outages": patch.object(cleaning, "_outages", np.zeros_like),
    "logarithmic scales": patch.object(CONSTANTS, "scale_gain", np.inf),
    "the clock": patch.object(predictive, "find_clock", lambda r: clock.Clock.none(r.values)),
    "weights": patch.object(predictor, "local_weights", lambda residual: None),
    "slow waves": patch.object(CONSTANTS, "slow_exponent", 0),
    "the sandwich": patch.object(score_test, "_sandwich", lambda *_: 1e9),
    "long lags": patch.object(CONSTANTS, "longest_lag", CONSTANTS.short_lags),
    "steps": patch.object(predictor, "_SMALL_STEPS", 0),
    "products": patch.object(CONSTANTS, "nonlinear_share", 1e-200),
    "the reshaped future": patch.object(fitted.Prediction, "reshaped", None),
    "KSG": patch.object(tester.EdgeTester, "_suits_ksg", _never),
    "the check for noise": patch.object(leaks.Leaks, "_could_hide", _never),
    "the check for mixing": patch.object(mixing, "could_explain", _never),
    "the check for shared bands": patch.object(bands, "_weight", _never),
    "weak links": patch.object(edges, "lower_threshold", _never),
    "skew": patch.object(edges, "_orient", _never),
    "Granger in the ranking": patch.object(
        import_module("jidt_gds.methods.default.ranking"),
        "_granger",
        lambda p: np.zeros(2 * p.values.shape[1:]),
    ),
}


def learn(data):
    return learn_structure(data, engine="numba", n_jobs=1, progress=False)


def simulated():
    """Noisy Lorenz networks of every small shape, and one dense network of folded maps."""
    for seed, graph in enumerate(cases.GRAPHS.values(), FIRST_SEED):
        yield simulate(graph, 5000, seed=seed), graph
    graph = random_graph(8, 3, seed=FIRST_SEED)
    yield simulate(graph, 2000, system="logistic", seed=FIRST_SEED), graph


def scoreboard():
    files = sorted(PUBLIC_DATA.glob("benchmark/*.npz"))
    found = [measure(OURS, file, 0) for file in files if np.load(file)["values"].shape[2] <= 15]
    rows = [(row["file"].split("-")[0], row["f1"], row["auroc"]) for row in found]
    return "{:.2f} / {:.2f}".format(*pd.DataFrame(rows).groupby(0).mean().mean()) if rows else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--runs", type=int, default=4, help="of each kind")
    arguments = parser.parse_args()
    quiet, runs, networks = kinds.QUIET | kinds.MIXED, arguments.runs, list(simulated())
    print("| Without | False | Right | Simulated | Scoreboard |\n|---|---|---|---|---|")
    for name in arguments.parts or PARTS:
        with PARTS[name]:
            false = sum(n_false(make, runs) for make in quiet.values()) / (runs * len(quiet))
            right = np.mean([n_right(*case, runs) for case in kinds.LINKED.values()]) / runs
            f1 = np.mean([compare(learn(data), graph).f1 for data, graph in networks])
            print(f"| {name} | {false:.0%} | {right:.0%} | {f1:.2f} | {scoreboard()} |", flush=True)


if __name__ == "__main__":
    main()
