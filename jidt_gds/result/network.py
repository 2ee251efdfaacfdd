"""The result type that every structure learner returns."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from .. import effects
from ..files import PathLike, write_atomically
from ..graphs import GraphLike
from ..graphs.learned import LearnedGraph
from . import description, exporting, storage, summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Result(LearnedGraph):
    """A learned network, with the evidence for each possible edge, to print, plot and save.

    `edges`, `graph`, `parents` and `adjacency` give the network. `candidates` has one row for each
    ordered pair, with why it was kept or dropped, and `settings` every value used.
    """

    def summary(self) -> str:
        """Return the findings in plain words, as `print(result)` shows them."""
        return summary.as_text(self)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return summary.as_html(self)

    def describe(self) -> str:
        """Return a methods paragraph for this run, and under it the works to cite."""
        return description.as_text(self)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """For each lag of each edge, the target's change per unit of the source, all else fixed.

        It is in the data's units, with a 95% interval. For a curved link it is the mean slope.
        """
        return effects.told(effects.effects_of(self), [*effects.caveats(self, self.nodes)])

    @property
    def skill(self) -> pd.DataFrame:
        """By node, R² one step ahead on rows left out of the fit: `alone`, and `with_parents`."""
        return effects.skill_of(self)

    def response(
        self,
        source: Hashable,
        target: Hashable,
        steps: int = 20,
        *,
        held: bool = False,
        through: Any = None,
    ) -> pd.DataFrame:
        """By step from 0, the target's change by all paths when the source rises by one unit.

        With `held` the source stays one above its own course. `through` keeps the paths that pass
        any of those nodes. `low` and `high` are a 95% interval; `plot_response` draws the table.
        """
        return effects.response(self, source, target, steps, held, through)

    def what_if(self, data: Any, changes: Mapping[Any, Any]) -> pd.DataFrame | list[pd.DataFrame]:
        """The data replayed with their own shocks, where `changes` sets some nodes' values.

        Each is a constant or a series. For a list of trials it may be a list too, as the answer is.
        """
        return effects.what_if(self, data, changes)

    def spectrum(self, source: Hashable, target: Hashable) -> pd.DataFrame:
        """By frequency, half of Geweke's measure given all other nodes, with a 95% interval.

        The index names its unit; `plot_spectrum` draws the table.
        """
        return effects.spectrum(self, source, target)

    def plot(
        self,
        ax: "Axes | None" = None,
        truth: GraphLike | None = None,
        *,
        pos: Mapping[Any, Any] | None = None,
    ) -> "Axes":
        """Draw the network, against any true graph and with nodes at any `pos`; return the Axes."""
        from ..plots import plot_network

        return plot_network(self, ax=ax, truth=truth, pos=pos)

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
