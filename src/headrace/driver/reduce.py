"""Shrinks the reproducer of an internal error to the few lines of the user's that still cause it.

C-Vise does the shrinking. It sees only the user's lines, and runs this module to ask whether a variant still fails.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import groupby
from pathlib import Path

from headrace.diagnostics import NOWHERE, CompileError, Location
from headrace.scratch import scratch_folder

_LINE_MARKER = re.compile(r'# \d+ "(.*)"((?: \d)*)$')
_SIGNATURE = re.compile(r"error: internal error.*?: (\w+): .*(\([\w.<>]+\))$", re.MULTILINE)
_PLACEHOLDER = re.compile(r"^ *#pragma headers (\d+)\n", re.MULTILINE)
_SECONDS_PER_BUILD = 600
# Blocks, their braces, then lines. C-Vise's finer passes would take thousands of builds.
_PASSES = (("balanced", "curly2"), ("balanced", "curly-only"), ("lines", "None"))


def reduce_reproducer(folder: Path) -> str:
    """Leaves the shrunk copy in `reduced/` within the folder, and returns what is left of the user's lines."""
    if not (folder / "reproduce.sh").is_file():
        raise CompileError(
            Location(str(folder), 0), "this is not a reproducer", "name the folder that an internal error saved"
        )
    if not shutil.which("cvise"):
        raise CompileError(NOWHERE, "C-Vise is not installed", "sudo apt install cvise")
    wanted = _failure(folder)
    if not wanted:
        raise CompileError(
            Location(str(folder), 0), "this reproducer gives no internal error, so there is nothing to keep"
        )
    with scratch_folder() as scratch:
        sources = [each.name for each in _sources(folder)]
        for source in sources:
            _write(scratch / source, _parted(folder / source)[0])
        if sources:
            _run_cvise(scratch, sources, [sys.executable, "-m", __name__, str(folder.resolve()), *wanted])
        _assemble(folder, scratch, folder / "reduced")
        left = "".join(_PLACEHOLDER.sub("", _read(scratch / source)) for source in sources)
    return "".join(f"{line}\n" for line in left.split("\n") if line.strip())


def _run_cvise(scratch: Path, sources: list[str], test: list[str]) -> None:
    passes = [{"pass": name, "arg": argument} for name, argument in _PASSES]
    (scratch / "passes.json").write_text(json.dumps({"first": [], "main": passes, "last": []}))
    _write(scratch / "test.sh", f"#!/bin/sh\nexec {shlex.join(test)}\n")
    (scratch / "test.sh").chmod(0o755)
    flags = ["--tidy", "--skip-key-off", "--pass-group-file=passes.json", f"--timeout={_SECONDS_PER_BUILD}"]
    done = subprocess.run(["cvise", *flags, "test.sh", *sources], cwd=scratch, capture_output=True, errors="replace")
    if done.returncode:
        raise CompileError(NOWHERE, f"C-Vise failed: {(done.stderr or done.stdout).strip()}")


def _failure(folder: Path) -> tuple[str, ...] | None:
    """The kind of internal error that a build gives, and where."""
    with scratch_folder() as scratch:
        environment = os.environ | {"TMPDIR": str(scratch), "HEADRACE_DEBUG": ""}
        try:
            done = subprocess.run(
                [folder.resolve() / "reproduce.sh"],
                env=environment,
                capture_output=True,
                errors="replace",
                timeout=_SECONDS_PER_BUILD,
            )
        except subprocess.TimeoutExpired:
            return None
    found = _SIGNATURE.search(done.stderr)
    return found.groups() if found else None


def _sources(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.ii"), *folder.glob("*.cl")])


def _parted(source: Path) -> tuple[str, list[str]]:
    """The user's text with a placeholder for each stretch that is not the user's, and those stretches."""
    lines, is_own = [], True
    for line in filter(str.strip, _read(source).split("\n")):
        if marker := _LINE_MARKER.match(line):
            is_own = "3" not in marker[2] and not marker[1].startswith("<")  # Flag 3 marks a system header.
        is_frame = marker or (source.suffix == ".ii" and line.startswith(("#if", "#else", "#endif")))
        lines.append((is_own and not is_frame, f"{line}\n"))
    own, others = "", list[str]()
    for is_users, stretch in groupby(lines, key=lambda each: each[0]):
        text = "".join(line for _, line in stretch)
        own += text if is_users else f"#pragma headers {len(others)}\n"
        if not is_users:
            others.append(text)
    return own, others


def _assemble(reproducer: Path, variant: Path, whole: Path) -> None:
    shutil.copytree(reproducer, whole, ignore=shutil.ignore_patterns("reduced"), dirs_exist_ok=True)
    for source in _sources(reproducer):
        pieces, others = _PLACEHOLDER.split(_read(variant / source.name)), _parted(source)[1]
        pieces[1::2] = [others[int(number)] for number in pieces[1::2]]
        _write(whole / source.name, "".join(pieces))


def _read(path: Path) -> str:
    return path.read_text(errors="surrogateescape")


def _write(path: Path, text: str) -> None:
    path.write_text(text, errors="surrogateescape")


def _still_fails(reproducer: str, *wanted: str) -> bool:
    """Of the variant in the current folder."""
    _assemble(Path(reproducer), Path(), Path("whole"))
    return _failure(Path("whole")) == wanted


if __name__ == "__main__":
    sys.exit(not _still_fails(*sys.argv[1:]))
