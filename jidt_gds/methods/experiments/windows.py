"""When is a link there? The series are cleaned, and their clock and past chosen, once."""

from dataclasses import replace

from ...arrays import Bools
from ...embedding.blocks import Block, reach
from ...options import Options
from ...prediction.predictor import ROWS_PER_LAG, Predictor
from ...series.preparation import origin_of
from ...series.recording import Recording
from ...terms.blas import one_blas_thread
from ..predictive import predictor_for
from .parts import part_of


class Windows:
    """Stands in for `predictor_for`, among recordings that differ only in their mask.

    Each predictor holds just the mask's stretch and its past, so a window's cost does not grow
    with the length of the recording.
    """

    def __init__(self, window: int) -> None:
        self._window = window
        self._whole: Predictor | None = None

    def __call__(self, recording: Recording, options: Options) -> Predictor:
        self._whole = whole = self._whole or predictor_for(replace(recording, mask=None), options)
        with one_blas_thread():
            pasts = [
                own or self._fitting(whole.own_past(node).memory)
                for node, own in enumerate(whole.reading.embeddings)
            ]
        max_lag = min(whole.reading.max_lag, self._window - 1)
        reading = whole.reading._replace(max_lag=max_lag, embeddings=pasts)
        blocks = [block for own in pasts for block in own]
        moments, position = recording.position[recording.counted], recording.position
        first = moments.min() - max(reach(blocks), reading.max_lag)
        kept: Bools = (position >= first) & (position <= moments.max())
        masked = replace(whole.recording, mask=recording.mask)
        masked = replace(masked, origin={**origin_of(masked), "window": self._window})
        return part_of(whole, masked, kept, reading)

    def _fitting(self, memory: tuple[Block, ...]) -> tuple[Block, ...]:
        """As much of a past as one window can bear."""
        longest = memory[0].lag + max(0, self._window // ROWS_PER_LAG - 1)
        return tuple(block for block in memory if reach([block]) <= longest)
