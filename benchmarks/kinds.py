"""Small inputs of the kinds that researchers bring. Each maker takes a random generator."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

ROWS = 800
CLOCK = np.arange(ROWS)[:, None]


def smoothed(innovations, memory=0.6):
    return lfilter([1], [1, -memory], innovations, axis=0)


def red(rng, rows=ROWS, nodes=3, memory=0.6):
    return smoothed(rng.standard_normal((rows + 100, nodes)), memory)[100:]


def delayed(series, lag):
    return np.concatenate([np.zeros(lag), series[: len(series) - lag]])


def coupled(rng, links, rows=ROWS, memory=0.45):
    """A linear network, from {(source, target): (lag, weight)}. Lag 0 needs source < target."""
    series = rng.standard_normal((rows + 150, 1 + max(map(max, links))))
    in_turn = sorted(links.items(), key=lambda link: (link[1][0] == 0, link[0][1]))
    for t in range(50, len(series)):
        series[t] += memory * series[t - 1]
        for (source, target), (lag, weight) in in_turn:
            series[t, target] += weight * series[t - lag, source]
    return series[150:]


def _with_hole(rng, length=70):
    table, first = pd.DataFrame(red(rng, memory=0.75)), rng.integers(50, 600)
    table.iloc[first : first + length] = np.nan
    return table


def _evoked(rng):
    peak = 4 * np.exp(-(((np.arange(70)[:, None] - [25, 28, 33]) / 5) ** 2))
    return [red(rng, 70) + rng.uniform(0, 2) * peak for _ in range(30)]


def _wet_days(rng, share, shape):
    return rng.exponential(5, shape) * (rng.random(shape) < share)


def _sources(rng, innovations=np.random.Generator.standard_normal):
    return np.column_stack([smoothed(innovations(rng, ROWS), m) for m in (0.1, 0.5, 0.85)])


def _skewed(rng, rows):
    return rng.exponential(size=rows) - 1


def _with_sum(columns):
    return np.column_stack([columns, columns.sum(axis=1)])


def _log_normal(rng):
    sources = _sources(rng)
    return np.exp(0.7 * sources / sources.std(axis=0))


def _outbreaks(rng):
    wave = 4 * np.exp(-(((CLOCK - rng.uniform(320, 480, 3)) / 90) ** 2))
    return rng.poisson(np.exp(2 + wave + 0.2 * red(rng)))


def _jolt(rng):
    decay = (CLOCK > 350) * np.exp(-(CLOCK - 350).clip(0) / rng.uniform(5, 40, 3))
    return red(rng) + rng.uniform(3, 30, 3) * decay


def _conditions(rng):
    peaks = [5 * np.exp(-(((CLOCK[:80] - np.array([30, 32, 35]) - d) / 5) ** 2)) for d in (0, 20)]
    return [red(rng, 80) + peaks[trial % 2] for trial in range(30)]


QUIET = {
    "white noise": lambda rng: rng.standard_normal((ROWS, 3)),
    "35 rows": lambda rng: red(rng, 35),
    "50 rows of 12 series": lambda rng: rng.standard_normal((50, 12)),
    "spikes": lambda rng: rng.binomial(1, 0.03, (ROWS, 3)),
    "showers": lambda rng: _wet_days(rng, 0.08, (ROWS, 3)),
    "random walks": lambda rng: rng.standard_normal((ROWS, 3)).cumsum(axis=0),
    "short random walks": lambda rng: rng.standard_normal((120, 3)).cumsum(axis=0),
    "walks of 30 rows": lambda rng: rng.standard_normal((30, 3)).cumsum(axis=0),
    "wandering angles": lambda rng: rng.normal(0, 20, (ROWS, 3)).cumsum(axis=0) % 360,
    "smooth wandering": lambda rng: (rng.normal(0, 0.05, (ROWS, 3)).cumsum(0).cumsum(0)).round(),
    "growth": lambda rng: np.exp(CLOCK * rng.uniform(0.002, 0.004, 3) + 0.08 * red(rng)),
    "epidemic counts": lambda rng: rng.poisson(
        8 + 200 / (1 + np.exp((rng.uniform(250, 550, 3) - CLOCK) / 50))
    ),
    "steep rises": lambda rng: red(rng) + 12 * np.tanh((CLOCK - rng.uniform(250, 550, 3)) / 12),
    "a jolt": _jolt,
    "outbreaks": _outbreaks,
    "log-normal series": _log_normal,
    "warming up": lambda rng: red(rng) + 25 * np.exp(-CLOCK / rng.uniform(6, 25, 3)),
    "seasonal variance": lambda rng: red(rng) * (1.2 + np.sin(CLOCK / 7)),
    "periodic pulses": lambda rng: red(rng) + 5 * ((CLOCK + np.arange(3)) % 45 < 2),
    "steps of variance": lambda rng: red(rng) * np.where(rng.uniform(150, 650, 3) < CLOCK, 2.5, 1),
    "shared volatility": lambda rng: red(rng) * np.exp(0.12 * red(rng, nodes=1, memory=0.97)),
    "a shared shift": lambda rng: red(rng) - 4 * (rng.integers(200, 600) < CLOCK),
    "a shared cycle": lambda rng: red(rng) + np.exp(np.cos(CLOCK / 4.3 + rng.uniform(0, 6, 3))),
    "a working week": lambda rng: red(rng) + 2 * ((CLOCK + np.arange(3)) % 7 < 5),
    "an outage, held": lambda rng: _with_hole(rng).ffill(),
    "an outage, zeroed": lambda rng: (_with_hole(rng) + 8).fillna(0),
    "an outage, coded": lambda rng: _with_hole(rng).round(1).fillna(-999),
    "an outage, interpolated": lambda rng: _with_hole(rng).interpolate(),
    "trial offsets": lambda rng: [red(rng, 25) + rng.normal(0, 2) for _ in range(30)],
    "trial slopes": lambda rng: [red(rng, 60) + rng.normal(0, 0.1) * CLOCK[:60] for _ in range(20)],
    "trial gains": lambda rng: [red(rng, 60) * rng.lognormal(0, 0.6) for _ in range(15)],
    "an evoked response": _evoked,
    "two conditions' responses": _conditions,
}
"""Nothing drives anything."""


def in_all(signal, nodes=5, rows=2000):
    """Series of their own, each with its share of one hidden signal."""
    return lambda rng: red(rng, rows, nodes) + signal(rng, rows) * rng.uniform(0.5, 1.5, nodes)


def blocks(rng, rows):
    return 0.7 * smoothed(np.repeat(rng.random((rows // 25, 1)) < 0.5, 25, axis=0), 0.7)


def wandering_cycle(rng, nodes=5, rows=2000):
    phase = (0.3 + rng.normal(0, 0.03, (rows, 1))).cumsum(axis=0)
    return red(rng, rows, nodes) + 2.5 * np.sin(phase + rng.uniform(0, 6, nodes))


def _trials(response, length):
    return lambda rng: [
        red(rng, length, 5) + response(rng, CLOCK[:length]) for _ in range(2000 // length)
    ]


def _peak(rng, time):
    return 4 * np.exp(-(((time - rng.normal(20, 3) - np.arange(5)) / 5) ** 2))


def _electrodes(rng):
    poles = rng.uniform(0.6, 0.97, 5) * np.exp(1j * rng.uniform(0.05, 1, 5))
    rhythms = [lfilter([1], np.poly([p, p.conjugate()]), rng.normal(size=2000)) for p in poles]
    rhythms = np.transpose(rhythms) / np.std(rhythms, axis=1)
    return rhythms @ (np.eye(5) + rng.normal(0, 0.3, (5, 5))) + rng.normal(0, 0.15, (2000, 5))


MIXED = {
    "a common reference": lambda rng: red(rng, memory=0.85) - rng.normal(0, 1.2, (ROWS, 1)),
    "two sensors": lambda rng: (
        red(rng, nodes=1, memory=0.85) + rng.normal(0, [0.6, 1.3], (ROWS, 2))
    ),
    "a clean and a noisy sensor": lambda rng: (
        smoothed(red(rng, nodes=1, memory=0.95)) + rng.normal(0, [0.1, 6], (ROWS, 2))
    ),
    "electrodes": _electrodes,
    "skewed shocks": lambda rng: smoothed(
        rng.exponential(size=(300, 3)) + rng.exponential(size=(300, 1)) * rng.uniform(0.5, 1.5, 3)
    ),
    "a wandering baseline": in_all(lambda rng, rows: 0.25 * red(rng, rows, 1, 0.995)),
    "the blocks of a task": in_all(blocks),
    "a wandering cycle": wandering_cycle,
    "unequal latencies": _trials(_peak, 50),
    "slopes in short trials": _trials(lambda rng, time: rng.normal(0, 0.2) * time, 25),
    "common shocks": lambda rng: smoothed(rng.normal(size=(ROWS, 3)) + rng.normal(size=(ROWS, 1))),
    "a total": lambda rng: _with_sum(_sources(rng)),
    "a total of skewed series": lambda rng: _with_sum(_sources(rng, _skewed)),
    "a total of log-normal series": lambda rng: _with_sum(_log_normal(rng)),
    "mixed sensors": lambda rng: _sources(rng) @ (np.eye(3) + rng.uniform(0.2, 0.6, (3, 3))),
    "mixed skewed sources": lambda rng: (
        _sources(rng, _skewed) @ (np.eye(3) + rng.uniform(0.2, 0.6, (3, 3)))
    ),
}
"""The series share something that follows no clock, and none drives another."""


def _catchment(rng, share=0.2):
    rain = _wet_days(rng, share, ROWS)
    return np.column_stack([rain, smoothed(delayed(rain, 1), 0.7) + rng.normal(0, 0.8, ROWS)])


def _neurons(rng, rows=5000):
    leader = rng.random(rows) < 0.04
    return np.column_stack([leader, rng.random(rows) < 0.02 + 0.25 * delayed(leader, 3)]) * 1


def _shocks(rng, rows=3000):
    shocks = np.isin(np.arange(rows), rng.choice(rows - 10, 12, replace=False))
    return rng.standard_normal((rows, 2)) + 60 * np.column_stack([shocks, delayed(shocks, 4)])


def _two_species(rng):
    """Noise-free logistic maps, one strongly and one weakly held back by the other."""
    sizes, rates = [rng.uniform(0.2, 0.6, 2)], np.array([3.78, 3.55])
    for _ in range(ROWS + 99):
        now = sizes[-1]
        sizes.append(now * (rates * (1 - now) - [0.03, 0.08] * now[::-1]))
    return np.array(sizes[100:])


def _through(effect):
    def make(rng):
        source = red(rng, 1200, 1)[:, 0]
        return np.column_stack([source, effect(delayed(source, 2), rng.standard_normal(1200))])

    return make, {(0, 1): 2}


def _linear(links, **options):
    return lambda rng: coupled(rng, links, **options), {
        pair: lag for pair, (lag, _) in links.items()
    }


def _seen_as(recorded, rows):
    return lambda rng: recorded(coupled(rng, {(0, 1): (2, 0.3)}, rows), rng), {(0, 1): 2}


def _fast_and_skewed(rng):
    source = smoothed(_skewed(rng, 2000))
    return np.column_stack([source, 0.6 * source + smoothed(_skewed(rng, 2000))])


LINKED = {
    "rain and a river": (_catchment, {(0, 1): 1}),
    "rare rain": (lambda rng: _catchment(rng, 0.04), {(0, 1): 1}),
    "spike trains": (_neurons, {(0, 1): 3}),
    "rare shocks": (_shocks, {(0, 1): 4}),
    "two species": (_two_species, {(0, 1): 1, (1, 0): 1}),
    "through the variance": _through(lambda x, noise: noise * np.exp(0.3 * x)),
    "through a ripple": _through(lambda x, noise: 0.8 * np.sin(4.5 * x) + noise),
    "120 rows": _linear({(0, 1): (1, 0.45)}, rows=120),
    "short trials": (
        lambda rng: [coupled(rng, {(0, 1): (1, 0.35)}, 18) for _ in range(14)],
        {(0, 1): 1},
    ),
    "concentrations": _seen_as(lambda x, rng: np.exp(x), 250),
    "skewed counts": _seen_as(lambda x, rng: rng.poisson(10 * np.exp(x)), 400),
    "prices": _seen_as(lambda x, rng: np.exp(0.01 * x.cumsum(axis=0)), 400),
    "running totals": _seen_as(lambda x, rng: (x + 5).cumsum(axis=0), 2000),
    "wind directions": (
        lambda rng: (20 * coupled(rng, {(0, 1): (2, 0.1)}, 1500, 0.9) + 340) % 360,
        {(0, 1): 2},
    ),
    "lag 7": _linear({(0, 1): (7, 0.4)}),
    "lag 40": _linear({(0, 1): (40, 0.4)}),
    "a slow fork": _linear({(0, 1): (9, 0.5), (0, 2): (12, 0.5)}),
    "two loops": _linear(
        {(0, 1): (2, 0.3), (1, 0): (1, 0.3), (1, 2): (1, 0.4), (2, 3): (1, 0.3), (3, 2): (3, 0.3)}
    ),
    "a ring": _linear({(0, 1): (1, 0.3), (1, 2): (2, 0.3), (2, 0): (1, 0.3)}),
    "a weak shortcut": _linear({(0, 1): (1, 0.7), (1, 2): (1, 0.7), (0, 2): (1, 0.15)}, rows=3000),
    "within a sample": _linear({(0, 1): (0, 0.7), (1, 2): (2, 0.4)}),
    "within a sample, by skew": (_fast_and_skewed, {(0, 1): 0}),
    "under a common noise": (
        lambda rng: coupled(rng, {(0, 1): (2, 0.6)}, 2000) + rng.normal(0, 0.6, (2000, 1)),
        {(0, 1): 2},
    ),
    "under a wandering baseline": (
        lambda rng: (
            coupled(rng, {(0, 1): (1, 0.3), (1, 2): (2, 0.3)}, 2000)
            + 0.25 * red(rng, 2000, 1, 0.995)
        ),
        {(0, 1): 1, (1, 2): 2},
    ),
    "under a shared cycle": (
        lambda rng: coupled(rng, {(0, 1): (2, 0.3)}) + 2 * np.sin(CLOCK / 3 + [0, 1]),
        {(0, 1): 2},
    ),
}
"""Each with its true edges and their lags."""
