"""One term of a source, given the rest of the equation: by lag, shifted far, and its sign."""

from functools import cached_property, lru_cache

import numpy as np
from scipy import fft

from ...arrays import Floats, Ints
from ...model.constants import C
from ...model.regression import RIDGE, TINY, unexplained
from ...model.scan import Scan
from ...model.selection import Choice
from ...model.target import Target
from ...model.terms import EVENTS, LEVEL, MEAN, Factor, Term, is_linear, moved

_LAGS = 20
"""A profile covers so many, unless the user set `max_lag`."""


class Profiles:
    """Each is of three rows: lags, Gaussian values, and what a lone term would need there."""

    def __init__(self, target: Target, choice: Choice, max_lag: int | None) -> None:
        self._target, self._choice, self._lags = target, choice, target.reading.lags
        self._max_lag = max_lag or self._lags.first - 1 + _LAGS
        self.without = lru_cache(1)(self._without)

    @cached_property
    def whole(self) -> Scan:
        return Scan(self._target, self._target.fit(self._choice.terms))

    def _without(self, source: int) -> Scan:
        if source not in self._choice.parents:
            return self.whole
        return Scan(self._target, self._target.fit(self._choice.equations[source]))

    def by_lag(self, source: int, lead: Term, lag: int, needed: float) -> Floats:
        """The source's `lead` term, moved to each lag in turn, and to beyond its own `lag`."""
        lead, scan = (Factor(source, 0),) if lead[0].shape == MEAN else lead, self.without(source)
        last = min(self._lags.last, max(self._max_lag, lag + lag // 2))
        lags = np.arange(self._lags.first, max(last, lag) + 1)
        parts = (part.tolist() for part in np.array_split(lags, -(-len(lags) // _LAGS)))
        tables = (self._target.columns([moved(lead, source, i) for i in part]) for part in parts)
        share = C.level_share if lead[0].shape == LEVEL else C.minor_share
        return self._profile(lags, np.concatenate([*map(scan.values, tables)]), share, needed)

    def short(self, source: int, needed: float) -> tuple[int, Floats]:
        """The sign and the profile of the source's level, at the short lags alone."""
        values, signs = self._short[:, :, source]
        profile = self._profile(np.array(self._lags.short), values, C.level_share, needed)
        return int(signs[values.argmax()]), profile

    @cached_property
    def _short(self) -> Floats:
        nodes, scan = np.arange(len(self._target.data.level)), self.whole
        tables = (self._target.columns.factor(Factor(nodes, lag)) for lag in self._lags.short)
        return np.stack([[scan.values(t), np.sign(t @ scan.residual)] for t in tables], axis=1)

    def _profile(self, lags: Ints, values: Floats, share: float, needed: float) -> Floats:
        thresholds = (needed + self._lags.prior(lags, share)) / (2 * self.whole.spare)
        return np.array([lags, values, thresholds])

    def null(self, source: int, lead: Term, count: int) -> Floats:
        """The Gaussian value of the `lead` term, with the source shifted far in time."""
        scan = self.without(source)
        column, residual = scan.fit.unexplained(self._target.columns.of(lead)), scan.residual
        margin, size = len(column) // 10 + 1, fft.next_fast_len(len(column), real=True)
        cross = fft.irfft(fft.rfft(residual, size) * fft.rfft(column, size).conj(), size)
        shifts = np.unique(np.linspace(margin, size - margin, count).astype(int))
        shares = cross[shifts] ** 2 / ((column @ column) * (residual @ residual) + TINY)
        return np.asarray(-np.log1p(-np.minimum(shares, 1 - RIDGE)) / 2)

    def sign(self, source: int, lag: int, holds: bool) -> int:
        """Of a line at that lag. It is 0 for a link that `holds`, if it is mostly curved."""
        scan, fit, columns = self.without(source), self.whole.fit, self._target.columns
        own, events = [fit.terms[i] for i in fit.places(source)], Factor(source, lag, EVENTS)
        line = columns.factor(Factor(source, lag)) + columns.factor(events) * ((events,) in own)
        sign = int(np.sign(line @ scan.residual))
        if not holds or not own:
            return sign
        lines = [t for t in own if is_linear(t)] + [(Factor(source, t[0].lag),) for t in own]
        effect = fit.effect(source)
        left = unexplained(effect, scan.fit.unexplained(np.vstack([line, columns(lines)])))
        seen = self._choice.worths[source].evidence > C.tie
        return sign * bool(2 * left @ left < effect @ effect and (seen or scan.gains(line) > C.tie))
