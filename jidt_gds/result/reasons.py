"""Why a candidate edge was kept or dropped."""

from enum import StrEnum


class Reason(StrEnum):
    """The values of the `reason` column of `Result.candidates`. The first four keep an edge."""

    SIGNIFICANT = "significant"
    WEAK = "among weak links"
    REQUIRED = "required"
    RAISES_SCORE = "raises the score"
    FORBIDDEN = "forbidden"
    NOT_SIGNIFICANT = "not significant"
    EXPLAINED = "explained by other parents"
    TRENDS = "explained by trends"
    CYCLES = "explained by cycles"
    SHIFTS = "explained by shifts"
    MIXING = "explained by mixing"
    SHARED = "explained by a shared signal"
    NOISE = "explained by noise"
    FEW_GROUPS = "in too few groups"
    CYCLE = "would close a cycle"
    MAX_PARENTS = "over max_parents"
    NO_GAIN = "does not raise the score"
    TOO_FEW_ROWS = "too few rows"
