"""The peers' settings. `peers.py` runs this file with their interpreter, in a temporary folder.

Each function imports one peer, and returns a function from a (time, node) array to its edges.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

_IDTXL_TESTS = {
    "max_statistic": ("n_perm_max_stat", 50),
    "min_statistic": ("n_perm_min_stat", 50),
    "omnibus_test": ("n_perm_omnibus", 200),
    "max_statistic_sequential": ("n_perm_max_seq", 200),
}
"""IDTxl's tests, with the permutations that each gets under KSG: far fewer than its defaults."""

_skipped = np.zeros(2)
"""The wall and CPU seconds that a shortened run would also have taken."""


def _clock():
    return np.array([time.perf_counter(), time.process_time()]) + _skipped


def pcmci(max_lag=5):
    """Partial correlation, `pc_alpha` chosen by PCMCI itself, and a false discovery rate of 5%."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    def learn(array):
        found = PCMCI(DataFrame(array), ParCorr(), verbosity=0).run_pcmci(
            tau_min=1, tau_max=max_lag, pc_alpha=None, alpha_level=0.05, fdr_method="fdr_bh"
        )
        return np.argwhere((found["graph"] == "-->").any(axis=2))

    return learn


def _idtxl(max_lag=5, **settings):
    """Multivariate transfer entropy, with IDTxl's own correction within each target."""
    from idtxl.data import Data
    from idtxl.multivariate_te import MultivariateTE

    settings |= {"min_lag_sources": 1, "max_lag_sources": max_lag}
    settings |= {"verbose": False, "fdr_correction": False}

    def learn(array):
        found = MultivariateTE().analyse_network(dict(settings), Data(array, "sp", seed=0))
        targets = range(array.shape[1])
        return [(s, t) for t in targets for s in found.get_target_sources(t, fdr=False)]

    return learn


def idtxl_ksg(max_lag=5, permutations=None):
    """With `permutations`, each test draws so many, and its time is scaled to the full count."""
    from idtxl import stats

    counts = dict(_IDTXL_TESTS.values())
    if permutations:
        for test, (setting, full) in _IDTXL_TESTS.items():
            setattr(stats, test, _scaled(getattr(stats, test), (full + 1) / (permutations + 1)))
            counts[setting] = permutations
    return _idtxl(max_lag, cmi_estimator="JidtKraskovCMI", theiler_t=50, **counts)


def _scaled(function, factor):
    def call(*arguments, **options):
        start = _clock()
        result = function(*arguments, **options)
        _skipped[:] += (factor - 1) * (_clock() - start)
        return result

    return call


def causationentropy(max_lag=5):
    """Its defaults: Gaussian information, 200 shuffles and levels of 5%."""
    from causationentropy.core.discovery import discover_network

    def learn(array):
        graph = discover_network(array, max_lag=max_lag)
        number = {name: i for i, name in enumerate(graph)}
        return [(number[source], number[target]) for source, target in graph.edges()]

    return learn


def netrd():
    """Its defaults: 40 bins, and a threshold in place of a test."""
    from netrd.reconstruction import OptimalCausationEntropy

    return lambda array: OptimalCausationEntropy().fit(array.T).edges()


PEERS = {
    "pcmci": pcmci,
    "idtxl-gaussian": partial(_idtxl, cmi_estimator="JidtGaussianCMI"),
    "idtxl-ksg": idtxl_ksg,
    "causationentropy": causationentropy,
    "netrd": netrd,
}


def main(peer, options):
    learn, runs = PEERS[peer](**json.loads(options)), []
    for array in np.load("arrays.npz").values():
        start = _clock()
        edges = sorted({(int(s), int(t)) for s, t in learn(array) if s != t})
        runs.append([edges, *(_clock() - start)])
    Path("runs.json").write_text(json.dumps(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
