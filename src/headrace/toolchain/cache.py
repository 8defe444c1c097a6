"""A store of built directories, keyed by everything that went into them.

An entry appears whole or not at all, and is built once however many compilers ask for it at the same time. One that
no longer matches its seal, as after a power cut, is built again.
"""

import hashlib
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path

from platformdirs import user_cache_path

from headrace.diagnostics import NOWHERE, CompileError
from headrace.scratch import locked

SIZE_LIMIT_BYTES = 2 << 30
_GRACE_SECONDS = 3600
"""How long after its last use an entry is safe from eviction: whoever asked for it may still be reading it."""
_FORMAT = "v1"
_PARTIAL = ".partial"
_SEAL = ".seal"


def cache_root() -> Path:
    """`HEADRACE_CACHE`, or the user's cache folder."""
    return Path(os.environ.get("HEADRACE_CACHE") or user_cache_path("headrace")).absolute() / _FORMAT


def cached(kind: str, key: Iterable[str | bytes | Path], build: Callable[[Path], None]) -> Path:
    """The directory that `build` fills for this key. A path in the key stands for that file's contents.

    `build` works in a directory that is renamed afterwards, so what it writes must not mention its path.
    """
    entry, lock = _entry(kind, key), ExitStack()
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        lock.enter_context(_lock(entry))
    except OSError as error:
        raise CompileError(
            NOWHERE,
            f"cannot write to the build cache {cache_root()}: {error.strerror}",
            "set HEADRACE_CACHE to a folder that you can write to",
        ) from error
    with lock:
        if is_whole(entry):
            os.utime(entry)
            return entry
        partial = entry.with_name(entry.name + _PARTIAL)
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(entry, ignore_errors=True)
        partial.mkdir()
        try:
            build(partial)
            (partial / _SEAL).write_bytes(_seal(partial))
            os.utime(partial)
            partial.rename(entry)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    _evict(entry.parent)
    return entry


def is_cached(kind: str, key: Iterable[str | bytes | Path]) -> bool:
    return is_whole(_entry(kind, key))


def is_whole(entry: Path) -> bool:
    """Whether an entry's files are as they were built."""
    try:
        return (entry / _SEAL).read_bytes() == _seal(entry)
    except OSError:
        return False


def _seal(entry: Path) -> bytes:
    files = sorted(path for path in entry.rglob("*") if path.is_file() and path.name != _SEAL)
    sums = [(path.relative_to(entry).as_posix(), path.stat().st_size, zlib.crc32(path.read_bytes())) for path in files]
    return ascii(sums).encode()


def _entry(kind: str, key: Iterable[str | bytes | Path]) -> Path:
    digest = hashlib.sha256(_SEAL.encode())
    for part in key:
        data = part.read_bytes() if isinstance(part, Path) else os.fsencode(part)
        digest.update(hashlib.sha256(data).digest())
    return cache_root() / "entries" / f"{kind}-{digest.hexdigest()[:32]}"


def lock_named(name: str, waits: bool = True) -> AbstractContextManager[None]:
    """Among all the compilers that share the cache."""
    (cache_root() / "locks").mkdir(parents=True, exist_ok=True)
    return locked(cache_root() / "locks" / name, waits)


def _lock(entry: Path, waits: bool = True) -> AbstractContextManager[None]:
    return lock_named(entry.name.removesuffix(_PARTIAL), waits)


def _evict(entries: Path) -> None:
    """Removes what killed builds left, and then the least recently used entries until the rest fit."""
    for left in (*entries.glob(f"*{_PARTIAL}"), *(cache_root() / "locks").iterdir()):
        with suppress(OSError), _lock(left, waits=False):
            shutil.rmtree(entries / (left.name.removesuffix(_PARTIAL) + _PARTIAL), ignore_errors=True)
    found = []
    for entry in entries.iterdir():
        with suppress(FileNotFoundError):  # another compiler renamed or evicted it
            found.append((entry.stat().st_mtime, sum(file.lstat().st_size for file in entry.rglob("*")), entry))
    excess = sum(size for _, size, _ in found) - SIZE_LIMIT_BYTES
    for _, size, entry in sorted(found):
        if excess <= 0:
            break
        with suppress(BlockingIOError, FileNotFoundError), _lock(entry, waits=False):
            if time.time() - entry.stat().st_mtime > _GRACE_SECONDS:
                # Renamed first, so that an interrupted removal leaves nothing that looks whole.
                shutil.rmtree(entry.rename(entry.with_name(entry.name.removesuffix(_PARTIAL) + _PARTIAL)))
                excess -= size
