"""Choose among offered terms by penalised likelihood, from their cross-products alone."""

from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np

from ..arrays import Bools, Floats
from .offers import Offer
from .regression import RIDGE, TINY, centred, whitener
from .terms import Columns, Term

_NEW = 1e-10
"""The least share of a term's square that the others must leave."""


class Pool:
    """The terms on offer to one equation. A choice is a list of their places."""

    def __init__(self, columns: Columns, future: Floats, n_spent: float) -> None:
        self.columns, self.freedom = columns, len(future) - 1 - n_spent
        self.offers: list[Offer] = []
        self.places: dict[Term, int] = {}
        self._owners: dict[Hashable, int] = {}
        self._tables: list[Floats] = []
        self._rows: list[Floats] = []
        self._gram, self._costs, self._priors = np.zeros((0, 0)), np.zeros(0), np.zeros((0, 0))
        self._nodes = np.zeros((0, 2), int)
        self.predict(future)

    def predict(self, future: Floats) -> None:
        self._future = centred(future)
        self._cross = np.concatenate([[], *(table @ self._future for table in self._tables)])
        self._total = self._future @ self._future + TINY

    def offer(self, offers: Iterable[Offer]) -> int:
        """Add those that are new, and count them."""
        new = [*{each.term: each for each in offers if each.term not in self.places}.values()]
        if not new:
            return 0
        n_old, table = len(self.offers), self.columns([each.term for each in new])
        table -= table.mean(axis=1, keepdims=True)
        self._tables.append(table)
        self._rows += list(table)
        gram = np.empty((n_old + len(new),) * 2)
        gram[:n_old, :n_old] = self._gram
        gram[n_old:] = np.hstack([table @ each.T for each in self._tables])
        gram[:n_old, n_old:] = gram[n_old:, :n_old].T
        self._gram, self._cross = gram, np.append(self._cross, table @ self._future)
        for each in new:
            self.places[each.term] = len(self.offers)
            self.offers.append(each)
            for owner in each.owners:
                self._owners.setdefault(owner, len(self._owners))
        priors = np.zeros((len(self._owners), len(self.offers)))
        priors[: len(self._priors), :n_old] = self._priors
        for place, each in enumerate(new, n_old):
            for owner in each.owners:
                priors[self._owners[owner], place] = each.prior + TINY
        self._priors = priors
        self._nodes = np.vstack([self._nodes, *([e.term[0].node, e.term[-1].node] for e in new)])
        self._costs = np.append(self._costs, [each.cost for each in new])
        return len(new)

    def terms(self, chosen: Iterable[int]) -> list[Term]:
        return [self.offers[i].term for i in chosen]

    def holding(self, nodes: Collection[int]) -> Bools:
        """The terms that read any of the `nodes`."""
        flags = np.zeros(len(self.columns.data.level) + 1, bool)  # the last is that of `TIME`
        flags[list(nodes)] = True
        return np.asarray(flags[self._nodes].any(axis=1))

    def table(self, chosen: Sequence[int]) -> Floats:
        return np.array([self._rows[i] for i in chosen]).reshape(len(chosen), len(self._future))

    def price(self, chosen: list[int]) -> float:
        return float(
            self._costs[chosen].sum() + self._priors[:, chosen].max(axis=1, initial=0).sum()
        )

    def misfit(self, chosen: list[int]) -> float:
        """The log of the residual sum of squares."""
        scores = whitener(self._gram[chosen][:, chosen]) @ self._cross[chosen]
        return float(np.log(max(self._total - scores @ scores, RIDGE * self._total)))

    def criterion(self, chosen: list[int]) -> float:
        return (self.freedom - len(chosen) / 2) * (
            self.misfit(chosen) - np.log(self._total)
        ) + self.price(chosen)

    def best(
        self, start: list[int], barred: Bools | None = None, fixed: Collection[int] = ()
    ) -> list[int]:
        """Add or drop the term that gains most, until none does. `fixed` terms stay."""
        open_ = np.ones(len(self.offers), bool) if barred is None else ~barred
        chosen, seen = [i for i in dict.fromkeys([*fixed, *start]) if open_[i]], set()
        while (key := frozenset(chosen)) not in seen:
            seen.add(key)
            gains = self.gains(chosen)
            gains[~open_] = gains[list(fixed)] = -np.inf
            if gains.max(initial=0) <= 0:
                break
            place = int(gains.argmax())
            chosen.remove(place) if place in chosen else chosen.append(place)
        return chosen

    def gains(self, chosen: list[int]) -> Floats:
        """What the criterion gains by adding each term, or by dropping it if it is `chosen`."""
        rows, spare = self._gram[chosen], self.freedom - len(chosen)
        whiten = whitener(rows[:, chosen])
        explained, scores = whiten @ rows, whiten @ self._cross[chosen]
        left = max(self._total - scores @ scores, RIDGE * self._total)
        squares = self._gram.diagonal() - np.einsum("ij,ij->j", explained, explained)
        squares[squares <= _NEW * self._gram.diagonal()] = np.inf
        shares = (self._cross - scores @ explained) ** 2 / (squares * left)
        paid = np.sort(np.hstack([np.zeros((len(self._priors), 2)), self._priors[:, chosen]]))
        gains = -(spare - 1) * np.log1p(-np.minimum(shares, 1 - RIDGE)) - self._costs
        gains -= np.maximum(self._priors - paid[:, -1:], 0).sum(axis=0)
        if spare < 2 * len(chosen):  # too few rows for more terms
            gains[:] = -np.inf
        loss = (scores @ whiten) ** 2 / (np.einsum("ij,ij->j", whiten, whiten) * left)
        refund = np.maximum(self._priors[:, chosen] - paid[:, -2:-1], 0).sum(axis=0)
        gains[chosen] = self._costs[chosen] + refund - spare * np.log1p(loss)
        return np.asarray(gains)
