"""From `kernel_system` to the bitstream of an open board, with LiteX, Yosys, nextpnr and ecppack."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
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
BLOCKS = sorted((_HERE / "blocks").glob("*.v"))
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


def surroundings(board: OpenBoard, megahertz: float, lanes: list[int]) -> Surroundings:
    """`lanes` has a count for each port of the design."""
    words = [board.name, str(megahertz), *map(str, lanes)]

    def build(into: Path) -> None:
        command = [sys.executable, "-P", "-m", "headrace.boards.soc", str(into), *words]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            message = f"LiteX cannot build {board.name} at {megahertz:g} MHz: {done.stderr.strip().splitlines()[-1]}"
            raise CompileError(NOWHERE, message, f"the board's usual clock is {board.clock_mhz:g} MHz")

    sources = [_HERE / f"{name}.py" for name in ("soc", "dram", "links", "facts")]
    folder = cached("litex", [repr(board), *words, *tool_versions(), *sources], build)
    blocks = {path.name: path.read_text() for path in BLOCKS}
    real, simulated = (
        {f"{TOP}.v": (folder / kind / f"{TOP}.v").read_text()} | blocks for kind in ("real", "simulated")
    )
    return Surroundings(real, simulated, (folder / "real" / f"{TOP}.lpf").read_text())


def verilog_sources(top: str, folder: Path, files: Iterable[str]) -> Sources:
    """The others are only there to be included."""
    return Sources(top, folder, [name for name in files if name.lower().endswith((".v", ".sv"))])


def make_bitstream(folder: Path, files: Mapping[str, str], pins: Path, plan: DesignPlan, seed: int, step: Step) -> Path:
    """`files` are in `folder`. Returns a folder with `system.bit` and `figures.json`."""
    target = plan.target

    def build(into: Path) -> None:
        with step("mapping the system with Yosys"):
            module = synthesis.map_to_cells(verilog_sources(TOP, folder, files), FLOWS["ecp5"])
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
        clocks = {
            name: {"reached_mhz": round(reached, 1), "wanted_mhz": wanted}
            for name, _, reached, wanted in _limits(report)
        }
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


def _limits(report: Json) -> Iterator[tuple[str, Json, float, float]]:
    """The slowest path of each clock, with its name, the megahertz that it reaches and those that it must.

    nextpnr takes any two clocks as unrelated, but a PHY that runs at twice the system's rate counts on their edges.
    """
    wanted = {net: clock["constraint"] for net, clock in report["fmax"].items()}
    for path in report["critical_paths"]:
        start, end = (path[key].partition(" ")[2] for key in ("from", "to"))
        if start == end and end in wanted:
            yield _clock_name(end), path, report["fmax"][end]["achieved"], wanted[end]
        elif start in wanted and end in wanted and round(wanted[start] / wanted[end], 2) in (0.5, 2):
            reached = 1000 / sum(hop["delay"] for hop in path["path"])
            yield f"{_clock_name(start)} to {_clock_name(end)}", path, reached, max(wanted[start], wanted[end])


def _check_clocks(plan: DesignPlan, report: Json, module: Json, folder: Path) -> None:
    for name, path, reached, wanted in _limits(report):
        if reached >= wanted:
            continue
        places = {item.location.brief: item.location.user for item in plan.area if item.location.is_users}
        notes: list[Diagnostic] = []
        for source, run in groupby(critical_path({"critical_paths": [path]}, module, folder), lambda step: step.source):
            steps, place = list(run), places.get(source, NOWHERE)
            text = f"{sum(step.ns for step in steps):.1f} ns of the slowest path, up to {steps[-1].signal}"
            notes.append(
                note(Location(place.file, place.line), text + f" ({source})" * bool(source and not place.line))
            )
        message = f"the clock is missed: {name} reaches {reached:.1f} MHz of {wanted:.1f}"
        raise CompileError(NOWHERE, message, "ask for a lower clock, or try another seed", notes)
