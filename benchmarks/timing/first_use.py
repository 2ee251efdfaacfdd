"""What a new user waits for: compiling, starting, the demo and reading a long file."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import jidt_gds

from .lines import Timing, timed, within

_EVERY_KERNEL = """
import numpy as np, jidt_gds
for system in ("lorenz", "logistic"):
    jidt_gds.simulate([(0, 1)], 10, system=system)
noise = np.random.default_rng(0).normal(size=(2, 21_000))
for series, dimension in (noise, 1), (noise, 24), (noise[:, :2000], 2), (noise[:, :2000] > 0, 2):
    jidt_gds.transfer_entropy(*series * 1.0, dimension=dimension, theiler=0, engine="numba")
"""


def _python(*arguments, **variables) -> Timing:
    command, environment = [sys.executable, *arguments], {**os.environ, **variables}
    timing = timed(subprocess.run, command, env=environment, check=True, capture_output=True)
    return Timing(timing.seconds)


def compile_kernels():
    """Fill the usual cache, so that no measurement includes compiling."""
    subprocess.run([sys.executable, "-c", _EVERY_KERNEL], check=True)


def compiling(_size):
    with TemporaryDirectory() as cache:
        cold, warm = (_python("-c", _EVERY_KERNEL, NUMBA_CACHE_DIR=cache) for _ in range(2))
    yield within("Compiling every kernel, once", Timing(cold.seconds - warm.seconds), 30)


def starting(_size):
    yield within(
        "`import jidt_gds`, with Python's own start", _python("-c", "import jidt_gds"), 0.5
    )
    yield within("`jidt-gds --help`", _python("-m", "jidt_gds", "--help"), 0.5)


def demo(_size):
    yield within("`jidt-gds demo`, on JIDT", _python("-m", "jidt_gds", "demo"), 60)


def reading(size):
    n = size(1_000_000)
    times = pd.date_range("2020-01-01", periods=n, freq="s", name="time")
    values = np.random.default_rng(0).normal(size=(n, 4)).round(6)
    with TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        pd.DataFrame(values, times, list("abcd")).to_csv(path)
        ours = timed(jidt_gds.read_series, path)
    yield within(f"Reading a CSV of {n:,} rows: a date and four series", ours, 5)
