"""The system's linker and binary tools. Users mix in objects from g++, so g++ links everything."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from headrace.diagnostics import NOWHERE, CompileError

SIMULATION_ONLY = "hr_simulation_only"
"""A program that defines this symbol runs no kernel as native code."""


def link(arguments: Sequence[str | Path], output: Path) -> str:
    """Links an executable or a shared library, and returns the linker's warnings."""
    return _run(["g++", *arguments, "-o", output], "cannot link the program")


def combine(arguments: Sequence[str | Path], output: Path) -> None:
    """Joins objects, and the members of archives that they need, into one object."""
    _run(["g++", "-r", "-nostdlib", *arguments, "-o", output], "cannot combine the object files")


def archive(objects: Sequence[Path], output: Path) -> None:
    _run(["ar", "qcsD", output, *objects], "cannot make the archive")


def package(sections: Mapping[str, bytes], output: Path) -> None:
    """An ELF file of named sections. `output` is in a scratch folder."""
    flags = []
    for index, (name, data) in enumerate(sections.items()):
        output.with_suffix(f".{index}").write_bytes(data)
        flags.append(f"--add-section={name}={output.with_suffix(f'.{index}')}")
    _run(["as", "--32", "/dev/null", "-o", output], "cannot make the package")
    _run(["objcopy", *flags, output], "cannot make the package")


def take_section(object_file: Path, section: str) -> bytes:
    """Removes a section from an object, and returns what it held: nothing, if there was none."""
    contents = object_file.with_suffix(".section")
    contents.write_bytes(b"")
    flags = [f"--dump-section={section}={contents}", f"--remove-section={section}"]
    _run(["objcopy", *flags, object_file], "cannot read the object files")
    return contents.read_bytes()


def _run(command: Sequence[str | Path], failure: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    except FileNotFoundError:
        raise CompileError(NOWHERE, f"{command[0]} is not installed", "install it, as with `apt install g++`") from None
    output = (done.stdout + done.stderr).rstrip()
    if done.returncode:
        no_main = "add a test bench, or build the RTL alone: i++ --simulator none, or icpx -fsycl-link=early"
        raise CompileError(NOWHERE, f"{failure}:\n{output}", no_main if "reference to `main'" in output else "")
    return output
