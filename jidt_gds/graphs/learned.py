"""A learned graph with its evidence, as summaries, files and plots read it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..model.model import Model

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
UNDIRECTED = ["source", "target", "correlation", "pvalue"]


@dataclass(eq=False, repr=False)
class LearnedGraph:
    """A learned network, with the evidence for and against each possible edge.

    Attributes:
        nodes: The column names of the data, or 0 to M - 1 for an array.
        candidates: One row for each ordered pair, with why it was kept or dropped.
        settings: Every value used, the automatic ones too, and library versions.
        score: The score of the graph.
        null_distributions: The surrogate estimates of each tested (source, target).
        undirected: The pairs that share something within a sample and show no direction.
        inflow: Each node's transfer entropy from all its parents together; NaN if not estimated.
        profiles: For `profile`: three rows, of lags, values and thresholds, by (source, target).
        model: The fitted equations, or None where the method has none.
    """

    nodes: list[Hashable]
    candidates: pd.DataFrame
    settings: dict[str, Any]
    score: float
    null_distributions: dict[tuple[Hashable, Hashable], Floats] = field(default_factory=dict)
    undirected: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=UNDIRECTED))
    inflow: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    profiles: dict[tuple[Hashable, Hashable], Floats] = field(default_factory=dict)
    model: Model | None = None

    def __post_init__(self) -> None:
        table = self.candidates
        if missing := [column for column in COLUMNS if column not in table]:
            raise ValueError(f"candidates lacks the columns {missing}")
        if unknown := {*table["source"], *table["target"]} - set(self.nodes):
            raise ValueError(f"candidates names {unknown}, which are not among the nodes")
        table = table[[*COLUMNS, *table.columns.difference(COLUMNS, sort=False)]]
        self.candidates = table.reset_index(drop=True).astype({"kept": bool})
        self.undirected = self.undirected.astype({"correlation": float, "pvalue": float})
        nodes = pd.Index(self.nodes, name="node", tupleize_cols=False)
        inflow = self.inflow.to_numpy() if len(self.inflow) else np.nan
        self.inflow = pd.Series(inflow, nodes, float, "inflow")

    def profile(self, source: Hashable, target: Hashable) -> pd.DataFrame:
        """The pair's `transfer_entropy` and `threshold` by lag, given the other parents.

        Lags count samples. `attrs` holds the time step, if any, for `plot_profile`.
        """
        if unknown := [node for node in (source, target) if node not in self.nodes]:
            raise ValueError(f"there is no node {unknown[0]!r}; the nodes are {self.nodes}")
        if (source, target) not in self.profiles:
            raise ValueError(
                f"{source!r} -> {target!r} has no profile: it was not tested, or the method keeps "
                "none; transfer_entropy_profile computes one from the data"
            )
        lags, values, thresholds = self.profiles[source, target]
        index = pd.Index(lags.astype(np.int64), name="lag")
        profile = pd.DataFrame({"transfer_entropy": values, "threshold": thresholds}, index)
        profile.attrs = {k: v for k, v in self.settings.items() if k in ("time_step", "time_unit")}
        return profile

    @cached_property
    def edges(self) -> pd.DataFrame:
        """One row for each edge: source, target, transfer_entropy, pvalue, lag and more."""
        kept = self.candidates[self.candidates["kept"]]
        return kept.drop(columns=["kept", "reason", "possible"], errors="ignore").reset_index(
            drop=True
        )

    @cached_property
    def possible(self) -> pd.DataFrame:
        """The candidates that pass their test, but that the rival in `reason` explains as well."""
        table = self.candidates
        return table[table.get("possible", table["kept"] & False)].reset_index(drop=True)

    @property
    def strengths(self) -> pd.Series:
        """Each candidate's transfer entropy, or at lag 0 its mutual information."""
        table = self.candidates
        return table["transfer_entropy"].fillna(table.get("mutual_information", np.nan))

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
