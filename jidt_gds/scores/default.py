"""The default score: transfer entropy less a penalty from shifts, over screened parents."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..embedding import Source
from ..search import Family, Parents, Space
from ..terms import TermStore
from . import Evidence, Finding
from .synergy import strongest_pair
from .testing import Question, Tester

_SINGLE_SHARE = 0.5
_PAIR_SHARE = 0.1
"""The parts of alpha that are spent on single sources and on pairs. The rest is a margin for
the error of a fitted tail."""
_SHORTLIST = 3
"""Once a target has parents, KSG is tried on the few sources that it favoured most alone, and on
every other that came close to passing."""
_CANDIDATES = 4
"""Sources that pass only alone fill a target's candidates up to this many."""
_LEAK = 0.2
_PLAIN_LEAK = 0.03
"""A parent with a hidden state never fully screens off its own parents and children. So a source
that is linked to a parent counts only if it adds this share of that parent's effect. The share is
smaller where the parent's newest value is all of its state."""


class DefaultScore:
    """A family scores the gains of its parents, each given the stronger ones.

    A family in which a parent adds nothing to the others is ruled out.
    """

    def __init__(self, store: TermStore, space: Space, alpha: float, n_surrogates: int) -> None:
        self._embedding, self._space, self._alpha = store.embedding, space, alpha
        self._known = ~np.isnan(store.embedding.recording.values)
        pairs = [
            (source, target)
            for target, optional in enumerate(space.optional)
            for source in sorted(optional | space.required[target])
        ]
        n_nodes = len(space.optional)
        store.progress.expect(14 * len(pairs) + 40 * n_nodes * min(n_nodes - 1, _SHORTLIST))
        self._test = Tester(store, alpha, len(pairs) / _SINGLE_SHARE, n_surrogates)
        self._alone = dict(zip(pairs, self._test(Question(t, s) for s, t in pairs), strict=True))
        self._leads = {pair: evidence.source for pair, evidence in self._alone.items()}
        self._shortlists = [self._shortlist(target) for target in range(n_nodes)]
        self._lags_tried: set[tuple[int, int, int]] = set()
        self._effects: dict[Evidence, float] = {}
        self._checked: dict[Family, bool] = {}
        self._values: dict[Family, float] = {}

    def screen(self) -> tuple[Space, list[tuple[int, int]]]:
        """Choose each target's parents stepwise, ignoring cycles.

        Returns the space of the candidates that this turned up, and the chosen edges, the
        strongest first.
        """
        parents = list(self._space.required)
        tried: list[set[int]] = [set() for _ in parents]
        active = list(range(len(parents)))
        while active:
            pairs = [(s, t) for t in active for s in sorted(self._space.optional[t] | parents[t])]
            found = dict(zip(pairs, self.findings(parents, pairs), strict=True))
            steps = {
                t: self._step(t, parents[t], tried[t], found)
                for t in active
                if not self._relagged(t, parents[t], found)
            }
            for target, step in steps.items():
                parents[target] ^= step
                tried[target] |= step
            active = [target for target in active if steps.get(target, True)]
        edges = [(s, t) for t, own in enumerate(parents) for s in own & self._space.optional[t]]
        strength = [finding.evidence.gain for finding in self.findings(parents, edges)]
        optional = [self._candidates(target, own) for target, own in enumerate(parents)]
        space = Space(self._space.required, optional, self._space.max_parents, self._space.acyclic)
        return space, [edge for _, edge in sorted(zip(strength, edges, strict=True), reverse=True)]

    def findings(
        self, parents: Sequence[Parents], pairs: Sequence[tuple[int, int]]
    ) -> list[Finding]:
        return self._findings((s, t, parents[t] - {s}) for s, t in pairs)

    def values(self, families: Sequence[Family]) -> list[float]:
        chains = {family: self._chain(family) for family in families if family not in self._values}
        self._test(question for chain in chains.values() for question in chain)
        for family, chain in chains.items():
            self._values[family] = float(np.nansum([each.gain for each in self._test(chain)]))
        return [self._values[family] for family in families]

    def bounds(self, families: Sequence[Family]) -> list[float]:
        values = zip(families, self.values(families), strict=True)
        return [value if self._checked.get(family, True) else -np.inf for family, value in values]

    def tighten(self, families: Sequence[Family]) -> bool:
        checks = {
            Family(t, parents): [(s, t, parents - {s}) for s in parents - self._space.required[t]]
            for t, parents in families
            if Family(t, parents) not in self._checked
        }
        self._findings(check for each in checks.values() for check in each)
        for family, each in checks.items():
            self._checked[family] = all(finding.counts for finding in self._findings(each))
        return not all(self._checked[family] for family in checks)

    def _relagged(
        self, target: int, parents: Parents, found: dict[tuple[int, int], Finding]
    ) -> bool:
        """Move one parent to a lag that the others have shown to be better; never twice to one."""
        for parent in sorted(parents):
            finding, lead = found[parent, target], self._leads[parent, target]
            self._lags_tried.add((parent, target, lead.lag))
            better = finding.evidence.source
            if finding.counts and (parent, target, better.lag) not in self._lags_tried:
                self._leads[parent, target] = better
                return True
        return False

    def _step(
        self, target: int, parents: Parents, tried: set[int], found: dict[tuple[int, int], Finding]
    ) -> set[int]:
        """The parent to drop, else the source to add, else a pair to add, else nothing."""
        optional = sorted(self._space.optional[target])
        findings = {source: found[source, target] for source in optional}
        if idle := [s for s in optional if s in parents and not findings[s].counts]:
            return {min(idle, key=lambda s: np.nan_to_num(findings[s].evidence.gain, nan=-np.inf))}
        room = self._space.max_parents - len(parents)
        fresh = [source for source in optional if source not in tried]
        if room > 0 and (passing := [source for source in fresh if findings[source].counts]):
            best = max(passing, key=lambda source: findings[source].evidence.gain)
            self._leads[best, target] = findings[best].evidence.source
            return {best}
        pair = strongest_pair(self._embedding, target, self._given(target, parents), fresh)
        if room < 2 or not pair or pair[0] * len(self._shortlists) > _PAIR_SHARE * self._alpha:
            return set()
        self._leads.update({(source.node, target): source for source in pair[1:]})
        return {source.node for source in pair[1:]}

    def _candidates(self, target: int, parents: Parents) -> Parents:
        """The parents, and the sources that might stand in for one that would close a cycle."""
        optional = self._space.optional[target]
        spare = [s for s in optional - parents if self._passes(s, target)]
        spare = self._strongest_first(target, spare)[: max(0, _CANDIDATES - len(parents))]
        return (parents & optional).union(spare)

    def _shortlist(self, target: int) -> set[int]:
        tested = {
            source: form
            for source in sorted(self._space.optional[target] | self._space.required[target])
            for form in self._test.forms[Question(target, source)]
            if form.estimator == "ksg"
        }
        favoured = sorted(tested, key=lambda source: -tested[source].value)[:_SHORTLIST]
        close = [source for source, form in tested.items() if form.value > 0.75 * form.threshold]
        return {*favoured, *close}

    def _strongest_first(self, target: int, sources: Iterable[int]) -> list[int]:
        return sorted(sources, key=lambda s: (-np.nan_to_num(self._alone[s, target].gain), s))

    def _chain(self, family: Family) -> list[Question]:
        order = self._strongest_first(*family)
        return [self._question(s, family.target, order[:i]) for i, s in enumerate(order)]

    def _given(self, target: int, parents: Iterable[int]) -> tuple[Source, ...]:
        return tuple(sorted(self._leads[parent, target] for parent in parents))

    def _question(self, source: int, target: int, others: Iterable[int]) -> Question:
        """A parent that is mostly missing where the pair is known would starve its test."""
        pair = self._known[:, source] & self._known[:, target]
        least = np.count_nonzero(pair) / 2
        given = [p for p in others if np.count_nonzero(pair & self._known[:, p]) >= least]
        brief = given and source not in self._shortlists[target]
        has_other = self._embedding.forms(target, source)[0][0] != "ksg"
        skip = "ksg" if brief and has_other else None
        return Question(target, source, self._given(target, given), skip)

    def _findings(self, tests: Iterable[tuple[int, int, Parents]]) -> list[Finding]:
        questions = [self._question(*test) for test in tests]
        return [
            Finding(
                evidence,
                counts=evidence.significant and not self._leak(question, evidence),
                counts_alone=self._passes(question.source, question.target),
            )
            for question, evidence in zip(questions, self._test(questions), strict=True)
        ]

    def _leak(self, question: Question, evidence: Evidence) -> bool:
        target, source, given, _ = question
        return any(
            self._effect(target, evidence) < self._most_leaked(p, target)
            for p in (parent.node for parent in given)
            if self._passes(p, target) and (self._passes(source, p) or self._passes(p, source))
        )

    def _most_leaked(self, parent: int, target: int) -> float:
        share = _LEAK if self._embedding.describe(parent)["dimension"] > 1 else _PLAIN_LEAK
        return share * self._effect(target, self._alone[parent, target])

    def _passes(self, source: int, target: int) -> bool:
        """Whether a source is significant alone."""
        return (source, target) in self._alone and self._alone[source, target].significant

    def _effect(self, target: int, evidence: Evidence) -> float:
        """The variance of the future that a source accounts for, comparable across conditions."""
        if evidence not in self._effects:
            left = self._embedding.unexplained(target, evidence.given, evidence.source.node)
            self._effects[evidence] = left * -np.expm1(-2 * evidence.value)
        return self._effects[evidence]
