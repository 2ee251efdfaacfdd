"""Turn each part of the default method off in turn, and see what it costs and what it gains.

    python benchmarks/ablation.py [--runs 240] [PART...]

Each row is over the same random studies, those of `studies.py`. A part costs true links where
recall rises without it, and earns its place where precision falls or false alarms rise.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import studies
from accuracy import markdown

from jidt_gds.methods.default import ksg, links, network
from jidt_gds.model import prepared, scales
from jidt_gds.model.offers import ALL_RIVALS
from jidt_gds.model.trials import TrialEffects

OPTIONS = {
    "nothing": {},
    **{name: {"allow_for": [each for each in ALL_RIVALS if each != name]} for name in ALL_RIVALS},
    "all six rivals": {"allow_for": []},
    "curves and KSG": {"estimator": "gaussian"},
}


def _nothing(*_):
    return False


def _as_they_are(parts):
    return [[TrialEffects(series - np.nanmean(series), []) for series in p.values.T] for p in parts]


PATCHES = {
    "KSG": patch.object(ksg.Neighbours, "_suits", _nothing),
    "scales": patch.object(prepared, "best_scale", lambda *_: scales.Scale()),
    "trial effects": patch.object(prepared, "without_trial_effects", _as_they_are),
    "weak links": patch.object(links.Tester, "relax", _nothing),
    "the model of a delay": patch.object(network, "_time", _nothing),
    "skew": patch.object(network, "_orient", _nothing),
}


def _without(part, seed):
    with PATCHES.get(part, nullcontext()):
        return studies.ours(seed, **OPTIONS.get(part, {}))[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--runs", type=int, default=240)
    arguments = parser.parse_args()
    seeds, rows = range(studies.FIRST_SEED, studies.FIRST_SEED + arguments.runs), {}
    with ProcessPoolExecutor() as pool:
        for part in arguments.parts or OPTIONS | PATCHES:
            rows[part] = studies.rates(pool.map(partial(_without, part), seeds, chunksize=4))
    table = pd.DataFrame(rows).T[["F1", "Precision", "Recall", "Right lags", "False alarms"]]
    print(markdown(table.reset_index(names="Without")))


if __name__ == "__main__":
    main()
