"""The default method keeps one model, lets rivals compete, and reports numbers as they are."""

import autoregressions as ar
import numpy as np
import pandas as pd
import pytest
import studies
from hypothesis import given, settings
from hypothesis import strategies as st
from kinds import MIXED, coupled, red
from scipy import signal, stats
from test_kinds import drawn, lags, learn

from jidt_gds import learn_structure, significance, simulate
from jidt_gds.model.constants import C
from jidt_gds.model.fit import credible_share
from jidt_gds.model.offers import Offer
from jidt_gds.model.pool import Pool
from jidt_gds.model.prepared import prepared
from jidt_gds.model.terms import Columns, Factor
from jidt_gds.series import as_network


def pairs(table):
    return {*table[["source", "target"]].itertuples(False, None)}


@settings(max_examples=6)
@given(st.lists(st.floats(-4, 4), min_size=2, max_size=2), st.integers(1, 7))
def test_terms_are_in_the_units_of_the_data(exponents, lag):
    units = 10 ** np.array(exponents)
    data = coupled(np.random.default_rng(lag), {(0, 1): (lag, 0.5)}, 4000, memory=0.6)
    model = learn(pd.DataFrame(data * units + 7, columns=["x", "y"])).model
    terms = model.terms.query("target == 'y'").set_index("term")
    link, own = terms.loc[f"x(t-{lag})"], terms.loc["y(t-1)"]
    assert abs(link.coefficient - 0.5 * units[1] / units[0]) < 4 * link.error
    assert link.error / link.coefficient == pytest.approx(0.026, rel=0.3)
    assert own.coefficient == pytest.approx(0.6, abs=0.07)
    assert np.sqrt(np.diag(model.covariance("y"))) == pytest.approx(terms.error.to_numpy())


def test_random_studies_keep_their_links_and_stay_quiet():
    """Vetoing every link fails the first two, and allowing for no rival the last two."""
    total = pd.DataFrame(studies.ours(seed)[0] for seed in range(900, 932)).sum()
    assert total.right / total.true > 0.68
    assert total["on time"] / total.true > 0.58
    assert total.right / total.found > 0.9
    assert total.alarms <= 2


def test_a_tie_is_possible_until_its_rival_is_ruled_out():
    """A clean and a noisy sensor are the same process as a link at lag 1."""
    [data] = drawn(MIXED["a clean and a noisy sensor"], 1)
    result = learn(data)
    assert result.edges.empty
    assert (0, 1) in pairs(result.possible)
    assert result.possible.reason.str.startswith("explained by").all()
    assert (result.possible.pvalue < 0.05).all()
    assert "Possible" in result.summary()
    plain = learn(data, allow_for=[])
    assert plain.graph.has_edge(0, 1)
    assert plain.possible.empty


@pytest.mark.parametrize(
    ("rival", "course"),
    [
        ("cycles", lambda t: 2 * np.sin(t / 3 + [0, 1])),
        ("shifts", lambda t: 4.0 * (t > 400)),
        ("trends", lambda t: t / 100),
    ],
)
def test_a_course_in_time_displaces_a_false_link_and_leaves_a_true_one(rival, course):
    def edges(links, allow_for):
        sets = drawn(lambda rng: coupled(rng, links, memory=0.2) + course(np.c_[:800]), 5)
        return [set(lags(learn(data, allow_for=allow_for))) for data in sets]

    assert sum(map(bool, edges({(0, 1): (1, 0)}, []))) >= 4
    assert sum(map(bool, edges({(0, 1): (1, 0)}, [rival]))) <= 1
    assert edges({(0, 1): (2, 0.3)}, [rival]).count({(0, 1)}) >= 4


@pytest.mark.parametrize("allow_for", ["noise", ["ghosts"], [None]], ids=str)
def test_an_unknown_rival_is_refused(allow_for):
    with pytest.raises(ValueError, match="allow_for"):
        learn(red(np.random.default_rng(0)), allow_for=allow_for)


def test_a_required_lag_directs_a_link_within_a_sample():
    data = np.random.default_rng(0).standard_normal((2000, 2)) @ [[1, 1], [0, 1]]
    assert learn(data).edges.empty
    result = learn(data, required=[(0, 1, 0)])
    [edge] = result.edges.itertuples()
    assert (edge.lag, np.isnan(edge.transfer_entropy)) == (0, True)
    assert edge.mutual_information == pytest.approx(np.log(2) / 2, abs=0.03)
    assert " MI" in result.summary()
    assert result.effects.query("lag == 0").effect.item() == pytest.approx(1, abs=0.06)
    assert lags(learn(data, required=[(0, 1, 4)])) == {(0, 1): 4}
    with pytest.raises(ValueError, match="form a cycle"):
        learn(data, required=[(0, 1, 0), (1, 0, 0)])


def test_filters_and_rhythms_leave_the_delay():
    steps = ar.coefficients(2, ar.rhythm(0, 0.08, 0.9) | {(1, 1, 1): 0.5, (0, 1, 6): 0.3})
    low_pass, found = signal.butter(4, 0.5), []
    for data in drawn(lambda rng: ar.sample(rng, steps, 3000), 4):
        for each in data, signal.filtfilt(*low_pass, data, axis=0):
            found.append(learn(each).graph.edges[0, 1])
    assert sum(edge["lag"] == 6 for edge in found) >= 7
    assert all(edge["lag_low"] <= 6 <= edge["lag_high"] for edge in found)


def test_evidence_alone_gives_the_pvalue_and_the_verdict():
    data = coupled(np.random.default_rng(2), {(0, 1): (1, 0.15), (1, 2): (3, 0.1)}, 900)
    result = learn(data, estimator="gaussian", allow_for=[])
    table = result.candidates
    assert table.pvalue.tolist() == pytest.approx(
        np.minimum(6 * stats.chi2.sf(table.evidence, 1), 1)
    )
    assert table.kept.any()
    assert table.kept.equals(table.evidence > result.settings["evidence_needed"])
    assert table.kept.equals(table.transfer_entropy > table.threshold)


def test_the_methods_paragraph_names_jidt_only_where_it_ran():
    data = coupled(np.random.default_rng(0), {(0, 1): (1, 0.5)}, 150)
    assert "JIDT" not in learn_structure(data).describe()
    assert "JIDT" in learn_structure(data, estimator="ksg", n_surrogates=16).describe()


def test_the_dither_is_not_a_stream_that_users_draw_from():
    noise = np.random.default_rng(0).standard_normal((3, 1001))
    data = np.column_stack([np.arange(1000) % 7, noise[0, 1:], noise[1, 1:]])
    assert learn(data).edges.empty
    assert abs(significance(data[:, 1], data[:, 0], estimator="gaussian").statistic) < 0.01


def test_a_link_too_weak_for_a_part_of_a_long_recording_is_found_in_all_of_it(monkeypatch):
    monkeypatch.setattr(C, "most_rows", 3000)
    data = np.random.default_rng(0).standard_normal((60_000, 2))
    data[4:, 1] += 0.025 * data[:-4, 0]
    result = learn(data)
    assert lags(result) == {(0, 1): 4}
    assert result.edges.n_rows[0] > 59_900


def test_one_coincidence_of_rare_counts_is_no_link():
    counts = np.random.default_rng(0).poisson(0.004, (20_000, 2))
    counts[[500, 9000], 0], counts[[3000, 12_000], 1] = 2, (2, 3)
    counts[7000, 0], counts[7001, 1] = 3, 6
    assert learn(counts, estimator="gaussian").edges.empty


@given(st.floats(0.05, 3), st.integers(0, 99))
def test_normal_shocks_lose_no_evidence_to_the_bound_on_a_row(weight, seed):
    source, shocks = np.random.default_rng(seed).standard_normal((2, 2000))
    assert credible_share(weight * source + shocks, weight * source) > 0.85


def test_a_price_that_is_seldom_seen_does_not_follow_the_same_price_seen_often():
    def make(rng):
        price = rng.standard_normal((700, 1)).cumsum(axis=0) + rng.normal(0, 0.2, (700, 2))
        return np.where(rng.random((700, 2)) < [0.1, 0.7], np.nan, price)

    assert sum(bool(lags(learn(data))) for data in drawn(make, 8)) <= 1


@given(st.permutations([0, 1, 1]))
def test_barring_a_node_bars_every_product_that_holds_it(nodes):
    """Otherwise the search would drop that node again and again."""
    data = prepared(as_network(red(np.random.default_rng(0), 50), discrete=False))
    pool = Pool(Columns(data, np.arange(1, 50)), data.level[2, 1:], 0)
    pool.offer([Offer(tuple(Factor(node, 1) for node in nodes), 3)])
    assert [pool.holding([node]).item() for node in range(3)] == [True, True, False]


def test_a_future_that_wraps_round_shows_its_parents_and_their_size():
    """Its mean hardly follows them."""
    graph = [(source, 4) for source in range(4)]
    result = learn(simulate(graph, 2000, system="logistic", seed=3))
    assert set(result.graph.edges) == set(graph)
    assert (result.edges.low > 0).all()
