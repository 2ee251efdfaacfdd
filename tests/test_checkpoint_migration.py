"""Checkpoints that earlier releases wrote, in formats 1 and 2."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from recorded import GROUPS
from runs import watch_jobs

from jidt_gds.series import preparation
from jidt_gds.terms import fingerprint

FIXTURE = Path(__file__).parent / "fixtures" / "checkpoint-v1"
WRITTEN_WITH = {"numpy": "2.4.6", "scipy": "1.17.1"}
run = GROUPS["paper"]["tee"]


@pytest.fixture
def old(tmp_path, monkeypatch):
    """The file, on what passes for the machine that wrote it.

    Its name hashes library versions, and the prepared data down to their last bits.
    """
    standardised, prepared = preparation.standardised, np.load(FIXTURE / "prepared.npy")

    def to_the_last_bit(recording, seed):
        here = standardised(recording, seed)
        same = np.allclose(here.values, prepared, rtol=0, atol=1e-13)
        return here.with_values(prepared) if same else here

    monkeypatch.setattr(preparation, "standardised", to_the_last_bit)
    monkeypatch.setattr(fingerprint, "version", WRITTEN_WITH.get)
    return Path(shutil.copy(*FIXTURE.glob("*.sqlite"), tmp_path))


def execute(file, statement):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement).rowcount


@pytest.mark.parametrize("kept", ["rowid > 0", "rowid <= 20"])
def test_it_resumes_and_stays_as_it_is(old, kept, monkeypatch, capsys):
    expected = run(engine="numba")
    n_lost = execute(old, f"DELETE FROM jobs WHERE NOT {kept}")
    before, jobs = old.read_bytes(), watch_jobs(monkeypatch)
    result = run(engine="numba", checkpoint=old.parent)
    assert len(jobs) == n_lost
    assert result.parents == expected.parents
    assert result.score == pytest.approx(expected.score)
    assert old.read_bytes() == before
    assert not capsys.readouterr().err


def test_once_resumed_it_outlives_an_upgrade_of_numpy(old, monkeypatch):
    run(engine="numba", checkpoint=old.parent)
    monkeypatch.setattr(fingerprint, "version", lambda name: "99")
    jobs = watch_jobs(monkeypatch)
    run(engine="numba", checkpoint=old.parent)
    assert not jobs


@pytest.mark.parametrize("change", [{"seed": 1}, {"k": 5}, {"surrogates": "bootstrap"}], ids=str)
def test_another_run_leaves_it_untouched(old, change, capsys):
    before = old.read_bytes()
    result = run(engine="numba", checkpoint=old.parent, **change)
    assert result.candidates.equals(run(engine="numba", **change).candidates)
    assert old.read_bytes() == before
    assert "starts afresh" in capsys.readouterr().err


def test_damage_is_refused_by_name(old):
    execute(old, "UPDATE jobs SET content = zeroblob(length(content)) WHERE rowid = 5")
    with pytest.raises(ValueError, match=f"{old.name} is damaged"):
        run(engine="numba", checkpoint=old.parent)


def second_format(method, folder):
    return Path(shutil.copy(*FIXTURE.with_name("checkpoint-v2").glob(f"{method}/*"), folder))


def test_the_papers_method_resumes_from_format_2(tmp_path, monkeypatch, capsys):
    second_format("paper", tmp_path)
    expected, jobs = run(engine="numba"), watch_jobs(monkeypatch)
    result = run(engine="numba", checkpoint=tmp_path)
    assert not jobs
    assert (result.parents, result.score) == (expected.parents, pytest.approx(expected.score))
    assert not capsys.readouterr().err


def test_an_earlier_default_method_keeps_its_file_and_the_run_says_why(tmp_path, capsys):
    before = (old := second_format("default", tmp_path)).read_bytes()
    learn = GROUPS["default"]["cycle"]
    assert learn(engine="numba", checkpoint=tmp_path).edges.equals(learn(engine="numba").edges)
    assert old.read_bytes() == before
    message = capsys.readouterr().err
    assert "starts afresh" in message
    assert "version of the method" in message
