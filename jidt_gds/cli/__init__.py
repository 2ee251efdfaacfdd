"""The `jidt-gds` command. Results go to standard output, and all else to standard error."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from .. import __version__

PROGRAM = "jidt-gds"
COMMANDS = {
    "learn": "learn a network from recordings",
    "learn-over-time": "learn a network in each of many windows",
    "compare-conditions": "find the links that differ between two conditions",
    "compare-estimators": "put a graph's edges through JIDT and the other engines",
    "ask": "ask a saved result for effects, responses, spectra and what-ifs",
    "storage": "measure how much each column's past tells of its future",
    "demo": "learn a simulated network by the paper's method and by ours",
    "simulate": "write the time series of a known network",
    "reproduce": "run the experiments of the paper",
    "doctor": "check Java, JIDT and the engines",
}
"""Each is a module here with `add_arguments(parser)` and `run(args)`, which returns the exit
status. They import anything heavy inside `run`, so that `--help` answers at once."""

FAILED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = _parser().parse_args(argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
            status = int(args.run(args))
        sys.stdout.flush()
    except KeyboardInterrupt:
        print(f"\n{PROGRAM}: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output again as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (ValueError, OSError) as error:
        _tell("error", error)
        return BAD_INPUT
    except (RuntimeError, ImportError, MemoryError) as error:
        _tell("error", str(error) or type(error).__name__)
        return FAILED
    return status


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _tell("error", f"{message}; see {self.prog} --help")
        raise SystemExit(BAD_INPUT)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog=PROGRAM,
        description="Learn which of several coupled systems drives which, from their time series.",
        epilog=f"Start with: {PROGRAM} demo",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(title="commands", required=True)
    for name, purpose in COMMANDS.items():
        module = import_module("." + name.replace("-", "_"), __name__)
        command = commands.add_parser(name, help=purpose, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _tell(kind: str, message: object) -> None:
    print(f"{PROGRAM}: {kind}:", *str(message).splitlines(), file=sys.stderr)
