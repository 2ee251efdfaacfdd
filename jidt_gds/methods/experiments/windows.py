"""When is a link there? The series are cleaned, and lose what their trials share, once."""

from dataclasses import replace

from ...model.constants import C
from ...model.equations import Equations
from ...model.offers import Lags
from ...options import Options
from ...series.preparation import origin_of
from ...series.recording import Recording
from ..default.run import equations_for


class Windows:
    """Stands in for `equations_for`, among recordings that differ only in their mask.

    Each window holds just the mask's stretch and its past, so its cost does not grow with the
    length of the recording.
    """

    def __init__(self, window: int) -> None:
        self._window = window
        self._whole: Equations | None = None

    def __call__(self, recording: Recording, options: Options) -> Equations:
        self._whole = whole = self._whole or equations_for(replace(recording, mask=None), options)
        first, last = whole.reading.lags
        reading = whole.reading._replace(lags=Lags(first, min(last, self._window - 1)))
        reach = max(
            first + C.order, reading.lags.last, *(max(own, default=0) for own in reading.pasts)
        )
        moments, position = recording.position[recording.counted], recording.position
        masked = replace(whole.data.recording, mask=recording.mask)
        masked = replace(masked, origin={**origin_of(masked), "window": self._window})
        kept = (position >= moments.min() - reach) & (position <= moments.max())
        return Equations(whole.data.part(masked, kept), reading)
