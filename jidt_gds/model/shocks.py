"""Sensor noise in curved equations, which have no spectrum to fit.

The noise of a node stays in its own residual, and enters its children's through their slopes. So
a target that follows that node seems to follow those residuals too, and no more of the series.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from .constants import C
from .offers import Offer
from .pool import Pool
from .prepared import Prepared
from .selection import Choice
from .target import Target
from .terms import BOUNDED, SHOCK, Columns, Factor, Term, has_node


def follows_shocks(
    target: Target, data: Prepared, choices: Sequence[Choice], source: int, needed: float
) -> bool:
    """Whether residuals, which `data` holds, do better than the source's terms."""
    node, choice = target.node, choices[target.node]
    noisy = [each for each in (node, *choice.parents) if each != source]
    upstream = [each for each in noisy if each in choices[source].parents]
    downstream = [each for each in noisy if each != node and source in choices[each].parents]
    if not upstream and not downstream:
        return False
    pool = Pool(Columns(data, target.rows), target.fit(choice.terms).clipped, target.n_spent)
    pool.offer(Offer(term, C.own_cost) for term in choice.terms + choice.equations[source])
    lags = {node: 1} | {each: choice.lag(each) for each in choice.parents}
    state = [
        Factor(node, 2, BOUNDED),
        *(Factor(each, lags[each], BOUNDED) for each in {node, *upstream, *downstream}),
    ]
    slopes: list[Term] = [
        each for size in range(2) for each in combinations_with_replacement(state, size)
    ]
    for each in [source] * bool(upstream) + downstream:
        at = sorted({1, 2, *target.reading.lags.around(lags[each])})
        own = [(Factor(each, lag, SHOCK), *slope) for lag in at for slope in slopes]
        own += [
            (Factor(each, lag, SHOCK), Factor(each, lag + 1, BOUNDED), *slope)
            for lag in at
            for slope in slopes
        ]
        pool.offer(Offer(term, C.source_cost) for term in own)
    shocks = [term[0][::2] == (source, SHOCK) for term in pool.places]
    link = [
        has_node(term, source) and not shock
        for term, shock in zip(pool.places, shocks, strict=True)
    ]
    start = [*range(len(choice.terms))]
    with_link, without = (
        pool.criterion(pool.best(start, np.array(barred))) for barred in (shocks, link)
    )
    return without < with_link + (-C.tie if upstream else needed)
