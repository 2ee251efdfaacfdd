"""What series share without a link, and the links that must survive the checks for it."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_kinds import LINKED, MIXED, coupled, drawn, kinds, lags, learn

from jidt_gds.model.scales import LINEAR, LOGARITHMIC, best_scale


def test_a_shared_signal_is_named_and_its_pairs_are_listed():
    [data] = drawn(MIXED["a wandering baseline"], 1)
    result = learn(data)
    explained = result.candidates.query("reason == 'explained by a shared signal' and not possible")
    listed = {frozenset(pair) for pair in result.undirected[["source", "target"]].to_numpy()}
    assert len(explained)
    assert listed >= {frozenset(pair) for pair in explained[["source", "target"]].to_numpy()}
    assert result.edges.empty


@pytest.mark.parametrize(("forth", "back", "memory"), [(0.4, 0.15, 0.5), (0.12, -0.12, 0.9)])
def test_feedback_is_not_taken_for_a_shared_signal(forth, back, memory):
    links = {(0, 1): (1, forth), (1, 0): (1, back)}
    sets = drawn(lambda rng: coupled(rng, links, 1000, memory))
    assert sum(set(lags(learn(data))) == set(links) for data in sets) >= 5


def test_equal_feedback_is_found_or_possible():
    """Its sum and its difference are independent, so it is also two sources that were mixed."""
    links = {(0, 1): (1, 0.25), (1, 0): (1, 0.25)}
    for data in drawn(lambda rng: coupled(rng, links, 1000, 0.5)):
        assert len(learn(data).candidates.query("kept or possible")) == 2


def test_a_slow_source_that_acts_with_a_delay_is_not_taken_for_a_copy():
    def make(rng):
        source = kinds["red"](rng, 2000, 1, 0.9)[:, 0]
        return np.column_stack([source, 0.3 * kinds["delayed"](source, 1) + rng.normal(size=2000)])

    assert sum(lags(learn(data)) == {(0, 1): 1} for data in drawn(make)) >= 5


def test_weak_directions_count_together_and_are_marked():
    def make(rng):
        pairs = kinds["smoothed"](rng.gamma(6, size=(400, 2, 8)), 0.05)
        return np.hstack([pairs[:, 0], pairs[:, 1] + 0.5 * pairs[:, 0]])

    kept = [learn(data).candidates.query("kept and lag == 0") for data in drawn(make)]
    weak = [edges.query("reason == 'among weak links'") for edges in kept]
    right = np.concatenate([edges.target == edges.source + 8 for edges in weak])
    assert len(right) >= 6
    assert right.mean() >= 0.8
    assert all((edges.pvalue > 0.05).all() for edges in weak)


@settings(max_examples=6)
@given(st.floats(0, 360), st.sampled_from([1, np.pi / 180]))
def test_neither_north_nor_the_unit_of_an_angle_matters(north, unit):
    [data] = drawn(LINKED["wind directions"][0], 1)
    first, second = (lags(learn(each)) for each in (data, (data + north) % 360 * unit))
    assert first == second
    assert set(first) == {(0, 1)}


def test_spinning_phases_keep_their_link():
    rng, phases = np.random.default_rng(0), np.zeros((3000, 2))
    for before, now in pairwise(phases):
        pull = 0.1 * np.sin(before[0] - before[1])
        now[:] = before + np.array([0.3, 0.6 + pull]) + rng.normal(0, 0.1, 2)
    result = learn(phases % (2 * np.pi))
    assert set(lags(result)) == {(0, 1)}
    assert "read as an angle" in " ".join(result.summary().split())


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.random(1000),
        lambda rng: rng.beta(0.2, 0.2, 1000),
        lambda rng: np.tanh(4 * kinds["red"](rng, 1000, 1)[:, 0]),
        lambda rng: np.sign(np.sin(np.arange(1000) / 5)) + rng.normal(0, 0.05, 1000),
        lambda rng: (kinds["red"](rng, 1000, 1)[:, 0] + 20) * (rng.random(1000) > 0.03),
    ],
    ids=["uniform", "crowded ends", "saturated", "two levels", "dropouts"],
)
def test_other_series_that_jump_from_end_to_end_are_no_angles(make):
    kinds = {best_scale(series, np.arange(1000)).kind for series in drawn(make)}
    assert kinds <= {LINEAR, LOGARITHMIC}
