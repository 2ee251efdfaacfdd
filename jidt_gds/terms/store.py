"""The one place that holds computed terms."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from os import PathLike
from typing import Self

import numpy as np

from ..arrays import Floats
from ..embedding import Term
from .batches import Pace, Workers, dispatch
from .blas import one_blas_thread
from .checkpoint import Checkpoint
from .jobs import Calculator, Job, TermEstimator
from .progress import Progress
from .remote import Remote
from .threads import Threads

_SURROGATES_PER_JOB = 32
_NONE = np.empty(0)


class TermStore:
    """Computes what it is asked for and does not have yet. Use it in a `with` block.

    Ask for many terms at once: they are then computed side by side.
    """

    def __init__(
        self,
        calculator: Calculator,
        *,
        n_jobs: int,
        in_turn: bool = False,
        progress: bool | None = False,
        checkpoint: str | PathLike[str] | None = None,
        executor: Executor | None = None,
    ) -> None:
        self.calculator, self.embedding = calculator, calculator.embedding
        self._observed: dict[Term, Floats] = {}
        self._nulls: dict[Term, Floats] = {}
        self._pace, self._checkpoint = Pace(), None
        with ExitStack() as stack:
            stack.enter_context(one_blas_thread())
            workers = (
                Threads(calculator, n_jobs, in_turn)
                if executor is None
                else _elsewhere(calculator, executor)
            )
            self._workers = stack.enter_context(closing(workers))
            if checkpoint is not None:
                self._checkpoint = Checkpoint(checkpoint, calculator)
                stack.callback(self._checkpoint.close)
            self.progress = Progress(progress, calculator.engine, self._pace)
            stack.callback(self.progress.close)
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def observed(self, terms: Iterable[Term]) -> list[Floats]:
        """For each term, the estimate for each of its sources."""
        terms = list(terms)
        jobs = [Job(term) for term in dict.fromkeys(terms) if term not in self._observed]
        self._observed.update((job.term, values) for job, values in self._compute(jobs).items())
        return [self._observed[term] for term in terms]

    @property
    def n_estimates(self) -> int:
        """How many estimates an engine or the user's function has given, without surrogates."""
        own = (term for term in self._observed if not isinstance(term.estimator, TermEstimator))
        return sum(len(term.sources) for term in own)

    def countable(self, term: Term, wanted: int) -> tuple[Term, int]:
        """The term to draw for a test that counts surrogates, and how many of `wanted` exist."""
        times = self.embedding.times(term.target, term.given, term.sources[0].node)
        return self.calculator.surrogates.countable(term, wanted, self.embedding.recording, times)

    def draw(self, counts: Mapping[Term, int]) -> None:
        """Bring the surrogates of each term, which has one source, up to its count."""
        jobs = [
            Job(term, start, min(start + _SURROGATES_PER_JOB, count))
            for term, count in counts.items()
            for start in range(len(self.null(term)), count, _SURROGATES_PER_JOB)
        ]
        values = self._compute(jobs)
        for job in jobs:
            self._nulls[job.term] = np.append(self.null(job.term), values[job])

    def null(self, term: Term) -> Floats:
        """The surrogates drawn so far."""
        return self._nulls.get(term, _NONE)

    def local(self, term: Term) -> Floats:
        """The local values of a term with one source, at every sample; NaN without a row."""
        job = Job(term, local=True)
        return self._compute([job])[job].copy()

    def _compute(self, jobs: list[Job]) -> dict[Job, Floats]:
        done = self._checkpoint.take(jobs) if self._checkpoint else {}
        jobs = [job for job in jobs if job not in done]
        self.progress.queued(jobs, restored=done)
        with closing(dispatch(jobs, self._workers, self._pace)) as arrivals:
            for finished in arrivals:
                done.update((job, values) for job, values, _ in finished)
                if self._checkpoint:
                    self._checkpoint.add(finished)
                self.progress.refresh()
        return done


def _elsewhere(calculator: Calculator, executor: Executor) -> Workers:
    if not any(kind.__module__.startswith("distributed.") for kind in type(executor).__mro__):
        return Remote(calculator, executor)
    from .cluster import Cluster

    return Cluster(calculator, executor)
