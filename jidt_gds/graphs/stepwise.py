"""Forward selection and backward pruning of parents, for all targets side by side."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from .space import Pair, Parents, Space

_AT_ONCE = 3
_TIE = 1e-12
"""Values this close are equal but for rounding, and the lowest node wins."""


class Outcome(Protocol):
    """What a test must tell the search. A value of NaN never wins."""

    @property
    def source(self) -> Hashable:
        """The form in which the source won, such as its lag."""

    @property
    def value(self) -> float: ...

    @property
    def significant(self) -> bool: ...


T = TypeVar("T", bound=Outcome)


class Candidate(NamedTuple, Generic[T]):
    """An edge to test. `given` has the target's other parents, with the outcome that won each."""

    source: int
    target: int
    given: Mapping[int, T]


Test = Callable[[Sequence[Candidate[T]]], Sequence[T]]
"""Tests many candidates at once. It is asked about some again, so it should remember."""


class Stepwise(Generic[T]):
    """The two stages of Sun, Taylor and Bollt (2015).

    `estimate` need only give each candidate's value, and is `test` unless there is a cheaper way.
    """

    def __init__(self, space: Space, test: Test[T], estimate: Test[T] | None = None) -> None:
        self._space, self._test, self._estimate = space, test, estimate or test
        self._chosen: list[dict[int, T]] = [{} for _ in space.optional]
        self.pruned: set[Pair] = set()
        """The edges that the first stage took and the second dropped."""

    def parents(self) -> list[Parents]:
        """Run both stages."""
        required = self._space.required
        self._add(self._estimate, [(s, t) for t, own in enumerate(required) for s in sorted(own)])
        growing = list(range(len(required)))
        while growing:
            growing = self._grow(growing)
        self._prune()
        return [frozenset(chosen) for chosen in self._chosen]

    def outcomes(self, pairs: Sequence[Pair]) -> dict[Pair, T]:
        """The test of each pair, given the target's other parents."""
        return self._ask(self._test, pairs)

    def _grow(self, targets: list[int]) -> list[int]:
        """Give each target the strongest source that counts, and return those that got one."""
        pairs = self._open(targets)
        leaders = _strongest(self._ask(self._estimate, pairs))
        winners = self._passing(leaders)
        # Where the strongest fails, a weaker source with a narrower null may still pass.
        served = {target for _, target in winners}
        winners += self._passing([pair for pair in pairs if pair[1] not in served])
        self._add(self._test, winners)
        return sorted(target for _, target in winners)

    def _open(self, targets: list[int]) -> list[Pair]:
        """The edges that could be added."""
        return [
            (source, target)
            for target in targets
            if len(self._chosen[target]) < self._space.max_parents
            for source in sorted(self._space.optional[target] - self._chosen[target].keys())
        ]

    def _prune(self) -> None:
        """Drop, in ascending order, each parent that adds nothing to those that remain."""
        queues = [
            sorted(chosen.keys() - required, reverse=True)
            for chosen, required in zip(self._chosen, self._space.required, strict=True)
        ]
        while pairs := [(queue.pop(), target) for target, queue in enumerate(queues) if queue]:
            for (source, target), outcome in self.outcomes(pairs).items():
                if not outcome.significant:
                    del self._chosen[target][source]
                    self.pruned.add((source, target))

    def _passing(self, pairs: list[Pair]) -> list[Pair]:
        tested = self.outcomes(pairs)
        return _strongest({pair: each for pair, each in tested.items() if each.significant})

    def _add(self, test: Test[T], pairs: list[Pair]) -> None:
        for (source, target), outcome in self._ask(test, pairs).items():
            self._chosen[target][source] = outcome

    def _ask(self, test: Test[T], pairs: Sequence[Pair]) -> dict[Pair, T]:
        return dict(zip(pairs, test(self._candidates(pairs)), strict=True))

    def _candidates(self, pairs: Sequence[Pair]) -> list[Candidate[T]]:
        return [
            Candidate(s, t, {node: won for node, won in self._chosen[t].items() if node != s})
            for s, t in pairs
        ]


def _strongest(found: Mapping[Pair, Outcome]) -> list[Pair]:
    """For each target, the pair with the greatest value."""
    best: dict[int, tuple[float, int]] = {}
    for (source, target), outcome in found.items():
        if outcome.value > best.get(target, (-float("inf"),))[0] + _TIE:
            best[target] = outcome.value, source
    return [(source, target) for target, (_, source) in best.items()]


Rescue = Callable[[Sequence[Candidate[T]]], Sequence[tuple[Pair, T]]]
"""Given the candidates of targets that have stopped growing, edges to try all the same."""


class FloatingStepwise(Stepwise[T]):
    """Prunes after every step, and lets a parent change its form, until each set stands still.

    Sources whose effects partly cancel are weak alone, so a few are added at once.
    """

    def __init__(self, space: Space, test: Test[T], rescue: Rescue[T]) -> None:
        super().__init__(space, test)
        self._rescue = rescue

    def parents(self) -> list[Parents]:
        return self._settle(list(range(len(self._chosen))))

    def without(self, pairs: Collection[Pair]) -> list[Parents]:
        """Choose again for the targets of `pairs`, which may no longer be edges."""
        optional = [
            own - {s for s, t in pairs if t == target}
            for target, own in enumerate(self._space.optional)
        ]
        self._space = replace(self._space, optional=optional)
        return self._settle(sorted({target for _, target in pairs}))

    def _settle(self, targets: list[int]) -> list[Parents]:
        for target in (settling := targets):
            self._chosen[target] = {}
        self._add(self._test, [(s, t) for t in targets for s in sorted(self._space.required[t])])
        seen, rescued = {self._state(t) for t in targets}, set[Hashable]()
        while targets:
            for target, own in self._by_target(self.outcomes(self._open(targets))).items():
                passing = sorted(
                    (s for s in own if own[s].significant), key=lambda s: -own[s].value
                )
                self._take(target, {source: own[source] for source in passing[:_AT_ONCE]})
            self._drop(targets)
            moved = [t for t in targets if self._state(t) not in seen]
            stalled = [t for t in targets if t not in moved and self._state(t) not in rescued]
            seen.update(map(self._state, targets))
            rescued.update(map(self._state, stalled))
            self.outcomes(pairs := self._open(stalled))
            proposed = self._by_target(dict(self._rescue(self._candidates(pairs))))
            for target, own in proposed.items():
                self._take(target, own)
            targets = sorted([*moved, *proposed])
        # A parent's last change of form may have left another idle.
        self._drop(settling, reform=False)
        return [frozenset(chosen) for chosen in self._chosen]

    def _drop(self, targets: list[int], reform: bool = True) -> None:
        """Drop each target's weakest parent while it fails. With `reform`, the rest change form.

        Those that passed are tested again only once the rest are settled.
        """
        pairs = [(s, t) for t in targets for s in self._chosen[t]]
        while pairs:
            found, pairs = self._by_target(self.outcomes(pairs)), []
            for target, own in found.items():
                chosen, optional = self._chosen[target], own.keys() - self._space.required[target]
                idle = [source for source in sorted(optional) if not own[source].significant]
                idle.sort(key=lambda source: np.nan_to_num(own[source].value, nan=-np.inf))
                if idle:
                    del chosen[idle[0]]
                    self.pruned.add((idle[0], target))
                elif len(own) == len(chosen):
                    chosen.update(own if reform else {})
                    continue
                pairs += [(source, target) for source in idle[1:] or chosen]

    def _take(self, target: int, outcomes: Mapping[int, T]) -> None:
        room = self._space.max_parents - len(self._chosen[target])
        self._chosen[target].update(list(outcomes.items())[:room])

    def _state(self, target: int) -> Hashable:
        return target, frozenset(won.source for won in self._chosen[target].values())

    @staticmethod
    def _by_target(found: Mapping[Pair, T]) -> dict[int, dict[int, T]]:
        grouped: dict[int, dict[int, T]] = {}
        for (source, target), outcome in found.items():
            grouped.setdefault(target, {})[source] = outcome
        return grouped
