"""The result type that every structure learner returns."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..files import PathLike, write_atomically
from . import exporting, storage, summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..systems import GraphLike

COLUMNS = [
    "source",
    "target",
    "transfer_entropy",
    "pvalue",
    "lag",
    "conditioned_on",
    "estimator",
    "threshold",
    "pvalue_is_bound",
    "n_rows",
    "kept",
    "reason",
]


@dataclass(eq=False, repr=False)
class Result:
    """A learned network, with the evidence for and against each possible edge.

    Attributes:
        nodes: The column names of the data, or 0 to M - 1 for an array.
        candidates: One row for each ordered pair, with why it was kept or dropped.
        settings: Every value used, the automatic ones too, and library versions.
        score: The score of the graph.
        null_distributions: The surrogate estimates of each tested (source, target).
    """

    nodes: list[Hashable]
    candidates: pd.DataFrame
    settings: dict[str, Any]
    score: float
    null_distributions: dict[tuple[Hashable, Hashable], Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        table = self.candidates
        if missing := [column for column in COLUMNS if column not in table]:
            raise ValueError(f"candidates lacks the columns {missing}")
        if unknown := {*table["source"], *table["target"]} - set(self.nodes):
            raise ValueError(f"candidates names {unknown}, which are not among the nodes")
        table = table[[*COLUMNS, *table.columns.difference(COLUMNS, sort=False)]]
        self.candidates = table.reset_index(drop=True).astype({"kept": bool})

    @cached_property
    def edges(self) -> pd.DataFrame:
        """One row for each edge: source, target, transfer_entropy, pvalue, lag and more."""
        kept = self.candidates[self.candidates["kept"]]
        return kept.drop(columns=["kept", "reason"]).reset_index(drop=True)

    @cached_property
    def graph(self) -> nx.DiGraph:
        """The network, source -> target, with the columns of `edges` as edge attributes."""
        graph = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        for row in self.edges.to_dict("records"):
            graph.add_edges_from([(row.pop("source"), row.pop("target"), row)])
        return graph

    @property
    def parents(self) -> dict[Hashable, list[Hashable]]:
        """The nodes that drive each node."""
        return {node: list(self.graph.predecessors(node)) for node in self.nodes}

    @property
    def adjacency(self) -> Ints:
        """Zeros and ones, indexed [source, target] in the order of `nodes`."""
        return np.asarray(nx.to_numpy_array(self.graph, self.nodes), dtype=np.int64)

    @property
    def unit(self) -> str:
        """The unit of every transfer entropy here: "nats" or "bits"."""
        return str(self.settings.get("unit", "nats"))

    def summary(self) -> str:
        """Return the findings in plain words, as `print(result)` shows them."""
        return summary.as_text(self)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return summary.as_html(self)

    def plot(self, ax: "Axes | None" = None, truth: "GraphLike | None" = None) -> "Axes":
        """Draw the network, against the true graph if one is given, and return the Axes."""
        from ..plots import plot_network

        return plot_network(self, ax=ax, truth=truth)

    def save(self, path: PathLike) -> None:
        """Write the whole result as JSON, which `load` reads back exactly."""
        write_atomically(path, storage.encode(self))

    def export(self, path: PathLike) -> None:
        """Write the edges for other programs, as .csv, .json or .graphml by extension."""
        write_atomically(path, exporting.encoder_for(path)(self))


def load(path: PathLike) -> Result:
    """Read a result that `Result.save` wrote. Nothing in the file is executed.

    Raises:
        ValueError: If the file is not a saved result, is damaged, or is of a newer format.
    """
    content = Path(path).read_bytes()
    try:
        return Result(**storage.decode(content))
    except storage.FormatError as error:
        raise ValueError(f"cannot load {path}: {error}") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ValueError(
            f"cannot load {path}: it is damaged or is not a saved result "
            f"({type(error).__name__}: {error}); save the result again"
        ) from None
