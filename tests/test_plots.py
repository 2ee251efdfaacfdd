import itertools
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_results import detailed_result, made_up_result
from matplotlib import pyplot
from matplotlib.colors import same_color
from matplotlib.patches import FancyBboxPatch, Polygon

from jidt_gds import plot_local, plot_matrix, plot_network, plot_null, plot_profile, random_graph
from jidt_gds.plots import save_plot
from jidt_gds.plots.network import OTHERS, SIGNS, VERDICTS

BAD_MATH = r"$\nosuchcommand$"
AWKWARD = made_up_result([BAD_MATH, "b" * 200], [(BAD_MATH, "b" * 200), (BAD_MATH, BAD_MATH)])
PROFILE = pd.Series([0.0, 0.2, 0.1], index=pd.Index([1, 2, 3], name="lag"))


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("plot", "arguments"),
    [
        (plot_network, [AWKWARD]),
        (plot_matrix, [AWKWARD]),
        (plot_null, [AWKWARD, *AWKWARD.nodes]),
        (plot_profile, [PROFILE]),
        (plot_local, [pd.Series(1.0, pd.date_range("2020", periods=200, name=BAD_MATH))]),
    ],
)
def test_each_plot_draws_on_the_given_axes_and_keeps_names_as_text(plot, arguments, tmp_path):
    ax = pyplot.figure().add_subplot()
    assert plot(*arguments, ax=ax) is ax
    assert len(pyplot.get_fignums()) == 1
    save_plot(ax, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def drawn(ax):
    """In pixels: each node's box together with its name, each line, and each arrow's head."""
    ax.figure.canvas.draw()
    boxes = [patch for patch in ax.patches if isinstance(patch, FancyBboxPatch)]
    nodes = [
        box.get_window_extent().union([box.get_window_extent(), text.get_window_extent()])
        for box, text in zip(boxes, ax.texts, strict=False)
    ]
    heads = [patch for patch in ax.patches if isinstance(patch, Polygon)]
    lines, heads = (
        [each.get_transform().transform_path(each.get_path()) for each in group]
        for group in (ax.lines, heads)
    )
    return nodes, lines, heads


def nearest(boxes, point):
    gaps = [np.hypot(*np.maximum(np.maximum(b.min - point, point - b.max), 0)) for b in boxes]
    return int(np.argmin(gaps))


def assert_clear(ax, graph):
    """Each arrow joins its own nodes and touches no other, and no two nodes overlap."""
    boxes, lines, heads = drawn(ax)
    nodes, found = list(graph), []
    for line, head in zip(lines, heads, strict=True):
        ends = nearest(boxes, line.vertices[0]), nearest(boxes, head.vertices[0])
        found.append((nodes[ends[0]], nodes[ends[1]]))
        for box in (box for i, box in enumerate(boxes) if i not in ends):
            assert not line.intersects_bbox(box, filled=False)
            assert not head.intersects_bbox(box)
    assert sorted(found) == sorted(graph.edges)
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    pyplot.close(ax.figure)


def named(graph):
    return nx.relabel_nodes(graph, {n: f"{n}{' long name' * (n % 3)}" for n in graph})


@pytest.mark.parametrize("inches", [None, 3])
@pytest.mark.parametrize("loops", [False, True])
@pytest.mark.parametrize("n_nodes", [3, 10, 30])
def test_no_arrow_passes_behind_a_third_node(n_nodes, loops, inches):
    graph = nx.gnm_random_graph(n_nodes, 2 * n_nodes, seed=n_nodes, directed=True)
    graph.remove_edges_from([(a, b) for a, b in graph.edges if a > b and not loops])
    graph.add_edges_from([(0, 0)] * loops)
    ax = inches and pyplot.figure(figsize=(inches, inches)).add_subplot()
    assert_clear(plot_network(named(graph), ax=ax), named(graph))


@settings(max_examples=12, deadline=None)
@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 3)), min_size=3), st.integers(0, 99))
def test_nor_at_places_that_the_user_gives(places, seed):
    graph = named(nx.gnm_random_graph(len(places), len(places) + 2, seed, directed=True))
    assert_clear(plot_network(graph, pos=dict(zip(graph, sorted(places), strict=True))), graph)


def test_an_arrow_finds_its_way_out_of_a_crowd():
    graph = nx.empty_graph(81, nx.DiGraph)
    graph.add_edges_from([(0, 80), (80, 0), (36, 44), (1, 70)])
    pos = {n: (n % 9 + n // 9 % 2 / 2, n // 9 / 2) for n in graph}
    assert_clear(plot_network(graph, pos=pos), graph)


def test_nodes_stand_where_pos_says_in_the_data_of_the_axes():
    pos = {"a": (151.2, -33.9), "b": (144.9, -37.8), "c": (153.0, -27.5), "unused": None}
    ax = made_up_result().plot(pos=pos)
    centres = [(box.min + box.max) / 2 for box in drawn(ax)[0]]
    found = ax.transData.inverted().transform(centres)
    np.testing.assert_allclose(found, [pos[node] for node in "abc"], atol=0.02)


@pytest.mark.parametrize(
    "b", [{}, {"b": (0, 0)}, {"b": (1e-9, 0)}, {"b": (np.nan, 1)}, {"b": (1, 2, 3)}, {"b": 1}]
)
def test_a_bad_pos_names_its_node(b):
    with pytest.raises(ValueError, match=r"pos .*'b'"):
        plot_network([("a", "b"), ("b", "c")], pos={"a": (0, 0), "c": (1, 1)} | b)
    assert not pyplot.get_fignums()


def test_a_graph_without_loops_flows_from_left_to_right():
    graph = nx.DiGraph((max(edge), min(edge)) for edge in random_graph(25, 1.5).edges)
    x = dict(zip(graph, (box.x0 for box in drawn(plot_network(graph))[0]), strict=True))
    assert all(x[source] < x[target] for source, target in graph.edges)


@pytest.mark.parametrize("graph", [[], [("a", "a")], np.zeros((4, 4), int)], ids=str)
def test_a_graph_without_links_is_drawn(graph):
    assert len(drawn(plot_network(graph))[0]) == len(graph)


def test_the_network_shows_sign_lag_width_and_links_without_direction():
    result = detailed_result(time_step=1800.0, time_unit="s")
    ax = result.plot()
    styles = [*SIGNS.values(), OTHERS["no direction, negative"]]
    assert [line.get_color() for line in ax.lines] == [style["color"] for style in styles]
    assert [text.get_text() for text in ax.texts[4:]] == ["180 min", "0 min", "60 min"]
    assert legend(ax)[:4] == [*SIGNS, "no direction, negative"]
    keys = ax.get_legend().get_lines()[4:]
    values = [float(text.removesuffix(" nats")) for text in legend(ax)[4:]]
    line = np.polyfit(values, [key.get_linewidth() for key in keys], 1)
    widths = [shaft.get_linewidth() for shaft in ax.lines[:3]]
    np.testing.assert_allclose(widths, np.polyval(line, result.edges.transfer_entropy))
    boxes, key = drawn(ax)[0], ax.get_legend().get_window_extent()
    assert 0 <= key.y0 < key.y1 < min(box.y0 for box in boxes)


def test_pdfs_embed_true_type_fonts(tmp_path):
    plot_matrix(made_up_result()).figure.savefig(tmp_path / "ours.pdf")
    save_plot(made_up_result().plot(ax=pyplot.figure().add_subplot()), tmp_path / "given.pdf")
    for name in ("ours.pdf", "given.pdf"):
        assert b"/FontFile2" in (tmp_path / name).read_bytes()
        assert b"/Type3" not in (tmp_path / name).read_bytes()


def test_a_pvalue_of_one_is_no_bound():
    result = made_up_result()
    result.candidates["pvalue"] = 1.0
    assert plot_null(result, "b", "a").get_title().endswith("p-value 1")


def test_edges_are_judged_against_the_truth():
    result = made_up_result(edges=[("a", "b"), ("b", "a"), ("c", "c")])
    ax = result.plot(truth=[("a", "b"), ("b", "c"), ("a", "c")])
    assert legend(ax)[:3] == ["found (1)", "false (1)", "missed (2)"]
    assert sum(same_color(s.get_color(), VERDICTS["missed"]["color"]) for s in ax.lines) == 2
    with pytest.raises(ValueError, match="no node in common"):
        result.plot(truth=[(0, 1)])


def test_an_adjacency_array_beside_a_result_takes_its_names():
    result = made_up_result(edges=[("a", "b"), ("b", "c")])
    ax = result.plot(truth=result.adjacency)
    assert legend(ax)[:3] == ["found (2)", "false (0)", "missed (0)"]
    reversed_ = plot_network(result.adjacency.T, truth=result)
    assert legend(reversed_) == ["found (0)", "false (2)", "missed (2)"]


@pytest.mark.parametrize("n_nodes", [3, 12, 50])
def test_names_do_not_overlap(n_nodes):
    ax = plot_network(random_graph(n_nodes, 1))
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == n_nodes
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_the_matrix_has_sources_down_and_targets_across():
    result = made_up_result(edges=[("a", "c")], unit="bits")
    ax = plot_matrix(result)
    assert ax.images[0].get_array()[0, 2] == result.edges.transfer_entropy[0]
    assert ax.collections[0].get_offsets().tolist() == [[2, 0]]
    assert "bits" in ax.images[0].colorbar.ax.get_ylabel()


def test_the_null_plot_marks_the_estimate_and_the_threshold():
    result = made_up_result()
    ax = plot_null(result, "a", "b")
    assert [line.get_xdata()[0] for line in ax.lines] == [result.edges.transfer_entropy[0], 0.0125]
    tested = SimpleNamespace(statistic=3.0, pvalue=0.02, null_distribution=np.arange(49) / 49)
    ax = plot_null(tested)
    assert sum(bar.get_height() for bar in ax.patches) == 49
    assert "0.02" in ax.get_title()
    with pytest.raises(ValueError, match="null_distributions"):
        plot_null(result, "a", "z")


def test_a_profile_is_labelled_by_its_index():
    assert "lag" in plot_profile(PROFILE).get_xlabel()
    assert "dimension" in plot_profile(PROFILE.rename_axis("dimension")).get_xlabel()
    with pytest.raises(ValueError, match="transfer_entropy_profile"):
        plot_profile(PROFILE.rename_axis(None))


def test_gaps_stay_gaps_in_local_values():
    values = np.ones(1000)
    values[400:403] = np.nan
    for line in plot_local(values).lines[:2]:
        np.testing.assert_array_equal(line.get_ydata(), values)


def test_a_results_profile_is_drawn_with_its_threshold_in_time_units():
    profile = detailed_result(time_step=0.004, time_unit="s").profile("a", "b")
    ax = plot_profile(profile)
    assert ax.get_xlabel() == "source lag (ms)"
    for line, column in zip(ax.lines, profile, strict=False):
        np.testing.assert_allclose(line.get_xydata().T, [[4, 8, 24], profile[column]])
    assert legend(ax) == ["estimate", "threshold"]


def test_trials_are_drawn_as_their_mean_at_each_time():
    values = np.random.default_rng(0).standard_normal((30, 50))
    values[3, 7] = np.nan
    index = pd.MultiIndex.from_product([range(30), np.arange(50) / 10], names=["trial", "time"])
    ax = plot_local(pd.Series(values.ravel(), index))
    expected = [np.arange(50) / 10, np.nanmean(values, axis=0)]
    np.testing.assert_allclose(ax.lines[0].get_xydata().T, expected)
    assert legend(ax)[0] == "mean of 30 trials"


def test_trials_with_no_time_in_common_are_lined_up_by_their_starts():
    index = pd.MultiIndex.from_arrays([[0, 0, 0, 1, 1], pd.date_range("2020", periods=5)])
    ax = plot_local(pd.Series([1.0, 2, 3, 3, 6], index))
    assert ax.lines[0].get_xydata().tolist() == [[0, 2], [1, 4], [2, 3]]
    assert ax.get_xlabel() == "sample of the trial"
