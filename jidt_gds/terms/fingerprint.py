"""Identify everything that decides the values of terms."""

import hashlib
import json
import os
from importlib.metadata import version
from typing import Any

import numpy as np

from ..embedding.delay import DelayEmbedding
from .jobs import Calculator

NUMERICS = 1
"""Raise it when a job of the same key, data and settings gets other values.

Every checkpoint then starts afresh. Tests hold the code to the values recorded for this number.
"""

_FORMAT_1_SOFTWARE = ["0.1.0", "ceb1c7b70516ee4ceb8416ef96c9bcec0f5e555b471af963de9a16cc9c5dee0d"]
"""The release that wrote format 1, and the digest of its code. Its numerics were version 1."""
_FORMAT_1_JAR = "bdb51d2674f8676d7a56d72668fd4cbeeb70dd12696ffe1cc277bfc250d6e64d"


def description(calculator: Calculator) -> dict[str, Any]:
    """The data, the settings and the numerics, by name, as JSON gives them back."""
    surrogates = calculator.surrogates
    parts = {
        **calculator.embedding.recording.origin,
        **calculator.embedding.key,
        "surrogates": surrogates.kind,
        "seed": surrogates.seed,
        "period": surrogates.period and float(surrogates.period),
        "engine": calculator.engine,
        "JIDT_JAR": _own_jar() if _uses_java(calculator) else None,
        "numerics": NUMERICS,
    }
    return dict(json.loads(json.dumps(parts)))


def fingerprint(parts: dict[str, Any]) -> str:
    return _digest(json.dumps(parts, sort_keys=True).encode())


def format_1_fingerprint(calculator: Calculator) -> str | None:
    """What format 1 called this run, if the estimates in such a file still serve it."""
    embedding, surrogates = calculator.embedding, calculator.surrogates
    if NUMERICS != 1 or not isinstance(embedding, DelayEmbedding):
        return None
    key, recording = embedding.key, embedding.recording
    if recording.mask is not None or "start" in key:
        return None
    names = ("estimator", "horizon", "k", "theiler", "lags", "own_past")
    settings = {"shape": key["basis"], **{name: key[name] for name in names}}
    data = [_summary(recording.values), _summary(recording.trial)]
    return fingerprint(
        {
            "embedding": [["DelayEmbedding", [], settings], [data, embedding.nodes]],
            "surrogates": {
                "kind": surrogates.kind,
                "seed": surrogates.seed,
                "period": surrogates.period,
            },
            "engine": calculator.engine,
            "software": [*_FORMAT_1_SOFTWARE, version("numpy"), version("scipy")],
            "jar": _own_jar() or _FORMAT_1_JAR if _uses_java(calculator) else None,
        }
    )


def _summary(array: np.ndarray) -> list[Any]:
    return [array.dtype.str, array.shape, _digest(array.tobytes())]


def _uses_java(calculator: Calculator) -> bool:
    return calculator.engine == "jidt" or calculator.surrogates.kind != "shift"


def _own_jar() -> str | None:
    """The digest of a jar that the user chose. `NUMERICS` vouches only for the package's."""
    from ..engines.jvm import JAR_VARIABLE, find_jar

    return _digest(find_jar().read_bytes()) if os.environ.get(JAR_VARIABLE) else None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
