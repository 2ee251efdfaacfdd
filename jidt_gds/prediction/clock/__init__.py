"""Find the functions of time that series share: they would pass for coupling.

A term is taken if it predicts some two series, beyond a short autoregression, at `clock_level`.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ...arrays import Floats, Ints
from ...embedding import MIN_ROWS
from ...series.recording import Recording
from ..constants import CONSTANTS
from ..regression import Fit, local_weights
from .autoregression import Autoregression, shared_evidence
from .terms import (
    MOST_TERMS,
    ClockTerm,
    Spectrum,
    drift,
    jolt,
    jumps_in,
    rise,
    s_curves,
    settling,
    shift,
)
from .trials import without_trial_effects

_PATIENCE = 5


@dataclass
class Clock:
    """`waves` are functions of the row, for all series. `by_trial` has a row for each series.

    For each series, `n_fitted` counts the parameters of `by_trial`, and `n_slow` those of both
    that follow a level.
    """

    waves: Floats
    n_fitted: Ints
    n_slow: Ints
    by_trial: Floats | None = None
    names: list[str] = field(default_factory=list)

    @classmethod
    def none(cls, values: Floats) -> Self:
        return cls(np.empty((0, len(values))), *np.zeros((2, values.shape[1]), int))

    def removed_from(self, values: Floats) -> Floats:
        """The series, one in each column, less their fit to the clock."""
        left = values.T - (0 if self.by_trial is None else self.by_trial)
        if len(self.waves):
            fit = Fit(self.waves[0])
            fit.add(self.waves)
            filled = _interpolated(left.T)
            left = left - filled + fit.unexplained(filled)
        return np.asarray(left.T)


def find_clock(recording: Recording) -> Clock:
    series = _interpolated(recording.values)
    clock = Clock.none(recording.values)
    if recording.n_trials > 1:
        left, clock.names, clock.n_fitted, clock.n_slow = without_trial_effects(series, recording)
        clock.by_trial, series = series - left if clock.names else None, left
        if series.shape[1] < CONSTANTS.rich_rows * recording.n_trials:
            return clock  # short trials show slow changes as offsets, and cycles as a response
    for term in _confirmed(series, recording):
        clock.waves = np.concatenate([clock.waves, term.waves])
        clock.n_slow += len(term.waves) * term.slow
        clock.names.append(term.name)
    return clock


def _confirmed(series: Floats, recording: Recording) -> list[ClockTerm]:
    """A short memory proposes terms, which a long one would absorb one by one. The first few are
    kept, as many as a long memory confirms together, since a slow series needs none. For
    steps it is cubic too, since a bistable series needs none either.
    """
    terms, model = list[ClockTerm](), Autoregression(series, recording)
    if len(model.rows) < MIN_ROWS:
        return terms
    # Else a stretch in which the series vary more would seem full of shifts.
    sizes = np.abs(model.residuals) / np.sqrt(model.squares)[:, None]
    if (weights := local_weights(sizes.mean(axis=0))) is not None:
        weights = np.interp(np.arange(model.n_samples), model.rows, weights)
        model = Autoregression(series, recording, weights)
    spectrum, jumps, n_kept, size = Spectrum(model), jumps_in(model), 0, 1
    curves = s_curves(series)
    ratios, judges = np.zeros(len(series)), dict[bool, Autoregression]()
    while (
        len(terms) < min(n_kept + _PATIENCE, MOST_TERMS) and len(model.basis) < len(model.rows) / 8
    ):
        term = _proposed(model, spectrum, curves)
        term = term if term.evidence > 0 else next(jumps, term)
        before = model.squares
        if term.evidence <= 0 or not model.add(term.waves):
            break
        if term.abrupt not in judges:
            judges[term.abrupt] = Autoregression(series, recording, weights, True, term.abrupt)
            if terms:
                judges[term.abrupt].add(np.concatenate([each.waves for each in terms]))
        terms.append(term)
        long = model if term.once else judges[term.abrupt]
        before = before if term.once else long.squares
        for judge in judges.values():
            judge.add(term.waves)
        gain = (len(long.rows) - len(long.basis)) * np.log(np.maximum(before / long.squares, 1))
        if term.abrupt:  # a few spikes would pass for a pair of steps
            kurtosis = len(long.rows) * np.sum((long.residuals**2) ** 2, axis=1) / long.squares**2
            gain /= np.sqrt(np.maximum(kurtosis / 3, 1))
        elif term.slow:
            gain = np.maximum(gain - term.cost * model.wandering(), 0)
        ratios += gain
        new = terms[n_kept:]
        if shared_evidence(ratios, max(len(long.basis) - size, 1)) > sum(each.cost for each in new):
            n_kept, size, ratios = len(terms), len(long.basis), 0 * ratios
    return terms[:n_kept]


def _proposed(
    model: Autoregression, spectrum: Spectrum, curves: list[tuple[int, Floats]]
) -> ClockTerm:
    """The term with the most evidence. A pattern is costly, so it is fitted only if it may win."""
    whitened = spectrum.whitened().astype(np.float32)
    slow = (propose(model) for propose in (drift, settling, jolt, shift))
    found = filter(None, [spectrum.line(whitened), *slow])
    term = max([*found, *(rise(model, *curve) for curve in curves)], key=lambda term: term.evidence)
    pattern = spectrum.pattern(whitened, term.evidence)
    return pattern if pattern and pattern.evidence > term.evidence else term


def _interpolated(values: Floats) -> Floats:
    """One row for each series, with straight lines through its gaps."""
    series, time = np.array(values.T), np.arange(len(values))
    for row in series:
        if (gap := np.isnan(row)).any():
            row[gap] = np.interp(time[gap], time[~gap], row[~gap])
    return series
