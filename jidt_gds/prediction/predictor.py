"""Predict a target from the clock, its own past and its parents."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import fft

from ..arrays import Bools, Floats, Ints
from ..embedding import MIN_ROWS, Source
from ..embedding.blocks import Block, Pasts, adjoining_blocks, reach
from ..series.recording import Recording, steps_of, z_scores
from .cleaning import Cleaned
from .clock import Clock
from .constants import CONSTANTS
from .fitted import Prediction, Recent, Residuals
from .regression import (
    MOST_VALUES,
    Fit,
    bounded,
    cosines,
    local_weights,
    monomial_keys,
    monomials,
    orthonormal,
    thinned,
)

LINEAR, NONLINEAR = "linear", "nonlinear"
"""The bases of a parent. A nonlinear one always brings its square and its product."""

_MEMORY_WIDTHS = (*[1] * 12, 4, 8, 8, 16, 16)
_STATE_WIDTHS = (1, 1, 2, 4, 8, 16)
_ROWS_PER_MONOMIAL = 12
ROWS_PER_LAG = 8
_PILOT_ROWS, _STRETCH = 2**15, 2**9
"""A long series' regressors are first counted on so many rows. If all its rows and twice those
regressors would not fit in one regression, only some stretches of it are predicted."""
_TRIED = 24
"""The most columns that are tried beside them at once."""
_CACHE_BYTES = 2**28
_SMALL_STEPS = 0.1
"""As a share of the variance. The autocorrelation at lag 1 is then over 0.95."""

Given = tuple[Source, ...]


class Reading(NamedTuple):
    """How the series are read.

    Attributes:
        horizon: The shortest lag.
        max_lag: The longest lag of a source.
        embeddings: For each node, the blocks of its own past, if the user set them.
        self_links: A target's own past counts only where the target is among its parents.
        seed: Decides the dither.
    """

    horizon: int
    max_lag: int
    embeddings: Sequence[tuple[Block, ...] | None]
    self_links: bool = False
    seed: int = 0


class OwnPast(NamedTuple):
    """What of its own past predicts a series: linearly, and as squares and cubes of a state."""

    memory: tuple[Block, ...]
    state: tuple[Block, ...] = ()
    n_monomials: int = 0


class Predictor:
    """Holds the prepared series, and gives any target's regression on any parents."""

    def __init__(self, recording: Recording, data: Cleaned, clock: Clock, reading: Reading) -> None:
        self.recording, self.data, self.clock, self.reading = recording, data, clock, reading
        self.values = z_scores(clock.removed_from(data.values)) if clock.names else data.values
        """The series without the clock: what a source is read from."""
        self.sources, self.events = Pasts(recording, self.values), Pasts(recording, data.events)
        self.raw = Pasts(recording, data.values) if clock.names else self.sources
        self._sound = Pasts(recording, np.where(data.far, np.nan, data.values))
        self._by_trial = None if clock.by_trial is None else Pasts(recording, clock.by_trial.T)
        self.memory = adjoining_blocks(reading.horizon, _MEMORY_WIDTHS)
        self.fft_size = fft.next_fast_len(len(self.values) + reading.max_lag, real=True)
        self.n_values = [len(np.unique(x[~np.isnan(x)])) for x in data.values.T]
        self.n_events = np.count_nonzero(data.events, axis=0)
        self._pasts: dict[int, OwnPast] = {}
        self.shares = np.ones(len(recording.names))
        """For each target, about what share of its rows is predicted."""
        self._rows: dict[int, Ints] = {}
        self.forget()

    def forget(self) -> None:
        """Free the regressions that are kept."""
        self._own_fits = Recent[Fit](_CACHE_BYTES // 2)
        self._predictions = Recent[Prediction](_CACHE_BYTES)
        self._residuals = Recent[Residuals](_CACHE_BYTES // 4)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.recording, self.data, self.clock, self.reading)

    @cached_property
    def persistent(self) -> Bools:
        """The series whose level dwarfs their steps, and would hide an effect of those."""
        steps = steps_of(self.values, self.recording.position)
        return np.asarray(np.nanmean(steps**2, axis=0) < _SMALL_STEPS)

    @cached_property
    def steps(self) -> Pasts:
        """With the clock's waves left in: a level shift fitted to a trend would add a false one."""
        by_trial = 0 if self.clock.by_trial is None else self.clock.by_trial.T
        steps = steps_of(self.data.values - by_trial, self.recording.position)
        steps -= np.nanmean(steps, axis=0)
        return Pasts(self.recording, steps / np.maximum(np.nanstd(steps, axis=0), 1e-9))

    @cached_property
    def spectra(self) -> np.ndarray:
        """Of each series' square and itself, and of their steps, which a slow series blurs less."""
        values = self.values.T
        levels = np.stack([bounded(values) ** 2, values], axis=1)
        levels -= np.nanmean(levels, axis=2, keepdims=True)
        both = np.nan_to_num(np.stack([levels, np.diff(levels, prepend=np.nan)], axis=2))
        both /= np.maximum(both.std(axis=3, keepdims=True), 1e-12)
        return np.asarray(fft.rfft(both.astype(np.float32), self.fft_size).conj())

    def own_past(self, node: int) -> OwnPast:
        if node not in self._pasts:
            memory = self.reading.embeddings[node] or self._affordable(node)
            rows = self._own_rows(node, memory)
            pilot = thinned(rows, _PILOT_ROWS, _STRETCH)
            past, size = self._choose_past(node, memory, pilot)
            most = max(_PILOT_ROWS, MOST_VALUES // (2 * size + _TRIED))
            if len(pilot) < len(rows):
                past = self._choose_past(node, memory, thinned(rows, most, _STRETCH))[0]
            rows = self._own_rows(node, past.memory)
            self._rows[node] = thinned(rows, most, _STRETCH)
            self.shares[node] = min(1, most / max(len(rows), 1))
            self._pasts[node] = past
        return self._pasts[node]

    def rows(self, target: int, given: Given = ()) -> Ints:
        """The samples whose conditions are known. A parent that is mostly missing costs none."""
        self.own_past(target)
        rows = self._rows[target]
        for parent in given:
            missing = np.isnan(self._sound.at(parent.node, Block(parent.lag), rows))
            if 0 < 2 * np.count_nonzero(missing) <= len(rows):
                rows = rows[~missing]
        return rows

    def predict(self, target: int, given: Given = ()) -> Prediction:
        prediction = self._predictions.get((target, given), partial(self._predict, target, given))
        self._residuals.get((target, given), lambda: prediction.residuals)
        return prediction

    def residuals(self, target: int, given: Given) -> Residuals:
        return self._residuals.get((target, given), lambda: self.predict(target, given).residuals)

    def factors(self, target: int, given: Given, rows: Ints) -> list[Floats]:
        """The newest value of the target and of each parent, for products with a source."""
        own = [(target, self.own_past(target).memory[0])] * self._has_own_past(target, given)
        parents = [(parent.node, Block(parent.lag)) for parent in given if parent.node != target]
        return [bounded(self._read(node, rows, block)) for node, block in own + parents]

    def _has_own_past(self, target: int, given: Given) -> bool:
        return not self.reading.self_links or any(parent.node == target for parent in given)

    def spread(self, rows: Ints, values: Floats) -> Floats:
        """The values at every sample, with 0 where there is no row."""
        spread = np.zeros(len(self.values))
        spread[rows] = values
        return spread

    def own_fit(self, target: int, past: OwnPast, rows: Ints) -> Fit:
        """The regression on the clock and on `past`."""
        fit, read = self._clock_fit(target, rows, past.memory), partial(self._read, target, rows)
        state = [read(block) for block in past.state]
        products = monomials(state, monomial_keys(len(state))[: past.n_monomials])
        fit.add([*_as_changes([*map(read, past.memory)]), *products])
        if past.memory:
            fit.extend(cosines(read(past.memory[0])))
        return fit

    def _read(self, node: int, rows: Ints, block: Block, pasts: Pasts | None = None) -> Floats:
        return (pasts or self.raw).filled(node, block, rows)

    def _own_rows(self, node: int, memory: Sequence[Block]) -> Ints:
        known = ~np.isnan(self.data.values[:, node]) & self.recording.counted
        recent = [block for block in memory if reach([block]) <= reach(self.memory)] or memory[:1]
        span = [Block(recent[0].lag, reach(recent) - recent[0].lag + 1)] if recent else []
        for block in self.reading.embeddings[node] or span:
            known &= ~np.isnan(self._sound.whole(node, block))
        return np.flatnonzero(known)

    def _clock_fit(self, target: int, rows: Ints, memory: Sequence[Block]) -> Fit:
        series = self.data.values[:, target]
        steps = np.abs(np.diff(series[~np.isnan(series)]))
        noise = np.random.default_rng([self.reading.seed, target]).standard_normal(len(series))
        fit = Fit((series + CONSTANTS.dither * steps.mean() * noise)[rows])
        fit.add(self.clock.waves[:, rows])
        if self._by_trial:
            blocks = [Block(0), *memory[:4]]
            fit.extend([self._read(target, rows, b, self._by_trial) for b in blocks], least=2)
        return fit

    def _choose_past(self, node: int, memory: tuple[Block, ...], rows: Ints) -> tuple[OwnPast, int]:
        """Also gives the number of regressors."""
        given = self.reading.embeddings[node]
        if len(rows) < MIN_ROWS:
            return OwnPast(memory), len(memory)
        fit, read = self._clock_fit(node, rows, memory), partial(self._read, node, rows)
        order = fit.extend(_as_changes([*map(read, memory)]), least=len(given or memory[:1]))
        blocks = (given or adjoining_blocks(memory[0].lag, _STATE_WIDTHS))[: len(_STATE_WIDTHS)]
        state = tuple(block for block in blocks if reach([block]) <= reach(memory))
        keys = monomial_keys(len(state))[: min(len(rows) // _ROWS_PER_MONOMIAL, fit.room)]
        n_monomials = fit.extend(monomials([read(block) for block in state], keys))
        state = state[: keys[n_monomials - 1][-1] + 1] if n_monomials else ()
        memory = memory[: max(order, sum(block.lag <= reach(state) for block in memory))]
        memory += () if given else self._echo(node, rows, fit)
        return OwnPast(memory, state, n_monomials), len(fit.basis)

    def _affordable(self, node: int) -> tuple[Block, ...]:
        """The longest memory that leaves enough rows."""
        most = len(self._own_rows(node, self.memory[:1]))
        longest = most / self.recording.n_trials / ROWS_PER_LAG + self.reading.horizon - 1
        for size in range(len(self.memory), 1, -1):
            memory = self.memory[:size]
            if (
                reach(memory) <= longest
                and len(self._own_rows(node, memory)) >= CONSTANTS.rows_kept * most
            ):
                return memory
        return self.memory[:1]

    def _echo(self, node: int, rows: Ints, fit: Fit) -> tuple[Block, ...]:
        """One long lag that the blocks miss, as in a seasonal or a delayed system."""
        lags = np.arange(self.memory[0].lag + _MEMORY_WIDTHS.count(1), self.reading.max_lag + 1)
        if not len(lags):
            return ()
        power = np.abs(fft.rfft(self.spread(rows, fit.residual), self.fft_size)) ** 2
        block = Block(int(lags[np.argmax(np.abs(fft.irfft(power, self.fft_size)[lags]))]))
        scores = fit.unexplained(self._read(node, rows, block)) * fit.residual
        needed = 2 * np.log(len(lags) / CONSTANTS.clock_level)
        return (block,) if scores.sum() ** 2 > needed * (scores @ scores) else ()

    def _predict(self, target: int, given: Given) -> Prediction:
        rows = self.rows(target, given)
        parents = [parent for parent in given if parent.node != target]
        with_own = self._has_own_past(target, given)
        past = self.own_past(target) if with_own else OwnPast(())
        own_rows = self.rows(target)
        own = self._own_fits.get((target, with_own), partial(self.own_fit, target, past, own_rows))
        if len(rows) == len(own_rows):
            fit = Fit(own.future, own.basis)
        else:
            kept = np.searchsorted(own_rows, rows)
            fit = Fit(own.future[kept])
            fit.add(own.basis[1:].take(kept, axis=1))
        factors = self.factors(target, given, rows)
        self._add_parents(fit, rows, parents, factors[:with_own], factors[with_own:])
        if (weights := local_weights(fit.robust_residual())) is None:
            return Prediction(target, rows, fit, None, fit, factors)
        basis = orthonormal(fit.basis * weights, fit.basis[:0])[0]
        return Prediction(target, rows, fit, weights, Fit(fit.future * weights, basis), factors)

    def _add_parents(
        self, fit: Fit, rows: Ints, parents: list[Source], newest: list[Floats], leads: list[Floats]
    ) -> None:
        """Each at its lag, then as many of its other lags and its products as help."""
        fit.add([self._read(parent.node, rows, Block(parent.lag)) for parent in parents])
        if self._by_trial:
            fit.add([self._read(p.node, rows, Block(p.lag), self._by_trial) for p in parents])
        for parent, x in zip(parents, leads, strict=True):
            near = [Block(parent.lag + sign * i) for i in range(1, 5) for sign in (1, -1)]
            longest = max(self.reading.max_lag, self.reading.horizon)
            blocks = [
                block
                for block in dict.fromkeys([*near, *self.memory])
                if block.lag >= self.reading.horizon and reach([block]) <= longest
            ]
            fit.extend(self._other_lags(parent, blocks, rows))
            products = [x * x, *(x * y for y in newest)]
            cubic = [*(x * y * z for y in newest for z in (x, y)), x**2 * x]
            fit.extend(products + cubic, least=len(products) * (parent.basis != LINEAR))
            fit.extend(cosines(x))
        fit.extend([a * b for a, b in combinations(leads, 2)])

    def _other_lags(self, parent: Source, blocks: list[Block], rows: Ints) -> list[Floats]:
        """Where one is missing, a persistent series is nearer to its known value than its mean."""
        if not self.persistent[parent.node]:
            return [self._read(parent.node, rows, block) for block in blocks]
        lags = [self.raw.at(parent.node, block, rows) for block in [Block(parent.lag), *blocks]]
        return [np.where(np.isnan(change), 0, change) for change in _as_changes(lags)[1:]]


def _as_changes(columns: list[Floats]) -> list[Floats]:
    """The same span, in place. The lags of a running total would else count as collinear."""
    for column in columns[1:]:
        column -= columns[0]
    return columns
