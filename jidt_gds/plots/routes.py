"""Lines between boxes that touch no other box, and room for labels on them. Lengths are points."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise, product

import networkx as nx
import numpy as np

from ..arrays import Bools, Floats

CLEARANCE = 6
"""Kept around every box that a line passes. Boxes must be over twice this far apart."""
_END_GAP = 2
_STEP = 2
_TRIED = 10
_CELL = 5
_ROOMY = 7
"""A label stands beside a line that is shorter than so many of its half widths."""
_BENDS = sorted(
    product(np.linspace(-0.48, 0.48, 13).round(2).tolist(), repeat=2),
    key=lambda pair: abs(pair[0]) + abs(pair[1]) + 2 * abs(pair[0] - pair[1]),
)
"""How far a curve's two control points lie to its left, as shares of its length; gentlest first."""
_CORNERS = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])


class Router:
    """Among the boxes with these centres and half sizes."""

    def __init__(self, centres: Floats, halves: Floats) -> None:
        self._centres, self._halves = centres, halves
        self._taken: set[complex] = set()

    def route(self, source: int, target: int, *, keep_left: bool = False) -> Floats:
        """Close points from one box's rim to the other's. `keep_left` leaves room for a way back.

        It is the gentlest curve that keeps away from other boxes and from the routes so far.
        """
        if source == target:
            return self._loop(source)
        best, least = None, np.inf
        for rank, points in enumerate(
            islice(self._clear_curves(source, target, keep_left), _TRIED)
        ):
            if rank >= least:
                break
            near = self._n_near(points, 2.5 * CLEARANCE, source, target)
            points = self._trimmed(points, source, target)
            if (cost := rank + near / 2 + len(_cells(points) & self._taken) / 2) < least:
                best, least = points, cost
        if best is None:
            best = self._trimmed(self._detour(source, target), source, target)
        self._taken |= _cells(best)
        return best

    def _clear_curves(self, source: int, target: int, keep_left: bool) -> Iterator[Floats]:
        start, end = self._centres[[source, target]]
        chord = end - start
        left = np.array([-chord[1], chord[0]])
        least = min(0.24, 10 / np.hypot(*chord)) * keep_left
        for first, second in _BENDS:
            if not keep_left or min(first, second) >= 0:
                near, far = chord / 3 + (first + least) * left, (second + least) * left - chord / 3
                points = _curve(np.array([start, start + near, end + far, end]))
                if not self._n_near(points, CLEARANCE, source, target):
                    yield points

    def _loop(self, node: int) -> Floats:
        """It stays so near its box that no other can be in the way."""
        outwards = 1 if self._centres[node, 1] >= self._centres[:, 1].mean() - 1 else -1
        loop = np.array([(-5, 1), (-18, 18), (18, 18), (5, 1)]) + self._halves[node] * (0, 1)
        return _curve(self._centres[node] + outwards * loop)

    def _n_near(self, points: Floats, margin: float, *ends: int) -> int:
        """How many points come within `margin` of a box other than the `ends`."""
        middle, reach = (points.max(0) + points.min(0)) / 2, np.ptp(points, axis=0) / 2
        near = inside(middle[None], self._centres, self._halves + reach + margin)[0]
        near[list(ends)] = False
        return int(inside(points, self._centres[near], self._halves[near] + margin).sum())

    def _trimmed(self, points: Floats, *ends: int) -> Floats:
        within = inside(points, self._centres[list(ends)], self._halves[list(ends)] + _END_GAP)
        stop = np.argmax(within[:, 1])
        return points[np.flatnonzero(within[:stop, 0])[-1] + 1 : stop]

    @cached_property
    def _waypoints(self) -> Floats:
        """The centres, and then the corners around each box."""
        corners = self._centres[:, None] + _CORNERS * (self._halves + CLEARANCE + 1)[:, None]
        return np.vstack([self._centres, *corners])

    def _detour(self, source: int, target: int) -> Floats:
        """The shortest way by the corners of the boxes, rounded as far as stays clear."""
        places = self._waypoints
        graph = nx.Graph(self._open_ways)
        for end, corner in product((source, target), range(len(self._centres), len(places))):
            if not self._n_near(_line(places[end], places[corner]), CLEARANCE, end):
                graph.add_edge(end, corner, weight=np.hypot(*(places[end] - places[corner])))
        way = places[nx.shortest_path(graph, source, target, "weight")]
        points = np.vstack([_line(*ends)[:-1] for ends in pairwise(way)])
        for _ in range(40):
            rounder = points.copy()
            rounder[1:-1] = (points[:-2] + points[1:-1] + points[2:]) / 3
            free = ~inside(rounder, self._centres, self._halves + CLEARANCE / 2).any(axis=1)
            points[free] = rounder[free]
        return points

    @cached_property
    def _open_ways(self) -> nx.Graph:
        places, graph = self._waypoints, nx.Graph()
        halves = self._halves + CLEARANCE
        for first in range(len(self._centres), len(places)):
            along, to = places[first + 1 :] - places[first], self._centres - places[first]
            # A segment misses a box if they lie apart across the segment, or along an axis.
            across = np.abs(along[:, :1] * to[:, 1] - along[:, 1:] * to[:, 0])
            meets = across < np.abs(along[:, ::-1]) @ halves.T
            meets &= (np.abs(to - along[:, None] / 2) < halves + np.abs(along[:, None]) / 2).all(2)
            graph.add_weighted_edges_from(
                (first, first + 1 + i, np.hypot(*along[i])) for i in np.flatnonzero(~meets.any(1))
            )
        return graph


def label_places(
    routes: list[Floats], sizes: dict[int, Floats], centres: Floats, halves: Floats
) -> dict[int, Floats]:
    """Where on each route a label of that half size hides least, if there is room for it."""
    places = {}
    for i, size in sizes.items():
        route = routes[i]
        others = np.vstack([np.empty((0, 2)), *routes[:i], *routes[i + 1 :]])
        shares = np.linspace(0.15, 0.8, 14)
        steps = (shares * len(route)).astype(int)
        tried, costs = route[steps], np.abs(shares - 0.45)
        if len(route) * _STEP < _ROOMY * size.max():  # it would hide most of its arrow
            along = (route[-1] - route[0]) / np.hypot(*(route[-1] - route[0]))
            aside = np.array([-along[1], along[0]])
            aside = aside * (np.abs(aside) @ size + 3)
            tried, costs = np.vstack([tried + aside, tried - aside]), np.tile(costs, 2)
        costs = costs + inside(tried, others, size + 2).sum(axis=1)
        blocked = inside(tried, centres, halves + size + 1).any(axis=1)
        blocked |= inside(tried, route[-5:], size).any(axis=1)  # the arrow's head
        if not blocked.all():
            places[i] = tried[np.argmin(np.where(blocked, np.inf, costs))]
            centres, halves = np.vstack([centres, places[i]]), np.vstack([halves, size])
    return places


def inside(points: Floats, centres: Floats, halves: Floats) -> Bools:
    """For each point and box, whether the point lies in the box."""
    x, y = (np.abs(points[:, axis, None] - centres[:, axis]) for axis in (0, 1))
    return np.asarray((x < halves[..., 0]) & (y < halves[..., 1]))


def _cells(points: Floats) -> set[complex]:
    return set((points // _CELL @ (1, 1j)).tolist())


def _line(start: Floats, end: Floats) -> Floats:
    return np.linspace(start, end, int(np.hypot(*(end - start)) / _STEP) + 2)


def _curve(controls: Floats) -> Floats:
    """A cubic Bézier curve."""
    length = np.hypot(*np.diff(controls, axis=0).T).sum()
    t = np.linspace(0, 1, int(length / _STEP) + 2)[:, None]
    return np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls
