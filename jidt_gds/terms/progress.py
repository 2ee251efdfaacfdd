"""A progress bar with the time left, on standard error."""

import math
import sys
from collections import Counter
from collections.abc import Iterable
from time import monotonic

from tqdm import tqdm

from ..engines import Estimator
from ..watching import is_shown
from .batches import Pace
from .jobs import Job

_PATIENCE = 60
"""Seconds on JIDT beyond which the quicker engine is worth a mention."""
_WARM_UP = 5
"""Seconds during which the pace is mostly that of starting Java."""
_SECONDS_BETWEEN_DRAWS = 0.25
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"


class Progress:
    """Later tests depend on earlier ones, so the work that is left is a forecast."""

    def __init__(self, show: bool | None, engine: str, pace: Pace) -> None:
        self._bar = tqdm(
            desc="Estimating",
            total=1,
            disable=not is_shown(show),
            delay=0 if show else 1,
            leave=False,
            miniters=0,
            mininterval=_SECONDS_BETWEEN_DRAWS,
            bar_format=_FORMAT,
        )
        self._may_advise = engine == "jidt" and show is not False
        self._pace, self._started = pace, monotonic()
        self._queued: Counter[Estimator] = Counter()
        self._forecast = self._restored = 0.0

    def expect(self, n_estimates: float) -> None:
        """Forecast the KSG estimates of the whole run. It is ignored until one is asked for."""
        self._forecast = n_estimates

    def queued(self, jobs: Iterable[Job], restored: Iterable[Job]) -> None:
        """Note the jobs to compute, and those that a checkpoint has spared."""
        for job in jobs:
            self._queued[job.term.estimator] += job.size
        self._restored += sum(job.size for job in restored if job.term.estimator.by_neighbours)

    def refresh(self) -> None:
        elapsed, spent = monotonic() - self._started, sum(self._pace.seconds.values())
        ahead = self._work_ahead()
        left = elapsed * ahead / spent if spent else math.inf
        if math.isfinite(left):
            self._bar.n = max(self._bar.n, spent / (spent + ahead))
            clock = tqdm.format_interval(max(1, left))
            self._bar.set_postfix_str(f"about {clock} left", refresh=False)
        self._bar.update(0)
        # The forecast can be three times too long, so only a third of it counts.
        surely = elapsed + (left / 3 if math.isfinite(left) and elapsed > _WARM_UP else 0)
        on_engine = any(estimator.has_window for estimator in self._queued)
        if self._may_advise and on_engine and surely > _PATIENCE:
            self._may_advise = False
            tqdm.write(
                'JIDT will take more than a minute. engine="numba" (--engine numba) gives the '
                "same result much sooner.",
                file=sys.stderr,
            )

    def close(self) -> None:
        self._bar.close()

    def _slow(self) -> list[Estimator]:
        return [estimator for estimator in self._queued if estimator.by_neighbours]

    def _work_ahead(self) -> float:
        """In seconds of one worker."""
        totals = {estimator: 1.05 * count for estimator, count in self._queued.items()}
        for slow in self._slow():
            totals[slow] = max(totals[slow], self._forecast - self._restored)
        return sum(
            self._pace.predict(estimator, total - self._pace.counts[estimator])
            for estimator, total in totals.items()
        )
