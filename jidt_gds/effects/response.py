"""What follows, by all paths, when one series is raised."""

from collections.abc import Collection, Hashable, Iterator
from numbers import Integral
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from ..arrays import Floats
from ..graphs.labels import printable
from ..graphs.learned import LearnedGraph
from .linear import QUANTILES, Linear, arrow, caveats, model_of, place_of, told

MOST_STEPS = 10_000
_DRAWS, _MOST_VALUES = 1_000, 2**24
_FAR, _GROWTH = 200, 100
"""A model diverges if its response grows so many times over between steps `_FAR` and twice that."""


def response(
    result: LearnedGraph, source: Hashable, target: Hashable, steps: int, held: bool, through: Any
) -> pd.DataFrame:
    model = model_of(result, dynamic=True)
    if isinstance(steps, bool) or not (isinstance(steps, Integral) and 0 <= steps <= MOST_STEPS):
        raise ValueError(f"steps={steps!r} must be a whole number, from 0 to {MOST_STEPS:,}")
    first, last = place_of(model, source), place_of(model, target)
    single = (
        isinstance(through, str)
        or not np.iterable(through)
        or (isinstance(through, tuple) and through in model.nodes)
    )
    via = (
        None
        if through is None
        else {place_of(model, n) for n in ([through] if single else through)}
    )
    if via is not None and (not via or via & {first, last}):
        raise ValueError("through must name nodes other than the source and the target")

    def follow(linear: Linear, slopes: Floats, steps: int = steps) -> Floats:
        whole = _run(linear, slopes, first, last, steps, bool(held), ())
        return (
            whole
            if via is None
            else whole - _run(linear, slopes, first, last, steps, bool(held), via)
        )

    linear = Linear(model, model.equations, True)
    drawn = follow(linear, linear.draws(_DRAWS, np.random.default_rng([*b"response"])))
    if not np.isfinite(drawn).all():
        raise ValueError(f"the fitted model diverges within {steps:,} steps; ask for fewer")
    low, high = np.quantile(drawn[1:], QUANTILES, axis=0)
    table = pd.DataFrame({"effect": drawn[0], "low": low, "high": high}).rename_axis("step")
    source, target = model.nodes[first], model.nodes[last]
    table.attrs = {
        key: result.settings[key] for key in ("time_step", "time_unit") if key in result.settings
    }
    table.attrs |= {"source": source, "target": target, "held": bool(held)}
    notes = [
        *caveats(result, on_paths(result.graph, [source], [target])),
        *undirected(result, [source], [target]),
    ]
    far = np.abs(follow(linear, linear.values[None], 2 * _FAR)[0])
    if not far[_FAR:].max() <= _GROWTH * far[:_FAR].max():
        notes.append("The fitted model diverges, so trust only its first steps.")
    if len(result.possible):
        wider = Linear(model, model.with_possible, True)
        other = follow(wider, wider.values[None])[0]
        if (apart := np.abs(other - drawn[0]) - (high - low) / 2).max() > 0.01 * np.abs(
            other
        ).max():
            step = int(apart.argmax())
            notes.append(with_possible(result, f"at step {step} would be {other[step]:.3g}"))
    return told(table, notes)


def _run(
    linear: Linear,
    slopes: Floats,
    source: int,
    target: int,
    steps: int,
    held: bool,
    blocked: Collection[int],
) -> Floats:
    """The target's change, by row of `slopes` and by step. `blocked` nodes pass nothing on."""
    graph = nx.DiGraph([*zip(linear.sources.tolist(), linear.targets.tolist(), strict=True)])
    graph.add_nodes_from([source, target])
    graph.remove_nodes_from(blocked)
    nodes = sorted(on_paths(graph, [source], [target]) | {source, target})
    used = np.isin(linear.sources, nodes) & np.isin(linear.targets, nodes)
    used &= (linear.targets != source) | (not held)
    sources, targets = (
        np.searchsorted(nodes, each[used]) for each in (linear.sources, linear.targets)
    )
    lags, start, end = linear.lags[used], nodes.index(source), nodes.index(target)
    into = sparse.eye_array(len(nodes), format="csc")[:, targets]
    depth, found = lags.max(initial=0) + 1, np.empty((steps + 1, len(slopes)))
    n_parts = 1 + len(slopes) * len(nodes) * max(depth, len(nodes)) // _MOST_VALUES
    for part in np.array_split(np.arange(len(slopes)), n_parts):
        weights, past = slopes[part][:, used].T, np.zeros((depth, len(nodes), len(part)))
        at_once = np.tile(np.eye(len(nodes)), (len(part), 1, 1)) if 0 in lags else None
        if at_once is not None:
            at_once[:, targets[lags == 0], sources[lags == 0]] -= weights[lags == 0].T
            at_once[:] = np.linalg.inv(at_once)
        for step in range(steps + 1):
            past[step % depth] = 0
            with np.errstate(over="ignore", invalid="ignore"):
                now = into @ (weights * past[(step - lags) % depth, sources])
                now[start] += held or not step
                past[step % depth] = (
                    now if at_once is None else np.einsum("dij,jd->id", at_once, now)
                )
            found[step, part] = past[step % depth, end]
    return found.T


def on_paths(graph: nx.DiGraph, sources: Collection[Any], targets: Collection[Any]) -> set[Any]:
    """The nodes that lie on a way from any of the `sources` to any of the `targets`."""
    after = {*sources}.union(*(nx.descendants(graph, node) for node in sources))
    return after & {*targets}.union(*(nx.ancestors(graph, node) for node in targets))


def undirected(
    result: LearnedGraph, sources: Collection[Any], targets: Collection[Any]
) -> Iterator[str]:
    """Of the links without direction that would open a further way, if they were directed."""
    graph = result.graph
    after, before = on_paths(graph, sources, graph.nodes), on_paths(graph, graph.nodes, targets)
    pairs = [
        f"{printable(a)} -- {printable(b)}"
        for a, b in result.undirected[["source", "target"]].itertuples(False)
        if any(x in after and y in before and y not in sources for x, y in ((a, b), (b, a)))
    ]
    if pairs:
        yield (
            f"This leaves out links without direction, which could change it: {_some(pairs)}. If "
            "you know a direction, learn again with required=[(source, target, 0)]."
        )


def with_possible(result: LearnedGraph, outcome: str) -> str:
    links = [arrow(*pair) for pair in result.possible[["source", "target"]].itertuples(False)]
    return f"With the possible links ({_some(links)}) the answer {outcome}."


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + " and more" * (len(names) > 5)
