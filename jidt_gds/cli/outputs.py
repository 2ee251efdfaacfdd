"""The files that commands write: checked before the long work, and written whole after it."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import PathLike, check_writable

if TYPE_CHECKING:
    from ..result import Result
    from ..systems import GraphLike


def check_outputs(outputs: dict[str, str | None], inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output, keyed by its flag, that is unwritable, an input or another output."""
    taken = {Path(path): "an input file" for path in inputs}
    for flag, path in outputs.items():
        if path is None:
            continue
        check_writable(path)
        for other, role in taken.items():
            if _same_file(Path(path), other):
                raise ValueError(f"{flag} {path} would overwrite {role}; choose another name")
        taken[Path(path)] = f"the file of {flag}"
    if (picture := outputs.get("--plot")) is not None:
        from ..plots import picture_format

        picture_format(picture)


def write_plot(result: "Result", path: str, truth: "GraphLike | None" = None) -> None:
    """Draw the network into a file, without a display."""
    from matplotlib import pyplot

    from ..plots import save_plot

    pyplot.switch_backend("agg")
    save_plot(result.plot(truth=truth), path)
    pyplot.close()


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()
