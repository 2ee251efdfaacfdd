"""A link's delay d, from C(L) [A(L) y(t) - c f(x(t - d))] = e(t) (Box and Jenkins 1970).

A filter that both series have passed through, or a rhythm in the source, smears a link over many
lags of an equation. Here it goes into C, and leaves the link at one.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .autoregression import longest_order
from .constants import C
from .fit import Fit
from .regression import RIDGE, TINY, thinned, unexplained
from .scan import Scan
from .target import Target
from .terms import EVENTS, LEVEL, Columns, Factor, has_node, is_linear, nodes_in

_ORDERS = (1, 2, 4)
"""Of A."""
_STEPS, _ROWS = 8, 10_000


class Delay(NamedTuple):
    """The best lag, and the range of those that fit about as well."""

    lag: int
    low: int
    high: int


def delay_of(target: Target, fit: Fit, source: int, shock: Floats | None) -> Delay:
    """`shock` is the source's, at every sample, if it correlates with the target's.

    The link may then be of lag 0, and at any other lag the correlation costs a term.
    """
    lead, lags = fit.lead(source), target.reading.lags
    lag = next(factor.lag for factor in lead if factor.node == source)
    if nodes_in([lead]) != {source} or lead[0].shape == EVENTS or lags.first > 1:
        return _by_moving(target, fit, source, lag)
    own = [t[0].lag for t in fit.terms if len(t) == 1 and t[0][::2] == (target.node, LEVEL)]
    order, used = max([1, *own]), [fit.terms[i][0].lag for i in fit.places(source)]
    last = max(lag + order, lags.short[-1], *(each for each in used if each < lag + C.order))
    delays = np.arange(max(int(shock is None), lag - C.order), min(lags.last, last) + 1)
    costs = _by_filters(target, fit, source, lag, shock, delays, order)
    found = _best(delays, costs := costs + lags.prior(delays))
    if not found.lag and _lags_remain(target, fit, source):
        return _best(delays[1:], costs[1:])._replace(low=0)
    return found


def _lags_remain(target: Target, fit: Fit, source: int) -> bool:
    """Whether the source's past still tells something, given its present. Then it has a lag."""
    wider = target.fit([*fit.terms, (Factor(source, 0),)])
    past = [term for term in wider.terms if not has_node(term, source) or term == (Factor(source, 0),)]
    saved = len(target.rows) * np.log(target.fit(past).variance / wider.variance)
    return bool(saved * fit.robustness(source) > C.tie)


def _best(delays: Ints, costs: Floats) -> Delay:
    near = delays[costs <= costs.min() + C.tie]
    return Delay(int(delays[costs.argmin()]), int(near[0]), int(near[-1]))


def _by_moving(target: Target, fit: Fit, source: int, lag: int) -> Delay:
    """For a link that no filter describes, such as a product: move its largest term."""
    lags, lead = target.reading.lags, fit.lead(source)
    delays = np.union1d(lags.short, lags.around(lag))
    moved = [tuple(f._replace(lag=d) if f.node == source else f for f in lead) for d in delays]
    scan = Scan(target, target.fit([term for term in fit.terms if not has_node(term, source)]))
    return _best(delays, lags.prior(delays) - scan.gains(target.columns(moved)))


def _by_filters(
    target: Target, fit: Fit, source: int, lag: int, shock: Floats | None, delays: Ints, order: int
) -> Floats:
    """The penalised deviance at each delay, with C of that `order`, by alternating least squares."""
    data, node, position = target.data, target.node, target.data.recording.position
    orders = [each for each in _ORDERS if each <= longest_order(position)]
    depth, rows = orders[-1] + order + 1, thinned(target.rows, _ROWS, C.order)
    start = min(max(depth, delays[-1] + order), np.quantile(position[rows], 1 / 4))
    columns = Columns(data, rows := rows[position[rows] >= start])
    drive = _drive(target, fit, source, lag)[None]
    table = [columns.read(data.level, node, each) for each in range(depth)]
    table += [columns.read(drive, 0, each) for each in range(delays[0], delays[-1] + order + 1)]
    others = [
        t
        for t in fit.terms
        if nodes_in([t]) != {source} and not (is_linear(t) and t[0].node == node)
    ]
    left = unexplained(np.array(table + ([] if shock is None else [shock[rows]])), columns(others))
    gram = left @ left.T
    gram += np.diag(
        RIDGE * gram.diagonal()
        + len(rows) * target.dither**2 * (np.arange(len(gram)) < depth)
        + TINY
    )
    given = gram if shock is None else gram - np.outer(gram[-1], gram[-1]) / gram[-1, -1]
    # For each delay, the cross-products of the terms of A and c, each at the lags of C.
    firsts = [[0, depth + i, *range(1, orders[-1] + 1)] for i in range(len(delays))]
    places = np.add.outer(firsts, range(order + 1))
    grams = np.array(
        [
            (given if d else gram)[p[:, None, :, None], p[:, None]]
            for d, p in zip(delays, places, strict=True)
        ]
    )
    taps = np.pad(data.units[node].taps, (0, order))[: order + 1]
    starts = np.repeat([np.eye(order + 1)[0], taps / taps[0]], len(orders), axis=0)
    sizes = np.tile(orders, 2)
    misfits = _alternate(grams, starts, np.arange(orders[-1] + 1) <= sizes[:, None])
    weight = (len(rows) - len(others) - depth) * fit.robustness(source)
    costs = (weight * np.log(np.maximum(misfits, RIDGE)) + C.own_cost * sizes).min(axis=1)
    return np.asarray(costs + C.own_cost * (delays > 0))


def _alternate(grams: Floats, starts: Floats, free: np.ndarray) -> Floats:
    """The least sum of squares, by delay and start. `free` flags the terms after y that may enter."""
    n_delays, n_terms, _, n_taps, _ = grams.shape
    flat, noise = grams.reshape(n_delays, n_terms**2, -1), np.tile(starts, (n_delays, 1, 1))

    def solved(products: Floats, free: np.ndarray) -> tuple[Floats, Floats]:
        unit = np.eye(products.shape[-1] - 1)
        inner = np.where(
            free[..., None] & free[..., None, :], products[..., 1:, 1:] * (1 + RIDGE * unit), unit
        )
        weights = -np.linalg.solve(inner, products[..., 1:, :1] * free[..., None])[..., 0]
        weights = np.concatenate([np.ones((*weights.shape[:-1], 1)), weights], axis=-1)
        return weights, np.vecdot(weights, products[..., 0])

    def squared(weights: Floats) -> Floats:
        return (weights[..., None] * weights[..., None, :]).reshape(*weights.shape[:2], -1)

    for _ in range(_STEPS):
        link, _ = solved((squared(noise) @ flat.mT).reshape(n_delays, -1, n_terms, n_terms), free)
        products = (squared(link) @ flat).reshape(n_delays, -1, n_taps, n_taps)
        noise, misfits = solved(products, np.ones(n_taps - 1, bool))
    return misfits


def _drive(target: Target, fit: Fit, source: int, lag: int) -> Floats:
    """f(x) at every sample: the source's level, or the curve that it has at its main lag."""
    level = target.data.level[source]
    own = [i for i, term in enumerate(fit.terms) if {f[:2] for f in term} == {(source, lag)}]
    if all(is_linear(fit.terms[i]) for i in own):
        return np.asarray(level)
    now = [tuple(Factor(source, 0, *f[2:]) for f in fit.terms[i]) for i in own]
    return np.asarray(fit.coefficients[1:][own] @ Columns(target.data, np.arange(len(level)))(now))
