"""Score the default method and four peers on public recordings whose edges are known.

Each finished run is a row of results/scoreboard.csv, so a stopped command goes on when started
again. It prints each family's mean F1 / AUROC, without self-links and the pairs that a file
calls `unknown`. The last column is our F1 without the edges of lag 0.

The peers get standardised series and lags to 3, or 1 in the gene data, and PCMCI `pc_alpha=0.05`;
peer_worker.py holds their other settings. Granger ranks pairs by F, PCMCI and PCMCI+ by the largest
partial correlation over lags, VARLiNGAM by the largest weight, and jidt-gds by `evidence`. Only
VARLiNGAM, which cannot take trials apart, gets them joined end to end.
"""

import argparse
import os
import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from peers import run_peer
from scipy import stats

import jidt_gds
from jidt_gds.files import write_atomically

OURS = "jidt-gds"
TITLES = {
    OURS: OURS,
    "granger": "Granger",
    "pcmci": "PCMCI",
    "pcmci+": "PCMCI+",
    "varlingam": "VARLiNGAM",
}
FAMILIES = (
    *("rivers", "pairs", "fmri_single", "fmri_pooled", "fmri_feedback"),
    *("genes_10", "genes_100", "finance"),
    *("platoon", "plants", "catchments", "groundwater", "lathe", "flows", "dense"),
)
CPU_LIMIT = 120
"""The seconds that a peer gets for one file."""

_HERE = Path(__file__).resolve().parent
_COLUMNS = ["method", "file", "f1", "auroc", "cpu_seconds", "outcome", "f1_lagged"]
_DONE = "done"


def auroc(strength: np.ndarray, edges: np.ndarray, unknown=()) -> float:
    """The chance that an edge outranks an absent one. Ties count half, and NaN ranks last."""
    others = ~np.eye(len(strength), dtype=bool)
    for pair in (*edges, *unknown):
        others[tuple(pair)] = False
    ranked = np.where(np.isnan(strength), -np.inf, strength)
    present, absent = ranked[tuple(edges.T)], ranked[others]
    return stats.mannwhitneyu(present, absent).statistic / (len(present) * len(absent))


def measure(method: str, file: Path, cpu_limit: float) -> dict:
    """One row of the results."""
    with np.load(file) as archive:
        values, true = archive["values"].astype(float), archive["edges"]
        unknown = {*map(tuple, archive.get("unknown", np.empty(0)).tolist())}

    def f1(edges):
        return jidt_gds.compare([*{*edges} - unknown], [*map(tuple, true.tolist())]).f1

    row = {"method": method, "file": file.stem}
    try:
        if method == OURS:
            edges, strength, cpu = _ours(values)
            row["f1_lagged"] = f1(pair for pair, lag in edges.items() if lag)
        else:
            edges, strength, cpu = _peer(method, values, _family(file.stem), cpu_limit)
    except TimeoutError:
        return row | {"cpu_seconds": cpu_limit, "outcome": "skipped"}
    scores = {"f1": f1(edges), "auroc": auroc(strength, true, unknown)}
    return row | scores | {"cpu_seconds": cpu, "outcome": _DONE}


def _ours(values):
    start = time.process_time()
    data = list(values) if len(values) > 1 else values[0]
    result = jidt_gds.learn_structure(data, engine="numba", progress=False)
    cpu, pairs = time.process_time() - start, result.candidates
    strength = np.full((values.shape[-1],) * 2, np.nan)
    strength[pairs["source"].to_numpy(int), pairs["target"].to_numpy(int)] = pairs["evidence"]
    return {(s, t): lag for s, t, lag in result.graph.edges(data="lag")}, strength, cpu


def _peer(method, values, family, cpu_limit):
    standardised = stats.zscore(values, axis=(0, 1))
    max_lag = 1 if family.startswith("genes") else 3
    options = {"pc_alpha": 0.05} if method == "pcmci" else {}
    [run] = run_peer(method, [standardised], cpu_limit, max_lag=max_lag, **options)
    return run.edges, np.array(run.strength), run.cpu


def _family(file: str) -> str:
    return file.rpartition("-")[0]


def markdown(rows: pd.DataFrame, files: list[str]) -> str:
    """The family table. A mean is given only where no file is missing from it."""
    methods = [method for method in TITLES if method in set(rows.method)]
    grid = pd.MultiIndex.from_product([methods, files], names=["method", "file"])
    rows = rows.set_index(["method", "file"]).reindex(grid).reset_index()
    lines = [["Family", *map(TITLES.get, methods), "Lagged"], ["---"] * (2 + len(methods))]
    rows["family"], scores = rows.file.map(_family), ["f1", "auroc", "f1_lagged"]
    means = rows.groupby(["method", "family"])[scores].agg(lambda each: each.mean(skipna=False))
    lagged = means.f1_lagged.groupby("family").max()
    for family in (each for each in FAMILIES if each in set(rows.family)):
        own = (rows[(rows.family == family) & (rows.method == method)] for method in methods)
        lines.append([f"`{family}`", *map(_cell, own), f"{lagged[family]:.2f}"])
    lines.append(["Mean", *(_scores(means.loc[m]) for m in methods), f"{lagged.mean():.2f}"])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(rows: pd.DataFrame) -> str:
    skipped = rows[rows.outcome == "skipped"]
    if len(skipped):
        return f"skipped: over {skipped.cpu_seconds.min():g} CPU s"
    return _scores(rows) or "not run"


def _scores(rows: pd.DataFrame) -> str:
    f1, area = rows[["f1", "auroc"]].mean(skipna=False)
    return "" if np.isnan(f1) else f"{f1:.2f} / {area:.2f}"


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--methods", nargs="*", choices=TITLES, default=[*TITLES], help="run only these, or none")
    add("--families", nargs="+", choices=FAMILIES, default=FAMILIES, help="run only these")
    add("--rerun", choices=TITLES, help="discard this method's rows, and run it alone")
    add("--cpu-limit", type=float, default=CPU_LIMIT, help="a peer's seconds for a file; 0: any")
    add("--data", type=Path, default=_HERE.parents[1] / "shared" / "data" / "benchmark")
    add("--out", type=Path, default=_HERE / "results" / "scoreboard.csv")
    arguments = parser.parse_args()
    if not any(arguments.data.glob("*.npz")):
        parser.error(f"there are no recordings in {arguments.data}; name their folder with --data")
    return arguments


def main() -> None:
    arguments = _arguments()
    files = sorted(arguments.data.glob("*.npz"))
    chosen = [file for file in files if _family(file.stem) in arguments.families]
    saved = pd.read_csv(arguments.out).to_dict("records") if arguments.out.exists() else []
    rows = {(row["method"], row["file"]): row for row in saved}
    for file in chosen:
        rows.pop((arguments.rerun, file.stem), None)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the peers, whose idle threads would count as CPU
    for file, method in product(
        chosen, [arguments.rerun] if arguments.rerun else arguments.methods
    ):
        if (method, file.stem) not in rows:
            print(method, file.stem, file=sys.stderr)
            rows[method, file.stem] = measure(method, file, arguments.cpu_limit)
            table = pd.DataFrame(map(rows.get, sorted(rows)), columns=_COLUMNS)
            write_atomically(arguments.out, table.to_csv(index=False, float_format="%.4f").encode())
    print(markdown(pd.DataFrame(rows.values(), columns=_COLUMNS), [file.stem for file in files]))


if __name__ == "__main__":
    main()
