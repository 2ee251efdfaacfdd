"""Identify everything that decides the values of terms."""

import hashlib
import json
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from .. import __version__
from ..series import Recording
from .jobs import Calculator

_CODE = ("embedding/**/*.py", "engines/**/*.py", "series.py", "surrogates.py", "terms/jobs.py")
"""What turns a job into values. Scores and search only choose which jobs to ask for."""


def fingerprint(calculator: Calculator) -> str:
    """A digest of the data, the settings and the software.

    An embedding's `__reduce__` names all that rebuilds it, its automatic choices included.
    """
    surrogates = calculator.surrogates
    description = {
        "embedding": calculator.embedding.__reduce__(),
        "surrogates": vars(surrogates),
        "engine": calculator.engine,
        "software": _software(),
        "jar": _jar() if calculator.engine == "jidt" or surrogates.kind != "shift" else None,
    }
    return _digest(json.dumps(description, sort_keys=True, default=_plain).encode())


def _plain(value: object) -> object:
    """Spell out what JSON lacks. Anything unknown is refused, so that it cannot go unnoticed."""
    match value:
        case Recording():
            return [value.values, value.trial]
        case np.ndarray():
            return [value.dtype.str, value.shape, _digest(value.tobytes())]
        case np.generic():
            return value.item()
        case range():
            return list(value)
        case partial():
            return [value.func, value.args, value.keywords]
        case type():
            return value.__name__
    raise TypeError(f"cannot fingerprint a {type(value).__name__}")


@cache
def _software() -> list[str]:
    """The code counts too, since an install from git changes without a new version number."""
    package = Path(__file__).parents[1]
    files = sorted(file for pattern in _CODE for file in package.glob(pattern))
    code = _digest(b"".join(file.read_bytes() for file in files))
    return [__version__, code, version("numpy"), version("scipy")]


def _jar() -> str:
    from ..engines.jvm import find_jar

    return _digest(find_jar().read_bytes())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
