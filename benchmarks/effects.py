"""Effects, responses and replays beside the truth, statsmodels and Tigramite.

    python benchmarks/effects.py [coverage] [peers] [replays] [speed]

`peers` and `speed` need the extra `benchmarks`.
"""

import argparse
import warnings
from functools import partial
from itertools import count

import autoregressions as ar
import numpy as np
import pandas as pd
from timing.lines import duration, timed

import jidt_gds

FIRST_SEED = 61_000
TERMS = {(node, node, 1): 0.4 for node in range(4)}
TERMS |= {(0, 1, 1): 0.6, (1, 2, 2): -0.5, (2, 3, 1): 0.5, (3, 1, 1): 0.4}
NETWORK, UNITS = ar.coefficients(4, TERMS), np.array([1, 50, 0.01, 3])
"""A chain into a loop, whose nodes are recorded in unlike units."""

learn = partial(jidt_gds.learn_structure, engine="numba", progress=False)


def coverage(runs):
    """A term that the model lacks counts as not covered."""
    true = ar.responses(NETWORK, 8) * UNITS[:, None] / UNITS
    links = {(s, t, lag): w * UNITS[t] / UNITS[s] for (s, t, lag), w in TERMS.items() if s != t}
    for n_rows in 200, 2000:
        direct, total = [], []
        for seed in range(FIRST_SEED, FIRST_SEED + runs):
            result = learn(ar.sample(np.random.default_rng(seed), NETWORK, n_rows) * UNITS)
            table = result.effects.set_index(["source", "target", "lag"]).reindex([*links])
            direct.append(_errors(table, [*links.values()]))
            for target, steps in (1, [1, 2]), (2, [3, 4]), (3, [4, 5]):
                total.append(_errors(result.response(0, target).loc[steps], true[steps, target, 0]))
        for name, errors in ("effects", direct), ("responses", total):
            covered, bias = pd.concat(errors).mean()
            print(f"{n_rows} rows: {name} cover {covered:.1%}; their mean error is {bias:+.1%}")


def _errors(table, true):
    covers = (table["low"] <= true) & (table["high"] >= true)
    return pd.DataFrame({"covers": covers, "error": table["effect"].fillna(0) / true - 1})


def peers(_):
    """Both peers are given the terms that we chose, on the first data where all are plain lags."""
    from statsmodels.api import OLS, add_constant
    from statsmodels.tsa.vector_ar.var_model import VARProcess
    from tigramite.data_processing import DataFrame
    from tigramite.models import LinearMediation

    for seed in count(FIRST_SEED):
        data = ar.sample(np.random.default_rng(seed), NETWORK, 2000)
        result, steps = learn(data, estimator="gaussian", dimension=1, allow_for=[]), 10
        if result.model.terms.term.str.fullmatch(r"constant|\d\(t-\d+\)").all():
            break
    parents = {node: [(node, -1)] for node in range(4)}
    for effect in result.effects.itertuples():
        parents[effect.target].append((effect.source, -effect.lag))
    rows, terms = np.arange(len(data))[-result.edges.n_rows.min() :], {}
    for target, own in parents.items():
        past = add_constant(np.column_stack([data[rows + lag, source] for source, lag in own]))
        weights = OLS(data[rows, target], past).fit().params[1:]
        terms |= {(s, target, -lag): w for (s, lag), w in zip(own, weights, strict=True)}
    process = VARProcess(ar.coefficients(4, terms), None, np.eye(4))
    mediation = LinearMediation(DataFrame(data), data_transform=None)
    mediation.fit_model(parents, tau_max=steps)
    ours = np.array([[result.response(s, t, steps).effect for s in range(4)] for t in range(4)])
    for name, theirs in ("statsmodels", process.ma_rep(steps)), ("Tigramite", mediation.psi):
        apart = np.abs(np.moveaxis(ours, 2, 0) - theirs).max()
        print(f"{name}: the responses differ by at most {apart:.1g}, where the largest is 1")


def _saturating(source, rng):
    y, shocks = np.zeros(len(source)), 0.5 * rng.standard_normal(len(source))
    for t in range(2, len(y)):
        y[t] = 0.5 * y[t - 1] + 2 * np.tanh(1.5 * source[t - 2]) + shocks[t]
    return y


def _counts(source, rng):
    from scipy import stats

    y, chances = np.zeros(len(source)), rng.random(len(source))
    for t in range(1, len(y)):
        rate = np.exp(1.2 + 0.6 * source[t - 1] + 0.25 * np.log1p(y[t - 1]))
        y[t] = stats.poisson.ppf(chances[t], rate)
    return y


def _lorenz(source, rng):
    """Sampled every 0.05, and pushed in its first coordinate."""
    state, y = rng.normal([0, 0, 25]), np.zeros(len(source))
    for t in range(1, len(y)):
        for _ in range(10):
            a, b, c = state
            slope = 10 * (b - a) + 15 * source[t - 1], a * (28 - c) - b, a * b - 8 * c / 3
            state = state + 0.005 * np.array(slope)
        y[t] = state[0] + 0.3 * rng.standard_normal()
    return y


SYSTEMS = {"saturating": _saturating, "counts": _counts, "Lorenz": _lorenz}
CHANGES = {"held at 1": lambda x: 1 + 0 * x, "no lower than 0": lambda x: x.clip(0)}


def replays(runs):
    """The target's mean change, as a share of that in the simulator on the same shocks."""
    slow = ar.coefficients(1, {(0, 0, 1): 0.6})
    for name, system in SYSTEMS.items():
        shares = []
        for seed in range(FIRST_SEED, FIRST_SEED + max(runs // 20, 2)):
            x = 0.8 * ar.sample(np.random.default_rng(seed), slow, 3000)[:, 0]
            data = pd.DataFrame({"x": x, "y": system(x, np.random.default_rng([seed, 1]))})
            result = learn(data)
            for change, changed in CHANGES.items():
                true = (system(changed(x), np.random.default_rng([seed, 1])) - data.y).mean()
                ours = (result.what_if(data, {"x": changed(x)}).y - data.y).mean()
                linear = _gain(data) * (changed(x) - x).mean()
                shares.append((change, ours / true - 1, linear / true - 1))
        errors = pd.DataFrame(shares).groupby(0).agg(lambda each: each.abs().mean())
        for change, (ours, linear) in errors.iterrows():
            print(f"{name}, source {change}: off by {ours:.0%}; a linear model by {linear:.0%}")


def _gain(data, order=5):
    """The lasting effect of x on y in a plain autoregression."""
    past = pd.concat([data.shift(lag) for lag in range(1, order + 1)], axis=1).assign(one=1)
    weights = np.linalg.lstsq(past[order:], data.y[order:])[0]
    return weights[:-1:2].sum() / (1 - weights[1::2].sum())


def speed(_):
    """statsmodels makes every pair's bands at once, and cannot make fewer."""
    from statsmodels.tsa.api import VAR

    graph = jidt_gds.random_graph(20, 2, seed=FIRST_SEED)
    data = jidt_gds.simulate(graph, 2000, system="linear", seed=FIRST_SEED).to_numpy()
    result = learn(data)
    ours = max(timed(result.response, *pair).seconds for pair in [*result.graph.edges][:5])
    fitted = VAR(data).fit(int(result.edges.lag.max()))
    theirs = timed(fitted.irf_errband_mc, repl=1000, steps=20).seconds
    print(f"20 nodes, 1,000 draws: {duration(ours)}; statsmodels {duration(theirs)}")


PARTS = {part.__name__: part for part in (coverage, peers, replays, speed)}


def main(parts, description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    for name in arguments.parts or parts:
        parts[name](arguments.runs)


if __name__ == "__main__":
    main(PARTS, __doc__)
