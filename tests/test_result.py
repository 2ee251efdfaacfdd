import csv
import errno
import json
import math
import os
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_results import detailed_result, made_up_result

from jidt_gds import (
    __version__,
    learn_structure,
    load,
    optimal_causation_entropy,
    random_graph,
    simulate,
)
from jidt_gds.graphs.labels import format_pvalue, lag_unit
from jidt_gds.result import Reason

FIXTURE = Path(__file__).parent / "fixtures" / "result-v1.json"
NAMES = st.lists(st.text(max_size=6) | st.integers(-5, 5), min_size=3, max_size=4, unique=True)


def test_the_views_agree():
    result = made_up_result("abcd", [("a", "c"), ("b", "c")])
    assert list(result.graph) == list("abcd")
    assert result.parents == {"a": [], "b": [], "c": ["a", "b"], "d": []}
    assert np.argwhere(result.adjacency).tolist() == [[0, 2], [1, 2]]
    assert list(result.edges)[:4] == ["source", "target", "transfer_entropy", "pvalue"]
    assert not {"kept", "reason"} & set(result.edges)
    assert result.graph.edges["a", "c"]["conditioned_on"] == ("b",)


def test_the_summary_gives_each_edge_with_its_evidence():
    result = made_up_result(edges=[("a", "c"), ("b", "c")], unit="bits", notes=["Mind the gap."])
    text, value = str(result), f"{result.edges.transfer_entropy[0]:.4f}"
    rows = [line.split() for line in text.splitlines()]
    assert ["a", "->", "c", "2", value, "0.001", "b"] in rows
    for part in ("2 edges among 3 nodes", "(bits)", "1,990 rows", "Mind the gap."):
        assert part in text


def test_the_summary_shows_an_edge_lost_to_a_cycle():
    text = made_up_result(reasons={("c", "a"): Reason.CYCLE}).summary()
    assert text.index("--cycles") < text.index("c -> a")
    assert "--cycles" not in made_up_result().summary()


def test_a_quiet_result_gives_the_closest_candidate_and_its_threshold():
    result = made_up_result(edges=())
    best = result.candidates.loc[result.candidates.pvalue.idxmin()]
    first = result.summary().splitlines()[4]
    assert f"{best.source} -> {best.target}" in first
    assert "0.0125" in first
    assert ">= " in first


def test_a_hundred_nodes_fit_on_a_screen():
    graph = random_graph(100, 3)
    text = made_up_result(list(graph), list(graph.edges)).summary()
    assert len(text.splitlines()) < 35
    assert f"strongest of {graph.size()}" in text


def test_names_stay_text_in_a_notebook_and_a_terminal():
    result = made_up_result(["<b>", "\x1b[2J"], [("<b>", "\x1b[2J")], notes=["<script>"])
    page = result._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "<script>" not in page
    assert "\x1b" not in result.summary()


@given(NAMES)
def test_saving_and_loading_change_nothing(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("saved")
    a, b, c = names[:3]
    reasons = {(c, a): Reason.FORBIDDEN}
    result = made_up_result(names, [(a, c), (b, c)], reasons, limit=math.inf, pair=(1, "1"))
    result.save(folder / "first")
    again = load(folder / "first")
    assert (again.nodes, again.settings, again.score) == (names, result.settings, result.score)
    pd.testing.assert_frame_equal(again.candidates, result.candidates, check_exact=True)
    np.testing.assert_equal(again.null_distributions, result.null_distributions)
    again.save(folder / "second")
    assert (folder / "first").read_bytes() == (folder / "second").read_bytes()
    json.loads((folder / "first").read_bytes(), parse_constant=pytest.fail)


def test_a_version_1_file_opens():
    result = load(FIXTURE)
    assert result.parents == {0: [], "flow": [0]}
    assert math.isnan(result.candidates.pvalue[1])
    assert result.null_distributions[0, "flow"].shape == (30,)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:300], "damaged"),
        (lambda content: b"\x80\x04pickle", "damaged"),
        (lambda content: content.replace(b'"reason"', b'"other"'), "damaged.*reason"),
        (lambda content: content.replace(b'"flow"', b'"other"', 1), "damaged.*flow"),
        (lambda content: b"[]", "not a saved result"),
        (lambda content: content.replace(b'"version": 1', b'"version": 4'), "version 4.*upgrade"),
    ],
)
def test_a_bad_file_is_named(tmp_path, damage, message):
    (tmp_path / "bad.json").write_bytes(damage(FIXTURE.read_bytes()))
    with pytest.raises(ValueError, match=f"bad.json.*{message}"):
        load(tmp_path / "bad.json")


def test_csv_holds_the_edges_and_no_formula(tmp_path):
    result = made_up_result(["=SUM(A1)", "@b", -1], [("=SUM(A1)", -1), ("@b", -1)])
    result.export(tmp_path / "edges.CSV")
    first, _ = csv.DictReader((tmp_path / "edges.CSV").read_text().splitlines())
    assert list(first) == list(result.edges)
    assert (first["source"], first["target"], first["conditioned_on"]) == ("'=SUM(A1)", "-1", "'@b")
    assert float(first["transfer_entropy"]) == result.edges.transfer_entropy[0]


@pytest.mark.parametrize("edges", [[], [("<a&>", "río")]])
def test_other_programs_read_the_exports(tmp_path, edges):
    result = made_up_result(["<a&>", "río", "alone"], edges)
    for name in ("g.json", "g.graphml", "g.csv"):
        result.export(tmp_path / name)
    from_json = nx.node_link_graph(json.loads((tmp_path / "g.json").read_bytes()), edges="edges")
    for graph in (from_json, nx.read_graphml(tmp_path / "g.graphml")):
        assert list(graph) == result.nodes
        assert list(graph.edges(data="pvalue")) == list(result.graph.edges(data="pvalue"))
    assert pd.read_csv(tmp_path / "g.csv").shape == result.edges.shape


@pytest.mark.parametrize(("name", "message"), [("e.txt", "graphml"), ("no/e.csv", "no folder")])
def test_a_bad_path_is_explained(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        made_up_result().export(tmp_path / name)


@pytest.mark.parametrize("method", ["save", "export"])
def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch, method):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "old.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*old\.json"):
        getattr(made_up_result(), method)(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_replacing_a_file_keeps_its_link_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    made_up_result().save(link)
    assert load(real).nodes == list("abc")
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_graph_emptied_by_max_parents_is_not_called_independent():
    text = made_up_result(edges=(), reasons={("a", "b"): Reason.MAX_PARENTS}).summary()
    assert "max_parents" in text
    assert "independent" not in text


def test_a_run_that_version_0_1_0_saved_opens_whole(tmp_path):
    saved = FIXTURE.with_name("learned-v1.json")
    result = load(saved)
    assert result.parents == {"a": [], "b": ["a"], "c": ["b"]}
    assert "stability" in result.summary()
    result.save(tmp_path / "again.json")
    again, before = (json.loads(file.read_bytes()) for file in (tmp_path / "again.json", saved))
    added = {"undirected": [], "inflow": 3 * [{"$float": "nan"}], "profiles": []}
    assert again == before | added | {"version": 3, "model": None}
    assert result.undirected.empty
    assert result.inflow.index.tolist() == result.nodes
    with pytest.raises(ValueError, match="no profile"):
        result.profile("a", "b")
    for part in (
        "at most 8 surrogates",
        "12 samples of its own past",
        "forbade 1 edge",
        "2 further",
    ):
        assert part in result.describe()
    assert "score tests" not in result.describe()
    assert "1 edge" in load(FIXTURE).describe()


def test_a_run_that_was_saved_in_format_2_opens_whole(tmp_path):
    result = load(saved := FIXTURE.with_name("learned-v2.json"))
    result.save(tmp_path / "again.json")
    again, before = (json.loads(file.read_bytes()) for file in (tmp_path / "again.json", saved))
    assert again == before | {"version": 3, "model": None}
    assert "a -> b" in result.summary()
    assert "a -- c" in result.summary()
    assert "score tests" in result.describe()
    assert result.profile("a", "b").transfer_entropy.idxmax() == 2
    assert result.possible.empty
    result.plot()
    with pytest.raises(ValueError, match="saved by an earlier release"):
        result.response("a", "b")


def assert_saved_whole(result, folder):
    result.save(folder / "first")
    again = load(folder / "first")
    again.save(folder / "second")
    assert (folder / "first").read_bytes() == (folder / "second").read_bytes()
    assert json.loads((folder / "first").read_bytes(), parse_constant=pytest.fail)["version"] == 3
    for name in ("candidates", "undirected"):
        pd.testing.assert_frame_equal(getattr(again, name), getattr(result, name), check_exact=True)
    pd.testing.assert_series_equal(again.inflow, result.inflow, check_exact=True)
    np.testing.assert_equal(again.profiles, result.profiles)
    np.testing.assert_equal(again.null_distributions, result.null_distributions)
    assert again.settings == result.settings
    assert (again.summary(), again.describe()) == (result.summary(), result.describe())


@given(NAMES.filter(lambda names: len(names) == 4))
def test_version_2_keeps_the_further_fields(tmp_path_factory, names):
    assert_saved_whole(detailed_result(names), tmp_path_factory.mktemp("saved"))


def test_a_learned_result_is_saved_whole(tmp_path):
    x, y, z, w = np.random.default_rng(0).standard_normal((4, 400))
    columns = {"x": x, "y": y - np.roll(x, 3), "z": z, "w": w + z}
    data = pd.DataFrame(columns, pd.date_range("2024", periods=400, freq="10min"))
    result = learn_structure(data, engine="numba", forbidden=[("y", "x")])
    assert (len(result.undirected), result.profile("x", "y").transfer_entropy.idxmax()) == (1, 3)
    assert row_of(result, "x -> y")[:3] == ["30", "min", "-"]
    assert_saved_whole(result, tmp_path)


def test_exports_carry_the_further_columns(tmp_path):
    result, names = detailed_result(), ["evidence", "sign", "low", "high", "lag"]
    for name in ("g.json", "g.graphml", "g.csv"):
        result.export(tmp_path / name)
    tables = [
        pd.read_csv(tmp_path / "g.csv"),
        pd.DataFrame(json.loads((tmp_path / "g.json").read_bytes())["edges"]),
        nx.to_pandas_edgelist(nx.read_graphml(tmp_path / "g.graphml")),
    ]
    for table in tables:
        pd.testing.assert_frame_equal(table[names], result.edges[names])


def row_of(result, edge):
    [line] = (line for line in result.summary().splitlines() if line.startswith(f"  {edge}"))
    return line.split()[3:]


def sentences(result):
    return " ".join(result.summary().split())


def test_the_summary_gives_sign_interval_and_no_false_precision():
    result = detailed_result()
    value, low, high = (f"{x * result.edges.transfer_entropy[0]:.4f}" for x in (1, 0.5, 2))
    assert row_of(result, "a -> b") == ["6", "+", value, low, "to", high, "<", "0.001", "-"]
    assert row_of(result, "b -> c")[:2] == ["0", "-"]
    assert {"none", "0.001*"} < set(row_of(result, "c -> d"))
    for part in ("* is extrapolated", "Lag 0 is", "a -- d (r = -0.40)", "lags of 1 to 20 samples"):
        assert part in sentences(result)
        assert part in result._repr_html_()


def test_the_summary_says_what_was_taken_out_or_explained_away():
    shifts = [f"a level shift at row {row}" for row in range(9)]
    reasons = {("b", "a"): Reason.NOISE, ("d", "a"): Reason.MIXING}
    text = sentences(detailed_result(reasons=reasons, taken_out=["a drift", *shifts], period=24))
    assert "Allowed for the mean cycle of 24 samples, a drift and 9 level shifts." in text
    assert "mixing within a sample explains it: d -> a." in text
    assert "noisily recorded node explains it: b -> a." in text


def test_without_an_edge_the_candidates_are_ranked_by_evidence():
    result = detailed_result()
    result.candidates["kept"], result.candidates["reason"] = False, str(Reason.NOT_SIGNIFICANT)
    result.candidates["evidence"] = np.arange(12.0)
    rows = [line.split()[:3] for line in result.summary().splitlines()[4:7]]
    assert rows == [["d", "->", target] for target in "cba"]


def test_the_summary_shows_prevalence():
    result = detailed_result()
    result.candidates["prevalence"] = 0.75
    assert "75%" in row_of(result, "a -> b")


@given(st.floats(0, 1), st.sampled_from([None, 0.05, 1e-6]))
def test_a_printed_pvalue_is_true_and_shows_whether_it_passed(pvalue, alpha):
    text, finest = format_pvalue(pvalue, False, alpha), min(alpha or 1, 0.001)
    assert text.startswith("<") == (pvalue < finest)
    assert float(text.lstrip("< ")) == pytest.approx(max(pvalue, finest), rel=0.05)


@pytest.mark.parametrize(
    ("step", "unit", "text"),
    [
        (0.004, "s", "12 ms"),
        (1800, "s", "90 min"),
        (7 * 86400, "s", "21 days"),
        (31 * 86400, "s", "3 months"),
        (365 * 86400, "s", "3 years"),
        (0.5, "depth", "1.5 units of depth"),
        (1, "", "3 samples"),
    ],
)
def test_lags_are_spelled_in_the_unit_of_the_time_axis(step, unit, text):
    assert lag_unit({"time_step": step, "time_unit": unit}).spell(3) == text


@pytest.mark.parametrize(
    ("learn", "options", "said", "unsaid"),
    [
        (
            learn_structure,
            {"alpha": 0.02, "max_lag": 9},
            "likelihood-ratio tests|0.02|1 to 9|Feedback",
            "JIDT",
        ),
        (learn_structure, {"estimator": "gaussian", "acyclic": True}, "be acyclic", "Kraskov"),
        (
            learn_structure,
            {"estimator": "ksg", "k": 7},
            "k = 7|1 to 5 s|extrapolated",
            "ratio test",
        ),
        (learn_structure, {"preset": "paper", "dimension": 2}, "TEE|permuted|no correction", "95%"),
        (learn_structure, {"score": "tea", "engine": "jidt"}, "TEA|Lizier, J. T.", "surrogates"),
        (learn_structure, {"score": "te"}, "no penalty", "family-wise"),
        (optimal_causation_entropy, {}, "Sun, J.|likelihood-ratio tests", "Cliff"),
        (
            optimal_causation_entropy,
            {"preset": "netrd", "engine": "numpy"},
            "40 equal|bits",
            "P-val",
        ),
    ],
)
def test_the_methods_paragraph_is_true_to_the_run(learn, options, said, unsaid):
    data = simulate([("a", "b")], 250, system="linear")
    text = learn(data, **{"engine": "numba"} | options).describe()
    assert [part for part in said.split("|") if part not in text] == []
    assert unsaid not in text
    paragraph, works = text.split("\n\nReferences\n")
    assert "None" not in paragraph
    cited = re.findall(r"(\w+) (?:et al\. |and \w+ )?20\d\d", paragraph)
    assert set(cited) == set(re.findall(r"^(\w+), .*\(20\d\d\)", works, re.MULTILINE))


def test_the_methods_paragraph_tells_of_masks_groups_and_nodes():
    trials = [simulate([("a", "b"), ("a", "c")], 100, system="linear", seed=s) for s in range(8)]
    design = {"mask": np.arange(100) >= 40, "groups": range(8), "nodes": {"bc": ["b", "c"]}}
    text = learn_structure(trials, engine="numba", **design).describe()
    for part in ("in 8 trials", "Only 480 samples", "the 8 groups", "In 1 node there"):
        assert part in text


def test_the_citation_file_gives_this_version():
    text = (Path(__file__).parents[1] / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\nversion: {__version__}\n" in text
