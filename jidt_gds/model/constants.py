"""The default method's tuned numbers. Results keep a copy, and docs/method.md places each."""

from dataclasses import dataclass


@dataclass
class Constants:
    """Costs are in deviance, which is twice a log-likelihood."""

    own_cost: float = 3
    """Of a plain term, and of each parameter of a rival."""
    source_cost: float = 6
    """Of any other term of a source, and of a shift."""
    time_cost: float = 5
    """Of a cycle's term, and of a trend of low degree."""
    curve_cost: float = 12
    """Of the first curve in the target's own past."""
    pole_cost: float = 8
    """Of each term of A in the model of a delay."""
    mixing_cost: float = 5
    """What a link must save over mixing."""
    tie: float = 6
    """Two explanations that are this close fit about as well."""
    level_share: float = 0.6
    """The prior weight of a link that is linear in the source's level."""
    minor_share: float = 0.1
    """That of each other form of link, and KSG's share of alpha."""
    level: float = 0.01
    """Of the tests that choose among forms of the model, and not among graphs."""
    weak_rate: float = 4
    """The false discovery rate among weak links, as a multiple of alpha."""
    short_lags: int = 5
    """The lags at which every form is tried."""
    longest_lag: int = 1_000
    order: int = 24
    """The most single lags of a series' own past, and the highest degree of a trend."""
    rows_per_term: int = 8
    """The samples of a trial for each of those lags."""
    few: int = 8
    """How many sources, parents, courses in time or nodes are taken up at once."""
    many: int = 6
    """A signal that is spread over more series than this is estimated from them directly."""
    fewest_rows: int = 20
    """A pair that shares fewer rows is not tested."""
    rich_rows: int = 200
    """From this many rows on there is room for smooth curves and for KSG."""
    most_rows: int = 2**16
    """Among over twice as many, curves and courses in time are searched for on so many rows."""
    most_terms: int = 64
    """In one equation, beyond which only a new source or course in time may enter."""
    huber_bound: float = 4
    """In standard deviations: where residuals lose weight, and factors of products are clipped."""
    outlier_share: float = 0.01
    """The share of a series' distinct values, at either end, outside its usual range."""
    scale_gain: float = 0.02
    """The log-likelihood for each row that another scale or density must add."""
    dither: float = 0.002
    """Noise on each future, as a share of its mean step, so that no fit is perfect."""


C = Constants()
