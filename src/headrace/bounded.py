"""Reads a file whose size has a stated limit."""

from pathlib import Path

from headrace.diagnostics import CompileError, Location


def read_bounded(path: Path, limit: int) -> bytes:
    if path.stat().st_size > limit:
        raise CompileError(Location(str(path), 0), f"this file may have at most {limit} bytes")
    return path.read_bytes()
