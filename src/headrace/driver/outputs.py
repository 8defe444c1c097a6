"""Outputs are built aside and then moved into place, so a failed or interrupted build leaves the last good one."""

import hashlib
import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from headrace.diagnostics import NOWHERE, CompileError, Diagnostic
from headrace.driver.project_folder import install_project
from headrace.scratch import scratch_folder

_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".cl", ".v", ".sv", ".vhd", ".xml")


@contextmanager
def workspace(output: Path) -> Iterator[Path]:
    """A scratch folder from which a rename reaches `output`."""
    if output.is_dir():
        raise CompileError(NOWHERE, f"the output '{output}' is a folder", "name a file with -o")
    if not output.parent.is_dir():
        raise CompileError(NOWHERE, f"the output's folder '{output.parent}' does not exist", "create it first")
    if output.suffix.lower() in _SOURCE_SUFFIXES and is_text(output):
        raise CompileError(NOWHERE, f"the output would overwrite the source file '{output}'", "give it another name")
    beside = None if _is_special(output) else output.parent
    with ExitStack() as stack:
        try:
            scratch = stack.enter_context(scratch_folder(beside))
        except OSError as error:
            raise CompileError(NOWHERE, f"cannot write '{output}': {error.strerror}") from error
        yield scratch


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", errors="surrogateescape")


def install_file(built: Path, output: Path) -> None:
    if _is_special(output):
        output.write_bytes(built.read_bytes())
    else:
        built.replace(output)


def install(built: Mapping[Path, Path]) -> list[Diagnostic]:
    """Moves each file or project folder from a workspace to its place, with no other build in between."""
    from headrace.toolchain.cache import lock_named

    # The working folder may be inside one that is about to be renamed.
    places = {source: output.parent.resolve() / output.name for source, output in built.items()}
    place = os.fsencode(next(iter(places.values())).parent)
    warnings = []
    with lock_named(f"output-{hashlib.sha256(place).hexdigest()[:32]}"), _uninterrupted():
        for source, output in places.items():
            if source.is_dir():
                warnings += install_project(source, output)
            else:
                install_file(source, output)
    return warnings


def is_text(path: Path) -> bool:
    """Whether there is a file that a person may have written: no program, object or archive."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1024)
    return bool(start) and b"\0" not in start and not start.startswith(b"!<arch>")


def _is_special(output: Path) -> bool:
    """Such as /dev/null, which a rename would replace."""
    return output.exists() and not output.is_file()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
