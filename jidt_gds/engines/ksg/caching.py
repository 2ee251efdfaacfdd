"""Keep compiled code on disk. A cache that fails costs time and a warning, and nothing more."""

import pickle
import sys
import warnings
import zlib
from functools import cache
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

from ...watching import is_shown

_UNWRITABLE = "so each run compiles afresh; set NUMBA_CACHE_DIR to a folder that can be written"


def kept_on_disk(compiled: Any) -> Any:
    """What Numba's `cache=True` does, except that no fault of the cache stops a run."""
    try:
        compiled._cache = _Cache(compiled.py_func)
    except RuntimeError:
        _warn(f"Numba can write its cache neither beside jidt-gds nor at home, {_UNWRITABLE}")
    return compiled


class _Checksummed(CompileResultCacheImpl):
    """Numba itself would run damaged machine code."""

    def reduce(self, result: Any) -> tuple[int, bytes]:
        content = dumps(super().reduce(result))
        return zlib.crc32(content), content

    def rebuild(self, target_context: Any, payload: tuple[int, bytes]) -> Any:
        checksum, content = payload
        if zlib.crc32(content) != checksum:
            raise ValueError("wrong checksum")
        return super().rebuild(target_context, pickle.loads(content))


class _Cache(FunctionCache):
    _impl_class = _Checksummed
    _damaged = False

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            found = super().load_overload(signature, target_context)
        except Exception:  # a damaged pickle can raise anything
            self._damaged = True
            _warn(
                f"Numba's cache in {self.cache_path} is damaged or unreadable, so the code is "
                "compiled again; if this recurs, delete the .nbi and .nbc files there, or set "
                "NUMBA_CACHE_DIR to another folder"
            )
            return None
        if found is None and is_shown():
            _say_compiling()
        return found

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            if self._damaged:
                self.flush()
                self._damaged = False
            super().save_overload(signature, result)
        except OSError as error:
            _warn(f"Numba cannot write in {self.cache_path} ({error.strerror}), {_UNWRITABLE}")


@cache
def _say_compiling() -> None:
    print("Compiling the fast kernels, which takes up to half a minute, once.", file=sys.stderr)


@cache
def _warn(message: str) -> None:
    """Once, however many functions have the same fault."""
    warnings.warn(message, stacklevel=2)
