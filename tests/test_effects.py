"""Effects, responses, replays and skill, against the systems that made the data."""

import autoregressions as ar
import numpy as np
import pandas as pd
import pytest
from effects import NETWORK, SYSTEMS, UNITS
from hypothesis import given, settings
from hypothesis import strategies as st
from kinds import LINKED, MIXED, coupled
from matplotlib import pyplot
from test_kinds import drawn, learn

import jidt_gds
from jidt_gds.cli import main

pytestmark = pytest.mark.filterwarnings("error")
DATA = pd.DataFrame(
    ar.sample(np.random.default_rng(0), NETWORK, 6000) * UNITS + 100, columns=list("abcd")
)
TRUE = ar.responses(NETWORK, 20) * UNITS[:, None] / UNITS


@pytest.fixture(scope="module")
def result():
    return learn(DATA)


def test_effects_are_the_true_coefficients_in_the_units_of_the_data(result):
    table = result.effects.set_index(["source", "target", "lag"])
    for source, target, lag in ("a", "b", 1), ("b", "c", 2), ("c", "d", 1), ("d", "b", 1):
        s, t = map("abcd".index, (source, target))
        effect, low, high = table.loc[source, target, lag]
        assert abs(effect - NETWORK[lag - 1, t, s] * UNITS[t] / UNITS[s]) < high - low
        assert high - low < 0.15 * abs(effect)
    assert f"{table.effect['a', 'b', 1]:.3g}" in result.summary()


@settings(max_examples=8)
@given(st.integers(0, 3), st.integers(0, 3))
def test_responses_follow_every_path_round_the_loop(result, source, target):
    table, true = result.response("abcd"[source], "abcd"[target]), TRUE[:, target, source]
    assert table.index.tolist() == [*range(21)]
    assert table.effect.to_numpy() == pytest.approx(true, abs=0.07 * UNITS[target] / UNITS[source])
    assert (table.low <= table.effect + 1e-3 * UNITS[target] / UNITS[source]).all()


def test_a_held_source_and_the_paths_through_a_node():
    links = {(0, 1): (1, 0.6), (1, 2): (1, 0.5), (0, 2): (1, 0.4)}
    result = learn(coupled(np.random.default_rng(1), links, 8000, memory=0.5))
    direct, by_way_of = 0.4 / 0.5, 0.6 * 0.5 / 0.25
    held = result.response(0, 2, 60, held=True).effect
    assert (held[0], held[60]) == pytest.approx((0, direct + by_way_of), rel=0.08)
    part = result.response(0, 2, 60, held=True, through=1).effect
    assert (part[1], part[60]) == pytest.approx((0, by_way_of), rel=0.08)


def test_intervals_cover():
    steps, covered = ar.coefficients(2, {(0, 0, 1): 0.5, (1, 1, 1): 0.5, (0, 1, 2): 0.5}), []
    for data in drawn(lambda rng: ar.sample(rng, steps, 400), 60):
        table = learn(data, estimator="gaussian").response(0, 1, 3)
        covered += [table.low[i] <= true <= table.high[i] for i, true in ((2, 0.5), (3, 0.5))]
    assert 0.85 <= np.mean(covered) < 1


def test_a_replay_is_the_simulator_on_the_same_shocks(result):
    raised = result.what_if(DATA, {"a": DATA.a + 1})
    assert (raised.a - DATA.a).to_numpy() == pytest.approx(1)
    lasting = np.linalg.solve(np.eye(3) - NETWORK.sum(0)[1:, 1:], NETWORK.sum(0)[1:, 0]) * UNITS[1:]
    assert (raised - DATA).iloc[100:, 1:].mean().to_numpy() == pytest.approx(lasting, rel=0.1)
    pd.testing.assert_frame_equal(result.what_if(DATA, {"a": DATA.a}), DATA)


@pytest.mark.parametrize("name", ["saturating", "counts"])
def test_a_replay_follows_a_curved_link(name):
    x = ar.sample(np.random.default_rng(0), ar.coefficients(1, {(0, 0, 1): 0.6}), 3000)[:, 0] * 0.8
    before, after = (SYSTEMS[name](each, np.random.default_rng(1)) for each in (x, x.clip(0)))
    data = pd.DataFrame({"x": x, "y": before})
    replayed = learn(data).what_if(data, {"x": x.clip(0)})
    assert (replayed.y - before).mean() == pytest.approx((after - before).mean(), rel=0.15)


def test_trials_are_replayed_apart_and_gaps_stay(result):
    trials = [DATA[:50].copy(), DATA[50:120].reset_index(drop=True)]
    trials[0].loc[20, "b"] = np.nan
    first, second = result.what_if(trials, {"a": [trials[0].a + 1, trials[1].a]})
    assert first.b.isna().tolist() == trials[0].b.isna().tolist()
    assert (first.b - trials[0].b)[10:].min() > 30
    pd.testing.assert_frame_equal(second, trials[1])


def test_skill_is_the_share_of_variance_that_can_be_predicted():
    data = np.random.default_rng(0).standard_normal((5000, 2))
    data[1:, 1] += data[:-1, 0]
    assert learn(data).skill.to_numpy() == pytest.approx(np.array([[0, 0], [0, 0.5]]), abs=0.03)


def test_a_saved_result_answers_alike(result, tmp_path):
    result.save(tmp_path / "result.json")
    loaded = jidt_gds.load(tmp_path / "result.json")
    for ask in (
        lambda r: r.effects,
        lambda r: r.skill,
        lambda r: r.model.terms,
        lambda r: r.response("a", "d"),
        lambda r: r.spectrum("a", "b"),
        lambda r: r.what_if(DATA[:99], {"a": 100}),
    ):
        pd.testing.assert_frame_equal(ask(loaded), ask(result))


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda r: r.response("a", "z"), "no node 'z'"),
        (lambda r: r.response("a", "b", -1), "steps=-1"),
        (lambda r: r.response("a", "c", through="a"), "other than the source"),
        (lambda r: r.what_if(DATA.drop(columns="c"), {"a": 0}), r"lack the model's \['c'\]"),
        (lambda r: r.what_if(DATA, {"a": [1, 2]}), "a value for each row"),
        (lambda r: r.what_if(DATA, {"a": "high"}), "finite numbers"),
        (lambda r: r.what_if(DATA, {}), "changes must map"),
        (lambda r: learn(DATA[:300], score="tea").effects, "no fitted model"),
        (lambda r: learn(DATA[:300], horizon=2).response("a", "b"), "2 steps ahead"),
    ],
)
def test_what_cannot_be_answered_names_its_cause(result, ask, words):
    with pytest.raises(ValueError, match=words):
        ask(result)


def test_the_user_is_told_what_an_answer_leaves_out(result):
    with pytest.warns(UserWarning, match="far outside"):
        result.what_if(DATA[:99], {"a": 130})
    ripple = learn(drawn(LINKED["through a ripple"][0], 1)[0])
    with pytest.warns(UserWarning, match="Only ksg sees 0 -> 1"):
        assert ripple.effects.effect.isna().all()
    with pytest.warns(UserWarning, match="without direction"):
        learn(drawn(MIXED["common shocks"], 1)[0]).response(0, 1)
    with pytest.warns(UserWarning, match="possible links|without direction") as told:
        learn(drawn(MIXED["a clean and a noisy sensor"], 1)[0]).response(0, 1)
    assert any("possible links" in str(each.message) for each in told)


def test_a_model_that_diverges_says_so():
    data = ar.sample(np.random.default_rng(0), ar.coefficients(2, {(0, 1, 1): 0.8}), 400)
    result = learn(data, allow_for=[])
    equation = result.model.equations[1]
    growing = equation._replace(terms=[(t[0]._replace(node=1),) for t in equation.terms])
    growing.coefficients[1:] = 1.5
    result.model.equations[1] = growing
    with pytest.warns(UserWarning, match="diverges"):
        result.response(1, 1)
    with pytest.raises(ValueError, match="diverges"):
        result.response(1, 1, 5000)


def test_the_picture_is_in_the_datas_time(result):
    timed = learn(DATA[:600].set_axis(pd.date_range("2020", periods=600, freq="6h")))
    ax = jidt_gds.plot_response(table := timed.response("a", "b", 4))
    assert ax.lines[0].get_xydata() == pytest.approx(np.c_[0:25:6, table.effect])
    assert ax.get_xlabel().startswith("h since a")
    pyplot.close("all")


@pytest.fixture
def ask(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result.save("result.json")
    DATA[:99].to_csv("data.csv", index=False)
    return lambda line: main(["ask", "result.json", *line.split(), "--out", "table.csv"])


@pytest.mark.parametrize(
    ("line", "column", "expected"),
    [
        ("effects", "effect", lambda r: r.effects),
        ("skill", "with_parents", lambda r: r.skill),
        ("terms", "coefficient", lambda r: r.model.terms),
        ("possible", "lag", lambda r: r.possible),
        ("response a d --held --steps 5", "high", lambda r: r.response("a", "d", 5, held=True)),
        ("spectrum a b --plot it.png", "transfer_entropy", lambda r: r.spectrum("a", "b")),
        ("what-if data.csv --set a 101", "b", lambda r: r.what_if(DATA[:99], {"a": 101})),
        ("what-if data.csv --add a 1", "b", lambda r: r.what_if(DATA[:99], {"a": DATA.a[:99] + 1})),
    ],
)
def test_the_command_writes_each_table(ask, result, line, column, expected):
    assert ask(line) == 0
    assert pd.read_csv("table.csv")[column].tolist() == pytest.approx([*expected(result)[column]])


def test_the_command_keeps_a_table_that_the_user_added_to(ask):
    assert ask("response a b") == ask("response a c") == 0
    pd.read_csv("table.csv").assign(remark="mine").to_csv("table.csv", index=False)
    assert ask("response a d") == 2
    assert "remark" in pd.read_csv("table.csv")
