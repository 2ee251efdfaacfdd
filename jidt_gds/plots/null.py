"""An estimate beside the surrogates that it was tested against."""

from collections.abc import Hashable
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes

from ..arrays import Floats
from ..graphs.labels import format_pvalue
from ..graphs.learned import LearnedGraph
from .canvas import BLUE, PALE, VERMILION, axes_or_new, short_name


class Tested(Protocol):
    """The outcome of a surrogate test, as `significance` returns it."""

    @property
    def statistic(self) -> float: ...
    @property
    def pvalue(self) -> float: ...
    @property
    def null_distribution(self) -> Floats: ...


def plot_null(
    tested: LearnedGraph | Tested,
    source: Hashable = None,
    target: Hashable = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw a null distribution and the observed value.

    Call it as `plot_null(result, source, target)` for a pair of a learned network, which also
    shows the pair's threshold, or as `plot_null(significance(x, y))`.
    """
    if isinstance(tested, LearnedGraph):
        return _plot_pair(tested, source, target, ax)
    ax = _histogram(ax, tested.null_distribution, tested.statistic, "nats")
    ax.set_title(f"p-value {format_pvalue(tested.pvalue, is_bound=False)}")
    ax.legend()
    return ax


def _plot_pair(result: LearnedGraph, source: Hashable, target: Hashable, ax: Axes | None) -> Axes:
    if (source, target) not in result.null_distributions:
        raise ValueError(
            f"no surrogates were kept for source={source!r} and target={target!r} "
            "(a clear miss needs none); name a pair that is in result.null_distributions"
        )
    row = next(
        r for r in result.candidates.itertuples() if (r.source, r.target) == (source, target)
    )
    if "band" in result.settings:
        raise ValueError("the test is of all frequencies, so plot it from a result without band")
    ax = _histogram(
        ax, result.null_distributions[source, target], result.strengths[row.Index], result.unit
    )
    if np.isnan(row.transfer_entropy):
        ax.set_xlabel(f"mutual information ({result.unit})")
    if np.isfinite(row.threshold):
        ax.axvline(row.threshold, color="black", linestyle="--", label="threshold")
    pvalue = format_pvalue(row.pvalue, row.pvalue_is_bound, result.settings.get("alpha"))
    title = f"{short_name(source)} → {short_name(target)}\n{row.reason}, p-value {pvalue}"
    ax.set_title(title, parse_math=False)
    ax.legend()
    return ax


def _histogram(ax: Axes | None, null: Floats, observed: float, unit: str) -> Axes:
    ax = axes_or_new(ax)
    ax.hist(null, bins="sturges", color=PALE, edgecolor=BLUE, label=f"{len(null):,} surrogates")
    ax.axvline(observed, color=VERMILION, linewidth=2, label="observed")
    ax.set(xlabel=f"transfer entropy ({unit})", ylabel="surrogates")
    ax.locator_params(axis="y", integer=True)
    return ax
