"""JIDT's own times, with its default settings and threads, but our Theiler window."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from jpype import JArray, JBoolean, JInt

from jidt_gds.engines.jvm import java, jidt_class
from jidt_gds.terms.threads import available_cores

from .lines import timed

THEILER = 50

_KRASKOV = "measures.continuous.kraskov."
_SAMPLE_SECONDS, _BLOCK_SECONDS, _PILOT_ROWS = 1.0, 0.02, 8


def _calculator(name):
    with java():
        calculator = jidt_class(_KRASKOV + name)()
    calculator.setProperty("DYN_CORR_EXCL", str(THEILER))
    calculator.setProperty("NUM_THREADS", str(available_cores()))
    return calculator


def _doubles(array):
    return JArray.of(np.ascontiguousarray(array))


def _estimated(pair, dimension):
    calculator = _calculator("TransferEntropyCalculatorKraskov")
    calculator.initialise(dimension, 1, dimension, 1, 1)
    calculator.setObservations(*map(_doubles, pair.T))
    calculator.computeAverageLocalOfObservations()
    return calculator


@cache
def _warm_up():
    """Let Java compile JIDT's code before it is timed."""
    timed(_estimated, np.random.default_rng(0).normal(size=(1_000, 2)), 4)


def estimate_seconds(pair, dimension):
    """One transfer entropy from the first column to the second, in full."""
    _warm_up()
    return timed(_estimated, pair, dimension).seconds


def surrogate_seconds(pair, dimension, count=2):
    """One surrogate of `computeSignificance`, in full."""
    _warm_up()
    return timed(_estimated(pair, dimension).computeSignificance, count).seconds / count


def embedded(pair, dimension):
    """The source, future and given arrays of `estimate_seconds`."""
    pasts = np.lib.stride_tricks.sliding_window_view(pair[:-1], dimension, axis=0)[..., ::-1]
    return pasts[:, 0], pair[dimension:, 1:], pasts[:, 1]


def scaled_seconds(source, future, given):
    """One estimate: its set-up in full, and its searches on a second's worth of rows, scaled."""
    _warm_up()
    calculator = _calculator("ConditionalMutualInfoCalculatorMultiVariateKraskov1")
    arrays = [_doubles(array) for array in (source, future, given)]
    build_trees = _protected(calculator, "ensureKdTreesConstructed")
    search = _protected(calculator, "partialComputeFromObservations", JInt, JInt, JBoolean)
    start = time.perf_counter()
    calculator.initialise(source.shape[1], future.shape[1], given.shape[1])
    calculator.setObservations(*arrays)
    build_trees()
    set_up = time.perf_counter() - start
    pace = _seconds_per_row(lambda *span: search(*map(JInt, span), JBoolean(False)), len(future))
    return set_up + pace * len(future) / available_cores()


def _protected(calculator, name, *parameters):
    method = calculator.getClass().getSuperclass().getDeclaredMethod(name, *parameters)
    method.setAccessible(True)
    return lambda *arguments: method.invoke(calculator, *arguments)


def _seconds_per_row(search, n):
    """In one thread while every core is busy, over blocks of rows from random places."""
    start = time.perf_counter()
    search(0, _PILOT_ROWS)
    pilot = (time.perf_counter() - start) / _PILOT_ROWS
    size = int(np.clip(_BLOCK_SECONDS / pilot, 1, n // 20))

    def sample(seed):
        rng, start, rows = np.random.default_rng(seed), time.perf_counter(), 0
        while (seconds := time.perf_counter() - start) < _SAMPLE_SECONDS:
            search(int(rng.integers(n - size)), size)
            rows += size
        return seconds, rows

    with ThreadPoolExecutor(available_cores()) as pool:
        seconds, rows = np.sum(list(pool.map(sample, range(available_cores()))), axis=0)
    return float(seconds / rows)
