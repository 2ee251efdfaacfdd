"""Read the past of a series as columns, never across a gap or the start of a trial."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..series.recording import Recording


class Block(NamedTuple):
    """The mean of `width` samples, the newest of them `lag` samples before the future value."""

    lag: int
    width: int = 1


def delay_blocks(lag: int, dimension: int, delay: int) -> tuple[Block, ...]:
    """A delay embedding, as in equation 11 of the paper."""
    return tuple(Block(lag + i * delay) for i in range(dimension))


def adjoining_blocks(lag: int, widths: Iterable[int]) -> tuple[Block, ...]:
    """Blocks that follow one another back in time."""
    blocks = []
    for width in widths:
        blocks.append(Block(lag, width))
        lag += width
    return tuple(blocks)


def reach(blocks: Iterable[Block]) -> int:
    """The lag of the oldest sample."""
    return max((block.lag + block.width - 1 for block in blocks), default=0)


class Pasts:
    """Gives the blocks of any column at any times."""

    def __init__(self, recording: Recording, values: Floats | None = None) -> None:
        self._position, self._counted = recording.position, recording.counted
        self._series = np.ascontiguousarray((recording.values if values is None else values).T)
        self._several_trials = self._position[-1] < len(self._position) - 1
        missing = np.isnan(self._series)
        self._gappy = np.asarray(missing.any(axis=1))
        self._any_gaps = bool(self._gappy.any())
        patterns = [np.packbits(column).tobytes() for column in missing]
        self._gaps = [patterns.index(pattern) for pattern in patterns]

    @cached_property
    def _sums(self) -> Floats:
        return _running(np.where(np.isnan(self._series), 0, self._series))

    @cached_property
    def _missing(self) -> Floats:
        return _running(np.isnan(self._series))

    def gaps(self, column: int) -> int:
        """The first column with the same gaps."""
        return self._gaps[column]

    def times(self, start: int, needed: Iterable[tuple[int, Iterable[Block]]]) -> Ints:
        """The counted times from `start` in each trial at which each column's blocks are whole."""
        times = np.flatnonzero((self._position >= start) & self._counted)
        for column, blocks in needed:
            if self._gappy[column]:
                missing = self._missing[column]
                for lag, width in blocks:
                    times = times[missing[times - lag + 1] == missing[times - lag + 1 - width]]
        return times

    def columns(self, column: int, blocks: Iterable[Block], times: Ints) -> list[Floats]:
        """One array for each block."""
        return [self.at(column, block, times) for block in blocks]

    def whole(self, column: int, block: Block) -> Floats:
        """The block at every sample; NaN where it touches a gap or leaves the trial."""
        return self.at(column, block, np.arange(len(self._position)))

    def at(self, column: int | Ints, block: Block, times: Ints, outside: float = np.nan) -> Floats:
        """`whole` at the ascending `times`, for one column or several."""
        values = np.empty((*np.shape(column), len(times)))
        self.into(values, column, block, times, outside)
        return values

    def into(
        self, out: Floats, column: int | Ints, block: Block, times: Ints, outside: float = np.nan
    ) -> None:
        """Write `at` into `out`."""
        (lag, width), oldest = block, block.lag + block.width - 1
        if len(times) and times[0] < oldest:
            skipped = times.searchsorted(oldest)
            out[..., :skipped] = outside
            out, times = out[..., skipped:], times[skipped:]
        if not len(times):
            return
        first, stop = int(times[0]), int(times[-1]) + 1
        places = None if stop - first == len(times) else times - first

        def before(table: Floats, lag: int) -> Floats:
            stretch = table[column, first - lag : stop - lag]
            return stretch if places is None else stretch.take(places, axis=-1)

        if width == 1:
            out[...] = before(self._series, lag)
        else:
            np.divide(before(self._sums, lag - 1) - before(self._sums, oldest), width, out=out)
            if self._any_gaps and self._gappy[column].any():
                out[before(self._missing, lag - 1) > before(self._missing, oldest)] = np.nan
        if self._several_trials:
            out[..., np.flatnonzero(self._position.take(times) < oldest)] = outside

    def filled(self, column: int | Ints, block: Block, times: Ints) -> Floats:
        """`at`, with 0 for what is missing."""
        values = self.at(column, block, times, outside=0)
        if self._any_gaps:
            values[np.isnan(values)] = 0
        return values


def _running(series: Floats | Bools) -> Floats:
    """The sum of each series before each sample."""
    sums = np.zeros((len(series), series.shape[1] + 1))
    np.cumsum(series, axis=1, out=sums[:, 1:])
    return sums


def side_by_side(columns: list[Floats], n_rows: int) -> Floats:
    """The columns, of which there may be none, as one array."""
    return np.array(columns).reshape(len(columns), n_rows).T


def stacked(sources: list[list[Floats]]) -> Floats:
    """Several sources of equally many columns, one below another."""
    return np.array([np.concatenate(parts) for parts in zip(*sources, strict=True)]).T
