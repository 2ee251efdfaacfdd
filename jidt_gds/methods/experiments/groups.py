"""Does a link hold across groups, such as subjects? Each group is one unit of evidence."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import special

from ...graphs import Pair, Parents
from ...prediction.report import with_parent
from ...prediction.scores import Link, lag_weight
from ...prediction.tester import EdgeTester
from ...testing.tails import log_chi_squared
from .coupling import couplings
from .samples import Sample


def across_groups(
    tester: EdgeTester, links: Mapping[Pair, Link], parents: list[Parents]
) -> tuple[dict[Pair, Link], dict[Pair, float]]:
    """The links of `parents`, with no more evidence than a t-test over groups gives them.

    Also, for every pair, the share of groups in which it is significant on their rows alone.
    """
    groups = tester.predictor.recording.groups
    if groups is None:
        return {}, {}
    found = couplings(tester.predictor, tester, links, parents, groups)
    signs = found.signs(np.arange(len(found.z)))
    sample = Sample.of(signs * found.fisher)
    pvalues = np.nan_to_num(2 * special.stdtr(sample.n - 1, -sample.t), nan=1)
    shown = np.abs(found.z) > -special.ndtri(tester.alpha / 2)
    prevalence = shown.sum(axis=0) / np.where(sample.n, sample.n, np.nan)
    # A group's own mean response may be too faint for the clock, and still add up over groups.
    freedom = np.where(np.isnan(found.z), 0, found.freedom)
    pooled = np.nansum(found.z * np.sqrt(freedom), axis=0) ** 2 / np.maximum(freedom.sum(axis=0), 1)
    level, held = tester.alpha / max(1, sum(map(len, parents))), {}
    for i, ((source, target), link) in enumerate(links.items()):
        if source in parents[target]:
            weight = lag_weight(link.source.lag, *tester.predictor.reading[:2])
            together = np.log(weight) - log_chi_squared(pooled[i], _n_terms(tester, target, link))
            across = tester.needed + np.log(level / np.clip(pvalues[i], 1e-300, 1))
            held[source, target] = replace(
                link, evidence=float(np.min([link.evidence, together, across]))
            )
    return held, dict(zip(links, prevalence.tolist(), strict=True))


def _n_terms(tester: EdgeTester, target: int, link: Link) -> int:
    """The regressors in a parent's one column, which were fitted to the same rows."""
    if np.isnan(link.evidence):
        return 1
    fewer, more = (
        tester.predictor.residuals(target, given).n_regressors
        for given in (link.given, with_parent(link.given, link.source))
    )
    return max(1, more - fewer)
