"""Orderings of a source's rows that break its link with the target.

Surrogate number i of a term depends only on the seed, the term and i. So no result depends on
the engine, the number of threads, the order of work or a resume.
"""

import hashlib
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from .arrays import Ints
from .embedding import Term
from .engines import get_engine
from .series import Recording

SURROGATES = ("shift", "permutation", "bootstrap")

_MIN_TRIALS = 5
_MIN_CYCLES = 20
_GOLDEN = (np.sqrt(5) - 1) / 2
"""Steps of this share of a circle spread evenly, however many are taken."""


@dataclass(frozen=True)
class Surrogates:
    """Draws orderings of one `kind`.

    A shift rotates the source in time, which keeps its autocorrelation. Where there are enough
    trials it swaps whole trials, and where there are enough cycles of `period` it rotates by
    whole cycles. Both keep what all series share, so that it is not read as coupling.
    """

    kind: str
    seed: int
    period: float | None = None

    def draw(self, term: Term, numbers: range, recording: Recording, times: Ints) -> Ints:
        """The orderings with the given `numbers`, for the rows at `times`."""
        digest = hashlib.blake2b(repr((self.seed, term)).encode(), digest_size=8).digest()
        key, n = int.from_bytes(digest), len(times)
        if self.kind != "shift":
            jidt = cast(Any, get_engine("jidt"))
            generate = jidt.permutations if self.kind == "permutation" else jidt.bootstraps
            seeds = np.random.default_rng(key).integers(2**48, size=numbers.stop)
            return cast(Ints, generate(n, seeds[numbers.start :]))

        turns = (key / 2**64 + _GOLDEN * np.array(numbers)) % 1
        if self._swaps_trials(recording, times):
            trial, position = recording.trial[times], recording.position[times]
            ranks = (np.random.default_rng([key, i]).random(recording.n_trials) for i in numbers)
            return np.array([_rotated(position, rank[trial], 1) for rank in ranks])
        if self.period and (cycles := self._cycles(n)):
            phase = (recording.position[times] % self.period).astype(int)
            return np.array([_rotated(phase, times, steps) for steps in _steps(turns, cycles)])
        rows = np.tile(np.arange(n, dtype=np.int32), 2)
        return np.array([rows[steps : steps + n] for steps in _steps(turns, n)])

    def distinct(self, recording: Recording, times: Ints) -> float:
        """About how many surrogates can be drawn before more add nothing."""
        if self.kind != "shift":
            return np.inf
        if self._swaps_trials(recording, times):
            trials = len(np.unique(recording.trial[times]))
            return trials * (trials - 1)
        size = self._cycles(len(times)) or len(times)
        return size - 2 * _margin(size) + 1

    def _swaps_trials(self, recording: Recording, times: Ints) -> bool:
        """Whether most rows have others at the same moment of enough trials."""
        if recording.n_trials < _MIN_TRIALS:
            return False
        position = recording.position[times]
        return bool(np.median(np.bincount(position)[position]) >= _MIN_TRIALS)

    def _cycles(self, n_rows: int) -> int:
        cycles = int(n_rows // self.period) if self.period else 0
        return cycles if cycles >= _MIN_CYCLES else 0


def _margin(size: int) -> int:
    """Smaller shifts than this would leave part of a true link in place."""
    return max(1, size // 10)


def _steps(turns: np.ndarray, size: int) -> Ints:
    margin = _margin(size)
    return np.asarray(margin + turns * (size - 2 * margin + 1), dtype=int)


def _rotated(group: Ints, rank: np.ndarray, steps: int) -> Ints:
    """Give each row the place of the one `steps` further on, by `rank`, in its own group."""
    order = np.lexsort((rank, group))
    sizes = np.bincount(group)
    size, first = sizes[group[order]], (np.cumsum(sizes) - sizes)[group[order]]
    ordering = np.empty(len(group), np.int32)
    ordering[order] = order[first + (np.arange(len(group)) - first + steps) % size]
    return ordering
