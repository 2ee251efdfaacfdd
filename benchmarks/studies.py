"""Random studies with a known answer, in which links and troubles come together.

    python benchmarks/studies.py [--runs 600] [--peers granger pcmci] [--by-ingredient]

Each study is a network of 3 to 7 nodes with loops and shortcuts, of 250 to 2,500 rows. It draws
one kind of dynamics, one trouble that reaches every series, and one way of recording. One study in
four has no link. The peers get lags to 6, with gaps interpolated.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from accuracy import markdown
from peers import run_peer
from scipy import signal, stats

from jidt_gds import learn_structure

FIRST_SEED = 50_000
"""The method's settings were chosen on other studies."""
LONGEST_LAG, _WARM_UP = 6, 250


class Study(NamedTuple):
    """`values` are (trial, time, node), and `lags` gives each link's."""

    values: np.ndarray
    lags: dict
    ingredients: tuple


def _run(rng, links, shape, poles, curve=None):
    """Each node filters its shocks and its parents' pushes through its two `poles`."""
    first, second = poles.sum(axis=0).real, -poles.prod(axis=0).real
    (sources, targets), (lags, weights) = _columns(links.keys(), int), _columns(links.values())
    circle = np.exp(1j * np.linspace(0, np.pi, 64))[:, None, None]
    gains = 1 / np.abs(circle - poles).prod(axis=1).min(axis=0)
    weights = weights / np.sqrt(gains[targets] / 2).clip(1)
    loops = np.zeros((shape[1],) * 2)
    loops[targets, sources] = np.abs(weights) * gains[targets]
    if curve is None:  # a bounded curve cannot run away
        weights = weights / max(1, np.abs(np.linalg.eigvals(loops)).max() / 0.85)
    x = _shocks(rng, (shape[0] + _WARM_UP, shape[1]))
    for t in range(LONGEST_LAG, len(x)):
        past = x[t - lags.astype(int), sources]
        x[t] += first * x[t - 1] + second * x[t - 2]
        x[t] += np.bincount(targets, weights * (curve(past) if curve else past), shape[1])
    return x[_WARM_UP:]


def _columns(pairs, dtype=float):
    return np.array([*pairs], dtype).reshape(-1, 2).T


def _shocks(rng, shape):
    """Normal, heavy-tailed, or correlated within a sample."""
    sort = rng.integers(3)
    own = rng.laplace(size=shape) if sort == 1 else rng.normal(size=shape)
    return own + (sort == 2) * rng.uniform(0.3, 1, shape[1]) * rng.normal(size=(shape[0], 1))


def _decays(rng, n_nodes, low, high):
    return np.stack([rng.uniform(low, high, n_nodes), rng.uniform(-0.2, 0.2, n_nodes)])


def _rhythms(rng, n_nodes):
    pole = rng.uniform(0.7, 0.93, n_nodes) * np.exp(1j * rng.uniform(0.3, 1.5, n_nodes))
    return np.stack([pole, pole.conj()])


def _of_decays(low, high, curve=None):
    return lambda rng, links, shape: _run(
        rng, links, shape, _decays(rng, shape[1], low, high), curve
    )


def _counts(rng, links, shape):
    rates = np.exp(0.5 * stats.zscore(_of_decays(0.2, 0.7)(rng, links, shape)).clip(-4, 4))
    return rng.poisson(rng.uniform(10, 60, shape[1]) * rates)


DYNAMICS = {
    "linear": _of_decays(0.1, 0.8),
    "persistent": _of_decays(0.88, 0.98),
    "rhythmic": lambda rng, links, shape: _run(rng, links, shape, _rhythms(rng, shape[1])),
    "saturating": _of_decays(0.2, 0.6, lambda x: 2 * np.tanh(x)),
    "rectified": _of_decays(0.2, 0.6, lambda x: np.abs(x).clip(max=3) * 1.5 - 1.5),
    "counts": _counts,
    "running sums": lambda *given: _of_decays(0, 0.3)(*given).cumsum(axis=0),
}


def _wander(rng, time):
    """A slow signal that nobody recorded."""
    slow = signal.lfilter([1], [1, -rng.uniform(0.96, 0.995)], rng.normal(size=len(time) + 400))
    return stats.zscore(slow[400:])[:, None]


def _season(rng, time):
    angle = 2 * np.pi * time * len(time) / rng.uniform(6, 60) + rng.uniform(0, 7, time.shape[1])
    return 1.5 * np.sin(angle) + 0.5 * np.cos(2 * angle)


def _added(course):
    """A function of time from 0 to 1, in each series with a size of its own."""

    def add(rng, x):
        time = np.linspace(np.zeros(x.shape[1]), 1, len(x))
        return x + course(rng, time) * x.std(axis=0) * rng.uniform(0.5, 1.5, x.shape[1])

    return add


def _step_size(x):
    return np.diff(x, axis=0).std(axis=0)


TROUBLES = {
    "none": lambda rng, x: x,
    "a drift": _added(lambda rng, time: 3 * np.sin(rng.uniform(1, 3) * time)),
    "a season": _added(_season),
    "a level shift": _added(lambda rng, time: 2.5 * (time > rng.uniform(0.15, 0.85))),
    "a hidden signal": _added(_wander),
    "a common reference": lambda rng, x: x - 0.5 * _step_size(x) * rng.normal(size=(len(x), 1)),
    "outliers": _added(
        lambda rng, time: 10 * rng.laplace(size=time.shape) * (rng.random(time.shape) < 0.004)
    ),
}


def _low_pass(rng, x):
    return signal.filtfilt(*signal.butter(3, rng.uniform(0.35, 0.7)), x, axis=0)


def _trials(rng, x):
    length = rng.choice([50, 125])
    trials = x.reshape(-1, length, x.shape[1])
    return trials + x.std(axis=0) * rng.normal(size=(len(trials), 1, 1))


RECORDINGS = {
    "exact": lambda rng, x: x,
    "sensor noise": lambda rng, x: (
        x + rng.normal(0, rng.uniform(0.2, 0.6) * _step_size(x), x.shape)
    ),
    "low-passed": _low_pass,
    "averaged": lambda rng, x: signal.lfilter(np.ones(rng.integers(2, 5)), 1, x - x[0], axis=0),
    "rounded": lambda rng, x: np.round(stats.zscore(x) * rng.uniform(2, 5)),
    "skewed": lambda rng, x: np.exp(rng.uniform(0.4, 0.8) * stats.zscore(x).clip(-5, 5)),
    "gaps": lambda rng, x: np.where(rng.random(x.shape) < rng.uniform(0.02, 0.15), np.nan, x),
    "trials with offsets": _trials,
}
_USUAL = 3
"""No trouble, and an exact recording, are each so many times as likely as any other."""


def study(seed):
    rng = np.random.default_rng([*b"study", seed])
    n_nodes, n_rows = int(rng.integers(3, 8)), int(rng.choice([250, 1000, 2500]))
    pairs = rng.permutation(np.argwhere(~np.eye(n_nodes, dtype=bool))).tolist()
    links = {
        (s, t): (rng.integers(LONGEST_LAG) + 1, rng.choice([-1, 1]) * rng.uniform(0.3, 0.6))
        for s, t in pairs[: (n_nodes + rng.integers(-1, 2)) * bool(seed % 4)]
    }
    dynamics = rng.choice([*DYNAMICS])
    trouble, recording = (
        rng.choice([*each] + [*each][:1] * (_USUAL - 1)) for each in (TROUBLES, RECORDINGS)
    )
    x = DYNAMICS[dynamics](rng, links, (n_rows, n_nodes))
    x = RECORDINGS[recording](rng, TROUBLES[trouble](rng, x))
    lags = {pair: lag for pair, (lag, _) in links.items()}
    names = dynamics, f"trouble: {trouble}", f"recording: {recording}", f"{n_rows} rows"
    return Study(x.reshape(-1, *x.shape[-2:]), lags, tuple(map(str, names)))


def counts(true, found):
    """`found` gives each pair's lag, its lowest and its highest, or None."""
    right = [pair for pair in true if pair in found]
    timed = [(true[pair], *found[pair]) for pair in right if found[pair]]
    return {
        "true": len(true),
        "found": len(found) * bool(true),
        "right": len(right),
        "timed": len(timed),
        "on time": sum(lag == fitted for lag, fitted, _, _ in timed),
        "covered": sum(low <= lag <= high for lag, _, low, high in timed),
        "narrow": sum(high - low <= 2 for *_, low, high in timed),
        "unlinked": not true,
        "alarms": bool(found) and not true,
    }


def rates(rows):
    """Over the linked studies' edges; and the share of the others that show any edge."""
    n = pd.DataFrame(rows).sum()
    shares = {
        "Right lags": (n["on time"], n.timed),
        "Lag in range": (n.covered, n.timed),
        "Range of 2 or less": (n.narrow, n.timed),
        "False alarms": (n.alarms, n.unlinked),
    }
    return {
        "F1": f"{2 * n.right / (n.found + n.true):.2f}",
        "Precision": f"{n.right / max(n.found, 1):.2f}",
        "Recall": f"{n.right / n.true:.2f}",
        **{name: f"{part / whole:.0%}" if whole else "" for name, (part, whole) in shares.items()},
    }


def ours(seed, **options):
    """The counts for a study's edges, and for those with its possible links."""
    values, true, _ = study(seed)
    result = learn_structure(list(values), engine="numba", n_jobs=1, progress=False, **options)
    edges, possible = (
        {(e.source, e.target): (e.lag, e.lag_low, e.lag_high) for e in table.itertuples()}
        for table in (result.edges, result.possible)
    )
    return counts(true, edges), counts(true, edges | possible)


def _peer(name, studies):
    filled = [
        [pd.DataFrame(trial).interpolate(limit_direction="both") for trial in each.values]
        for each in studies
    ]
    options = {"pc_alpha": 0.05} if name == "pcmci" else {}
    runs = run_peer(name, filled, max_lag=LONGEST_LAG, **options)
    pairs = zip(studies, runs, strict=True)
    return [counts(each.lags, dict.fromkeys(run.edges)) for each, run in pairs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=600)
    parser.add_argument("--first", type=int, default=FIRST_SEED, help="the first seed")
    parser.add_argument("--peers", nargs="*", choices=["granger", "pcmci"], default=[])
    parser.add_argument("--by-ingredient", action="store_true")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.runs)
    with ProcessPoolExecutor() as pool:
        studies = list(pool.map(study, seeds, chunksize=8))
        peers = pool.map(partial(_peer, studies=studies), arguments.peers)
        edges, possible = zip(*pool.map(ours, seeds, chunksize=8), strict=True)
        rows = {"jidt-gds": edges, "with its possible links": possible}
        rows |= zip(arguments.peers, peers, strict=True)
    for name in sorted({n for s in studies for n in s.ingredients}) * arguments.by_ingredient:
        rows[name] = [row for row, s in zip(edges, studies, strict=True) if name in s.ingredients]
    table = pd.DataFrame({name: rates(own) for name, own in rows.items()}).T
    print(markdown(table.reset_index(names="")))


if __name__ == "__main__":
    main()
