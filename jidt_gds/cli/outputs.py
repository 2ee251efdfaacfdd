"""The files that commands write: checked before the long work, and written whole after it."""

import argparse
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import PathLike, check_writable, write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..graphs import GraphLike
    from ..result import Result

# Each kind of output that may replace its like, and how such a file begins.
PICTURE, EDGE_LIST, SAVED_RESULT = "a picture", "an edge list of jidt-gds", "a saved result"
CONTRAST, WINDOWS = "a comparison of conditions", "a table of windows"
ANSWER, REPLAY, ESTIMATES = "a table of `ask`", "a replay", "a comparison of estimators"
_BEGINNINGS = {
    ANSWER: [
        rb"source,target,(lag,effect|[^\r\n]*\bkept,reason)",
        rb"step,effect|node,alone|target,term|frequency,transfer_entropy",
    ],
    ESTIMATES: [rb"source,target,estimator,engine,"],
    REPLAY: [],
    CONTRAST: [rb"source,target,difference,low,high,"],
    WINDOWS: [rb"source,target,[^\r\n]*\bconditioned_on\b[^\r\n]*,start\r?\n"],
    PICTURE: [
        rb"\x89PNG",
        rb"\xff\xd8\xff",
        rb"(<[?!][^>]*>\s*)*<svg",
        rb"%!PS-Adobe-\S+ EPSF",
        rb"%PDF-\S+\n%\xac\xdc \xab\xba",  # Matplotlib's mark; another PDF may be a manuscript
    ],
    EDGE_LIST: [
        rb"source,target,[^\r\n]*\bconditioned_on\b",
        rb'\{\s*"directed": true,\s*"multigraph": false,\s*"graph": \{\s*"unit"',
        rb'<\?xml[^>]*>\s*<graphml.*<key id="unit" for="graph"',
    ],
    SAVED_RESULT: [rb'\{\s*"format": "jidt-gds result"'],
}
_HEAD = 8192

# The columns or attributes that each kind of table may have. Any other is somebody's work.
_EDGE_FIELDS = (
    b"source target transfer_entropy pvalue lag conditioned_on estimator threshold "
    b"pvalue_is_bound n_rows evidence sign low high prevalence lag_low lag_high mutual_information"
)
_FIELDS = {
    EDGE_LIST: _EDGE_FIELDS + b" stability",
    WINDOWS: _EDGE_FIELDS + b" kept reason possible start",
    CONTRAST: b"source target difference low high pvalue significant in_first in_second",
    ESTIMATES: b"source target estimator engine transfer_entropy pvalue seconds lag surrogates",
    ANSWER: _EDGE_FIELDS
    + b" kept reason possible stability effect step node alone with_parents term "
    b"coefficient error frequency",
}
_GRAPH_FIELDS = {b"directed", b"multigraph", b"graph", b"unit", b"nodes", b"edges", b"id"}


def add_force(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--force", action="store_true", help="let an output replace any file but an input"
    )


def check_outputs(
    args: argparse.Namespace, kinds: dict[str, str], inputs: Iterable[PathLike] = ()
) -> None:
    """Refuse an output that cannot be written, or would cost the user a file.

    `kinds` says what each option of `args` writes.
    """
    taken = {Path(path).expanduser(): "an input file" for path in inputs}
    for option, kind in kinds.items():
        if (path := getattr(args, option)) is None:
            continue
        check_writable(path)
        for other, role in taken.items():
            if _same_file(Path(path), other):
                raise ValueError(f"--{option} {path} would overwrite {role}; choose another name")
        taken[Path(path)] = f"the file of --{option}"
        if kind == PICTURE:
            from ..plots import picture_format

            picture_format(path)
        head = _head(path, _HEAD)
        is_like = any(re.match(form, head, re.DOTALL) for form in _BEGINNINGS[kind])
        if head and not (is_like or args.force):
            raise _in_the_way(f"--{option} {path}", f"is not {kind}")
        if head and kind in _FIELDS and not args.force and (extra := _other_fields(path, kind)):
            raise _in_the_way(f"--{option} {path}", f"has more than {kind}: {extra}")


def _other_fields(path: str, kind: str) -> str:
    """The names in a CSV, JSON or GraphML file that its kind does not have."""
    content = Path(path).read_bytes()
    if not content.startswith((b"{", b"<")):
        names = content.splitlines()[0].split(b",")
    else:
        form = rb'[{,]\s*"([^"]*)":' if content.startswith(b"{") else rb'attr\.name="([^"]*)"'
        names = [name for name in re.findall(form, content) if name not in _GRAPH_FIELDS]
    others = (name for name in dict.fromkeys(names) if name not in _FIELDS[kind].split())
    return ", ".join(repr(name.decode(errors="replace")) for name in others)


def write_recording(content: bytes, path: str, *, force: bool) -> None:
    """Nothing tells a simulated recording from a measured one, so neither is replaced unasked."""
    if not force and _head(path, len(content) + 1) not in (b"", content):
        raise _in_the_way(f"--out {path}", "holds other data")
    write_atomically(path, content)


def write_plot(result: "Result", path: str, truth: "GraphLike | None" = None) -> None:
    write_picture(lambda: result.plot(truth=truth), path)


def write_picture(draw: Callable[[], "Axes"], path: str) -> None:
    """Draw into a file, without a display."""
    from matplotlib import pyplot

    from ..plots import save_plot

    pyplot.switch_backend("agg")
    save_plot(draw(), path)
    pyplot.close()


def _head(path: str, size: int) -> bytes:
    if not Path(path).exists():
        return b""
    with Path(path).open("rb") as file:
        return file.read(size)


def _in_the_way(output: str, reason: str) -> ValueError:
    return ValueError(
        f"{output} would replace a file that {reason}; choose another name, or pass --force"
    )


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()
