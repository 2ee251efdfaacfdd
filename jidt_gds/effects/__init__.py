"""What follows from a result's model: effects, responses, replays and spectra.

docs/effects.md and docs/spectra.md state each.
"""

from .linear import caveats, effects_of, model_of, skill_of, told
from .replay import what_if
from .response import response
from .spectrum import spectrum

__all__ = [
    "caveats",
    "effects_of",
    "model_of",
    "response",
    "skill_of",
    "spectrum",
    "told",
    "what_if",
]
