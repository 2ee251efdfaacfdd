"""A long table gives its trials and nodes, or a message with the options that do."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jidt_gds
from jidt_gds import read_series
from jidt_gds.cli import main
from jidt_gds.series import as_network

pytestmark = pytest.mark.filterwarnings("error", "ignore:Column 'year'")

QUICK = {"engine": "numpy", "estimator": "gaussian"}
VALUES = np.random.default_rng(0).normal(size=(12, 20, 2)).round(3)
VALUES[:, 1:, 1] += VALUES[:, :-1, 0]
VALUES = VALUES.round(3)


def long(**levels):
    index = pd.MultiIndex.from_product(levels.values(), names=levels)
    return pd.DataFrame(VALUES.reshape(-1, 2), index, ["x", "y"]).reset_index()


PANEL = long(country=[*"ABCDEFGHIJKL"], year=range(1991, 2011))
DIARY = long(person=[1, 2, 10], dayno=range(1, 5), beep=range(1, 21))
MELTED = PANEL.melt(["country", "year"])
FORMS = {
    "panel": PANEL,
    "diary": DIARY,
    "melted": MELTED,
    "numbered": long(firm=range(101, 113), wave=range(20)),
    "dated": long(site=[*"abcdefghijkl"], when=pd.date_range("2020", periods=20, freq="MS")),
    "seconds": long(trial=range(12), t=np.arange(20) / 10),
    "keys last": PANEL[["x", "y", "year", "country"]],
    "stata": long(id=np.arange(12.0), period=np.arange(20.0)),
    "days by date": long(who=[*"abc"], date=pd.date_range("2020", periods=4), beep=range(20)),
    "with a code": PANEL.assign(code=PANEL["country"] * 3, area=np.repeat(np.arange(12) ** 2, 20)),
    "year and quarter": long(site=range(12), year=range(2000, 2005), quarter=range(1, 5)),
    "year and month": long(site=range(12), m=range(20))
    .eval("year = 2000 + m // 12\nmonth = 1 + m % 12")
    .drop(columns="m"),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def advice(message):
    """The options by= and names= that a message gives, as keywords."""
    flags = (shlex.split(each) for each in re.findall(r"\(--((?:by|names) [^)]+)\)", message))
    return {flag: values if flag == "by" else values[0] for flag, *values in flags}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("saved", ["as it is", "shuffled", "with row numbers"])
def test_the_message_gives_the_options_that_read_it(form, saved):
    table = FORMS[form].sample(frac=1, random_state=0) if saved == "shuffled" else FORMS[form]
    table.to_csv("a.csv", index=saved == "with row numbers")
    with pytest.raises(ValueError, match="the table is long") as caught:
        read_series("a.csv")
    for source in ("a.csv", table):
        np.testing.assert_array_equal(read_series(source, **advice(str(caught.value))), VALUES)
    with pytest.raises(ValueError, match="the table is long"):
        jidt_gds.learn_structure(table.reset_index(drop=True))


@pytest.mark.parametrize(
    ("table", "options", "wanted"),
    [
        (DIARY, {"by": "person"}, {"by": ["person", "dayno"]}),
        (DIARY, {"columns": ["x", "y"]}, {"by": ["person", "dayno"]}),
        (DIARY, {"time": "beep"}, {"by": ["person", "dayno"]}),
        (DIARY, {"by": "person", "time": "beep"}, {"by": ["person", "dayno"]}),
        (DIARY.assign(time=np.arange(240) ** 1.5), {}, {"by": ["person", "dayno"]}),
        (PANEL, {"every": 2}, {"by": ["country"]}),
        (PANEL.drop(columns="year"), {}, {"by": ["country"]}),
        (MELTED, {"by": "country"}, {"by": ["country"], "names": "variable"}),
        (MELTED, {"names": "variable"}, {"by": ["country"], "names": "variable"}),
    ],
)
def test_too_few_options_do_not_mix_trials(table, options, wanted):
    with pytest.raises(ValueError, match="the table is long") as caught:
        read_series(table, **options)
    assert advice(str(caught.value)) == wanted


@given(seed=st.integers(0, 999), lost=st.floats(0, 0.5), melt=st.booleans())
def test_any_order_with_rows_missing(seed, lost, melt):
    table = (MELTED if melt else PANEL).sample(frac=1 - lost, random_state=seed)
    trials = read_series(table, by="country", names="variable" if melt else None)
    wide = table.pivot_table("value", ["country", "year"], "variable") if melt else None
    wide = wide if melt else table.set_index(["country", "year"])
    assert [trial.attrs["labels"]["country"] for trial in trials] == [*"ABCDEFGHIJKL"]
    for trial in trials:
        own = wide.loc[trial.attrs["labels"]["country"]]
        years = range(own.index.min(), own.index.max() + 1)
        assert trial.index.tolist() == list(years)
        np.testing.assert_array_equal(trial, own.reindex(years))


@given(
    seed=st.integers(0, 999), levels=st.integers(2, 9), shape=st.sampled_from([(30, 9), (400, 4)])
)
def test_symbols_are_not_taken_for_a_long_table(seed, levels, shape):
    table = pd.DataFrame(np.random.default_rng(seed).integers(levels, size=shape)).add_prefix("c")
    assert read_series(table).shape == shape


def test_one_recording_with_a_calendar_is_not_long():
    table = long(day=range(12), hour=range(20)).rename_axis("t").reset_index()
    assert len(read_series(table)) == len(read_series(DIARY, time=None)) == 240


def test_a_short_trial_takes_the_step_of_the_others():
    table = DIARY[(DIARY["person"] > 1) | DIARY["beep"].isin([1, 3, 7])]
    assert read_series(table, by=["person", "dayno"])[0]["x"].notna().tolist() == [
        1,
        0,
        1,
        0,
        0,
        0,
        1,
    ]


def test_trials_may_keep_their_own_clocks():
    start = pd.Timestamp("2024") + pd.to_timedelta(np.repeat(np.arange(12) * 5, 20), "min")
    table = PANEL.assign(year=start + pd.to_timedelta(PANEL["year"], "h")).drop(index=3)
    expected = VALUES.copy()
    expected[0, 3] = np.nan
    np.testing.assert_array_equal(read_series(table, by="country"), expected)


def test_without_a_clock_the_rows_are_in_order():
    table = PANEL.sort_values("year", kind="stable").drop(columns="year")
    np.testing.assert_array_equal(read_series(table.reset_index(drop=True), by="country"), VALUES)


@pytest.mark.parametrize("index", [["country", "year"], "country", "year"])
def test_keys_in_the_index(index):
    np.testing.assert_array_equal(read_series(PANEL.set_index(index), by="country"), VALUES)


def test_names_with_several_values_and_a_choice_of_nodes():
    frame = read_series(PANEL.assign(note=[*"ab"] * 120), names="country", columns=["C", "A"])
    assert list(frame) == ["C.x", "C.y", "A.x", "A.y"]
    np.testing.assert_array_equal(frame, np.hstack(VALUES[[2, 0]]))
    assert read_series(PANEL, names="country", columns="y").equals(
        PANEL.pivot(index="year", columns="country", values="y")
    )


def test_labels_stay_text():
    names = ["NA", "01", "1", "1.10", "1.1", "null", *"abcdef"]
    long(code=names, year=range(20)).to_csv("a.csv", index=False)
    assert list(read_series("a.csv", names="code", columns="x")) == sorted(names)


def test_a_trial_of_one_row_is_left_out_with_a_note():
    trials = read_series(PANEL[19:], by="country")
    assert len(trials) == 11
    assert "1 trial(s) of one row" in " ".join(as_network(trials, discrete=False).notes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text + "A,1995,1,2\n", "repeats 1995, at line 6 and line 242"),
        (lambda text: text.replace("A,1995", ",1995"), "line 6, column 'country' is empty"),
        (lambda text: text.replace("A,1995", "a,1995"), "line 6, .*also spelt 'A'"),
        (lambda text: text.replace("A,1995", "A,"), "line 6, .*the time is missing"),
        (lambda text: text.replace("country", "county"), "did you mean 'county'"),
    ],
)
def test_flaws_are_found_by_their_line(tmp_path, change, message):
    (tmp_path / "a.csv").write_text(change(PANEL.to_csv(index=False)))
    with pytest.raises(ValueError, match=message):
        read_series("a.csv", by="country")


@pytest.mark.parametrize(
    "answer",
    [
        lambda data, **o: jidt_gds.learn_structure(data, **o).edges["transfer_entropy"],
        lambda data, **o: jidt_gds.optimal_causation_entropy(data, **o).edges["transfer_entropy"],
        lambda data, **o: jidt_gds.learn_over_time(data, window=10, **o)["transfer_entropy"],
        lambda data, **o: jidt_gds.score_graph(data, [("x", "y")], **o),
        lambda data, **o: jidt_gds.stochastic_interaction(data, **o),
    ],
)
def test_network_functions_split_the_table_and_its_mask(answer):
    table = PANEL.sample(frac=1, random_state=0)
    trials = [pd.DataFrame(each, columns=["x", "y"]) for each in VALUES]
    expected = answer(trials, mask=list(VALUES[..., 0] < 1), **QUICK)
    assert np.sum(expected) > 0.1
    np.testing.assert_allclose(answer(table, by="country", mask=table["x"] < 1, **QUICK), expected)


def test_groups_and_conditions_name_a_column(capsys):
    regions, arms = np.arange(12) // 2, ["rest", "task"] * 6
    table = PANEL.assign(region=np.repeat(regions, 20), arm=np.repeat(arms, 20))
    named = jidt_gds.compare_conditions(table, "arm", by="country", groups="region", **QUICK)
    listed = jidt_gds.compare_conditions(list(VALUES), arms, groups=regions, **QUICK)
    np.testing.assert_allclose(named["difference"], listed["difference"])
    with pytest.raises(ValueError, match="one value in each trial, from 'country', 'region'"):
        jidt_gds.learn_structure(table, by="country", groups="x")
    table.to_csv("a.csv", index=False)
    options = "a.csv --by country --groups region --engine numpy --estimator gaussian"
    assert main(f"compare-conditions {options} --conditions arm".split()) == 0
    assert "task less rest" in capsys.readouterr().out
    assert main(f"learn {options} --mask arm task".split()) == 0
    assert re.search(r"x -> y.*chose the 120 samples", capsys.readouterr().out, re.DOTALL)
