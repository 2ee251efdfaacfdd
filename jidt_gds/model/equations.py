"""Every node's equation, on request."""

from collections.abc import Collection, Hashable, Mapping
from functools import cached_property

import numpy as np

from . import offers
from .constants import C
from .menu import Menu, Shortlist
from .offers import SHIFTS, TRENDS, Offer
from .pool import Pool
from .prepared import Prepared
from .regression import best_prefix, centred, unexplained
from .reshaping import reshaped
from .selection import Choice, Selection
from .target import Reading, Target
from .terms import CYCLE, LEVEL, PHASE, PULSE, Term

_MOST_VALUES = 2**24
"""Of the terms in a target's own past, over its rows."""


class Equations:
    """Chooses any target's equation. It is pickled for remote workers."""

    def __init__(self, data: Prepared, reading: Reading) -> None:
        self.data, self.reading = data, reading
        self._courses: dict[int, list[Offer]] = {}
        self._forced: dict[Hashable, list[Term]] = {}

    @cached_property
    def targets(self) -> list[Target]:
        return [self._target(node) for node in range(len(self.data.level))]

    def _target(self, node: int) -> Target:
        """It has every row that memory allows, unless its own past needs a very long equation.

        That is an approximation, whose errors more rows would only turn into links.
        """
        whole = Target(self.data, node, self.reading)
        if (thin := self._thinned(whole)) is whole:
            return whole
        size = len(Selection(thin, Menu(thin, lambda _: [])).choice((), {}, np.inf).terms)
        most = _MOST_VALUES // max(size, C.few)
        return thin if size > C.order else Target(self.data, node, self.reading, most)

    def choice(
        self,
        node: int,
        sources: Collection[int],
        forced: Mapping[int, int],
        needed: float,
        reshape: bool = False,
    ) -> Choice:
        """See `Selection.choice`. A source that shares too few rows with the target is left out.

        With `reshape` the equation is for the node's `reshaped` future, and empty if it has none.
        """
        target, every = self.targets[node], np.array([*sources, *forced], int)
        series = reshaped(self._thinned(target)) if reshape else None
        if len(target.rows) < C.fewest_rows or (reshape and series is None):
            return Choice([], {}, {}, {}, {})
        target = target if series is None else target.of(series)
        shared = target.columns.read(self.data.known, every, self.reading.lags.first).sum(axis=1)
        enough = set(every[shared >= C.fewest_rows].tolist())
        forced = {source: lag for source, lag in forced.items() if source in enough}
        thin = self._thinned(target)
        thin = thin if thin is target or series is None else thin.of(series)
        found = Selection(thin, menu := Menu(thin, self.courses)).choice(enough, forced, needed)
        if thin is target:
            return found
        shortlist = Shortlist(target, menu, [found.terms, *found.equations.values()])
        del menu  # its pool is large
        return Selection(target, shortlist).choice(enough, forced, needed)

    def _thinned(self, target: Target) -> Target:
        many = len(target.rows) > 2 * C.most_rows
        return Target(self.data, target.node, self.reading, C.most_rows) if many else target

    def forced(self, node: int, parents: Mapping[int, int]) -> list[Term]:
        """The equation with just these parents."""
        if (key := (node, *sorted(parents.items()))) not in self._forced:
            self._forced[key] = self.choice(node, (), parents, np.inf).terms
        return self._forced[key]

    def courses(self, node: int) -> list[Offer]:
        """The functions of time that a node shows beyond a short past of its own."""
        if node not in self._courses:
            enough = len(self.targets[node].rows) >= C.fewest_rows
            self._courses[node] = _courses(self._thinned(self.targets[node])) if enough else []
        return self._courses[node]


def _courses(target: Target) -> list[Offer]:
    allow_for, pool = target.reading.allow_for, Pool(target.columns, target.cleaned, 0)
    pool.offer(offers.own_linear(target.node, (1, 2)))
    pool.offer(offers.trends(target.data.level.shape[1]) * (TRENDS in allow_for))
    table = pool.table(range(len(pool.offers)))
    chosen = [*range(best_prefix(table, centred(target.cleaned), C.own_cost))]
    # The series itself places a large shift more sharply than what its past leaves of it.
    pool.offer(offers.courses_in(centred(target.cleaned), target.rows, allow_for))
    if SHIFTS in allow_for and pool.offer(swept := offers.sweep(target.cleaned, target.rows)):
        start = [0, 1, *(pool.places[each.term] for each in swept)]
        chosen = min(pool.best(chosen), pool.best(start), key=pool.criterion)
    for _ in range(C.few):
        chosen = pool.best(chosen)
        residual = unexplained(target.cleaned, pool.table(chosen))
        if not pool.offer(offers.courses_in(residual, target.rows, allow_for)):
            break
    shapes = [each.term[0].shape for each in pool.offers]
    taken = {pool.offers[i].owners for i in chosen if shapes[i] not in (LEVEL, PULSE)}
    patterns = {each.owners for each in pool.offers if each.term[0].shape == PHASE}
    return [
        each
        for i, each in enumerate(pool.offers)
        if each.owners in taken
        and (i in chosen or (shapes[i] in (CYCLE, PULSE) and each.owners not in patterns))
    ]
