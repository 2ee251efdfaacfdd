"""The terms that are offered to an equation, and what each costs."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from scipy import fft

from ..arrays import Floats, Ints
from .constants import C
from .regression import TINY, centred
from .terms import (
    BOUNDED,
    BUMP,
    CYCLE,
    DECAY,
    EVENTS,
    INNOVATION,
    LEVEL,
    MEAN,
    PHASE,
    PULSE,
    STEP,
    TIME,
    TREND,
    WAVE,
    Factor,
    Term,
    of_time,
)

ALL_RIVALS = TRENDS, CYCLES, SHIFTS, MIXING, HIDDEN, NOISE = (
    "trends",
    "cycles",
    "shifts",
    "mixing",
    "hidden",
    "noise",
)
IN_TIME = TRENDS, CYCLES, SHIFTS
"""The rivals that are terms of an equation."""
CURVES = "curves"
"""Owns the curves in a target's own past."""
_GRID, _RATIO = 64, np.sqrt(2)
"""The places of a slow rise that are tried, and the ratio of its widths."""
_OFF_GRID = 0.8
"""The least share of a line's power that a grid of half steps shows."""
WIDTHS = tuple(2**i for i in range(1, 7))
"""Of means, ramps and decays, in samples."""


class Offer(NamedTuple):
    """A term costs `cost`. Its `owners`, such as a source, each pay their dearest `prior` once."""

    term: Term
    cost: float
    owners: tuple[Hashable, ...] = ()
    prior: float = 0

    @property
    def price(self) -> float:
        """As a source's only term. Its test stands in for the cost of one plain term."""
        return self.prior + self.cost - C.own_cost


class Lags(NamedTuple):
    """The lags at which a source may act."""

    first: int
    last: int

    @classmethod
    def within(cls, position: Ints, first: int) -> "Lags":
        """Those that are searched unless the user says otherwise: up to a quarter of a trial."""
        length = int(np.median(np.diff(np.flatnonzero(position == 0), append=len(position))))
        return cls(first, first - 1 + max(1, min(length // 4, C.longest_lag)))

    @property
    def short(self) -> range:
        return range(self.first, min(self.last + 1, self.first + C.short_lags))

    def around(self, lag: int) -> range:
        return range(max(self.first, lag - 2), min(self.last, lag + 2) + 1)

    def prior(self, lag: Any, share: float = 1) -> Any:
        """-2 log of a weight that falls as the square of the lag. The weights sum to `share`."""
        place, count = np.maximum(lag - self.first, 0) + 2, self.last - self.first + 1
        return 2 * np.log(place * (place + 1) * count / (2 * (count + 2) * share))


def own_state(node: int, lag: int, reach: int) -> list[Factor]:
    """The newest two values, and then means over ever longer stretches."""
    means = [Factor(node, lag + width, MEAN, width) for width in WIDTHS[:-2] if 2 * width <= reach]
    return [Factor(node, lag + i, BOUNDED) for i in range(min(2, reach))] + means


def own_linear(node: int, lags: Sequence[int], reach: int = 0) -> list[Offer]:
    terms = [Factor(node, lag) for lag in lags]
    terms += [Factor(node, lags[0], MEAN, width) for width in WIDTHS[1:] if width <= reach]
    return [Offer((each,), C.own_cost * (1 + (each.shape == MEAN)), (node,)) for each in terms]


def own_curves(state: Sequence[Factor], n_waves: int) -> list[Offer]:
    """Squares and cubes of the `state`, and waves over the range of its newest value."""
    terms = [term for degree in (2, 3) for term in combinations_with_replacement(state, degree)]
    terms += [(state[0]._replace(shape=WAVE, size=k + 1),) for k in range(n_waves)]
    return [Offer(term, C.own_cost + 1, (CURVES,), C.curve_cost) for term in terms]


def source_terms(
    node: Any, at: Iterable[int], lags: Lags, own: Sequence[Factor] | None, events: bool
) -> Iterator[Offer]:
    """A source's forms at the lags `at`. `own` are factors for products, or None for no curves."""
    for lag in at:
        x = Factor(node, lag, BOUNDED)
        shapes = [LEVEL, INNOVATION] + [EVENTS] * int(events)
        terms: list[Term] = [(x._replace(shape=shape),) for shape in shapes]
        terms += [] if own is None else [(x, other) for other in (x, *own)]
        for term in terms:
            plain = term[0].shape == LEVEL
            prior = lags.prior(lag, C.level_share if plain else C.minor_share)
            yield Offer(term, C.own_cost, (node,), prior) if plain else _minor(term, prior, node)
    for width in WIDTHS:
        if lags.first in at and lags.first + width - 1 <= lags.last:
            prior = -2 * np.log(C.minor_share / len(WIDTHS))
            yield _minor((Factor(node, lags.first, MEAN, width),), prior, node)


def _minor(term: Term, price: float, *owners: Hashable) -> Offer:
    return Offer(term, C.source_cost, owners, price - C.source_cost + C.own_cost)


def parent_curves(
    x: Factor, own: Sequence[Factor], others: Sequence[Factor], lags: Lags, n_waves: int
) -> Iterator[Offer]:
    """The finer terms of a parent at its main lag: cubes, waves and products with other parents."""
    terms: list[Term] = [(x, x, x), *((x, y, z) for y in own for z in (x, y))]
    terms += [(x._replace(shape=WAVE, size=k + 1),) for k in range(n_waves)]
    for term in terms:
        yield Offer(
            term, C.source_cost + 2, (x.node,), lags.prior(x.lag, C.minor_share**2) - C.own_cost
        )
    for y in others:
        yield product(x, y, lags)


def product(x: Factor, y: Factor, lags: Lags, n_partners: int = 1) -> Offer:
    prior = lags.prior(min(x.lag, y.lag), C.minor_share / np.sqrt(n_partners))
    return Offer(tuple(sorted([x, y])), C.source_cost + 2, (x.node, y.node), prior)


def trends(n_samples: int) -> list[Offer]:
    degrees = range(1, min(C.order, 1 + n_samples // C.order) + 1)
    return [
        Offer(
            (Factor(TIME, 0, TREND, k),),
            C.time_cost if k < C.short_lags else C.own_cost,
            (TREND,),
            2 * np.log(k),
        )
        for k in degrees
    ]


def cycle(residual: Floats, rows: Ints) -> list[Offer]:
    """The harmonics of the residual's strongest line, whose search costs as a choice among rows."""
    spread = np.zeros(rows[-1] + 1 - rows[0], np.float32)
    spread[rows - rows[0]], prior = residual, 2 * np.log(len(spread))
    # A coarse grid of frequencies shows whether a fine one is worth its time.
    for padding, share in (2, _OFF_GRID), (2 * C.few, 1):
        size = fft.next_fast_len(padding * len(spread), real=True)
        power, first = np.abs(fft.rfft(spread, size)) ** 2, 2 * size // len(spread)
        line = first + int(power[first:].argmax())
        if 2 * power[line] < share * prior * (residual @ residual):
            return []
    factors = [Factor(TIME, sine, CYCLE, k * line / size) for k in (1, 2, 3) for sine in (0, 1)]
    return [Offer((each,), C.time_cost, ((CYCLE, line),), prior) for each in factors]


def pattern(residual: Floats, rows: Ints) -> list[Offer]:
    """The phases and the harmonics that stand out in a period of a whole number of samples."""
    spread = np.zeros(rows[-1] + 1 - rows[0], np.float32)
    spread[rows - rows[0]] = residual
    size, longest = (
        fft.next_fast_len(2 * len(spread)),
        min(len(spread) // C.rows_per_term, C.longest_lag),
    )
    echoes, prior = fft.irfft(np.abs(fft.rfft(spread, size)) ** 2, size), 2 * np.log(len(spread))
    # A mean for each phase explains the autocovariance at every multiple of the period.
    echo = 2 + int(echoes[2 : max(longest, 2) + 1].argmax())
    periods = np.flatnonzero(echo % np.arange(1, echo + 1) == 0)[1:] + 1
    gains = [
        2 * echoes[each : len(spread) : each].sum() / (echoes[0] + TINY) * each
        for each in periods.tolist()
    ]
    if (gains := np.array(gains) - 2 * periods).max() < prior:
        return []
    phase = rows % (period := int(periods[gains.argmax()]))
    sizes = np.bincount(phase, residual) ** 2 / np.maximum(np.bincount(phase), 1)
    factors = [Factor(TIME, i, PHASE, period) for i in np.argsort(-sizes)[: C.order].tolist()]
    offers = [Offer((each,), C.source_cost + 2, ((PHASE, period),), prior) for each in factors]
    harmonics = 1 + np.argsort(-np.abs(fft.rfft(np.bincount(phase, residual, period)))[1:])
    factors = [
        Factor(TIME, sine, CYCLE, k / period)
        for k in harmonics[: C.order].tolist()
        for sine in (0, 1)
    ]
    return offers + [Offer((each,), C.time_cost, ((PHASE, period),), prior) for each in factors]


def shifts(residual: Floats, rows: Ints) -> list[Offer]:
    """Steps, ramps and transients where the residual's mean changes most, and where it peaks.

    Given the series' own past, a step in its level leaves a pulse too.
    """
    n, offers = len(rows), list[Offer]()
    count, prior = np.arange(1, n), 2 * np.log(n)
    change = np.append(0, residual.cumsum()[:-1] ** 2 * n / (count * (n - count)))
    # One of many peaks is no event of its own.
    for gains, usual in (
        (change, 0),
        (residual**2, np.partition(residual**2, -C.short_lags)[-C.short_lags]),
    ):
        if gains.max() > max(prior * residual.var(), 2 * usual):
            place, widths = (
                int(rows[gains.argmax()]),
                [w for w in WIDTHS if w < n / C.rows_per_term],
            )
            factors = [Factor(TIME, place, shape, w) for shape in (STEP, DECAY) for w in widths]
            factors += [Factor(TIME, place, STEP), Factor(TIME, place, PULSE)]
            offers += [Offer((each,), C.source_cost, ((STEP, place),), prior) for each in factors]
    return offers


def sweep(series: Floats, rows: Ints) -> list[Offer]:
    """A settling at the start; and the S-curve or the bump that best follows the series itself,
    with its neighbours on the grid, between which a sum of them can lie.
    """
    n, first = len(rows), int(rows[0])
    settling = [Factor(TIME, first, DECAY, w) for w in WIDTHS if w < n / C.rows_per_term]
    offers = [Offer((each,), C.source_cost, ((STEP, first),), C.own_cost) for each in settling]
    if n < _GRID:
        return offers
    means = np.add.reduceat(series, starts := np.arange(_GRID) * n // _GRID) / np.diff(
        starts, append=n
    )
    atoms, table = _sweeps()
    shape, place, width = atoms[int(np.abs(table @ means).argmax())]
    step = (rows[-1] - first) / _GRID
    for moved, wider in (0, 1), (-1, 1), (1, 1), (0, _RATIO), (0, 1 / _RATIO):
        factor = Factor(
            TIME, first + int((place + moved + 0.5) * step), shape, round(width * wider * step, 1)
        )
        offers.append(Offer((factor,), C.own_cost, ((shape, place),), 2 * np.log(len(atoms))))
    return offers


@cache
def _sweeps() -> tuple[list[tuple[str, int, float]], Floats]:
    widths = 2 * _RATIO ** np.arange(C.few)
    atoms = [(s, i, w) for s in (STEP, BUMP) for i in range(_GRID) for w in widths.tolist()]
    table = centred(
        np.array([of_time(Factor(TIME, i, s, w), np.arange(_GRID), _GRID) for s, i, w in atoms])
    )
    return atoms, table / np.linalg.norm(table, axis=1, keepdims=True)


def courses_in(residual: Floats, rows: Ints, allow_for: Collection[str]) -> list[Offer]:
    finders = ((CYCLES, cycle), (CYCLES, pattern), (SHIFTS, shifts))
    return [each for name, find in finders if name in allow_for for each in find(residual, rows)]
