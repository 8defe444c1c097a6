"""Builds a project for its board: `kernel_system`, the bitstream, and the device that a host links with."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from headrace.boards import bitstream, vendor_flow
from headrace.boards.bundle import Bundle, Manifest
from headrace.boards.system import System, build_system
from headrace.boards.tables import tables_cpp
from headrace.diagnostics import NOWHERE, CompileError, Diagnostic, remark
from headrace.driver.log import Log
from headrace.driver.options import Mode, Options
from headrace.driver.outputs import write_files
from headrace.driver.projects import Project, without_vhdl
from headrace.frontend.opencl.kernels import Kernel as Signature
from headrace.targets.board_model import Board
from headrace.targets.buses import Bus
from headrace.targets.open_boards import OpenBoard
from headrace.toolchain.runtime import board_library, board_tables

_SIMULATOR_ALONE = "headrace_simulator_alone"


def build_device(
    project: Project, options: Options, log: Log, export: str = "", signatures: Mapping[str, Signature] = {}
) -> list[str]:
    """What to link in order to run the project's kernels, on a board or else in a simulation."""
    system = _system(project, options, log, signatures)
    if not system:
        return project.build_simulation(options, log, export)
    folder, board = project.folder / "board", system.board
    write_files(folder / "rtl", system.files)
    if board.open:
        bundle = _for_open_board(system, board.open, folder, options, log)
    else:
        bundle = _for_package(system, folder, options, log, bool(signatures))
    # For want of Quartus, the design is simulated as for any other target, unless HEADRACE_BOARD asks for more.
    lacks_quartus = options.makes_bitstream and not bundle.bitstream
    simulation = project.build_simulation(options, log, _SIMULATOR_ALONE) if lacks_quartus else []
    with log.step("building the board's device"):
        source = tables_cpp(system, export, _SIMULATOR_ALONE if simulation else "")
        tables = board_tables(source, {"bundle": bundle.archive(), "bitstream": bundle.bitstream})
        return [str(tables), str(board_library()), *simulation, "-ldl"]


def _system(project: Project, options: Options, log: Log, signatures: Mapping[str, Signature]) -> System | None:
    board, hardware = options.dialect.board, project.hardwares[0]
    if not (board and (board.open or board.package) and options.mode is Mode.HARDWARE and options.drives_board):
        return None
    if obstacle := _obstacle(board, options):
        log.say([obstacle])
        return None
    try:
        with log.step("building kernel_system"):
            return build_system(hardware.plan, board, options.counters, without_vhdl(hardware), signatures)
    except CompileError as error:
        if board.open:
            raise
        message = f"the design can only be simulated: {error.diagnostic.message}"
        log.say([replace(error.diagnostic, severity="warning", message=message)])
        return None


def _obstacle(board: Board, options: Options) -> Diagnostic | None:
    if options.bus is not Bus.AVALON or not options.is_on_board:
        return remark(NOWHERE, f"with another bus or part than {board.name}'s, the design is only simulated")
    if board.open and not bitstream.tool_versions():
        message = f"the tools that build for {board.name} are not installed, so the design is only simulated"
        return Diagnostic("warning", NOWHERE, message, "pip install 'headrace[board]'")
    return None


def _for_open_board(system: System, board: OpenBoard, folder: Path, options: Options, log: Log) -> Bundle:
    lanes = [len(memory.banks) for memory in system.memories]
    with log.step("building the LiteX system"):
        around = bitstream.surroundings(board, system.plan.target.clock_mhz, lanes)
    if clash := set(around.real) & set(system.files):
        raise CompileError(NOWHERE, f"a board has a file of its own that is called {min(clash)}", "rename the other")
    write_files(folder / "rtl", around.real)
    write_files(folder, {"pins.lpf": around.pins})
    manifest = Manifest(board.name, system.id, board.loader, has_ethernet=board.ethernet is not None)
    bundle = Bundle(manifest, system.files | around.simulated)
    if not options.makes_bitstream:
        return bundle
    files = system.files | around.real
    made = bitstream.make_bitstream(
        folder / "rtl", files, folder / "pins.lpf", system.plan, options.seed, lambda name: _long_step(name, log)
    )
    name = f"{system.plan.design.name}.bit"
    shutil.copyfile(made / f"{bitstream.TOP}.bit", folder / name)
    shutil.copyfile(made / "figures.json", folder / "figures.json")
    figures = json.loads((made / "figures.json").read_text())
    wanted = system.plan.target.clock_mhz
    reached = min(figures["clocks"].values(), key=lambda clock: abs(clock["wanted_mhz"] - wanted))["reached_mhz"]
    area = f"{figures['lut4s']:,} LUT4s, {figures['block_rams']} block RAMs and {figures['dsps']} DSP blocks"
    log.say([f"headrace: {options.project / 'board' / name} has {area}, and reaches {reached:.0f} MHz of {wanted:g}"])
    return replace(bundle, bitstream=(folder / name).read_bytes())


def _for_package(system: System, folder: Path, options: Options, log: Log, is_opencl: bool) -> Bundle:
    board, data = system.board, b""
    assert board.package
    write_files(folder, vendor_flow.handoff_files(system))
    if options.makes_bitstream and vendor_flow.has_quartus():
        with _long_step("running the board package's Quartus flow", log):
            data = vendor_flow.compile_package(system, folder, options.project.with_suffix(".quartus"))
    elif options.makes_bitstream:
        log.say([remark(NOWHERE, f"Quartus was not found, so there is no bitstream for {board.name}")])
    if is_opencl:
        vendor_flow.write_package(system, data, folder / f"{system.plan.design.name}.aocx")
    manifest = Manifest(board.name, system.id, "", board.package.libraries, board.memories, board.channels or ())
    return Bundle(manifest, system.files, data)


@contextmanager
def _long_step(name: str, log: Log) -> Iterator[None]:
    """It takes minutes, so a log names it too."""
    log.say([f"headrace: {name}"])
    with log.step(name):
        yield
