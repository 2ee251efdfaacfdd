"""Events are counted on a grid, and irregular samples are put on one without filling it."""

import re
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from jidt_gds import read_series

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
TICKS = {name: np.sort(RNG.integers(0, 20_000, n)) for name, n in (("a", 200), ("b", 150))}
LISTS = {name: ticks / 10_000 for name, ticks in TICKS.items()}
TABLE = pd.concat([pd.DataFrame({"time": t, "unit": name}) for name, t in LISTS.items()])
COUNTS = pd.DataFrame({name: np.bincount(t // 10, minlength=2000) for name, t in TICKS.items()})
COUNTS = COUNTS.loc[COUNTS.any(axis=1).idxmax() : COUNTS.any(axis=1)[::-1].idxmax()]
START = pd.Timestamp("2024-03-04 09:00")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(form):
    """The arguments that read the events, once they are saved in some form."""
    cells = np.empty(2, object)
    cells[:] = list(LISTS.values())
    if form == "files":
        for name, times in LISTS.items():
            np.savetxt(f"{name}.txt", times, "%.4f", header="spike times in seconds")
        return {"path": ["a.txt", "b.txt"], "join": True}
    name, write, options = {
        "table": (
            "e.csv",
            lambda p: TABLE.sample(frac=1).to_csv(p, index=False),
            {"names": "unit"},
        ),
        "row numbers": ("e.csv", TABLE.assign(size=1.5).to_csv, {"names": "unit"}),
        "no header": (
            "e.gdf.txt",
            lambda p: TABLE.to_csv(p, header=False, index=False),
            {"names": 1},
        ),
        "columns": (
            "e.csv",
            lambda p: TABLE.pivot(columns="unit", values="time").to_csv(p, index=False),
            {},
        ),
        "vectors": ("e.npz", lambda p: np.savez(p, **LISTS), {}),
        "cells": ("e.mat", lambda p: savemat(p, {"spikes": cells}), {}),
    }[form]
    write(name)
    return {"path": name, **options}


@pytest.mark.parametrize("every", [0.001, "1ms"])
@pytest.mark.parametrize(
    "form", ["files", "table", "row numbers", "no header", "columns", "vectors", "cells"]
)
def test_events_in_any_form_give_their_counts(form, every):
    frame = read_series(**saved(form), events=True, every=every)
    np.testing.assert_array_equal(frame, COUNTS)
    np.testing.assert_allclose(frame.index, COUNTS.index / 1000)


@pytest.mark.parametrize("every", ["1s", timedelta(seconds=1), np.timedelta64(1, "s")])
def test_dated_events_and_units_in_the_name(every):
    tenths = np.concatenate(list(TICKS.values()))
    for column in (
        {"when": START + pd.to_timedelta(tenths * 100, "ms")},
        {"time_ms": tenths * 100},
    ):
        table = TABLE[["unit"]].assign(**column)
        np.testing.assert_array_equal(
            read_series(table, names="unit", events=True, every=every), COUNTS
        )


def test_a_node_may_be_silent_in_a_trial():
    TABLE.to_csv("1.csv", index=False)
    TABLE[:200].to_csv("2.csv", index=False)
    options = {"names": "unit", "events": True, "every": 0.01}
    both = pd.concat([TABLE.assign(trial=1), TABLE[:200].assign(trial=2)])
    for trials in (
        read_series(["1.csv", "2.csv"], trials=True, **options),
        read_series(both, by="trial", **options),
    ):
        assert [trial.sum().tolist() for trial in trials] == [[200, 150], [200, 0]]


@given(seed=st.integers(0, 999), every=st.sampled_from(["250ms", "1s", "5s"]), melt=st.booleans())
def test_each_step_holds_its_mean_and_nothing_is_filled_in(seed, every, melt):
    rng = np.random.default_rng(seed)
    times = START + pd.to_timedelta(rng.integers(0, 600, 90) * 100, "ms")
    table = pd.DataFrame({"time": times, "symbol": [*"abb"] * 30, "price": rng.normal(size=90)})
    wide = table.pivot(columns="symbol", values="price").set_axis(times)
    frame = read_series(table if melt else wide, names="symbol" if melt else None, every=every)
    expected = wide.resample(every).mean()
    assert frame.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(frame, expected)


def test_days_are_those_of_the_wall_clock():
    times = pd.date_range("2021-03-26", "2021-03-30 23:00", freq="h", tz="Europe/Berlin")
    frame = read_series(pd.DataFrame({"time": times}), events=True, every="1D")
    assert frame["events"].tolist() == [24, 24, 23, 24, 24]


def test_files_of_unlike_rates_join_on_one_step():
    for name, step in (("fast", "10min"), ("slow", "h")):
        times = pd.date_range(START, START + pd.Timedelta("9h"), freq=step, name="time")
        pd.DataFrame({"v": np.sin(times.hour)}, times).to_csv(f"{name}.csv")
    frame = read_series(["fast.csv", "slow.csv"], join=True, every="1h")
    np.testing.assert_allclose(frame, np.sin(np.arange(9, 19))[:, None] * [1, 1])


@pytest.mark.parametrize("events", [False, True])
@pytest.mark.parametrize("dated", [False, True])
def test_the_suggested_step_works(events, dated):
    table = TABLE.drop_duplicates("time").assign(price=lambda t: np.sin(t["time"] * 99))
    table["time"] = START + pd.to_timedelta(table["time"], "h") if dated else table["time"]
    with pytest.raises(ValueError, match="--every") as caught:
        read_series(table, names="unit", events=events)
    every = re.search(r"--every (\S+)\)", str(caught.value))[1]
    frame = read_series(table, names="unit", events=events, every=every)
    assert frame.max().max() <= 3 if events else frame.count().min() > 0.4 * len(frame)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        *((TABLE, {"every": bad}, "a step above zero") for bad in (0, -1, "soon", np.inf, "-1s")),
        (TABLE, {"every": 1e-9}, "over the limit of 100,000,000 cells"),
        (TABLE, {"every": 1e-300}, "over the limit"),
        (TABLE.assign(time=TABLE["time"] * 1000), {"every": "1ms"}, "no known unit"),
        (
            TABLE.assign(time=START + pd.to_timedelta(TABLE["time"], "s")),
            {"every": 1},
            "a step with a unit",
        ),
        (TABLE.rename(columns={"unit": "cell"}), {"every": 1, "names": None}, "'cell'.*--names"),
        (TABLE[["unit"]], {"every": 1}, "no column tells the time"),
        (TABLE[:0], {"every": 1}, "no data"),
    ],
)
def test_bad_steps_and_tables(table, options, message):
    with pytest.raises(ValueError, match=message):
        read_series(table, **{"events": True, "names": "unit"} | options)
