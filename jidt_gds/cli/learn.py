"""Learn which column of a recording drives which. No option is needed beyond the file."""

import argparse
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

import jidt_gds

from . import reading
from .outputs import EDGE_LIST, PICTURE, SAVED_RESULT, add_force, check_outputs, write_plot

if TYPE_CHECKING:
    from ..result import Result

T = TypeVar("T")

METHODS = {"te": "learn_structure", "oce": "optimal_causation_entropy"}


def count(text: str) -> int | str:
    """Parse a whole number or "auto". argparse shows this function's name in its errors."""
    return text if text == "auto" else int(text)


def counts(text: str) -> int | str | list[int | str]:
    """Parse a `count`, or one for each column, joined by commas."""
    return [count(part) for part in text.split(",")] if "," in text else count(text)


def _option(text: str, **how: Any) -> dict[str, Any]:
    return {"help": text, "default": argparse.SUPPRESS, **how}


_COUNT = {"type": count, "metavar": "N"}
_COUNTS = {"type": counts, "metavar": "N[,N...]"}
_WHOLE = {"type": int, "metavar": "N"}
_EDGE = {"nargs": 2, "action": "append", "metavar": ("SOURCE", "TARGET")}

KEYWORD_OPTIONS = {
    "network": {
        "--acyclic": _option("keep the best graph without cycles", action="store_true"),
        "--cycles": _option("allow feedback", dest="acyclic", action="store_false"),
        "--allow-for": _option(
            "only these rivals, or none: trends, cycles, shifts, mixing, hidden, noise",
            nargs="*",
            metavar="RIVAL",
        ),
        "--band": _option(
            "give values in this band of frequencies", nargs=2, type=float, metavar=("LOW", "HIGH")
        ),
        "--max-lag": _option("the longest source lag to try, in samples", **_COUNT),
        "--max-parents": _option("the most parents that a node may have", **_WHOLE),
        "--required": _option("an edge that must be there; repeat for more", **_EDGE),
        "--required-at": _option(
            "one that must be there at this lag, which may be 0",
            dest="required",
            nargs=3,
            action="append",
            metavar=("SOURCE", "TARGET", "LAG"),
        ),
        "--forbidden": _option("an edge that may not be there; repeat for more", **_EDGE),
        "--search": _option("how to search the graphs", choices=("auto", "exact", "greedy")),
        "--period": _option("a cycle that all series share, in samples", type=float, metavar="P"),
    },
    "experiments": {
        "--mask": _option(
            "count only the rows where this column has one of the values, or else is 1 or true",
            nargs="+",
            metavar=("COLUMN", "VALUE"),
        ),
        "--groups": _option(
            "a label for each trial, such as its subject, or with --by a column",
            nargs="+",
            metavar="LABEL",
        ),
        "--nodes": _option(
            "a node of several columns; repeat for more",
            nargs="+",
            action="append",
            metavar=("NAME", "COLUMN"),
        ),
    },
    "statistics": {
        "--preset": _option("a published method's settings", choices=("paper", "netrd")),
        "--score": _option("penalty: surrogates, chi-squared, none", choices=("tee", "tea", "te")),
        "--estimator": _option("ksg, ksg2, gaussian, discrete, or oce's binned", metavar="NAME"),
        "--alpha": _option("the chance of any edge among independent series (0.05)", type=float),
        "--surrogates": _option("their kind", choices=("shift", "permutation", "bootstrap")),
        "--n-surrogates": _option("the most surrogates for one term", **_COUNT),
        "--stability": _option("rerun on N partial data sets and count each edge", **_WHOLE),
        "--n-bins": _option("bins for each series, with oce's binned estimator", **_WHOLE),
        "--atol": _option("the threshold of the netrd preset, in bits", type=float),
    },
    "embedding (chosen from the data unless given)": {
        "--dimension": _option("past values, for all columns or for each", **_COUNTS),
        "--delay": _option("samples between past values, likewise", **_COUNTS),
        "--horizon": _option("samples from the newest past value to the future", **_COUNT),
        "--k": _option("KSG's number of neighbours", **_COUNT),
        "--theiler": _option("samples this close in time are not neighbours", **_COUNT),
    },
    "running": {
        "--engine": _option("jidt (the default), numba (the quickest) or numpy", metavar="NAME"),
        "--seed": _option("decides every random draw (0)", **_WHOLE),
        "--n-jobs": _option("threads to use (every core)", **_WHOLE),
        "--checkpoint": _option("keep finished work here, so that a rerun resumes", metavar="DIR"),
        "--scheduler": _option("compute on this Dask cluster", dest="executor", metavar="ADDRESS"),
        "--quiet": _option("show no progress", dest="progress", action="store_false"),
    },
}
"""By help section, the flags that become the learner's keywords, and only when they are given."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [options]"
    reading.add_arguments(parser)
    parser.add_argument(
        "--method",
        choices=METHODS,
        default="te",
        help="transfer entropy scores (the default) or optimal causation entropy",
    )
    output = parser.add_argument_group("output")
    output.add_argument("--out", metavar="FILE", help="write the edges: .csv, .json or .graphml")
    output.add_argument("--plot", metavar="FILE", help="draw the network: .png, .pdf or .svg")
    output.add_argument("--save", metavar="FILE", help="save the whole result, for jidt_gds.load")
    add_force(output)
    add_keywords(parser)


def add_keywords(
    parser: argparse.ArgumentParser, applies: Callable[[str], bool] = lambda flag: True
) -> None:
    """Add the flags of `KEYWORD_OPTIONS` that apply to a command."""
    flag_of: dict[str, str] = {}
    for title, options in KEYWORD_OPTIONS.items():
        group = parser.add_argument_group(title)
        for flag in filter(applies, options):
            flag_of.setdefault(group.add_argument(flag, **options[flag]).dest, flag)
    parser.set_defaults(flag_of=flag_of)


def run(args: argparse.Namespace) -> int:
    from ..result.exporting import encoder_for

    check_outputs(args, {"out": EDGE_LIST, "plot": PICTURE, "save": SAVED_RESULT}, args.files)
    if args.out is not None:
        encoder_for(args.out)
    learner = getattr(jidt_gds, METHODS[args.method])
    _check_flags(args, learner)
    result = called(learner, args)
    try:
        _write(result, args)
    finally:
        print(result)
    return 0


def _check_flags(args: argparse.Namespace, learner: Callable[..., "Result"]) -> None:
    for name, flag in args.flag_of.items():
        if hasattr(args, name) and name not in inspect.signature(learner).parameters:
            raise ValueError(f"{flag} does not apply to --method {args.method}; leave it out")
    if getattr(args, "preset", None) == "netrd" and args.method != "oce":
        raise ValueError("--preset netrd belongs to causation entropy; add --method oce")


def called(function: Callable[..., T], args: argparse.Namespace, **keywords: Any) -> T:
    """What `function` gives for the files and the flags of `add_keywords`."""
    keywords |= {name: getattr(args, name) for name in args.flag_of if hasattr(args, name)}
    if "mask" in keywords:
        data, keywords["mask"] = reading.read_with_mask(args, *keywords["mask"])
    else:
        data = reading.read(args)
    if hasattr(args, "axes"):  # so that wide trials are not suspected of lying sideways
        keywords["axes"] = "time,node"
    for name in ("groups", "conditions"):
        if len(keywords.get(name, ())) == 1:  # the name of a column
            keywords[name] = keywords[name][0]
    if "nodes" in keywords:
        nodes: dict[str, list[str]] = {}
        for name, *columns in keywords["nodes"]:
            nodes.setdefault(name, []).extend(columns)
        keywords["nodes"] = nodes
    for name in keywords.keys() & {"required", "forbidden"}:
        keywords[name] = named_as_columns(keywords[name], data, "--required-at")
    with _cluster(keywords.get("executor")) as client:
        if client is not None:
            keywords["executor"] = client
        return function(data, **keywords)


def named_as_columns(edges: list[list[str]], data: Any, flag: str) -> list[tuple[Any, ...]]:
    """Turn typed names into the data's own, which are integers in a file without a header."""
    table = data[0] if isinstance(data, list) else data
    column_of = {str(column): column for column in table.columns}
    if wrong := [edge[2] for edge in edges if edge[2:] and not edge[2].isdecimal()]:
        raise ValueError(f"{flag} needs a whole number of samples as its lag, not {wrong[0]!r}")
    return [
        (*(column_of.get(name, name) for name in edge[:2]), *map(int, edge[2:])) for edge in edges
    ]


def _cluster(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            '--scheduler needs Dask; in your clone of jidt-gds run: pip install ".[dask]"'
        ) from None
    client: AbstractContextManager[Any] = Client(address, set_as_default=False)
    return client


def _write(result: "Result", args: argparse.Namespace) -> None:
    if args.save is not None:
        result.save(args.save)
    if args.out is not None:
        result.export(args.out)
    if args.plot is not None:
        write_plot(result, args.plot)
