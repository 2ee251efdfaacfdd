"""The difference between two conditions, tested by exchanging their labels."""

from collections.abc import Hashable, Sequence
from math import comb, prod
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from .coupling import FEWEST_TRIALS
from .samples import Sample

_VALUES_AT_ONCE = 2**19


class Difference(NamedTuple):
    """The second condition less the first, its standard error, and Welch's degrees of freedom."""

    value: Floats
    error: Floats
    freedom: Floats

    @property
    def size(self) -> Floats:
        """About |t| as a normal score, whose null does not depend on which condition is noisier."""
        t = self.value / self.error
        return np.asarray(np.sqrt((self.freedom - 0.5) * np.log1p(t * t / self.freedom)))


class Design:
    """Which trials are of the `second` condition, and whose they are.

    A subject with both conditions gives one difference, and its trials exchange their labels. The
    other subjects give one value each, and exchange their labels with one another.
    """

    def __init__(self, second: Bools, subject: Ints) -> None:
        self.second = second
        trials = [np.flatnonzero(subject == each) for each in np.unique(subject)]
        self.paired = [own for own in trials if np.ptp(second[own] * 1)]
        self.single = [own for own in trials if not np.ptp(second[own] * 1)]
        self._sides = np.array([second[own[0]] for own in self.single], bool)
        self.sizes = len(self.paired), int((~self._sides).sum()), int(self._sides.sum())
        """How many subjects have both conditions, only the first, and only the second."""
        if len(self.paired) < FEWEST_TRIALS:
            self.paired = []
        if min(self.sizes[1:]) < FEWEST_TRIALS:
            self.single, self._sides = [], self._sides[:0]
        self.n_left_out = len(trials) - len(self.paired) - len(self.single)

    def check(self, alpha: float, names: Sequence[Hashable], unit: str) -> None:
        """Refuse a design in which no difference could be significant."""
        both, first, second = self.sizes
        counts = f"{first} of {names[0]!r} and {second} of {names[1]!r}"
        counts = f"{both} with both conditions, {counts} alone" if both else counts
        strata = [self.second[own] for own in self.paired] + [self._sides]
        n_ways = prod(comb(len(each), int(each.sum())) for each in strata)
        mirrored = all(2 * each.sum() == len(each) for each in strata)
        if not (self.paired or self.single):
            raise ValueError(
                f"too few {unit} to reach alpha={alpha}: {counts}; give {FEWEST_TRIALS} or more "
                "of each condition" + ", or leave out groups to compare trials" * (unit != "trials")
            )
        if (least := (1 + mirrored) / n_ways) > alpha:
            raise ValueError(
                f"too few {unit} to reach alpha={alpha}: {counts} can be labelled in {n_ways} "
                f"ways, so no p-value is below {least:.2g}; give more {unit}, or raise alpha"
            )

    def difference(self, values: Floats) -> Difference:
        """`values` are by trial and pair."""
        return Difference(*(each[0] for each in self._differences(values, None, 1)))

    def mean(self, values: Floats, side: Bools) -> tuple[Floats, Floats]:
        """Over the subjects, of their trials on one `side`; and its variance."""
        own = [each[side[each]] for each in self.paired + self.single if side[each].any()]
        sample = Sample.of(np.array([Sample.of(values[each]).mean for each in own]))
        return sample.mean, sample.variance

    def pvalues(self, values: Floats, n_draws: int, seed: int) -> Floats:
        """The share of relabellings in which any pair differs as much (Westfall and Young 1993)."""
        observed, largest = self.difference(values).size, []
        random = np.random.default_rng([seed, *b"labels"])
        step = max(1, _VALUES_AT_ONCE // max(values.shape))
        for start in range(0, n_draws, step):
            drawn = self._differences(values, random, min(step, n_draws - start))
            largest.append(np.nan_to_num(drawn.size).max(axis=1))
        below = np.searchsorted(np.sort(np.concatenate(largest)), observed * (1 - 1e-9))
        return np.where(np.isnan(observed), np.nan, (1 + n_draws - below) / (1 + n_draws))

    def _differences(
        self, values: Floats, random: np.random.Generator | None, count: int
    ) -> Difference:
        def drawn(labels: Bools) -> Bools:
            labels = np.tile(labels, (count, 1))
            return labels if random is None else random.permuted(labels, axis=1)

        within = Sample(*np.zeros((3, count, values.shape[1])))
        for own in self.paired:
            second = drawn(self.second[own])
            later, earlier = (Sample.of(values[own], side).mean for side in (second, ~second))
            within = within.plus(later - earlier)
        means = np.array([Sample.of(values[own]).mean for own in self.single])
        means, sides = means.reshape(-1, values.shape[1]), drawn(self._sides)
        return _combined(within, Sample.of(means, ~sides), Sample.of(means, sides))


def _combined(within: Sample, first: Sample, second: Sample) -> Difference:
    """Each kind of subject weighs as it would if all values were independent and equally noisy."""
    paired = np.where(within.n > 1, within.n / 2, 0)
    apart = (np.minimum(first.n, second.n) > 1) * first.n * second.n
    apart = apart / np.maximum(first.n + second.n, 1)
    share = paired / np.where(paired + apart > 0, paired + apart, np.nan)
    parts = [(share, within), (share - 1, first), (1 - share, second)]
    value = np.sum([weight * np.nan_to_num(each.mean) for weight, each in parts], axis=0)
    variances = np.array([weight**2 * np.nan_to_num(each.variance) for weight, each in parts])
    freedoms = np.array([np.maximum(each.n - 1, 1) for _, each in parts])
    variance = variances.sum(axis=0)
    return Difference(value, np.sqrt(variance), variance**2 / (variances**2 / freedoms).sum(axis=0))
