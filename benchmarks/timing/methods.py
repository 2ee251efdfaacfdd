"""The default method and causation entropy, against IDTxl and netrd."""

from functools import partial

from peers import run_peer

import jidt_gds

from .lines import faster, timed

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


def netrd(size):
    data = jidt_gds.simulate(jidt_gds.random_graph(20, 2), size(5_000), system="linear")
    run = partial(jidt_gds.optimal_causation_entropy, preset="netrd", progress=False)
    run(data[:200])
    ours, [peer] = timed(run, data), run_peer("netrd", [data])
    yield faster(f'`preset="netrd"`, 20 nodes, N = {len(data):,}', ours, "netrd", peer.wall, 50)
