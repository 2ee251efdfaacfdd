"""The rows that KSG sees: what the regression left, the source, and what was predicted.

I(X; Y | Z) does not change when a function of Z is subtracted from Y, or when a variable is
rescaled monotonically. The prediction is therefore always in Z.
"""

from collections.abc import Hashable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats, Ints
from ..embedding import Embedded, Source, Term
from ..embedding.blocks import Block, Pasts, reach
from ..engines import Estimator
from ..engines.rows import Rows
from .constants import CONSTANTS
from .predictor import LINEAR, Given, Predictor
from .screen import SOURCE_BINS, screened

VERSION = 4
"""Raise it when the regressions or score tests change, so that checkpoints start afresh."""
NEAR = "near"
"""The basis of a given value that joins the prediction in Z."""

_BLUR = 0.25
"""Noise added to the residual, in standard deviations. Tied futures would lie on thin curves."""
_STRETCH = 2.5
"""The source's scale beside the others', so that KSG resolves it more finely."""
_ALL_ROWS = 2_000
"""Beyond this many, the rows that are used grow as the square root of those that there are."""


@dataclass(eq=False)
class ResidualEmbedding:
    """A `k` or `theiler` of None is automatic."""

    predictor: Predictor
    estimator: Estimator
    lags: range
    k: int | None
    theiler: int | None

    def __post_init__(self) -> None:
        self.recording = self.predictor.recording

    @cached_property
    def _ranks(self) -> Floats:
        values = self.predictor.values
        return np.array([*map(_shares, (values + 1e-8 * self._noise(b"ties", values.shape)).T)]).T

    @cached_property
    def _places(self) -> Pasts:
        return Pasts(self.recording, self._ranks)

    @cached_property
    def _bins(self) -> Pasts:
        return Pasts(self.recording, np.ceil(SOURCE_BINS * self._ranks))

    @property
    def key(self) -> dict[str, Any]:
        predictor = self.predictor
        return {
            "embedding": "residuals",
            "version of the method": VERSION,
            "estimator": self.estimator.key,
            "constants": asdict(CONSTANTS),
            "clock": predictor.clock.names,
            **predictor.reading._asdict(),
            "lags": list(self.lags),
            "k": self.k,
            "theiler": self.theiler,
        }

    def tried(self, node: int) -> tuple[Source, ...]:
        return tuple(Source(node, lag, LINEAR) for lag in self.lags)

    def width(self, source: Source) -> int:
        return 1

    def describe(self, node: int) -> dict[str, int]:
        memory = self.predictor.own_past(node).memory
        return {
            "dimension": len(memory),
            "delay": memory[1].lag - memory[0].lag if len(memory) > 1 else 1,
            "smoothing": max(block.width for block in memory),
            "memory": reach(memory),
            "max_lag": self.predictor.reading.max_lag,
            "logarithmic": bool(self.predictor.data.rescaled[node]),
        }

    def neighbours(self, target: int, n_rows: int) -> tuple[int, int]:
        theiler = min(10, n_rows // 10) if self.theiler is None else self.theiler
        return self.k or int(np.clip(np.sqrt(n_rows) / 3, 4, 24)), theiler

    def gaps(self, node: int) -> Hashable:
        return self.predictor.sources.gaps(node)

    def times(self, target: int, given: Given, source: int) -> Ints:
        rows = self.predictor.rows(target, _parents(given))
        known = self.predictor.sources.at(source, Block(self.lags[0], len(self.lags)), rows)
        rows = rows[~np.isnan(known)]
        if len(rows) <= _ALL_ROWS:
            return rows
        # Evenly spread, and at the same moments of every trial, so that trials can be swapped.
        kept = np.sqrt(_ALL_ROWS / len(rows))
        moment = self.recording.position[rows]
        return rows[moment * (np.sqrt(5) - 1) / 2 % 1 < kept]

    def embed(self, term: Term) -> Embedded:
        times = self.times(term.target, term.given, term.sources[0].node)
        residual, predicted = map(normal_scores, self._untied(term, times))

        def read(source: Source) -> Floats:
            return np.nan_to_num(ndtri(self._places.at(source.node, Block(source.lag), times)))

        rows = Rows(
            source=_STRETCH * np.concatenate([read(source) for source in term.sources])[:, None],
            future=residual[:, None],
            given=np.column_stack([predicted, *(read(s) for s in term.given if s.basis == NEAR)]),
            trial=self.recording.trial[times],
        )
        return Embedded(rows, times)

    def screen(self, term: Term) -> Floats:
        """For each of the term's sources, a lag and the log of a rough p-value."""
        rows, nodes = self.predictor.rows(term.target, term.given), [s.node for s in term.sources]
        return screened(self._bins, nodes, self.lags, rows, *self._untied(term, rows))

    def _untied(self, term: Term, times: Ints) -> tuple[Floats, Floats]:
        """The residual and the prediction."""
        left = self.predictor.residuals(term.target, _parents(term.given))
        place, noise = np.searchsorted(left.rows, times), self._noise(b"blur", (2, len(times)))
        residual, predicted = left.robust[place], left.future[place] - left.plain[place]
        return residual + _BLUR * residual.std() * noise[0], predicted + 1e-6 * noise[1]

    def _noise(self, purpose: bytes, shape: tuple[int, ...]) -> Floats:
        return np.random.default_rng([self.predictor.reading.seed, *purpose]).standard_normal(shape)


def normal_scores(values: Floats) -> Floats:
    """The same order with a normal distribution, which changes no mutual information."""
    return np.asarray(ndtri(_shares(values)))


def _shares(values: Floats) -> Floats:
    """Ranks, between 0 and 1."""
    known = np.count_nonzero(~np.isnan(values))
    shares = np.full(len(values), np.nan)
    shares[np.argsort(values)[:known]] = (np.arange(known) + 0.5) / known
    return shares


def _parents(given: Given) -> Given:
    return tuple(parent for parent in given if parent.basis != NEAR)
