"""Checks the assertions of a bench with Yosys and its ABC, for all inputs and all initial values.

A bench's assertion `witness` must fail: it denies that something of interest can happen, and so shows that the
assumptions leave the block room to work.
"""

import json
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from headrace.driver.outputs import write_files
from headrace.scratch import scratch_folder
from headrace.toolchain.synthesis import YOSYS, run_tool

_BENCHES = Path(__file__).parent / "benches"
_WITNESS_DEPTH = 60
_TO_GATES = (
    "memory -nordff; async2sync; chformal -lower; opt_clean; setundef -undriven -anyseq; opt -fast -keepdc; "
    "techmap; setundef -anyseq; opt -fast -keepdc; dffunmap; aigmap; opt_clean; delete -output"
)


class Violated(Exception):
    pass


@dataclass(frozen=True)
class Proof:
    bench: str
    """The module, and its file in `benches/`."""
    verilog: Mapping[str, str]
    """What is proved, by file name."""
    macros: Mapping[str, int] = field(default_factory=dict)
    depth: int = 0
    """The cycles from reset that it covers. 0 asks for all, by an inductive invariant (Bradley's IC3)."""


def prove(proof: Proof) -> None:
    macros = " ".join(f"-D{name}={value}" for name, value in proof.macros.items())
    read = f"read_verilog -sv -formal {macros} {' '.join(proof.verilog)} {proof.bench}.sv"
    read += f"; prep -flatten -top {proof.bench}; check -assert"
    safe = f"chformal -remove c:witness; {_TO_GATES}; write_aiger -zinit -ywmap names.json safe.aig"
    seen = f"chformal -assert -remove c:* c:witness %d; {_TO_GATES}; write_aiger -zinit seen.aig"
    with scratch_folder() as folder:
        write_files(folder, {path.name: path.read_text() for path in _BENCHES.iterdir()} | dict(proof.verilog))
        run_tool(YOSYS, [f"{read}; design -save whole; {safe}; design -load whole; {seen}"], folder, proof.bench)
        said = _abc(folder, "safe", f"orpos; scorr; dc2; bmc3 -F {proof.depth}" if proof.depth else "orpos; dc2; pdr")
        if "was asserted" in said:
            (number, cycle), *_ = re.findall(r"Output (\d+) .* asserted in frame (\d+)", _abc(folder, "safe", "bmc3"))
            names = json.loads((folder / "names.json").read_text())["asserts"]
            raise Violated(f"{names[int(number)][0]} fails in cycle {cycle}")
        if not re.search(rf"Property proved|No output asserted in {proof.depth} frames|Explored all reachable", said):
            raise RuntimeError(f"ABC reached no verdict:\n{said}")
        if "was asserted" not in _abc(folder, "seen", f"bmc3 -F {proof.depth or _WITNESS_DEPTH}"):
            raise Violated(f"{proof.bench} never reaches its witness, so it proves too little")


def _abc(folder: Path, name: str, commands: str) -> str:
    pyosys = find_spec("pyosys")
    assert pyosys and pyosys.origin
    command = [
        str(Path(pyosys.origin).with_name("yosys-abc")),
        "-s",
        "-c",
        f"read {name}.aig; fold; strash; {commands}",
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
