"""A methods paragraph for one run, and the works that it cites."""

from collections.abc import Iterator

import pandas as pd

from ..graphs.labels import lag_unit, printable
from ..graphs.learned import LearnedGraph
from .method import (
    Settings,
    Test,
    count,
    each,
    is_modelled,
    is_papers,
    is_regressed,
    kind_of_test,
    lags_searched,
    listed,
    on_log_scale,
    span,
    taken_out,
)
from .reasons import Reason

_CLIFF, _KRASKOV, _LIZIER = "Cliff et al. 2018", "Kraskov et al. 2004", "Lizier 2014"
_SUN, _SKEW, _NETRD = "Sun et al. 2015", "Hyvärinen and Smith 2013", "netrd 0.3.0"
_GEWEKE, _BARNETT = "Geweke 1984", "Barnett and Seth 2015"
_WORKS = {
    _BARNETT: "Barnett, L. and Seth, A. K. (2015). Granger causality for state-space models. "
    "Physical Review E 91:040101.",
    _GEWEKE: "Geweke, J. F. (1984). Measures of conditional linear dependence and feedback between "
    "time series. Journal of the American Statistical Association 79:907-915.",
    _CLIFF: "Cliff, O. M., Prokopenko, M. and Fitch, R. (2018). Minimising the Kullback-Leibler "
    "divergence for model selection in distributed nonlinear systems. Entropy 20(2):51. "
    "doi:10.3390/e20020051",
    _SKEW: "Hyvärinen, A. and Smith, S. M. (2013). Pairwise likelihood ratios for estimation of "
    "non-Gaussian structural equation models. Journal of Machine Learning Research 14:111-152.",
    _KRASKOV: "Kraskov, A., Stögbauer, H. and Grassberger, P. (2004). Estimating mutual "
    "information. Physical Review E 69:066138. doi:10.1103/PhysRevE.69.066138",
    _LIZIER: "Lizier, J. T. (2014). JIDT: an information-theoretic toolkit for studying the "
    "dynamics of complex systems. Frontiers in Robotics and AI 1:11.",
    _NETRD: "netrd, version 0.3.0. https://github.com/netsiphd/netrd",
    _SUN: "Sun, J., Taylor, D. and Bollt, E. M. (2015). Causal network inference by optimal "
    "causation entropy. doi:10.1137/140956166",
}
_RIVALS = {
    "trends": ("trends", Reason.TRENDS),
    "cycles": ("cycles", Reason.CYCLES),
    "shifts": ("level shifts", Reason.SHIFTS),
    "mixing": ("instantaneous mixing", Reason.MIXING),
    "hidden": ("a hidden signal", Reason.SHARED),
    "noise": ("sensor noise", Reason.NOISE),
}
_SURROGATES = {
    "shift": "shifted the source in time",
    "permutation": "permuted the source's samples",
    "bootstrap": "resampled the source with replacement",
}


def as_text(result: LearnedGraph) -> str:
    """Return the paragraph as one line, ready to paste, then any notes, and the works to cite."""
    parts = _data, _embedding, _testing, _selection, _numbers, _outcome
    paragraph = " ".join(sentence for part in parts for sentence in part(result))
    works = [work for key, work in _WORKS.items() if key in paragraph]
    notes = [f"Note: {printable(note)}" for note in result.settings.get("notes", [])]
    blocks = [paragraph], notes, ["References", *works]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _data(result: LearnedGraph) -> Iterator[str]:
    settings = result.settings
    n_trials, unit = settings.get("n_trials", 1), lag_unit(settings)
    size = count(settings["n_samples"], "sample") + f" in {n_trials:,} trials" * (n_trials > 1)
    size += f", {unit.spell(1)} apart" * unit.is_time
    program = f"jidt-gds {settings.get('versions', {}).get('jidt-gds', '')}".strip()
    if settings.get("method") == "oce":
        method = f"optimal causation entropy ({_SUN})"
        method += f", following {_NETRD}" * bool(settings.get("preset"))
    elif is_papers(settings):
        method = f"the {settings['score'].upper()} score of {_CLIFF}"
    else:
        method = f"its default method, a search over conditional transfer entropies after {_CLIFF}"
    yield (
        f"We inferred a directed network among {len(result.nodes):,} time series ({size}) "
        f"with {program}, by {method}."
    )
    if "columns" in settings:
        joined = count(sum(len(own) > 1 for own in settings["columns"]), "node")
        how = ", read as their principal components" * is_regressed(settings)
        yield f"In {joined} there were several variables{how}."
    if "n_counted" in settings:
        yield f"Only {count(settings['n_counted'], 'sample')} counted as values to be predicted."
    if skewed := on_log_scale(result):
        yield f"We read {skewed} on a logarithmic (asinh) scale, chosen by likelihood."
    if removed := taken_out(settings):
        yield f"The analysis allowed for {removed}."


def _embedding(result: LearnedGraph) -> Iterator[str]:
    settings = result.settings
    if is_regressed(settings):
        memory = each(settings, "memory")
        longest = "up to " * (len(set(memory)) > 1) + count(max(memory), "sample")
        known = f"its parents and on {longest} of its own past"
        if settings.get("method") == "oce":
            known = "the parents chosen so far, which could include itself"
        how = "with terms chosen by penalised likelihood"
        how = how if is_modelled(settings) else "and sources were tested on the residual"
        yield f"Each target was regressed on {known}, {how}."
    elif each(settings, "dimension"):
        yield (
            f"Pasts were delay embeddings of dimension {span(each(settings, 'dimension'))} and "
            f"delay {span(each(settings, 'delay'))}, with a prediction horizon of "
            f"{count(settings.get('horizon', 1), 'sample')}."
        )
    if lags := lags_searched(result):
        yield f"We searched {lags}."


def _estimator(settings: Settings) -> str:
    name = settings["estimator"]
    if name in ("ksg", "ksg2", "auto"):
        details = [_KRASKOV, *["algorithm 2"] * (name == "ksg2")]
        details += [f"k = {span(k)}"] if (k := each(settings, "k")) else []
        details += [f"Theiler window {span(w)}"] if (w := each(settings, "theiler")) else []
        text = f"the KSG nearest-neighbour estimator ({'; '.join(details)})"
        both = name == "auto" and kind_of_test(settings) is not Test.SCORES
        text = f"a Gaussian estimator and {text}" if both else text
    elif settings.get("n_bins"):
        return f"counts in {settings['n_bins']} equal bins"
    elif name in ("gaussian", "discrete"):
        text = "a Gaussian estimator" if name == "gaussian" else "counts of symbols"
    else:
        return f"an estimator of our own ({printable(name)})"
    ran = settings.get("n_estimates", kind_of_test(settings) is not Test.SCORES)
    return text + f" in JIDT ({_LIZIER})" * bool(ran and settings["engine"] == "jidt")


def _testing(result: LearnedGraph) -> Iterator[str]:
    settings, test = result.settings, kind_of_test(result.settings)
    alpha = settings.get("alpha", 0)
    how = _SURROGATES.get(settings.get("surrogates", ""), "resampled the source")
    if settings.get("surrogates") == "shift" and settings.get("n_trials", 1) > 1:
        how += " or swapped its trials"
    most = f"at most {settings['n_surrogates']:,}" if settings.get("n_surrogates") else ""
    surrogates = f"{most} surrogates that {how}".strip()
    fitted = f"a tail fitted to {surrogates}; such p-values are extrapolated"
    if test is Test.SCORES:
        yield from _regression(settings, fitted)
    else:
        yield f"Information was estimated with {_estimator(settings)}."
    if test is Test.FITTED:
        yield f"Each estimate was tested against {fitted}."
    if test is Test.FIXED:
        yield f"A source counted if it added over {settings['atol']:g} {result.unit}, with no test."
    elif settings.get("score") == "te":
        yield "The score had no penalty, so edges were kept whether or not they were significant."
    elif test is Test.COUNTED:
        yield (
            f"Each parent set was penalised by the {1 - alpha:g} quantile of {surrogates}, "
            "with no correction for multiple tests."
        )
    elif test is Test.CHI_SQUARED:
        shared = "for each set" if settings.get("preset") else "divided over all sets"
        yield f"Parent sets were penalised by a chi-squared quantile, at level {alpha:g} {shared}."
    else:
        yield (
            "P-values were corrected for all pairs, lags and statistics tried, at a family-wise "
            f"level of {alpha:g}."
        )
    if n_weak := int((result.candidates["reason"] == Reason.WEAK).sum()):
        rate = alpha * settings["constants"]["weak_rate"]
        yield (
            f"We admitted {count(n_weak, 'weak link')} that did not reach that level, at a false "
            f"discovery rate of {rate:g} or less among such links."
        )


def _regression(settings: Settings, fitted: str) -> Iterator[str]:
    kinds = "linear and nonlinear" if settings["estimator"] == "auto" else "linear"
    tests = "penalised likelihood-ratio tests" if is_modelled(settings) else "score tests"
    yield (
        f"We used {tests} of {kinds} effects, with a sandwich variance and p-values from the "
        "large-sample chi-squared distribution."
    )
    if settings["estimator"] == "auto" and settings.get("n_estimates", True):
        yield (
            "Where those found nothing and a table of counts suggested dependence, short lags were "
            f"also tried with {_estimator(settings)}, against {fitted}."
        )


def _selection(result: LearnedGraph) -> Iterator[str]:
    settings = result.settings
    is_oce = settings.get("method") == "oce"
    if is_oce or (not is_papers(settings) and settings.get("score") != "te"):
        yield "Parents were added stepwise, and dropped if they failed given the others."
        if not is_oce and "constants" in settings and is_regressed(settings):
            yield from _checks(result)
    if "n_groups" in settings:
        yield (
            f"An edge also had to hold across the {settings['n_groups']:,} groups of trials, by a "
            "t-test of their couplings; its prevalence is the share of groups that showed it alone."
        )
    search = {"exact": "an exact search", "greedy": "hill climbing"}.get(settings.get("search", ""))
    if settings.get("acyclic") is True:
        found = f", and found by {search}" if search else ""
        yield f"The graph was constrained to be acyclic{found}."
    else:
        found = f", and the graph was found by {search}" if search and is_papers(settings) else ""
        yield f"Feedback was allowed{found}."
    limits = [
        f"{verb} {count(len(settings[name]), 'edge')}"
        for name, verb in (("required", "required"), ("forbidden", "forbade"))
        if settings.get(name)
    ]
    most = settings.get("max_parents")
    if most is not None and most < len(result.nodes) - (not is_oce):
        limits.append(f"allowed each node at most {count(most, 'parent')}")
    if limits:
        yield f"We {listed(limits)}."


def _checks(result: LearnedGraph) -> Iterator[str]:
    """What was tried against the links, and what that set aside."""
    settings, reasons = result.settings, result.candidates["reason"]
    tried = settings.get("allow_for", ["mixing", "hidden", "noise"])
    if tried:
        names = listed([_RIVALS[each][0] for each in tried])
        yield f"Links had to outdo rival explanations: {names}."
    counts = {name: int((reasons == reason).sum()) for name, reason in _RIVALS.values()}
    if aside := [f"{number:,} for {name}" for name, number in counts.items() if number]:
        ties = f", of which {n:,} fitted about as well" if (n := len(result.possible)) else ""
        yield f"We set aside {count(sum(counts.values()), 'link')} ({listed(aside)}){ties}."
    if (
        (result.edges["lag"] == 0)
        & (reasons[result.candidates["kept"]] != Reason.REQUIRED).to_numpy()
    ).any():
        yield (
            "Dependence within one sample was given a direction where its course in time or its "
            f"skewness (after {_SKEW}) showed one."
        )


def _numbers(result: LearnedGraph) -> Iterator[str]:
    settings = result.settings
    if band := settings.get("band"):
        yield (
            f"An edge's strength is half of its spectral measure ({_GEWEKE}; {_BARNETT}), given "
            f"all other series, averaged from {band[0]:g} to {band[1]:g} "
            f"{settings['frequency_unit']}, with a 95% interval."
        )
    elif "low" in result.candidates:
        given = (
            "its other parents"
            if settings.get("method") == "oce"
            else ("its own past and its other parents")
        )
        how = "a log-likelihood ratio" if is_regressed(settings) else "a bias-corrected count"
        if is_modelled(settings) or "n_estimates" in settings:
            names = set(result.edges["estimator"]) - {"gaussian"}
            how += ", or where that estimator found the edge by KSG," * bool(names)
            how = how if kind_of_test(settings) is Test.SCORES else "above,"
        yield (
            f"An edge's strength is the transfer entropy to its target, given {given}, in "
            f"{result.unit}, estimated as {how} with a 95% interval."
        )
    if result.edges.get("mutual_information", pd.Series()).notna().any():
        yield "An edge of lag 0 has no transfer entropy, and its strength is a mutual information."
    if runs := settings.get("stability"):
        yield (
            f"Stability is the share of {count(runs, 'further run')}, each without a stretch of "
            "30% of the samples, that gave the edge."
        )


def _outcome(result: LearnedGraph) -> Iterator[str]:
    found = [count(len(result.edges), "edge")]
    found += [count(n, "possible link")] if (n := len(result.possible)) else []
    found += [f"{count(n, 'link')} without direction"] if (n := len(result.undirected)) else []
    seed = f" (random seed {result.settings['seed']})" if "seed" in result.settings else ""
    yield f"This gave {listed(found)}{seed}."
