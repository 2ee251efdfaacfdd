"""Transfer entropy by frequency, and in a band."""

import math
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..graphs.labels import lag_unit
from ..graphs.learned import LearnedGraph
from ..model.model import Equation, Model
from .geweke import N_FREQUENCIES, spectra
from .linear import QUANTILES, Linear, arrow, caveats, model_of, place_of, told

_DRAWS = 200
_FEWEST_CYCLES = 2
_GRID = np.linspace(0, 0.5, N_FREQUENCIES)


class Rate(NamedTuple):
    """The samples in one unit of time, and the name of the frequencies' unit."""

    samples: float
    unit: str

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Rate":
        step, name, is_time = lag_unit(settings)
        seconds = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}
        if is_time and name in seconds:
            return cls(1 / (step * seconds[name]), "Hz")
        name = {"h": "hour", "min": "minute"}.get(name, name.replace("units of", "unit of"))
        return cls(1 / step, f"cycles per {name if ' ' in name else name.removesuffix('s')}")

    def weights(self, band: Any, longest: int) -> Floats:
        """Those that give a spectrum's mean over the band, for trials of `longest` samples."""
        ends = list(band) if np.ndim(band) == 1 else []
        if len(ends) != 2 or not all(isinstance(end, Real) and math.isfinite(end) for end in ends):
            raise ValueError(
                f"band={band!r} must be two frequencies in {self.unit}, such as (8, 12)"
            )
        (low, high), half = map(float, ends), self.samples / 2
        shown = f"band=({low:g}, {high:g})"
        if not 0 <= low < high:
            fault = "is empty" if low == high else "is reversed" if high < low else "is negative"
            raise ValueError(f"{shown} {fault}; give (low, high), from 0 up, in {self.unit}")
        if high > half * (1 + 1e-6):
            raise ValueError(f"{shown} reaches above half the sampling rate, {half:g} {self.unit}")
        if high < (lowest := _FEWEST_CYCLES * self.samples / longest):
            raise ValueError(
                f"{shown} is too low for trials of {longest:,} samples, which hold under "
                f"{_FEWEST_CYCLES} of its cycles; end it at {lowest:.3g} {self.unit} or above"
            )
        edges = np.linspace(low, high, 4 * N_FREQUENCIES) / half * (N_FREQUENCIES - 1)
        cell, part = np.divmod(
            np.minimum((edges[1:] + edges[:-1]) / 2, N_FREQUENCIES - 1 - 1e-9), 1
        )
        cell = cell.astype(int)
        weights = np.bincount(cell, 1 - part, N_FREQUENCIES) + np.bincount(
            cell + 1, part, N_FREQUENCIES
        )
        return np.asarray(weights / weights.sum())


class Spectra:
    """A model's spectra, as fitted in the first row and as drawn from its errors in the others."""

    def __init__(self, model: Model, equations: list[Equation]) -> None:
        random, self._linear = (
            np.random.default_rng([*b"spectrum"]),
            Linear(model, equations, False),
        )
        self._slopes = self._linear.draws(_DRAWS, random)
        sizes, directions = np.linalg.eigh(model.shocks)
        n_rows = max(1, np.median([each.n_rows for each in equations]))
        errors = random.standard_normal((len(self._slopes), *model.shocks.shape)) / np.sqrt(n_rows)
        errors[0] = 0
        # The errors of a covariance are Wishart's, here to first order in its root.
        unit = np.eye(len(sizes)) + (errors + errors.mT) / np.sqrt(8)
        roots = (directions * np.sqrt(sizes.clip(0))) @ unit
        self._shocks = roots @ roots.mT

    def __call__(self, source: int, targets: list[int]) -> Floats:
        return spectra(self._linear, self._slopes, self._shocks, source, targets)


def spectrum(result: LearnedGraph, source: Hashable, target: Hashable) -> pd.DataFrame:
    model, rate = model_of(result, dynamic=True), Rate.of(result.settings)
    first, last = place_of(model, source), place_of(model, target)
    if first == last:
        raise ValueError("a spectrum needs two different nodes")
    pair, name = (
        (model.nodes[first], model.nodes[last]),
        arrow(model.nodes[first], model.nodes[last]),
    )
    notes = list(caveats(result, pair)) if result.graph.has_edge(*pair) else []
    notes = [note for note in notes if arrow(*pair[::-1]) not in note]
    possible = pair in {*result.possible[["source", "target"]].itertuples(False, None)}
    if possible:
        notes.append(f"{name} is only possible. This is its spectrum if it is real.")
    elif result.graph.edges.get(pair, {}).get("lag") == 0:
        notes.append(f"{name} acts within one sample. This is only what lingers into the next.")
    [drawn] = Spectra(model, model.with_possible if possible else model.equations)(first, [last])
    low, high = np.quantile(drawn[1:], QUANTILES, axis=0, method="weibull")
    index = pd.Index(_GRID * rate.samples, name=f"frequency ({rate.unit})")
    table = pd.DataFrame({"transfer_entropy": drawn[0], "low": low, "high": high}, index)
    table.attrs = {"source": pair[0], "target": pair[1], "unit": rate.unit}
    return told(table, notes)


def in_band(result: LearnedGraph, weights: Floats) -> pd.DataFrame:
    """The candidates, with the band's values. The model has nothing from a pair that is no link."""
    model, table = model_of(result, dynamic=True), result.candidates
    values = np.full((len(table), 3), np.nan)
    values[table["transfer_entropy"].notna(), 0] = 0
    for column, equations in ("kept", model.equations), ("possible", model.with_possible):
        rows = np.flatnonzero(table[column] & table["transfer_entropy"].notna())
        sources, targets = (
            np.array([model.nodes.index(n) for n in table[end].iloc[rows]])
            for end in ("source", "target")
        )
        every = Spectra(model, equations) if len(rows) else None
        for source in np.unique(sources).tolist():
            assert every
            drawn = every(source, targets[sources == source].tolist()) @ weights
            values[rows[sources == source]] = np.c_[
                drawn[:, 0], np.quantile(drawn[:, 1:], QUANTILES, axis=1, method="weibull").T
            ]
    values[(table["estimator"] == "ksg") & (result.settings["estimator"] == "auto")] = np.nan
    value, low, high = values.T
    return table.assign(transfer_entropy=value, low=low, high=high, threshold=np.nan)
