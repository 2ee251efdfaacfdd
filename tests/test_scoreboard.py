"""The scoreboard's arithmetic. Its peers live in another environment, and are not run here."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def scoreboard(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).resolve().parents[1] / "benchmarks")
    return import_module("scoreboard")


def test_auroc_leaves_out_self_links_halves_ties_and_ranks_gaps_last(scoreboard):
    strength = np.array([[9, 5, 1], [np.nan, 9, 2], [2, 3, 9]])
    wins = 4 + 2.5  # of 5 and of 2, over the absent 1, NaN, 2 and 3
    assert scoreboard.auroc(strength, np.array([[0, 1], [1, 2]])) == wins / 8


def test_unknown_pairs_are_not_scored(scoreboard, tmp_path):
    x = np.random.default_rng(0).normal(size=(1, 500, 3))
    x[0, 1:, 1:] += x[0, :-1, :1]
    np.savez(tmp_path / "all.npz", values=x, edges=[[0, 1]])
    np.savez(tmp_path / "some.npz", values=x, edges=[[0, 1]], unknown=[[0, 2]])
    every, some = (scoreboard.measure("jidt-gds", tmp_path / f, 0) for f in ("all.npz", "some.npz"))
    assert (every["f1"], some["f1"], some["auroc"]) == pytest.approx((2 / 3, 1, 1))


def test_no_mean_is_given_over_missing_files(scoreboard):
    files = ["pairs-1", "pairs-2", "finance-1"]
    rows = [
        ("jidt-gds", "pairs-1", 1.0, 1.0, 1, "done", 0.4),
        ("jidt-gds", "pairs-2", 0.0, 0.5, 1, "done", 0.0),
        ("jidt-gds", "finance-1", 0.1, 0.25, 1, "done", 0.1),
        ("pcmci", "pairs-1", 1.0, 1.0, 1, "done", np.nan),
        ("pcmci", "finance-1", np.nan, np.nan, 120, "skipped", np.nan),
    ]
    columns = ["method", "file", "f1", "auroc", "cpu_seconds", "outcome", "f1_lagged"]
    assert scoreboard.markdown(pd.DataFrame(rows, columns=columns), files).splitlines()[2:] == [
        "| `pairs` | 0.50 / 0.75 | not run | 0.20 |",
        "| `finance` | 0.10 / 0.25 | skipped: over 120 CPU s | 0.10 |",
        "| Mean | 0.30 / 0.50 |  | 0.15 |",
    ]
