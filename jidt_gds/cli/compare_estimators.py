"""Put each edge of a graph through JIDT's calculators and the other engines, with no model."""

import argparse
from typing import Any

import jidt_gds

from . import reading, tables
from .learn import add_keywords, called, named_as_columns
from .outputs import ESTIMATES, check_outputs

_FLAGS = (
    *("--mask", "--period", "--surrogates", "--n-surrogates", "--dimension", "--delay", "--k"),
    *("--theiler", "--seed", "--n-jobs", "--quiet"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... (--result FILE | --edge SOURCE TARGET LAG...) [options]"
    reading.add_arguments(parser)
    graph = parser.add_mutually_exclusive_group(required=True)
    graph.add_argument("--result", metavar="FILE", help="the edges of a file from learn --save")
    how: dict[str, Any] = {"nargs": 3, "action": "append", "metavar": ("SOURCE", "TARGET", "LAG")}
    graph.add_argument("--edge", help="an edge and its lag in samples; repeat for more", **how)
    how = {"nargs": "+", "metavar": "NAME", "default": argparse.SUPPRESS}
    parser.add_argument("--estimators", help="ksg and gaussian, or ksg2 or discrete", **how)
    parser.add_argument("--engines", help="jidt, numba and numpy, or some of them", **how)
    tables.add_outputs(parser)
    add_keywords(parser, _FLAGS.__contains__)


def run(args: argparse.Namespace) -> int:
    check_outputs(args, {"out": ESTIMATES}, [*args.files, *filter(None, [args.result])])
    tables.check_extension(args.out)
    result = jidt_gds.load(args.result) if args.result else None

    def compare(data: Any, **options: Any) -> Any:
        graph = named_as_columns(args.edge, data, "--edge") if result is None else result
        return jidt_gds.compare_estimators(data, graph, **options)

    chosen = {name: getattr(args, name) for name in ("estimators", "engines") if name in args}
    table = called(compare, args, **chosen)
    try:
        tables.write_table(table, args.out)
    finally:
        tables.print_table("Transfer entropy in nats, with a p-value for each test alone.", table)
    return 0
