"""Text files give the clean file's result, or a message that says what to do."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jidt_gds import read_series

pytestmark = pytest.mark.filterwarnings("error")

BODY = "1.5,-2.25\n0.5,3.75\n2.5,0.125\n-1.5,4.5\n"
CLEAN = "x,y\n" + BODY
VALUES = [[1.5, -2.25], [0.5, 3.75], [2.5, 0.125], [-1.5, 4.5]]


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **options):
        path = tmp_path / "data.csv"
        path.write_bytes(text.encode(saved_as))
        return read_series(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "  ").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("-", "−"),
        CLEAN.replace("\n0.5", "\n  \n% pause\n0.5"),
        CLEAN + ",\n,\n",
        "My recording\nRate:,100\n\n" + CLEAN,
        "My recording,\n" + CLEAN,
        'An "unclosed title\n' + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# made by hand\n# x y\n" + BODY.replace(",", " "),
        "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    ],
)
def test_gives_the_clean_result(read, text):
    pd.testing.assert_frame_equal(read(text), pd.DataFrame(VALUES, columns=["x", "y"]))


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_names_in_any_script(read, saved_as):
    mark = "\ufeff" if "16" in saved_as else ""
    assert list(read(mark + "流量,Température\n" + BODY, saved_as)) == ["流量", "Température"]


def test_other_encodings_are_named_not_guessed(read):
    with pytest.raises(ValueError, match=r"data\.csv: line 1 .*--encoding"):
        read("é,y\n" + BODY, "cp1252")
    assert list(read("é,y\n" + BODY, "cp1252", encoding="latin-1")) == ["é", "y"]


@pytest.mark.parametrize("title", ["", "Two series\n", "# the data\n"])
def test_columns_without_names_are_numbered(read, title):
    assert read(title + BODY).to_dict("list") == pd.DataFrame(VALUES).to_dict("list")
    assert list(read(title + BODY, columns=["1", 0])) == [1, 0]


@pytest.mark.parametrize("index", [True, False])
def test_what_pandas_writes_for_an_array(read, index):
    np.testing.assert_array_equal(read(pd.DataFrame(VALUES).to_csv(index=index)), VALUES)


def test_what_r_writes(read):
    text = '"x" "y"\n' + "".join(f'"{i + 1}" {x} {y}\n' for i, (x, y) in enumerate(VALUES))
    assert read(text).to_dict("list") == read(CLEAN).to_dict("list")


def test_missing_values_stay_missing(read):
    frame = read("x,y\nNA,1.5\n,\n2.5,-999\n3.5,ERR\n4.5,1\n", missing=[-999, "ERR"])
    assert frame.isna().to_numpy().tolist() == [[1, 0], [1, 1], [0, 1], [0, 1], [0, 0]]


def test_categories_stay_text(read):
    assert read("sky,wind\nwet,None\ndry,high\nwet ,None\n").to_dict("list") == {
        "sky": ["wet", "dry", "wet"],
        "wind": ["None", "high", "None"],
    }
    assert read("stage,x\nW,1.5\n1,2.5\n2,0.5\n", categories="stage")["stage"].tolist() == [*"W12"]


@pytest.mark.parametrize(
    ("text", "message", "remedy"),
    [
        (CLEAN + "\n# note\n2.5,oops\n", "line 8, column 'y'.*'oops'", {"missing": "oops"}),
        ("oops,1.5\n" + BODY, "line 1, column 0.*'oops'", {"missing": "oops"}),
        ("a b\nerr 1\n4 2\n2 1\n7 1\n", "line 2, column 'a'", {"missing": "err"}),
        ("a b\n[m] old\n4 2\n2 1\n7 1\n", "lines 1 and 2", {"header": 1}),
        (CLEAN + "inf,2\n", "line 6, column 'x' is infinite", {"missing": "inf"}),
        ('x,y\n"1,234",1\n"5,678",2\n', "--thousands", {"thousands": ","}),
        ("x,y\nleft,right\n" + BODY, "lines 1 and 2 .*--header 1", {"header": 1}),
        ("401,402\n" + BODY, "line 1 may hold names", {"header": 1}),
        ("flow\n1,5\n2,25\n0,5\n", "decimal comma", {"separator": ";"}),
        ("4\n" + BODY, "line 1 has 1 values", {"skip_rows": 1}),
        ("s,x\nwet,1\nWet,5\nwet,2\n", "line 3.*also spelt", {"categories": "s"}),
        ("date,x\n01/02/2024,1\n01/03/2024,5\n", "--day-first", {"day_first": True}),
        ("time,x\n0.3,1\n0.9,5\n0.3,2\n", "line 2 and line 4", {"time": None}),
    ],
)
def test_a_message_names_the_option_that_settles_it(read, text, message, remedy):
    with pytest.raises(ValueError, match=rf"data\.csv: .*({message})"):
        read(text)
    assert len(read(text, **remedy)) >= 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no data"),
        ("x,y\n", "no rows"),
        ("x,x\n" + BODY, "several columns are named 'x'"),
        ("w,x,y,z\n" + BODY, "line 1 has 4 names"),
        (CLEAN + BODY * 200 + "1.5\n" + BODY, "line 806 has 1 values"),
        (CLEAN + BODY * 200 + "1,2,3\n", "line 806 has 3 values"),
        ("x,y\n" + "1.5,<LOD\n" * 9 + BODY, "line 2, column 'y'.*'<LOD'"),
        (CLEAN + CLEAN, "line 6, column 'x'"),
        ("date,x\n2024-01-01,1\n2024-01-02,5\nLater,6\n", "line 4.*'Later'"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_files_are_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_name_may_repeat_unless_it_is_chosen_or_a_clock(read):
    body = BODY.replace("\n", ",0,0\n")
    assert read("x,y,spare,spare\n" + body, columns=["x", "y"]).equals(read(CLEAN))
    for header, chosen in (("x,y,spare,spare", "spare"), ("x,y,time,time", "x")):
        with pytest.raises(ValueError, match="several columns are named"):
            read(f"{header}\n{body}", columns=chosen)


@pytest.mark.parametrize("between", ["#\n", "# \n#\n", "# -----\n", "\n"])
def test_names_in_a_comment_above_bare_lines(read, between):
    assert read(f"# A station\n# x,y\n{between}{BODY}").equals(read(CLEAN))


def test_a_stray_word_in_an_unused_column_does_no_harm(read):
    assert read(CLEAN + "2.5,oops\n", columns="x").shape == (5, 1)


@given(
    seed=st.integers(0, 1000),
    width=st.integers(2, 5),
    style=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", ".")]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    header=st.booleans(),
)
def test_round_trip(tmp_path_factory, seed, width, style, line_end, header):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(25, width)) * 10.0 ** rng.integers(-8, 8, width)
    values[rng.random(values.shape) < 0.1] = np.nan
    path = tmp_path_factory.mktemp("text") / "data.txt"
    pd.DataFrame(values, columns=[*"abcde"][:width]).to_csv(
        path,
        sep=style[0],
        decimal=style[1],
        lineterminator=line_end,
        header=header,
        index=False,
        na_rep="NaN",
    )
    np.testing.assert_allclose(read_series(path), values, rtol=1e-11)


@pytest.mark.parametrize("between", ["", "\n", "# pause\n"])
def test_the_middle_of_a_long_file_is_read_like_its_ends(read, between):
    half = BODY * 6000
    np.testing.assert_array_equal(read("x,y\n" + half + between + half), VALUES * 12_000)
    for flaw in ("1.5\n", "1.5,oops\n"):
        with pytest.raises(ValueError, match=f"line {24_002 + bool(between)}"):
            read("x,y\n" + half + between + flaw + half)


def test_compressed_text(tmp_path):
    path, packed = tmp_path / "data.csv.gz", gzip.compress(CLEAN.encode())
    path.write_bytes(packed)
    assert read_series(path).equals(pd.DataFrame(VALUES, columns=["x", "y"]))
    path.write_bytes(packed[:-12])
    with pytest.raises(ValueError, match=r"data\.csv\.gz: it is damaged"):
        read_series(path)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("heart rate   chest volume", ["heart rate", "chest volume"]),
        ("heart rate\tbreath", ["heart rate", "breath"]),
        ("x (m) y [kg]", ["x (m)", "y [kg]"]),
        ("A night in bed", [0, 1]),
        ("Patient name:  unknown", [0, 1]),
    ],
)
def test_names_with_spaces_above_spaced_data(read, header, names):
    assert read(header + "\n" + BODY.replace(",", " ")).equals(pd.DataFrame(VALUES, columns=names))
