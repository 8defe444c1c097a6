"""From `kernel_system` to the bitstream of an open board, with LiteX, Yosys, nextpnr and ecppack."""

import json
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from itertools import groupby
from pathlib import Path

from headrace.diagnostics import NOWHERE, CompileError, Diagnostic, Location, note
from headrace.plan.model import DesignPlan
from headrace.report.fit import ADVICE, costliest_lines
from headrace.targets.open_boards import OpenBoard
from headrace.targets.parts import capacity
from headrace.toolchain import synthesis
from headrace.toolchain.cache import cached
from headrace.toolchain.critical_path import critical_path
from headrace.toolchain.synthesis import FLOWS, NEXTPNR, YOSYS, Json, Pinout, Sources

TOP = "system"
_PACKAGES = ("litex", "litedram", "liteeth", "litex-boards", "migen", YOSYS, NEXTPNR)
_HERE = Path(__file__).parent
_KINDS = {"lut4s": ("luts", "LUT4s"), "registers": ("registers", "registers"), "dsps": ("dsps", "DSP blocks")}
_KINDS["block_rams"] = "block_rams", "block RAMs"

Step = Callable[[str], AbstractContextManager[None]]


@dataclass(frozen=True)
class Surroundings:
    """The Verilog around `kernel_system`, by file name."""

    real: dict[str, str]
    simulated: dict[str, str]
    pins: str


def tool_versions() -> list[str]:
    """None if any is missing."""
    try:
        return list(map(version, _PACKAGES))
    except PackageNotFoundError:
        return []


def surroundings(board: OpenBoard, megahertz: float, ports: int) -> Surroundings:
    def build(into: Path) -> None:
        command = [sys.executable, "-P", "-m", "headrace.boards.soc", board.name, str(megahertz), str(ports), str(into)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            message = f"LiteX cannot build {board.name} at {megahertz:g} MHz: {done.stderr.strip().splitlines()[-1]}"
            raise CompileError(NOWHERE, message, f"the board's usual clock is {board.clock_mhz:g} MHz")

    sources = [_HERE / f"{name}.py" for name in ("soc", "links", "facts")]
    folder = cached("litex", [repr((board, megahertz, ports)), *tool_versions(), *sources], build)
    blocks = {f"headrace_{path.name}": path.read_text() for path in sorted((_HERE / "blocks").glob("*.v"))}
    real, simulated = (
        {f"{TOP}.v": (folder / kind / f"{TOP}.v").read_text()} | blocks for kind in ("real", "simulated")
    )
    return Surroundings(real, simulated, (folder / "real" / f"{TOP}.lpf").read_text())


def make_bitstream(folder: Path, files: Mapping[str, str], pins: Path, plan: DesignPlan, seed: int, step: Step) -> Path:
    """`files` are in `folder`. Returns a folder with `system.bit` and `figures.json`."""
    target = plan.target

    def build(into: Path) -> None:
        with step("mapping the system with Yosys"):
            names = [name for name in files if name.lower().endswith((".v", ".sv"))]
            module = synthesis.map_to_cells(Sources(TOP, folder, names), FLOWS["ecp5"])
        figures = synthesis.count_cells(synthesis.cell_kinds(module), FLOWS["ecp5"])
        _check_fit(plan, figures)
        with step("placing and routing it with nextpnr"):
            try:
                report = synthesis.route(
                    module, TOP, target.part, target.clock_mhz, seed, Pinout(pins, into / "config")
                )
            except CompileError as error:
                notes = costliest_lines(plan, "luts", "LUT4s")
                raise CompileError(NOWHERE, error.diagnostic.message, ADVICE["luts"], notes) from None
        _check_clocks(plan, report, module, folder)
        with step("packing the bitstream"):
            synthesis.pack(into / "config", into / f"{TOP}.bit")
        (into / "config").unlink()
        clocks = {_clock_name(name): each for name, each in report["fmax"].items()}
        (into / "figures.json").write_text(json.dumps({"part": target.part, **figures, "clocks": clocks}, indent=1))

    texts = [target.part, str(seed), *tool_versions(), *files, *files.values()]
    return cached("bitstream", [*texts, Path(synthesis.__file__), pins], build)


def _clock_name(net: str) -> str:
    return net.removeprefix("$glbnet$").removesuffix("$TRELLIS_IO_IN")


def _check_fit(plan: DesignPlan, figures: Json) -> None:
    room = capacity(plan.target)
    for figure, (kind, name) in _KINDS.items():
        if figures[figure] > getattr(room, kind):
            message = (
                f"'{plan.design.name}' does not fit: with the board's own logic it needs {figures[figure]:,} {name}"
            )
            message += f", and {plan.target.part} has {round(getattr(room, kind)):,}"
            raise CompileError(NOWHERE, message, ADVICE[kind], costliest_lines(plan, kind, name))


def _check_clocks(plan: DesignPlan, report: Json, module: Json, folder: Path) -> None:
    for net, clock in report["fmax"].items():
        if clock["achieved"] >= clock["constraint"]:
            continue
        paths = [each for each in report["critical_paths"] if each["from"].endswith(net) and each["to"].endswith(net)]
        steps = critical_path({"critical_paths": paths}, module, folder)
        files = {item.location.brief: item.location.user for item in plan.area if item.location.is_users}
        notes: list[Diagnostic] = []
        for source, run in groupby(steps, lambda each: each.source):
            passed, place = list(run), files.get(source)
            text = f"{sum(each.ns for each in passed):.1f} ns of the slowest path, up to {passed[-1].signal}"
            notes.append(
                note(
                    Location(place.file, place.line) if place else NOWHERE,
                    f"{source} {text}" if source and not place else text,
                )
            )
        message = f"the clock {_clock_name(net)} reaches {clock['achieved']:.1f} MHz of {clock['constraint']:.1f}"
        raise CompileError(NOWHERE, message, "ask for a lower clock, or try another seed", notes)
