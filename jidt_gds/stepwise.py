"""Forward selection and backward pruning of parents, for all targets side by side."""

from collections.abc import Callable, Iterable, Sequence

from .embedding import Source
from .scores import Evidence, Finding
from .scores.testing import Question
from .search import Parents, Space

Judge = Callable[[Sequence[Question]], list[Evidence]]

_TIE = 1e-12
"""Values this close are equal but for rounding, and the lowest node wins."""


class Stepwise:
    """The two stages of Sun, Taylor and Bollt (2015).

    `estimate` gives a source's causation entropy, and `test` also decides whether it counts.
    """

    def __init__(self, space: Space, estimate: Judge, test: Judge) -> None:
        self._space, self._estimate, self._test = space, estimate, test
        self._chosen: list[dict[int, Source]] = [{} for _ in space.optional]
        self._pruned: set[tuple[int, int]] = set()

    def parents(self) -> list[Parents]:
        """Run both stages."""
        required = self._space.required
        self._add(self._estimate, [(s, t) for t, own in enumerate(required) for s in sorted(own)])
        growing = list(range(len(required)))
        while growing:
            growing = self._grow(growing)
        self._prune()
        return [frozenset(chosen) for chosen in self._chosen]

    def findings(self, pairs: Sequence[tuple[int, int]]) -> dict[tuple[int, int], Finding]:
        """The test of each (source, target), given the target's other parents."""
        return {
            pair: Finding(evidence, evidence.significant, counts_alone=pair in self._pruned)
            for pair, evidence in self._ask(self._test, pairs).items()
        }

    def _grow(self, targets: list[int]) -> list[int]:
        """Give each target the strongest source that counts, and return those that got one."""
        pairs = [
            (source, target)
            for target in targets
            if len(self._chosen[target]) < self._space.max_parents
            for source in sorted(self._space.optional[target] - self._chosen[target].keys())
        ]
        leaders = _strongest(self._ask(self._estimate, pairs))
        winners = self._passing(leaders)
        # Where the strongest fails, a weaker source with a narrower null may still pass.
        served = {target for _, target in winners}
        winners += self._passing([pair for pair in pairs if pair[1] not in served])
        self._add(self._test, winners)
        return sorted(target for _, target in winners)

    def _prune(self) -> None:
        """Drop, in ascending order, each parent that adds nothing to those that remain."""
        queues = [
            sorted(chosen.keys() - required, reverse=True)
            for chosen, required in zip(self._chosen, self._space.required, strict=True)
        ]
        while pairs := [(queue.pop(), target) for target, queue in enumerate(queues) if queue]:
            for (source, target), evidence in self._ask(self._test, pairs).items():
                if not evidence.significant:
                    del self._chosen[target][source]
                    self._pruned.add((source, target))

    def _passing(self, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
        tested = self._ask(self._test, pairs)
        return _strongest({pair: each for pair, each in tested.items() if each.significant})

    def _add(self, judge: Judge, pairs: list[tuple[int, int]]) -> None:
        for (source, target), evidence in self._ask(judge, pairs).items():
            self._chosen[target][source] = evidence.source

    def _ask(
        self, judge: Judge, pairs: Sequence[tuple[int, int]]
    ) -> dict[tuple[int, int], Evidence]:
        questions = [Question(t, s, _others(self._chosen[t].values(), s)) for s, t in pairs]
        return dict(zip(pairs, judge(questions), strict=True))


def _others(parents: Iterable[Source], node: int) -> tuple[Source, ...]:
    return tuple(sorted(parent for parent in parents if parent.node != node))


def _strongest(found: dict[tuple[int, int], Evidence]) -> list[tuple[int, int]]:
    """For each target, the pair with the greatest value. NaN never wins."""
    best: dict[int, tuple[float, int]] = {}
    for (source, target), evidence in found.items():
        if evidence.value > best.get(target, (-float("inf"),))[0] + _TIE:
            best[target] = evidence.value, source
    return [(source, target) for target, (_, source) in best.items()]
