"""Runs the Clang and the LLD that the `ziglang` package carries. Between them they are all of LLVM."""

import os
import subprocess
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from headrace.diagnostics import NOWHERE, CompileError

HOST_TRIPLE = "x86_64-unknown-linux-gnu"
INCLUDE_DIR = Path(__file__).parent.parent / "include"

IMPORT_FLAGS = (
    *("-S", "-emit-llvm", "-O1", "-Xclang", "-disable-llvm-passes"),
    *("-g", "-fno-discard-value-names", "-fno-math-errno", "-ffp-contract=off"),
    "-fno-strict-return",  # or a function that forgets its `return` loses its last loop's exit
    *("-Xclang", "-no-enable-noundef-analysis"),  # An argument need not have been set.
)
"""Make Clang write the text that the importer reads."""


@cache
def zig() -> Path:
    spec = find_spec("ziglang")
    if not spec or not spec.origin:
        raise CompileError(NOWHERE, "the package ziglang is missing", "reinstall headrace with its dependencies")
    return Path(spec.origin).with_name("zig")


def run_clang(arguments: Sequence[str | Path], stdin: str | None = None) -> subprocess.CompletedProcess[str]:
    """Run Clang and capture what it prints. The caller checks `returncode`."""
    return _run("clang", arguments, stdin)


def run_lld(arguments: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    return _run("ld.lld", arguments, None)


def host_flags(language: str = "c++") -> list[str]:
    """Compile `c` or `c++` for the host, with Clang's own headers and then the ones that g++ uses."""
    builtin, system = zig().parent / "lib" / "include", _system_include_dirs(language)
    library = [folder for folder in system if "c++" in folder.parts]
    rest = [folder for folder in system if folder not in library and not (folder / "stdarg.h").exists()]
    return [f"--target={HOST_TRIPLE}", "-nostdinc", *(f"-isystem{folder}" for folder in (*library, builtin, *rest))]


@cache
def _system_include_dirs(language: str) -> list[Path]:
    command = ["g++", "-x", language, "-E", "-v", "-"]
    try:
        listing = subprocess.run(command, input="", capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"})
    except FileNotFoundError:
        raise CompileError(NOWHERE, "g++ is not installed", "install it, as with `apt install g++`") from None
    folders = listing.stderr.partition("#include <...> search starts here:\n")[2].partition("End of search list.")[0]
    return [Path(os.path.normpath(line.strip())) for line in folders.splitlines()]


def _run(tool: str, arguments: Sequence[str | Path], stdin: str | None) -> subprocess.CompletedProcess[str]:
    command = [zig(), tool, *arguments]
    return subprocess.run(command, input=stdin or "", capture_output=True, encoding="utf-8", errors="surrogateescape")
