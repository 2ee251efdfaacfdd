"""The mean slopes of an equation, which make of it a linear one."""

import numpy as np

from ..arrays import Floats
from .fit import Fit
from .model import Equation
from .target import Target
from .terms import BOUNDED, EVENTS, TIME, WAVE, Factor, Term, shaped

_STEP = 0.1
"""A curve's slope is taken over so many standard deviations each way, or between its levels."""


def equation_of(target: Target, fit: Fit) -> Equation:
    scores = fit.whiten.T @ (fit.basis * fit.left_out)
    slopes = [_slopes(target, term, i) for term in fit.terms for i in range(len(term))]
    covariance, table = scores @ scores.T, np.array(slopes).reshape(-1, 2)
    return Equation(fit.terms, fit.coefficients, covariance, table, len(target.rows))


def _slopes(target: Target, term: Term, place: int) -> Floats:
    """The term's mean slope in one factor's series: standardised, and in the data's units.

    A node's own past stays standardised, since it carries a change along on the node's own scale.
    """
    (node, lag, shape, size), read, data = term[place], target.columns.factor, target.data
    if node == TIME or shape == EVENTS:
        return np.zeros(2)
    slope, level = np.ones(len(target.rows)), read(Factor(node, lag))
    for other in term[:place] + term[place + 1 :]:
        slope = slope * read(other)
    if shape in (BOUNDED, WAVE):
        step = max(_STEP, np.ptp(level) / (2 * data.n_values[node]))
        whole = level + target.columns.read(data.response, node, lag)
        slope *= (shaped(whole + step, size) - shaped(whole - step, size)) / (2 * step)
    units = data.units[target.node].slope(target.cleaned) / data.units[node].slope(level)
    return np.array([slope.mean(), np.mean(slope if node == target.node else slope * units)])
