"""No rows, columns or files are lost in silence, and no file is taken for what it is not."""

import gzip
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from jpype import JArray

import jidt_gds
from jidt_gds.cli import main
from jidt_gds.engines.jvm import java, jidt_class

QUICK = {"engine": "numpy", "estimator": "gaussian"}
DATA = jidt_gds.simulate([("a", "b")], 1450, system="linear")
X, Y = np.random.default_rng(0).standard_normal((2, 30, 20))


@pytest.mark.parametrize("engine", ["jidt", "numpy"])
@pytest.mark.parametrize(("source", "target", "lag"), [(1, 10, 10), (3, 6, 2), (4, 2, 5)])
def test_a_single_measure_has_jidts_rows(engine, source, target, lag):
    with java():
        name = "measures.continuous.kraskov.TransferEntropyCalculatorKraskov"
        calculator = jidt_class(name)()
        calculator.setProperty("NORMALISE", "false")
        calculator.setProperty("NOISE_LEVEL_TO_ADD", "0")
        calculator.initialise(target, 1, source, 1, lag)
        calculator.startAddObservations()
        for x, y in zip(X / X.std(), Y / Y.std(), strict=True):
            calculator.addObservations(JArray.of(x), JArray.of(y))
        calculator.finaliseAddObservations()
        expected = float(calculator.computeAverageLocalOfObservations())
        n_rows = int(calculator.getNumObservations())
    dimension = {"source": source, "target": target}
    local = jidt_gds.local_transfer_entropy(
        list(X), list(Y), dimension=dimension, lag=lag, theiler=0, engine=engine
    )
    assert (local.count(), local.mean()) == (n_rows, pytest.approx(expected, abs=1e-6))


def test_a_conditionals_past_ends_at_the_horizon_whatever_the_lag():
    options = {"dimension": {"conditionals": 12}, "lag": 10, **QUICK}
    local = jidt_gds.local_transfer_entropy(list(X), list(Y), list(X[::-1]), **options)
    assert local.count() == 30 * (20 - 12)


@pytest.mark.parametrize(
    ("rows", "step", "starts"),
    [(1450, None, [0, 500, 950]), (1000, None, [0, 500]), (500, 7, [0]), (950, 300, [0, 300, 450])],
)
def test_the_last_window_reaches_the_last_row(rows, step, starts):
    table = jidt_gds.learn_over_time(DATA[:rows], window=500, step=step, **QUICK)
    assert table["start"].unique().tolist() == starts


@pytest.mark.parametrize(
    "function",
    [
        lambda trials: jidt_gds.learn_over_time(trials, window=50, **QUICK),
        lambda trials: jidt_gds.compare_conditions(trials, ["rest", "task"] * 4, **QUICK),
    ],
    ids=["windows", "conditions"],
)
def test_columns_that_are_left_out_are_named(function):
    more = {"date": pd.date_range("2020", periods=100), "note": "fine", "ramp": np.arange(100)}
    with pytest.warns(UserWarning, match="is no node") as caught:
        function([DATA[i : i + 100].assign(**more) for i in range(0, 800, 100)])
    assert [str(each.message).split("'")[1] for each in caught] == ["ramp", "note"]


def add_column(name):
    table = pd.read_csv(name)
    table.insert(len(table.columns) - 1, "checked", "yes")
    table.to_csv(name, index=False)


def add_key(name):
    document = json.loads(Path(name).read_text())
    document["edges"][-1]["checked"] = "yes"
    Path(name).write_text(json.dumps(document))


def add_attribute(name):
    graph = nx.read_graphml(name)
    graph.nodes["a"]["checked"] = "yes"
    nx.write_graphml(graph, name, named_key_ids=True)


def put_windows(name):
    jidt_gds.learn_over_time(DATA, window=700, **QUICK).to_csv(name, index=False)


def put_candidates(name):
    jidt_gds.learn_structure(DATA, **QUICK).candidates.to_csv(name, index=False)


@pytest.mark.parametrize(
    ("command", "name", "change", "field"),
    [
        ("learn", "x.csv", put_windows, "start"),
        ("learn", "x.csv", put_candidates, "reason"),
        ("learn --stability 2", "x.csv", add_column, "checked"),
        ("learn", "x.json", add_key, "checked"),
        ("learn", "x.graphml", add_attribute, "checked"),
        ("learn-over-time --window 700", "x.csv", add_column, "checked"),
    ],
)
def test_a_table_with_more_in_it_needs_force(
    tmp_path, monkeypatch, capsys, command, name, change, field
):
    monkeypatch.chdir(tmp_path)
    DATA.to_csv("data.csv", index=False)
    line = f"{command} data.csv --engine numpy --estimator gaussian --out {name}".split()
    assert (main(line), main(line)) == (0, 0)
    change(name)
    before = Path(name).read_bytes()
    assert (main(line), Path(name).read_bytes()) == (2, before)
    assert f"'{field}'" in capsys.readouterr().err
    assert main([*line, "--force"]) == 0
    assert Path(name).read_bytes() != before


ANGLES = "[Coordinates]\n" + "".join(f"Ch{i}=1,{i * i % 90},{i**3 % 70}\n" for i in range(32))
R_FILE = gzip.compress(b"X\n\0\0\0\3\0\4\3\1")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cap.vmrk", ANGLES.encode(), "BrainVision.*name its .vhdr file"),
        ("cap.txt", b"Brain Vision Data Exchange Header File\n" + ANGLES.encode(), "BrainVision"),
        ("cap.cfg", ANGLES.encode(), "holds settings, such as 'Ch0=1,0,0' in line 2"),
        ("run.fdt", b"\xff", "EEGLAB.*name its .set file"),
        ("run.bdf", b"\xffBIOSEMI", "damaged or is not a recording"),
        ("run.set", b"MATLAB 5.0 MAT-file\xff", "damaged or is not a recording"),
        ("run_raw.fif.gz", R_FILE, "damaged or is not a recording"),
        ("table.RDS", R_FILE, "damaged or is not a file of R"),
        ("table.csv", R_FILE, "an archive"),
        ("table.csv", b"<!DOCTYPE html>\n<p>1,2</p>\n3,4\n5,6\n", "a web page"),
        ("run.bin", np.arange(99.0).tobytes(), "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_table_is_refused_as_what_it_is(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message) as caught:
        jidt_gds.read_series(tmp_path / name)
    assert "encoding" not in str(caught.value)
