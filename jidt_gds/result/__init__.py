"""A learned network with its evidence, and the ways to show, save and export it."""

from .network import Result, load
from .reasons import Reason

__all__ = ["Reason", "Result", "load"]
