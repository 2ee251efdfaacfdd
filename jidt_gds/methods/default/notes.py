"""What a user should know of a run: a limit that it met, or data that mislead it."""

from collections.abc import Iterator

import numpy as np

from ...graphs.labels import printable
from ...model.constants import C
from ...model.offers import Lags
from ...model.prepared import Prepared
from ...model.target import rows_of
from .links import Tester
from .network import Network
from .profiles import Profiles

_STOPBAND, _NARROW = 1e-4, 5
"""A band is narrow if all but this share of the peak's power lies within this ratio."""


def of_rows(tester: Tester) -> Iterator[str]:
    data, reading = tester.equations.data, tester.equations.reading
    if any(n < len(rows_of(data, node, reading)) for node, n in enumerate(tester.n_rows)):
        yield "Some series were predicted on evenly spread stretches, which n_rows counts."


def of_lags(tester: Tester, network: Network, node: int, profiles: Profiles) -> Iterator[str]:
    """Links that peak at the longest lag tried, or that would pass beyond a user's `max_lag`."""
    reading, data = tester.equations.reading, tester.equations.data
    if reading.self_links or not tester.choices[node].equations:
        return
    last = tester.store.embedding.tried(node)[-1].lag if tester.by_surrogates else reading.lags.last
    wide, names = Lags.within(data.recording.position, reading.lags.first), data.recording.names
    sources, beyond = np.array(sorted(tester.space.optional[node]), int), {}
    if wide.last > last and len(sources):
        offered = [e for e in profiles.whole.long_lags(sources, wide, None) if e.term[0].lag > last]
        beyond = {w.term[0].node: w for w in sorted(profiles.whole.worths(offered))}
    for source in sources.tolist():
        pair = f"{printable(names[source])} -> {printable(names[node])}"
        if source in beyond and beyond[source].evidence > tester.needed:
            lag = beyond[source].term[0].lag
            yield f"{pair} shows at lag {lag}, beyond the longest tried, {last}; raise max_lag."
        elif source in network.parents[node] and network.links[source, node].delay.lag == last > 1:
            yield f"{pair} peaks at the longest lag tried, {last}; a larger max_lag may suit it."


def of_filters(data: Prepared) -> Iterator[str]:
    """A series' whitening filter gives its spectrum."""
    narrow = 0
    for units in data.units:
        inverse = np.abs(np.fft.rfft(units.taps, C.longest_lag)) ** 2
        passed = np.flatnonzero(inverse * _STOPBAND < inverse.min())
        narrow += passed[-1] < _NARROW * passed[0] and passed[-1] < len(inverse) - 1
    if 2 * narrow >= len(data.units):
        yield (
            "The series seem filtered to a narrow band, which hides links and blurs their lags. "
            "Pass them unfiltered, with band=(low, high)."
        )
