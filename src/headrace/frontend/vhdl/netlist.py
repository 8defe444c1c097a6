"""Runs GHDL on the entity of a library function, and reads the netlist that it dumps.

GHDL's own Verilog has wrong signed shifts and divisions up to version 4, and drops `when others` in version 2.
"""

import re
import shutil
import subprocess
from dataclasses import dataclass, field
from typing import NamedTuple

from headrace.diagnostics import CompileError, Location
from headrace.ir.library import LibraryFunction
from headrace.scratch import scratch_folder

INSTALL = "install GHDL with `sudo apt install ghdl`; the Quartus project needs none"
_STANDARDS = ("08", "93c")
_FLAGS = ("-fsynopsys", "-frelaxed", "--no-formal", "--out=dump")
_MOST_SECONDS = 300
_NET = re.compile(r"\{n(\d+)w(\d+)\}")


class Net(NamedTuple):
    number: int
    width: int


class Port(NamedTuple):
    name: str
    width: int
    is_input: bool


@dataclass
class Cell:
    kind: str
    """`$add` for one of GHDL's own, and `\\name` for an entity or a component."""
    label: str
    number: int
    location: Location
    word: str
    """The name that the source has there, such as that of the function which the cell is part of."""
    parameters: list[str] = field(default_factory=list)
    inputs: list[Net | None] = field(default_factory=list)
    outputs: list[Net] = field(default_factory=list)


@dataclass
class Entity:
    """With one set of generics. Its first cell is the outside, whose outputs are its inputs; a black box has none."""

    name: str
    ports: list[Port] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)


def is_vhdl(file: str) -> bool:
    return file.lower().endswith((".vhd", ".vhdl"))


def is_entity(function: LibraryFunction) -> bool:
    texts = (re.sub("--.*", "", text) for name, text in function.files.items() if is_vhdl(name))
    return any(re.search(rf"(?i)\bentity\s+{re.escape(function.module)}\s+is\b", text) for text in texts)


def synthesise(function: LibraryFunction) -> list[Entity]:
    """The function's own entity comes first."""
    if not shutil.which("ghdl"):
        raise CompileError(function.location, f"'{function.module}' is VHDL, and GHDL is not on PATH", INSTALL)
    files = {name: text for name, text in function.files.items() if is_vhdl(name)}
    generics = [f"-g{name}={value}" for name, value in function.parameters.items()]
    failures = []
    with scratch_folder() as scratch:
        for name, text in files.items():
            (scratch / name).write_text(text, encoding="utf-8", errors="surrogateescape")
        for standard in _STANDARDS:
            command = ["ghdl", "--synth", f"--std={standard}", *_FLAGS, *generics, *(f"./{name}" for name in files)]
            try:
                done = subprocess.run(
                    [*command, "-e", function.module],
                    cwd=scratch,
                    capture_output=True,
                    encoding="latin-1",
                    timeout=_MOST_SECONDS,
                    check=False,
                )
            except subprocess.TimeoutExpired as error:
                message = f"GHDL takes more than {_MOST_SECONDS} s over '{function.module}'"
                raise CompileError(function.location, message, "look for a loop that does not end") from error
            if not done.returncode:
                return _read(done.stdout, files)
            failures.append(done.stderr + done.stdout)
    raise _refusal(failures[0], function)


def _refusal(output: str, function: LibraryFunction) -> CompileError:
    lines = [line for line in output.splitlines() if line.strip()]
    located = (re.match(r"(?:\./)?(.+?):(\d+):\d+: ?(?!warning|note)(?:error: )?(\S.*)", line) for line in lines)
    found = next(filter(None, located), None)
    location = Location(found[1], int(found[2])) if found else function.location
    cause = found[3] if found else "it crashed" if "GHDL Bug occurred" in output else " ".join(lines[-1:])
    advice = "GHDL needs VHDL that can be synthesised, with no vendor library, and every file in <REQUIREMENTS>"
    return CompileError(location, f"GHDL cannot synthesise '{function.module}': {cause}", advice)


def _read(dump: str, files: dict[str, str]) -> list[Entity]:
    entities: list[Entity] = []
    location, name = Location("", 0), ""
    lines = {file: text.split("\n") for file, text in files.items()}
    for line in dump.splitlines():
        word, _, rest = line.strip().partition(" ")
        if word == "module":
            entities.append(Entity(rest.partition(" ")[2]))
        elif word == "#":
            file, number, column = rest.removeprefix("./").rsplit(":", 2)
            location, text = Location(file, int(number)), "".join(lines.get(file, [])[int(number) - 1 : int(number)])
            name = re.split(r"[^\w.]", text.expandtabs()[int(column) - 1 :])[0].rpartition(".")[2].lower()
        elif word == "instance" and line.startswith("    "):
            label, number, kind = re.split(r"\{i(\d+)\}: ", rest)
            entities[-1].cells.append(Cell(kind, label, int(number), location, name))
            name = ""
        elif word == "parameters":
            entities[-1].cells[-1].parameters = [each.rpartition("=")[2] for each in rest.split()]
        elif word == "outputs":
            entities[-1].cells[-1].outputs = _nets(rest)
        elif word == "input" and " <-" in rest:
            entities[-1].cells[-1].inputs.append(next(iter(_nets(rest)), None))
        elif word in ("input", "output") and (port := re.fullmatch(r"\\(.+?)(?:\[(\d+|\?)(?::0)?\])?;", rest)):
            width = 0 if port[2] == "?" else int(port[2] or 0) + 1
            entities[-1].ports.append(Port(port[1], width, word == "input"))
    return [entity for entity in entities if entity.name.startswith("\\")]


def _nets(text: str) -> list[Net]:
    return [Net(int(number), int(width)) for number, width in _NET.findall(text)]
