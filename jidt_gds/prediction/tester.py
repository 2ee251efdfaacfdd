"""The one test of an edge: score tests first, and KSG for what they cannot see."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ..arrays import Floats
from ..embedding import MIN_ROWS, Embedding, Source, Term, enough_rows
from ..embedding.blocks import Block
from ..engines import GAUSSIAN, Estimator, Mapper
from ..graphs import Pair
from ..graphs.stepwise import Candidate
from ..terms import TermStore
from ..terms.jobs import TermEstimator
from ..testing import TestResult
from ..testing.sequential import Hypothesis, SurrogateTester
from .constants import CONSTANTS
from .neighbours import NEAR, ResidualEmbedding
from .predictor import LINEAR, NONLINEAR, Given, Predictor
from .score_test import SHAPE
from .scores import Link, Profile, Scores
from .screen import LEVEL
from .synergy import strongest_pair

_KSG_SPREAD = 0.7
"""Without a link, KSG's estimate has a standard deviation near this over the root of K N."""
_NEAR_PARENTS = 2


@dataclass(frozen=True)
class _ScoreTests(TermEstimator):
    """`Scores` as jobs of the store, so that checkpoints and executors serve them too."""

    needed: float = 0
    linear: bool = False

    def of_term(self, embedding: Embedding, term: Term) -> Floats:
        assert isinstance(embedding, ResidualEmbedding)
        scores = Scores(embedding.predictor, self.needed, self.linear)
        return scores(term.target, term.given, [source.node for source in term.sources]).ravel()


class _Screen(TermEstimator):
    def of_term(self, embedding: Embedding, term: Term) -> Floats:
        assert isinstance(embedding, ResidualEmbedding)
        return embedding.screen(term).ravel()


_SCREEN = _Screen("screen", by_neighbours=False)


class EdgeTester:
    """Tests `n_pairs` pairs so that the chance of any false edge is `alpha`.

    With an `estimator`, only that is used: score tests of the mean if it is the Gaussian one, and
    otherwise the store's terms against their surrogates. `run` maps work over threads.
    """

    def __init__(
        self,
        predictor: Predictor,
        store: TermStore,
        estimator: Estimator | None,
        alpha: float,
        n_pairs: int,
        n_surrogates: int,
        run: Mapper = map,
    ) -> None:
        self.predictor, self.alpha, self.n_pairs, self.run = predictor, alpha, max(n_pairs, 1), run
        self.store, self._automatic = store, estimator is None
        self.by_scores = estimator in (None, GAUSSIAN)
        self._share = CONSTANTS.minor_share if self._automatic else 1
        rich = self._automatic and len(predictor.values) >= CONSTANTS.rich_rows
        n_tests = self.n_pairs * (CONSTANTS.margin if rich else 1)
        self.needed = float(np.log(n_tests / alpha))
        self.scores = Scores(predictor, self.needed, linear=not self._automatic)
        key = f"{'scores' if self._automatic else 'linear scores'} at {self.needed:.9g}"
        self._score_tests = _ScoreTests(
            key, by_neighbours=False, needed=self.needed, linear=not self._automatic
        )
        self._surrogates = SurrogateTester(store, alpha, n_tests / self._share, n_surrogates)
        self._confirming = SurrogateTester(store, alpha, 1, n_surrogates)
        self._n_tests = n_tests
        self._links: dict[Hypothesis, Link] = {}
        self._beyond_scores: set[Pair] = set()

    def __call__(self, candidates: Sequence[Candidate[Link]]) -> list[Link]:
        return self.test([Hypothesis.of(candidate) for candidate in candidates])

    def test(self, hypotheses: Sequence[Hypothesis]) -> list[Link]:
        new = [each for each in dict.fromkeys(hypotheses) if each not in self._links]
        if self.by_scores:
            self._score(new)
            self.deepen([h for h in new if (h.source, h.target) in self._beyond_scores])
        else:
            self._links.update(zip(new, map(self._link, new, self._surrogates(new)), strict=True))
        return [self._links[hypothesis] for hypothesis in hypotheses]

    def relax(self, needed: float) -> None:
        """From now on a link passes with this much evidence."""
        self.scores.passing = needed
        self._links = {h: replace(link, needed=needed) for h, link in self._links.items()}

    def rescue(self, candidates: Sequence[Candidate[Link]]) -> list[tuple[Pair, Link]]:
        """For targets to which no single score test adds a parent: a pair of them, or KSG's."""
        by_target: dict[int, list[Hypothesis]] = defaultdict(list)
        for hypothesis in map(Hypothesis.of, candidates):
            by_target[hypothesis.target].append(hypothesis)
        found = [each for pair in self.run(self._pair, by_target.values()) for each in pair]
        served = {target for (_, target), _ in found}
        rest = [each for target, own in by_target.items() if target not in served for each in own]
        best: dict[int, Link] = {}
        for hypothesis, link in zip(rest, self.deepen(rest), strict=True):
            if (
                link.significant
                and link.evidence > best.get(hypothesis.target, link).evidence - 1e-9
            ):
                best[hypothesis.target] = link
        return found + [((link.source.node, target), link) for target, link in best.items()]

    def deepen(self, hypotheses: Sequence[Hypothesis]) -> list[Link]:
        """Try KSG where the score tests found nothing.

        It is first given the prediction alone, which keeps its power. What passes is tested once
        more, uncorrected, given the target's newest value and the parents most like the source.
        """
        open_ = [each for each in hypotheses if self._automatic and self._suits_ksg(each)]
        open_ = self._standing_out(open_)
        first = {h: t for h, t in zip(open_, self._surrogates(open_), strict=True) if t.significant}
        again = self._confirming([self._with_near(h, test.source) for h, test in first.items()])
        for (hypothesis, test), confirmed in zip(first.items(), again, strict=True):
            if confirmed.significant:
                linear = self._links[hypothesis].linear
                self._links[hypothesis] = replace(self._link(hypothesis, test), linear=linear)
                self._beyond_scores.add((hypothesis.source, hypothesis.target))
        return [self._links[hypothesis] for hypothesis in hypotheses]

    def _score(self, hypotheses: Sequence[Hypothesis]) -> None:
        terms = []
        for term in _terms(hypotheses, self._score_tests):
            if (n_rows := len(self.predictor.rows(term.target, term.given))) < MIN_ROWS:
                links = (self.scores.untested(s.node, term.given, n_rows) for s in term.sources)
                self._keep(term.target, links)
            else:
                terms.append(term)
        for term, numbers in zip(terms, self.store.observed(terms), strict=True):
            sources = [source.node for source in term.sources]
            self._keep(term.target, self.scores.links(term.given, sources, numbers))

    def _keep(self, target: int, links: Iterable[Link]) -> None:
        self._links.update(
            (Hypothesis(target, link.source.node, link.given), link) for link in links
        )

    def _pair(self, hypotheses: list[Hypothesis]) -> list[tuple[Pair, Link]]:
        target, _, given = hypotheses[0]
        links = {h.source: self._links[h] for h in hypotheses if self._links[h].n_rows >= MIN_ROWS}
        if len(links) < 2 or len(self.predictor.rows(target, given)) < MIN_ROWS:
            return []
        left = self.predictor.residuals(target, given)
        pvalue, *pair = strongest_pair(self.predictor, left, list(links), self.scores.short_lags)
        if pvalue * self.predictor.values.shape[1] > CONSTANTS.minor_share * self.alpha:
            return []
        return [((each.node, target), replace(links[each.node], source=each)) for each in pair]

    def _suits_ksg(self, hypothesis: Hypothesis) -> bool:
        """The mean of a series of two values is all that there is to know of it."""
        link = self._links[hypothesis]
        enough = link.n_rows >= CONSTANTS.rich_rows and not link.significant
        return enough and self.predictor.n_values[hypothesis.target] > 2

    def _standing_out(self, hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
        """Those worth surrogates: they pass the screen, and then one estimate at its lag."""
        embedding, batches = self.store.embedding, defaultdict(list)
        terms = _terms(hypotheses, _SCREEN)
        for term, numbers in zip(terms, self.store.observed(terms), strict=True):
            for source, (lag, log_pvalue) in zip(term.sources, numbers.reshape(-1, 2), strict=True):
                if log_pvalue < np.log(LEVEL):
                    key = term.target, term.given, embedding.gaps(source.node)
                    batches[key].append(source._replace(lag=int(lag)))
        terms, sizes, found = [], [], []
        for (target, given, _), sources in batches.items():
            n_rows = len(embedding.times(target, given, sources[0].node))
            if enough_rows(embedding, target, n_rows):
                terms.append(Term(target, tuple(sources), given, embedding.estimator))
                sizes.append(n_rows * embedding.neighbours(target, n_rows)[0])
        for term, size, values in zip(terms, sizes, self.store.observed(terms), strict=True):
            large = values * np.sqrt(size) > _KSG_SPREAD * np.sqrt(2 * self.needed + 4)
            found += [
                Hypothesis(term.target, s.node, term.given) for s in compress(term.sources, large)
            ]
        return found

    def _with_near(self, hypothesis: Hypothesis, source: Source) -> Hypothesis:
        target, _, given = hypothesis
        rows, read = self.predictor.rows(target, given), self.predictor.sources.filled
        values = read(source.node, Block(source.lag), rows)
        parents = sorted(given, key=lambda p: -abs(values @ read(p.node, Block(p.lag), rows)))
        own = [Source(target, self.predictor.reading.horizon, NEAR)] * (source.node != target)
        near = [*own, *(parent._replace(basis=NEAR) for parent in parents[:_NEAR_PARENTS])]
        return hypothesis._replace(given=(*given, *sorted(set(near))))

    def _link(self, hypothesis: Hypothesis, test: TestResult) -> Link:
        """A test against surrogates, in the terms of a score test."""
        given, source = hypothesis.given, test.source._replace(basis=NONLINEAR)
        if np.isnan(test.value):
            return Link(source, given, test.n_rows, self.needed, estimator=test.estimator)
        evidence = float(np.log(self._n_tests / max(test.pvalue, 1e-300)))
        lags, values = map(np.array, zip(*self._surrogates.by_lag[hypothesis].items(), strict=True))
        return Link(
            source,
            given,
            test.n_rows,
            self.needed,
            evidence if test.significant else min(evidence, self.needed),
            test.value,
            kind=SHAPE,
            estimator=test.estimator,
            surrogates=(test, Profile(lags, values, 0 * values, 0 * values)),
        )


def _terms(hypotheses: Iterable[Hypothesis], estimator: Estimator) -> list[Term]:
    """One for all the sources that meet the same regression."""
    groups: dict[tuple[int, Given], list[Source]] = defaultdict(list)
    for target, source, given in hypotheses:
        groups[target, given].append(Source(source, 0, LINEAR))
    return [Term(target, tuple(own), given, estimator) for (target, given), own in groups.items()]
