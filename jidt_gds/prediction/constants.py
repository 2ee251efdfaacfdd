"""The default method's tuned numbers. Results keep a copy."""

from dataclasses import dataclass


@dataclass
class Constants:
    """See docs/method.md for the place of each.

    Attributes:
        outlier_share: The share of a series' distinct values, at either end, that lies outside
            its usual range.
        far_outlier: In usual ranges, how far out a value must be to be no part of a state.
        scale_gain: The log-likelihood for each row that a logarithmic scale must add.
        clock_level: The significance level at which a function of time is taken out.
        drift_degree: The highest degree of a drift.
        penalty: What a regressor must add to twice the log-likelihood.
        rows_kept: The share of the rows that a longer past must leave.
        huber_bound: Residuals, and the factors of products, are clipped at this many standard
            deviations.
        dither: Noise added to each future, as a share of its typical step, so that no fit is
            perfect.
        rich_rows: From this many rows on there is room for fitted scales, splines and KSG.
        short_lags: The lags that are tried in every statistic. Of the longer ones, two are.
        longest_lag: The longest lag searched, unless a quarter of a trial is shorter.
        nonlinear_share: The most weight that products of the source get in a pair's evidence.
        minor_share: The weight of each other statistic, and KSG's share of alpha.
        margin: What alpha is divided by on rich data, for KSG, pairs of sources and model error.
        slow_exponent: A slow effect's null is widened by this power of the excess with which slow
            waves follow the residual.
        weak_rate: The false discovery rate among weak links, as a multiple of alpha.
        mixing_ratio: A lagged effect may come from mixing if the pair's z-score within a sample
            is this share of the effect's, and over `mixing_z`.
        copy_share: Or if a copy of the source gains this share of what the effect does.
        leak_share: What a noisy node lets through is under this share of the link that leaks.
        band_evidence: The penalised chi-square at which series share a band of frequencies.
        band_z: The z-score with which their residuals must follow it within a sample.
        band_share: It may account for a link if its z-score is over this share of the link's.
        onset_z: The link stays if it has this z-score beyond the band's waves.
    """

    outlier_share: float = 0.01
    far_outlier: float = 5
    scale_gain: float = 0.02
    clock_level: float = 0.01
    drift_degree: int = 24
    penalty: float = 3
    rows_kept: float = 0.75
    huber_bound: float = 4
    dither: float = 0.002
    rich_rows: int = 200
    short_lags: int = 5
    longest_lag: int = 1_000
    nonlinear_share: float = 0.25
    minor_share: float = 0.1
    margin: float = 1.5
    slow_exponent: float = 0.75
    weak_rate: float = 4
    mixing_ratio: float = 0.65
    mixing_z: float = 2
    copy_share: float = 0.7
    leak_share: float = 0.3
    band_evidence: float = 8
    band_z: float = 1.7
    band_share: float = 0.3
    onset_z: float = 3.5


CONSTANTS = Constants()
