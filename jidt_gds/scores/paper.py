"""The paper's scores: TE (equation 27), TEA (28) and TEE (29)."""

from collections.abc import Iterable, Sequence
from math import ceil, comb, floor, prod

import numpy as np

from ..arrays import Floats
from ..embedding import Term, enough_rows
from ..embedding.delay import DelayEmbedding
from ..search import Family, Parents
from ..terms import TermStore
from . import Evidence, Finding
from .tails import ChiSquaredTail, StudentTail

MAX_ORDERED_PARENTS = 10
"""The minimum over orderings takes p 2^(p-1) KSG terms for p parents."""


def surrogates_needed(alpha: float) -> int:
    """The fewest surrogates whose largest is a threshold at level `alpha`."""
    return ceil(round((1 - alpha) / alpha, 9))


class TEScore:
    """Collective transfer entropy: a chain of conditional terms, in the order with the least sum.

    The other scores subtract a penalty. With `familywise`, `alpha` is divided over all the
    parent sets of all nodes; without, each set is tested at `alpha`, as in the paper.
    """

    def __init__(
        self, store: TermStore, embedding: DelayEmbedding, alpha: float, familywise: bool
    ) -> None:
        self._store, self._embedding = store, embedding
        self._alpha, self._familywise = alpha, familywise
        self._chains: dict[Family, tuple[float, tuple[Term, ...]]] = {}

    def values(self, families: Sequence[Family]) -> list[float]:
        while self.tighten(families):
            pass
        return self.bounds(families)

    def bounds(self, families: Sequence[Family]) -> list[float]:
        self._order(families)
        possible = [f for f in families if f.parents and np.isfinite(self._chains[f][0])]
        scores = dict(zip(possible, self._penalised(possible), strict=True))
        return [scores.get(family, self._chains[family][0]) for family in families]

    def tighten(self, families: Sequence[Family]) -> bool:
        return False

    def findings(
        self, parents: Sequence[Parents], pairs: Sequence[tuple[int, int]]
    ) -> list[Finding]:
        terms = [self._term(s, t, parents[t] - {s}) for s, t in pairs]
        alone = [self._term(s, t, ()) for s, t in pairs]
        self._observe(terms + alone)
        self._complete([term for term, (s, t) in zip(terms, pairs, strict=True) if s in parents[t]])
        smaller = [Family(t, parents[t] - {s}) for s, t in pairs]
        larger = [Family(t, parents[t] | {s}) for s, t in pairs]
        gains = self._gains(smaller, larger, parents)
        return [
            Finding(self._evidence(term), gain, self._evidence(single).significant)
            for term, single, gain in zip(terms, alone, gains, strict=True)
        ]

    def _gains(
        self, smaller: list[Family], larger: list[Family], parents: Sequence[Parents]
    ) -> list[bool]:
        """Whether each larger family beats the smaller; a member of the graph always does."""
        gains = [large.parents == parents[large.target] for large in larger]
        open_ = [i for i, large in enumerate(larger) if not gains[i] and self._can_order(large)]
        floors = dict(zip(open_, self.values([smaller[i] for i in open_]), strict=True))
        while True:
            bounds = self.bounds([larger[i] for i in open_])
            open_ = [i for i, bound in zip(open_, bounds, strict=True) if bound > floors[i]]
            if not self.tighten([larger[i] for i in open_]):
                return [gain or i in open_ for i, gain in enumerate(gains)]

    def _penalised(self, families: Sequence[Family]) -> list[float]:
        return [self._chains[family][0] for family in families]

    def _complete(self, terms: list[Term]) -> None:
        """Do what the p-values of `terms` need."""

    def _test(self, term: Term, value: float) -> dict[str, object]:
        """The fields of a term's evidence that come from its test."""
        return {}

    def _n_tests(self, size: int) -> int:
        """Sets of each size share 2^-size of alpha."""
        n_nodes = len(self._embedding.nodes)
        return n_nodes * 2**size * comb(n_nodes - 1, size) if self._familywise else 1

    def _term(self, source: int, target: int, others: Iterable[int]) -> Term:
        past = self._embedding.past
        given = tuple(map(past, sorted(others)))
        return Term(target, (past(source),), given, self._embedding.estimator)

    def _n_rows(self, term: Term) -> int:
        return len(self._embedding.times(term.target, term.given, term.sources[0].node))

    def _observe(self, terms: Iterable[Term]) -> dict[Term, float]:
        """The estimates, or minus infinity where gaps leave too few rows."""
        values = dict.fromkeys(terms, -np.inf)
        usable = [t for t in values if enough_rows(self._embedding, t.target, self._n_rows(t))]
        values.update(zip(usable, (float(v[0]) for v in self._store.observed(usable)), strict=True))
        return values

    def _evidence(self, term: Term) -> Evidence:
        value, n_rows = self._observe([term])[term], self._n_rows(term)
        fields = {"value": value, **self._test(term, value)} if np.isfinite(value) else {}
        return Evidence(term.sources[0], term.given, term.estimator, n_rows, **fields)  # type: ignore[arg-type]

    def _can_order(self, family: Family) -> bool:
        return self._embedding.estimator != "ksg" or len(family.parents) <= MAX_ORDERED_PARENTS

    def _last(self, family: Family) -> list[int]:
        """The parents to try last in the order, which matters only to KSG."""
        return sorted(family.parents)[None if self._embedding.estimator == "ksg" else -1 :]

    def _order(self, families: Iterable[Family]) -> None:
        """Find the least chain of each family from those of its subsets, one parent smaller."""
        steps: dict[Family, dict[Family, Term]] = {}
        waiting = list(families)
        while waiting:
            target, parents = family = waiting.pop()
            if family in self._chains or family in steps:
                continue
            if not self._can_order(family):
                raise ValueError(
                    f"a node with {len(parents)} parents is over the limit of "
                    f"{MAX_ORDERED_PARENTS} for the minimum over orderings; use the default score"
                )
            steps[family] = {
                Family(target, parents - {last}): self._term(last, target, parents - {last})
                for last in self._last(family)
            }
            waiting += steps[family]
        values = self._observe(term for step in steps.values() for term in step.values())
        for family in sorted(steps, key=lambda family: len(family.parents)):
            self._chains[family] = min(
                (
                    (self._chains[rest][0] + values[term], (*self._chains[rest][1], term))
                    for rest, term in steps[family].items()
                ),
                default=(0.0, ()),
            )


class TEAScore(TEScore):
    """2N times the transfer entropy, less the quantile of its chi-squared null."""

    def _penalised(self, families: Sequence[Family]) -> list[float]:
        scores = []
        for family in families:
            value, chain = self._chains[family]
            tail = ChiSquaredTail(self._n_rows(chain[-1]), sum(map(self._degrees, chain)))
            threshold = tail.threshold(self._alpha / self._n_tests(len(chain)))
            scores.append(2 * tail.n_rows * (value - threshold))
        return scores

    def _test(self, term: Term, value: float) -> dict[str, object]:
        tail, n_tests = ChiSquaredTail(self._n_rows(term), self._degrees(term)), self._n_tests(1)
        return {
            "threshold": tail.threshold(self._alpha / n_tests),
            "pvalue": min(1, n_tests * tail.probability(value)),
        }

    def _degrees(self, term: Term) -> float:
        nodes, source = self._embedding.nodes, term.sources[0].node
        if term.estimator == "gaussian":
            return nodes[source].dimension
        symbols = np.nanmax(self._embedding.recording.values, axis=0) + 1

        def states(node: int) -> float:
            return float(symbols[node] ** nodes[node].dimension)

        given = prod(states(node) for node in (term.target, *(p.node for p in term.given)))
        return float((symbols[term.target] - 1) * (states(source) - 1) * given)


class TEEScore(TEScore):
    """The transfer entropy, less a quantile of its surrogates, summed along the same chain.

    The threshold is the r-th largest surrogate. The r-th largest so far cannot exceed it, so an
    unfinished draw gives an upper bound on the score. Where `n_surrogates` are too few for the
    quantile, a normal tail is fitted to them.
    """

    def __init__(
        self,
        store: TermStore,
        embedding: DelayEmbedding,
        alpha: float,
        familywise: bool,
        n_surrogates: int,
    ) -> None:
        super().__init__(store, embedding, alpha, familywise)
        self._n_surrogates = n_surrogates
        self._rank = floor(round(alpha * (n_surrogates + 1), 9))
        self._drawn: dict[Family, int] = {}

    def tighten(self, families: Sequence[Family]) -> bool:
        self.bounds(families)
        unfinished = [f for f in families if self._drawn.get(f, np.inf) < self._n_surrogates]
        self._draw({f: min(self._n_surrogates, 2 * self._drawn[f] + 1) for f in unfinished})
        return bool(unfinished)

    def _draw(self, counts: dict[Family, int]) -> None:
        terms: dict[Term, int] = {}
        for family, count in counts.items():
            for term in self._chains[family][1]:
                terms[term] = max(count, terms.get(term, 0))
        self._store.draw(terms)
        self._drawn.update(counts)

    def _penalised(self, families: Sequence[Family]) -> list[float]:
        first = self._rank or self._n_surrogates
        self._draw({family: first for family in families if family not in self._drawn})
        scores = []
        for family in families:
            value, chain = self._chains[family]
            count = min(len(self._store.null(term)) for term in chain)
            self._drawn[family] = count = min(count, self._n_surrogates)
            null = np.sum([self._store.null(term)[:count] for term in chain], axis=0)
            scores.append(value - self._threshold(null))
        return scores

    def _threshold(self, null: Floats) -> float:
        if not self._rank:
            return StudentTail(null).threshold(self._alpha)
        return float(np.sort(null)[-self._rank])

    def _complete(self, terms: list[Term]) -> None:
        usable = [term for term, value in self._observe(terms).items() if np.isfinite(value)]
        self._store.draw(dict.fromkeys(usable, self._n_surrogates))

    def _test(self, term: Term, value: float) -> dict[str, object]:
        null = self._store.null(term)[: self._n_surrogates]
        if len(null) < (self._rank or self._n_surrogates):
            return {}
        counted = empirical_pvalue(value, null, self._n_surrogates)
        return {
            "threshold": self._threshold(null),
            "pvalue": counted if self._rank else StudentTail(null).probability(value),
            "stopped_early": len(null) < self._n_surrogates,
            "null": null,
        }


def empirical_pvalue(value: float, null: Floats, n_surrogates: int) -> float:
    """The observed value counts as one more surrogate, and a tie up to rounding as a larger one."""
    return (1 + np.count_nonzero(null >= value - 1e-12)) / (n_surrogates + 1)
