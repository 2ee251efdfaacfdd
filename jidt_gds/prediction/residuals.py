"""The rows of a single measure, with the target's past read as the default method reads it.

A long past has too many columns for an estimator. So it is regressed out of both the future and
the source, and the estimator is given the prediction in its place.
"""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..embedding import Embedded, Source, Term
from ..embedding.delay import DelayEmbedding
from ..series.preparation import JITTER
from .constants import CONSTANTS
from .fitted import Prediction
from .predictor import LINEAR, OwnPast, Predictor
from .regression import Fit


@dataclass(eq=False)
class RegressedEmbedding(DelayEmbedding):
    """Of one term: from node 0 to node 1 given any other, or without `own_past` to itself."""

    predictor: Predictor = field(kw_only=True)

    @property
    def key(self) -> dict[str, Any]:
        return super().key | {
            "embedding": "regressed",
            "own_past": "regressed" if self.own_past else "predicted",
            "constants": asdict(CONSTANTS),
            "clock": self.predictor.clock.names,
            **self.predictor.reading._asdict(),
        }

    def embed(self, term: Term) -> Embedded:
        rows, times = super().embed(term)
        fits = [self._at(times, self.predictor.predict(*each)) for each in self._regressions]
        residuals = np.array([fit.residual for fit in fits])
        futures = np.array([fit.future for fit in fits])
        if self.own_past:
            every = Fit(fits[0].future, fits[0].basis)
            for fit in fits[1:]:
                every.add(fit.basis[1:])
            source = every.unexplained(rows.source.T)
            given = np.vstack([futures - residuals, rows.given.T[len(fits) :]])
        else:  # all that the past tells is in its prediction, once the clock's part is out
            futures = np.array(
                [
                    self.predictor.own_fit(c, OwnPast(()), times).residual
                    for c, _ in self._regressions
                ]
            )
            source, residuals, given = futures - residuals, futures, rows.given.T
        rng = np.random.default_rng([self.predictor.reading.seed, *b"residuals"])
        x, y, z = (_standardised(each, rng) for each in (source, residuals, given))
        return Embedded(replace(rows, source=x, future=y, given=z, series=None), times)

    @cached_property
    def _regressions(self) -> list[tuple[int, tuple[Source, ...]]]:
        """Each column of the target, with its other columns and the conditionals as parents."""
        known = [column for node in self.nodes[self.own_past :] for column in node.columns]
        return [
            (column, tuple(Source(c, self.horizon, LINEAR) for c in known if c != column))
            for column in self.nodes[self.own_past].columns
        ]

    def _times(self, sources: list[Source]) -> Ints:
        regressed = (self.predictor.rows(*each) for each in self._regressions)
        return reduce(np.intersect1d, regressed, super()._times(sources))

    @staticmethod
    def _at(times: Ints, prediction: Prediction) -> Fit:
        """The same regression, fitted on the samples `times` alone."""
        place = np.searchsorted(prediction.rows, times)
        fit = Fit(prediction.plain.future[place])
        fit.add(prediction.plain.basis[1:, place])
        return fit


def _standardised(columns: Floats, rng: np.random.Generator) -> Floats:
    """Side by side. A column that the regression explained in full is left as noise."""
    noisy = columns.T - columns.mean(axis=1) + JITTER * rng.standard_normal(columns.T.shape)
    return np.asarray(noisy / noisy.std(axis=0))
