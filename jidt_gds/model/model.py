"""The fitted model that a result keeps: each node's equation, and what their shocks share."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ..arrays import Floats
from .prepared import Units
from .scales import LINEAR, Scale
from .terms import INNOVATION, TIME, WAVE, Factor, Term, from_lists, name_of


class Equation(NamedTuple):
    """Of standardised series. The constant is the first coefficient, and the covariance is HC3.

    `slopes` has a row for each factor of each term: the term's mean slope in that factor's series,
    standardised and in the data's units.
    """

    terms: list[Term]
    coefficients: Floats
    covariance: Floats
    slopes: Floats
    n_rows: int


@dataclass(frozen=True, eq=False)
class Model:
    """An equation for each node, in its own past, its parents and time. See docs/method.md.

    Attributes:
        units: How each node was put on its scale and standardised.
        equations: With the edges of the graph.
        with_possible: With the possible links too.
        shocks: The covariance of what `equations` leave.
        skill: By node, R² on rows left out of the fit, without its parents and with them.
    """

    nodes: list[Hashable]
    units: list[Units]
    equations: list[Equation]
    with_possible: list[Equation]
    shocks: Floats
    skill: Floats

    @cached_property
    def terms(self) -> pd.DataFrame:
        """A row for each term: its `target`, its name, its `coefficient` and its standard `error`.

        Each series is measured from its mean, in its own units, or on its logarithmic scale.
        """
        rows = []
        for node, equation in zip(self.nodes, self.equations, strict=True):
            errors = np.sqrt(np.diag(covariance := self.covariance(node)))
            values = equation.coefficients * self._conversion(self.nodes.index(node))
            rows += [(node, *each) for each in zip(covariance.index, values, errors, strict=True)]
        return pd.DataFrame(rows, columns=["target", "term", "coefficient", "error"])

    def covariance(self, node: Hashable) -> pd.DataFrame:
        """Of the coefficients in a node's equation, in the units of `terms`."""
        if node not in self.nodes:
            raise ValueError(f"there is no node {node!r}; the nodes are {self.nodes}")
        equation = self.equations[place := self.nodes.index(node)]
        labels = [
            str(n) if u.scale.kind == LINEAR else f"{u.scale.kind} {n}"
            for n, u in zip(self.nodes, self.units, strict=True)
        ]
        names = ["constant", *(" * ".join(name_of(f, labels) for f in t) for t in equation.terms)]
        conversion = self._conversion(place)
        return pd.DataFrame(equation.covariance * np.outer(conversion, conversion), names, names)

    def _conversion(self, place: int) -> Floats:
        def unit(factor: Factor) -> float:
            if factor.node == TIME or factor.shape == WAVE:
                return 1
            units = self.units[factor.node]
            return units.size / (units.taps[0] if factor.shape == INNOVATION else 1)

        sizes = [np.prod([*map(unit, term)]) for term in [(), *self.equations[place].terms]]
        return np.asarray(self.units[place].size / np.array(sizes))

    def reordered(self, places: Sequence[int]) -> Self:
        """With the nodes at these `places` first to last."""
        new = {TIME: TIME} | {old: place for place, old in enumerate(places)}

        def moved(equations: list[Equation]) -> list[Equation]:
            return [
                each._replace(
                    terms=[tuple(f._replace(node=new[f.node]) for f in t) for t in each.terms]
                )
                for each in map(equations.__getitem__, places)
            ]

        return replace(
            self,
            nodes=[self.nodes[i] for i in places],
            units=[self.units[i] for i in places],
            equations=moved(self.equations),
            with_possible=moved(self.with_possible),
            shocks=self.shocks[np.ix_(places, places)],
            skill=self.skill[list(places)],
        )

    def as_lists(self) -> dict[str, Any]:
        """For a saved result, which has the nodes already."""
        return {
            "units": [{**each._asdict(), "scale": list(each.scale)} for each in self.units],
            **{
                name: [
                    {**e._asdict(), "terms": [[*map(list, t)] for t in e.terms]}
                    for e in getattr(self, name)
                ]
                for name in ("equations", "with_possible")
            },
            **{name: getattr(self, name) for name in ("shocks", "skill")},
        }

    @classmethod
    def from_lists(cls, nodes: list[Hashable], saved: Mapping[str, Any]) -> Self:
        def equation(each: Mapping[str, Any]) -> Equation:
            coefficients, covariance = np.array(each["coefficients"]), np.array(each["covariance"])
            terms, slopes = from_lists(each["terms"]), np.reshape(each["slopes"], (-1, 2))
            return Equation(terms, coefficients, covariance, slopes, each["n_rows"])

        units = [
            Units(**each | {"scale": Scale(*each["scale"]), "taps": np.array(each["taps"])})
            for each in saved["units"]
        ]
        kept, wider = ([*map(equation, saved[name])] for name in ("equations", "with_possible"))
        return cls(nodes, units, kept, wider, np.array(saved["shocks"]), np.array(saved["skill"]))
