"""Scratch folders that do not outlive a killed process: the next one that is made beside them removes them."""

import fcntl
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX, _OWNER, _WORK = ".headrace-", "owner.lock", "work"


@contextmanager
def scratch_folder(within: Path | None = None) -> Iterator[Path]:
    """An empty folder, by default among the system's temporary files."""
    within = (within or Path(tempfile.gettempdir())).resolve()
    for owner in within.glob(f"{_PREFIX}*/{_OWNER}"):
        with suppress(OSError), owner.open("r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(owner.parent)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=within))
    try:
        with (folder / "new").open("wb") as lock:
            with suppress(OSError):  # Where files cannot be locked, nobody can tell that a folder is abandoned.
                fcntl.flock(lock, fcntl.LOCK_EX)
                (folder / "new").rename(folder / _OWNER)
            (folder / _WORK).mkdir()
            yield folder / _WORK
    finally:
        _remove(folder)


def _remove(folder: Path) -> None:
    """The lock goes last, so that another process can finish this."""
    shutil.rmtree(folder / _WORK, ignore_errors=True)
    if not (folder / _WORK).exists():
        shutil.rmtree(folder, ignore_errors=True)
