"""What `jidt-gds doctor` reports: each thing the engines need, tried for real."""

import platform
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from ..embedding.rows import Rows
from . import ENGINES, Estimator, get_engine

_KNOWN_NATS = np.log(2) / 2
_TOLERANCE = 0.1


class Finding(NamedTuple):
    """One check: what was found if it is `ok`, else what to fix."""

    name: str
    ok: bool
    detail: str


def diagnose() -> list[Finding]:
    """Check Python, the jar, Java and every engine. A failed check is reported, never raised."""
    checks: dict[str, Callable[[], str]] = {"Python": _python, "JIDT jar": _jar, "Java": _java}
    checks |= {f"{name} engine": partial(_engine, name) for name in ENGINES}
    return [_attempt(name, check) for name, check in checks.items()]


def _attempt(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, True, check())
    except ImportError as error:
        return Finding(name, False, f"{error}; reinstall jidt-gds with its dependencies")
    except Exception as error:
        return Finding(name, False, str(error))


def _python() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "numba"))
    return f"{platform.python_version()} with {libraries}"


def _jar() -> str:
    from .jvm import find_jar

    return str(find_jar())


def _java() -> str:
    from .jvm import describe_java

    return f"{describe_java()}, through JPype {version('jpype1')}"


def _engine(name: str) -> str:
    """Estimate I(x; x + z + noise | z), whose value is known."""
    x, z, noise = np.random.default_rng(0).standard_normal((3, 1000, 1))
    rows = Rows(x, x + z + noise, z, np.zeros(len(x), np.int64))
    (nats,) = get_engine(name).estimate(rows, np.arange(len(x))[None], Estimator())
    found = f"estimates {nats:.4f} nats where theory gives {_KNOWN_NATS:.4f}"
    if not abs(nats - _KNOWN_NATS) < _TOLERANCE:
        raise RuntimeError(f"{found}; reinstall jidt-gds")
    return found
