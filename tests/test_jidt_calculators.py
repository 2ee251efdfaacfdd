"""The measures equal JIDT's own calculators, and the JIDT engine uses those where it can."""

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jpype import JArray
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import jidt_gds
from jidt_gds.cli import main
from jidt_gds.engines import ENGINES, KSG2, jidt_ksg
from jidt_gds.engines.jvm import java, jidt_class
from jidt_gds.engines.rows import Rows

every_engine = pytest.mark.parametrize("engine", ENGINES)
TRANSFER = "ConditionalTransferEntropyCalculatorKraskov"
MUTUAL = "ConditionalMutualInfoCalculatorMultiVariateKraskov"


def series(n=400):
    x, y, z = lfilter([1], [1, -0.5], np.random.default_rng(0).standard_normal((3, n)))
    y[1:] += x[:-1] + z[:-1]
    return [(each - each.mean()) / each.std() for each in (x, y, z)]


X, Y, Z = series()
GAPPY = np.where(np.arange(400) % 90 == 50, np.nan, Y)


def jidts(name, **properties):
    calculator = jidt_class(f"measures.continuous.{name}")()
    for key, value in {"NORMALISE": "false", "NOISE_LEVEL_TO_ADD": 0, **properties}.items():
        calculator.setProperty(key, str(value))
    return calculator


@pytest.fixture
def used(monkeypatch):
    """The KSG calculators that were given observations."""
    names = set()

    def watched(build):
        def loader(*arguments):
            def load(resampling):
                loaded = inner(resampling)
                names.add(str(loaded[0].getClass().getSimpleName()).rstrip("12"))
                return loaded

            inner = build(*arguments)
            return load

        return loader

    monkeypatch.setattr(jidt_ksg, "_loader", watched(jidt_ksg._loader))
    return names


@every_engine
@pytest.mark.parametrize(("estimator", "algorithm"), [("ksg", 1), ("ksg2", 2)])
def test_transfer_entropy_is_jidts(engine, estimator, algorithm):
    with java():
        own = jidts(f"kraskov.{TRANSFER}", ALG_NUM=algorithm, DYN_CORR_EXCL=7, k=5)
        own.initialise(3, 2, 2, 2, 3, 1, 2, 1)
        own.setObservations(JArray.of(X), JArray.of(Y), JArray.of(Z[:, None]))
        expected = np.array(own.computeLocalOfPreviousObservations())[5:]
    options = {"lag": 3, "delay": 2, "k": 5, "theiler": 7, "engine": engine}
    dimension = {"source": 2, "target": 3, "conditionals": 1}
    found = jidt_gds.local_transfer_entropy(
        X, Y, Z, dimension=dimension, estimator=estimator, **options
    )
    assert_allclose(found.dropna(), expected, atol=1e-9)


@every_engine
@pytest.mark.parametrize(
    ("estimator", "calculator", "properties"),
    [
        ("ksg", "kraskov.ActiveInfoStorageCalculatorKraskov", {"ALG_NUM": 1}),
        ("ksg2", "kraskov.ActiveInfoStorageCalculatorKraskov", {"ALG_NUM": 2}),
        ("gaussian", "gaussian.ActiveInfoStorageCalculatorGaussian", {}),
    ],
)
@pytest.mark.parametrize(("dimension", "delay"), [(1, 1), (3, 2)])
def test_storage_is_jidts(engine, estimator, calculator, properties, dimension, delay):
    with java():
        own = jidts(calculator, **properties)
        own.initialise(dimension, delay)
        own.setObservations(JArray.of(Y))
        expected = own.computeAverageLocalOfObservations()
    options = {"dimension": dimension, "delay": delay, "theiler": 0, "engine": engine}
    found = jidt_gds.active_information_storage(Y, estimator=estimator, **options)
    assert found == pytest.approx(expected, abs=1e-7)


@every_engine
def test_discrete_storage_is_jidts_in_nats(engine):
    symbols = np.digitize(Y, [-0.5, 0.5]).astype(np.int32)
    with java():
        own = jidt_class("measures.discrete.ActiveInformationCalculatorDiscrete")(3, 2)
        own.initialise()
        own.addObservations(JArray.of(symbols))
        bits = own.computeAverageLocalOfObservations()
    options = {"dimension": 2, "estimator": "discrete", "engine": engine}
    assert jidt_gds.active_information_storage(symbols, **options) == pytest.approx(
        bits * np.log(2)
    )


@pytest.mark.parametrize("estimator", ["ksg", "ksg2", "gaussian"])
@pytest.mark.parametrize("horizon", [1, 2])
def test_storage_has_its_closed_form_whatever_the_window(estimator, horizon):
    trials = list(lfilter([1], [1, -0.8], np.random.default_rng(1).standard_normal((8, 1000))))
    options = {"estimator": estimator, "horizon": horizon, "theiler": 200, "engine": "numba"}
    exact = -np.log(1 - 0.8 ** (2 * horizon)) / 2
    assert jidt_gds.active_information_storage(trials, **options) == pytest.approx(exact, abs=0.03)


def test_the_storage_command_gives_each_columns_value(tmp_path, capsys):
    file = str(tmp_path / "data.csv")
    pd.DataFrame({"x": X, "site": ["north", "south"] * 200, "y": GAPPY}).to_csv(file, index=False)
    assert main(["storage", file, "--dimension", "1,3", "--estimator", "ksg2"]) == 0
    out, err = capsys.readouterr()
    assert "site" in err
    printed = dict(line.split() for line in out.splitlines()[1:])
    for name, values, dimension in ("x", X, 1), ("y", GAPPY, 3):
        expected = jidt_gds.active_information_storage(
            values, dimension=dimension, estimator="ksg2"
        )
        assert float(printed[name]) == pytest.approx(expected, abs=1e-6)
    assert main(["storage", file, "--dimension", "1,2,3"]) == 2
    assert "3 values for 2 columns" in capsys.readouterr().err


@pytest.mark.parametrize("estimator", ["ksg", "ksg2"])
@pytest.mark.parametrize(
    ("data", "options", "calculator"),
    [
        ((X, Y), {"surrogates": "permutation"}, TRANSFER),
        ((X, Y, np.c_[Z, Z[::-1]]), {"dimension": 2, "delay": 3, "lag": 2}, TRANSFER),
        ((X, Y, Z), {"horizon": 3, "dimension": 2}, TRANSFER),
        ([np.split(each, [150, 153]) for each in (X, Y, Z)], {"dimension": 2}, TRANSFER),
        (series(1500), {}, TRANSFER),
        ((X, GAPPY[np.arange(400) * 37 % 400]), {"theiler": 0}, TRANSFER),  # no memory, so no ties
        ((X, GAPPY), {"theiler": 4}, MUTUAL),
        ((np.c_[X, Z], Y), {}, MUTUAL),
        ((X, np.c_[Y, Z]), {}, MUTUAL),
    ],
)
def test_the_transfer_calculator_serves_what_it_can(used, estimator, data, options, calculator):
    options = {"dimension": 1} | options
    found, expected = (
        jidt_gds.significance(*data, n_surrogates=3, estimator=estimator, engine=engine, **options)
        for engine in ("jidt", "numba")
    )
    assert used == {calculator}
    assert found.statistic == pytest.approx(expected.statistic, abs=1e-9)
    assert_allclose(found.null_distribution, expected.null_distribution, atol=1e-9)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (jidt_gds.learn_structure, {"preset": "paper", "alpha": 0.2, "surrogates": "bootstrap"}),
        (jidt_gds.optimal_causation_entropy, {"max_lag": 3, "atol": 0.02}),
    ],
)
def test_it_serves_every_term_of_the_published_methods(used, method, options):
    data, options = np.c_[X, Y, Z][:200], options | {"dimension": [1, 3, 2], "theiler": 5}
    found, expected = (method(data, engine=engine, **options) for engine in ("jidt", "numba"))
    assert used == {TRANSFER}
    pd.testing.assert_frame_equal(found.candidates, expected.candidates)


def test_the_engines_agree_on_the_second_algorithms_bootstraps():
    options = {"estimator": "ksg2", "surrogates": "bootstrap", "n_surrogates": 4}
    first, *others = (jidt_gds.significance(X, Y, engine=e, **options) for e in ENGINES)
    for other in others:
        assert_allclose(other.null_distribution, first.null_distribution, atol=1e-9)


@every_engine
@given(
    st.integers(30, 150),
    st.tuples(st.integers(1, 9), st.integers(1, 2), st.integers(0, 9)),
    st.integers(1, 9),
    st.integers(0, 6),
    st.integers(0, 99),
)
def test_the_second_algorithm_follows_its_definition(engine, n, columns, k, theiler, seed):
    rng = np.random.default_rng(seed)
    x, y, z = (rng.standard_normal((n, width)) * 10.0 ** rng.integers(-1, 2) for width in columns)
    trial, order = np.sort(rng.integers(3, size=n)), rng.permutation(n)
    found = KSG2.with_neighbours(k, theiler).local(engine, Rows(x, y, z, trial), order)
    assert_allclose(found, naive.ksg2_local(x[order], y, z, k, theiler, trial), atol=1e-9)


@pytest.mark.parametrize("engine", ["numba", "numpy"])
@pytest.mark.parametrize("given_columns", [0, 4])
def test_of_two_rows_equally_far_the_earlier_is_the_neighbour(engine, given_columns):
    """Without a window, the rows just before and after a row of a smooth series often tie."""
    smooth = lfilter([1], [1, -1.8, 0.82], np.random.default_rng(2).standard_normal((2, 300)))
    x, own = np.lib.stride_tricks.sliding_window_view(smooth, 5, axis=1)
    rows = Rows(x, own[:, 4:], own[:, :given_columns], np.zeros(296, int))
    expected = naive.ksg2_local(x, rows.future, rows.given, 3, 0, rows.trial)
    assert_allclose(
        KSG2.with_neighbours(3, 0).local(engine, rows, np.arange(296)), expected, atol=1e-9
    )
