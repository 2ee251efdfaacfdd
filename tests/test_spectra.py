"""Transfer entropy by frequency and in bands, against closed forms."""

import autoregressions as ar
import mne
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kinds import LINKED
from matplotlib import pyplot
from scipy import signal
from spectra import BANDS, NETWORKS, condition
from test_kinds import drawn, learn

import jidt_gds
from jidt_gds.cli import main
from jidt_gds.effects.geweke import N_FREQUENCIES, spectra
from jidt_gds.effects.linear import Linear

GRID = np.linspace(0, 0.5, N_FREQUENCIES)
CHAIN = ar.coefficients(3, NETWORKS["a rhythm down a chain"])
DATA = ar.sample(np.random.default_rng(0), CHAIN, 20_000)


def at_rate(values, rate=200):
    return pd.DataFrame(values, pd.to_timedelta(np.arange(len(values)) / rate, "s"))


@pytest.fixture(scope="module")
def result():
    return learn(at_rate(DATA))


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(1, 4))
def test_the_state_space_form_equals_a_long_autoregression(seed, order):
    rng = np.random.default_rng(seed)
    steps, root = rng.uniform(-0.27, 0.27, (order, 3, 3)) / order, rng.normal(size=(3, 5))
    linear = Linear.__new__(Linear)
    lags, linear.targets, linear.sources = np.indices(steps.shape).reshape(3, -1)
    linear.lags = lags + 1
    [[found]] = spectra(linear, steps.reshape(1, -1), (root @ root.T)[None], 0, [2])
    assert found == pytest.approx(ar.spectrum(steps, 0, 2, GRID, root @ root.T), abs=1e-7)


def test_a_spectrum_is_the_true_one_in_hertz_and_its_mean_is_the_transfer_entropy(result):
    table, true = result.spectrum(0, 1), ar.spectrum(CHAIN, 0, 1, GRID)
    assert (table.index.name, table.index[-1]) == ("frequency (Hz)", pytest.approx(100))
    assert np.abs(table.transfer_entropy - true).max() < 0.1 * true.max()
    assert table.transfer_entropy.idxmax() == pytest.approx(20, abs=1)
    assert (table.high - table.low).max() < 0.25 * true.max()
    mean = np.trapezoid(table.transfer_entropy, GRID) * 2
    assert mean == pytest.approx(result.graph.edges[0, 1]["transfer_entropy"], rel=0.05)
    assert result.spectrum(0, 2).to_numpy() == pytest.approx(0, abs=1e-9)
    assert jidt_gds.plot_spectrum(table).get_xlabel() == "frequency (Hz)"
    pyplot.close("all")


@pytest.mark.parametrize(
    ("index", "unit", "half"),
    [
        (pd.RangeIndex(600), "cycles per sample", 0.5),
        (pd.date_range("2000", periods=600, freq="D"), "cycles per day", 0.5),
        (pd.date_range("1950", periods=600, freq="MS"), "cycles per month", 0.5),
        (pd.Index(np.arange(600) / 250, name="time (s)"), "Hz", 125),
    ],
)
def test_the_unit_follows_the_time_axis(index, unit, half):
    table = learn(pd.DataFrame(DATA[:600], index)).spectrum(0, 1)
    assert (table.attrs["unit"], table.index[-1]) == (unit, pytest.approx(half))


def test_a_band_has_the_mean_of_the_spectrum_and_the_same_tests(result):
    banded = learn(at_rate(DATA), band=(15, 25))
    edge = banded.graph.edges[0, 1]
    mean = result.spectrum(0, 1).loc[15:25].transfer_entropy.mean()
    assert edge["low"] < edge["transfer_entropy"] == pytest.approx(mean, rel=0.02)
    assert banded.candidates.pvalue.equals(result.candidates.pvalue)
    assert "15 to 25 Hz" in " ".join(banded.summary().split())


def test_a_band_works_with_groups_and_in_windows():
    trials = ar.sample(np.random.default_rng(1), CHAIN, 300, 24)
    true, band = ar.spectrum(CHAIN, 0, 1, np.linspace(0.08, 0.12)).mean(), (0.08, 0.12)
    grouped = learn(trials, band=band, groups=np.arange(24) // 6)
    assert grouped.graph.edges[0, 1]["transfer_entropy"] == pytest.approx(true, rel=0.2)
    table = jidt_gds.learn_over_time(trials, window=150, band=band, engine="numba")
    values = table.query("source == 0 and target == 1").transfer_entropy
    assert values.tolist() == pytest.approx([true] * 2, rel=0.25)


def test_a_contrast_shows_in_its_own_band_alone():
    rng, info = np.random.default_rng(2), mne.create_info(list("abc"), 100, "eeg")
    epochs = {
        label: mne.EpochsArray(np.array(ar.sample(rng, condition(r), 300, 20)).mT, info, verbose=0)
        for label, r in (("pre", 0.7), ("post", 0.8))
    }
    differ, agree = (
        jidt_gds.compare_conditions(epochs, band=100 * np.array(band), engine="numba")
        for band in BANDS.values()
    )
    assert differ.significant.tolist() == [True] + [False] * 5
    assert not agree.significant.any()
    true = [ar.spectrum(condition(r), 0, 1, np.linspace(0.08, 0.12)).mean() for r in (0.7, 0.8)]
    assert [differ.in_first[0], differ.in_second[0]] == pytest.approx(true, rel=0.2)
    assert 0 < differ.low[0] < differ.in_second[0] - differ.in_first[0] < differ.high[0]


@pytest.mark.parametrize(
    ("band", "words"),
    [
        ((10, 10), "is empty"),
        ((12, 8), "is reversed"),
        ((80, 120), "above half the sampling rate, 100 Hz"),
        ((0.1, 0.5), "too low for trials of 300 samples"),
        ("alpha", "two frequencies in Hz"),
    ],
)
def test_a_bad_band_names_its_fault(band, words):
    with pytest.raises(ValueError, match=words):
        learn(at_rate(DATA[:300]), band=band)


def test_series_that_were_filtered_to_a_narrow_band_are_recognised():
    def summary(band):
        sos = signal.butter(4, band, "bandpass", fs=200, output="sos")
        return learn(signal.sosfiltfilt(sos, DATA[:2000, :2], axis=0)).summary()

    assert "unfiltered" in summary((8, 12))
    assert "unfiltered" not in summary((1, 40))


def test_a_link_that_is_not_linear_says_so():
    data = np.random.default_rng(0).standard_normal((2000, 2))
    data[1:, 1] += data[:-1, 0] ** 2
    with pytest.warns(UserWarning, match="mostly not linear"):
        learn(data).spectrum(0, 1)
    with pytest.warns(UserWarning, match="Only ksg"):
        learn(drawn(LINKED["through a ripple"][0], 1)[0]).spectrum(0, 1)


def test_the_command_takes_a_band(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("data.npy", DATA[:2000])
    assert main(["learn", "data.npy", "--band", "0.08", "0.12", "--out", "edges.csv"]) == 0
    expected = learn(DATA[:2000], band=(0.08, 0.12)).edges.transfer_entropy
    assert pd.read_csv("edges.csv").transfer_entropy.tolist() == pytest.approx(expected)
