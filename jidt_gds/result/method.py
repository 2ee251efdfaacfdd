"""What a result's settings say of how it was made, for its summary and its methods paragraph."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Any

from ..graphs.labels import lag_unit, printable
from ..graphs.learned import LearnedGraph

Settings = Mapping[str, Any]

_KINDS = "drift", "cycle", "level shift", "jolt"
_MOST_ALIKE = 2


class Test(Enum):
    """What decided whether a source counts."""

    NONE = auto()
    FIXED = auto()
    """A threshold that the user gave."""
    CHI_SQUARED = auto()
    """The paper's TEA."""
    COUNTED = auto()
    """The paper's TEE: surrogates, without a correction."""
    FITTED = auto()
    """A tail fitted to surrogates, corrected for all pairs."""
    SCORES = auto()
    """Tests on a regression, corrected for all pairs; and for some pairs, `FITTED`."""


def is_regressed(settings: Settings) -> bool:
    """Whether targets were first regressed on their pasts, as the default method does."""
    return ("smoothing" in settings or "constants" in settings) and not _of_symbols(settings)


def is_modelled(settings: Settings) -> bool:
    """Whether equations were chosen, as they were not by the default method of earlier releases."""
    return "evidence_needed" in settings and not _of_symbols(settings)


def _of_symbols(settings: Settings) -> bool:
    return settings.get("estimator") == "discrete"


def is_papers(settings: Settings) -> bool:
    """Whether the score is the paper's, on a plain delay embedding."""
    if settings.get("method") == "oce" or "smoothing" in settings or "constants" in settings:
        return False
    return bool(settings.get("preset")) or settings.get("score", "tee") != "tee"


def kind_of_test(settings: Settings) -> Test:
    if settings.get("atol") is not None:
        return Test.FIXED
    if is_papers(settings):
        return {"te": Test.NONE, "tea": Test.CHI_SQUARED}.get(settings["score"], Test.COUNTED)
    by_scores = "constants" in settings and settings["estimator"] in ("auto", "gaussian")
    return Test.SCORES if by_scores else Test.FITTED


def lags_searched(result: LearnedGraph) -> str:
    """Such as "lags of 1 to 20 h", or "" if the result does not say."""
    settings, longest = result.settings, each(result.settings, "max_lag")
    if "constants" in settings and kind_of_test(settings) is not Test.SCORES:
        longest = [profile[0].max() for profile in result.profiles.values()]  # the engine's lags
    if not longest or is_papers(settings):
        return ""
    unit, first, last = lag_unit(settings), settings.get("horizon", 1), max(longest)
    if first == last:
        return f"a lag of {unit.spell(last)}"
    return f"lags of {unit.number(first)} to {unit.spell(last)}"


def taken_out(settings: Settings) -> str:
    """The functions of time that were removed, in words; "" if there were none."""
    names = [printable(name) for name in settings.get("taken_out", [])]
    for kind in _KINDS:
        if len(alike := [name for name in names if name.startswith(f"a {kind}")]) > _MOST_ALIKE:
            names = [name for name in names if name not in alike] + [count(len(alike), kind)]
    if settings.get("period") and not _of_symbols(settings):
        names.insert(0, f"the mean cycle of {settings['period']:g} samples")
    return listed(names)


def on_log_scale(result: LearnedGraph) -> str:
    """The nodes that were read on a logarithmic scale, in words; "" if there were none."""
    flags = result.settings.get("logarithmic")
    if not isinstance(flags, list):
        return "every series" if flags else ""
    names = [printable(str(node)) for node, flag in zip(result.graph, flags, strict=True) if flag]
    return listed(names) if len(names) <= _MOST_ALIKE else f"{len(names)} series"


def rows_used(result: LearnedGraph) -> str:
    used = result.candidates.loc[result.candidates["n_rows"] > 0, "n_rows"]
    return span(used) if len(used) else ""


def each(settings: Settings, name: str) -> list[Any]:
    """A setting that is a list where the nodes differ."""
    value = settings.get(name)
    return [one for one in (value if isinstance(value, list) else [value]) if one is not None]


def span(numbers: Iterable[float]) -> str:
    ordered = sorted(numbers)
    return " to ".join(f"{int(number):,}" for number in sorted({*ordered[:1], *ordered[-1:]}))


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
