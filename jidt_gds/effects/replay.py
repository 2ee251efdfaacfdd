"""The data replayed with their own shocks, where some series are given another course."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..arrays import Floats
from ..graphs.labels import printable
from ..graphs.learned import LearnedGraph
from ..model.model import Equation, Model
from ..model.prepared import Units
from ..model.scales import LOGARITHMIC, SINE
from ..model.terms import BOUNDED, EVENTS, TIME, WAVE, Factor, shaped, taps_of
from ..series import as_table, trials_of
from ..series.time_axis import on_time_axis
from .linear import caveats, model_of, place_of, told
from .response import on_paths, undirected, with_possible

_DIVERGED = 1e6
"""In standard deviations."""
_OUTSIDE, _CHANGED = 0.25, 0.2
"""Shares of a series' range, and of a change, beyond which the user is told."""


def what_if(
    result: LearnedGraph, data: Any, changes: Mapping[Any, Any]
) -> pd.DataFrame | list[pd.DataFrame]:
    model = model_of(result, dynamic=True)
    if not isinstance(changes, Mapping) or not changes:
        raise ValueError('changes must map nodes to their new values, as in {"rain": 0}')
    trials = [_table(each, model) for each in trials_of(data)]
    given = {place_of(model, node): _by_trial(node, each, trials) for node, each in changes.items()}
    names = [model.nodes[node] for node in given]
    moved = on_paths(result.graph, names, result.nodes)
    if spinning := [
        n
        for n, u in zip(model.nodes, model.units, strict=True)
        if n in moved and n not in names and u.scale.kind == SINE
    ]:
        raise ValueError(
            f"{spinning[0]!r} is an angle that spins, and the model holds only its sine"
        )

    def replayed(equations: Sequence[Equation]) -> list[Floats]:
        step = Step(model, equations, [*given])
        return [
            _replay(
                model, step, trial.to_numpy(float), {node: own[i] for node, own in given.items()}
            )
            for i, trial in enumerate(trials)
        ]

    found = replayed(model.equations)
    before, after = np.vstack([trial.to_numpy(float) for trial in trials]), np.vstack(found)
    notes = [
        *caveats(result, moved, slopes=False),
        *undirected(result, names, result.nodes),
        *_outside(model, after),
    ]
    if len(result.possible):
        sizes = [
            np.nanmean(np.abs(each - after), axis=0)
            for each in (before, np.vstack(replayed(model.with_possible)))
        ]
        if changed := [
            printable(model.nodes[i]) for i in np.flatnonzero(sizes[1] > _CHANGED * sizes[0])
        ]:
            notes.append(with_possible(result, f"would differ for {', '.join(changed)}"))
    tables = [
        pd.DataFrame(values, trial.index, trial.columns)
        for values, trial in zip(found, trials, strict=True)
    ]
    told(tables[0], notes)
    return tables if len(tables) > 1 or isinstance(data, list | tuple) else tables[0]


def _table(trial: Any, model: Model) -> pd.DataFrame:
    table = on_time_axis(as_table(trial))
    if missing := [node for node in model.nodes if node not in table.columns]:
        raise ValueError(
            f"the data have the columns {table.columns.tolist()}, and lack the model's {missing}"
        )
    if np.isinf(values := table.loc[:, model.nodes].astype(float)).any(axis=None):
        raise ValueError("the data hold infinite values; make them NaN to treat them as gaps")
    return values


def _by_trial(node: Any, values: Any, trials: list[pd.DataFrame]) -> list[Floats]:
    """A constant or a series for all trials, or a list with one for each."""
    several = isinstance(values, list | tuple) and len(values) == len(trials) and np.ndim(values[0])
    courses = []
    for own, trial in zip(values if several else [values] * len(trials), trials, strict=True):
        if isinstance(own, pd.Series) and own.index.is_unique and own.index.isin(trial.index).all():
            own = own.reindex(trial.index)
        if np.shape(own) not in ((), (len(trial),)):
            raise ValueError(
                f"changes gives {node!r} the shape {np.shape(own)}, for {len(trial)} rows; give a "
                "number, or a value for each row"
            )
        course = pd.to_numeric(pd.Series(np.broadcast_to(own, len(trial))), errors="coerce")
        if course.isna().all() or np.isinf(course).any():
            raise ValueError(f"changes must give {node!r} finite numbers")
        courses.append(course.to_numpy(float))
    return courses


def _outside(model: Model, values: Floats) -> Iterator[str]:
    for node, units, series in zip(model.nodes, model.units, values.T, strict=True):
        margin = _OUTSIDE * (units.high - units.low)
        if len(far := series[(series < units.low - margin) | (series > units.high + margin)]):
            yield (
                f"{printable(node)} reaches {far[np.abs(far).argmax()]:.4g}, far outside the "
                f"{units.low:.4g} to {units.high:.4g} that the model was fitted on."
            )


class Step:
    """Predicts every node that is not `fixed` from the last `depth` samples, the present last.

    Functions of time are left out, since a replay keeps them as they were.
    """

    def __init__(self, model: Model, equations: Sequence[Equation], fixed: Sequence[int]) -> None:
        rows = [
            (node, value, term)
            for node, equation in enumerate(equations)
            for value, term in zip(equation.coefficients[1:], equation.terms, strict=True)
            if node not in fixed and term[0].node != TIME and term[0].shape != EVENTS
        ]
        factors: dict[Factor, int] = {}
        places = [[factors.setdefault(f, len(factors)) for f in term] for *_, term in rows]
        taps = [taps_of(factor, model.units[factor.node].taps) for factor in factors]
        self.depth, self._n_nodes = max(map(len, taps), default=1), len(equations)
        reads = sparse.lil_array((len(factors) + 1, self.depth * self._n_nodes))
        for i, (factor, own) in enumerate(zip(factors, taps, strict=True)):
            lags = np.flatnonzero(own)
            reads[i, (self.depth - 1 - lags) * self._n_nodes + factor.node] = own[lags]
        self._reads = reads.tocsr()
        self._curved = np.flatnonzero([factor.shape in (BOUNDED, WAVE) for factor in factors])
        self._waves = np.array([factor.size for factor in factors])[self._curved]
        self._factors = np.array([(each + [-1] * 2)[:3] for each in places], int).reshape(-1, 3).T
        self._targets = np.array([node for node, *_ in rows], int)
        self._values = np.array([value for _, value, _ in rows])
        self.n_rounds = 1 + len({node for node, _, term in rows if not all(f.lag for f in term)})
        """A change must pass along every link of lag 0 in turn."""

    def __call__(self, window: Floats) -> Floats:
        values = self._reads @ window.ravel()
        values[-1] = 1
        if len(self._curved):
            values[self._curved] = shaped(values[self._curved], self._waves)
        terms = self._values * values[self._factors].prod(axis=0)
        return np.asarray(np.bincount(self._targets, terms, self._n_nodes), np.float64)


def _replay(model: Model, step: Step, values: Floats, given: Mapping[int, Floats]) -> Floats:
    """Each node changes by as much as its prediction does. A gap stays, and passes changes on."""
    after = values.copy()
    for node, course in given.items():
        after[:, node] = course
    before, changed = (_standardised(each, model.units) for each in (values, after))
    start = np.repeat(before[:1], step.depth - 1, axis=0)
    old, new = np.vstack([start, before]), np.vstack([start, changed])
    with np.errstate(over="ignore", invalid="ignore"):
        for row in range(len(values)):
            window = slice(row, row + step.depth)
            shock = changed[row] - step(old[window])
            for _ in range(step.n_rounds):
                new[row + step.depth - 1] = shock + step(new[window])
        change = (new - old)[step.depth - 1 :]
        for node, units in enumerate(model.units):
            if node not in given:
                after[:, node] += _in_units(before[:, node], change[:, node], units)
    free = np.delete(np.arange(len(model.nodes)), [*given])
    if not np.abs(change[:, free]).max(initial=0) < _DIVERGED or np.isinf(after).any():
        raise ValueError(
            "the fitted model diverges under this change; try a smaller or a shorter one"
        )
    return after


def _standardised(values: Floats, units: Sequence[Units]) -> Floats:
    scaled = [
        (u.scale(series) - u.mean) / u.spread for series, u in zip(values.T, units, strict=True)
    ]
    filled = pd.DataFrame(np.transpose(scaled)).interpolate(limit_direction="both")
    return np.asarray(filled.fillna(0))


def _in_units(level: Floats, change: Floats, units: Units) -> Floats:
    old, step = units.mean + units.spread * level, units.spread * change
    if units.scale.kind == LOGARITHMIC:
        step = np.sinh(old + step) - np.sinh(old)
    return np.asarray(units.scale.width * step)
