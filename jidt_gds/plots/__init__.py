"""Pictures of networks and their evidence. Each plot takes `ax=None` and returns the Axes."""

from .answers import plot_response, plot_spectrum
from .canvas import picture_format, save_plot
from .curves import plot_local, plot_profile
from .matrix import plot_matrix
from .network import plot_network
from .null import plot_null
from .over_time import plot_over_time

__all__ = [
    "picture_format",
    "plot_local",
    "plot_matrix",
    "plot_network",
    "plot_null",
    "plot_over_time",
    "plot_profile",
    "plot_response",
    "plot_spectrum",
    "save_plot",
]
