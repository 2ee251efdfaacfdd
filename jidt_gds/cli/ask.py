"""Ask a result that `learn --save` wrote how much, how soon, in which band, and what if."""

import argparse
from typing import TYPE_CHECKING, Any

import jidt_gds

from . import reading, tables
from .outputs import ANSWER, PICTURE, REPLAY, add_force, check_outputs, write_picture

if TYPE_CHECKING:
    import pandas as pd

    from ..result import Result

QUESTIONS = {
    "effects": "each edge's effect, in the data's units",
    "skill": "how well each node is predicted, alone and with its parents",
    "terms": "the model's terms and coefficients",
    "possible": "the links that a rival explains about as well",
    "response": "what follows when the source rises by one unit",
    "spectrum": "a link's transfer entropy by frequency",
    "what-if": "a recording replayed with some columns changed",
}
_MOST_PRINTED = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", metavar="RESULT", help="a file from learn --save")
    questions = parser.add_subparsers(title="questions", dest="question", required=True)
    for name, purpose in QUESTIONS.items():
        each = questions.add_parser(name, help=purpose, description=purpose)
        each.add_argument("--out", metavar="FILE", help="write the table: .csv")
        add_force(each)
        each.set_defaults(plot=None)
        if name in ("response", "spectrum"):
            each.add_argument("source", metavar="SOURCE")
            each.add_argument("target", metavar="TARGET")
            each.add_argument("--plot", metavar="FILE", help="draw it: .png, .pdf or .svg")
        if name == "response":
            each.add_argument("--steps", type=int, default=20, metavar="N", help="how far (20)")
            each.add_argument("--held", action="store_true", help="the source stays one higher")
            each.add_argument("--through", nargs="+", metavar="NODE", help="only paths by these")
        if name == "what-if":
            reading.add_arguments(each)
            for flag, verb in (
                ("--set", "hold a node at"),
                ("--add", "raise one by"),
                ("--times", "multiply one by"),
            ):
                how: dict[str, Any] = {"nargs": 2, "action": "append", "default": []}
                each.add_argument(flag, metavar=("NODE", "NUMBER"), help=f"{verb} this", **how)


def run(args: argparse.Namespace) -> int:
    inputs = [args.result, *getattr(args, "files", [])]
    kind = REPLAY if args.question == "what-if" else ANSWER
    check_outputs(args, {"out": kind, "plot": PICTURE}, inputs)
    tables.check_extension(args.out)
    answer = _answer(jidt_gds.load(args.result), args)
    heading, table = f"{QUESTIONS[args.question].capitalize()}.", answer
    if args.question == "spectrum":
        heading += f" Frequencies are in {answer.attrs['unit']}."
        table = answer.rename_axis("frequency")
    table = table.reset_index(drop=not any(table.index.names))
    tables.write_table(table, args.out)
    if args.plot is not None:
        write_picture(lambda: getattr(jidt_gds, f"plot_{args.question}")(answer), args.plot)
    if args.question in ("spectrum", "what-if") and len(table) > _MOST_PRINTED:
        heading += f" These are some of {len(table):,} rows; --out writes all."
        table = table.iloc[:: -(-len(table) // _MOST_PRINTED)]
    tables.print_table(heading, table)
    return 0


def _answer(result: "Result", args: argparse.Namespace) -> "pd.DataFrame":
    from ..effects import model_of

    match args.question:
        case "response":
            how = {"held": args.held, "through": args.through}
            return result.response(args.source, args.target, args.steps, **how)
        case "spectrum":
            return result.spectrum(args.source, args.target)
        case "what-if":
            return _replayed(result, args)
        case "terms":
            return model_of(result).terms
    return getattr(result, args.question)


def _replayed(result: "Result", args: argparse.Namespace) -> "pd.DataFrame":
    import pandas as pd

    data = reading.read(args)
    trials, changes = data if isinstance(data, list) else [data], dict[Any, list[Any]]()
    columns = {str(column): column for column in trials[0].columns}
    for scale, shift, given in (0, 1, args.set), (1, 1, args.add), (None, 0, args.times):
        for name, text in given:
            if name not in columns or columns[name] in changes:
                raise ValueError(
                    f"change each column once; {name!r} is repeated or not among {[*columns]}"
                )
            factor, offset = float(text) if scale is None else scale, shift * float(text)
            changes[columns[name]] = [
                t[columns[name]].fillna(0) * 0 + offset
                if not factor
                else t[columns[name]] * factor + offset
                for t in trials
            ]
    if not changes:
        raise ValueError("say what changes, with --set, --add or --times")
    found = result.what_if(trials, changes)
    return pd.concat(found, keys=range(len(found)), names=["trial"]) if len(found) > 1 else found[0]
