"""`aocl profile`: runs a host, keeps the profile of its simulation, and shows the hardware's counters."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from headrace.cli.flags import Flag, Form, parse, refuse_file
from headrace.diagnostics import NOWHERE, CompileError, Diagnostic, remark
from headrace.report.counters import describe_counters
from headrace.report.terminal import show

_WITH_VALUE = ("-output-dir", "-no-run", "-period", "-x", "-s")


@dataclass
class _Request:
    folder: Path = Path()
    runs: bool = True


def _without_effect(_: _Request, spelling: str, __: str) -> None:
    message = f"{spelling} has no effect: the counters are read once, at exit, into profile.json"
    print(remark(NOWHERE, message), file=sys.stderr)


_FLAGS: list[Flag[_Request]] = [
    Flag("-output-dir", Form.VALUE, lambda r, _, value: setattr(r, "folder", Path(value)), "where profile.json goes"),
    Flag("-no-run", Form.VALUE, lambda r, *_: setattr(r, "runs", False), "only show the profile.json that is there"),
    Flag("-period", Form.VALUE, _without_effect),
    Flag("-no-json -shared-counters", Form.SWITCH, _without_effect),
    Flag("-x -s", Form.VALUE, lambda *_: None),
    Flag("-no-temporal -no-mem-transfers -v -e", Form.SWITCH, lambda *_: None),
]


def main(words: Sequence[str]) -> None:
    flags, command = _split(words)
    request = parse("aocl profile [flags] PROGRAM [ARGUMENT...]", flags, _FLAGS, _Request(), refuse_file)
    path = request.folder / "profile.json"
    if request.runs and not _run(command, path):
        message = f"'{command[0]}' ran no simulation, so there is no profile"
        print(Diagnostic("warning", NOWHERE, message, "an emulation has none; build for an FPGA"), file=sys.stderr)
    else:
        show(describe_counters(path), sys.stderr)


def _split(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Our flags, and the host's command, which has flags of its own."""
    flags, rest = [], list(words)
    while rest and rest[0].startswith("-"):
        flags.append(f"-{rest.pop(0).lstrip('-')}")
        if flags[-1] in _WITH_VALUE and rest:
            flags.append(rest.pop(0))
    return flags, rest


def _run(command: Sequence[str], path: Path) -> bool:
    """Whether it wrote a profile. If it fails, so do we, with its status."""
    if not command:
        raise CompileError(NOWHERE, "aocl profile takes a host program", "as in: aocl profile ./host")
    path.parent.mkdir(parents=True, exist_ok=True)
    before = _written_at(path)
    program = str(Path(command[0]).absolute()) if Path(command[0]).is_file() else command[0]
    signal.signal(signal.SIGINT, lambda *_: None)  # the host answers Ctrl-C, by saying where the design was
    environment = os.environ | {"HEADRACE_PROFILE": str(path.absolute())}
    if status := subprocess.call(command, executable=program, env=environment):
        sys.exit(status if status > 0 else 128 - status)
    return _written_at(path) != before


def _written_at(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
