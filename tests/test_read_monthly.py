"""A table of years by months is one monthly series."""

import calendar

import numpy as np
import pandas as pd
import pytest

from jidt_gds import read_series
from jidt_gds.series import as_network

pytestmark = pytest.mark.filterwarnings("error")

VALUES = np.random.default_rng(0).normal(size=(6, 12)).round(2)
TABLE = pd.DataFrame(VALUES, pd.Index(range(1998, 2004), name="Year"), calendar.month_abbr[1:])
MONTHS = pd.date_range("1998-01-01", periods=72, freq="MS")
ROWS = TABLE.to_csv(sep=" ", header=False)
NAMES = " ".join(TABLE.columns) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "index.txt").write_text(text)
        return read_series(tmp_path / "index.txt", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_csv(),
        TABLE.to_csv(sep=";", decimal=","),
        TABLE.rename(index=float).to_csv(),
        TABLE[::-1].to_csv(),
        TABLE.set_axis(calendar.month_name[1:], axis=1).to_csv(sep="\t"),
        TABLE.assign(Annual=1.5).to_csv(),
        "An index, monthly\n\n" + TABLE.to_csv() + "Source: a station\n",
        "# An index\n# year " + NAMES + ROWS,
        NAMES.upper() + ROWS,
        "Year " + NAMES + ROWS.replace("\n2001", f"\n\nYear {NAMES}2001"),
        " 1998 2003\n" + ROWS,
        " 1998 2003\n" + ROWS + " -99.99\n" + "An index, from a station, smoothed\n" * 12,
        "# wind, monthly means\n" + ROWS,
        TABLE.to_csv(sep=";", decimal=",", header=False),
        TABLE.set_axis(range(1, 13), axis=1).to_csv(),
    ],
    ids=range(15),
)
def test_layouts(read, text):
    frame = read(text)
    assert frame.index.tolist() == MONTHS.tolist()
    assert frame.to_dict("list") == {"value": VALUES.ravel().tolist()}


def test_the_code_below_the_years_is_a_gap(read):
    table = TABLE.copy()
    table.iloc[2, 3] = table.iloc[5, 9:] = -99.9
    frame = read("1998 2003\n" + table.to_csv(sep=" ", header=False) + "-99.90\nAn index\n")
    assert np.flatnonzero(frame["value"].isna()).tolist() == [27, 69, 70, 71]


@pytest.mark.parametrize("head", ["", NAMES])
@pytest.mark.parametrize("code", [-999.9, -99.99, 9999])
def test_a_code_far_from_all_values_is_a_gap(read, head, code):
    table = TABLE.copy()
    table.iloc[5, 9:] = code
    assert read(head + table.to_csv(sep=" ", header=False))["value"].count() == 69
    near = (TABLE + code).mask(table == code, code).round(2)
    assert read(head + near.to_csv(sep=" ", header=False))["value"].count() == 72


def test_only_the_last_year_may_stop_early(read):
    assert read(NAMES + ROWS + "2004 0.5 0.25\n")["value"].tolist()[-3:] == [
        VALUES[5, 11],
        0.5,
        0.25,
    ]
    for head in (NAMES, "1998 2003\n"):
        with pytest.raises(ValueError, match="line 5 is not a year and its twelve months"):
            read(head + ROWS.replace(f"2001 {VALUES[3, 0]}", "2001"))


def test_a_word_among_the_months_is_found_by_its_line(read):
    text = NAMES + ROWS.replace(f"2001 {VALUES[3, 0]}", "2001 ***")
    with pytest.raises(ValueError, match=r"line 5.*'\*\*\*'"):
        read(text)
    assert read(text, missing="***")["value"].count() == 71


def test_a_year_that_starts_in_october_is_not_guessed_at(read):
    with pytest.raises(ValueError, match="line 1 does not name the months from January"):
        read(TABLE.iloc[:, np.roll(range(12), 3)].to_csv())


def test_other_columns_are_named_as_left_out(read):
    frame = read(TABLE.assign(Annual=1.5).to_csv()).assign(other=VALUES.T.ravel())
    assert [note.split()[1] for note in as_network(frame, discrete=False).notes] == ["'Annual'"]


def test_months_can_be_kept_as_columns(read):
    np.testing.assert_array_equal(read(TABLE.to_csv(), columns=["Jan", "Jul"]), VALUES[:, [0, 6]])
    assert read(TABLE.to_csv(), time="Year").shape == (6, 12)
    assert read(ROWS, time=0).shape == (6, 12)
