"""Conditions, groups and windows. benchmarks/experiments.py has their error rates at full size."""

from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from trials import bent, regions, trials

from jidt_gds import compare_conditions, learn_over_time, learn_structure, load
from jidt_gds.methods.experiments import conditions
from jidt_gds.methods.experiments.relabelling import Design

pytestmark = pytest.mark.filterwarnings("error")

QUICK = {"engine": "numba", "n_jobs": 1}
LINEAR = QUICK | {"estimator": "gaussian"}
RANDOM = np.random.default_rng(5)
WEAK, STRONG = (trials(RANDOM, 10, 150, [(0, 1, c), (1, 2, 0.3)]) for c in (0.2, 0.4))
LABELS = ["rest"] * 10 + ["task"] * 10
BRIEF = trials(RANDOM, 40, 90, [(0, 1, 0.4 * (np.arange(90) // 30 == 1))], evoked=2)


def pairs(table, column="significant", *more):
    return set(table.loc[table[column], ["source", "target", *more]].itertuples(False, None))


def transfer_entropy_of(coupling):
    """Of a link in `trials`, by a long regression on a long recording."""
    [x] = trials(np.random.default_rng(0), 1, 50_000, [(0, 1, coupling)], 2)
    own = np.column_stack([x[5 - lag : -lag, 1] for lag in range(1, 6)])
    left = [np.linalg.lstsq(each, x[5:, 1])[1][0] for each in (own, np.c_[own, x[4:-1, 0]])]
    return np.log(left[0] / left[1]) / 2


@pytest.mark.parametrize("shape", [np.square, lambda x: 2 * np.sin(2 * x)])
def test_a_nonlinear_link_under_a_response_is_no_weaker_in_fewer_trials(shape):
    random, differences = np.random.default_rng(0), []
    for _ in range(4):
        data = bent(random, 6, shape=shape) + bent(random, 20, shape=shape, gain=2)
        differences.append(compare_conditions(data, [0] * 6 + [1] * 20, **QUICK).iloc[0])
    assert sum(row.significant for row in differences) <= 1
    assert abs(np.mean([row.difference for row in differences])) < 0.15


def test_a_stronger_coupling_is_the_only_difference_and_is_given_in_nats():
    table = compare_conditions(WEAK + STRONG, LABELS, **QUICK)
    assert list(table)[:7] == [
        "source",
        "target",
        "difference",
        "low",
        "high",
        "pvalue",
        "significant",
    ]
    own = [transfer_entropy_of(coupling) for coupling in (0.2, 0.4)]
    assert [table.in_first[0], table.in_second[0]] == pytest.approx(own, abs=0.025)
    assert table.difference.to_numpy() == pytest.approx(table.in_second - table.in_first)
    assert (len(table), pairs(table)) == (6, {(0, 1)})
    assert 0 < table.low[0] < transfer_entropy_of(0.4) - transfer_entropy_of(0.2) < table.high[0]
    assert table.high[0] - table.low[0] < 0.08


def test_parents_chosen_on_some_trials_give_the_differences_of_all(monkeypatch):
    whole = compare_conditions(WEAK + STRONG, LABELS, **LINEAR)
    monkeypatch.setattr(conditions, "_ROWS_TO_CHOOSE", 700)
    thinned = compare_conditions(WEAK + STRONG, LABELS, **LINEAR)
    assert pairs(thinned) == {(0, 1)}
    assert not thinned.equals(whole)
    assert thinned.difference.to_numpy() == pytest.approx(whole.difference, abs=0.005)


def test_the_difference_is_the_second_condition_to_appear_less_the_first():
    forth = compare_conditions(WEAK + STRONG, LABELS, **LINEAR)
    back = compare_conditions(STRONG + WEAK, LABELS[::-1], **LINEAR)
    assert back.difference[0] == pytest.approx(-forth.difference[0], rel=0.05)


def test_gains_offsets_and_the_order_of_columns_change_nothing():
    plain = compare_conditions(WEAK + STRONG, LABELS, **LINEAR)
    scaled = WEAK + [trial * [100, 1, 0.01] + 7 for trial in STRONG]
    turned = [pd.DataFrame(trial)[[2, 0, 1]] for trial in scaled]
    found = compare_conditions(turned, LABELS, **LINEAR).sort_values(["source", "target"])
    pd.testing.assert_frame_equal(found.reset_index(drop=True), plain, atol=5e-3)


def test_unequal_counts_gains_and_responses_seldom_differ():
    def differs(random):
        links = [(0, 1, 0.4), (1, 2, 0.4)]
        data = trials(random, 14, 80, links) + trials(
            random, 5, 80, links, gain=[3, 1, 9], evoked=3
        )
        return compare_conditions(data, [0] * 14 + [1] * 5, **LINEAR).significant.any()

    assert sum(map(differs, np.random.default_rng(0).spawn(30))) <= 4


@pytest.mark.parametrize(
    ("n_samples", "spoil"),
    [
        (150, lambda trial, random: trial * np.exp(random.normal(0, 0.5, 3))),
        (12, lambda trial, random: trial + random.normal(0, 2, 3)),
    ],
    ids=["gains", "offsets"],
)
def test_what_each_trial_of_one_condition_has_of_its_own_is_no_difference(n_samples, spoil):
    random = np.random.default_rng(0)
    data = trials(random, 24_000 // n_samples, n_samples, [(0, 1, 0.6), (1, 2, 0.6)])
    data[::2] = [spoil(trial, random) for trial in data[::2]]
    table = compare_conditions(data, np.arange(len(data)) % 2, **LINEAR)
    assert pairs(table) == set()
    assert table.difference.abs().max() < 0.02


def test_a_reversed_sign_is_no_difference_in_transfer_entropy():
    flipped = [trial * [-1, 1, 1] for trial in STRONG[5:]]
    table = compare_conditions(STRONG[:5] + flipped, [0] * 5 + [1] * 5, **LINEAR)
    assert pairs(table) == set()


@pytest.mark.parametrize(
    "effect", [lambda x, noise: x**2 + noise, lambda x, noise: noise * np.exp(x / 2)]
)
def test_a_nonlinear_link_in_one_condition_differs(effect):
    data = np.random.default_rng(0).standard_normal((20, 200, 2))
    data[10:, 1:, 1] = effect(data[10:, :-1, 0], data[10:, 1:, 1])
    table = compare_conditions(list(data), LABELS, **QUICK)
    assert pairs(table) == {(0, 1)}
    assert table.difference[0] > 0.03


def subjects(couplings, count=4, seed=0):
    """`count` trials for each coupling of each subject, whose sensors have their own polarity."""
    random, data, labels, groups = np.random.default_rng(seed), [], [], []
    for subject, own in enumerate(couplings):
        gain = random.uniform(0.3, 3, 3) * [random.choice([1, 1, -1]), 1, 1]
        for label, coupling in own.items():
            data += trials(random, count, 150, [(0, 1, coupling)], gain=gain, evoked=label)
            labels += [label] * count
            groups += [f"s{subject}"] * count
    return data, labels, groups


BOTH, FIRST, SECOND = {0: 0.2, 1: 0.5}, {0: 0.2}, {1: 0.5}


@pytest.mark.parametrize(
    "design", [[BOTH] * 8, [FIRST, SECOND] * 6, [BOTH, FIRST, SECOND] * 4], ids=str
)
def test_subjects_may_have_both_conditions_or_one(design):
    data, labels, groups = subjects(design)
    table = compare_conditions(data, labels, groups=groups, **LINEAR)
    assert pairs(table) == {(0, 1)}
    assert table.difference[0] == pytest.approx(0.11, abs=0.03)


def test_one_subject_makes_no_difference_for_a_group():
    data, labels, groups = subjects([{0: 0.0, 1: 0.9}] + [{0: 0.2, 1: 0.2}] * 7)
    assert pairs(compare_conditions(data, labels, groups=groups, **LINEAR)) == set()


def test_a_subject_without_a_channel_or_a_condition_spoils_nothing():
    data, labels, groups = subjects([BOTH] * 8 + [FIRST])
    for trial in data[:8]:
        trial[:, 0] = np.nan
    with pytest.warns(UserWarning, match=r"1 group\(s\) with only one condition"):
        table = compare_conditions(data, labels, groups=groups, **LINEAR)
    assert pairs(table) == {(0, 1)}


def test_a_mask_compares_a_stretch_of_the_trials():
    data = trials(np.random.default_rng(0), 20, 90, evoked=1) + BRIEF[:20]
    labels, during = [0] * 20 + [1] * 20, np.arange(90) // 30 == 1
    found = [pairs(compare_conditions(data, labels, mask=m, **LINEAR)) for m in (during, ~during)]
    assert found == [{(0, 1)}, set()]


@given(st.integers(0, 2**32 - 1), st.integers(3, 6), st.integers(3, 6))
def test_relabelling_gives_the_p_values_of_every_split(seed, n_first, n_second):
    n = n_first + n_second
    values = (
        np.random.default_rng(seed).standard_normal((n, 3)) + (np.arange(n) >= n_first)[:, None]
    )

    def welch(second):
        first = np.delete(values, second, axis=0)
        return stats.ttest_ind(values[list(second)], first, equal_var=False)

    def size(second):
        a, b = np.delete(values, second, axis=0), values[list(second)]
        u, v = (each.var(axis=0, ddof=1) / len(each) for each in (a, b))
        freedom = (u + v) ** 2 / (u**2 / (len(a) - 1) + v**2 / (len(b) - 1))
        return (freedom - 0.5) * np.log1p(
            (b - a.mean(axis=0)).mean(axis=0) ** 2 / (u + v) / freedom
        )

    design, test = Design(np.arange(n) >= n_first, np.arange(n)), welch(range(n_first, n))
    value, error, freedom = design.difference(values)
    assert np.allclose([value / error, freedom], [test.statistic, test.df])
    largest = np.array([size(second).max() for second in combinations(range(n), n_second)])
    exact = (largest[:, None] >= size(range(n_first, n)) - 1e-9).mean(axis=0)
    assert design.pvalues(values, 4000, seed) == pytest.approx(exact, abs=0.04)


@pytest.mark.parametrize(
    ("chosen", "labels", "options", "message"),
    [
        (slice(20), LABELS[1:], {}, r"conditions has 19 label\(s\) for 20 trial"),
        (slice(20), ["a"] * 20, {}, "only one condition, 'a'"),
        (slice(20), np.arange(20) % 3, {}, "3 conditions, 0, 1, 2"),
        (slice(20), [None, *LABELS[1:]], {}, "no label for trial 0"),
        (slice(20), "ab" * 10, {}, "must be a list with one label"),
        (slice(20), LABELS, {"groups": [1, 2]}, r"groups has 2 label\(s\) for 20"),
        (slice(6), [0, 1] * 3, {}, "too few trials to reach alpha=0.05.* 20 ways.* below 0.1"),
        (slice(20), [0] * 19 + [1], {}, "too few trials.* 19 of 0 and 1 of 1"),
        (slice(20), LABELS, {"groups": np.arange(20) // 5}, "too few groups.* leave out groups"),
        (slice(8), [0, 1] * 4, {"groups": np.arange(8) // 2}, "too few groups.* 16 ways"),
        (
            slice(20),
            LABELS,
            {"mask": [np.arange(150) < 150 - 149 * (i > 9) for i in range(20)]},
            "too few rows",
        ),
        (slice(20), LABELS, {"alpha": 1e-6}, "too few trials to reach alpha=1e-06"),
    ],
)
def test_a_bad_contrast_names_its_cause(chosen, labels, options, message):
    with pytest.raises(ValueError, match=message):
        compare_conditions((WEAK + STRONG)[chosen], labels, **options, **QUICK)


def cohort():
    """Six of eight subjects have 0 -> 1, and the first alone has a strong 1 -> 2."""
    random = np.random.default_rng(0)
    links = [[(0, 1, 0.3 * (i < 6)), (1, 2, 0.9 * (i == 0))] for i in range(8)]
    data = [trials(random, 5, 150, own, gain=3**i, evoked=i / 4) for i, own in enumerate(links)]
    return [trial for own in data for trial in own], np.repeat(np.arange(8), 5)


def test_an_edge_must_hold_across_groups_and_gives_their_share(tmp_path):
    data, groups = cohort()
    result = learn_structure(data, groups=groups, **QUICK)
    table = result.candidates.set_index(["source", "target"])
    assert list(result.graph.edges) == [(0, 1)]
    assert table.reason[1, 2] == "in too few groups"
    assert table.pvalue[0, 1] < 0.05 < table.pvalue[1, 2]
    assert table.prevalence[0, 1] == pytest.approx(6 / 8, abs=1 / 8)
    assert table.prevalence[1, 2] == pytest.approx(1 / 8, abs=1 / 8)
    result.save(tmp_path / "result.json")
    pd.testing.assert_frame_equal(load(tmp_path / "result.json").edges, result.edges)


def test_groups_keep_a_link_through_the_spread_and_one_between_nodes():
    data = np.random.default_rng(0).standard_normal((6, 600, 2))
    data[:, 1:, 1] *= np.exp(data[:, :-1, 0] / 2)
    edges = learn_structure(list(data), groups=range(6), **QUICK).edges
    assert edges[["source", "target", "prevalence"]].to_numpy().tolist() == [[0, 1, 1]]
    parts, (nodes, *_) = zip(*(regions(RANDOM, 400) for _ in range(6)), strict=True)
    edges = learn_structure(list(parts), groups=range(6), nodes=nodes, **LINEAR).edges
    assert edges[["source", "target", "prevalence"]].to_numpy().tolist() == [["a", "b", 1]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [0] * 9}, r"groups has 9 label\(s\) for 10 trial"),
        ({"groups": [0, 1] * 5}, r"2 group\(s\), too few"),
        ({"groups": range(10), "preset": "paper"}, "needs the default method"),
    ],
)
def test_bad_groups_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        learn_structure(WEAK, **options, **QUICK)


def test_a_brief_link_is_placed_in_its_window():
    table = learn_over_time(BRIEF, window=30, step=30, **QUICK)
    assert list(table) == [*learn_structure(WEAK, **LINEAR).candidates, "start"]
    assert table.start.tolist() == [0] * 6 + [30] * 6 + [60] * 6
    assert pairs(table, "kept", "start") == {(0, 1, 30)}
    assert table[table.kept].n_rows.item() == 30 * 40
    assert table[table.kept].low.item() < transfer_entropy_of(0.4) < table[table.kept].high.item()


def test_alpha_is_held_over_the_windows():
    few, many = (learn_over_time(BRIEF, window=30, step=s, **LINEAR) for s in (30, 10))
    few, many = (table.query("kept and start == 30").pvalue.item() for table in (few, many))
    assert many / few == pytest.approx(7 / 3)
    noise = (trials(each, 1, 600)[0] for each in np.random.default_rng(0).spawn(12))
    assert sum(learn_over_time(x, window=100, **LINEAR).kept.any() for x in noise) <= 2


def test_a_window_slides_over_gaps_and_takes_a_mask():
    time = np.arange(1500)
    [x] = trials(np.random.default_rng(1), 1, 1500, [(1, 0, 0.6 * (time >= 900))])
    x[300:600], x[:300, 2] = np.nan, np.nan
    table = learn_over_time(x, window=300, step=300, mask=time < 1200, **QUICK)
    assert pairs(table, "kept", "start") == {(1, 0, 900)}
    assert set(table[table.start.isin([300, 1200])].reason) == {"too few rows"}
    assert table.pvalue[table.start == 300].isna().all()


def test_windows_take_groups_and_nodes():
    options = {"groups": np.arange(40) // 5, "nodes": {"rest": [1, 2]}}
    table = learn_over_time(BRIEF, window=30, **options, **LINEAR)
    assert pairs(table, "kept", "start") == {(0, "rest", 30)}
    assert table[table.kept].prevalence.item() > 0.5


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (BRIEF, {"window": 5, "max_lag": 8}, "window=5 is too short for the lags.*max_lag=8"),
        (BRIEF, {"window": 1}, "too short for the lags"),
        (BRIEF[0], {"window": 10}, "too short for the lags.* 20 are needed"),
        (BRIEF[0], {"window": 30, "mask": np.arange(90) % 2}, "too short.*too few rows"),
        (BRIEF, {"window": 91}, "longer than the longest trial, of 90"),
        (BRIEF, {"window": 0.5}, "window=0.5 must be a whole number"),
        (BRIEF, {"window": 30, "step": 0}, "step=0 must be a whole number"),
    ],
)
def test_a_bad_window_names_its_cause(data, options, message):
    with pytest.raises(ValueError, match=message):
        learn_over_time(data, **options, **QUICK)


SMALL = [trial[20:60, :2] for trial in BRIEF[:16]]
RUNS = {
    "conditions": lambda **options: compare_conditions(SMALL, [0, 1] * 8, **options),
    "groups": lambda **o: learn_structure(SMALL, groups=np.arange(16) // 4, **o).candidates,
    "windows": lambda **options: learn_over_time(SMALL, window=20, **options),
}


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_engines_threads_executors_and_checkpoints_give_one_table(run, tmp_path, capsys):
    expected = run(**QUICK)
    with ThreadPoolExecutor(2) as executor:
        ways = [{"engine": "jidt"}, {"engine": "numpy", "n_jobs": 2}, {"executor": executor}]
        for way in [*ways, *[{"checkpoint": tmp_path}] * 2, {"progress": True}]:
            pd.testing.assert_frame_equal(run(**QUICK | way), expected, atol=1e-9)
    assert list(tmp_path.rglob("*.sqlite"))
    assert "%|" in capsys.readouterr().err
