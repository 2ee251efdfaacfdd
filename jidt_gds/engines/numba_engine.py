"""The fast engine: KSG in compiled vector code. Other estimators are quick enough in NumPy."""

from ..arrays import Floats, Ints
from ..embedding.rows import Rows
from . import Estimator, Mapper, get_engine
from .ksg.schedule import ksg


def estimate(rows: Rows, orderings: Ints, estimator: Estimator, run: Mapper = map) -> Floats:
    """I(source[ordering]; future | given) in nats, for each row of `orderings`."""
    if estimator.name != "ksg":
        return get_engine("numpy").estimate(rows, orderings, estimator, run)
    return ksg(rows, orderings, estimator, run)[0]


def local(rows: Rows, ordering: Ints, estimator: Estimator, run: Mapper = map) -> Floats:
    """Each row's own contribution, whose mean is the estimate."""
    if estimator.name != "ksg":
        return get_engine("numpy").local(rows, ordering, estimator, run)
    return ksg(rows, ordering[None], estimator, run)[1]
