"""Another library's object gives what its numbers give in a DataFrame, or says why it cannot."""

import decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from jidt_gds import compare_conditions, learn_structure, read_series, transfer_entropy
from jidt_gds.graphs.labels import lag_unit
from jidt_gds.series import as_network

mne = pytest.importorskip("mne")
pa = pytest.importorskip("pyarrow")
pl = pytest.importorskip("polars")
xr = pytest.importorskip("xarray")
pytest.importorskip("cftime")
mne.set_log_level("ERROR")

QUICK = {"engine": "numpy", "estimator": "gaussian"}
PAPER = {"preset": "paper", "score": "tea", "dimension": 1, **QUICK}
NAMES, RATE, ROWS = ["Fz", "Cz", "Pz", "Oz"], 64, 40
VALUES = np.random.default_rng(0).standard_normal((8, ROWS, 4))
DAYS = pd.date_range("2001-02-10", periods=ROWS, name="date")
FRAME = pd.DataFrame(VALUES[0], DAYS, NAMES)
ARRAY = xr.DataArray(VALUES, {"time": DAYS.values, "site": NAMES}, ("trial", "time", "site"))
R_NA = np.array(0x7FF00000000007A2, np.uint64).view(np.float64)


def read(data, **options):
    return as_network(data, discrete=False, **options)


def assert_same(found, expected):
    assert sorted(found.names) == sorted(expected.names)
    order = [found.names.index(name) for name in expected.names]
    np.testing.assert_array_equal(found.values[:, order], expected.values)
    np.testing.assert_array_equal(found.trial, expected.trial)


def info(names=NAMES, rate=RATE, bads=()):
    made = mne.create_info(list(names), rate, "eeg")
    made["bads"] = list(bads)
    return made


def raw(values, first_samp=0, **details):
    return mne.io.RawArray(values.T.copy(), info(**details), first_samp)


def epochs(values=VALUES, **details):
    return mne.EpochsArray(values.transpose(0, 2, 1), info(**details))


def arrow(frame):
    return pa.Table.from_pandas(frame.reset_index(), preserve_index=False)


def backed(frame):
    return arrow(frame).to_pandas(types_mapper=pd.ArrowDtype)


def model_days(frame, calendar):
    days = xr.date_range("1500-02-10", periods=ROWS, calendar=calendar, use_cftime=True)
    return frame.set_axis(days[(frame.index - DAYS[0]).days].rename("time"))


def dataset(frame):
    return xr.Dataset({name: column.to_xarray() for name, column in frame.items()} | {"crs": 0})


TABLES = {
    "polars": lambda frame: pl.from_arrow(arrow(frame)),
    "polars dates": lambda frame: pl.from_arrow(arrow(frame)).cast({"date": pl.Date}),
    "arrow": arrow,
    "arrow-backed": backed,
    "arrow-backed index": lambda frame: backed(frame).set_index("date"),
    "arrow-backed days": lambda frame: backed(frame).astype({"date": "date32[pyarrow]"}),
    "arrow-backed text": lambda frame: backed(frame).astype({"date": pd.ArrowDtype(pa.string())}),
    "arrow-backed zone": lambda frame: backed(frame.tz_localize("Asia/Tokyo")),
    "nullable": lambda frame: frame.reset_index().convert_dtypes(),
    "categorical dates": lambda frame: frame.reset_index().astype({"date": "category"}),
    "categorical text": lambda frame: frame.set_axis(frame.index.astype(str).astype("category")),
    "big-endian": lambda frame: frame.astype(">f8"),
    "DataArray": lambda frame: xr.DataArray(frame, dims=("date", "site")).T,
    "Dataset": dataset,
    "dict of DataArrays": lambda frame: {name: each.to_xarray() for name, each in frame.items()},
    "360_day": lambda frame: xr.DataArray(model_days(frame, "360_day"), dims=("time", "site")),
    "noleap": lambda frame: dataset(model_days(frame, "noleap")),
    "cftime column": lambda frame: model_days(frame, "360_day").reset_index(),
}
SOME_ROWS = st.lists(st.integers(1, ROWS - 2), max_size=4, unique=True)


@pytest.mark.parametrize("kind", TABLES)
@settings(max_examples=8)
@given(
    orders=st.lists(st.permutations(NAMES), min_size=1, max_size=3),
    dtypes=st.lists(st.sampled_from(["f8", "f4", "i2", "u1"]), min_size=4, max_size=4),
    dropped=SOME_ROWS,
    blank=SOME_ROWS,
    newest_first=st.booleans(),
)
def test_a_table_gives_its_numbers(kind, orders, dtypes, dropped, blank, newest_first):
    expected = np.rint(100 + 20 * VALUES[: len(orders)])
    expected[:, blank, 0] = np.nan
    types = dict(zip(NAMES, dtypes, strict=True)) | ({NAMES[0]: "f4"} if blank else {})
    frames = [
        pd.DataFrame(each, DAYS, NAMES).astype(types).drop(DAYS[dropped]) for each in expected
    ]
    step = -1 if newest_first else 1
    trials = [TABLES[kind](f[order][::step]) for f, order in zip(frames, orders, strict=True)]
    expected[:, dropped] = np.nan
    found = read(trials if len(trials) > 1 else trials[0])
    assert_same(found, read([pd.DataFrame(each, columns=NAMES) for each in expected]))


@pytest.mark.parametrize("kind", ["Epochs", "lazy Epochs", "Raws", "joined Raws", "Evoked"])
@settings(max_examples=12)
@given(
    order=st.permutations(NAMES),
    bads=st.lists(st.sampled_from(NAMES), max_size=2, unique=True),
    n_trials=st.integers(1, 8),
    rate=st.sampled_from([64, 250, 600.614990234375]),
    first_samp=st.sampled_from([0, 12345]),
    blink=st.tuples(st.integers(1, 30), st.integers(0, 5)),
)
def test_a_recording_of_mne_gives_its_numbers(kind, order, bads, n_trials, rate, first_samp, blink):
    values, details = VALUES[:n_trials].copy(), {"names": order, "rate": rate, "bads": bads}
    if kind == "Epochs":
        data = epochs(values, **details)
    elif kind == "lazy Epochs":
        events = [[first_samp + ROWS * i, 0, 1] for i in range(n_trials)]
        whole = raw(np.vstack(values), first_samp, **details)
        data = mne.Epochs(whole, np.array(events), tmin=0, tmax=(ROWS - 1) / rate, baseline=None)
    elif kind == "Evoked":
        data = [mne.EvokedArray(each.T, info(**details)) for each in values]
    else:
        data, (start, length) = [raw(each, first_samp, **details) for each in values], blink
        data[-1].set_annotations(mne.Annotations(start / rate, length / rate, "bad_blink"))
        values[-1, start : start + max(length, 1)] = np.nan
        data = mne.concatenate_raws(data) if kind == "joined Raws" else data
    found = read(data)
    assert_same(found, read([pd.DataFrame(v, columns=order).drop(columns=bads) for v in values]))
    assert [note.split("'")[1] for note in found.notes] == bads


@pytest.mark.parametrize(
    ("mark", "sample", "lengths"),
    [("boundary", 14.5, [15, 25]), ("New Segment/", 15, [15, 25]), ("edge of a bar", 15, [40])],
)
def test_other_programs_joins_part_trials_and_a_mask_follows(mark, sample, lengths):
    data = raw(VALUES[0]).set_annotations(mne.Annotations(sample / RATE, 0, mark))
    recording = read(data, mask=(mask := np.arange(ROWS) % 7 > 0))
    assert np.bincount(recording.trial).tolist() == lengths
    np.testing.assert_array_equal(recording.mask, mask)


def test_a_measure_names_the_bad_channels():
    with pytest.warns(UserWarning, match="source: Column 'Cz' is marked as bad"):
        transfer_entropy(raw(VALUES[0], bads=["Cz"]), VALUES[1, :, 0], **QUICK)


def test_lags_are_in_the_unit_of_the_times():
    timed = ARRAY.assign_coords(time=("time", 4.0 * np.arange(ROWS), {"units": "ms"}))
    for data, text in [(epochs(), "109 ms"), (timed, "28 ms")]:
        assert lag_unit(learn_structure(data, **PAPER).settings).spell(7) == text


class Signal(np.ndarray):
    """As Neo's signals are."""

    times = DAYS


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: epochs().compute_tfr("morlet", [16, 20], n_cycles=1), "EpochsTFR is not read"),
        (lambda: [epochs().compute_psd()], "EpochsSpectrum is not read"),
        (lambda: mne.SourceEstimate(VALUES[0].T, [[0, 1], [0, 1]], 0, 1), "SourceEstimate is not"),
        (lambda: epochs(bads=NAMES), "every channel"),
        (lambda: [raw(VALUES[0], rate=250), raw(VALUES[1], rate=256)], "every 0.004, but trial 1"),
        (lambda: [FRAME, FRAME[::2]], "trial 1 has a sample every 2 days"),
        (lambda: pl.from_pandas(FRAME).lazy(), "not LazyFrame"),
        (lambda: [VALUES[0], VALUES[1].view(Signal)], "not Signal"),
        (lambda: sparse.csr_array(VALUES[0]), "not csr_array"),
        (lambda: xr.DataTree(ARRAY.to_dataset("site")), "DataTree is not read"),
        (lambda: xr.Dataset({"a": ARRAY, "b": -ARRAY}), "besides time and trials in 'a', 'b'"),
        (lambda: ARRAY.rename(time="t").stack(time=("trial", "t")), "stacked"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(make, message):
    data = make()
    with pytest.raises(ValueError, match=message):
        read(data)


def test_months_of_unlike_lengths_are_one_rate():
    months = [pd.date_range(start, periods=3, freq="MS") for start in ("2001-01", "2001-07")]
    assert read([FRAME[:3].set_axis(each) for each in months]).n_trials == 2


def test_a_foreign_trial_keeps_its_names_wherever_it_is_in_the_list():
    turned = ARRAY[1].sel(site=NAMES[::-1]).T
    assert_same(read([FRAME, turned]), read(ARRAY[:2]))


@pytest.mark.parametrize("calendar", ["360_day", "noleap"])
def test_a_models_months_are_even(calendar):
    months = xr.date_range("0001", periods=ROWS, freq="MS", calendar=calendar, use_cftime=True)
    data = ARRAY[0].assign_coords(time=months).rename(time="valid").drop_isel(valid=[13])
    assert np.flatnonzero(np.isnan(read(data).values[:, 0])).tolist() == [13]
    assert lag_unit(learn_structure(data, **PAPER).settings).spell(2) == "2 months"
    with pytest.raises(ValueError, match="line them up"):
        transfer_entropy(data[20:-1, 0], data[21:, 1], **QUICK)


def test_what_is_no_series_in_a_dataset_is_left_out_and_named():
    edges = np.column_stack([DAYS, DAYS + pd.Timedelta(days=1)])
    rest = {"time_bnds": (("time", "two"), edges), "crs": 0, "height": ("site", [1, 2, 3, 4])}
    for data in (ARRAY.to_dataset("site"), ARRAY.to_dataset(name="flow")):
        found = read(data.assign(rest))
        assert_same(found, read(ARRAY))
        assert [note.split("'")[1] for note in found.notes] == list(rest)


@pytest.mark.parametrize("axes", ["trial,time", "trial,time,node", "node,trial,time"])
def test_axes_name_the_dimensions_of_a_datasets_variables(axes):
    data = ARRAY.rename(trial="run").to_dataset("site")
    assert_same(read(data.assign(Cz=data.Cz.T), axes=axes), read(ARRAY))


def test_axes_may_not_contradict_the_dimensions():
    with pytest.raises(ValueError, match="in the order"):
        read(ARRAY, axes="trial,node,time")


def test_times_in_another_coordinate_show_their_gaps():
    data = xr.DataArray(VALUES[0], {"day": ("obs", DAYS), "site": NAMES}, ("obs", "site"))
    assert_same(read(data.drop_isel(obs=[5]), axes="time,node"), read(FRAME.drop(DAYS[5])))


def test_a_coordinate_or_a_column_labels_the_trials():
    labels = ["rest", "task"] * 4
    data = ARRAY.assign_coords(state=("trial", labels))
    for groups in (data.state, pl.Series(labels), pa.array(labels)):
        assert read(data, groups=groups).groups.tolist() == [0, 1] * 4
    table = compare_conditions(data, data.state, **QUICK)
    assert table.equals(compare_conditions(data, labels, **QUICK))
    assert table.attrs["conditions"] == ["rest", "task"]


def test_a_mask_with_an_arrow_index_is_matched_by_it():
    data = backed(FRAME).astype({"date": "date32[pyarrow]"}).set_index("date")
    np.testing.assert_array_equal(read(data, mask=(data.Fz > 0)[::-1]).mask, FRAME.Fz > 0)


def test_decimals_and_flags_with_gaps_are_numbers():
    expected = pd.DataFrame({"price": FRAME.Fz.round(2), "open": (FRAME.Cz > 0) * 1.0})
    prices = [decimal.Decimal(f"{price:.2f}") for price in expected.price]
    data = pl.DataFrame({"price": [*prices[:-1], None], "open": [*(FRAME.Cz > 0)[:-1], None]})
    expected.iloc[-1] = np.nan
    assert_same(read(data), read(expected))


@pytest.mark.parametrize("kind", [kind for kind in TABLES if kind.startswith(("arrow-", "categ"))])
def test_parquet_keeps_such_types_and_is_read(tmp_path, kind):
    TABLES[kind](FRAME.drop(DAYS[5])).to_parquet(tmp_path / "data.parquet")
    assert_same(read(read_series(tmp_path / "data.parquet")), read(FRAME.drop(DAYS[5])))


@pytest.mark.filterwarnings("error")
def test_rs_missing_value_is_a_gap():
    signalling, quiet = np.vstack(VALUES), np.vstack(VALUES)
    signalling[-3:, 1], quiet[-3:, 1] = R_NA, np.nan
    assert read(signalling).values.tobytes() == read(quiet).values.tobytes()
    found, expected = (learn_structure(x, **QUICK).candidates for x in (signalling, quiet))
    assert found.equals(expected)


def test_early_years_are_read(tmp_path):
    (tmp_path / "old.csv").write_text("date,a\n1659-01-01,3\n1659-02-01,4\n1659-04-01,8\n")
    assert read_series(tmp_path / "old.csv").index.month.tolist() == [1, 2, 3, 4]
