"""Every public function and command, on a small and a large input."""

import subprocess
import sys
import warnings
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np

import jidt_gds as gds

from .lines import Line, Timing, duration, timed

_FAST = {"engine": "numba"}
_QUIET = {**_FAST, "progress": False}


def _calls(data, graph, folder):
    x, y, z = data.to_numpy().T[:3]
    trials = np.array_split(data.to_numpy(), 20)
    result = gds.learn_structure(data, **_QUIET)
    data.to_csv(file := folder / "data.csv", index=False)
    window, edge = len(data) // 5, next(iter(result.graph.edges))

    def drawn():
        result.plot()
        plt.savefig(BytesIO())
        plt.close("all")

    def command(*words):
        words = [sys.executable, "-m", "jidt_gds", *words, "--engine", "numba"]
        return lambda: subprocess.run(words, check=True, capture_output=True)

    return {
        "`simulate`": lambda: gds.simulate(graph, len(data)),
        "`read_series`": lambda: gds.read_series(file),
        "`learn_structure`": lambda: gds.learn_structure(data, **_QUIET),
        '`preset="paper"`, on 3 nodes by 5,000 at most': lambda: gds.learn_structure(
            data.iloc[:5_000, :3], preset="paper", **_QUIET
        ),
        "`optimal_causation_entropy`": lambda: gds.optimal_causation_entropy(data, **_QUIET),
        "`compare_conditions`": lambda: gds.compare_conditions(trials, [0, 1] * 10, **_QUIET),
        "`learn_over_time`, five windows": lambda: gds.learn_over_time(
            data, window=window, **_QUIET
        ),
        "`score_graph`": lambda: gds.score_graph(data, graph, **_QUIET),
        "`kl_divergence`": lambda: gds.kl_divergence(data, graph, **_QUIET),
        "`transfer_entropy`": lambda: gds.transfer_entropy(x, y, **_FAST),
        "`transfer_entropy`, given a third": lambda: gds.transfer_entropy(x, y, z, **_FAST),
        "`stochastic_interaction`": lambda: gds.stochastic_interaction(data, **_QUIET),
        "`local_transfer_entropy`": lambda: gds.local_transfer_entropy(x, y, **_FAST),
        "`transfer_entropy_profile`": lambda: gds.transfer_entropy_profile(x, y, **_FAST),
        "`active_information_storage`": lambda: gds.active_information_storage(x, **_FAST),
        "`significance`": lambda: gds.significance(x, y, **_FAST),
        "`compare_estimators`, on Numba": lambda: gds.compare_estimators(
            data, result, engines=["numba"], progress=False
        ),
        "`result.response`": lambda: result.response(*edge),
        "`result.spectrum`": lambda: result.spectrum(*edge),
        "`result.what_if`": lambda: result.what_if(data, {edge[0]: data[edge[0]].mean()}),
        "`result.plot`": drawn,
        "`result.save`, `load`": lambda: (
            result.save(folder / "r.json"),
            gds.load(folder / "r.json"),
        ),
        "`jidt-gds learn`": command("learn", file),
        "`jidt-gds learn-over-time`": command("learn-over-time", file, "--window", str(window)),
    }


def surface(size):
    plt.switch_backend("agg")
    warnings.simplefilter("ignore", UserWarning)  # that these links are not linear
    times = []
    for n_nodes, n_samples in (4, size(1_000)), (8, size(20_000)):
        graph = gds.random_graph(n_nodes, 1, seed=7_001)
        data = gds.simulate(graph, n_samples, system="logistic", seed=7_001)
        with TemporaryDirectory() as folder:
            calls = _calls(data, graph, Path(folder))
            times.append({name: timed(call).seconds for name, call in calls.items()})
    for name, seconds in times[1].items():
        against = f"4 nodes by 1,000: {duration(times[0][name])}"
        yield Line(f"{name}, 8 nodes by 20,000", Timing(seconds), against, "")
