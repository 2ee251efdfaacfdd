"""Write output files so that a failure never damages what was there."""

import os
import shutil
import uuid
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Raise ValueError unless a file can be put at `path`."""
    file = Path(path).resolve()
    if not file.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {file.parent}; create it first")
    if file.exists() and not file.is_file():
        raise ValueError(f"cannot write {path}: it is a folder or a device; give a file name")
    if not all(os.access(place, os.W_OK) for place in (file.parent, file) if place.exists()):
        raise ValueError(f"cannot write {path}: it or its folder is read-only; choose another path")


def checked_extension(path: PathLike, known: Collection[str]) -> str:
    """Return the lower-case extension of `path`, which must be one of `known`."""
    extension = Path(path).suffix.lower()
    if extension not in known:
        raise ValueError(f"cannot tell a format from {path}; end it in one of {', '.join(known)}")
    return extension


def write_atomically(path: PathLike, content: bytes) -> None:
    """Put `content` at `path` whole, or else leave `path` as it was."""
    check_writable(path)
    file = Path(path).resolve()
    draft = file.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def spreadsheet_safe(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"
    return cell
