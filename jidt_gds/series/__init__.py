"""Check the user's data once, and hold them as a `Recording`."""

from .conversion import (
    as_network,
    as_recording,
    as_table,
    left_out_note,
    trials_of,
    warn_of_left_out,
)
from .preparation import standardised
from .recording import Recording
from .roles import joined

__all__ = [
    "Recording",
    "as_network",
    "as_recording",
    "as_table",
    "joined",
    "left_out_note",
    "standardised",
    "trials_of",
    "warn_of_left_out",
]
