"""One transfer entropy and its surrogates, through the public functions."""

from functools import partial
from unittest.mock import patch

import numpy as np

import jidt_gds
from jidt_gds.engines.ksg import schedule

from . import bare_jidt
from .lines import Line, duration, faster, rounded, timed

_LONGEST_IN_FULL = 5_000
"""JIDT's times on more samples than this are scaled."""

_significance = partial(jidt_gds.significance, dimension=1, theiler=bare_jidt.THEILER)


def _pair(n):
    return jidt_gds.simulate([(0, 1)], n).to_numpy()


def _warm_up(size, dimension, **options):
    """Load the kernels, and start Java, which draws the permutations."""
    options = {"engine": "numba", "n_surrogates": 2, "surrogates": "permutation", **options}
    _significance(*_pair(size(5_000)).T, dimension=dimension, **options)


def _scaled_surrogate(pair, dimension):
    source, future, given = bare_jidt.embedded(pair, dimension)
    return bare_jidt.scaled_seconds(np.random.default_rng(0).permutation(source), future, given)


def surrogates(size, n, count, target):
    """Our time includes the embedding, the observed value and the drawing of surrogates."""
    pair, dimensions, kinds = _pair(size(n)), (4, 19), ("shift", "permutation")
    _warm_up(size, 4)
    run = partial(timed, _significance, *pair.T, engine="numba", n_surrogates=count)
    ours = {(d, kind): run(dimension=d, surrogates=kind) for d in dimensions for kind in kinds}
    for dimension in dimensions:
        case = f"N = {len(pair):,}, κ = {dimension}"
        baseline, seconds = "JIDT, scaled", _scaled_surrogate(pair, dimension)
        if n <= _LONGEST_IN_FULL:
            scaled = seconds
            baseline, seconds = "JIDT", bare_jidt.surrogate_seconds(pair, dimension)
            against = f"in full: {duration(seconds)}, scaled: {duration(scaled)}"
            result = f"{rounded(scaled / seconds)}×"
            yield Line(f"Check of JIDT's scaled time, {case}", None, against, result)
        for kind in kinds:
            each = ours[dimension, kind].per(count)
            yield faster(f"Numba, each of {count} {kind}s, {case}", each, baseline, seconds, target)


def single(size):
    cases = [(n, _pair(size(n))) for n in (500, 5_000, 100_000)]
    cases = [(n, pair, dimension) for n, pair in cases for dimension in (1, 4, 19, 25)]
    run = partial(jidt_gds.transfer_entropy, engine="numba", theiler=bare_jidt.THEILER)
    for _, pair, dimension in cases[:5]:  # loads the kernels
        run(*pair.T, dimension=dimension)
    timings = [timed(run, *pair.T, dimension=dimension) for _, pair, dimension in cases]
    for (n, pair, dimension), ours in zip(cases, timings, strict=True):
        if n <= _LONGEST_IN_FULL:
            theirs = "JIDT", bare_jidt.estimate_seconds(pair, dimension)
        else:
            theirs = "JIDT, scaled", bare_jidt.scaled_seconds(*bare_jidt.embedded(pair, dimension))
        work = f"Numba, one estimate, N = {len(pair):,}, κ = {dimension}"
        yield faster(work, ours, *theirs, 10 if dimension >= 19 else 1)


def threads(size):
    pair = _pair(size(5_000))
    for engine, title, count in ("numba", "Numba", 1_024), ("jidt", "JIDT engine", 8):
        _warm_up(size, 4, engine=engine)
        options = {"engine": engine, "dimension": 4, "n_surrogates": count}
        one, two = (timed(_significance, *pair.T, n_jobs=n_jobs, **options) for n_jobs in (1, 2))
        work = f"{title}, two threads, {count:,} shifts, N = {len(pair):,}, κ = 4"
        yield faster(work, two, "one thread", one.seconds, 1.8)


def memory(size):
    """The largest term of four nodes. Each core holds one batch of 32 surrogates at a time."""
    data = jidt_gds.simulate(jidt_gds.paper_graphs()["G7"], size(100_000)).to_numpy()
    options = {"engine": "numba", "surrogates": "permutation", "n_surrogates": 64, "n_jobs": 2}
    ours = timed(_significance, data[:, 1], data[:, 3], data[:, [0, 2]], dimension=25, **options)
    work = f"Numba, largest term of four nodes, 64 permutations, N = {len(data):,}, κ = 25"
    yield Line(work, ours, "", f"{ours.peak_mb:,.0f} MB", "< 2 GB", ours.peak_mb < 2_000)


def wide(size):
    """That route to the neighbour counts against the tree, on the paper's noisiest data."""
    for n in 25_000, 100_000:
        pair = jidt_gds.simulate([(0, 1)], size(n), observation_noise=10).to_numpy()
        options = {"dimension": 25, "k": 4, "engine": "numba", "n_surrogates": 32}
        _significance(*pair[:21_000].T, **{**options, "n_surrogates": 2})
        ours = timed(_significance, *pair.T, **options)
        with patch.object(schedule, "suits_wide", return_value=False):
            tree = timed(_significance, *pair.T, **options)
        work = f"The wide route, 32 surrogates, N = {len(pair):,}, κ = 25, K = 4"
        yield faster(work, ours._replace(peak_mb=None), "the tree", tree.seconds, 2)
