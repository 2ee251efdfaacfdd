"""Tables as loggers, agencies and spreadsheets save them give the clean table's result."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jidt_gds import read_series
from jidt_gds.series import as_network

pytestmark = pytest.mark.filterwarnings("error")

VALUES = np.random.default_rng(0).normal(size=(40, 2)).round(2)
TABLE = pd.DataFrame(VALUES, pd.date_range("2021", periods=40, freq="h", name="time"), ["x", "y"])
HEAD, BODY = TABLE.to_csv().split("\n", 1)
TOA5 = (
    '"TOA5","Meadow","CR300","1","Std.1","CPU:a.CR300","1","Hourly"\n'
    '"time","x","y"\n"TS","furlongs","arb"\n"","Avg","Smp"\n'
)
ACROSS = pd.DataFrame(VALUES.T, pd.Index(["x", "y"], name="Country"), range(1980, 2020))


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        return read_series(tmp_path / "a.csv", **options)

    return read


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    ("text", "note"),
    [
        (TOA5 + BODY, "line 4, which holds units"),
        (f"{HEAD}\n,m/s,°C\n{BODY}", "line 2, which holds units"),
        (f"A title\n\n{HEAD}\nyyyy-mm-dd hh:mm,mm,hPa\n{BODY}", "line 4, which holds units"),
        (f"{HEAD}\n[UTC],[a],(b)\n,Avg,Avg\n{BODY}", "line 3, which holds units"),
        (f"{HEAD}\nlocal,NTU,mm\n{BODY}", "line 2, which holds units"),
        (f"{HEAD},Events\n{BODY}", "'Events' is empty"),
        (f"{HEAD},Events\n" + BODY.replace("\n", ",\n"), "'Events' is empty"),
        (f"{HEAD},Events\n" + BODY.replace("\n", ",blink\n", 1), "'Events' holds remarks"),
        (f"{HEAD},Events\n,m,m\n{BODY}", "'Events' is empty"),
        (f"{HEAD}\n{BODY}Total,1.5,2.5\n", "the closing row 'Total'"),
        (f'{HEAD}\n{BODY},,\n"TOTAL:",1.5,2.5\nMean,0.1,0.2\n,,\n', "the closing row 'TOTAL'"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_is_skipped_gets_a_note(read, text, note, separator):
    text = text.replace(",", separator)
    frame = read(text.replace(".", ",") if separator == ";" else text)
    assert frame.index.tolist() == TABLE.index.tolist()
    recording = as_network(frame, discrete=False)
    assert (recording.names, recording.values.tolist()) == (["x", "y"], VALUES.tolist())
    assert note in " ".join(recording.notes)


def test_a_node_called_total_stays(read):
    text = TABLE.set_axis(["part", "total"], axis=1).reset_index().melt("time")
    text = text[["variable", "time", "value"]].to_csv(index=False)
    np.testing.assert_array_equal(read(text, names="variable"), VALUES)


@pytest.mark.parametrize("row", [0, 5, 39])
@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!"])
def test_a_spreadsheets_errors_are_gaps(read, row, error):
    table = TABLE.copy()
    table.iloc[row, 0] = np.nan
    frame = read(table.to_csv(index=False, na_rep=error))
    np.testing.assert_array_equal(frame, table)
    assert error in as_network(frame, discrete=False).notes[0]


@given(
    seed=st.integers(0, 999),
    marks=st.sampled_from([",.", ".,", " ,", "\u202f,", "'.", "’."]),
    separator=st.sampled_from(",;\t"),
    digits=st.sampled_from([0, 1, 2, 3]),
)
def test_thousands_marks_that_read_one_way(tmp_path_factory, seed, marks, separator, digits):
    values = (np.random.default_rng(seed).uniform(-1, 1, (30, 2)) * [2e3, 5e6]).round(digits)
    table = pd.DataFrame({"time": np.arange(990, 1020), "x": values[:, 0], "y": values[:, 1]})
    text = table.map(lambda v: f"{v:,.{digits}f}".translate(str.maketrans(",.", marks)))
    text.to_csv(path := tmp_path_factory.mktemp("marks") / "a.csv", sep=separator, index=False)
    np.testing.assert_allclose(read_series(path).reset_index(), table, rtol=1e-12)


@pytest.mark.parametrize("mark", ".,")
def test_a_mark_that_reads_two_ways_is_asked_about(read, mark):
    text = "x;y\n" + "987;1\n954;5\n" * 400 + f"1{mark}012;2\n1{mark}105;3\n" * 50
    with pytest.raises(ValueError, match=r"--decimal.*--thousands"):
        read(text)
    assert read(text, thousands=mark)["x"].iloc[-1] == 1105
    assert read(text, decimal=mark)["x"].iloc[-1] == 1.105


def test_marks_that_part_no_thousands_are_refused(read):
    with pytest.raises(ValueError, match=r"line 3, .*'1,2,3'"):
        read('x,y\n1.5,2.5\n"1,2,3",3.5\n2.5,1.5\n')


@pytest.mark.parametrize(
    "text",
    [
        ACROSS.to_csv(),
        ACROSS.to_csv(sep=";", decimal=","),
        ACROSS.to_csv(sep=" "),
        ACROSS.rename_axis(None).to_csv(),
        ACROSS.iloc[:, ::-1].to_csv(),
        ACROSS.add_prefix("X").to_csv(),
        ACROSS.reset_index().to_csv(),
        ACROSS.rename(columns=lambda year: f"{year} [YR{year}]").to_csv(),
        ACROSS.rename(columns=lambda year: f"1/15/{year}").to_csv(),
        ACROSS.rename(columns=lambda year: f"{year // 4 + 1500}Q{year % 4 + 1}").to_csv(),
        ACROSS.assign(Total=[1.5, 2.5]).to_csv() + "Total" + ",1" * 41,
        "Source,An agency\n\nUpdated,2020-01-01\nA\nB\n" + ACROSS.to_csv(lineterminator=",\n"),
        ACROSS.reindex([*"xzy"]).to_csv(na_rep="..") + "Data from an agency" + "," * 40,
        ACROSS.assign(code=["X", "Y"], what="growth")
        .set_index(["what", ACROSS.index, "code"])
        .to_csv(),
    ],
    ids=range(14),
)
def test_years_across_the_columns(read, text):
    frame = read(text)
    assert frame.to_dict("list") == TABLE.to_dict("list")
    assert frame.index.is_monotonic_increasing


def test_years_across_with_options(read):
    assert read(ACROSS.to_csv(), axes="node,time").index.tolist() == list(ACROSS)
    assert list(read(ACROSS.to_csv(), columns="y")) == ["y"]
    assert read_series(ACROSS).equals(read(ACROSS.to_csv()))
    both = pd.concat({"A": ACROSS, "B": -ACROSS}, names=["country", "indicator"]).to_csv()
    with pytest.raises(ValueError, match=r"--by country.*--names indicator"):
        read(both)
    np.testing.assert_array_equal(read(both, by="country", names="indicator"), [VALUES, -VALUES])


def test_sensors_numbered_like_years_stay_columns(read):
    table = pd.DataFrame(np.tile(VALUES, 5), TABLE.index.rename("when"), range(2001, 2011))
    np.testing.assert_array_equal(read(table.to_csv()), table)
