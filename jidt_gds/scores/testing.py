"""Test a source in each of its forms, drawing only the surrogates that can matter."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..embedding import DISTANT, Source, Term, enough_rows
from ..terms import TermStore
from . import Evidence
from .tails import Tail, crowd_tail, tails

DEFAULT_SURROGATES = 128
MIN_SURROGATES = 8
_ENOUGH_TO_ACCEPT = 32
_HOPELESS = 0.02
"""A form with a larger p-value than this, before any correction, gets only the first few."""
_SCAN_ROWS = 2**20
"""Bounds the rows of all the sources that an engine takes together."""

_Batch = tuple[int, tuple[Source, ...], str, str, Hashable]
"""What sources must share to be estimated together: target, given, estimator, shape and gaps."""


class Question(NamedTuple):
    """Does `source` tell more about `target` than `given` does?

    KSG is not tried `without_ksg`, and the `distant` parents are left to the regression.
    """

    target: int
    source: int
    given: tuple[Source, ...] = ()
    without_ksg: bool = False
    distant: frozenset[int] = frozenset()

    def given_to(self, estimator: str) -> tuple[Source, ...]:
        distant = self.distant if estimator == "ksg" else ()
        return tuple(p._replace(shape=DISTANT) if p.node in distant else p for p in self.given)


class Tester:
    """Answers questions so that `n_pairs` of them hold the chance of any error to `alpha`.

    The level is divided over the pairs and over every form and lag that is tried (Bonferroni),
    and p-values are multiplied to match.
    """

    def __init__(self, store: TermStore, alpha: float, n_pairs: float, n_surrogates: int) -> None:
        self._store, self._embedding = store, store.embedding
        self._alpha, self._n_pairs, self._n_surrogates = alpha, n_pairs, n_surrogates
        self._n_forms: dict[int, int] = {}
        self._answers: dict[Question, Evidence] = {}
        self.forms: dict[Question, list[Evidence]] = {}
        """For each question so far, the best source of each form."""

    def __call__(self, questions: Iterable[Question]) -> list[Evidence]:
        """For each question, the form with the greatest gain, or else the closest to a pass."""
        questions = list(questions)
        new = [question for question in dict.fromkeys(questions) if question not in self._answers]
        self._scan([question for question in new if question not in self.forms])
        self._draw(new)
        for question in new:
            forms = self.forms[question]
            passed = [form for form in forms if form.significant]
            best = max(passed, key=lambda form: form.gain) if passed else min(forms, key=_doubt)
            self._answers[question] = replace(
                best,
                pvalue=float(np.minimum(best.pvalue, 1)),
                stopped_early=best.stopped_early and not passed,
                steady_value=best.value if passed else min(abs(form.value) for form in forms),
            )
        return [self._answers[question] for question in questions]

    def estimates(self, questions: Sequence[Question]) -> list[Evidence]:
        """For each question, the form with the greatest value. No surrogate is drawn."""
        self._scan([question for question in questions if question not in self.forms])
        return [max(self.forms[question], key=lambda form: form.value) for question in questions]

    def _scan(self, questions: Sequence[Question]) -> None:
        """Estimate every lag of every form, and keep the best lag of each."""
        batches: dict[_Batch, list[tuple[Question, tuple[Source, ...]]]] = defaultdict(list)
        sizes = {}
        for question in questions:
            target, source, given, without_ksg, _ = question
            n_rows = sizes[question] = len(self._embedding.times(target, given, source))
            forms = self._embedding.forms(target, source)
            forms = [form for form in forms if not (without_ksg and form[0] == "ksg")]
            self.forms[question] = []
            if not enough_rows(self._embedding, target, n_rows):
                self.forms[question].append(Evidence(forms[0][1][0], given, forms[0][0], n_rows))
                continue
            for estimator, sources in forms:
                gaps = self._embedding.gaps(source)
                key = target, question.given_to(estimator), estimator, sources[0].shape, gaps
                batches[key].append((question, sources))

        terms: list[Term] = []
        for (target, given, estimator, *_), batch in batches.items():
            sources = tuple(chain.from_iterable(sources for _, sources in batch))
            step = max(1, _SCAN_ROWS // sizes[batch[0][0]])
            for first in range(0, len(sources), step):
                terms.append(Term(target, sources[first : first + step], given, estimator))
        values = {
            (term.target, term.given, term.estimator, source): value
            for term, row in zip(terms, self._store.observed(terms), strict=True)
            for source, value in zip(term.sources, row.tolist(), strict=True)
        }
        for (target, given, estimator, *_), batch in batches.items():
            scans = [[values[target, given, estimator, s] for s in each] for _, each in batch]
            crowd = crowd_tail(np.concatenate(scans)) if estimator == "ksg" else None
            for (question, sources), scan in zip(batch, scans, strict=True):
                best = sources[scan.index(max(scan))]
                found = Evidence(best, given, estimator, sizes[question], max(scan))
                self.forms[question].append(self._judged(question, found, 0, crowd))

    def _draw(self, questions: Sequence[Question]) -> None:
        """Settle each question's forms in turn, the cheap and the promising ones first."""
        for question in questions:
            self.forms[question].sort(key=lambda form: (form.estimator == "ksg", -form.value))
        while wanted := {q: need for q in questions if (need := self._next(q))}:
            self._store.draw(
                {_term(q, self.forms[q][index]): count for q, (index, count) in wanted.items()}
            )
            for question, (index, count) in wanted.items():
                forms = self.forms[question]
                forms[index] = self._judged(question, forms[index], count)
            questions = list(wanted)

    def _next(self, question: Question) -> tuple[int, int] | None:
        """Which form needs more surrogates, and how many in all."""
        passed = -np.inf
        for index, form in enumerate(self.forms[question]):
            # Once a form has passed, a close call in another could not change the verdict.
            wanted = form.value > passed and (passed < 0 or len(form.null) < _ENOUGH_TO_ACCEPT)
            if form.stopped_early and wanted and not self._clear(question, form):
                count = max(MIN_SURROGATES, 4 * len(form.null))
                return index, min(count, self._limit(question))
            if form.significant:
                passed = max(passed, form.value)
        return None

    def _clear(self, question: Question, form: Evidence) -> bool:
        """Whether the surrogates so far settle it. Only a miss can be clear from a few."""
        level = self._alpha / self._n_tests(question)
        probability = form.pvalue / self._n_tests(question)
        if not len(form.null):  # a p-value that surrogates would only raise, if there is one
            return probability > level
        near_miss, clear_pass = level**0.6, level / 30
        if len(form.null) < _ENOUGH_TO_ACCEPT:
            return probability > max(_HOPELESS, near_miss)
        return not clear_pass < probability < near_miss

    def _judged(
        self, question: Question, form: Evidence, count: int, crowd: Tail | None = None
    ) -> Evidence:
        null = self._store.null(_term(question, form))[:count]
        width = self._embedding.width(question.target, form.given, form.source)
        applied = [crowd] if crowd else tails(form.estimator, null, form.n_rows, width)
        if not applied:
            return replace(form, stopped_early=True)
        n_tests = self._n_tests(question)
        threshold = max(0.0, *(tail.threshold(self._alpha / n_tests) for tail in applied))
        return replace(
            form,
            threshold=np.nan if not count and form.value > threshold else threshold,
            pvalue=n_tests * max(tail.probability(form.value) for tail in applied),
            stopped_early=not count or count < self._limit(question),
            null=null,
        )

    def _n_tests(self, question: Question) -> float:
        if question.target not in self._n_forms:  # every source of a target has the same forms
            forms = self._embedding.forms(question.target, question.source)
            self._n_forms[question.target] = sum(len(sources) for _, sources in forms)
        return self._n_pairs * self._n_forms[question.target]

    def _limit(self, question: Question) -> int:
        times = self._embedding.times(question.target, question.given, question.source)
        distinct = self._store.calculator.surrogates.distinct(self._embedding.recording, times)
        return int(min(self._n_surrogates, distinct))


def _term(question: Question, form: Evidence) -> Term:
    return Term(question.target, (form.source,), form.given, form.estimator)


def _doubt(form: Evidence) -> float:
    return np.inf if np.isnan(form.pvalue) else form.pvalue
