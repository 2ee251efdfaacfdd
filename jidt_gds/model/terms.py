"""The terms of an equation: products of series' past values, and functions of time."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..arrays import Floats, Ints
from .constants import C
from .prepared import Prepared

TIME = -1
LEVEL, MEAN, INNOVATION = LINEAR_SHAPES = "level", "mean", "innovation"
EVENTS, BOUNDED, WAVE, SHOCK = "events", "bounded", "wave", "shock"
TREND, CYCLE, PHASE, COMMON = "trend", "cycle", "phase", "common"
STEP, BUMP, DECAY, PULSE = "step", "bump", "decay", "pulse"
SHAPES = (
    *LINEAR_SHAPES,
    EVENTS,
    BOUNDED,
    WAVE,
    TREND,
    CYCLE,
    PHASE,
    COMMON,
    STEP,
    BUMP,
    DECAY,
    PULSE,
)


class Factor(NamedTuple):
    """A node's series at a lag, or a function of `TIME`, which `lag` then places.

    `size` is the samples of a mean, the number of a wave or a trend, the cycles in a sample, or
    the samples over which a step or a decay takes place. A cycle's `lag` is 1 for its sine.
    An array of nodes gives a row for each.
    """

    node: Any
    lag: int
    shape: str = LEVEL
    size: float = 0


Term = tuple[Factor, ...]


def is_linear(term: Term) -> bool:
    return len(term) == 1 and term[0].shape in LINEAR_SHAPES


def has_node(term: Term, node: int) -> bool:
    return any(factor.node == node for factor in term)


def nodes_in(terms: Iterable[Term]) -> set[int]:
    return {factor.node for term in terms for factor in term}


def moved(term: Term, node: int, lag: int) -> Term:
    return tuple(each._replace(lag=lag) if each.node == node else each for each in term)


def from_lists(lists: Iterable[Iterable[Sequence[Any]]]) -> list[Term]:
    """Terms, as JSON gives them back."""
    return [tuple(Factor(*each) for each in term) for term in lists]


def name_of(factor: Factor, nodes: Sequence[str]) -> str:
    node, lag, shape, size = factor
    value = f"{nodes[node]}(t{f'-{lag}' * bool(lag)})"
    return {
        MEAN: f"mean of {size:g} up to {value}",
        INNOVATION: f"innovation of {value}",
        EVENTS: f"outliers of {value}",
        WAVE: f"wave {size:g} of {value}",
        TREND: f"trend of degree {size:g}",
        CYCLE: f"{'sine' if lag else 'cosine'} of period {1 / (size or 1):.4g}",
        COMMON: f"common signal {size + 1:g}(t-{lag})",
        PHASE: f"phase {lag} of {size:g}",
        STEP: f"shift at row {lag}" + f" over {size:g}" * bool(size),
        BUMP: f"bump at row {lag} of width {size:g}",
        DECAY: f"jolt at row {lag} that fades over {size:g}",
        PULSE: f"pulse at row {lag}",
    }.get(shape, value)


def courses_named(factors: Iterable[Factor]) -> list[str]:
    """Functions of time in words. A cycle's harmonics, and periods much alike, are named once."""
    names, periods = [], list[float]()
    for _, place, shape, size in factors:
        periods += [size if shape == PHASE else 1 / size] if shape in (PHASE, CYCLE) else []
        names.append(
            {
                TREND: "a drift",
                COMMON: "a signal common to many series",
                BUMP: f"a rise and fall around row {place}",
                STEP: f"a level shift at row {place}",
            }.get(shape, f"a jolt at row {place}" * (shape in (DECAY, PULSE)))
        )
    named = list[float]()
    for period in sorted(periods, reverse=True):
        ratios = np.array(named) / period
        named += [period] * bool(np.all(np.abs(ratios / ratios.round() - 1) > C.level))
    return [
        *(f"a cycle of {each:.4g} samples" for each in named),
        *filter(None, dict.fromkeys(names)),
    ]


def reach(factor: Factor) -> int:
    """The lag of its oldest sample."""
    return factor.lag + (int(factor.size) - 1 if factor.shape == MEAN else 0)


def taps_of(factor: Factor, whitening: Floats) -> Floats:
    """A linear factor's weights on its node's level, at lags 0, 1, 2 and so on."""
    width = int(factor.size) if factor.shape == MEAN else 1
    taps = whitening if factor.shape == INNOVATION else np.full(width, 1 / width)
    return np.append(np.zeros(factor.lag), taps)


class Columns:
    """Evaluates terms at the ascending `rows`. A trial's first value stands for its past."""

    def __init__(self, data: Prepared, rows: Ints) -> None:
        self.data, self.rows = data, rows
        self._position = position = data.recording.position[rows]
        adjoining = len(rows) and rows[-1] - rows[0] == position[-1] - position[0] == len(rows) - 1
        self._sliced = position[0] if adjoining else -1
        self._lagged: dict[int, Ints] = {}

    def _earlier(self, lag: int) -> Ints:
        """The samples so long before each row. Those of the short lags are kept."""
        if (found := self._lagged.get(lag)) is None:
            found = self.rows - np.minimum(lag, self._position)
            self._lagged |= {lag: found} if lag <= C.short_lags else {}
        return found

    def __call__(self, terms: Sequence[Term]) -> Floats:
        table = np.empty((len(terms), len(self.rows)))
        for row, term in zip(table, terms, strict=True):
            row[:] = self.of(term)
        return table

    def of(self, term: Term) -> Floats:
        values = self.factor(term[0])
        for factor in term[1:]:
            values = values * self.factor(factor)
        return values

    def read(self, table: np.ndarray, node: Any, lag: int) -> Any:
        if lag <= self._sliced:
            return table[node, self.rows[0] - lag : self.rows[-1] + 1 - lag]
        return table[node].take(self._earlier(lag), axis=-1)

    def factor(self, factor: Factor) -> Floats:
        (node, lag, shape, size), data = factor, self.data
        if shape == MEAN:
            newest, oldest = (self.read(data.sums, node, each) for each in (lag, lag + int(size)))
            total, early = newest - oldest, np.flatnonzero(self._position < lag + size)
            first = data.level[node, self.rows[early] - self._position[early]]
            total[early] += np.minimum(lag + size - self._position[early], size) * first
            return np.asarray(total / size)
        if shape == WAVE:
            return shaped(self.read(data.bounded, node, lag).astype(np.float32), size)
        if shape in (LEVEL, INNOVATION, EVENTS, BOUNDED, SHOCK):
            return np.asarray(self.read(getattr(data, shape), node, lag))
        if shape == COMMON:
            return np.asarray(self.read(data.common, int(size), lag))
        if shape == TREND and data.level.shape[1] <= C.most_rows:
            return np.asarray(self.read(data.trends, int(size), 0))
        return of_time(factor, self.rows, data.level.shape[1])


def in_single(data: Prepared, shape: str, size: float, power: int) -> np.ndarray:
    """A power of that form of every series, at every sample and in single precision."""
    if (key := (shape, size, power)) not in data.derived:
        columns, nodes = Columns(data, np.arange(data.level.shape[1])), range(len(data.level))
        forms = [columns.factor(Factor(node, 0, shape, size)).astype(np.float32) for node in nodes]
        data.derived[key] = np.array(forms) ** power
    return data.derived[key]


def shaped(values: Floats, wave: Any) -> Floats:
    """The values, bounded; or that cosine `wave` over their bounds, where its number is not 0."""
    bounded = values.clip(-C.huber_bound, C.huber_bound)
    return np.where(wave, np.cos((bounded / C.huber_bound + 1) * (np.pi / 2 * wave)), bounded)


def of_time(factor: Factor, time: Ints, n_samples: int) -> Floats:
    _, place, shape, size = factor
    if shape == TREND:
        return np.asarray(special.eval_legendre(int(size), 2 * time / (n_samples - 1) - 1))
    if shape == CYCLE:
        return np.asarray((np.sin if place else np.cos)(2 * np.pi * size * time))
    if shape == PHASE:
        return np.asarray(time % int(size) == place, np.float64)
    if shape == STEP:
        return np.asarray(
            np.tanh((time - place + 0.5) / size) if size else np.sign(time - place + 0.5)
        )
    if shape == BUMP:
        return np.asarray(np.exp(-(((time - place) / size) ** 2)))
    if shape == DECAY:
        return np.asarray((time >= place) * np.exp(-np.abs(time - place) / size))
    return np.asarray(time == place, np.float64)
