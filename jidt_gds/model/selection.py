"""Find one target's best equation, and what each source is worth to it."""

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import NamedTuple

import numpy as np

from . import offers
from .autoregression import longest_order
from .constants import C
from .offers import CURVES, TRENDS, Offer
from .pool import Pool
from .prepared import Prepared
from .regression import best_prefix, centred, unexplained
from .scan import Scan, Worth
from .target import Reading, Target
from .terms import BOUNDED, CYCLE, INNOVATION, LEVEL, PULSE, TIME, Factor, Term, nodes_in

_ROUNDS, _SOURCES_AT_ONCE, _COURSES, _ROWS_PER_WAVE, _WAVES = 24, 8, 8, 50, 8


class Choice(NamedTuple):
    """A target's equation, and what was learnt on the way.

    Attributes:
        worths: Of each source, given the other parents.
        alone: Of each source, given none.
        displaced: Of the sources that pass only where no function of time is allowed.
        equations: By parent, the best equation without it. `ALL` has none of the parents, and
            `TIME` no function of time, if that fits about as well.
    """

    terms: list[Term]
    worths: dict[int, Worth]
    alone: dict[int, Worth]
    displaced: dict[int, Worth]
    equations: dict[int, list[Term]]

    @property
    def parents(self) -> list[int]:
        return sorted(node for node in self.equations if node >= 0)

    def with_only(self, nodes: set[int]) -> list[Term]:
        """The equation without its other parents."""
        gone = [parent for parent in self.parents if parent not in nodes]
        terms = self.equations[ALL if gone == self.parents else gone[0]] if gone else self.terms
        return [term for term in terms if not nodes_in([term]).intersection(gone)]

    def lag(self, source: int) -> int:
        """That of the source's largest term."""
        return next(factor.lag for factor in self.worths[source].term if factor.node == source)


ALL = -2


class Equations:
    """Chooses any target's equation. It is pickled for remote workers."""

    def __init__(self, data: Prepared, reading: Reading) -> None:
        self.data, self.reading = data, reading
        self.targets = [Target(data, node, reading) for node in range(len(data.level))]
        self._courses: dict[int, list[Offer]] = {}
        self._forced: dict[Hashable, list[Term]] = {}

    def choice(
        self, node: int, sources: Collection[int], forced: Mapping[int, int], needed: float
    ) -> Choice:
        """See `Selection.choice`. A source that shares too few rows with the target is left out."""
        target, lag = self.targets[node], self.reading.lags.first
        every = np.array([*sources, *forced], int)
        enough = set(
            every[
                target.columns.read(self.data.known, every, lag).sum(axis=1) >= C.fewest_rows
            ].tolist()
        )
        if len(target.rows) < C.fewest_rows:
            return Choice([], {}, {}, {}, {})
        forced = {source: at for source, at in forced.items() if source in enough}
        return Selection(target, self.courses).choice(enough, forced, needed)

    def forced(self, node: int, parents: Mapping[int, int]) -> list[Term]:
        """The equation with just these parents."""
        if (key := (node, *sorted(parents.items()))) not in self._forced:
            self._forced[key] = self.choice(node, (), parents, np.inf).terms
        return self._forced[key]

    def courses(self, node: int) -> list[Offer]:
        if node not in self._courses:
            enough = len(self.targets[node].rows) >= C.fewest_rows
            self._courses[node] = _courses(self.targets[node]) if enough else []
        return self._courses[node]


def _courses(target: Target) -> list[Offer]:
    """The cycles and shifts that a node shows beyond a short past of its own."""
    allow_for, pool = target.reading.allow_for, Pool(target.columns, target.cleaned, 0)
    pool.offer(offers.own_linear(target.node, (1, 2)))
    pool.offer(offers.trends(target.data.level.shape[1]) * (TRENDS in allow_for))
    chosen = min(pool.best([0]), pool.best([*range(len(pool.offers))]), key=pool.criterion)
    # The series itself places a large shift more sharply than what its past leaves of it.
    pool.offer(offers.courses_in(centred(target.cleaned), target.rows, allow_for))
    for _ in range(_COURSES):
        chosen = pool.best(chosen)
        residual = unexplained(target.cleaned, pool.table(chosen))
        if not pool.offer(offers.courses_in(residual, target.rows, allow_for)):
            break
    taken = {
        pool.offers[i].owners for i in chosen if pool.offers[i].term[0].shape not in (LEVEL, PULSE)
    }
    return [
        each
        for i, each in enumerate(pool.offers)
        if each.owners in taken and (i in chosen or each.term[0].shape in (CYCLE, PULSE))
    ]


class Selection:
    """`courses` has each node's, since a source's cycle or shift may be all that it passes on."""

    def __init__(self, target: Target, courses: Callable[[int], list[Offer]]) -> None:
        self.target, self._courses, self._lags = target, courses, target.reading.lags
        reading, node, rows = target.reading, target.node, target.rows
        position, lag = target.data.recording.position, reading.lags.first
        self.pool = pool = Pool(target.columns, target.cleaned, target.n_spent)
        self._n_waves = min(C.order, len(rows) // _ROWS_PER_WAVE) * (len(rows) >= C.rich_rows)
        self._fixed: list[int] = []
        if past := reading.pasts[node]:
            self._fixed = self._start = [*range(pool.offer(offers.own_linear(node, past)))]
            self._state = [Factor(node, each, BOUNDED) for each in past]
        else:
            order = max(C.short_lags, len(target.data.units[node].taps) + 2)
            order = min(order, longest_order(position))
            reach = len(position) // target.data.recording.n_trials // C.rows_per_term
            pool.offer(offers.own_linear(node, range(lag, lag + order), reach))
            if order > C.order / 2:  # a filtered series has a moving average that no lags exhaust
                pool.offer(
                    Offer((Factor(node, lag + i, INNOVATION),), C.own_cost, (node,))
                    for i in range(order // 2)
                )
            size = best_prefix(pool.table(range(order)), centred(target.cleaned), C.own_cost)
            self._start, self._state = [*range(size)], offers.own_state(node, lag, max(reach, 1))
        pool.offer(offers.own_curves(self._state[:2], min(self._n_waves, _WAVES)))
        trends = offers.trends(len(position)) * (TRENDS in reading.allow_for)
        pool.offer(trends + courses(node))
        self._timed = [pool.places[each.term] for each in trends[:2] + courses(node)]
        self._own = self._state[:1] if reading.curves else None
        self._barred: set[int] = set()

    def choice(self, sources: Collection[int], forced: Mapping[int, int], needed: float) -> Choice:
        """Parents come from `sources`, or are `forced`: at a lag, or with -1 where they do best."""
        pool, every = self.pool, sorted({*sources, *forced})
        if self.target.reading.self_links and self.target.node not in every:
            self._barred.add(self.target.node)
        self._take(self._best_with_time(self._start))
        own, alone = pool.terms(self.chosen), self.scan.best(every, self._own)
        for source, lag in forced.items():
            term = alone[source].term if lag < 0 else (Factor(source, lag),)
            self._offer_sources({source: term})
            pool.offer([Offer(term, C.own_cost, (source,), self._lags.prior(lag))])
            self._fixed = [*self._fixed, pool.places[term]]
        if forced:
            self._take(self._best(self.chosen))
        worths, without = self._search(every, needed, None if forced else alone, _ROUNDS)
        equations = {ALL: own, **{source: pool.terms(rest) for source, rest in without.items()}}
        found = Choice(pool.terms(best := self.chosen), worths, alone, {}, equations)
        if TIME in nodes_in(found.terms) and len(without) < len(every):
            self._barred = {TIME} | self._barred - set(every)
            self._take(self._best([*best, *self._start]))
            worths, timeless = self._search(every, needed, None, 1)
            found.displaced.update({s: worths[s] for s in timeless if s not in without})
            if pool.criterion(self.chosen) < pool.criterion(best) + C.tie:
                equations[TIME] = pool.terms(self.chosen)
        return found

    def _best(self, start: list[int], barred: Collection[int] = ()) -> list[int]:
        return self.pool.best(start, self.pool.holding([*self._barred, *barred]), self._fixed)

    def _best_with_time(self, start: list[int], barred: Collection[int] = ()) -> list[int]:
        """A long past can stand in for a trend, which then gains nothing until that past goes."""
        starts = [start, start + self._timed][
            : 1 + (TIME not in self._barred and not {*self._timed} <= {*start})
        ]
        return min((self._best(each, barred) for each in starts), key=self.pool.criterion)

    def _take(self, chosen: list[int]) -> None:
        self.chosen, terms = chosen, self.pool.terms(chosen)
        self.scan = Scan(self.target, self.target.fit(terms, self.pool.table(chosen)))
        self.pool.predict(self.scan.future)

    def _search(
        self, sources: list[int], needed: float, scanned: dict[int, Worth] | None, rounds: int
    ) -> tuple[dict[int, Worth], dict[int, list[int]]]:
        """Offer what looks promising, choose, and prune, until nothing new is offered."""
        worths: dict[int, Worth] = {}
        without: dict[int, list[int]] = {}
        for turn in range(rounds):
            others = [s for s in sources if s not in nodes_in(self.scan.fit.terms)]
            scanned = scanned or self.scan.best(others, self._own)
            worths |= {
                s: each for s, each in scanned.items() if s not in self._barred or s not in worths
            }
            ranked = sorted(set(others) - self._barred, key=lambda s: -scanned[s].evidence)
            promising = [
                s
                for s in ranked[:_SOURCES_AT_ONCE]
                if scanned[s].evidence > needed / 3 - C.own_cost
            ]
            n_new = (
                self._offer_sources({s: scanned[s].term for s in promising}) + self._offer_finer()
            )
            if not promising and self.target.reading.curves:
                n_new += self._offer(list(self.scan.pair(ranked)))
            if turn and not n_new and not any(scanned[s].evidence > needed for s in promising):
                break
            # Lags whose effects partly cancel are weak alone, so a source's may also enter together.
            before, blocks = (
                self.chosen,
                [(Factor(s, lag),) for s in promising for lag in self._lags.short],
            )
            starts = [
                before,
                [*self._start, *map(self.pool.places.__getitem__, blocks)],
                self._start,
            ][: 1 + 2 * bool(n_new and promising)]
            if (best := min(map(self._best, starts), key=self.pool.criterion)) != before:
                self._take(best)
            without = self._prune(sources, needed, worths)
            if self.chosen == before and not n_new:
                break
            scanned = None
        return worths, without

    def _prune(
        self, sources: list[int], needed: float, worths: dict[int, Worth]
    ) -> dict[int, list[int]]:
        """Bar the weakest parent while it fails. Gives the best choice without each other one."""
        pool, without = self.pool, dict[int, list[int]]()
        while waiting := (parents := nodes_in(self.scan.fit.terms) & set(sources)) - without.keys():
            others = {
                s: np.array(self.chosen)[~pool.holding([s])[self.chosen]].tolist() for s in waiting
            }
            for source in sorted(waiting, key=lambda s: pool.criterion(others[s])):
                rest = without[source] = self._best_with_time(
                    others[source], {*sources} - parents | {source}
                )
                worths[source] = self._worth(source, others[source], rest)
                if worths[source].evidence <= needed and source not in nodes_in(
                    pool.terms(self._fixed)
                ):
                    self._barred.add(source)
                    self._take(rest)
                    without = {}
                    break
        return without

    def _worth(self, source: int, others: list[int], rest: list[int]) -> Worth:
        """`others` are the chosen terms without the source's, and `rest` the best choice without it."""
        pool, chosen, fit = self.pool, self.chosen, self.scan.fit
        value = (pool.misfit(rest) - pool.misfit(sorted({*chosen, *rest}))) / 2
        robustness, spare = fit.robustness(source), max(pool.freedom - len(chosen), 1)
        saved = spare * (pool.misfit(rest) - pool.misfit(chosen))
        saved = robustness * (saved + pool.price(rest) - pool.price(others))
        price = pool.price(chosen) - pool.price(others) - C.own_cost
        return Worth(saved - price, value, 2 * spare * robustness, fit.lead(source))

    def _offer_sources(self, best: Mapping[int, Term]) -> int:
        """Every form at the short lags, and around each source's `best` term."""
        new, lags, data = list[Offer](), self._lags, self.target.data
        for source, term in best.items():
            at = sorted({*lags.short, *lags.around(term[0].lag)})
            new += offers.source_terms(source, at, lags, self._own, data.has_events[source])
            new += [each._replace(prior=C.own_cost) for each in self._courses(source)]
        plain = [
            each
            for each in new
            if each.term[0].shape in (LEVEL, CYCLE) or each.term in best.values()
        ]
        return self.pool.offer(plain) + self._offer(new, C.own_cost)

    def _offer_finer(self) -> int:
        """More courses in time, more of the own past's curves, and the parents' lags and curves."""
        fit, lags, target = self.scan.fit, self._lags, self.target
        allow_for = () if TIME in self._barred else target.reading.allow_for
        new = offers.courses_in(self.scan.residual, target.rows, allow_for)
        if any(CURVES in self.pool.offers[i].owners for i in self.chosen):
            size = max(2, int(np.cbrt(len(target.rows) / 4)))
            new += offers.own_curves(self._state[:size], self._n_waves)
        leads = {}
        for factor in (f for i in np.argsort(fit.sizes) for f in fit.terms[i]):
            if factor.node not in (TIME, target.node):
                leads[factor.node] = Factor(factor.node, factor.lag, BOUNDED)
                new += offers.source_terms(
                    factor.node, lags.around(factor.lag), lags, self._own, False
                )
        for x in leads.values() if target.reading.curves else ():
            others = [y for y in leads.values() if y != x]
            new += offers.parent_curves(
                x, self._state[:1], others, lags, min(self._n_waves, _WAVES)
            )
        return self._offer(new)

    def _offer(self, new: list[Offer], least: float = 1) -> int:
        """Offer the terms that would each gain at `least` so much, or are of time and may need
        one another. Their owner must have one that is worth its cost.
        """
        new = [*{each.term: each for each in new if each.term not in self.pool.places}.values()]
        gains = self.scan.gains(self.target.columns([each.term for each in new])).tolist()
        paid = {owner for i in self.chosen for owner in self.pool.offers[i].owners}
        owners = {
            each.owners
            for each, gain in zip(new, gains, strict=True)
            if gain > each.cost + each.prior * len(set(each.owners) - paid)
        }
        return self.pool.offer(
            each
            for each, gain in zip(new, gains, strict=True)
            if each.owners in owners and (gain > least or each.term[0].node == TIME)
        )
