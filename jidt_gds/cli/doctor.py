"""Try Python, Java, the JIDT jar and each engine, and say what to fix."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if any check fails."


def run(args: argparse.Namespace) -> int:
    from ..engines.diagnosis import diagnose

    findings = diagnose()
    width = max(len(finding.name) for finding in findings)
    for name, ok, detail in findings:
        print(f"{'ok ' if ok else 'FIX'}  {name:{width}}  {detail}")
    return 0 if all(finding.ok for finding in findings) else 1
