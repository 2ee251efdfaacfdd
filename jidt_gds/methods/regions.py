"""Nodes of several columns, for a method that predicts one column at a time.

Each node's columns become their principal components. The method runs on those, with a node's
components free to drive one another, and its findings are gathered by node.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..embedding import Source
from ..graphs import Family, Pair, Parents, Space, families_of
from ..graphs.search import best_graph
from ..model.cleaning import bounds, without_outages
from ..options import Options, per_node
from ..series.components import in_components
from ..series.preparation import origin_of
from ..series.recording import Recording
from ..terms.blas import one_blas_thread
from ..testing import EdgeDecision
from . import Inference, Method
from .order import BY_NODE


@dataclass(frozen=True)
class ByComponents:
    """Gives `method` the recording's `nodes`."""

    method: Method

    def infer(self, recording: Recording, options: Options, allowed: Space) -> Inference:
        if recording.nodes is None:
            return self.method.infer(recording, options, allowed)
        parts = Components(recording, options)
        found = self.method.infer(parts.recording, parts.options, parts.space(allowed))
        return parts.gathered(found, allowed)


class Components:
    """`recording` has a column for each component, and `options` a setting for each."""

    def __init__(self, recording: Recording, options: Options) -> None:
        self._single = [len(own) == 1 for own in recording.members]
        values, self._notes = recording.values.copy(), list(recording.notes)
        with one_blas_thread():
            if not options.discrete:  # one outlier would spoil all of its node's components
                joined = [i for own in recording.members if len(own) > 1 for i in own]
                cleaned, notes = without_outages(recording)
                for column in joined:
                    values[:, column] = cleaned[:, column].clip(*bounds(cleaned[:, column]))
                self._notes += notes
            parts = in_components(recording.with_values(values), options.discrete)
        self._owner = [node for node, own in enumerate(parts.members) for _ in own]
        self.recording = replace(parts, nodes=None, origin=origin_of(recording))

        def spread(name: str) -> list[int | None]:
            values = per_node(name, getattr(options, name), recording)
            return [values[node] for node in self._owner]

        self.options = replace(options, dimension=spread("dimension"), delay=spread("delay"))  # type: ignore[arg-type]

    def space(self, allowed: Space) -> Space:
        """A required edge joins the first components. Cycles and limits wait for the nodes."""
        owner, required, optional = self._owner, [], []
        for part, node in enumerate(owner):
            leads = owner.index(node) == part
            required.append(frozenset(owner.index(s) for s in allowed.required[node] if leads))
            sources = {
                other
                for other, source in enumerate(owner)
                if source in allowed.sources(node) or (source == node and other != part)
            }
            optional.append(frozenset(sources) - required[-1])
        lags = {(owner.index(s), owner.index(t)): lag for (s, t), lag in allowed.fixed_lags.items()}
        return Space(required, optional, len(owner), False, allowed.self_links, lags)

    def gathered(self, found: Inference, allowed: Space) -> Inference:
        owner, nodes = self._owner, range(len(self._single))
        tested: dict[Pair, list[EdgeDecision]] = defaultdict(list)
        kept: dict[Pair, list[EdgeDecision]] = defaultdict(list)
        for (s, t), decision in found.decisions.items():
            tested[owner[s], owner[t]].append(decision)
            if s in found.parents[t]:
                kept[owner[s], owner[t]].append(decision)
        decisions = {
            pair: self._joined(pair, kept.get(pair) or [max(tested[pair], key=_strength)])
            for pair in allowed.pairs
        }
        gains = _Gains({pair: _gain(kept[pair], found) for pair in decisions if pair in kept})
        optional = [frozenset(s for s in allowed.optional[t] if (s, t) in kept) for t in nodes]
        parents = [own | allowed.required[t] for t, own in enumerate(optional)]
        settings = {
            name: [value[owner.index(node)] for node in nodes]
            if name in BY_NODE and isinstance(value, list)
            else value
            for name, value in found.settings.items()
        }
        settings["notes"] = list(dict.fromkeys([*self._notes, *settings["notes"]]))
        whole = parents
        if allowed.acyclic or max(map(len, parents)) > allowed.max_parents:
            narrowed = replace(allowed, optional=optional)
            parents, settings["search"] = best_graph(gains, narrowed, self.options.search)
        inflow = found.inflow and [
            found.inflow[owner.index(t)] if self._single[t] and parents[t] == whole[t] else np.nan
            for t in nodes
        ]
        score = sum(gains.bounds(families_of(parents)))
        undirected = self._undirected(found, parents)
        return Inference(parents, decisions, score, allowed, settings, inflow, undirected)

    def _joined(self, pair: Pair, links: list[EdgeDecision]) -> EdgeDecision:
        """The strongest link between two nodes, with the transfer entropy of all `links`."""
        best = max(links, key=_strength)
        others = {self._owner[parent.node] for each in links for parent in each.test.given}
        others -= {node for node in pair if not self._single[node]} | {pair[0]}
        value = sum(each.test.value for each in links)
        test = replace(
            best.test,
            source=best.test.source._replace(node=pair[0]),
            given=tuple(Source(node, 0, best.test.source.basis) for node in sorted(others)),
            value=value,
            threshold=best.test.threshold if len(links) == 1 else np.nan,
        )
        if details := best.details:
            ends = [(e.details.low, e.details.high) for e in links if e.details]
            below, above = np.linalg.norm(ends - np.c_[[e.test.value for e in links]], axis=0)
            sign = details.sign * all(self._single[node] for node in pair)
            details = details._replace(sign=sign, low=value - below, high=value + above)
        return replace(best, test=test, details=details)

    def _undirected(
        self, found: Inference, parents: list[Parents]
    ) -> dict[Pair, tuple[float, float]]:
        """The most certain of the components' correlations. Their signs are arbitrary."""
        shared = {}
        for pair, (correlation, pvalue) in sorted(found.undirected.items(), key=lambda e: -e[1][1]):
            a, b = sorted(self._owner[part] for part in pair)
            if a != b and a not in parents[b] and b not in parents[a]:
                signed = self._single[a] and self._single[b]
                shared[a, b] = correlation if signed else abs(correlation), pvalue
        return dict(sorted(shared.items()))


@dataclass(frozen=True)
class _Gains:
    """A score that sums over edges."""

    by_pair: Mapping[Pair, float]

    def bounds(self, families: Sequence[Family]) -> list[float]:
        return [
            float(np.nansum([self.by_pair[source, target] for source in sorted(parents)]))
            for target, parents in families
        ]

    def tighten(self, families: Sequence[Family]) -> bool:
        return False


def _strength(decision: EdgeDecision) -> float:
    value = decision.details.evidence if decision.details else decision.test.value
    return float(np.nan_to_num(value, nan=-np.inf))


def _gain(links: list[EdgeDecision], found: Inference) -> float:
    """Their transfer entropy less its penalty. A weak link, which is under that, gains a little."""
    needed = found.settings.get("evidence_needed", 0)
    return sum(
        max(e.details.evidence - needed, 1e-6) / (2 * e.test.n_rows) if e.details else e.test.gain
        for e in links
        if e.test.n_rows
    )
