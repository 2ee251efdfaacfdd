"""A predictor for some of the samples, without cleaning them or finding their clock again."""

from dataclasses import replace

import numpy as np

from ...arrays import Bools
from ...prediction.predictor import Predictor, Reading
from ...series.recording import Recording


def part_of(whole: Predictor, recording: Recording, kept: Bools, reading: Reading) -> Predictor:
    """`recording` is that of `whole`, perhaps with a narrower mask."""
    if not recording.part(kept).varies.all():  # such a series could not be standardised
        kept = np.ones_like(kept)
    share = recording.counted[kept].sum() / whole.recording.counted.sum()
    data = whole.data
    clock = replace(
        whole.clock,
        waves=whole.clock.waves[:, kept],
        by_trial=None if whole.clock.by_trial is None else whole.clock.by_trial[:, kept],
        n_fitted=np.ceil(whole.clock.n_fitted * share).astype(int),
        n_slow=np.ceil(whole.clock.n_slow * kept.mean()).astype(int),
    )
    data = data._replace(values=data.values[kept], events=data.events[kept], far=data.far[kept])
    return Predictor(recording.part(kept), data, clock, reading)
