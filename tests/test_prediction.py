"""The default method's shortcuts give what the long way gives."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kinds import LINKED, QUIET, coupled, red

from jidt_gds import learn_structure
from jidt_gds.embedding.blocks import Block, Pasts
from jidt_gds.methods.default.weak import lower_threshold
from jidt_gds.prediction import predictor, scores, tester
from jidt_gds.prediction.regression import Fit
from jidt_gds.prediction.score_test import ScoreTest
from jidt_gds.series.recording import Recording

SEEDS = st.integers(0, 2**32 - 1)


def learn(data, **options):
    return learn_structure(data, engine="numba", **options)


@given(SEEDS, st.integers(0, 12), st.integers(1, 6), st.integers(1, 3), st.sampled_from([0, 0.1]))
def test_a_block_is_the_mean_of_its_samples_within_the_trial(seed, lag, width, n_trials, gaps):
    rng = np.random.default_rng(seed)
    values, trial = rng.normal(size=(30, 2)), np.sort(np.arange(30) % n_trials)
    values[rng.random(values.shape) < gaps] = np.nan
    pasts = Pasts(Recording([0, 1], values, trial, pd.RangeIndex(30)))
    trials = pd.DataFrame(values).groupby(trial)
    expected = trials.transform(lambda x: x.rolling(width).mean().shift(lag)).to_numpy().T
    for times in np.arange(rng.integers(30), 30), np.flatnonzero(rng.random(30) < 0.5):
        found = pasts.at(np.array([0, 1]), Block(lag, width), times)
        assert found == pytest.approx(expected[:, times], nan_ok=True)


@given(SEEDS, st.integers(1, 70), st.sampled_from([1, 1e-2, 1e-3]))
def test_a_fit_grown_in_steps_is_least_squares(seed, n_columns, apart):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=300) + apart * rng.normal(size=(n_columns, 300))
    fit = Fit(future := rng.normal(size=300))
    for part in np.array_split(np.vstack([columns, 2 * columns[:1]]), 2):
        fit.add(part)
    design = np.vstack([np.ones(300), columns]).T
    assert fit.basis @ fit.basis.T == pytest.approx(np.eye(n_columns + 1), abs=1e-8)
    expected = future - design @ np.linalg.lstsq(design, future)[0]
    assert fit.residual == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("kind", ["two loops", "two species", "rare shocks", "smooth wandering"])
def test_single_precision_changes_no_decision(monkeypatch, kind):
    data = (QUIET.get(kind) or LINKED[kind][0])(np.random.default_rng(0))
    quick = learn(data).candidates
    monkeypatch.setattr(scores, "ScoreTest", lambda *both, single=False: ScoreTest(*both))
    exact = learn(data).candidates
    assert quick[["kept", "lag"]].equals(exact[["kept", "lag"]])
    assert quick.evidence.to_numpy() == pytest.approx(exact.evidence.to_numpy(), rel=1e-3)


@pytest.mark.parametrize(
    "effect",
    [
        lambda x, noise: noise * np.exp(0.25 * x),
        lambda x, noise: 0.7 * np.cos(7 * x) + noise,
        lambda x, noise: noise * (1 + 0.5 * np.sin(4 * x)),
    ],
)
def test_the_screen_loses_no_link_that_ksg_finds(monkeypatch, effect):
    rng = np.random.default_rng(1)
    sources = [red(rng, 1201, 1)[:, 0] for _ in range(5)]
    sets = [np.c_[x[1:], effect(x[:-1], rng.standard_normal(1200))] for x in sources]
    screened = [learn(data).graph.has_edge(0, 1) for data in sets]
    monkeypatch.setattr(tester.EdgeTester, "_standing_out", lambda _, every: list(every))
    assert screened == [learn(data).graph.has_edge(0, 1) for data in sets]
    assert sum(screened) >= 3


def test_a_recording_too_long_for_memory_is_thinned_and_says_so(monkeypatch):
    data = coupled(np.random.default_rng(0), {(0, 1): (3, 0.2)}, 20_000)
    assert learn(data).edges.n_rows.min() > 19_900
    monkeypatch.setattr(predictor, "_PILOT_ROWS", 2_000)
    monkeypatch.setattr(predictor, "MOST_VALUES", 100_000)
    result = learn(data)
    assert result.edges[["source", "target", "lag"]].to_numpy().tolist() == [[0, 1, 3]]
    assert 2_000 < result.edges.n_rows[0] < 8_000
    assert "evenly spread stretches" in str(result)


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ([9, 8, 6, 2], 7.5 - np.log(12)),
        ([90, 80, 70, 6], None),
        ([9, 6, 6, 6], None),
        ([7, 7, 7, 7], None),
        ([9, 8, 3], None),
        ([9, 8, *[3.8] * 40, 3.6], np.log(40)),
    ],
)
def test_only_two_narrow_passes_lower_the_threshold(evidence, expected):
    assert lower_threshold(evidence, 7.5, 0.05) == pytest.approx(expected)


def test_weak_links_are_marked_and_mostly_true():
    links = {(i, (i + step) % 10): (1, 0.2) for i in range(10) for step in (1, 3)}
    results = [learn(coupled(np.random.default_rng(s), links, 200, 0.3)) for s in range(6)]
    pairs = pd.concat([result.candidates for result in results])
    weak = pairs[pairs.reason == "among weak links"]
    assert len(weak) >= 10
    assert weak.kept.all()
    assert (weak.pvalue > 0.05).all()
    assert (pairs.pvalue[pairs.reason == "significant"] <= 0.05).all()
    assert np.mean([pair in links for pair in zip(weak.source, weak.target, strict=True)]) > 0.7
    assert any("(weak)" in str(r) and "rate of 0.2" in r.describe() for r in results)
