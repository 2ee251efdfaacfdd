"""Which terms to offer next. Most would gain nothing, and each one in a pool slows its search."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from . import offers
from .autoregression import longest_order
from .constants import C
from .offers import CURVES, HIDDEN, TRENDS, Offer
from .pool import Pool
from .regression import best_prefix, centred
from .scan import Scan
from .target import Target
from .terms import BOUNDED, COMMON, CYCLE, INNOVATION, LEVEL, TIME, Factor, Term

_ROWS_PER_WAVE = 50


class Menu:
    """Fills a target's `pool`, first with its own past and its `courses` in time.

    Attributes:
        start: The places of a first choice of its own lags.
        timed: Those of the functions of time that it is likely to need.
        earlier: Those of an equation that was chosen on fewer rows.
        own: The factors by which a source may be multiplied, or None for no curves.
    """

    def __init__(self, target: Target, courses: Callable[[int], list[Offer]]) -> None:
        self._target, self._courses, self._lags = target, courses, target.reading.lags
        reading, node, n_rows = target.reading, target.node, len(target.rows)
        recording, lag = target.data.recording, reading.lags.first
        self.pool = pool = Pool(target.columns, target.cleaned, target.n_spent)
        self._n_waves = min(C.order, n_rows // _ROWS_PER_WAVE) * (n_rows >= C.rich_rows)
        if past := reading.pasts[node]:
            self.start = [*range(pool.offer(offers.own_linear(node, past)))]
            self._state = [Factor(node, each, BOUNDED) for each in past]
        else:
            order = max(C.short_lags, len(target.data.units[node].taps) + 2)
            order = min(order, longest_order(recording.position))
            reach = max(1, len(recording.trial) // recording.n_trials // C.rows_per_term)
            pool.offer(offers.own_linear(node, range(lag, lag + order), reach))
            # A filtered series has a moving average that no number of lags exhausts.
            shocks = range(lag, lag + order // 2 * (order > C.order / 2))
            pool.offer(Offer((Factor(node, i, INNOVATION),), C.own_cost, (node,)) for i in shocks)
            size = best_prefix(pool.table(range(order)), centred(target.cleaned), C.own_cost)
            self.start, self._state = [*range(size)], offers.own_state(node, lag, reach)
        trends = offers.trends(len(recording.trial)) * (TRENDS in reading.allow_for)
        signals = range(len(target.data.common) if HIDDEN in reading.allow_for else 0)
        common = [Factor(TIME, each, COMMON, k) for k in signals for each in self._lags.short]
        pool.offer(trends + courses(node) + [Offer((each,), C.own_cost) for each in common])
        self.timed = [pool.places[each.term] for each in trends[:2] + courses(node)]
        self.own, self.earlier = self._state[:1] if reading.curves else None, list[int]()

    def sources(self, best: Mapping[int, Term], scan: Scan, chosen: list[int]) -> int:
        """Every form at the short lags and around each source's `best` term; and its courses,
        which may be all that it passes on. Counts what is new.
        """
        new, lags, events = list[Offer](), self._lags, self._target.data.has_events
        for source, term in best.items():
            at = sorted({*lags.short, *lags.around(term[0].lag)})
            new += offers.source_terms(source, at, lags, self.own, events[source])
            new += [each._replace(prior=C.own_cost) for each in self._courses(source)]
        plain = [e for e in new if e.term[0].shape in (LEVEL, CYCLE) or e.term in best.values()]
        return self.pool.offer(plain) + self.promising(new, scan, chosen, C.own_cost)

    def finer(self, scan: Scan, chosen: list[int]) -> int:
        """More courses in time, more of the own past's curves, and the parents' lags and curves."""
        fit, lags, target = scan.fit, self._lags, self._target
        new = offers.courses_in(scan.residual, target.rows, target.reading.allow_for)
        new += self.curves(chosen)
        factors = (f for i in np.argsort(fit.sizes) for f in fit.terms[i])
        read = [f for f in factors if f.node not in (TIME, target.node)]
        for node, lag in {(f.node, near) for f in read for near in lags.around(f.lag)}:
            new += offers.source_terms(node, [lag], lags, None, False)
        # The largest parents are the likeliest to show their curves.
        leads = [*{f.node: Factor(f.node, f.lag, BOUNDED) for f in read}.values()]
        leads.sort(key=lambda x: fit.sizes[fit.places(x.node)].max())
        for x in (leads := leads[-C.few :]) if target.reading.curves else ():
            others, n_waves = [y for y in leads if y != x], min(self._n_waves, C.few)
            new += offers.source_terms(x.node, lags.around(x.lag), lags, self.own, False)
            new += offers.parent_curves(x, self._state[:1], others, lags, n_waves)
        return self.promising(sorted(new, key=lambda each: each.term), scan, chosen)

    def curves(self, chosen: list[int]) -> list[Offer]:
        """Of the newest two values at first, and of more once one has been chosen."""
        if not any(CURVES in self.pool.offers[i].owners for i in chosen):
            return offers.own_curves(self._state[:2], min(self._n_waves, C.few))
        size = max(2, int(np.cbrt(len(self._target.rows) / 4)))
        return offers.own_curves(self._state[:size], self._n_waves)

    def promising(
        self, new: Sequence[Offer], scan: Scan, chosen: list[int], least: float = 1
    ) -> int:
        """Offer the terms that would each gain at `least` so much, or are of time and may need
        one another. Their owner must have one that is worth its cost.
        """
        new = [*{each.term: each for each in new if each.term not in self.pool.places}.values()]
        gains = scan.gains(self._target.columns([each.term for each in new])).tolist()
        # A term that fits only a few wild rows gains far less by the sandwich.
        large = [i for i, each in enumerate(new) if gains[i] > each.cost]
        for i, worth in zip(large, scan.worths([new[i] for i in large]), strict=True):
            gains[i] = worth.weight * worth.value
            gains[i] *= gains[i] > new[i].cost / 2
        paid = {owner for i in chosen for owner in self.pool.offers[i].owners}
        owners = {
            each.owners
            for each, gain in zip(new, gains, strict=True)
            if gain > each.cost and gain > each.cost + each.prior * len(set(each.owners) - paid)
        }
        return self.pool.offer(
            each
            for each, gain in zip(new, gains, strict=True)
            if each.owners in owners and (gain > least or each.term[0].node == TIME)
        )


class Shortlist(Menu):
    """For very many rows: the terms that some of them chose from a `menu`, and sources' lines."""

    def __init__(self, target: Target, menu: Menu, equations: Sequence[list[Term]]) -> None:
        self._target, self._lags = target, target.reading.lags
        self.pool = pool = Pool(target.columns, target.cleaned, target.n_spent)
        places = (menu.pool.places[term] for equation in equations for term in equation)
        pool.offer(menu.pool.offers[i] for i in (*menu.start, *places))
        self.start, self.timed, self.own = menu.start, [], None
        self.earlier = [pool.places[term] for term in equations[0]]

    def sources(self, best: Mapping[int, Term], scan: Scan, chosen: list[int]) -> int:
        return self.pool.offer(
            each
            for source, term in best.items()
            for each in offers.source_terms(
                source, sorted({*self._lags.short, term[0].lag}), self._lags, None, True
            )
            if each.term[0].shape == LEVEL or each.term == term
        )

    def finer(self, scan: Scan, chosen: list[int]) -> int:
        return 0

    def curves(self, chosen: list[int]) -> list[Offer]:
        return []
