"""Compute each term once. Progress, checkpoints and remote workers attach here alone."""

from .jobs import Calculator
from .store import TermStore

__all__ = ["Calculator", "TermStore"]
