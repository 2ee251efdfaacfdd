"""Arrays, workbooks, several files at once, and the command line's options."""

import argparse
import inspect
import itertools
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from jidt_gds import read_series
from jidt_gds.cli import reading
from jidt_gds.read import on_time_axis
from jidt_gds.series.axes import as_trials

pytestmark = pytest.mark.filterwarnings("error")

TRIALS = np.random.default_rng(0).normal(size=(4, 30, 3))
VALUES = TRIALS[0]
TABLE = pd.DataFrame(VALUES, pd.date_range("2024-01-01", periods=30, name="day"), [*"abc"])


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_axes_in_any_order(order):
    axes = ",".join(("trial", "time", "node")[i] for i in order)
    np.testing.assert_array_equal(as_trials(TRIALS.transpose(order), axes), TRIALS)


@pytest.mark.parametrize("axes", [None, "time,node", "time,time,node", "a,b,time"])
def test_bad_axes(axes):
    with pytest.raises(ValueError, match="axes"):
        as_trials(TRIALS, axes)


def test_arrays():
    np.save("a.npy", VALUES.astype(">f8"))
    np.savez("a.npz", x=VALUES, rate=100)
    savemat("a.mat", {"run": {"x": VALUES, "rate": 100, "who": "rat"}})
    for name in ("a.npy", "a.npz", "a.mat"):
        np.testing.assert_array_equal(read_series(name), VALUES)


def test_vectors_of_one_length_are_columns():
    savemat("a.mat", {"t": np.arange(30) / 10, "x": VALUES[:, 0], "y": VALUES[:, 1]})
    frame = read_series("a.mat")
    assert (frame.index.name, list(frame)) == ("t", ["x", "y"])


def test_a_cell_array_holds_trials():
    cells = np.empty(2, dtype=object)
    cells[:] = [VALUES.T, VALUES[:20].T]
    savemat("a.mat", {"data": {"trial": cells}})
    assert [t.shape for t in read_series("a.mat", axes="node,time")] == [(30, 3), (20, 3)]


def save_matlab_7_3(path, variables):
    h5py = pytest.importorskip("h5py")
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in variables.items():
            file.create_dataset(name, data=array.T).attrs["MATLAB_class"] = np.bytes_("double")
    with open(path, "r+b") as file:  # noqa: PTH123
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize("save", [savemat, save_matlab_7_3])
@pytest.mark.parametrize(
    ("stored", "axes", "expected"),
    [
        (VALUES, None, VALUES),
        (TRIALS[:1], None, VALUES),
        (TRIALS[:1], "trial,time,node", TRIALS[:1]),
        (TRIALS[:1].T, "node,time,trial", TRIALS[:1]),
        (VALUES.T, "node,time,trial", TRIALS[:1]),  # as MATLAB itself saves one trial
        (TRIALS[..., :1].T, "node,time,trial", TRIALS[..., :1]),
        (VALUES.T[:1], "node,time", VALUES[:, :1]),
        (VALUES.T[:1], "time", VALUES[:, :1]),
    ],
)
def test_matlab_arrays_with_an_axis_of_length_one(save, stored, axes, expected):
    save("a.mat", {"x": stored})
    np.testing.assert_array_equal(read_series("a.mat", axes=axes), expected, strict=True)


def test_series_stored_sideways():
    np.save("a.npy", VALUES.T)
    with pytest.raises(ValueError, match="--axes node,time"):
        read_series("a.npy")
    np.savetxt("a.txt", VALUES.T)
    for name in ("a.npy", "a.txt"):
        np.testing.assert_allclose(read_series(name, axes="node,time"), VALUES)


def test_pickles_are_never_loaded():
    np.save("a.npy", np.array([{"x": 1}, None]))
    with pytest.raises(ValueError, match="pickled"):
        read_series("a.npy")


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat", "xlsx", "parquet", "pkl"])
def test_damaged_and_absent_files(tmp_path, suffix):
    (tmp_path / f"bad.{suffix}").write_bytes(b"not what it claims" * 20)
    for stem in ("bad", "absent"):
        with pytest.raises(ValueError, match=rf"^{stem}\.{suffix}: "):
            read_series(f"{stem}.{suffix}")


def test_workbooks_and_parquet():
    gappy = TABLE.drop(TABLE.index[4])
    gappy.to_parquet("a.parquet")
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="notes", index=False)
        gappy.to_excel(book, sheet_name="flow", startrow=2, startcol=1)
    for name in ("a.parquet", "a.xlsx"):
        frame = read_series(name)
        assert (list(frame), frame.index.tolist()) == ([*"abc"], TABLE.index.tolist())
        np.testing.assert_allclose(frame, gappy.reindex(TABLE.index))


def test_a_message_gives_the_row_of_the_sheet():
    table = TABLE.astype(object)
    table.iloc[6, 1] = "oops"
    table.to_excel("a.xlsx", startrow=2, startcol=1)
    with pytest.raises(ValueError, match=r"sheet 'Sheet1', row 10, column 'b'.*'oops'"):
        read_series("a.xlsx")


def test_two_sheets_of_data_need_a_choice():
    with pd.ExcelWriter("a.xlsx") as book:
        TABLE.to_excel(book, sheet_name="one")
        TABLE[["b"]].to_excel(book, sheet_name="two")
    with pytest.raises(ValueError, match=r"'one', 'two'.*--sheet"):
        read_series("a.xlsx")
    assert list(read_series("a.xlsx", sheet="two")) == ["b"]


def test_a_missing_extra_is_named(monkeypatch):
    TABLE.to_excel("a.xlsx")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ValueError, match=r'pip install "\.\[excel\]"'):
        read_series("a.xlsx")


def test_join_lines_files_up_on_time():
    TABLE.iloc[:20].to_csv("up.csv")
    TABLE.iloc[:4:-1].to_csv("down.csv")
    frame = read_series(["up.csv", "down.csv"], join=True, columns="a")
    assert frame.count().to_dict() == {"up": 20, "down": 25}
    assert frame.dropna()["up"].equals(frame.dropna()["down"])
    assert list(read_series(["up.csv", "down.csv"], join=True))[2:4] == ["up.c", "down.a"]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (TABLE.iloc[::2], "--every"),
        (TABLE.shift(100, freq="D"), "no time in common"),
        (TABLE.tz_localize("UTC"), "time zone"),
        (TABLE.reset_index(drop=True), "numbers for times"),
    ],
)
def test_files_that_do_not_line_up(other, message):
    TABLE.to_csv("a.csv")
    other.to_csv("b.csv")
    with pytest.raises(ValueError, match=message):
        read_series(["a.csv", "b.csv"], join=True)


def test_remarks_do_not_keep_files_from_joining():
    TABLE.assign(log=["iced"] + [None] * 29).to_csv("a.csv")
    TABLE.assign(log=[None] * 29 + ["thaw"]).to_csv("b.csv")
    frame = read_series(["a.csv", "b.csv"], join=True)
    assert on_time_axis(frame).shape == (30, 8)


def test_files_as_trials():
    TABLE.to_csv("1.csv")
    TABLE[[*"cab"]].to_csv("2.csv")
    TABLE[[*"ab"]].to_csv("3.csv")
    first, second = read_series(["1.csv", "2.csv"], trials=True)
    assert first.equals(second)
    with pytest.raises(ValueError, match="same columns"):
        read_series(["1.csv", "3.csv"], trials=True)
    with pytest.raises(ValueError, match=r"--join.*--trials"):
        read_series(["1.csv", "2.csv"])


def test_the_command_line_offers_every_option(capsys):
    parser = argparse.ArgumentParser()
    reading.add_arguments(parser)
    for keyword in list(inspect.signature(read_series).parameters)[1:]:
        assert "--" + keyword.replace("_", "-") in parser.format_help()
    TABLE.to_csv("a.txt", sep="\t")
    frame = reading.read(parser.parse_args(["a.txt", "--separator", "tab", "--columns", "c", "a"]))
    np.testing.assert_allclose(frame, VALUES[:, [2, 0]])
    assert "'day' is the time axis" in capsys.readouterr().err
    assert "day" in reading.read(parser.parse_args(["a.txt", "--no-time"]))
