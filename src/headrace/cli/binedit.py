"""`aocl binedit`: the named sections of an .aocx, or of a package that `create` has made. Both are ELF underneath."""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from headrace.bounded import read_bounded
from headrace.diagnostics import NOWHERE, CompileError, Location
from headrace.driver.outputs import install_file, workspace
from headrace.scratch import scratch_folder
from headrace.toolchain.opencl import IMAGE_LIMIT_BYTES, as_image, check_image

_ACTIONS = {
    "list": (),
    "create": (),
    "exists": ("SECTION",),
    "print": ("SECTION",),
    "get": ("SECTION", "OUTPUT"),
    "add": ("SECTION", "INPUT"),
    "set": ("SECTION", "INPUT"),
}
_SECTION = re.compile(r"\] (\S+) +PROGBITS +\w+ (\w+) (\w+) \w+ +(A )? *0 ")
"""A line of readelf's list. The sections of a program itself have flags, as has the bitstream that it loads."""
_ELF = b"\x7fELF"


def main(words: Sequence[str]) -> None:
    if len(words) < 2 or words[1] not in _ACTIONS or len(words) != 2 + len(_ACTIONS[words[1]]):
        forms = " | ".join(" ".join((action, *operands)) for action, operands in _ACTIONS.items())
        raise CompileError(NOWHERE, "aocl binedit needs a file and an action", f"write: aocl binedit FILE {forms}")
    path, action, operands = Path(words[0]), words[1], words[2:]
    with scratch_folder() as folder:
        package = folder / "package"
        if action == "create":
            _run(path, "as", "/dev/null", "-o", package)
            _save(package.read_bytes(), path)
            return
        data = read_bounded(path, IMAGE_LIMIT_BYTES)
        is_image = not data.startswith(_ELF)
        package.write_bytes(check_image(path) if is_image else data)
        sections = _sections(package, path)
        if action in ("add", "set"):
            _store(package, path, operands[0], Path(operands[1]), operands[0] in sections)
            _save(as_image(package.read_bytes()) if is_image else package.read_bytes(), path)
        else:
            _show(sections, path, action, operands)


def _show(sections: dict[str, bytes], path: Path, action: str, operands: Sequence[str]) -> None:
    if action == "list":
        print(
            "Sections in package file:", *(f"  {name}, {len(data)} bytes" for name, data in sections.items()), sep="\n"
        )
    elif action == "exists":
        sys.exit(operands[0] not in sections)
    elif operands[0] not in sections:
        advice = "`list` shows what it has; only an image for a board has a bitstream"
        raise CompileError(Location(str(path), 0), f"there is no section '{operands[0]}'", advice)
    elif action == "print":
        sys.stdout.buffer.write(sections[operands[0]])
    else:
        _save(sections[operands[0]], Path(operands[1]))


def _sections(package: Path, path: Path) -> dict[str, bytes]:
    data, listing = package.read_bytes(), _run(path, "readelf", "--wide", "--section-headers", package)
    named = (each for each in _SECTION.findall(listing) if not each[3] or each[0].startswith(".acl."))
    return {name: data[int(start, 16) :][: int(size, 16)] for name, start, size, _ in named}


def _store(package: Path, path: Path, name: str, source: Path, exists: bool) -> None:
    contents = package.with_name("contents")
    contents.write_bytes(read_bounded(source, IMAGE_LIMIT_BYTES))
    _run(path, "objcopy", f"--{'update' if exists else 'add'}-section={name}={contents}", package)


def _save(data: bytes, path: Path) -> None:
    with workspace(path) as scratch:
        (scratch / "output").write_bytes(data)
        install_file(scratch / "output", path)


def _run(subject: Path, *command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise CompileError(Location(str(subject), 0), f"{command[0]} refused this file: {done.stderr.strip()}")
    return done.stdout
