"""`mask` picks the futures that count, and `nodes` joins columns, in every method."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trials import regions, trials, winters

import jidt_gds
from jidt_gds import kl_divergence, learn_structure, load, optimal_causation_entropy, score_graph
from jidt_gds.series import as_network

QUICK = {"engine": "numba", "n_jobs": 1}
METHODS = {
    "default": lambda data, **options: learn_structure(data, **QUICK | options),
    "tea": lambda data, **options: learn_structure(data, score="tea", **QUICK | options),
    "paper": lambda data, **options: learn_structure(
        data, preset="paper", dimension=1, theiler=0, n_surrogates=30, **QUICK | options
    ),
    "oce": lambda data, **options: optimal_causation_entropy(data, **QUICK | options),
}
MONTHS, WINTER = winters(np.random.default_rng(1), coupling=0.7)
COLUMNS, NODES = regions(np.random.default_rng(1), 600, coupling=0.5)


def edges(result):
    return {(source, target) for source, target in result.graph.edges if source != target}


@pytest.mark.parametrize("method", METHODS)
def test_a_winter_link_is_found_with_its_mask_and_not_with_the_opposite(method):
    inside, outside = (METHODS[method](MONTHS, mask=m, period=12) for m in (WINTER, ~WINTER))
    assert (0, 1) in edges(inside)
    assert (0, 1) not in edges(outside)
    assert 230 < inside.candidates.n_rows.max() <= inside.settings["n_counted"] == 240


@pytest.mark.parametrize("method", METHODS)
def test_a_mask_of_every_row_changes_nothing(method):
    plain, masked = (METHODS[method](MONTHS[:300], mask=m) for m in (None, np.ones(300, bool)))
    pd.testing.assert_frame_equal(plain.candidates, masked.candidates)


@given(st.integers(0, 2**32 - 1), st.booleans(), st.booleans())
def test_a_mask_follows_its_rows_through_sorting_and_gaps(seed, in_column, as_series):
    random = np.random.default_rng(seed)
    times = pd.date_range("2020-01-01", periods=60, name="date")
    table = pd.DataFrame(random.standard_normal((60, 2)), times, ["a", "b"])
    table = table.iloc[random.permutation(60)[:52]]
    table = table.reset_index() if in_column else table
    mask = (table.a > 0).sort_index(ascending=False) if as_series else table.a.to_numpy() > 0
    recording = as_network(table, discrete=False, mask=mask)
    assert len(recording.values) > 52
    assert np.array_equal(recording.mask, recording.values[:, 0] > 0)


def test_a_narrow_mask_does_not_pay_for_the_whole_mean_response():
    moments = np.arange(400) // 10 == 20
    found = []
    for random in map(np.random.default_rng, range(12)):
        data = trials(random, 20, 400, [(0, 1, 0.6 * moments)], evoked=4)
        result = learn_structure(data, mask=moments, **QUICK)
        assert "the trials' mean response" in result.settings["taken_out"]
        found.append(edges(result))
    assert all((0, 1) in each for each in found)
    assert found.count({(0, 1)}) >= 9


@pytest.mark.parametrize("dimension", [1, "auto"])
def test_the_single_measures_take_a_mask(dimension):
    source, target = MONTHS[0][::-1], MONTHS[1][::-1]
    options = QUICK | {"dimension": dimension, "period": 12, "estimator": "gaussian"}
    winter, rest = ({"mask": mask[::-1]} | options for mask in (WINTER, ~WINTER))
    local = jidt_gds.local_transfer_entropy(source, target, **winter)
    assert set(local.dropna().index.month) == {12, 1, 2}
    assert local.mean() == pytest.approx(jidt_gds.transfer_entropy(source, target, **winter))
    assert jidt_gds.significance(source, target, **winter).statistic > 0.15
    assert jidt_gds.transfer_entropy_profile(source, target, values=[1], **rest)[1] < 0.01


def test_trials_take_one_mask_for_all_or_one_each():
    data, early = trials(np.random.default_rng(0), 3, 40), np.arange(40) < 10
    for mask in (early, [early] * 3, np.tile(early, (3, 1)), early.astype(int).tolist()):
        assert np.array_equal(as_network(data, discrete=False, mask=mask).mask, np.tile(early, 3))


@pytest.mark.parametrize("method", ["paper", "tea"])
@pytest.mark.parametrize("engine", ["jidt", "numpy"])
def test_engines_agree_on_masked_nodes(method, engine):
    options = {"mask": np.arange(600) % 12 < 5, "nodes": NODES, "max_parents": 1}
    found, expected = (METHODS[method](COLUMNS, engine=e, **options) for e in (engine, "numba"))
    pd.testing.assert_frame_equal(found.candidates, expected.candidates, atol=1e-9)


@pytest.mark.parametrize("engine", ["jidt", "numpy"])
def test_engines_agree_on_a_mask(engine):
    found, expected = (METHODS["paper"](MONTHS, mask=WINTER, engine=e) for e in (engine, "numba"))
    pd.testing.assert_frame_equal(found.candidates, expected.candidates, atol=1e-9)


@pytest.mark.filterwarnings("ignore:.*checkpoint")
@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_checkpoint_serves_no_other_mask_or_nodes(method, tmp_path):
    half = np.arange(600) < 300
    crossed = {"a": ["a1", "b2"], "b": ["b1", "a2"], "c": ["c1", "c2"]}
    for mask, nodes in ((half, NODES), (~half, NODES), (~half, crossed)):
        options = {"mask": mask, "nodes": nodes, "estimator": "ksg", "max_lag": 1}
        resumed = METHODS[method](COLUMNS, checkpoint=tmp_path, **options)
        fresh = METHODS[method](COLUMNS, **options)
        pd.testing.assert_frame_equal(resumed.candidates, fresh.candidates)


@pytest.mark.parametrize("method", METHODS)
def test_a_link_in_the_difference_of_two_columns_is_found_between_their_nodes(method, tmp_path):
    result = METHODS[method](COLUMNS, nodes=NODES)
    assert (result.nodes, edges(result)) == (["a", "b", "c"], {("a", "b")})
    result.save(tmp_path / "result.json")
    assert load(tmp_path / "result.json").settings["columns"] == list(NODES.values())


def test_nodes_give_the_transfer_entropy_of_what_they_hide():
    hidden = pd.DataFrame({name: COLUMNS[a] - COLUMNS[b] for name, (a, b) in NODES.items()})
    [found], [expected] = (
        learn_structure(data, nodes=nodes, **QUICK).edges.itertuples()
        for data, nodes in ((COLUMNS * np.arange(1, 7), NODES), (hidden, None))
    )
    assert found.transfer_entropy == pytest.approx(expected.transfer_entropy, rel=0.15)
    assert found.low < found.transfer_entropy < found.high


def test_constraints_name_nodes_and_other_columns_stay_nodes():
    data = trials(np.random.default_rng(0), 1, 800, [(0, 2, 0.5), (3, 1, 0.3), (4, 2, 0.3)], 5)[0]

    def learn(**options):
        return learn_structure(data, nodes={"x": [0, 1], "y": [2, 3]}, **QUICK | options)

    assert edges(learn()) == {("x", "y"), ("y", "x"), (4, "y")}
    assert edges(learn(acyclic=True)) == {("x", "y"), (4, "y")}
    assert edges(learn(max_parents=1)) == {("x", "y"), ("y", "x")}
    assert edges(learn(forbidden=[("y", "x")], required=[(4, "x")])) == {
        ("x", "y"),
        (4, "y"),
        (4, "x"),
    }
    assert learn(dimension={"x": 3}, stability=2).settings["dimension"][0] == 3


def test_columns_that_sum_to_zero_and_symbols_make_nodes_too():
    referenced = COLUMNS.assign(a3=-COLUMNS.a1 - COLUMNS.a2)
    nodes = NODES | {"a": ["a1", "a2", "a3"]}
    assert edges(learn_structure(referenced, nodes=nodes, **QUICK)) == {("a", "b")}
    bits = np.random.default_rng(0).integers(2, size=(500, 3))
    bits[1:, 2] = bits[:-1, 0] ^ bits[:-1, 1]
    for method in ("default", "tea"):
        result = METHODS[method](bits, nodes={"in": [0, 1]}, estimator="discrete")
        assert edges(result) == {("in", 2)}


def test_given_graphs_are_judged_with_masks_and_nodes():
    inside, outside = (score_graph(MONTHS, [(0, 1)], mask=m, **QUICK) for m in (WINTER, ~WINTER))
    assert inside > 0 > outside
    right, wrong = (
        kl_divergence(COLUMNS, [edge], nodes=NODES, score="tea", **QUICK)
        for edge in (("a", "b"), ("b", "a"))
    )
    assert right < wrong - 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mask": [True] * 599}, r"mask has shape \(599,\), but the data have 600 rows"),
        ({"mask": np.ones((600, 6), bool)}, "600 arrays for 1 trial"),
        ({"mask": np.arange(600)}, "mask holds 2; give True or False"),
        ({"mask": np.full(600, np.nan)}, "mask holds nan"),
        ({"mask": "winter"}, "give one True or False for each row"),
        ({"mask": np.zeros(600, bool)}, "False in every row"),
        ({"mask": np.arange(600) > 590}, r"too few rows: of 600 samples \(9 in the mask\)"),
        ({"nodes": {"a": ["a1", "a2"], "b": ["a2"]}}, "'a2' is in two nodes, 'a' and 'b'"),
        ({"nodes": {"a": ["a1", "a9"]}}, "there is no column 'a9'"),
        ({"nodes": {"a": []}}, "gives 'a' no columns"),
        ({"nodes": {"b1": ["a1", "a2"]}}, "name of another column, 'b1'"),
        ({"nodes": {"all": list(COLUMNS)}}, "every column in one node"),
        ({"nodes": [["a1", "a2"]]}, "must map names to columns"),
        ({"nodes": NODES, "required": [("a1", "b")]}, r"but the nodes are \['a', 'b', 'c'\]"),
    ],
)
@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_bad_mask_or_node_names_its_cause(method, options, message):
    with pytest.raises(ValueError, match=message):
        METHODS[method](COLUMNS, **options)
