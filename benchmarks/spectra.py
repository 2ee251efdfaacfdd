"""Spectra and bands beside the truth and mne-connectivity.

    python benchmarks/spectra.py [truth] [peer] [contrasts] [eeg] [large]

`peer` needs the extra `benchmarks`, and `eeg` the public recordings.
"""

import time

import autoregressions as ar
import numpy as np
import pandas as pd
from accuracy import PUBLIC_DATA
from effects import FIRST_SEED, learn, main
from scipy import signal
from timing.lines import duration, timed

import jidt_gds

_DECAYS = {(node, node, 1): 0.4 for node in (1, 2)}
NETWORKS = {
    "a rhythm down a chain": ar.rhythm(0, 0.1, 0.9) | _DECAYS | {(0, 1, 2): 0.3, (1, 2, 1): 0.5},
    "feedback, and a second parent": ar.rhythm(0, 0.2, 0.8)
    | _DECAYS
    | {(0, 1, 1): 0.4, (1, 0, 3): -0.2, (2, 1, 2): 0.4},
}
_PEER_DRAWS = 100


def _seeds(runs):
    return map(np.random.default_rng, range(FIRST_SEED, FIRST_SEED + runs))


def truth(runs):
    """Coverage is over the frequencies of every link. A link that is missed covers none."""
    frequencies = np.linspace(0, 0.5, 513)
    for name, terms in NETWORKS.items():
        steps = ar.coefficients(3, terms)
        true = {(s, t): ar.spectrum(steps, s, t, frequencies) for s, t, _ in terms if s != t}
        for n_rows in 2000, 20_000:
            errors, covered, stray = [], [], []
            for rng in _seeds(runs):
                result = learn(ar.sample(rng, steps, n_rows))
                for pair, own in true.items():
                    value, low, high = result.spectrum(*pair).to_numpy().T
                    errors.append(np.abs(value - own).max() / own.max())
                    covered.append(np.mean((low <= own) & (own <= high)))
                stray.append(result.spectrum(0, 2).transfer_entropy.max() > 1e-9)
            print(
                f"{name}, {n_rows} rows: the worst frequency is off by {np.mean(errors):.1%} of "
                f"the peak, and by under 10% in {np.mean(np.less(errors, 0.1)):.0%} of runs; "
                f"intervals cover {np.mean(covered):.1%}; 0 -> 2 is 0 in {1 - np.mean(stray):.0%}"
            )


def peer(_):
    """Two nodes, since its measure is not conditional. It gets the true order, and no search.

    It has no test, so its p-value takes surrogates with the source's trials shuffled.
    """
    from mne_connectivity import spectral_connectivity_epochs

    steps = ar.coefficients(2, ar.rhythm(0, 0.1, 0.9) | {(1, 1, 1): 0.4, (0, 1, 2): 0.3})
    trials = ar.sample(np.random.default_rng(FIRST_SEED), steps, 500, 40)

    def theirs(order):
        options = {"sfreq": 1, "gc_n_lags": order, "verbose": False, "indices": ([[0]], [[1]])}
        found = spectral_connectivity_epochs(np.array(trials).mT, method="gc", **options)
        return pd.Series(found.get_data()[0] / 2, found.freqs)

    def ours():
        return learn(trials).spectrum(0, 1).transfer_entropy

    own, other = ours(), min(map(theirs, (2, 5, 10, 20, 40)), key=lambda each: _off(each, steps))
    apart = np.abs(np.interp(other.index, own.index, own) - other).max() / own.max()
    print(f"Off at worst, as a share of the peak: {_off(own, steps):.1%}")
    print(f"mne-connectivity, at its best order: {_off(other, steps):.1%}; from ours: {apart:.1%}")
    whole, one = timed(ours).seconds, timed(theirs, 2).seconds
    print(f"With the test and intervals: {duration(whole)}")
    print(f"mne-connectivity: {duration(one)}, or {duration(one * _PEER_DRAWS)} for p = 0.01")


def _off(values, steps):
    true = ar.spectrum(steps, 0, 1, values.index.to_numpy())
    return np.abs(values - true).max() / true.max()


BANDS = {"where they differ": (0.08, 0.12), "where they agree": (0.3, 0.4)}


def condition(radius):
    """The source rings at 0.1 cycles a sample. Its spectrum from 0.3 to 0.4 stays as it is."""
    own = ar.rhythm(0, 0.1, radius) | _DECAYS
    plain = ar.coefficients(3, own | {(0, 1, 1): 1})
    power = np.expm1(2 * ar.spectrum(plain, 0, 1, np.linspace(*BANDS["where they agree"])))
    return ar.coefficients(3, own | {(0, 1, 1): np.sqrt(0.02 / power.mean())})


def contrasts(runs):
    """Of 20 trials of 300 samples in each condition. Any pair counts where nothing differs."""
    first, second = condition(0.7), condition(0.75)
    cases = [(name, band, second) for name, band in BANDS.items()]
    for name, band, other in [*cases, ("nothing differs", BANDS["where they differ"], first)]:
        true = [ar.spectrum(each, 0, 1, np.linspace(*band)).mean() for each in (first, other)]
        found, covered = [], []
        for rng in _seeds(runs):
            trials = {"a": ar.sample(rng, first, 300, 20), "b": ar.sample(rng, other, 300, 20)}
            table = jidt_gds.compare_conditions(trials, band=band, engine="numba", progress=False)
            found.append(table.significant[0] if other is second else table.significant.any())
            covered.append(table.low[0] <= true[1] - true[0] <= table.high[0])
        print(
            f"{name} ({true[0]:.4f} and {true[1]:.4f} nats): significant in {np.mean(found):.1%}; "
            f"the interval covers in {np.mean(covered):.1%}"
        )


def eeg(runs):
    """Two channels from unrelated stretches, of 4,000 samples. One pushes the other's shocks."""
    with np.load(PUBLIC_DATA / "textbook" / "eeg.npz") as archive:
        values, rate, length = archive["values"][0].astype(float), 128, 4000
    for band in None, (1, 40), (1, 30):
        right, alone = [], []
        for rng in _seeds(runs // 2):
            starts = rng.choice(len(values) // length, 2, replace=False) * length
            x = np.column_stack([values[i : i + length, rng.integers(4)] for i in starts])
            x, lag = (x - x.mean(axis=0)) / x.std(axis=0), int(rng.integers(1, 11))
            past = np.column_stack([x[6 - i : -i, 1] for i in range(1, 7)])
            memory = np.append(1, -np.linalg.lstsq(past, x[6:, 1])[0] * 0.99 ** np.arange(1, 7))
            push = signal.lfilter([0] * lag + [1], memory, x[:, 0])
            x[:, 1] += rng.choice([-1, 1]) * push / push.std()
            if band:
                sos = signal.butter(4, band, "bandpass", fs=rate, output="sos")
                x = signal.sosfiltfilt(sos, x, axis=0)
            graph = learn(x).graph
            right.append(graph.edges.get((0, 1), {}).get("lag") == lag)
            alone.append(not graph.has_edge(1, 0))
        print(
            f"filter {band}: at its lag in {np.mean(right):.0%}; none back in {np.mean(alone):.0%}"
        )


def large(_):
    """64 rhythmic channels, five minutes at 250 Hz, with 96 links and mixing between neighbours."""
    rng, n = np.random.default_rng(FIRST_SEED), 64
    terms = {}
    for node in range(n):
        terms |= ar.rhythm(node, rng.uniform(6, 30) / 250, rng.uniform(0.7, 0.9))
    while len(terms) < 2 * n + 96:
        source, target = np.sort(rng.choice(n, 2, replace=False)).tolist()
        terms[source, target, int(rng.integers(1, 11))] = rng.choice([-0.03, 0.03])
    x = ar.sample(rng, ar.coefficients(n, terms), 75_000)
    links = [(s, t) for s, t, _ in terms if s != t]
    for name, data in ("as they are", x), ("mixed", x + 0.2 * np.roll(x, 1, axis=1)):
        start, found = time.perf_counter(), []
        frame = pd.DataFrame(data, pd.to_timedelta(4 * np.arange(len(x)), "ms"))
        result = learn(frame)
        peak = timed(lambda r=result, f=found: f or f.extend(r.spectrum(*e) for e in r.graph.edges))
        scores = jidt_gds.compare(result, links)
        print(
            f"64 channels, {name}: {time.perf_counter() - start:.0f} s and {peak.peak_mb:,.0f} MB, "
            f"with {len(found)} spectra; precision {scores.precision:.2f}, "
            f"recall {scores.recall:.2f}"
        )


if __name__ == "__main__":
    main({part.__name__: part for part in (truth, peer, contrasts, eeg, large)}, __doc__)
