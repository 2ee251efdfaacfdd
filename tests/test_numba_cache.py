"""A cache of compiled code that is damaged, or cannot be written, never stops a run."""

import errno
import runpy
import warnings

import numba
import pytest
from numba.core import caching as numba_caching

from jidt_gds.engines.ksg import caching


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Define and call a function, as a new process would. Gives the cache's hits and warnings."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "kernel.py").write_text("def triple(x):\n    return 3 * x\n")

    def run():
        caching._warn.cache_clear()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            function = runpy.run_path(str(tmp_path / "kernel.py"), run_name=__name__)["triple"]
            compiled = caching.kept_on_disk(numba.njit(function))
            assert compiled(14) == 42
        return compiled.stats.cache_hits.total(), [str(each.message) for each in caught]

    return run


def test_a_user_who_waits_for_the_compiler_is_told(run, monkeypatch, capsys):
    monkeypatch.setattr(caching, "is_shown", lambda: True)
    for told in True, False:
        caching._say_compiling.cache_clear()
        run()
        assert ("Compiling" in capsys.readouterr().err) == told


def one_bit_flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("nbi", lambda content: b""),
        ("nbi", lambda content: content[:-20]),
        ("nbc", lambda content: b"not a pickle"),
        ("nbc", one_bit_flipped),
    ],
)
def test_a_damaged_cache_is_named_and_mended(run, tmp_path, kind, damage):
    assert run() == (0, [])
    [file] = tmp_path.rglob(f"*.{kind}")
    file.write_bytes(damage(file.read_bytes()))
    hits, [warning] = run()
    assert hits == 0
    assert f"{file.parent} is damaged" in warning
    assert run() == (1, [])


def test_a_full_disk_is_named(run, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(numba_caching.IndexDataCacheFile, "_open_for_write", refuse)
    _, [warning] = run()
    assert "No space left on device" in warning
    assert "NUMBA_CACHE_DIR" in warning


def test_having_no_folder_to_write_in_is_named(run, tmp_path, monkeypatch):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in the way stops even a user whom permissions do not
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    _, [warning] = run()
    assert "set NUMBA_CACHE_DIR" in warning
