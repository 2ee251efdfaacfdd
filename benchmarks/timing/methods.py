"""The default method and causation entropy, against other packages and against themselves."""

from functools import partial
from itertools import pairwise

from peers import run_peer

import jidt_gds

from .lines import Line, duration, faster, rounded, timed

_CHAIN = [(0, 1), (1, 2)]
_FEWEST_PERMUTATIONS = 21
"""IDTxl refuses fewer at its level of 5%."""

_learn = partial(jidt_gds.learn_structure, progress=False)


def idtxl(size, permutations=_FEWEST_PERMUTATIONS):
    data, ours = jidt_gds.simulate(_CHAIN, size(2_000)), {}
    for engine, title, target in ("numba", "Numba", 1_000), ("jidt", "JIDT engine", 10):
        _learn(data[:200], engine=engine)  # loads the kernels, or starts Java
        ours[title, target] = timed(_learn, data, engine=engine)
    _, peer = run_peer("idtxl-ksg", [data[:150], data], permutations=permutations)  # warms Java up
    for (title, target), timing in ours.items():
        work = f"{title}, default method, three nodes, N = {len(data):,}"
        yield faster(work, timing, "IDTxl, scaled" if permutations else "IDTxl", peer.wall, target)


def growth(size):
    short, middle, long = (jidt_gds.simulate(_CHAIN, size(n)) for n in (2_500, 25_000, 250_000))
    run = partial(timed, _learn, engine="numba")
    for data in short, middle:  # loads the kernels
        _learn(data, engine="numba")
    timings = [(len(data), run(data)) for data in (short, middle, long)]
    for (fewer, before), (n, after) in pairwise(timings):
        ratio, against = (
            after.seconds / before.seconds,
            f"N = {fewer:,}: {duration(before.seconds)}",
        )
        work = f"Numba, default method, three nodes, N = {n:,}"
        yield Line(work, after, against, f"{rounded(ratio)}× the time", "≤ 30×", ratio <= 30)
    work = f"Numba, two threads, default method, three nodes, N = {len(middle):,}"
    one, two = (run(middle, n_jobs=n_jobs) for n_jobs in (1, 2))
    yield faster(work, two._replace(peak_mb=None), "one thread", one.seconds, 1.8)


def netrd(size):
    data = jidt_gds.simulate(jidt_gds.random_graph(20, 2), size(5_000), system="linear")
    run = partial(jidt_gds.optimal_causation_entropy, preset="netrd", progress=False)
    run(data[:200])
    ours, [peer] = timed(run, data), run_peer("netrd", [data])
    yield faster(f'`preset="netrd"`, 20 nodes, N = {len(data):,}', ours, "netrd", peer.wall, 50)
