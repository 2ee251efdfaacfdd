"""Learn which of several coupled systems drives which, from their time series.

Time runs down the rows of every array, edges point from source to target, and information is
in nats. Names load on first use, so importing the package is quick and never starts Java.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .learn import learn_structure as learn_structure
    from .systems import compare as compare
    from .systems import paper_graphs as paper_graphs
    from .systems import random_graph as random_graph
    from .systems import simulate as simulate
    from .result import Result as Result
    from .result import load as load

__version__ = "0.1.0"

_MODULE_OF = {
    "learn_structure": "learn",
    "compare": "systems",
    "paper_graphs": "systems",
    "random_graph": "systems",
    "simulate": "systems",
    "Result": "result",
    "load": "result",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
