"""Runs long jobs on this machine or on a Dask cluster, with the same results.

Each job gets a Python process and an empty working folder of its own, and ends with whoever started it. So jobs need
no shared disk, may change their folder and environment, and cannot take a worker down with them.
"""

import hashlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeAlias, TypeVar

from headrace.diagnostics import NOWHERE, CompileError
from headrace.driver.log import Log
from headrace.scratch import scratch_folder

Job = TypeVar("Job")
Answer = TypeVar("Answer")
_Submit: TypeAlias = Callable[[bytes], "Future[bytes]"]

_PACKAGE = Path(__file__).parent.parent
_ATTEMPTS = 3
_KILLED = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP)
_POLL_SECONDS, _CONNECT_SECONDS = 0.1, 10


@dataclass(frozen=True)
class Workers:
    scheduler: str = ""
    """The address of a Dask scheduler. Without one, jobs run here."""
    processes: int = 0
    """How many run here at once; 0 for one on each processor."""


@dataclass(frozen=True)
class Lost:
    """The answer of a job that crashed, or that was killed at every attempt."""

    reason: str


def run_jobs(
    function: Callable[[Job], Answer], jobs: Sequence[Job], workers: Workers, log: Log
) -> Generator[tuple[Job, Answer | Lost], None, None]:
    """Each job with its answer, as they finish. `function` is sent once, so it may carry what all jobs share."""
    if not jobs:
        return
    shared = pickle.dumps(function)
    with _cluster(shared, workers.scheduler, log) if workers.scheduler else _local(shared, workers.processes) as submit:
        futures = {submit(pickle.dumps(job)): job for job in jobs}
        for future in as_completed(futures):
            try:
                yield futures[future], pickle.loads(future.result())
            except _OtherRelease as error:
                advice = "install this very release of Headrace, on this version of Python, on every worker"
                raise CompileError(NOWHERE, f"the worker on {error} has another Headrace", advice) from error
            except CancelledError as error:
                message = f"the scheduler at {workers.scheduler} has gone"
                raise CompileError(NOWHERE, message, "the same command goes on from here") from error
            except Exception as error:  # Dask has given up on it, or the worker could not start it
                yield futures[future], Lost(f"{type(error).__name__}: {error}")


@cache
def release_digest() -> str:
    """Equal wherever this very compiler is installed."""
    digest = hashlib.sha256(repr(sys.version_info[:2]).encode())
    for path in sorted(_PACKAGE.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


class _OtherRelease(Exception):
    pass


@contextmanager
def _local(function: bytes, processes: int) -> Iterator[_Submit]:
    pool, stopped = ThreadPoolExecutor(processes or len(os.sched_getaffinity(0))), threading.Event()
    try:
        yield lambda job: pool.submit(_supervise, release_digest(), function, job, stopped)
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(function: bytes, scheduler: str, log: Log) -> Iterator[_Submit]:
    try:
        from distributed import Client
    except ImportError as error:
        raise CompileError(NOWHERE, "--scheduler needs Dask", "pip install 'headrace[cluster]'") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        advice = "give the address that `dask scheduler` printed, such as tcp://HOST:8786"
        raise CompileError(NOWHERE, f"cannot reach a Dask scheduler at '{scheduler}': {error}", advice) from error
    with client:
        if not client.nthreads():
            log.say([f"headrace: waiting for a worker to join {scheduler}"])
        # A task and not scattered data, which would be lost with the worker that holds it.
        shared = client.submit(bytes, function, pure=False)
        executor = client.get_executor(pure=False)
        yield lambda job: executor.submit(_supervise, release_digest(), shared, job)


def _supervise(release: str, function: bytes, job: bytes, stopped: threading.Event | None = None) -> bytes:
    """The pickled answer."""
    if release != release_digest():
        raise _OtherRelease(os.uname().nodename)
    for _ in range(_ATTEMPTS):
        with scratch_folder() as folder:
            (folder / "function").write_bytes(function)
            (folder / "job").write_bytes(job)
            status = _run_process(folder, stopped or threading.Event())
            if status == 0:
                return (folder / "answer").read_bytes()
            said = (folder / "output").read_text(errors="replace").strip()[-2000:]
        if status not in _KILLED or (stopped and stopped.is_set()):
            break
    ending = f"was ended by {signal.strsignal(-status)!r}" if status < 0 else f"failed with status {status}"
    return pickle.dumps(Lost(f"its process {ending}{said and ': '}{said}"))


def _run_process(folder: Path, stopped: threading.Event) -> int:
    (folder / "tmp").mkdir()
    (folder / "job.d").mkdir()
    path = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
    with (folder / "output").open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            cwd=folder / "job.d",
            env=os.environ | {"PYTHONPATH": path, "TMPDIR": str(folder / "tmp")},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            process_group=0,
        )
    with process:
        while process.poll() is None and not stopped.wait(_POLL_SECONDS):
            pass
        with suppress(ProcessLookupError):  # with any compiler or simulation that it has left running
            os.killpg(process.pid, signal.SIGKILL)
    return process.returncode


def _serve() -> None:
    """The job's own process. Its input is a pipe that closes when its supervisor dies."""
    lifeline, folder = os.dup(0), Path.cwd().parent
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def follow_supervisor() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=follow_supervisor, daemon=True).start()
    function, job = (pickle.loads((folder / name).read_bytes()) for name in ("function", "job"))
    (folder / "answer").write_bytes(pickle.dumps(function(job)))
