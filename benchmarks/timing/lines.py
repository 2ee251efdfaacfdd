"""Clocks, and the lines of the table."""

import resource
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

Size = Callable[[int], int]
"""From a number of samples to the number to use, which is smaller in a trial run."""

_REPEAT_SECONDS, _MOST_REPEATS = 1, 9


class Timing(NamedTuple):
    """Wall seconds, and this process's peak memory so far."""

    seconds: float
    peak_mb: float | None = None

    def per(self, count):
        return self._replace(seconds=self.seconds / count)


class Line(NamedTuple):
    work: str
    ours: Timing | None
    against: str
    result: str
    target: str = ""
    met: bool | None = None


def timed(function, *arguments, **options) -> Timing:
    """The median time of a call, repeated for as long as a second."""
    times = []
    while sum(times) < _REPEAT_SECONDS and len(times) < _MOST_REPEATS:
        start = time.perf_counter()
        function(*arguments, **options)
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Timing(sorted(times)[(len(times) - 1) // 2], peak / unit)


def faster(work, ours: Timing, baseline, seconds, target) -> Line:
    """A line whose target is to be so many times as fast as the baseline's `seconds`."""
    ratio, against = seconds / ours.seconds, f"{baseline}: {duration(seconds)}"
    return Line(work, ours, against, f"{rounded(ratio)}×", f"{target:,}×", ratio >= target)


def within(work, ours: Timing, seconds) -> Line:
    """A line whose target is a time."""
    return Line(work, ours, "", duration(ours.seconds), f"< {seconds} s", ours.seconds < seconds)


def rounded(value):
    """Three significant digits."""
    return f"{float(f'{value:.3g}'):,g}"


def duration(seconds):
    return f"{rounded(seconds * 1e3)} ms" if seconds < 0.1 else f"{rounded(seconds)} s"
