"""A link's delay d, from C(L) [A(L) y(t) - c f(x(t - d))] = e(t) (Box and Jenkins 1970).

A filter that both series have passed through, or a rhythm in the source, smears a link over many
lags of an equation. Here it goes into C, and leaves the link at one.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from .autoregression import longest_order
from .constants import C
from .fit import Fit
from .regression import RIDGE, TINY, thinned, unexplained
from .scan import Scan
from .target import Target
from .terms import EVENTS, LEVEL, Columns, Factor, has_node, is_linear, moved, nodes_in

_ORDERS = (1, 2, 4)
"""Of A."""
_STEPS, _DAMPING, _ROWS = 4, 0.9, 10_000


class Delay(NamedTuple):
    """The best lag, and the range of those that fit about as well."""

    lag: int
    low: int
    high: int


def delay_of(target: Target, fit: Fit, source: int, shock: Floats | None, at_once: bool) -> Delay:
    """`shock` is the source's, at every sample, if it correlates with the target's.

    The link may then act `at_once`, with lag 0, and at any other lag the correlation costs a term.
    """
    lead, lags = fit.lead(source), target.reading.lags
    lag = next(factor.lag for factor in lead if factor.node == source)
    sharp = shock is None and len(fit.places(source)) == 1 and lead[0].shape == LEVEL
    if (
        nodes_in([lead]) != {source}
        or lags.first > 1
        or (sharp and len(fit.places(target.node)) <= 2)
    ):
        return _by_moving(target, fit, source, lag)
    own = [t[0].lag for t in fit.terms if len(t) == 1 and t[0][::2] == (target.node, LEVEL)]
    order, used = max([1, *own]), [fit.terms[i][0].lag for i in fit.places(source)]
    last = max(lag + order, lags.short[-1], *(each for each in used if each < lag + C.order))
    delays = np.arange(max(int(shock is None), lag - C.order), min(lags.last, last) + 1)
    costs = _by_filters(target, fit, source, lag, shock, delays, order + 2)
    found = _best(delays, costs := costs + lags.prior(delays) / 2)
    if not found.lag and (not at_once or _lags_remain(target, fit, source)):
        return _best(delays[1:], costs[1:])._replace(low=0)
    return found


def _lags_remain(target: Target, fit: Fit, source: int) -> bool:
    """Whether the source's past still tells something, given its present. Then it has a lag."""
    if len(fit.places(source)) > 2:
        return True
    wider = target.fit([*fit.terms, (Factor(source, 0),)])
    past = [
        term for term in wider.terms if not has_node(term, source) or term == (Factor(source, 0),)
    ]
    saved = len(target.rows) * np.log(target.fit(past).variance / wider.variance)
    return bool(saved * fit.robustness(source) > C.tie)


def _best(delays: Ints, costs: Floats) -> Delay:
    near = delays[costs <= costs.min() + C.tie]
    return Delay(int(delays[costs.argmin()]), int(near[0]), int(near[-1]))


def _by_moving(target: Target, fit: Fit, source: int, lag: int) -> Delay:
    """For a link that needs no filter, or that none describes: move its largest term."""
    lags, lead = target.reading.lags, fit.lead(source)
    delays = np.union1d(lags.short, lags.around(lag))
    terms = [moved(lead, source, each) for each in delays.tolist()]
    scan = Scan(target, target.fit([term for term in fit.terms if not has_node(term, source)]))
    return _best(delays, lags.prior(delays) - scan.gains(target.columns(terms)))


def _by_filters(
    target: Target, fit: Fit, source: int, lag: int, shock: Floats | None, delays: Ints, order: int
) -> Floats:
    """The penalised deviance at each delay, with C of that `order`."""
    data, node, position = target.data, target.node, target.data.recording.position
    orders = [each for each in _ORDERS if each <= longest_order(position)]
    depth, rows = orders[-1] + order + 1, thinned(target.rows, _ROWS, C.order)
    start = min(max(depth, delays[-1] + order), np.quantile(position[rows], 1 / 4))
    columns = Columns(data, rows := rows[position[rows] >= start])
    outliers = any(term[0][::2] == (source, EVENTS) for term in fit.terms)
    pair = data.level[[node, source]] + outliers * data.events[[node, source]]
    pair[1] = pair[1] if outliers else _drive(target, fit, source, lag)
    table = [columns.read(pair, 0, each) for each in range(depth)]
    table += [columns.read(pair, 1, each) for each in range(delays[0], delays[-1] + order + 1)]
    others = [
        t for t in fit.terms if not has_node(t, source) and not (is_linear(t) and t[0].node == node)
    ]
    table += [] if shock is None else [columns.read(shock[None], 0, each) for each in range(2)]
    left = unexplained(np.array(table), columns(others))
    gram = left @ left.T
    gram += np.diag(
        RIDGE * gram.diagonal()
        + len(rows) * target.dither**2 * (np.arange(len(gram)) < depth)
        + TINY
    )
    # Each candidate is a delay, and a number of the source's shocks that are taken out.
    counts = [0] if shock is None else [1, 2]
    candidates = [(i, count) for i, d in enumerate(delays) for count in (counts if d else [0])]
    given = {0: gram}
    for count in filter(None, counts):
        own = np.arange(count) - 2
        given[count] = gram - gram[:, own] @ np.linalg.solve(gram[np.ix_(own, own)], gram[own])
    # For each, the cross-products of the terms of A and c, each at the lags of C.
    places = np.add.outer(
        [[0, depth + i, *range(1, orders[-1] + 1)] for i, _ in candidates], range(order + 1)
    )
    grams = np.array(
        [
            given[count][p[:, None, :, None], p[:, None]]
            for (_, count), p in zip(candidates, places, strict=True)
        ]
    )
    taps = [
        np.pad(each, (0, order))[: order + 1] / each[0]
        for each in (np.ones(1), data.units[node].taps)
    ]
    starts, sizes = np.repeat(taps, len(orders), axis=0), np.tile(orders, len(taps))
    misfits = _least_squares(grams, starts, np.arange(orders[-1] + 1) <= sizes[:, None])
    weight = (len(rows) - len(others) - depth) * fit.robustness(source)
    costs = (weight * np.log(np.maximum(misfits, RIDGE)) + C.pole_cost * sizes).min(axis=1)
    place, count = np.transpose(candidates)
    return np.asarray(
        np.minimum.reduceat(
            costs + C.own_cost * (count + (count > 0)), np.unique(place, return_index=True)[1]
        )
    )


def _least_squares(grams: Floats, starts: Floats, free: Bools) -> Floats:
    """The least sum of squares, by delay and start. `free` flags the terms after y that may enter.

    C follows exactly from A and c, whose Gauss-Newton steps allow for that (Kaufman 1975).
    """
    n_delays, n_terms, _, n_taps, _ = grams.shape
    flat = grams.reshape(n_delays, n_terms**2, n_taps**2)
    crossed = grams.transpose(0, 2, 3, 1, 4).reshape(n_delays, n_terms * n_taps, -1)
    noise = np.tile(starts, (n_delays, 1, 1))
    link, least = np.tile(np.eye(n_terms)[0], (*noise.shape[:2], 1)), np.inf
    fixed, allowed = np.diag(np.full(n_taps - 1, RIDGE)), np.zeros(1)

    def contracted(first: Floats, second: Floats, table: Floats, size: int) -> Floats:
        products = (first[..., None] * second[..., None, :]).reshape(*first.shape[:2], -1)
        return (products @ table).reshape(*first.shape[:2], size, -1)

    for step in range(_STEPS):
        outer = contracted(noise, noise, flat.mT, n_terms)
        curvature = np.where(
            free[..., None] & free[..., None, :],
            (outer - allowed)[..., 1:, 1:],
            np.eye(n_terms - 1),
        )
        slope = np.vecdot(outer, link[..., None, :])[..., 1:] * free
        link[..., 1:] -= np.linalg.solve(
            curvature * (1 + RIDGE * np.eye(n_terms - 1)), slope[..., None]
        )[..., 0]
        inner = contracted(link, link, flat, n_taps)
        solved = np.linalg.solve(inner[..., 1:, 1:] * (1 + fixed), inner[..., 1:, :1])
        noise[..., 1:] = -solved[..., 0]
        least = np.minimum(least, np.vecdot(noise, inner[..., 0]))
        both = contracted(link, noise, crossed, n_terms)[..., 1:]
        allowed = (
            _DAMPING
            * both
            @ np.linalg.solve(inner[..., 1:, 1:] * (1 + fixed), both.mT)
            * (step > 0)
        )
    return np.asarray(least)


def _drive(target: Target, fit: Fit, source: int, lag: int) -> Floats:
    """f(x) at every sample: the source's level, or the curve that it has at its main lag."""
    own = [i for i, term in enumerate(fit.terms) if {f[:2] for f in term} == {(source, lag)}]
    if all(is_linear(fit.terms[i]) for i in own):
        return target.data.bridged(source)
    now = [tuple(Factor(source, 0, *f[2:]) for f in fit.terms[i]) for i in own]
    return np.asarray(
        fit.coefficients[1:][own] @ Columns(target.data, np.arange(target.data.level.shape[1]))(now)
    )
