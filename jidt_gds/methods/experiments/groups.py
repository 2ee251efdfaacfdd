"""Does a link hold across groups, such as subjects? Each group is one unit of evidence."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from ...model.rivals import Objection
from ...model.terms import has_node
from .coupling import couplings
from .samples import Sample

if TYPE_CHECKING:
    from ..default.links import Tester
    from ..default.network import Network

GROUPS = "groups"


def across_groups(tester: "Tester", network: "Network") -> None:
    """Leave each edge no more evidence than a t-test over the groups gives it.

    Also find, for every pair, the share of groups in which it is significant on their rows alone.
    """
    links, groups = network.links, tester.equations.data.recording.groups
    if groups is None:
        return
    lags = {pair: link.delay.lag for pair, link in links.items()}
    found = couplings(tester.equations.targets, tester.choices, lags, groups)
    signs = found.signs(np.arange(len(found.z)))
    sample = Sample.of(signs * found.fisher)
    pvalues = np.nan_to_num(2 * special.stdtr(sample.n - 1, -sample.t), nan=1)
    shown = np.abs(found.z) > -special.ndtri(tester.alpha / 2)
    prevalence = shown.sum(axis=0) / np.where(sample.n, sample.n, np.nan)
    network.prevalence = dict(zip(links, prevalence.tolist(), strict=True))
    # A group's own mean response may be too faint to be taken out, and still add up over groups.
    freedom = np.where(np.isnan(found.z), 0, found.freedom)
    pooled = np.nansum(found.z * np.sqrt(freedom), axis=0) ** 2 / np.maximum(freedom.sum(axis=0), 1)
    edges = set(network.edges)
    for i, (source, target) in enumerate(links):
        if (source, target) in edges:
            link = links[source, target]
            n_terms = max(1, sum(has_node(each, source) for each in tester.choices[target].terms))
            price = tester.equations.reading.lags.prior(link.delay.lag)
            together = tester.evidence(tester.n_tests * special.chdtrc(n_terms, pooled[i])) - price
            evidence = min(link.evidence, together, tester.evidence(len(edges) * pvalues[i]))
            links[source, target] = replace(link, evidence=evidence, tests_worth=False)
            if evidence <= link.needed and source not in tester.space.required[target]:
                network.reject((source, target), Objection(GROUPS))
