"""Builds the C++ runtime that users' programs link with, once for each compiler and version of the sources."""

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from headrace.diagnostics import NOWHERE, CompileError
from headrace.toolchain.cache import cached

INCLUDE_DIR = Path(__file__).parent.parent / "include"
RUNTIME_DIR = Path(__file__).parent.parent / "runtime"
_BOARD_DIR = RUNTIME_DIR / "board"
LINK_FLAGS = ("-pthread", "-Wl,--wrap=nanosleep,--wrap=usleep,--wrap=sleep")
_COMPILE_FLAGS = ("-std=c++17", "-O1", "-fPIC", "-pthread")


def runtime_library() -> Path:
    """The core and the emulator, under the name that Makefiles written for i++ link with."""
    return _library("hls_emul", RUNTIME_DIR)


def simulation_library() -> Path:
    """The simulated device. It precedes `runtime_library` on a link line."""
    return _library("headrace_simulation", RUNTIME_DIR / "simulation")


def board_library() -> Path:
    """The device that drives a board. It too precedes `runtime_library`."""
    return _library("headrace_board", _BOARD_DIR)


def board_tables(source: str, blobs: Mapping[str, bytes]) -> Path:
    """An object of the C++ that describes a design to that library. `blobs` are the files that it includes."""

    def build(into: Path) -> None:
        for name, data in blobs.items():
            (into / name).write_bytes(data)
        _run(["g++", *_COMPILE_FLAGS, f"-I{_BOARD_DIR}", "-c", "-xc++", "-", "-o", "tables.o"], into, source)
        for name in blobs:
            (into / name).unlink()

    return cached("board-tables", [source, _BOARD_DIR / "tables.hpp", *blobs.values()], build) / "tables.o"


def board_probe() -> Path:
    """The program behind `aocl diagnose`."""
    source, library = _BOARD_DIR / "probe" / "main.cpp", board_library()

    def build(into: Path) -> None:
        _run(["g++", *_COMPILE_FLAGS, f"-I{_BOARD_DIR}", str(source), str(library), "-ldl", "-o", "probe"], into)

    return cached("board-probe", [source, library], build) / "probe"


def _library(name: str, folder: Path) -> Path:
    compiler = shutil.which("g++")
    if compiler is None:
        raise CompileError(NOWHERE, "g++ is not on PATH", "install it, as with `sudo apt install g++`")
    sources = sorted(folder.glob("*.cpp"))
    headers = sorted((INCLUDE_DIR / "headrace").glob("*.h"))
    headers += sorted({*RUNTIME_DIR.glob("*.hpp"), *folder.glob("*.hpp")})
    archive = f"lib{name}.a"

    def build(into: Path) -> None:
        # One translation unit parses the standard headers once.
        unit = "".join(f'#include "{source.name}"\n' for source in sources)
        includes = [f"-I{path}" for path in (folder, RUNTIME_DIR, INCLUDE_DIR)]
        _run([compiler, *_COMPILE_FLAGS, *includes, "-c", "-xc++", "-", "-o", f"{name}.o"], into, unit)
        _run(["ar", "rcsD", archive, f"{name}.o"], into)
        (into / f"{name}.o").unlink()

    version = _run([compiler, "--version"], folder)
    return cached(name, [version, *_COMPILE_FLAGS, *sources, *headers], build) / archive


def _run(command: list[str], folder: Path, text: str = "") -> str:
    done = subprocess.run(command, cwd=folder, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        raise CompileError(
            NOWHERE, f"cannot build the runtime library:\n{done.stderr.rstrip()}", "it needs g++ 9 or later"
        )
    return done.stdout
