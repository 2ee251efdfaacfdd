"""A progress bar with the time left, on standard error."""

import sys
import time

from tqdm import tqdm

from .jobs import Job

_PATIENCE = 60
"""Seconds on JIDT beyond which the quicker engine is worth a mention."""
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, about {remaining} left"


def _cost(job: Job) -> float:
    return job.size * (1 if job.term.estimator == "ksg" else 0.02)


class Progress:
    """Counts estimates. Later tests depend on earlier ones, so the total is a forecast.

    With `show=None` the bar appears only in a terminal or a notebook.
    """

    def __init__(self, show: bool | None, engine: str) -> None:
        visible = sys.stderr.isatty() or "ipykernel" in sys.modules if show is None else show
        self._bar = tqdm(
            desc="Estimating",
            total=1,
            disable=not visible,
            delay=0 if show else 1,
            leave=False,
            smoothing=0,
            bar_format=_FORMAT,
        )
        self._may_advise = engine == "jidt" and show is not False
        self._started = time.monotonic()
        self._forecast = self._queued = self._done = 0.0

    def expect(self, n_estimates: float) -> None:
        """Forecast the KSG estimates of the whole run."""
        self._forecast = n_estimates

    def queued(self, jobs: list[Job]) -> None:
        self._queued += sum(map(_cost, jobs))
        self._bar.total = self._total

    def finished(self, job: Job) -> None:
        self._done += _cost(job)
        self._bar.update(_cost(job))
        elapsed = time.monotonic() - self._started
        if self._may_advise and elapsed > 3 and elapsed * self._total / self._done > _PATIENCE:
            self._may_advise = False
            tqdm.write(
                'JIDT will take more than a minute. engine="numba" (--engine numba) gives the '
                "same result much sooner.",
                file=sys.stderr,
            )

    def close(self) -> None:
        self._bar.close()

    @property
    def _total(self) -> float:
        return max(self._forecast, 1.05 * self._queued)
