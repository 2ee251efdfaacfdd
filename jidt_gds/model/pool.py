"""Choose among offered terms by penalised likelihood, from their cross-products alone."""

from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np

from ..arrays import Bools, Floats, Ints
from .constants import C
from .offers import Offer
from .regression import RIDGE, TINY, centred, whitener
from .terms import Columns, Term

_BOTH = np.ones(2)
_NEW = 1e-10
"""The least share of a term's square that the others must leave."""


class Pool:
    """The terms on offer to one equation. A choice is a list of their places."""

    def __init__(self, columns: Columns, future: Floats, n_spent: float) -> None:
        self.columns, self.freedom = columns, len(future) - 1 - n_spent
        self.offers: list[Offer] = []
        self.places: dict[Term, int] = {}
        self._numbers: dict[Hashable, int] = {None: 0}
        self._tables: list[Floats] = []
        self._rows: list[Floats] = []
        self._gram, self._costs = np.zeros((0, 0)), np.zeros(0)
        # A term has at most two owners, each with its prior, and reads at most two nodes.
        self._priors, (self._owners, self._nodes) = np.zeros((0, 2)), np.zeros((2, 0, 2), int)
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
        self.places.update((each.term, place) for place, each in enumerate(new, n_old))
        self.offers += new
        number = self._numbers.setdefault
        owners = np.array(
            [
                [number(o, len(self._numbers)) for o in (*each.owners, None, None)[:2]]
                for each in new
            ]
        )
        self._owners = np.vstack([self._owners, owners])
        self._priors = np.vstack([self._priors, (owners > 0) * np.c_[[each.prior for each in new]]])
        ends = [(min(each.term).node, max(each.term).node) for each in new]
        self._nodes = np.vstack([self._nodes, ends])
        self._costs = np.append(self._costs, [each.cost for each in new])
        return len(new)

    def terms(self, chosen: Iterable[int]) -> list[Term]:
        return [self.offers[i].term for i in chosen]

    def holding(self, nodes: Collection[int]) -> Bools:
        """The terms that read any of the `nodes`."""
        flags = np.zeros(len(self.columns.data.level) + 1, bool)  # the last is that of `TIME`
        flags[list(nodes)] = True
        return np.asarray(flags[self._nodes[:, 0]] | flags[self._nodes[:, 1]])

    def table(self, chosen: Sequence[int]) -> Floats:
        return np.array([self._rows[i] for i in chosen]).reshape(len(chosen), len(self._future))

    def price(self, chosen: list[int]) -> float:
        return float(self._costs[chosen].sum() + self._paid(np.array(chosen, int))[:, -1].sum())

    def _paid(self, chosen: Ints) -> Floats:
        """By owner, the two dearest priors among its chosen terms."""
        priors = np.zeros((len(self._numbers), len(chosen) + 2))
        priors[self._owners[chosen], np.arange(len(chosen))[:, None]] = self._priors[chosen]
        priors.sort()
        return priors[:, -2:]

    def misfit(self, chosen: list[int]) -> float:
        """The log of the share of the future's variance that is left."""
        scores = whitener(self._gram[chosen][:, chosen]) @ self._cross[chosen]
        return float(np.log(max(1 - scores @ scores / self._total, RIDGE)))

    def criterion(self, chosen: list[int]) -> float:
        return (self.freedom - len(chosen) / 2) * self.misfit(chosen) + self.price(chosen)

    def best(
        self, start: list[int], barred: Bools | None = None, fixed: Sequence[int] = ()
    ) -> list[int]:
        """Add or drop the term that gains most, until none does. `fixed` terms stay."""
        closed = np.zeros(len(self.offers), bool) if barred is None else barred.copy()
        chosen, seen = [i for i in dict.fromkeys([*fixed, *start]) if not closed[i]], set()
        closed[list(fixed)] = True
        while (key := frozenset(chosen)) not in seen:
            seen.add(key)
            gains = self._gains(np.array(chosen, int))
            gains[closed] = 0
            if gains[place := int(gains.argmax())] <= 0:
                break
            chosen = [i for i in chosen if i != place] if place in key else [*chosen, place]
        return chosen

    def _gains(self, chosen: Ints) -> Floats:
        """What the criterion gains by adding each term, or by dropping it if it is `chosen`."""
        rows, spare, whole = self._gram[chosen], self.freedom - len(chosen), self._gram.diagonal()
        whiten, paid = whitener(rows[:, chosen]), self._paid(chosen)
        explained, scores = whiten @ rows, whiten @ self._cross[chosen]
        left = max(self._total - scores @ scores, RIDGE * self._total)
        squares = whole - np.einsum("ij,ij->j", explained, explained)
        squares[squares <= _NEW * whole] = np.inf
        shares = (self._cross - scores @ explained) ** 2 / (squares * left)
        gains = (1 - spare) * np.log1p(-np.minimum(shares, 1 - RIDGE)) - self._costs
        gains -= np.maximum(self._priors - paid[:, 1][self._owners], 0) @ _BOTH
        if len(chosen) >= min(spare / 2, C.most_terms):  # a long equation still takes a new source
            is_new = ((self._priors > 0) & (paid[:, 1][self._owners] == 0)).any(axis=1)
            gains *= is_new & (len(chosen) < spare / 2)
        loss = (scores @ whiten) ** 2 / (np.einsum("ij,ij->j", whiten, whiten) * left)
        refund = np.maximum(self._priors[chosen] - paid[:, 0][self._owners[chosen]], 0) @ _BOTH
        gains[chosen] = self._costs[chosen] + refund - max(spare, 0) * np.log1p(loss)
        return np.asarray(gains)
