"""Each pair's test: choose every target's equation, and ask KSG for what the equations miss."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ...engines import GAUSSIAN
from ...graphs import Pair, Parents, Space
from ...graphs.stepwise import Candidate, FloatingStepwise
from ...model.constants import C
from ...model.delay import Delay
from ...model.equations import Equations
from ...model.scan import Worth
from ...model.selection import Choice
from ...options import Options
from ...terms import TermStore
from ...testing import TestResult
from ...testing.sequential import Hypothesis, SurrogateTester
from . import jobs
from .jobs import Request
from .ksg import Neighbours


@dataclass(frozen=True)
class Link:
    """A source's test, `given` other parents. It passes with more `evidence` than is `needed`.

    The test is that of its `worth` to an equation, which may be for a `reshaped` future; or against
    `surrogates`; or of a direction.
    """

    evidence: float
    needed: float
    given: tuple[int, ...]
    delay: Delay
    worth: Worth | None = None
    surrogates: TestResult | None = None
    by_lag: Mapping[int, float] | None = None
    tests_worth: bool = True
    reshaped: bool = False

    @property
    def is_apart(self) -> bool:
        """Whether it was tested apart from its target's equation, which then has to hold it."""
        return self.reshaped or self.surrogates is not None

    @property
    def passes(self) -> bool:
        return self.surrogates.significant if self.surrogates else self.evidence > self.needed


class Tester:
    """Tests the pairs of `space` so that the chance of any false edge is `alpha`."""

    def __init__(
        self, equations: Equations, store: TermStore, options: Options, space: Space
    ) -> None:
        assert options.alpha
        assert options.n_surrogates
        self.equations, self.store, self.space, self.alpha = equations, store, space, options.alpha
        self.n_pairs, self.n_surrogates = max(len(space.pairs), 1), options.n_surrogates
        self.estimator, self.has_k = options.estimator, options.k is not None
        self.by_surrogates = options.estimator not in (None, GAUSSIAN)
        self.n_tests = self.n_pairs / (1 - C.minor_share * (options.estimator is None))
        self.needed = self.passing = self.evidence(self.alpha)
        """The evidence that holds `alpha`, and that with which a weak link passes."""
        self.forced = [
            dict.fromkeys(sorted(own), -1) | space.lags(t) for t, own in enumerate(space.required)
        ]
        self.choices: list[Choice] = [Choice([], {}, {}, {}, {})] * len(self.forced)
        self.n_rows = [len(target.rows) for target in equations.targets]
        self.links: dict[Pair, Link] = {}

    def evidence(self, pvalue: float) -> float:
        """The chi-squared value with that p-value, once it is corrected for all the tests."""
        return float(special.chdtri(1, np.clip(pvalue / self.n_tests, 1e-300, 1)))

    def pvalue(self, evidence: float) -> float:
        return float(self.n_tests * special.chdtrc(1, np.maximum(evidence, 0)))

    def search(self, requests: Iterable[Request]) -> list[Choice]:
        return jobs.choices(self.equations, self.store, list(requests), self.passing)

    def choose(self, targets: Iterable[int]) -> None:
        """Search for these targets' equations, and take their links from them."""
        asked = [Request(t, self.space.optional[t], self.forced[t]) for t in targets]
        for (target, _, _), choice in zip(asked, self.search(asked), strict=True):
            self.choices[target] = choice
            for source in self.space.sources(target):
                link, worth = self.links.get((source, target)), choice.worths.get(source)
                if link is None or not link.is_apart:
                    self.links[source, target] = self.of_worth(source, target, worth, choice)

    def given(self, parents: Sequence[Parents]) -> None:
        """Test every pair given these parents, whether or not they pass."""
        self.forced = [
            dict.fromkeys(sorted(own), -1) | self.space.lags(t) for t, own in enumerate(parents)
        ]
        self.passing = np.inf
        self.choose(range(len(parents)))
        self.passing = self.needed
        self.links = {pair: replace(link, needed=self.needed) for pair, link in self.links.items()}

    def of_worth(self, source: int, target: int, worth: Worth | None, choice: Choice) -> Link:
        given = tuple(node for node in choice.parents if node != source)
        if worth is None:
            return Link(np.nan, self.passing, given, Delay(0, 0, 0))
        lag = next(factor.lag for factor in worth.term if factor.node == source)
        lag = self.space.fixed_lags.get((source, target), lag)
        return Link(worth.evidence, self.passing, given, Delay(lag, lag, lag), worth)

    def test(self) -> None:
        """Fill in `choices` and `links`."""
        if self.by_surrogates:
            return self._by_surrogates()
        self.choose(targets := [*range(len(self.forced))])
        if not self.estimator:
            self._by_reshaping()
        neighbours = (
            None
            if self.estimator
            else Neighbours(self.store, self.alpha, self.n_pairs, self.n_surrogates, self.needed)
        )
        while neighbours and targets:
            open_ = {t: self._unseen(t) for t in targets}
            found = neighbours.found(self.choices, open_)
            for (source, target), test in found.items():
                given = tuple(self.choices[target].parents)
                self.links[source, target] = self._of_test(target, test, given, neighbours.tester)
                self.forced[target][source] = test.source.lag
            self.choose(targets := [target for _, target in found])
        return None

    def _by_reshaping(self) -> None:
        """Take the parents that a reshaped future shows anew, or twice as clearly.

        It costs as a minor form of a source does.
        """
        price, found = -2 * np.log(C.minor_share), set()
        asked = [Request(t, self.space.optional[t], own) for t, own in enumerate(self.forced)]
        choices = jobs.choices(self.equations, self.store, asked, self.needed + price, reshape=True)
        for target, choice in enumerate(choices):
            for source in sorted({*choice.parents} - {*self.forced[target], target}):
                worth, plain = choice.worths[source], self.links[source, target]
                worth = worth._replace(evidence=worth.evidence - price)
                if (
                    source not in self.choices[target].parents
                    or worth.evidence > 2 * plain.evidence
                ):
                    link = self.of_worth(source, target, worth, choice)
                    self.links[source, target] = replace(link, reshaped=True)
                    self.forced[target][source] = link.delay.lag
                    found.add(target)
        self.choose(sorted(found))

    def _unseen(self, target: int) -> list[int]:
        """The sources for KSG. One that other parents explain would show through what they miss."""
        choice = self.choices[target]
        seen = {s for s, alone in choice.alone.items() if alone.evidence > self.needed}
        return sorted(self.space.optional[target] - seen - set(choice.parents))

    def relax(self, displaced: Collection[Pair]) -> bool:
        """Choose again with the evidence that holds weak links to a false discovery rate, if that
        admits any more. Where rivals `displaced` more links than pass narrowly, it admits none.

        A link is weak if it has under twice the evidence needed. Two such must pass, so the chance
        of any edge among independent series stays `alpha`, and strong links lower no threshold.
        The rule is then Benjamini and Hochberg's (1995), but asks at least `alpha` / 2 of a pair.
        """
        evidence = {
            p: link.evidence for p, link in self.links.items() if link.worth and p not in displaced
        }
        weak = -np.sort([-each for each in evidence.values() if each < 2 * self.needed])
        levels = C.weak_rate * self.alpha * np.arange(1, len(weak) + 1) / self.n_tests
        thresholds = special.chdtri(1, np.minimum(levels, self.alpha / 2))
        admitted = thresholds[(weak > thresholds) & (weak <= self.needed)]
        if not len(admitted) or np.sum(weak > self.needed) < max(2, len(displaced)):
            return False
        self.passing = float(admitted[-1])
        self.choose(
            sorted({t for (_, t), each in evidence.items() if self.passing < each <= self.needed})
        )
        return True

    def _by_surrogates(self) -> None:
        """Only the named estimator decides. An equation's parents enter together, for an XOR."""
        tester = SurrogateTester(self.store, self.alpha, self.n_pairs, self.n_surrogates)

        def test(candidates: Sequence[Candidate[TestResult]]) -> list[TestResult]:
            return tester([*map(Hypothesis.of, candidates)])

        def rescue(candidates: Sequence[Candidate[TestResult]]) -> list[tuple[Pair, TestResult]]:
            proposed = []
            for each, found in zip(candidates, test(candidates), strict=True):
                if each.source in (choice := regressed[each.target]).parents:
                    lag = choice.lag(each.source)
                    source = found.source._replace(lag=lag if lag in tried else found.source.lag)
                    proposed.append(((each.source, each.target), replace(found, source=source)))
            return proposed

        tried = [each.lag for each in self.store.embedding.tried(0)]
        regressed = self.search(
            Request(t, self.space.optional[t], own) for t, own in enumerate(self.forced)
        )
        stepwise = FloatingStepwise(self.space, test, rescue)
        parents = stepwise.parents()
        for (source, target), found in stepwise.outcomes(self.space.pairs).items():
            given = tuple(each.node for each in found.given)
            self.links[source, target] = self._of_test(target, found, given, tester)
            if source in parents[target] and self.forced[target].get(source, -1) < 0:
                self.forced[target][source] = found.source.lag
        self.choices = self.search(Request(t, (), own) for t, own in enumerate(self.forced))

    def _of_test(
        self, target: int, test: TestResult, given: tuple[int, ...], tester: SurrogateTester
    ) -> Link:
        lag, by_lag = (
            test.source.lag,
            tester.by_lag.get(Hypothesis(target, test.source.node, test.given), {}),
        )
        near = [
            each for each, value in by_lag.items() if value > test.value - test.threshold / 2
        ] or [lag]
        evidence = self.evidence(test.pvalue)
        return Link(
            evidence, self.needed, given, Delay(lag, min(near), max(near)), None, test, by_lag
        )
