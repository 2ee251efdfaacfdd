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
from ..model import terms
from ..model.constants import C
from ..model.equations import Equations
from ..model.regression import unexplained
from ..model.target import Target
from ..series.preparation import JITTER
from .default.residuals import VERSION


@dataclass(eq=False)
class RegressedEmbedding(DelayEmbedding):
    """Of one term: from node 0 to node 1 given any other, or without `own_past` to itself."""

    equations: Equations = field(kw_only=True)

    @property
    def key(self) -> dict[str, Any]:
        return super().key | {
            "embedding": "regressed",
            "own_past": "regressed" if self.own_past else "predicted",
            "constants": asdict(C),
            "version of the method": VERSION,
            **self.equations.reading._asdict(),
        }

    def embed(self, term: Term) -> Embedded:
        rows, times = super().embed(term)
        columns = terms.Columns(self.equations.data, times)
        futures = np.array([each.cleaned[each.rows.searchsorted(times)] for each in self._targets])
        tables = [*map(columns, self._equations)]
        residuals = np.array([*map(unexplained, futures, tables)])
        if self.own_past:
            source = unexplained(rows.source.T, np.vstack(tables))
            given = np.vstack([futures - residuals, rows.given.T[len(tables) :]])
        else:  # all that the past tells is in its prediction, once the part of time is out
            timed = ([t for t in own if terms.has_node(t, terms.TIME)] for own in self._equations)
            futures = np.array([*map(unexplained, futures, map(columns, timed))])
            source, residuals, given = futures - residuals, futures, rows.given.T
        rng = np.random.default_rng([self.equations.reading.seed, *b"residuals"])
        x, y, z = (_standardised(each, rng) for each in (source, residuals, given))
        return Embedded(replace(rows, source=x, future=y, given=z, series=None), times)

    @property
    def _targets(self) -> list[Target]:
        return [self.equations.targets[column] for column in self.nodes[self.own_past].columns]

    @cached_property
    def _equations(self) -> list[list[terms.Term]]:
        """Each column of the target, with its other columns and the conditionals as parents."""
        known = [column for node in self.nodes[self.own_past :] for column in node.columns]
        return [
            self.equations.forced(each.node, {c: self.horizon for c in known if c != each.node})
            for each in self._targets
        ]

    def _times(self, sources: list[Source]) -> Ints:
        return reduce(np.intersect1d, (t.rows for t in self._targets), super()._times(sources))


def _standardised(columns: Floats, rng: np.random.Generator) -> Floats:
    """Side by side. A column that the regression explained in full is left as noise."""
    noisy = columns.T - columns.mean(axis=1) + JITTER * rng.standard_normal(columns.T.shape)
    return np.asarray(noisy / noisy.std(axis=0))
