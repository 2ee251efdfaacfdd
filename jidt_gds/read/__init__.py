"""Turn recordings, as researchers have them, into evenly sampled tables."""

from .axes import as_trials
from .files import read_series
from .time_axis import on_time_axis

__all__ = ["as_trials", "on_time_axis", "read_series"]
