"""Learn a network in each of many windows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from ..embedding import MIN_ROWS, Source, TooFewRowsError
from ..engines import GAUSSIAN
from ..graphs import Space
from ..graphs.allowed import allowed_graphs
from ..methods import Inference, default
from ..methods.common import DEFAULT_ALPHA
from ..methods.experiments.windows import Windows
from ..methods.regions import ByComponents
from ..options import Options, check_count, keywords_of
from ..series import Recording, warn_of_left_out
from ..testing import EdgeDecision, TestResult
from ..watching import is_shown
from .bands import band_weights, with_band
from .learn import check_groups, learn_structure
from .report import result_of
from .trials import network_of

OPTIONS = [name for name in keywords_of(learn_structure) if name not in ("preset", "score")]


def learn_over_time(
    data: Any,
    *,
    window: int,
    step: int | None = None,
    band: tuple[float, float] | None = None,
    required: Any = None,
    forbidden: Any = None,
    by: Any = None,
    mask: Any = None,
    groups: Any = None,
    nodes: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Find when each link is there, by the default method of `learn_structure`.

    Args:
        data: One recording, along which the window slides, or trials, which are lined up at their
            first samples and pooled within each window.
        window: The samples whose futures count in each window. Their pasts may lie before it.
        step: The samples from one window to the next; `window` unless given. The last window
            ends at the last sample, so it may come after a shorter step.
        options: Those of `learn_structure`, except `preset`, `score` and `stability`. `alpha` is
            the chance of any edge in any window, and `max_lag` must be below `window`.

    Returns:
        The `candidates` of each window, and `start`, its first sample, counted from 0. `pvalue`
        allows for all pairs and windows. `plot_over_time` draws the table.
    """
    chosen = Options.only(OPTIONS, **options)
    recording = network_of(data, chosen, by, mask, groups, nodes)
    warn_of_left_out(recording)
    check_groups(recording, chosen)
    starts = _starts(recording, window, window if step is None else step, chosen)
    weights = band_weights(band, recording, chosen, window)
    allowed = allowed_graphs(
        recording, required, forbidden, chosen.max_parents, bool(chosen.acyclic)
    )
    each = replace(chosen, alpha=(chosen.alpha or DEFAULT_ALPHA) / len(starts), progress=False)
    method, tables, failures = ByComponents(_InWindow(Windows(window))), [], []
    hidden, delay = not is_shown(chosen.progress), 0 if chosen.progress else 1
    for start in tqdm(starts, "Windows", leave=False, disable=hidden, delay=delay):
        inside = (recording.position >= start) & (recording.position < start + window)
        part = replace(recording, mask=inside & recording.counted)
        folder = None if each.checkpoint is None else Path(each.checkpoint, f"window-{start}")
        try:
            inference = method.infer(part, replace(each, checkpoint=folder), allowed)
        except TooFewRowsError as error:
            failures.append(error)
            inference = _untested(allowed)
        result = with_band(result_of(inference, part, each), band, weights)
        tables.append(result.candidates.assign(start=start))
    if len(failures) == len(starts):
        raise ValueError(f"window={window} is too short for the lags; {failures[-1]}")
    table = pd.concat(tables, ignore_index=True)
    table.attrs["window"] = int(window)
    return table.assign(pvalue=np.minimum(table["pvalue"] * len(starts), 1))


@dataclass(frozen=True)
class _InWindow:
    windows: Windows

    def infer(self, recording: Recording, options: Options, allowed: Space) -> Inference:
        if not recording.counted.any():
            raise TooFewRowsError("the mask leaves no rows in it")
        return default.infer(recording, options, allowed, self.windows)


def _starts(recording: Recording, window: int, step: int, options: Options) -> list[int]:
    check_count("window", 0 if window is None else window)
    check_count("step", step)
    longest, lag = int(recording.position.max()) + 1, options.max_lag or options.horizon
    if window > longest:
        owner = "longest trial" if recording.n_trials > 1 else "recording"
        raise ValueError(f"window={window} is longer than the {owner}, of {longest}; shorten it")
    if window <= lag:
        name = "max_lag" if options.max_lag else "horizon"
        raise ValueError(
            f"window={window} is too short for the lags, which reach {name}={lag}; lengthen it"
        )
    if window * recording.n_trials < MIN_ROWS:
        raise ValueError(
            f"window={window} is too short for the lags: in {recording.n_trials} trial(s) it has "
            f"{window * recording.n_trials} rows, but {MIN_ROWS} are needed; lengthen it"
        )
    return [*range(0, longest - window, step), longest - window]


def _untested(allowed: Space) -> Inference:
    """For a window that gaps or the mask have emptied."""
    decisions = {
        pair: EdgeDecision(TestResult(Source(pair[0], 0, ""), (), GAUSSIAN, 0), False, False)
        for pair in allowed.pairs
    }
    inflow = [np.nan] * len(allowed.required)
    return Inference(list(allowed.required), decisions, 0, allowed, {}, inflow)
