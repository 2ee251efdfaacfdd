"""Experiments with a known answer: trials of coupled autoregressions."""

import numpy as np
import pandas as pd


def trials(random, n_trials, n_samples, links=(), n_nodes=3, *, gain=1, evoked=0, spread=0):
    """An array by trial, time and node, as a list of trials.

    Each link is (source, target, coupling) at lag 1, and a coupling may have a value for each
    sample. `evoked` is the size of a response that reaches each node a little later than the one
    before. `spread` is the standard deviation of the logarithm of each trial's own gain.
    """
    warm = 30
    x = random.standard_normal((n_trials, warm + n_samples, n_nodes))
    links = [(s, t, np.pad(np.broadcast_to(c, n_samples), (warm, 0), "edge")) for s, t, c in links]
    for now in range(1, x.shape[1]):
        x[:, now] += 0.5 * x[:, now - 1]
        for source, target, coupling in links:
            x[:, now, target] += coupling[now] * x[:, now - 1, source]
    since = np.arange(n_samples)[:, None] - n_samples // 3 - 3 * np.arange(n_nodes)
    response = np.exp(-((since / 12) ** 2)) * np.cos(since / 3)
    own = np.exp(spread * random.standard_normal((n_trials, 1, 1)))
    return list((x[:, warm:] + evoked * response) * gain * own)


def bent(random, n_trials, n_samples=150, *, evoked=2, shape=np.square, gain=1):
    """Trials in which 1 follows a strong nonlinear function of 0, its evoked response included."""
    x = np.array(trials(random, n_trials, n_samples + 1, evoked=evoked))
    x[:, 1:, 1] += 2 * shape(x[:, :-1, 0])
    return list(gain * x[:, 1:])


def winters(random, years=80, coupling=0.5):
    """Monthly series with a seasonal cycle, where 0 drives 1 from December to February alone."""
    months = pd.date_range("1940-01", periods=12 * years, freq="MS")
    winter = months.month.isin([12, 1, 2])
    [x] = trials(random, 1, len(months), [(0, 1, coupling * winter)])
    season = np.cos(2 * np.pi * (months.month.to_numpy()[:, None] - np.arange(3)) / 12)
    return pd.DataFrame(x + 2 * season, months), winter


def regions(random, n_samples=1000, coupling=0.4):
    """Three pairs of nearly equal columns. The difference within `a` drives that within `b`."""
    [x] = trials(random, 1, n_samples, [(0, 1, coupling)], n_nodes=6)
    columns = {
        f"{name}{k}": 5 * x[:, 3 + i] + sign * x[:, i]
        for i, name in enumerate("abc")
        for k, sign in ((1, 1), (2, -1))
    }
    return pd.DataFrame(columns), {name: [f"{name}1", f"{name}2"] for name in "abc"}
