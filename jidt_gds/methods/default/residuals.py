"""The rows that KSG sees: what an equation leaves, the source, and what the equation predicts.

I(X; Y | Z) does not change when a function of Z is subtracted from Y, or when a variable is
rescaled monotonically. The prediction is therefore always in Z.
"""

import json
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from ...arrays import Floats, Ints
from ...embedding import Embedded, Source, Term
from ...engines import Estimator
from ...engines.rows import Rows
from ...model import terms
from ...model.constants import C
from ...model.equations import Equations
from ...model.fit import Fit
from ...model.regression import GOLDEN, TINY, unexplained
from ...model.target import Target
from .screen import SOURCE_BINS, screened

VERSION = 6
"""Raise it when the equations or their search change, so that checkpoints start afresh."""
VALUE, NEAR = "value", "near"
"""The bases of a source or a parent, and of a value that joins the prediction in Z."""

_BLUR = 0.25
"""Noise on the residual of a tied future, in standard deviations. It would lie on thin curves."""
_STRETCH = 2.5
"""The source's scale beside the others', so that KSG resolves it more finely."""
_ALL_ROWS = 2_000
"""Beyond this many, the rows that are used grow as the square root of those that there are."""
_THEILER = 10


def as_given(target: int, equation: Sequence[terms.Term]) -> tuple[Source, ...]:
    """A whole equation as what a term is given, so that no worker has to search for it again."""
    return (Source(target, 0, json.dumps(equation)),)


@dataclass(eq=False)
class ResidualEmbedding:
    """A term is given an equation, or parents from which one follows. None is automatic."""

    equations: Equations
    estimator: Estimator
    lags: range
    k: int | None
    theiler: int | None

    def __post_init__(self) -> None:
        self.recording, self._data = self.equations.data.recording, self.equations.data

    @cached_property
    def _ranks(self) -> Floats:
        values = self._data.level.T
        return np.array([*map(_shares, (values + 1e-8 * self._noise(b"ties", values.shape)).T)]).T

    @cached_property
    def _bins(self) -> Ints:
        return np.ascontiguousarray(SOURCE_BINS * self._ranks.T, np.int16)

    @cached_property
    def _gaps(self) -> list[bytes]:
        return [np.packbits(each).tobytes() for each in self._data.known]

    @property
    def key(self) -> dict[str, Any]:
        return {
            "embedding": "residuals",
            "version of the method": VERSION,
            "estimator": self.estimator.key,
            "constants": asdict(C),
            **self.equations.reading._asdict(),
            "lags tried": list(self.lags),
            "k": self.k,
            "theiler": self.theiler,
        }

    def tried(self, node: int) -> tuple[Source, ...]:
        return tuple(Source(node, lag, VALUE) for lag in self.lags)

    def width(self, source: Source) -> int:
        return 1

    def describe(self, node: int) -> dict[str, int]:
        reading = self.equations.reading
        past = reading.pasts[node]
        delay = past[1] - past[0] if past[1:] else 1
        return {"dimension": len(past) or 1, "delay": delay, "max_lag": reading.lags.last}

    def neighbours(self, target: int, n_rows: int) -> tuple[int, int]:
        theiler = min(_THEILER, n_rows // _THEILER) if self.theiler is None else self.theiler
        return self.k or int(np.clip(np.sqrt(n_rows) / 3, 4, C.order)), theiler

    def gaps(self, node: int) -> Hashable:
        return self._gaps[node]

    def times(self, target: int, given: tuple[Source, ...], source: int) -> Ints:
        rows = self.equations.targets[target].rows
        rows = rows[self.recording.position[rows] >= self.lags[-1]]
        rows = rows[self._data.known[source, rows - self.lags[0]]]
        # Evenly spread, and at the same moments of every trial, so that trials can be swapped.
        kept = np.sqrt(_ALL_ROWS / max(len(rows), 1))
        return rows[self.recording.position[rows] * GOLDEN % 1 < kept]

    def embed(self, term: Term) -> Embedded:
        times = self.times(term.target, term.given, term.sources[0].node)
        residual, predicted = (ndtri(_shares(each)) for each in self._untied(term, times))

        def read(source: Source) -> Floats:
            return np.asarray(ndtri(self._ranks[np.maximum(times - source.lag, 0), source.node]))

        rows = Rows(
            source=_STRETCH * np.concatenate([read(source) for source in term.sources])[:, None],
            future=residual[:, None],
            given=np.column_stack([predicted, *(read(s) for s in term.given if s.basis == NEAR)]),
            trial=self.recording.trial[times],
        )
        return Embedded(rows, times)

    def screen(self, term: Term) -> Floats:
        """For each of the term's sources, a lag and the log of a rough p-value."""
        target, nodes = self.equations.targets[term.target], [s.node for s in term.sources]
        read = partial(target.columns.read, self._bins)
        return screened(read, nodes, self.lags, *self._untied(term, target.rows))

    def _untied(self, term: Term, times: Ints) -> tuple[Floats, Floats]:
        """The residual and the prediction."""
        if texts := [each.basis for each in term.given if each.basis not in (VALUE, NEAR)]:
            equation = terms.from_lists(json.loads(texts[0]))
        else:
            parents = {each.node: each.lag for each in term.given if each.basis == VALUE}
            equation = self.equations.forced(term.target, parents)
        target = self.equations.targets[term.target]
        fit, place = target.fit(equation), np.searchsorted(target.rows, times)
        residual = (fit.left / _sizes(target, fit))[place]
        predicted = (fit.future - fit.left)[place]
        n_known = np.count_nonzero(self._data.known[term.target])
        tied = 1 - self._data.n_values[term.target] / n_known
        noise = self._noise(b"blur", (2, len(times)))
        return residual + _BLUR * tied * noise[0], predicted + 1e-6 * noise[1]

    def _noise(self, purpose: bytes, shape: tuple[int, ...]) -> Floats:
        return np.random.default_rng([self.equations.reading.seed, *purpose]).standard_normal(shape)


def _sizes(target: Target, fit: Fit) -> Floats:
    """The residual's size at each row, by its trial and by the equation's functions of time.

    A gain or a season that series share is no link.
    """
    trial = target.data.recording.trial[target.rows]
    sizes = np.sqrt(np.bincount(trial, fit.residual**2) / np.maximum(np.bincount(trial), 1))[trial]
    own = np.abs(fit.residual) / (sizes + TINY)
    courses = {term for term in fit.terms if term[0].node == terms.TIME}
    courses |= {(f._replace(lag=1 - f.lag),) for f, *_ in courses if f.shape == terms.CYCLE}
    own -= unexplained(own, target.columns(sorted(courses)))
    return np.asarray(sizes * np.maximum(own / own.mean(), C.minor_share) + TINY)


def _shares(values: Floats) -> Floats:
    """Ranks, between 0 and 1."""
    known = np.count_nonzero(~np.isnan(values))
    shares = np.full(len(values), np.nan)
    shares[np.argsort(values)[:known]] = (np.arange(known) + 0.5) / known
    return shares
