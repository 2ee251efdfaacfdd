"""Error rates, power and speed of conditions, groups, windows, masks and nodes.

    python benchmarks/experiments.py errors power
    python benchmarks/experiments.py large peer

Each line gives a figure beside its target. Seeds below 1,000 served to develop the methods.
"""

import argparse
import resource
import sys
import time
from functools import partial

import numpy as np
from peers import run_peer
from trials import bent, regions, trials, winters

import jidt_gds

RUN = {"engine": "numba", "n_jobs": 1, "progress": False}
CHAIN = [(0, 1, 0.3), (1, 2, 0.3)]
UNLIKE = {"gain": [3, 1, 0.3], "evoked": 2}


def contrast(first, second, groups=None):
    labels = [0] * len(first) + [1] * len(second)
    table = jidt_gds.compare_conditions(first + second, labels, groups=groups, **RUN)
    return table[table.significant]


def same(random, counts=(10, 10), links=CHAIN, **second):
    first = trials(random, counts[0], 150, links)
    return len(contrast(first, trials(random, counts[1], 150, links, **second))) > 0


def same_in_subjects(random, paired, counts):
    """Subjects differ in coupling and gain. The second condition has its own gain and response."""
    sides = [], []
    for subject in range(8):
        for side, count, unlike in zip(sides, counts, ({}, UNLIKE), strict=True):
            if not (paired and unlike):
                links, gain = [(0, 1, random.uniform(0.1, 0.5))], random.uniform(0.5, 2)
            own = trials(random, count, 100, links, **unlike)
            side += [(gain * trial, (subject, paired or bool(unlike))) for trial in own]
    groups = [group for side in sides for _, group in side]
    return len(contrast(*([trial for trial, _ in side] for side in sides), groups)) > 0


def in_subjects(random, couplings):
    """The edges of a group whose subjects have their own gains, responses and trial counts."""
    data, groups = [], []
    for subject, coupling in enumerate(couplings):
        unlike = {"gain": random.uniform(0.3, 3, 3), "evoked": random.uniform(-2, 2)}
        data += trials(random, random.integers(3, 9), 100, [(0, 1, coupling)], **unlike)
        groups += [subject] * (len(data) - len(groups))
    return set(jidt_gds.learn_structure(data, groups=groups, **RUN).graph.edges)


def over_time(data, window, step):
    table = jidt_gds.learn_over_time(data, window=window, step=step, **RUN)
    return set(table.loc[table.kept, ["source", "target", "start"]].itertuples(False, None))


def stronger(random, count):
    first, second = (trials(random, count, 150, [(0, 1, c)]) for c in (0.2, 0.4))
    found = contrast(first, second)
    return len(found.query("source == 0 and target == 1 and difference > 0")) > 0


def placed(random):
    """Found in its own window, and in no window that it does not touch."""
    coupling = 0.3 * (np.arange(150) // 30 == 2)
    found = over_time(trials(random, 40, 150, [(0, 1, coupling)], evoked=2), 30, 15)
    return {60} <= {start for *pair, start in found if pair == [0, 1]} <= {45, 60, 75}


def in_winter(random):
    data, winter = winters(random)
    found = [jidt_gds.learn_structure(data, mask=m, **RUN).graph for m in (winter, ~winter)]
    return [graph.has_edge(0, 1) for graph in found] == [True, False]


def between_regions(random, coupling=0.4, **options):
    data, nodes = regions(random, coupling=coupling)
    return set(jidt_gds.learn_structure(data, nodes=nodes, **options, **RUN).graph.edges)


ERRORS = {
    "conditions: alike": same,
    "conditions: no links": partial(same, links=()),
    "conditions: 30 and 6 trials, gains, responses": partial(same, counts=(30, 6), **UNLIKE),
    "conditions: 5 and 20 trials, each its gain": partial(same, counts=(5, 20), spread=0.5),
    "conditions: 6 and 20 trials, a strong nonlinear link": lambda r: (
        len(contrast(bent(r, 6), bent(r, 20, gain=2))) > 0
    ),
    "conditions: within subjects": partial(same_in_subjects, paired=True, counts=(6, 3)),
    "conditions: between subjects": partial(same_in_subjects, paired=False, counts=(6, 3)),
    "conditions: one trial of each": partial(same_in_subjects, paired=True, counts=(1, 1)),
    "groups: no links": lambda r: bool(in_subjects(r, [0] * 10)),
    "groups: one strong subject": lambda r: bool(in_subjects(r, [0.9] + [0] * 9)),
    "windows: 40 trials, gains, responses": lambda r: bool(
        over_time(trials(r, 40, 150, spread=0.3, **UNLIKE), 30, 15)
    ),
    "windows: a faint response": lambda r: bool(over_time(trials(r, 40, 300, evoked=0.4), 30, 30)),
    "windows: sliding": lambda r: bool(over_time(trials(r, 1, 1500)[0], 200, 100)),
    "nodes: no links": lambda r: bool(between_regions(r, 0)),
}
"""Each says whether a run shows anything, where there is nothing to show."""

POWER = {
    "conditions: 0.2 against 0.4, 10 trials each": partial(stronger, count=10),
    "conditions: 0.2 against 0.4, 20 trials each": partial(stronger, count=20),
    "groups: 8 of 10 subjects": lambda r: (0, 1) in in_subjects(r, [0.3] * 8 + [0] * 2),
    "windows: 30 samples in 40 trials": placed,
    "mask: winter and not the rest": in_winter,
    "nodes: default": lambda r: ("a", "b") in between_regions(r),
    "nodes: paper": lambda r: ("a", "b") in between_regions(r, preset="paper", dimension=1),
}


def rates(cases, seeds, target, passes):
    for name, case in cases.items():
        count = sum(case(np.random.default_rng(seed)) for seed in seeds)
        yield f"{name}: {count} of {len(seeds)}", target, passes(count / len(seeds))


def large(seed):
    """20 subjects, each with 60 trials of 200 samples and 16 channels. One link differs."""
    random, data = np.random.default_rng(seed), []
    for coupling in (0.2, 0.3) * 20:
        links = [(0, 1, coupling), *((i, i + 1, 0.3) for i in range(1, 15))]
        data += trials(random, 30, 200, links, 16, gain=random.uniform(0.5, 2, 16), evoked=1)
    trial, start = np.arange(1200), time.process_time()
    table = jidt_gds.compare_conditions(data, trial // 30 % 2, groups=trial // 60, **RUN)
    seconds = time.process_time() - start
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    found = table.loc[table.significant, ["source", "target"]].to_numpy().tolist()
    yield f"large: {seconds:.0f} CPU seconds", "120", seconds <= 120
    yield f"large: {memory:.2f} GB", "2", memory <= 2
    yield f"large: found {found}", "[[0, 1]]", found == [[0, 1]]


def peer(seed):
    """IDTxl is spared its search for the two networks: only its comparison is timed."""
    random = np.random.default_rng(seed)
    first, second = (trials(random, 20, 150, [(0, 1, c), (1, 2, 0.3)]) for c in (0.2, 0.4))
    for engine in ("numba", "jidt"):
        for _ in range(2):  # the first run loads the engine
            start = time.process_time()
            options = RUN | {"engine": engine}
            jidt_gds.compare_conditions(first + second, [0] * 20 + [1] * 20, **options)
            ours = time.process_time() - start
        if engine == "numba":
            [run] = run_peer("idtxl-comparison", [[first, second]], links=[(0, 1), (1, 2)])
        figure = f"peer: {ours:.2f} CPU seconds on {engine} against {run.cpu:.0f}"
        yield f"{figure}, {run.cpu / ours:.0f} times", "100", run.cpu >= 100 * ours


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=("errors", "power", "large", "peer"))
    parser.add_argument("--only", default="", help="the cases whose names start so")
    parser.add_argument("--runs", type=int, help="200 for errors and 100 for power")
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    args = parser.parse_args()

    def chosen(cases, runs):
        seeds = range(args.seed, args.seed + (args.runs or runs))
        return {name: each for name, each in cases.items() if name.startswith(args.only)}, seeds

    parts = {
        "errors": rates(*chosen(ERRORS, 200), "at most 8%", lambda share: share <= 0.08),
        "power": rates(*chosen(POWER, 100), "90%", lambda share: share >= 0.9),
        "large": large(args.seed),
        "peer": peer(args.seed),
    }
    missed = 0
    for part in args.parts:
        for figure, target, passed in parts[part]:
            print(f"{'ok  ' if passed else 'MISS'} {figure} (target: {target})", flush=True)
            missed += not passed
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
