"""Find when each link is there: in windows within trials, or sliding along one recording."""

import argparse

import jidt_gds

from . import reading, tables
from .learn import add_keywords, called
from .outputs import PICTURE, WINDOWS, check_outputs, write_picture

_OTHER_METHODS = ("--preset", "--score", "--stability", "--n-bins", "--atol")
_SHOWN = [
    "start",
    "source",
    "target",
    "lag",
    "transfer_entropy",
    "mutual_information",
    "pvalue",
    "prevalence",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... --window N [options]"
    reading.add_arguments(parser)
    parser.add_argument("--window", type=int, required=True, metavar="N", help="in samples")
    parser.add_argument("--step", type=int, metavar="N", help="samples to the next (the window)")
    output = tables.add_outputs(parser)
    output.add_argument("--plot", metavar="FILE", help="draw the windows: .png, .pdf or .svg")
    add_keywords(parser, lambda flag: flag not in _OTHER_METHODS)


def run(args: argparse.Namespace) -> int:
    check_outputs(args, {"out": WINDOWS, "plot": PICTURE}, args.files)
    tables.check_extension(args.out)
    table = called(jidt_gds.learn_over_time, args, window=args.window, step=args.step)
    edges = table[table["kept"]].filter(_SHOWN)
    edges = edges.drop(columns=["mutual_information"] * bool(edges["lag"].all()), errors="ignore")
    try:
        tables.write_table(table, args.out)
        if args.plot is not None:
            write_picture(lambda: jidt_gds.plot_over_time(table), args.plot)
    finally:
        found, tried = edges["start"].nunique(), table["start"].nunique()
        tables.print_table(f"{found} of {tried} windows have an edge.", edges)
    return 0
