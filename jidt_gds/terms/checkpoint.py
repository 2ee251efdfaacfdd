"""Keep finished jobs in SQLite, one file for each fingerprint."""

import hashlib
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np

from ..arrays import Floats
from .batches import Finished
from .jobs import Job

FORMAT = 1
_SECONDS_BETWEEN_COMMITS = 0.5
_SECONDS_FOR_LOCK = 30
_VALUES = np.dtype("<f8")
_UNWRITABLE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
)


class Checkpoint:
    """A log that only grows. It is read and checked whole when it is opened.

    It uses SQLite's rollback journal, since a write-ahead log fails on network file systems.
    """

    def __init__(self, folder: str | PathLike[str], fingerprint: str) -> None:
        self._fingerprint, self._path = fingerprint, _file_in(folder, fingerprint)
        self._unsaved: list[tuple[bytes, bytes, bytes]] = []
        self._committed = -np.inf
        with self._explained():
            self._database = sqlite3.connect(self._path, timeout=_SECONDS_FOR_LOCK)
            try:
                self._claim()
                self._stored = dict(self._rows())
            except BaseException:
                self._database.close()
                raise

    def take(self, jobs: list[Job]) -> dict[Job, Floats]:
        """The values of those `jobs` that an earlier run finished."""
        found = ((job, self._stored.pop(_key(job), None)) for job in jobs if self._stored)
        return {job: np.frombuffer(values, _VALUES) for job, values in found if values}

    def add(self, finished: Iterable[Finished]) -> None:
        """Note finished jobs, and commit if it is time to."""
        for job, values, _ in finished:
            key, content = _key(job), values.astype(_VALUES).tobytes()
            self._unsaved.append((key, content, self._checksum(key, content)))
        if time.monotonic() - self._committed > _SECONDS_BETWEEN_COMMITS:
            self._commit()

    def close(self) -> None:
        try:
            self._commit()
        finally:
            self._database.close()

    def _commit(self) -> None:
        rows, self._unsaved = self._unsaved, []
        if rows:
            with self._explained(), self._database:
                self._database.executemany("INSERT INTO jobs VALUES (?, ?, ?)", rows)
            self._committed = time.monotonic()

    def _claim(self) -> None:
        """Set up an empty file; any other must be this run's."""
        execute = self._database.execute
        with self._database:
            execute("BEGIN IMMEDIATE")
            if not execute("SELECT 1 FROM sqlite_master").fetchall():
                execute("CREATE TABLE run (format INTEGER, fingerprint TEXT)")
                execute("CREATE TABLE jobs (key BLOB, content BLOB, checksum BLOB)")
                execute("INSERT INTO run VALUES (?, ?)", (FORMAT, self._fingerprint))
        owners = execute("SELECT format, fingerprint FROM run").fetchall()
        if owners != [(FORMAT, self._fingerprint)]:
            raise self._damaged("it is another run's, or in another format")

    def _rows(self) -> Iterator[tuple[bytes, bytes]]:
        query = "SELECT key, content, checksum FROM jobs"
        for key, content, checksum in self._database.execute(query):
            sound = isinstance(key, bytes) and isinstance(content, bytes)
            if not sound or checksum != self._checksum(key, content):
                raise self._damaged("a row fails its checksum")
            yield key, content

    def _checksum(self, key: bytes, content: bytes) -> bytes:
        return hashlib.blake2b(self._fingerprint.encode() + key + content, digest_size=8).digest()

    def _damaged(self, why: object) -> ValueError:
        return ValueError(
            f"the checkpoint {self._path} is damaged ({why}); delete that file to start afresh, "
            "or give another checkpoint folder"
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _UNWRITABLE:
                raise self._damaged(error) from None
            raise OSError(
                f"cannot write the checkpoint {self._path} ({error}); see that its disk has room "
                "and that the folder is writable, then run again to go on from what it holds"
            ) from None


def _file_in(folder: str | PathLike[str], fingerprint: str) -> Path:
    try:
        path = Path(folder).expanduser() / f"terms-{fingerprint[:16]}.sqlite"
        path.parent.mkdir(parents=True, exist_ok=True)
    except (TypeError, FileExistsError, NotADirectoryError):
        raise ValueError(f"checkpoint={folder!r} is not a folder; give a folder's path") from None
    if not path.exists() and any(path.parent.glob("terms-*.sqlite")):
        print(
            f"The checkpoints in {path.parent} come from other data, settings or software. They "
            f"stay as they are, and this run starts afresh in {path.name}.",
            file=sys.stderr,
        )
    return path


def _key(job: Job) -> bytes:
    return hashlib.blake2b(repr(job).encode(), digest_size=16).digest()
