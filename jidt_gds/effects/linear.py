"""A model as a vector autoregression, with each curved term at its mean slope."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, special

from ..arrays import Floats
from ..graphs.labels import printable
from ..graphs.learned import LearnedGraph
from ..model.model import Equation, Model
from ..model.scales import SINE
from ..model.terms import EVENTS, TIME, taps_of

QUANTILES = 0.025, 0.975


def model_of(result: LearnedGraph, dynamic: bool = False) -> Model:
    """The result's model. One that is to be run forwards must predict a single step."""
    settings = result.settings
    if result.model is None:
        cause = "it comes from a preset, a score or an estimator that fits none"
        if "columns" in settings:
            cause = "it has nodes of several columns"
        elif "constants" in settings and "evidence_needed" not in settings:
            cause = "it was saved by an earlier release"
        raise ValueError(
            f"this result has no fitted model, since {cause}; run learn_structure on the data "
            "with its default method"
        )
    if dynamic and (horizon := settings.get("horizon", 1)) > 1:
        raise ValueError(
            f"this model predicts {horizon} steps ahead, and so cannot be run step by step; learn "
            "it again without horizon"
        )
    return result.model


def place_of(model: Model, node: Hashable) -> int:
    """The command line spells column 0 as "0"."""
    if node in model.nodes:
        return model.nodes.index(node)
    if str(node) in (spelt := [*map(str, model.nodes)]):
        return spelt.index(str(node))
    raise ValueError(f"there is no node {node!r}; the nodes are {model.nodes}")


def slopes_by_lag(
    model: Model, equation: Equation, in_units: bool
) -> dict[tuple[int, int], Floats]:
    """By source and lag, the weights on the coefficients that give the target's mean slope."""
    weights = defaultdict[tuple[int, int], Floats](lambda: np.zeros(len(equation.coefficients)))
    factors = ((i, f) for i, term in enumerate(equation.terms, 1) for f in term)
    for (i, factor), slope in zip(factors, equation.slopes[:, int(in_units)], strict=True):
        if factor.node != TIME and factor.shape != EVENTS:
            taps = taps_of(factor, model.units[factor.node].taps)
            for lag in np.flatnonzero(taps).tolist():
                weights[factor.node, lag][i] += slope * taps[lag]
    return dict(sorted(weights.items()))


class Linear:
    """One slope for each of `sources`, `targets` and `lags`: its `values`, and their `errors`."""

    def __init__(self, model: Model, equations: Sequence[Equation], in_units: bool) -> None:
        keys, self._maps, self._equations = [], [], equations
        for target, equation in enumerate(equations):
            own = slopes_by_lag(model, equation, in_units)
            keys += [(source, target, lag) for source, lag in own]
            self._maps.append(np.reshape([*own.values()], (len(own), len(equation.coefficients))))
        self.sources, self.targets, self.lags = np.array(keys, int).reshape(-1, 3).T
        self.values = self.of([each.coefficients for each in equations])
        pairs = zip(self._maps, equations, strict=True)
        self.errors = np.sqrt(np.concatenate([np.vecdot(m @ e.covariance, m) for m, e in pairs]))

    def of(self, coefficients: Sequence[Floats]) -> Floats:
        """The slopes that other coefficients give, which may have a row for each draw."""
        return np.concatenate([c @ m.T for c, m in zip(coefficients, self._maps, strict=True)], -1)

    def draws(self, count: int, random: np.random.Generator) -> Floats:
        """The slopes as fitted, and then as drawn from the errors of each equation."""
        return self.of(
            [np.vstack([e.coefficients, _drawn(e, count, random)]) for e in self._equations]
        )


def _drawn(equation: Equation, count: int, random: np.random.Generator) -> Floats:
    """Normal draws of the coefficients. Chance may have chosen a series' lesser terms, so each is
    left out of a share of the draws, by its weight under Schwarz's criterion.
    """
    coefficients, covariance = equation.coefficients, equation.covariance
    sizes, directions = linalg.eigh(covariance)
    noise = random.standard_normal((count, len(sizes))) * np.sqrt(sizes.clip(0))
    drawn, variances = coefficients + noise @ directions.T, covariance.diagonal() + 1e-300
    scores, seen = coefficients**2 / variances, set()
    for i in 1 + np.argsort(-scores[1:]):
        if (node := equation.terms[i - 1][0].node) in seen:
            absent = random.random(count) < special.expit((np.log(equation.n_rows) - scores[i]) / 2)
            drawn[absent] -= np.outer(drawn[absent, i], covariance[i] / variances[i])
        seen.add(node)
    return np.asarray(drawn)


def effects_of(result: LearnedGraph) -> pd.DataFrame:
    """A row for each lag of each edge. An edge without a slope has one row, of NaN."""
    model, rows = model_of(result), []
    linear, quantile = Linear(model, model.equations, True), special.ndtri(QUANTILES[1])
    for edge in result.edges.itertuples():
        source, target = (model.nodes.index(each) for each in (edge.source, edge.target))
        own = np.flatnonzero((linear.sources == source) & (linear.targets == target))
        if not len(own) or _is_ksgs(edge, result):
            rows.append((edge.source, edge.target, edge.lag, np.nan, np.nan, np.nan))
            continue
        for lag, value, error in zip(
            linear.lags[own], linear.values[own], linear.errors[own], strict=True
        ):
            ends = value - quantile * error, value + quantile * error
            rows.append((edge.source, edge.target, lag, value, *ends))
    return pd.DataFrame(rows, columns=["source", "target", "lag", "effect", "low", "high"])


def skill_of(result: LearnedGraph) -> pd.DataFrame:
    return pd.DataFrame(model_of(result).skill, result.inflow.index, ["alone", "with_parents"])


def _is_ksgs(edge: Any, result: LearnedGraph) -> bool:
    """Whether only KSG saw the edge, and no slope."""
    return edge.estimator != "gaussian" and (
        result.settings["estimator"] == "auto" or not edge.sign
    )


def caveats(
    result: LearnedGraph, nodes: Collection[Hashable], slopes: bool = True
) -> Iterator[str]:
    """Of the edges among these `nodes` that the model, or its mean `slopes`, do not do justice."""
    model = model_of(result)
    for edge in result.edges.itertuples():
        if edge.source not in nodes or edge.target not in nodes or edge.source == edge.target:
            continue
        name, source = arrow(edge.source, edge.target), model.nodes.index(edge.source)
        terms = model.equations[model.nodes.index(edge.target)].terms
        if _is_ksgs(edge, result):
            yield f"Only {edge.estimator} sees {name}, so the model has little or nothing of it."
        elif any(term[0][::2] == (source, EVENTS) for term in terms):
            yield f"{name} also acts through outliers, which this leaves out."
        elif slopes and not edge.sign:
            yield f"{name} is mostly not linear, and this has only its linear part."
    for node, units in zip(model.nodes, model.units, strict=True):
        if node in nodes and units.scale.kind == SINE:
            yield f"{printable(node)} is an angle that spins, so the model holds only its sine."


def arrow(source: Hashable, target: Hashable) -> str:
    return f"{printable(source)} -> {printable(target)}"


def told(table: pd.DataFrame, notes: Collection[str]) -> pd.DataFrame:
    """The table, with the notes in its `attrs`. Each is a warning too."""
    table.attrs["notes"] = list(notes)
    for note in notes:
        warnings.warn(note, stacklevel=4)
    return table
