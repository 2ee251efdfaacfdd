"""Options reach the method, and settings hold only what was used."""

from dataclasses import fields
from inspect import signature

import pytest
from recorded import PAPER, RING, X

from jidt_gds import learn_structure, optimal_causation_entropy, transfer_entropy
from jidt_gds.options import Options

QUICK = {"estimator": "gaussian", "engine": "numpy"}
METHODS = {
    "default": lambda **options: learn_structure(X, **options),
    "tea": lambda **options: learn_structure(X, score="tea", **options),
    "paper": lambda **options: learn_structure(X, **PAPER | options, n_surrogates=8),
    "causation entropy": lambda **options: optimal_causation_entropy(X, **options),
}


def test_every_keyword_is_an_option_or_a_known_argument():
    functions = learn_structure, optimal_causation_entropy, transfer_entropy
    keywords = {name for function in functions for name in signature(function).parameters}
    arguments = {"data", "source", "target", "conditionals", "lag", "stability"}
    arguments |= {"mask", "groups", "nodes", "band", "by"}
    constraints = {"required", "forbidden"}
    assert keywords - arguments - constraints == {field.name for field in fields(Options)}


@pytest.mark.parametrize("method", METHODS)
def test_settings_hold_no_limit_or_neighbours_that_were_not_used(method):
    settings = METHODS[method](**QUICK).settings
    assert [settings[name] for name in ("max_parents", "k", "theiler")] == [None] * 3
    assert METHODS[method](max_parents=2, **QUICK).settings["max_parents"] == 2


def test_settings_name_a_search_only_if_one_ran():
    assert learn_structure(X, **QUICK).settings["search"] is None
    assert learn_structure(RING, acyclic=False, **QUICK).settings["search"] is None
    assert learn_structure(RING, acyclic=True, **QUICK).settings["search"] == "exact"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_the_least_alpha_finds_nothing_and_a_smaller_one_is_refused(method):
    assert METHODS[method](alpha=1e-100, **QUICK).edges.empty
    with pytest.raises(ValueError, match="alpha=5e-324 must lie between"):
        METHODS[method](alpha=5e-324, **QUICK)
