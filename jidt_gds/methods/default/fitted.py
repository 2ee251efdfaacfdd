"""The model of a graph: its equations, fitted on all rows."""

from collections.abc import Sequence

import numpy as np

from ...graphs import Parents
from ...model.constants import C
from ...model.fit import Fit
from ...model.model import Equation, Model
from ...model.regression import TINY
from ...model.selection import ALL
from ...model.target import Target
from ...model.terms import TIME, Term
from .links import Tester
from .network import Network


def model_of(tester: Tester, network: Network, parents: Sequence[Parents]) -> Model:
    data, reading = tester.equations.data, tester.equations.reading
    equations, with_possible, residuals, skill = (
        [],
        [],
        np.zeros(data.level.shape),
        np.full((len(parents), 2), np.nan),
    )
    for node, (choice, target) in enumerate(
        zip(tester.choices, tester.equations.targets, strict=True)
    ):
        if not choice.equations:
            equations.append(empty := Equation([], np.zeros(1), np.zeros((1, 1))))
            with_possible.append(empty)
            continue
        target, fits = Target(data, node, reading, whole=True), dict[tuple[Term, ...], Fit]()

        def fitted(
            terms: list[Term], target: Target = target, fits: dict[tuple[Term, ...], Fit] = fits
        ) -> Fit:
            return fits.get(key := tuple(terms)) or fits.setdefault(key, target.fit(terms))

        ties = {
            s for (s, t), objection in network.objections.items() if t == node and objection.tie
        }
        kept = fitted(choice.with_only({*parents[node], node}))
        wider = choice.with_only({*parents[node], *ties, node})
        wider = choice.equations[TIME] if ties & choice.displaced.keys() else wider
        equations.append(Equation.of(kept))
        with_possible.append(Equation.of(fitted(wider)))
        residuals[node] = target.spread(kept.residual)
        ahead = [term for term in kept.terms if all(f.lag or f.node == TIME for f in term)]
        skill[node] = (
            _skill(fitted(choice.equations[ALL] if parents[node] else ahead)),
            _skill(fitted(ahead)),
        )
    counts = np.sqrt(np.count_nonzero(residuals, axis=1, keepdims=True)) + TINY
    shocks = (residuals / counts) @ (residuals / counts).T
    return Model(
        data.recording.names,
        data.units,
        equations,
        with_possible,
        shocks,
        skill,
        data.level.shape[1],
    )


def _skill(fit: Fit) -> float:
    """R² of each row's prediction by a fit to all the others."""
    errors = fit.left / np.maximum(1 - np.einsum("ij,ij->j", fit.basis, fit.basis), C.level)
    return float(1 - np.mean(errors**2) / (fit.future.var() + TINY))
