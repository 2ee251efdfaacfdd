import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from runs import chain, learned, watch_jobs

import jidt_gds
from jidt_gds.cli import main
from jidt_gds.series import preparation
from jidt_gds.terms import checkpoint, fingerprint


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A whole run's checkpoint file, and its result."""
    folder = tmp_path_factory.mktemp("finished")
    result = learned(checkpoint=folder)
    (file,) = folder.iterdir()
    return file, result


@pytest.fixture
def file(finished, tmp_path):
    return Path(shutil.copy(finished[0], tmp_path))


def execute(file, statement):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement).fetchall()


def test_a_rerun_computes_nothing_and_saves_the_same_bytes(finished, file, monkeypatch):
    assert learned() == finished[1]
    jobs = watch_jobs(monkeypatch)
    assert learned(checkpoint=file.parent, n_jobs=1) == finished[1]
    assert not jobs


def test_a_rerun_computes_only_what_is_missing(finished, file, monkeypatch):
    lost = execute(file, "DELETE FROM jobs WHERE rowid % 3 = 0 RETURNING key")
    jobs = watch_jobs(monkeypatch)
    assert learned(checkpoint=file.parent) == finished[1]
    assert len(jobs) == len(lost) > 0


@pytest.mark.parametrize(
    "change",
    [
        {"data": chain() + 1e-6 * (np.arange(200) == 7)[:, None]},
        {"data": [chain()[:100], chain()[100:]]},
        {"seed": 1},
        {"k": 7},
        {"theiler": 1},
        {"max_lag": 2},
        {"dimension": 3},
        {"period": 10},
        {"engine": "jidt", "estimator": "gaussian"},
        {"surrogates": "permutation"},
        {"learner": jidt_gds.optimal_causation_entropy},
    ],
    ids=lambda change: next(iter(change)),
)
def test_another_run_neither_uses_nor_touches_a_store(file, change, capsys):
    before = file.read_bytes()
    assert learned(checkpoint=file.parent, **change) == learned(**change)
    assert file.read_bytes() == before
    assert len(list(file.parent.iterdir())) == 2
    assert "other data, settings or software" in capsys.readouterr().err


def test_each_setting_of_a_delay_embedding_has_its_own_store(tmp_path):
    changes = [{}, {"k": 5}, {"theiler": 2}, {"dimension": 2}, {"dimension": 2, "delay": 2}]
    changes += [{"max_lag": 2}, {"max_lag": 2, "horizon": 2}, {"engine": "numpy"}]
    for change in changes:
        learned(chain(60, 2), jidt_gds.optimal_causation_entropy, checkpoint=tmp_path, **change)
    assert len(list(tmp_path.iterdir())) == len(changes)


def test_a_fresh_start_says_what_changed_since_the_nearest_run(file, capsys):
    learned(checkpoint=file.parent, k=6, theiler=2, seed=4)
    capsys.readouterr()
    learned(2 * chain(), checkpoint=file.parent, seed=2)
    assert f"since {file.name}: data; seed from 0 to 2." in capsys.readouterr().err


def test_other_libraries_and_last_bits_go_on_from_it(file, monkeypatch):
    scale = preparation.z_scores
    monkeypatch.setattr(preparation, "z_scores", lambda values: np.nextafter(scale(values), 9))
    monkeypatch.setattr(fingerprint, "version", lambda name: "99")
    jobs = watch_jobs(monkeypatch)
    learned(checkpoint=file.parent)
    assert not jobs


def test_local_values_are_kept_apart_from_their_mean(tmp_path, monkeypatch):
    x, y, _ = chain().T
    options = {"engine": "numba", "checkpoint": tmp_path}
    test = jidt_gds.significance(x, y, dimension=1, n_surrogates=3, **options)
    first = jidt_gds.local_transfer_entropy(x, y, **options)
    jobs = watch_jobs(monkeypatch)
    again = jidt_gds.local_transfer_entropy(x, y, **options)
    assert not jobs
    assert again.equals(first)
    assert again.mean() == pytest.approx(test.statistic)


def test_a_held_lock_is_named(file, monkeypatch):
    monkeypatch.setattr(checkpoint, "_SECONDS_FOR_LOCK", 0)
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(OSError, match=r"cannot lock.*another program"):
            learned(checkpoint=file.parent)


def test_a_folder_without_file_locks_is_named(tmp_path, monkeypatch):
    class WithoutLocks(sqlite3.Connection):
        def execute(self, *statement):
            error = sqlite3.OperationalError("disk I/O error")
            error.sqlite_errorcode = sqlite3.SQLITE_IOERR_LOCK
            raise error

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=WithoutLocks))
    with pytest.raises(OSError, match=r"\): its file system has no file locks.*move the folder"):
        learned(checkpoint=tmp_path)


def test_other_numerics_start_afresh(file, monkeypatch, capsys):
    monkeypatch.setattr(fingerprint, "NUMERICS", 1000)
    learned(checkpoint=file.parent)
    assert len(list(file.parent.iterdir())) == 2
    assert re.search(r": numerics from \d+ to 1000\.$", capsys.readouterr().err)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE jobs SET content = zeroblob(length(content)) WHERE rowid = 2",
        "UPDATE jobs SET key = (SELECT key FROM jobs WHERE rowid = 1) WHERE rowid = 2",
        "UPDATE jobs SET content = NULL WHERE rowid = 2",
        "UPDATE run SET fingerprint = 'another'",
        "UPDATE run SET format = format + 1",
        "DROP TABLE run",
    ],
)
def test_an_altered_store_is_refused_and_left_alone(file, statement):
    execute(file, statement)
    before = file.read_bytes()
    with pytest.raises(ValueError, match=r"is damaged.*delete that file"):
        learned(checkpoint=file.parent)
    assert file.read_bytes() == before


@given(where=st.floats(0, 0.999), cut=st.booleans())
def test_damage_anywhere_never_gives_a_wrong_result(finished, tmp_path_factory, where, cut):
    content = finished[0].read_bytes()
    at = int(where * len(content))
    folder = tmp_path_factory.mktemp("damaged")
    rest = b"" if cut else bytes([content[at] ^ 0x55]) + content[at + 1 :]
    (folder / finished[0].name).write_bytes(content[:at] + rest)
    try:
        outcome = learned(checkpoint=folder)
    except (ValueError, OSError) as error:
        outcome = str(error)
    assert outcome == finished[1] or finished[0].name in outcome


def test_a_full_disk_is_reported_and_the_run_can_go_on(tmp_path, monkeypatch, capsys):
    np.save(tmp_path / "data.npy", chain(n_nodes=6))
    command = ["learn", str(tmp_path / "data.npy"), "--engine", "numba"]
    assert main(command) == 0
    expected = capsys.readouterr().out
    command += ["--checkpoint", str(tmp_path / "work")]
    connect = sqlite3.connect

    def cramped(*arguments, **keywords):
        database = connect(*arguments, **keywords)
        database.execute("PRAGMA max_page_count = 4")  # SQLite then fails as on a full disk
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", cramped)
        assert main(command) == 2
    out, err = capsys.readouterr()
    assert not out
    assert "disk is full" in err
    assert main(command) == 0
    assert capsys.readouterr().out == expected


def test_a_checkpoint_must_be_a_folder(file):
    for wrong in (file, file / "below", True):
        with pytest.raises(ValueError, match="is not a folder"):
            learned(checkpoint=wrong)


def test_ctrl_c_keeps_the_finished_jobs(tmp_path, monkeypatch):
    data = chain(n_nodes=5)

    def interrupt(jobs):
        if len(jobs) >= 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        watch_jobs(patch, interrupt)
        with pytest.raises(KeyboardInterrupt):
            learned(data, checkpoint=tmp_path)
    assert len(execute(next(tmp_path.iterdir()), "SELECT key FROM jobs")) > 1
    assert learned(data, checkpoint=tmp_path) == learned(data)


def test_a_killed_run_resumes_to_the_same_bytes(tmp_path):
    script = (
        "import runs, sys; runs.learned(runs.chain(500), engine='numpy', checkpoint=sys.argv[1])"
    )

    def stored():
        with suppress(StopIteration, sqlite3.OperationalError):
            return len(execute(next(tmp_path.glob("*.sqlite")), "SELECT key FROM jobs"))
        return 0

    for _ in range(2):
        before = stored()
        command = [sys.executable, "-c", script, tmp_path]
        with subprocess.Popen(command, cwd=Path(__file__).parent) as process:
            while process.poll() is None and stored() <= before:
                time.sleep(0.01)
            process.kill()
        assert process.returncode != 0
    kept = stored()
    assert learned(chain(500), engine="numpy", checkpoint=tmp_path) == learned(
        chain(500), engine="numpy"
    )
    assert 0 < kept < stored()
