"""The paper's scores: TE (equation 27), TEA (28) and TEE (29)."""

from .chains import MAX_ORDERED_PARENTS
from .te import TEScore
from .tea import TEAScore
from .tee import TEEScore, empirical_pvalue, fitted_threshold, surrogates_needed

__all__ = [
    "MAX_ORDERED_PARENTS",
    "TEAScore",
    "TEEScore",
    "TEScore",
    "empirical_pvalue",
    "fitted_threshold",
    "surrogates_needed",
]
