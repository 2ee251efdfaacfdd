"""Combine the tables of several files, side by side or as repeated trials."""

from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from ..series.messages import listing, spell
from ..series.time_axis import noted, notes_of


def join_files(paths: list[Path], frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Tables lined up on their time axis, each column named after its file."""
    for path, frame in zip(paths[1:], frames[1:], strict=True):
        fault = _mismatch(frames[0].index, frame.index)
        if fault:
            raise ValueError(f"cannot join {paths[0]} and {path}: {fault}")
    one_each = all(frame.shape[1] == 1 for frame in frames)
    named = [
        frame.set_axis([stem if one_each else f"{stem}.{name}" for name in frame], axis="columns")
        for stem, frame in zip(_stems(paths), _with_equal_ticks(frames), strict=True)
    ]
    joined = pd.concat(named, axis="columns", sort=True).rename_axis(frames[0].index.name)
    filled = [frame.dropna(how="all").index for frame in named]
    if all(map(len, filled)) and reduce(pd.Index.intersection, filled).empty:
        raise ValueError(
            f"cannot join {listing(map(str, paths))}: they have no time in common; "
            f"if they are repeated recordings, pass {spell('trials', True)}"
        )
    return noted(joined, notes_of(frames))


def match_trials(paths: list[Path], frames: list[pd.DataFrame], events: bool) -> list[pd.DataFrame]:
    """Trials with their columns in one order. A node may be silent or empty in some."""
    names = pd.Index(list(dict.fromkeys(name for frame in frames for name in frame)))
    for path, frame in zip(paths, frames, strict=True):
        if not events and not set(names) <= {*frame, *notes_of([frame])}:
            raise ValueError(
                f"trials must have the same columns, but {path} has {listing(frame.columns)} "
                f"among {listing(names)}; choose with {spell('columns')}"
            )
    return [frame.reindex(columns=names, fill_value=0 if events else np.nan) for frame in frames]


def _stems(paths: list[Path]) -> list[str]:
    """The shortest names that tell the files apart."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    folders = [f"{path.absolute().parent.name}/{s}" for path, s in zip(paths, stems, strict=True)]
    distinct = (names for names in (stems, folders) if len(set(names)) == len(paths))
    return next(distinct, [str(path) for path in paths])


def _kind(times: pd.Index) -> str:
    if times.name is None and times.dtype.kind == "i":
        return "no time column"
    if times.dtype.kind == "M":
        return "dates without a time zone" if times.tz is None else "dates with a time zone"
    return "numbers for times" if times.dtype.kind in "iuf" else f"times of type {times.dtype.kind}"


def _step(times: pd.Index) -> float | pd.Timedelta:
    return pd.Series(times[1:] - times[:-1]).median()


def _mismatch(first: pd.Index, other: pd.Index) -> str | None:
    if _kind(first) != _kind(other):
        return (
            f"one has {_kind(first)} and the other {_kind(other)}; "
            f"see {spell('time')} and {spell('timezone')}"
        )
    if _kind(first) == "no time column" and len(first) != len(other):
        return (
            f"they have {len(first)} and {len(other)} rows, and no time column to line them up; "
            f"if each lists the times of events, pass {spell('events', True)}"
        )
    if first.dtype.kind != "O" and abs(_step(first) / _step(other) - 1) > 0.15:
        return (
            f"they are sampled every {_step(first)} and {_step(other)}; give one {spell('every')}"
        )
    return None


def _with_equal_ticks(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Rounds fractional times, so that 0.30000000000000004 meets 0.3."""
    if len(frames[0]) < 2 or all(frame.index.dtype.kind != "f" for frame in frames):
        return frames
    digits = 5 - int(np.floor(np.log10(_step(frames[0].index))))
    return [frame.set_axis(frame.index.astype(float).round(digits)) for frame in frames]
