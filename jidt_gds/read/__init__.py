"""Turn recordings, as researchers have them, into evenly sampled tables."""

from .axes import as_trials, axis_names
from .files import read_series
from .time_axis import on_time_axis

__all__ = ["as_trials", "axis_names", "on_time_axis", "read_series"]
