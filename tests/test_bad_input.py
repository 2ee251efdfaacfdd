"""Bad data and options name their cause; unusual but sound arrays give the usual result."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jidt_gds import (
    compare,
    kl_divergence,
    learn_structure,
    significance,
    simulate,
    transfer_entropy,
)

DATA = simulate([("a", "b"), ("b", "c")], 400, system="linear")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (DATA.assign(c=1.0), "'c' is constant"),
        (DATA.assign(c=np.nan), "'c' is empty"),
        (DATA.assign(c=DATA.a * -3 + 1), "'c' duplicates column 'a'"),
        (DATA[["a"]].assign(c=["x", "y"] * 200), "'c' is not numeric"),
        (DATA.assign(c=DATA.c * 1j), "'c' is not numeric"),
        (DATA.assign(c=DATA.c.mask(DATA.index == 7, np.inf)), "'c' is infinite at row 7"),
        (DATA.set_axis(["a", "a", "c"], axis=1), "'a'"),
        (DATA.to_numpy().T, "transpose"),
        (DATA.head(12), "too few rows"),
        (DATA.head(0), "rows"),
        (DATA[["a"]], "two or more columns"),
        (np.zeros((4, 5, 6)), "axes="),
        ([DATA, DATA[["a", "b"]]], "trial 1 has the columns"),
        ([DATA, DATA[:1]], "in trial 1"),
        ([DATA.a, DATA.b], "column_stack"),
        ([[1.0, 2.0], [3.0]], "differ in length"),
        ({"first": DATA, "second": DATA}, "trials as a list"),
        (DATA.set_axis([None, "b", "c"], axis=1), "has no name"),
        ("data.csv", "read_series"),
        (None, "must be an array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data(data, message):
    with pytest.raises(ValueError, match=message):
        learn_structure(data)


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 0},
        {"alpha": "0.05"},
        {"acyclic": "no"},
        {"engine": "java"},
        {"estimator": "discrete"},
        {"estimator": "ksg", "score": "tea"},
        {"score": "bic"},
        {"preset": "netrd"},
        {"search": "all"},
        {"dimension": 0},
        {"dimension": 1.5},
        {"dimension": 180, "score": "tea"},
        {"dimension": 399},
        {"dimension": 10**12},
        {"dimension": [1, 2]},
        {"dimension": {"z": 2}},
        {"delay": 390, "dimension": 3},
        {"horizon": 399},
        {"k": 500},
        {"k": True},
        {"theiler": -1},
        {"theiler": 300},
        {"max_lag": 395, "estimator": "ksg"},
        {"max_lag": 10**9},
        {"max_parents": -1},
        {"period": 1},
        {"period": 300},
        {"n_surrogates": 10**9},
        {"n_surrogates": 2},
        {"alpha": 1e-9, "preset": "paper"},
        {"seed": -1},
        {"n_jobs": 0},
        {"stability": 10**6},
        {"executor": 4},
        {"axes": 3},
        {"progress": "no"},
        {"required": [("a", "z")]},
        {"required": [("a", "a")]},
        {"required": [("a", "b"), ("b", "a")], "acyclic": True},
        {"forbidden": [("a", "b")], "required": [("a", "b")]},
    ],
    ids=str,
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        learn_structure(DATA, **options)


@pytest.mark.parametrize(("n_nodes", "options"), [(60, {}), (15, {"preset": "paper"})])
def test_an_exact_search_that_cannot_finish_is_refused(n_nodes, options):
    data = np.random.default_rng(0).standard_normal((500, n_nodes))
    with pytest.raises(ValueError, match=r"limit.*greedy"):
        learn_structure(data, search="exact", **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: transfer_entropy(DATA.a[:300], DATA.b), "source has 300 rows"),
        (lambda: transfer_entropy(DATA.a, DATA.b, DATA[["c"]].to_numpy().T), "conditionals"),
        (lambda: transfer_entropy(DATA.a[5:], DATA.b[:-5]), "source covers the times 5 to 399"),
        (lambda: transfer_entropy(DATA.a, [DATA.b, DATA.c]), "source has 1 trial"),
        (lambda: transfer_entropy(None, DATA.b), "must be an array"),
        (lambda: transfer_entropy(DATA.a, None), "must be an array"),
        (lambda: transfer_entropy(DATA.a, DATA.b * 0), "'target' is constant"),
        (lambda: transfer_entropy(DATA.a, DATA.b, dimension=398), "too few rows"),
        (lambda: transfer_entropy(DATA.a, DATA.b, dimension=180), "220 rows.*362 are needed"),
        (lambda: transfer_entropy(DATA.a, DATA.b, lag=0), "lag=0"),
        (lambda: significance(DATA.a, DATA.b, n_surrogates=10**9), "limit"),
        (lambda: kl_divergence(DATA, [("a", "z")]), "graph names 'z'"),
    ],
)
def test_bad_arguments_of_the_measures(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_any_array_of_the_same_numbers_gives_the_same_result():
    whole = np.round(DATA.to_numpy() * 1000)
    read_only = whole.copy()
    read_only.flags.writeable = False
    expected = learn_structure(whole, engine="numba").candidates
    assert expected.kept.sum() == 2
    for array in (
        whole.astype(np.int16),
        whole.astype(np.float32),
        whole.astype(">f8"),
        np.repeat(whole, 2, axis=0)[::2],
        np.asfortranarray(whole),
        read_only,
        whole.tolist(),
        pd.DataFrame(whole).astype("Int64"),
    ):
        pd.testing.assert_frame_equal(learn_structure(array, engine="numba").candidates, expected)
    assert np.array_equal(whole, read_only)


def test_masked_values_are_gaps():
    hidden = np.zeros(DATA.shape, bool)
    hidden[100:200, 0] = True
    masked = learn_structure(np.ma.array(DATA, mask=hidden), engine="numba")
    assert masked.candidates.n_rows.min() < 300


@given(
    st.integers(0, 10**6),
    st.integers(5, 150),
    st.sampled_from([0, 0.02, 0.3]),
    st.sampled_from([1, 2, 1e6]),
    st.integers(1, 6),
    st.sampled_from([{}, {"score": "te"}, {"score": "tea"}, {"estimator": "ksg"}, {"period": 7}]),
)
def test_awkward_data_give_a_result_or_a_clear_error(seed, n, missing, levels, n_trials, options):
    rng = np.random.default_rng(seed)
    trials = np.round(rng.standard_normal((n_trials, n, 3)) * levels)
    trials[rng.random(trials.shape) < missing] = np.nan
    try:
        found = learn_structure(list(trials), engine="numba", **options).edges
    except ValueError as error:
        assert any(word in str(error) for word in ("too few rows", "column", "period"))  # noqa: PT017
    else:
        assert np.isfinite(found.transfer_entropy).all()


def test_axes_keep_names_masks_and_trials_of_any_length():
    def found(data, **options):
        return learn_structure(data, engine="numba", estimator="gaussian", **options).candidates

    trials = [DATA[:150], DATA[150:]]
    masked = np.ma.masked_greater(DATA.to_numpy(), DATA.a.max() * 0.9)
    assert found(DATA.T, axes="node,time").equals(found(DATA))
    assert found(masked.T, axes="node,time").equals(found(masked))
    assert found(trials, axes="trial,time,node").equals(found(trials))
    assert found([trial.T for trial in trials], axes="node,time").equals(found(trials))


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: significance(DATA.a, DATA.b, max_lag=5), "max_lag"),
        (lambda: significance(DATA.a, DATA.b, preset="paper"), "preset"),
        (lambda: kl_divergence(DATA, [], acyclic=False), "acyclic"),
    ],
)
def test_an_option_that_does_not_apply_is_not_ignored(call, name):
    with pytest.raises(TypeError, match=f"keyword '{name}'; the options are .*dimension"):
        call()


def test_options_in_other_spellings():
    def settings(**options):
        return learn_structure(DATA, engine="numba", estimator="gaussian", **options).settings

    assert settings(search=None, stability=None, dimension={"a": "auto"}) == settings()
    assert settings(stability=np.int8(2))["stability"] == 2
    assert settings(dimension=pd.Series({"c": 1, "b": 2, "a": 3}))["dimension"] == [3, 2, 1]


def test_too_few_rows_for_stability_are_blamed_on_it():
    with pytest.raises(ValueError, match=r"stability.*too few rows"):
        learn_structure(DATA[:30], engine="numba", stability=2)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((1100, 1001), {}),
        ((30_000, 2), {"k": 20_000}),
        ((30_000, 2), {"dimension": [1, 10_000]}),
        ((30_000, 2), {"max_lag": 15_000}),
        ((30_000, 2), {"max_lag": 5_000, "score": "tea"}),
    ],
    ids=str,
)
def test_work_that_cannot_finish_is_refused(shape, options):
    with pytest.raises(ValueError, match="over the limit of"):
        learn_structure(np.random.default_rng(0).standard_normal(shape), **options)


@pytest.mark.parametrize("names", [["a", "b", "c"], [2, 1, 0]])
def test_an_adjacency_array_is_in_the_order_of_the_columns(names):
    data, chain = DATA.set_axis(names, axis=1), np.eye(3, k=1, dtype=int)
    result = learn_structure(data, engine="numba", required=chain)
    assert result.settings["required"] == [names[:2], names[1:]]
    assert compare(result, result.adjacency).f1 == 1


def test_a_list_of_dicts_holds_trials_or_rows():
    trials = [dict(DATA[:150]), dict(DATA[150:])]
    assert learn_structure(trials, engine="numba").settings["n_trials"] == 2
    assert learn_structure(DATA.to_dict("records"), engine="numba").settings["n_trials"] == 1
