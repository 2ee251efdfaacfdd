"""What all plots share: colours, a new Axes, short names, and saving."""

import io
from collections.abc import Hashable, Iterable
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..files import PathLike, checked_extension, write_atomically
from ..graphs.labels import printable

# From Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
ORANGE, PURPLE = "#E69F00", "#CC79A7"
GREY, PALE = "#777777", "#CFE3F0"


def _true_type() -> Any:
    """Journals refuse the Type 3 fonts that Matplotlib embeds unless told otherwise."""
    return rc_context({"pdf.fonttype": 42, "ps.fonttype": 42})


class _Figure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _true_type():
            super().savefig(*arguments, **options)


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.4, 4.0)) -> Axes:
    """Return `ax`, or else the Axes of a new figure of `size` inches."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained", FigureClass=_Figure).add_subplot()


def short_name(node: Hashable, most: int = 24) -> str:
    """Return a name of at most `most` letters. Both ends stay, as names often differ there."""
    name = printable(node)
    half = (most - 1) // 2
    return name if len(name) <= most else f"{name[:half]}…{name[-half:]}"


def longest_name(nodes: Iterable[Hashable]) -> int:
    """Return the letters that the longest short name takes."""
    return max((len(short_name(node)) for node in nodes), default=0)


def picture_format(path: PathLike) -> str:
    """Return the picture format that the extension of `path` asks for."""
    return checked_extension(path, (".png", ".pdf", ".svg", ".jpg", ".jpeg", ".eps"))[1:]


def save_plot(ax: Axes, path: PathLike) -> None:
    """Write the figure of `ax` to `path`; a failure leaves an existing file as it was."""
    stream = io.BytesIO()
    with _true_type():
        ax.figure.figure.savefig(stream, format=picture_format(path), dpi=300, bbox_inches="tight")
    write_atomically(path, stream.getvalue())
