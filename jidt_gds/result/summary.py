"""A result in plain words, for a terminal and for a notebook."""

import html
import textwrap
from collections.abc import Iterator
from typing import Any, TypeAlias

import pandas as pd

from ..effects import effects_of
from ..graphs.labels import format_pvalue, lag_unit, printable
from ..graphs.learned import LearnedGraph
from .method import Test, count, kind_of_test, lags_searched, on_log_scale, rows_used, taken_out
from .reasons import Reason

Table: TypeAlias = list[list[str]]
"""Rows of cells, the header first."""
Passage: TypeAlias = str | Table

MOST_EDGES = 20
MOST_LEFT_OUT = 5
MOST_CLOSEST = 3
MOST_CONDITIONS = 3
LINE_WIDTH = 100

_RIVALS = {
    Reason.TRENDS: "a trend",
    Reason.CYCLES: "a cycle",
    Reason.SHIFTS: "a shift in level",
    Reason.MIXING: "mixing within a sample",
    Reason.SHARED: "a signal that the series share",
    Reason.NOISE: "a noisily recorded node",
}
_DOUBTED = {reason: f"{rival} explains it" for reason, rival in _RIVALS.items()} | {
    Reason.FEW_GROUPS: "did not hold across the groups"
}
_MARKS = {Reason.REQUIRED: " (required)", Reason.WEAK: " (weak)"}
_LEFT_OUT = {
    Reason.CYCLE: "Left out only to avoid a cycle; acyclic=False (--cycles) allows feedback:",
    Reason.MAX_PARENTS: "Left out only because of max_parents (--max-parents); raise it to allow "
    "them:",
}


def as_text(result: LearnedGraph) -> str:
    """Return the summary as wrapped sentences and aligned tables."""
    return "\n".join(
        textwrap.fill(passage, LINE_WIDTH, break_on_hyphens=False)
        if isinstance(passage, str)
        else _text_table(passage)
        for passage in _passages(result)
    ).rstrip()


def as_html(result: LearnedGraph) -> str:
    """Return the summary as HTML, in which no name is read as markup or mathematics."""
    body = "".join(
        f"<p>{html.escape(passage)}</p>" if isinstance(passage, str) else _html_table(passage)
        for passage in _passages(result)
    )
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _passages(result: LearnedGraph) -> Iterator[Passage]:
    yield f"{count(len(result.edges), 'edge')} among {count(len(result.nodes), 'node')}."
    yield from _found(result) if len(result.edges) else _closest(result)
    yield from _possible(result)
    yield from _undirected(result)
    for reason, why in _DOUBTED.items():
        rows = _with_reason(result, reason)
        if len(rows := rows[~rows.get("possible", rows["kept"])]):
            pairs = _some([_arrow(row) for row in _by_strength(rows).to_dict("records")])
            yield f"Showed a link, but {why}: {pairs}."
    for reason, heading in _LEFT_OUT.items():
        if len(rows := _with_reason(result, reason)):
            yield heading
            yield from _strongest(result, rows, MOST_LEFT_OUT, "result.candidates")
    if untested := len(_with_reason(result, Reason.TOO_FEW_ROWS)):
        yield f"{count(untested, 'pair')} had too few rows to test; see result.candidates."
    if basis := _basis(result):
        yield basis
    yield _provenance(result)
    for note in result.settings.get("notes", []):
        yield f"Note: {printable(note)}"


def _found(result: LearnedGraph) -> Iterator[Passage]:
    kept = result.candidates[result.candidates["kept"]]
    yield from _strongest(result, kept, MOST_EDGES, "result.edges (--out)")
    own_past = "" if result.settings.get("method") == "oce" else " the target's own past and"
    key = [
        f"Transfer entropy (TE) is what the source's past tells of the target's future, beyond"
        f"{own_past} the nodes conditioned on."
    ]
    if not (unit := lag_unit(result.settings)).is_time:
        key.append(f"Lags are in {unit.name}.")
    if (kept["lag"] == 0).any():
        key.append("Lag 0 is a link within one sample.")
        if "mutual_information" in kept:
            key.append("It has no transfer entropy, and MI marks its mutual information.")
    if band := result.settings.get("band"):
        key.append(
            f"Values are for {band[0]:g} to {band[1]:g} {result.settings['frequency_unit']}; "
            "p-values are for all frequencies together."
        )
    if result.model is not None:
        key.append("The effect is the target's change per unit of the source, at that lag.")
    if "sign" in kept and (kept["sign"] == 0).any():
        key.append("A link without a sign is not monotone.")
    if (kept["reason"] == Reason.WEAK).any():
        key.append(
            "Since several edges only just passed, those marked weak were admitted by a false "
            "discovery rate, and are less certain."
        )
    yield " ".join(key)


def _closest(result: LearnedGraph) -> Iterator[Passage]:
    """Explain an empty graph by the candidates that came nearest to passing."""
    missed = _with_reason(result, Reason.NOT_SIGNIFICANT, Reason.NO_GAIN)
    if missed.empty or len(_with_reason(result, Reason.MAX_PARENTS)):
        return
    if "evidence" in missed:
        missed = missed.sort_values("evidence", ascending=False, kind="stable")
    else:
        missed = missed.assign(gap=missed["threshold"] - missed["transfer_entropy"])
        missed = missed.sort_values(["pvalue", "gap"])
    doubted = len(_with_reason(result, *_DOUBTED))
    yield f"No {'other ' * bool(doubted)}candidate passed its threshold. The closest were:"
    yield _table(result, missed.head(MOST_CLOSEST), missed=True)
    if not doubted and result.undirected.empty:
        yield "The series may be independent, or too short or too noisy to show their coupling."


def _possible(result: LearnedGraph) -> Iterator[Passage]:
    for reason, rival in _RIVALS.items():
        rows = _by_strength(result.possible[result.possible["reason"] == reason])
        if pairs := [_arrow(row) for row in rows.to_dict("records")]:
            yield f"Possible (result.possible), but {rival} fits about as well: {_some(pairs)}."


def _undirected(result: LearnedGraph) -> Iterator[Passage]:
    rows = result.undirected.sort_values("correlation", key=abs, ascending=False, kind="stable")
    pairs = [
        f"{printable(row.source)} -- {printable(row.target)} (r = {row.correlation:.2f})"
        for row in rows.itertuples()
    ]
    if pairs:
        yield f"Linked within one sample, with no direction (result.undirected): {_some(pairs)}."


def _by_strength(rows: pd.DataFrame) -> pd.DataFrame:
    values = rows["transfer_entropy"].fillna(rows.get("mutual_information", 0))
    return rows.loc[values.sort_values(ascending=False, kind="stable").index]


def _strongest(result: LearnedGraph, rows: pd.DataFrame, most: int, rest: str) -> Iterator[Passage]:
    yield _table(result, _by_strength(rows).head(most))
    if len(rows) > most:
        yield f"These are the {most} strongest of {len(rows):,}; {rest} has them all."


def _basis(result: LearnedGraph) -> str:
    """Where the p-values come from."""
    test, corrected = kind_of_test(result.settings), "P-values allow for all pairs and lags."
    if test is Test.SCORES:
        fitted = (result.candidates["kept"] & (result.candidates["estimator"] != "gaussian")).any()
        star = "; * is extrapolated from a tail fitted to surrogates" * bool(fitted)
        return f"{corrected} They are large-sample approximations{star}."
    return {
        Test.FITTED: f"{corrected} They are extrapolated from a tail fitted to surrogates.",
        Test.CHI_SQUARED: "P-values are large-sample approximations, for independent rows.",
        Test.COUNTED: "P-values are for one test each. Any under 1 / (1 + surrogates) is "
        "extrapolated.",
    }.get(test, "")


def _provenance(result: LearnedGraph) -> str:
    settings, sentences = result.settings, []
    if lags := lags_searched(result):
        sentences.append(f"Searched {lags}.")
    if skewed := on_log_scale(result):
        sentences.append(f"Read {skewed} on a logarithmic scale.")
    if removed := taken_out(settings):
        sentences.append(f"Allowed for {removed}.")
    shown = ("method", "preset", "estimator", "alpha", "search", "engine", "seed")
    options = ", ".join(f"{key}={settings[key]}" for key in shown if settings.get(key) is not None)
    rows = rows_used(result)
    used = f"Used {rows} rows from {settings['n_samples']:,} samples;" if rows else "Settings:"
    return " ".join([*sentences, f"{used} {options}."])


def _with_reason(result: LearnedGraph, *reasons: Reason) -> pd.DataFrame:
    return result.candidates[result.candidates["reason"].isin(reasons)]


def _table(result: LearnedGraph, rows: pd.DataFrame, missed: bool = False) -> Table:
    slopes = effects_of(result) if result.model and rows["kept"].all() else None
    cells = [_cells(result, row, missed, slopes) for row in rows.to_dict("records")]
    return [list(cells[0]), *(list(row.values()) for row in cells)]


def _cells(
    result: LearnedGraph, row: dict[Any, Any], missed: bool, slopes: pd.DataFrame | None
) -> dict[str, str]:
    settings, unit = result.settings, lag_unit(result.settings)
    cells = {
        "source -> target": _arrow(row) + _MARKS.get(row["reason"], ""),
        "lag": unit.spell(row["lag"]) if unit.is_time else unit.number(row["lag"]),
    }
    if "sign" in row and not missed:
        cells["sign"] = {1: "+", -1: "-"}.get(row["sign"], "none")
    if slopes is not None:
        cells["effect"] = _effect(slopes, row)
    at_once = not pd.isna(row.get("mutual_information"))
    value = row["mutual_information" if at_once else "transfer_entropy"]
    cells[f"TE ({result.unit})"] = _number(value, ".4f") + " MI" * at_once
    if missed:
        cells["threshold"] = _number(row["threshold"], ".4f")
        if "low" in row:  # without it, the evidence is the estimate itself
            cells["evidence"] = _number(row["evidence"], ".1f")
    elif "low" in row:
        cells["95% interval"] = (
            "-" if pd.isna(row["low"]) else "{low:.4f} to {high:.4f}".format(**row)
        )
    fitted = (
        row["kept"] and kind_of_test(settings) is Test.SCORES and row["estimator"] != "gaussian"
    )
    pvalue = format_pvalue(row["pvalue"], row["pvalue_is_bound"], settings.get("alpha"))
    cells["p-value"] = pvalue + "*" * fitted
    cells |= {
        name: _number(row[name], ".0%") for name in ("stability", "prevalence") if name in row
    }
    cells["conditioned on"] = _some(list(map(printable, row["conditioned_on"])), MOST_CONDITIONS)
    return cells


def _effect(slopes: pd.DataFrame, row: dict[Any, Any]) -> str:
    """At the edge's lag. An equation may have spread it over others, which `effects` then lists."""
    pair = (row["source"], row["target"], row["lag"])
    own = [each.effect for each in slopes.itertuples() if each[1:4] == pair]
    return _number(own[0], ".3g") if own else "-"


def _arrow(row: dict[Any, Any]) -> str:
    return f"{printable(row['source'])} -> {printable(row['target'])}"


def _some(items: list[str], most: int = MOST_LEFT_OUT) -> str:
    shown, hidden = ", ".join(items[:most]) or "-", len(items) - most
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def _number(value: float, style: str) -> str:
    return "-" if pd.isna(value) else format(value, style)


def _text_table(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
    return "\n" + "\n".join(lines) + "\n"


def _html_table(table: Table) -> str:
    def row(tag: str, cells: list[str]) -> str:
        parts = (f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(parts)}</tr>"

    body = "".join(row("td", cells) for cells in table[1:])
    return f"<table><thead>{row('th', table[0])}</thead><tbody>{body}</tbody></table>"
