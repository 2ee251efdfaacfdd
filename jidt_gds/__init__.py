"""Learn which of several coupled systems drives which, from their time series.

Time runs down the rows of every array, edges point from source to target, and information is
in nats. Names load on first use, so importing the package is quick and never starts Java.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.causation_entropy import optimal_causation_entropy as optimal_causation_entropy
    from .api.conditions import compare_conditions as compare_conditions
    from .api.divergence import kl_divergence as kl_divergence
    from .api.divergence import score_graph as score_graph
    from .api.divergence import stochastic_interaction as stochastic_interaction
    from .api.estimators import compare_estimators as compare_estimators
    from .api.learn import learn_structure as learn_structure
    from .api.measures import Significance as Significance
    from .api.measures import active_information_storage as active_information_storage
    from .api.measures import local_transfer_entropy as local_transfer_entropy
    from .api.measures import significance as significance
    from .api.measures import transfer_entropy as transfer_entropy
    from .api.measures import transfer_entropy_profile as transfer_entropy_profile
    from .api.over_time import learn_over_time as learn_over_time
    from .graphs import compare as compare
    from .plots import plot_local as plot_local
    from .plots import plot_matrix as plot_matrix
    from .plots import plot_network as plot_network
    from .plots import plot_null as plot_null
    from .plots import plot_over_time as plot_over_time
    from .plots import plot_profile as plot_profile
    from .plots import plot_response as plot_response
    from .plots import plot_spectrum as plot_spectrum
    from .read import read_series as read_series
    from .reproduction import reproduce as reproduce
    from .result import Result as Result
    from .result import load as load
    from .systems import paper_graphs as paper_graphs
    from .systems import random_graph as random_graph
    from .systems import simulate as simulate

__version__ = "0.2.0"

_MODULE_OF = {
    "kl_divergence": "api.divergence",
    "score_graph": "api.divergence",
    "stochastic_interaction": "api.divergence",
    "Significance": "api.measures",
    "active_information_storage": "api.measures",
    "local_transfer_entropy": "api.measures",
    "significance": "api.measures",
    "transfer_entropy": "api.measures",
    "transfer_entropy_profile": "api.measures",
    "learn_structure": "api.learn",
    "optimal_causation_entropy": "api.causation_entropy",
    "compare_conditions": "api.conditions",
    "compare_estimators": "api.estimators",
    "learn_over_time": "api.over_time",
    "read_series": "read",
    "compare": "graphs",
    "paper_graphs": "systems",
    "random_graph": "systems",
    "simulate": "systems",
    "Result": "result",
    "load": "result",
    "reproduce": "reproduction",
    "plot_local": "plots",
    "plot_matrix": "plots",
    "plot_network": "plots",
    "plot_null": "plots",
    "plot_over_time": "plots",
    "plot_profile": "plots",
    "plot_response": "plots",
    "plot_spectrum": "plots",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
