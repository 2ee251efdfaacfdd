"""Each edge of a graph, through every estimator and engine, on the same rows."""

import numpy as np
import pandas as pd
import pytest

from jidt_gds import compare_estimators, learn_structure
from jidt_gds.cli import main
from jidt_gds.engines import jidt_ksg

QUICK = {"estimators": "gaussian", "engines": "numpy"}


def collider(n_rows=600):
    """c follows a, which has memory, at lag 3, and b, which has none, at lag 1."""
    x = np.random.default_rng(0).standard_normal((n_rows, 3))
    for t in range(3, n_rows):
        x[t, 0] += 0.6 * x[t - 1, 0]
        x[t, 2] += 0.8 * x[t - 3, 0] + x[t - 1, 1]
    return pd.DataFrame(x, columns=list("abc"))


DATA, GRAPH = collider(), [("a", "c", 3), ("b", "c", 1)]


def by_regression(source, future, given):
    def unexplained(*columns):
        table = np.hstack([np.ones_like(future), *columns])
        return np.var(future - table @ np.linalg.lstsq(table, future)[0])

    return np.log(unexplained(given) / unexplained(given, source)) / 2


def test_all_engines_agree_and_jidt_uses_its_conditional_calculator(monkeypatch):
    calls, from_series = [], jidt_ksg._from_series
    monkeypatch.setattr(jidt_ksg, "_from_series", lambda *a: calls.append(a) or from_series(*a))
    table = compare_estimators(DATA, GRAPH, estimators=["ksg", "gaussian", by_regression])
    assert len(table) == 2 * (3 + 3 + 1)
    assert {(past.lag,) for series, *_ in calls for past in series.given} == {(1,), (3,)}
    kinds = table.estimator.replace("by_regression", "gaussian")
    for _, same in table.groupby(["source", kinds]):
        assert np.ptp(same.transfer_entropy) < 1e-8
    assert (table.pvalue == 0.05).all()
    assert (table.seconds > 0).all()
    assert {*table[["source", "surrogates"]].itertuples(False, None)} == {
        ("a", "shift"),
        ("b", "permutation"),
    }


def test_an_edge_is_given_the_other_parents_at_their_lags():
    data = collider(20_000)
    both, alone = (compare_estimators(data, g, dimension=1, **QUICK) for g in (GRAPH, GRAPH[1:]))
    assert both.transfer_entropy[1] == pytest.approx(np.log(2) / 2, abs=0.015)
    assert alone.transfer_entropy[0] < 0.25


def test_a_result_brings_its_lags_and_a_false_edge_fails():
    table = compare_estimators(DATA, learn_structure(DATA, engine="numba"), **QUICK)
    assert table[["source", "lag"]].to_numpy().tolist() == [["a", 3], ["b", 1]]
    assert compare_estimators(DATA, [("c", "b")], **QUICK).pvalue[0] > 0.05


def test_lag_0_has_no_value_and_no_surrogates_give_no_pvalue():
    with pytest.warns(UserWarning, match="a -> c has lag 0"):
        table = compare_estimators(DATA, [("a", "c", 0), ("b", "c")], n_surrogates=0, **QUICK)
    assert table.transfer_entropy.isna().tolist() == [True, False]
    assert table.pvalue.isna().all()


def test_symbols_are_counted_on_every_engine():
    table = compare_estimators((DATA > 0).astype(int), GRAPH, estimators=["discrete"])
    assert np.ptp(table.transfer_entropy[:3]) < 1e-9 < table.transfer_entropy.min()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"graph": [("a", "z")]}, "graph names 'z'"),
        ({"graph": [("a", "c", -1)]}, "a lag counts samples"),
        ({"graph": [("a", "c", {"lag": 1.5})]}, "count in samples"),
        ({"estimators": []}, "one or more"),
        ({"estimators": [lambda *_: 0, lambda *_: 1]}, "share a name"),
        ({"estimators": ["discrete", "ksg"]}, "compare it apart"),
        ({"engines": ["cuda"]}, "engines='cuda'"),
        ({"n_surrogates": -1}, "n_surrogates"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        compare_estimators(DATA, **{"graph": GRAPH} | options)


def test_the_command_takes_edges_or_a_saved_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.to_csv("data.csv", index=False)
    learn_structure(DATA, engine="numba").save("result.json")
    expected = compare_estimators(DATA, GRAPH, **QUICK).transfer_entropy
    for graph in "--result result.json", "--edge a c 3 --edge b c 1":
        line = f"compare-estimators data.csv {graph} --estimators gaussian --engines numpy"
        assert main([*line.split(), "--out", "table.csv"]) == 0
        assert pd.read_csv("table.csv").transfer_entropy.tolist() == pytest.approx(expected)
