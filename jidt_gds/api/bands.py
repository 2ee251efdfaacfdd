"""The option `band`: a result's values as the mean of each spectrum between two frequencies."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..effects.linear import caveats
from ..effects.spectrum import Rate, in_band
from ..options import Options
from ..result import Result
from ..series import Recording
from .report import sampling_of


def band_weights(
    band: Any, recording: Recording, options: Options, most: int | None = None
) -> Floats | None:
    """Those of the spectrum's frequencies, for trials or windows of at `most` so many samples."""
    if band is None:
        return None
    obstacles = {
        "preset": options.preset,
        "score": options.score != "tee",
        'estimator="discrete"': options.discrete,
        "horizon": options.horizon > 1,
        "nodes": recording.nodes,
    }
    if found := [name for name, given in obstacles.items() if given]:
        raise ValueError(f"band needs the default method's model of one step; leave out {found[0]}")
    longest = most or int(recording.position.max()) + 1
    return Rate.of(sampling_of(recording)).weights(band, longest)


def with_band(result: Result, band: Any, weights: Floats | None) -> Result:
    if weights is None or result.model is None:
        return result
    settings = result.settings | {
        "band": [*map(float, band)],
        "frequency_unit": Rate.of(result.settings).unit,
        "notes": [*result.settings["notes"], *caveats(result, result.nodes)],
    }
    inflow = pd.Series(np.nan, result.inflow.index)
    return replace(result, candidates=in_band(result, weights), settings=settings, inflow=inflow)
