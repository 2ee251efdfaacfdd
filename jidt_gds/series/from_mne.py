"""MNE's Raw, Epochs and Evoked as tables."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from .time_axis import noted

_JOIN = r"edge|((edge|bad).)?boundary|new segment/.*"
"""How MNE, EEGLAB and BrainVision annotate the place where two stretches were put together."""


def mne_trials(data: Any, axes: object) -> list[pd.DataFrame]:
    """A table for each epoch or unbroken run. The object knows its own `axes`."""
    kinds = {kind.__name__ for kind in type(data).__mro__}
    if kinds.isdisjoint({"BaseRaw", "BaseEpochs", "Evoked"}):
        raise ValueError(
            f"MNE's {type(data).__name__} is not read, only Raw, Epochs and Evoked. Reduce it to "
            "one time series for each node, such as a band's power or a label's time course, and "
            'pass that array with its axes, as in axes="trial,node,time"'
        )
    types = zip(data.ch_names, data.get_channel_types(), strict=True)
    notes = {name: "is a trigger channel, and is no node." for name, of in types if of == "stim"}
    notes |= dict.fromkeys(data.info["bads"], "is marked as bad, and is no node.")
    picks = [place for place, name in enumerate(data.ch_names) if name not in notes]
    if not picks:
        raise ValueError("every channel is a trigger or is marked as bad; pick some others")
    if "BaseRaw" in kinds:
        trials = _runs(data, picks)
    else:
        trials = list(data.get_data(picks)) if "BaseEpochs" in kinds else [data.get_data(picks)]
    if not trials:
        raise ValueError("every epoch was dropped; see their drop_log")
    times, names = pd.Index(data.times, name="time (s)"), [data.ch_names[i] for i in picks]
    return [noted(pd.DataFrame(each.T, times[: each.shape[1]], names), notes) for each in trials]


def _runs(raw: Any, picks: list[int]) -> list[Floats]:
    """The stretches between joins, with NaN for what is annotated as bad."""
    values, marks = raw.get_data(picks, reject_by_annotation="NaN", verbose=False), raw.annotations
    words, rate = pd.Series(list(marks.description), dtype=str).str.lower(), raw.info["sfreq"]
    # EEGLAB puts a join halfway between two samples, and the others on the second.
    samples = np.floor((marks.onset - raw.first_time) * rate + 0.75).astype(int)
    is_join = words.str.fullmatch(_JOIN).to_numpy()
    is_instant = words.str.startswith("bad").to_numpy() & ~is_join & (marks.duration * rate < 1)
    values[:, samples[is_instant].clip(0, raw.n_times - 1)] = np.nan  # MNE blanks nothing there
    runs = np.split(values, np.unique(samples[is_join].clip(0)), axis=1)
    return [run for run in runs if run.shape[1] > 1] or [values]
