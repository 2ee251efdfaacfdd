"""The saved form of a result: strict, versioned JSON, described in docs/results.md."""

import json
import math
from collections.abc import Hashable, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..graphs.learned import UNDIRECTED, LearnedGraph
from ..model.model import Model

FORMAT = "jidt-gds result"
VERSION = 3
"""Version 2 lacks `model`, and version 1 also `undirected`, `inflow` and `profiles`."""


class FormatError(ValueError):
    """The file is sound JSON, but of another kind or version."""


def encode(result: LearnedGraph) -> bytes:
    """Return the saved form of `result`; equal results give equal bytes."""
    document = {
        "format": FORMAT,
        "version": VERSION,
        "nodes": list(result.nodes),
        "score": result.score,
        "settings": result.settings,
        "columns": {name: str(dtype) for name, dtype in result.candidates.dtypes.items()},
        "candidates": result.candidates.to_dict("records"),
        "null_distributions": _by_pair(result.null_distributions, result.nodes),
        "undirected": result.undirected.to_dict("records"),
        "inflow": result.inflow.tolist(),
        "profiles": _by_pair(result.profiles, result.nodes),
        "model": result.model and result.model.as_lists(),
    }
    return (json.dumps(_tagged(document), indent=1, ensure_ascii=False) + "\n").encode()


def decode(content: bytes) -> dict[str, Any]:
    """Return the arguments that rebuild a saved result."""
    document = json.loads(content, object_hook=_untagged)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FormatError("it is not a saved result; write one with result.save or --save")
    if document["version"] > VERSION:
        raise FormatError(
            f"its format is version {document['version']}, and this jidt-gds reads up to "
            f"{VERSION}; upgrade jidt-gds"
        )
    rows = document["candidates"]
    columns = {
        name: pd.Series([row[name] for row in rows], dtype=dtype)
        for name, dtype in document["columns"].items()
    }
    return {
        "nodes": list(document["nodes"]),
        "candidates": pd.DataFrame(columns),
        "settings": dict(document["settings"]),
        "score": float(document["score"]),
        "null_distributions": _arrays(document["null_distributions"]),
        "undirected": pd.DataFrame(document.get("undirected", []), columns=UNDIRECTED),
        "inflow": pd.Series(document.get("inflow", []), dtype=float),
        "profiles": _arrays(document.get("profiles", [])),
        "model": (saved := document.get("model")) and Model.from_lists(document["nodes"], saved),
    }


def _by_pair(
    arrays: Mapping[tuple[Hashable, Hashable], Floats], nodes: list[Hashable]
) -> list[Any]:
    pairs = (pair for pair in product(nodes, repeat=2) if pair in arrays)
    return [{"source": s, "target": t, "values": arrays[s, t]} for s, t in pairs]


def _arrays(entries: list[Any]) -> dict[tuple[Hashable, Hashable], Floats]:
    return {(e["source"], e["target"]): np.array(e["values"], dtype=np.float64) for e in entries}


def _tagged(value: Any) -> Any:
    """Wrap the two things that JSON lacks, tuples and non-finite numbers, in one-key objects."""
    match value:
        case np.ndarray() | np.generic():
            return _tagged(value.tolist())
        case dict():
            return {key: _tagged(item) for key, item in value.items()}
        case list():
            return [_tagged(item) for item in value]
        case tuple():
            return {"$tuple": _tagged(list(value))}
        case float() if not math.isfinite(value):
            return {"$float": str(value)}
        case str() | int() | float() | None:
            return value
    raise ValueError(f"cannot save {value!r}; name the columns of the data with text or numbers")


def _untagged(entry: dict[str, Any]) -> Any:
    if entry.keys() == {"$tuple"}:
        return tuple(entry["$tuple"])
    if entry.keys() == {"$float"}:
        return float(entry["$float"])
    return entry
