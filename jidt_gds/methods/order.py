"""Number the nodes by their data, so that no draw or tie depends on the order of the columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..embedding import Source
from ..graphs import Parents, Space
from ..options import Options, per_node
from ..series.recording import Recording, z_scores
from ..testing import EdgeDecision
from . import Inference

BY_NODE = ("dimension", "delay", "smoothing", "memory", "max_lag", "k", "theiler", "logarithmic")


class NodeOrder:
    """`recording` has the columns in an order that their units do not change either."""

    def __init__(self, recording: Recording) -> None:
        weights = np.random.default_rng([*b"order"]).standard_normal(len(recording.values))
        key = np.abs(weights @ np.nan_to_num(z_scores(recording.values)))
        self._columns: list[int] = np.argsort(key, kind="stable").tolist()
        self._places: list[int] = np.argsort(self._columns).tolist()
        self._given, names = recording, [recording.names[column] for column in self._columns]
        self.recording = replace(recording, names=names).with_values(
            recording.values[:, self._columns]
        )

    def options(self, options: Options) -> Options:
        def reordered(name: str) -> list[int | None] | None:
            values = per_node(name, getattr(options, name), self._given)
            return [values[column] for column in self._columns] if any(values) else None

        return replace(options, dimension=reordered("dimension"), delay=reordered("delay"))  # type: ignore[arg-type]

    def parents(self, parents: Sequence[Parents]) -> list[Parents]:
        return [frozenset(self._places[s] for s in parents[column]) for column in self._columns]

    def space(self, space: Space) -> Space:
        return replace(
            space,
            required=self.parents(space.required),
            optional=self.parents(space.optional),
            fixed_lags={
                (self._places[s], self._places[t]): lag for (s, t), lag in space.fixed_lags.items()
            },
        )

    def restored(self, found: Inference, allowed: Space) -> Inference:
        """What was `found` in this order, in that of the user's columns."""
        columns, places = self._columns, self._places

        def source(each: Source) -> Source:
            return each._replace(node=columns[each.node])

        def decision(each: EdgeDecision) -> EdgeDecision:
            given = tuple(sorted(map(source, each.test.given)))
            return replace(
                each, test=replace(each.test, source=source(each.test.source), given=given)
            )

        settings = {
            name: [value[i] for i in places]
            if name in BY_NODE and isinstance(value, list)
            else value
            for name, value in found.settings.items()
        }
        undirected = {
            (min(columns[a], columns[b]), max(columns[a], columns[b])): shared
            for (a, b), shared in found.undirected.items()
        }
        return Inference(
            [frozenset(columns[s] for s in found.parents[place]) for place in places],
            {(columns[s], columns[t]): decision(each) for (s, t), each in found.decisions.items()},
            found.score,
            allowed,
            settings,
            found.inflow and [found.inflow[place] for place in places],
            dict(sorted(undirected.items())),
            found.model and found.model.reordered(places),
        )
