"""Files that other libraries write are read back with their names and times."""

import sys
import warnings

import edfio
import mne
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
import xarray as xr
from scipy.io import savemat

from jidt_gds import read_series

TRIALS = np.random.default_rng(0).normal(size=(3, 200, 2))
VALUES, NAMES, SECONDS = TRIALS[0], ["front", "back"], np.arange(200) / 100
INFO = mne.create_info(NAMES, 100, "eeg")
DAYS = pd.date_range("2020", periods=200, name="time")
TABLE = pd.DataFrame(VALUES, DAYS, NAMES)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mne.use_log_level("error"), warnings.catch_warnings(action="ignore"):
        yield


def assert_holds(frames, expected, times):
    for frame in frames if isinstance(frames, list) else [frames]:
        assert list(frame) == NAMES
        assert frame.index.tolist() == (pytest.approx(times) if times.dtype == float else [*times])
    np.testing.assert_allclose(frames, expected, atol=1e-3 * np.max(expected))


@pytest.mark.parametrize("name", ["a.edf", "a.bdf", "a.vhdr", "a.set", "a.fif", "a_raw.fif.gz"])
def test_recordings(name, capsys):
    raw = mne.io.RawArray(VALUES.T * 1e-5, INFO)
    raw.save(name) if ".fif" in name else raw.export(name)
    with mne.use_log_level("info"):
        assert_holds(read_series(name), VALUES * 1e-5, SECONDS)
    assert capsys.readouterr().out == ""
    assert list(read_series(name.replace("vhdr", "eeg"), columns="back")) == ["back"]
    with pytest.raises(ValueError, match="no column 'side'"):
        read_series(name, columns="side")


@pytest.mark.parametrize("name", ["a-epo.fif", "a.fif", "a.set"])
def test_epochs_are_trials(name, capsys):
    epochs = mne.EpochsArray(TRIALS.transpose(0, 2, 1) * 1e-5, INFO, tmin=-0.5)
    epochs.save(name) if ".fif" in name else epochs.export(name)
    with mne.use_log_level("info"):
        assert_holds(read_series(name), TRIALS * 1e-5, SECONDS - 0.5)
    assert capsys.readouterr().out == ""


def test_slow_channels_are_not_stretched():
    rates = {"front": 100, "back": 100, "breath": 10}
    signals = (
        edfio.EdfSignal(VALUES[: 2 * rate, i % 2], rate, label=name)
        for i, (name, rate) in enumerate(rates.items())
    )
    edfio.Edf(list(signals), annotations=[edfio.EdfAnnotation(1, None, "go")]).write("a.edf")
    with pytest.raises(ValueError, match=r"differ in rate.*--columns front back"):
        read_series("a.edf")
    assert_holds(read_series("a.edf", columns=NAMES), VALUES, SECONDS)
    assert len(read_series("a.edf", columns="breath")) == 20


def cell_array(items):
    cells = np.empty(len(items), object)
    cells[:] = items
    return cells


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"trial": cell_array([*TRIALS.mT]), "time": cell_array([SECONDS] * 3)}, TRIALS),
        ({"trial": VALUES.T, "time": SECONDS}, TRIALS[:1]),
        ({"trial": TRIALS.mT, "time": SECONDS, "dimord": "rpt_chan_time"}, TRIALS),
    ],
)
def test_fieldtrip(fields, expected):
    struct = {"label": cell_array(NAMES)[:, None], "sampleinfo": np.ones((3, 2)), **fields}
    savemat("a.mat", {"data": struct | {"cfg": {"previous": struct}}})
    assert_holds(read_series("a.mat"), expected, SECONDS)
    savemat("a.mat", {"pre": struct, "post": struct})
    with pytest.raises(ValueError, match=r"'pre', 'post'.*--variable"):
        read_series("a.mat")
    assert_holds(read_series("a.mat", variable="post"), expected, SECONDS)


@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_netcdf(form):
    TABLE.to_xarray().assign(crs=0).expand_dims(lat=[5.0]).to_netcdf("a.nc", format=form)
    assert_holds(read_series("a.nc"), VALUES, DAYS)
    stations = xr.DataArray(VALUES, {"time": DAYS, "station": NAMES})
    xr.Dataset({"flow": stations, "level": -stations}).to_netcdf("a.nc", format=form)
    with pytest.raises(ValueError, match="--variable"):
        read_series("a.nc")
    assert_holds(read_series("a.nc", variable="flow"), VALUES, DAYS)


def test_netcdf_that_counts_months():
    data = TABLE.to_xarray().assign_coords(time=np.arange(200) + 0.5)
    data["time"].attrs["units"] = "months since 1960-01-01"
    data.to_netcdf("a.nc")
    assert_holds(read_series("a.nc"), VALUES, np.arange(200) + 0.5)


def test_a_small_grid_is_nodes_and_a_large_one_is_refused():
    values = np.stack([VALUES, VALUES * [2, np.nan]], axis=1)
    xr.DataArray(values, {"time": DAYS, "lat": [1, 2], "lon": [5, 6]}, name="t").to_netcdf("a.nc")
    frame = read_series("a.nc")
    assert list(frame) == ["1,5", "1,6", "2,5"]
    np.testing.assert_array_equal(frame, values.reshape(200, 4)[:, :3])
    xr.DataArray(np.ones((3, 40, 50)), dims=["time", "lat", "lon"], name="t").to_netcdf("b.nc")
    with pytest.raises(ValueError, match=r"2,000 cells, over the limit.*average"):
        read_series("b.nc")


@pytest.mark.parametrize("name", ["a.dta", "a.sav"])
def test_value_labels_name_nodes_but_leave_ratings_numbers(name):
    ratings = np.random.default_rng(0).integers(1, 4, (200, 2))
    table = pd.DataFrame(ratings, DAYS, [1, 2]).reset_index().melt("time").astype({"variable": int})
    labels = {"variable": {1: "back", 2: "front"}, "value": {1: "low", 2: "some", 3: "high"}}
    write = pyreadstat.write_dta if name == "a.dta" else pyreadstat.write_sav
    write(table, name, variable_value_labels=labels)
    frame = read_series(name, names="variable")
    assert_holds(frame[NAMES], ratings[:, ::-1], DAYS)


def test_tables_of_r():
    table = TABLE.reset_index(drop=True).assign(year=range(1800, 2000))
    table.index += 1
    rdata.write_rds("a.rds", table)
    rdata.write_rda("a.RData", {"one": table, "two": table[:9], "rate": np.ones(1)})
    assert_holds(read_series("a.rds"), VALUES, np.arange(1800, 2000))
    with pytest.raises(ValueError, match=r"'one', 'two'.*--variable"):
        read_series("a.RData")
    assert len(read_series("a.RData", variable="two")) == 9


@pytest.mark.parametrize(
    ("suffix", "library", "extra"),
    [
        ("edf", "mne", "eeg"),
        ("nc", "netCDF4", "netcdf"),
        ("sav", "pyreadstat", "spss"),
        ("rds", "rdata", "r"),
    ],
)
def test_a_damaged_file_and_a_missing_extra_are_named(
    tmp_path, monkeypatch, suffix, library, extra
):
    (path := tmp_path / f"bad.{suffix}").write_bytes(b"not what it claims" * 20)
    with pytest.raises(ValueError, match=rf"bad\.{suffix}: it is damaged"):
        read_series(path)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ValueError, match=rf'pip install "\.\[{extra}\]"'):
        read_series(path)
