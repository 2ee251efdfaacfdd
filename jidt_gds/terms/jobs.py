"""The unit of work, and how one is done."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..embedding import Embedded, Embedding, Term
from ..engines import Estimator, Mapper, get_engine
from ..surrogates import Surrogates

_ORDERING_ROWS = 2**21
"""Bounds the rows of all the orderings that are held at one time."""


class Job(NamedTuple):
    """Surrogates `start` to `stop` of a term, or with neither its observed values."""

    term: Term
    start: int = 0
    stop: int = 0

    @property
    def size(self) -> int:
        """How many estimates it makes."""
        return self.stop - self.start or len(self.term.sources)


@dataclass(frozen=True, eq=False)
class Calculator:
    """All that a worker needs. A job's values depend on nothing else."""

    embedding: Embedding
    surrogates: Surrogates
    engine: str

    def __call__(self, job: Job, run: Mapper = map) -> Floats:
        rows, times, _ = embedded = self.embedding.embed(job.term)
        engine, estimator = get_engine(self.engine), self._estimator(job.term, embedded)
        if not job.stop:
            in_place = np.arange(len(rows.source), dtype=np.int32).reshape(-1, len(rows))
            return engine.estimate(*embedded.ordered(in_place), estimator, run)
        values, step = [], max(1, _ORDERING_ROWS // len(rows))
        for start in range(job.start, job.stop, step):
            numbers = range(start, min(start + step, job.stop))
            orderings = self.surrogates.draw(job.term, numbers, self.embedding.recording, times)
            values.append(engine.estimate(*embedded.ordered(orderings), estimator, run))
        return np.concatenate(values)

    def local(self, term: Term, run: Mapper = map) -> Floats:
        """The local values of a term's one source at every sample; NaN where there is no row."""
        rows, times, _ = embedded = self.embedding.embed(term)
        values = np.full(len(self.embedding.recording.values), np.nan)
        in_place, estimator = np.arange(len(rows), dtype=np.int32), self._estimator(term, embedded)
        values[times] = get_engine(self.engine).local(rows, in_place, estimator, run)
        return values

    def _estimator(self, term: Term, embedded: Embedded) -> Estimator:
        return Estimator(
            term.estimator, *self.embedding.neighbours(term.target, len(embedded.rows))
        )
