"""Find the pairs whose transfer entropy differs between two conditions of an experiment."""

import argparse

import jidt_gds

from . import reading, tables
from .learn import add_keywords, called
from .outputs import CONTRAST, check_outputs

_FLAGS = (
    *("--groups", "--mask", "--max-lag", "--forbidden", "--period", "--estimator", "--alpha"),
    *("--band", "--dimension", "--delay", "--horizon"),
    *("--engine", "--seed", "--n-jobs", "--checkpoint", "--scheduler", "--quiet"),
)
_MOST_CLOSEST = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... --conditions LABEL... [options]"
    reading.add_arguments(parser)
    parser.add_argument(
        "--conditions",
        nargs="+",
        required=True,
        metavar="LABEL",
        help="one of two for each trial, or with --by a column",
    )
    tables.add_outputs(parser)
    add_keywords(parser, _FLAGS.__contains__)


def run(args: argparse.Namespace) -> int:
    from ..graphs.labels import printable

    check_outputs(args, {"out": CONTRAST}, args.files)
    tables.check_extension(args.out)
    table = called(jidt_gds.compare_conditions, args, conditions=args.conditions)
    first, second = map(printable, table.attrs["conditions"])
    found = int(table["significant"].sum())
    heading = (
        f"{found} of {len(table)} pairs differ. Differences are {second} less {first}, in nats."
        + " The closest were:" * (not found)
    )
    try:
        tables.write_table(table, args.out)
    finally:
        rows = table.nsmallest(found or _MOST_CLOSEST, "pvalue")
        tables.print_table(heading, rows.drop(columns="significant"))
    return 0
