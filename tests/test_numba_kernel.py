"""The compiled KSG kernel gives the neighbour counts of float64 brute force."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jidt_gds
from jidt_gds.engines import Estimator, numba_engine
from jidt_gds.engines.ksg import schedule
from jidt_gds.engines.ksg.wide import layout
from jidt_gds.engines.rows import Rows


@pytest.fixture(params=["tree", "wide"], scope="class")
def either_kernel(request):
    """Small data never choose the wide kernel, so choose for them."""
    wide = request.param == "wide"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schedule, "suits_wide", lambda points: wide and points.given.size > 0)
        yield


def with_outlier(values, rng):
    values[rng.integers(len(values))] *= 1e9
    return values


DISTORTIONS = {
    "none": lambda values, rng: values,
    "ties": lambda values, rng: values.round(),
    "fine ties": lambda values, rng: values.round(2),
    "jittered ties": lambda values, rng: values.round() + 1e-8 * rng.normal(size=values.shape),
    "rounding error": lambda values, rng: values.round() + 1e-16 * rng.normal(size=values.shape),
    "constant": lambda values, rng: np.ones_like(values),
    "scales": lambda values, rng: values * 10.0 ** rng.integers(-4, 5, values.shape[1]),
    "offset": lambda values, rng: values + 1e12,
    "heavy tails": lambda values, rng: values**5,
    "smooth": lambda values, rng: values.cumsum(axis=0),
    "outlier": with_outlier,
}


def make_rows(rng, n, widths, distortion="none", trials=1):
    """Dependent columns, with a source table that is longer than the rest."""
    values = rng.normal(size=(n + 7, sum(widths))) + rng.normal(size=(n + 7, 1))
    values = DISTORTIONS[distortion](values, rng)
    source, future, past = np.split(values, np.cumsum(widths)[:2], axis=1)
    return Rows(source, future[:n], past[:n], np.sort(rng.integers(trials, size=n)))


def twin(rows, resampling, estimator):
    return naive.ksg_local(
        rows.source[resampling], rows.future, rows.given, estimator.k, estimator.theiler, rows.trial
    )


@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize("distortion", DISTORTIONS)
@settings(max_examples=12)
@given(
    seed=st.integers(0, 2**32),
    spare=st.integers(0, 400),
    widths=st.tuples(st.integers(1, 4), st.integers(1, 2), st.integers(0, 8))
    | st.tuples(st.integers(1, 40), st.integers(1, 5), st.integers(0, 70)),
    k=st.integers(1, 40),
    theiler=st.integers(0, 20),
    trials=st.integers(1, 5),
)
def test_follows_the_definition(distortion, seed, spare, widths, k, theiler, trials):
    rng = np.random.default_rng(seed)
    check_against_twin(rng, k + 2 * theiler + 1 + spare, widths, distortion, k, theiler, trials)


@pytest.mark.parametrize("distortion", DISTORTIONS)
@settings(max_examples=12)
@given(
    seed=st.integers(0, 2**32),
    spare=st.integers(0, 400),
    columns=st.integers(1, 8),
    k=st.integers(1, 32) | st.integers(60, 140),
    theiler=st.integers(0, 20),
    trials=st.integers(1, 5),
)
def test_many_neighbours_of_few_columns(distortion, seed, spare, columns, k, theiler, trials):
    rng, n = np.random.default_rng(seed), k + 2 * theiler + 1 + spare
    check_against_twin(rng, n, (1, 1, columns), distortion, k, theiler, trials)


def check_against_twin(rng, n, widths, distortion, k, theiler, trials):
    rows = make_rows(rng, n, widths, distortion, trials)
    estimator = Estimator(k=k, theiler=theiler)
    resamplings = np.array([np.arange(n), rng.integers(n + 7, size=n)])
    expected = np.array([twin(rows, resampling, estimator) for resampling in resamplings])
    got = numba_engine.estimate(rows, resamplings, estimator)
    assert got == pytest.approx(expected.mean(axis=1), abs=1e-11)
    assert numba_engine.local(rows, resamplings[1], estimator) == pytest.approx(
        expected[1], abs=1e-11
    )


@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize(
    ("distortion", "widths"),
    [
        ("none", (1, 1, 1)),
        ("none", (2, 1, 3)),
        ("smooth", (9, 1, 18)),
        ("jittered ties", (1, 1, 2)),
    ],
)
def test_pruning_loses_no_neighbour(distortion, widths):
    rows = make_rows(np.random.default_rng(1), 2500, widths, distortion, trials=2)
    resampling, estimator = np.arange(2500), Estimator(k=6, theiler=10)
    got = numba_engine.local(rows, resampling, estimator)
    assert got == pytest.approx(twin(rows, resampling, estimator), abs=1e-11)


@pytest.mark.parametrize("room", [16_384, 100])
def test_kernels_agree_on_large_data_even_when_room_for_pairs_runs_out(monkeypatch, room):
    rng = np.random.default_rng(6)
    rows = make_rows(rng, 9000, (12, 2, 24), trials=3)
    resamplings = np.array([np.arange(9000), rng.permutation(9000)])
    monkeypatch.setattr(layout, "_PAIRS_PER_ROW", room)
    results = []
    for choice in (lambda points: False, lambda points: True):
        monkeypatch.setattr(schedule, "suits_wide", choice)
        results.append(numba_engine.estimate(rows, resamplings, Estimator(theiler=5)).tolist())
    assert results[0] == results[1]


def test_counts_pass_sixteen_bits():
    """A constant condition holds every row, so it must equal no condition."""
    n = 70_000
    rows = make_rows(np.random.default_rng(2), n, (1, 1, 0))
    constant = Rows(rows.source, rows.future, np.zeros((n, 1)), rows.trial)
    got = numba_engine.estimate(constant, np.arange(n)[None], Estimator())
    assert got == pytest.approx(numba_engine.estimate(rows, np.arange(n)[None], Estimator()))
    assert got == pytest.approx(-0.5 * np.log(1 - 0.5**2), abs=0.01)


def test_threads_and_batches_change_no_bit():
    rng = np.random.default_rng(3)
    rows = make_rows(rng, 2000, (2, 1, 3))
    resamplings = np.array([rng.permutation(2000) for _ in range(70)])
    with ThreadPoolExecutor(3) as pool:
        together = numba_engine.estimate(rows, resamplings, Estimator(), pool.map)
    alone = [numba_engine.estimate(rows, each[None], Estimator())[0] for each in resamplings]
    assert together.tolist() == alone


def test_refuses_more_neighbours_than_the_window_leaves():
    rows = make_rows(np.random.default_rng(4), 30, (1, 1, 1))
    with pytest.raises(ValueError, match="k=10 must be from 1 to 9"):
        numba_engine.estimate(rows, np.arange(30)[None], Estimator(k=10, theiler=10))


@pytest.mark.parametrize("resampling", [np.arange(30) - 1, np.arange(30) + 8, np.arange(29)])
def test_refuses_an_resampling_that_does_not_fit(resampling):
    rows = make_rows(np.random.default_rng(5), 30, (1, 1, 1))
    with pytest.raises(ValueError, match="30 row numbers from 0 to 36"):
        numba_engine.local(rows, resampling, Estimator())


@pytest.fixture
def tree_in_a_copy(tmp_path):
    """Builds a tree with a copy of the package; gives a check of it, and the cache's hits."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(jidt_gds.__file__).parent, tmp_path / "jidt_gds", ignore=ignore)
    script = (
        "import numpy as np; from jidt_gds.engines.ksg import tree;"
        "order, _ = tree.build_tree(np.arange(64.0)[::-1, None].copy());"
        "print((order[:16] >= 32).sum(), tree._build.stats.cache_hits.total())"
    )

    def run(**variables):
        environment = {**os.environ, "NUMBA_CACHE_DIR": "", **variables}
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    return run


def test_cache_is_used_until_any_kernel_file_changes(tree_in_a_copy, tmp_path):
    assert [tree_in_a_copy(), tree_in_a_copy()] == [["16", "0"], ["16", "1"]]
    with (tmp_path / "jidt_gds/engines/ksg/lanes.py").open("a") as file:
        file.write("# changed\n")
    assert tree_in_a_copy() == ["16", "0"]


def test_runs_where_no_cache_can_be_written(tree_in_a_copy, tmp_path):
    blocked = tmp_path / "jidt_gds/engines/ksg/__pycache__"
    blocked.touch()  # a file in the way stops even a user whom permissions do not
    assert tree_in_a_copy(HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["16", "0"]
