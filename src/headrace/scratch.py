"""Scratch folders and locks that leave nothing behind. What a killed process left goes with the next use."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX, _LOCK = ".headrace-", ".lock"


@contextmanager
def scratch_folder(within: Path | None = None) -> Iterator[Path]:
    """An empty folder, by default among the system's temporary files. A lock beside it shows that it is in use."""
    within = (within or Path(tempfile.gettempdir())).resolve()
    for lock in within.glob(f"{_PREFIX}*{_LOCK}"):
        with suppress(OSError), locked(lock, waits=False):
            shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    lock = within / f"{_PREFIX}{os.urandom(6).hex()}{_LOCK}"
    with ExitStack() as stack:
        stack.callback(lock.unlink, missing_ok=True)
        with suppress(OSError):  # Where files cannot be locked, no other process takes the folder for abandoned.
            stack.enter_context(locked(lock))
        lock.with_suffix("").mkdir(0o700)
        stack.callback(shutil.rmtree, lock.with_suffix(""), ignore_errors=True)
        yield lock.with_suffix("")


@contextmanager
def locked(path: Path, waits: bool = True) -> Iterator[None]:
    """The file exists only while it is held. Without `waits`, raises BlockingIOError if another holds it."""
    while True:
        lock = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
            if _is_at(lock, path):  # or else its last holder has removed it meanwhile
                try:
                    yield
                finally:
                    path.unlink(missing_ok=True)
                return
        finally:
            os.close(lock)


def _is_at(descriptor: int, path: Path) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(descriptor), path.stat())
    return False
