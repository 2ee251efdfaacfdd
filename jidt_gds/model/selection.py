"""Find one target's best equation, and what each source is worth to it."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .constants import C
from .menu import Menu
from .offers import Offer
from .scan import Scan, Worth
from .target import Target
from .terms import TIME, Factor, Term, nodes_in

ALL = -2
_ROUNDS = 24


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


class Selection:
    """Chooses among the terms that a `menu` offers."""

    def __init__(self, target: Target, menu: Menu) -> None:
        self.target, self._menu = target, menu
        self.pool, self._barred = self._menu.pool, set[int]()
        self._fixed = self._menu.start * bool(target.reading.pasts[target.node])
        self._worths: dict[int, Worth] = {}

    def choice(self, sources: Collection[int], forced: Mapping[int, int], needed: float) -> Choice:
        """Parents come from `sources`, or are `forced`: at a lag, or with -1 where they do best."""
        pool, menu, self._needed = self.pool, self._menu, needed
        self._sources = sorted({*sources, *forced})
        if self.target.reading.self_links and self.target.node not in self._sources:
            self._barred.add(self.target.node)
        others = [source for source in self._sources if source != self.target.node]
        self._take(self._best_with_time(menu.start, others))
        for _ in range(2):
            if not menu.promising(menu.curves(self.chosen), self.scan, self.chosen):
                break
            self._take(self._best(self.chosen))
        own, alone = pool.terms(self.chosen), self.scan.best(self._sources, menu.own)
        for source, lag in forced.items():
            term = alone[source].term if lag < 0 else (Factor(source, lag),)
            menu.sources({source: term}, self.scan, self.chosen)
            pool.offer([Offer(term, C.own_cost, (source,), self.target.reading.lags.prior(lag))])
            self._fixed.append(pool.places[term])
        before = self.chosen
        self._take(self._best(self.chosen + menu.earlier))
        without = self._search(alone if self.chosen == before else {})
        equations = {ALL: own, **{source: pool.terms(rest) for source, rest in without.items()}}
        found = Choice(pool.terms(best := self.chosen), dict(self._worths), alone, {}, equations)
        if TIME in nodes_in(found.terms) and (
            others := [s for s in self._sources if s not in without]
        ):
            found.displaced.update(self._without_time(others))
            if found.displaced and pool.criterion(self.chosen) < pool.criterion(best) + C.tie:
                equations[TIME] = pool.terms(self.chosen)
        return found

    def _best(self, start: list[int], barred: Collection[int] = ()) -> list[int]:
        return self.pool.best(start, self.pool.holding([*self._barred, *barred]), self._fixed)

    def _best_with_time(self, start: list[int], barred: Collection[int] = ()) -> list[int]:
        """A long past can stand in for a trend, which then gains nothing until that past goes."""
        plain, timed = self._best(start, barred), self._menu.timed
        if (
            TIME in self._barred
            or self.pool.criterion(start + timed)
            > self.pool.criterion(start) + self.pool.price(timed) - C.own_cost
        ):
            return plain
        return min(plain, self._best(start + timed, barred), key=self.pool.criterion)

    def _take(self, chosen: list[int]) -> None:
        if chosen != getattr(self, "chosen", None):
            self.chosen, terms = chosen, self.pool.terms(chosen)
            self.scan = Scan(self.target, self.target.fit(terms, self.pool.table(chosen)))
            self.pool.predict(self.scan.future)

    @property
    def _parents(self) -> set[int]:
        return nodes_in(self.pool.terms(self.chosen)).intersection(self._sources)

    def _search(self, scanned: dict[int, Worth]) -> dict[int, list[int]]:
        """Offer what looks promising, choose, and prune, until nothing new is offered.

        Gives the best choice without each parent.
        """
        menu, without, tried = self._menu, dict[int, list[int]](), set[int]()
        for turn in range(_ROUNDS):
            others = sorted({*self._sources} - self._parents - (self._barred & self._worths.keys()))
            scanned = scanned or self.scan.best(others, menu.own)
            self._worths |= {source: scanned[source] for source in others}
            others.sort(key=lambda source: -scanned[source].evidence)
            hopeful = self._needed / 3 - C.own_cost
            best = {
                s: scanned[s].term
                for s in others[: C.few]
                if scanned[s].evidence > (self._needed if s in tried else hopeful)
            }
            tried |= best.keys()
            n_new = menu.sources(best, self.scan, self.chosen) + menu.finer(self.scan, self.chosen)
            if menu.own is not None:
                open_ = [s for s in self._sources if s not in self._barred]
                n_new += menu.promising([*self.scan.products(open_)], self.scan, self.chosen)
                if turn and not n_new and all(scanned[s].evidence <= self._needed for s in best):
                    break
            before = self.chosen
            self._take(self._grown(best))
            if self.chosen == before and without.keys() == self._parents:
                break
            without = self._prune(self._parents)
            if self.chosen == before:
                break
            scanned = {}
        return without

    def _grown(self, sources: Collection[int]) -> list[int]:
        """Lags whose effects partly cancel are weak alone, so a source's may also enter together.

        And the target's past was chosen without these sources, so it is chosen afresh too.
        """
        pool, chosen, lags = self.pool, self.chosen, self.target.reading.lags.short
        blocks = ([pool.places[Factor(s, lag),] for lag in lags] for s in sources)
        most = pool.misfit(chosen) - (self._needed + C.own_cost) / max(pool.freedom, 1)
        start = [i for block in blocks if pool.misfit(chosen + block) < most for i in block]
        starts = [chosen, self._menu.start + start] if start else [chosen]
        return min(map(self._best, starts), key=pool.criterion)

    def _without_time(self, others: list[int]) -> dict[int, Worth]:
        """The sources that pass where no function of time is allowed."""
        self._barred = {TIME} | self._barred.difference(self._sources)
        self._take(self._best(self.chosen + self._menu.start))
        scanned = self.scan.best(others, self._menu.own)
        others.sort(key=lambda source: -scanned[source].evidence)
        best = {
            s: scanned[s].term for s in others[: C.few] if scanned[s].evidence > self._needed / 2
        }
        if not best:
            return {}
        self._menu.sources(best, self.scan, self.chosen)
        self._take(self._grown(best))
        return {source: self._worths[source] for source in self._prune(set(others))}

    def _prune(self, sources: set[int]) -> dict[int, list[int]]:
        """Bar the weakest of these parents while it fails. Gives the best choice without each.

        The target's own past, time and the other parents may all take up what a source leaves.
        """
        pool, without = self.pool, dict[int, list[int]]()
        forced, chosen = nodes_in(pool.terms(self._fixed)), self.chosen
        while waiting := (nodes_in(pool.terms(chosen)) & sources) - without.keys():
            reads = [nodes_in([term]) for term in pool.terms(chosen)]
            others = {
                s: [i for i, own in zip(chosen, reads, strict=True) if s not in own]
                for s in waiting
            }
            if not without:
                weakness = {s: pool.criterion(others[s]) for s in waiting}
            source = min(sorted(waiting), key=weakness.__getitem__)
            # Most fail even where nothing takes their place, and then need no fit.
            worth, rest = (
                self._worth(source, chosen, others[source], others[source], 1),
                others[source],
            )
            if worth.evidence > self._needed or source in forced:
                if chosen != self.chosen:
                    self._take(
                        chosen := self._best(
                            chosen, {*self._sources} - nodes_in(pool.terms(chosen))
                        )
                    )
                    continue
                rest = self._best_with_time(rest, {*self._sources} - self._parents | {source})
                worth = self._worth(
                    source, chosen, others[source], rest, self.scan.fit.robustness(source)
                )
                worth = worth._replace(term=self.scan.fit.lead(source))
                if (
                    worth.weight < pool.freedom
                    or worth.evidence <= self._needed < worth.weight * worth.value
                ):
                    # Where variances differ, terms of chance may hide what one term shows.
                    scan = Scan(self.target, self.target.fit(pool.terms(rest), pool.table(rest)))
                    if (single := scan.best([source], self._menu.own)[source]) > worth:
                        worth = single._replace(value=worth.value)
            self._worths[source], without[source] = worth, rest
            if worth.evidence <= self._needed and source not in forced:
                self._barred.add(source)
                chosen, without = rest, {}
        self._take(chosen)
        return without

    def _worth(
        self, source: int, chosen: list[int], others: list[int], rest: list[int], robustness: float
    ) -> Worth:
        """`others` are the `chosen` terms less the source's, and `rest` the best without it."""
        pool, spare = self.pool, max(self.pool.freedom - len(chosen), 1)
        misfit, whole, price = pool.misfit(rest), pool.misfit(chosen), pool.price(others)
        value = misfit - (whole if rest is others else pool.misfit(sorted({*chosen, *rest})))
        saved = robustness * (spare * (misfit - whole) + pool.price(rest) - price)
        evidence, first = (
            saved - (pool.price(chosen) - price - C.own_cost),
            min({*chosen} - {*others}),
        )
        return Worth(evidence, value / 2, 2 * spare * robustness, pool.offers[first].term)
