"""From designs to project folders in Intel's layout: RTL, report and Quartus project."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from headrace.diagnostics import CompileError
from headrace.driver.advice.help import add_help
from headrace.driver.hardware import Hardware, synthesise
from headrace.driver.log import Log
from headrace.driver.options import Mode, Options
from headrace.driver.outputs import write_files
from headrace.driver.planning import plan_designs
from headrace.driver.recipe import Command, write_recipe
from headrace.driver.request import Request
from headrace.frontend.units import DeviceModule
from headrace.frontend.vhdl.netlist import is_vhdl
from headrace.frontend.vhdl.verilog import stand_ins
from headrace.ir.design import Design
from headrace.plan.choices import encode_choices
from headrace.report import write_report
from headrace.report.fit import part_warnings
from headrace.rtl.interfaces import handoff_files
from headrace.targets.board_model import Board
from headrace.targets.buses import Bus
from headrace.targets.parts import FAMILIES, speed_grade
from headrace.toolchain import quartus
from headrace.toolchain.simulation_sources import BankShape
from headrace.toolchain.verilator import Model, build_simulation


@dataclass(frozen=True)
class Project:
    folder: Path
    """Where it is written, in the scratch folder."""
    destination: Path
    hardwares: list[Hardware]

    def write(self, options: Options) -> None:
        sources = {}
        for hardware in (each for chosen in self.hardwares for each in (chosen, chosen.avalon) if each):
            place, rtl = _rtl_folder(hardware), hardware.files | _library_files(hardware)
            portable = rtl
            with suppress(CompileError):  # Quartus reads the VHDL itself, and a simulation gives the reason.
                portable = hardware.files | without_vhdl(hardware)
            handoff = handoff_files(hardware.top, rtl, portable)
            write_files(self.folder / place, rtl | portable | hardware.top.files | handoff)
            if hardware.top.bus is Bus.AVALON:
                sources[hardware.design.name] = [(".." / place / name).as_posix() for name in rtl]
        write_files(self.folder / "quartus", quartus.project_files(sources, options.target, options.seed))
        (self.folder / "verification").mkdir()
        write_report(self.folder, [each.plan for each in self.hardwares], [each.report for each in self.hardwares])
        choices = {hardware.design.name: hardware.plan.choices for hardware in self.hardwares}
        (self.folder / "reports" / "choices.json").write_bytes(encode_choices(choices))

    def build_simulation(self, options: Options, log: Log, export: str = "") -> list[str]:
        """What to link in order to run the Verilog files of this project."""
        models = []
        for hardware in self.hardwares:
            place = self.folder / _rtl_folder(hardware)
            libraries = [place / name for name in without_vhdl(hardware)]
            models.append(
                Model(
                    hardware.top,
                    [place / name for name in hardware.files],
                    libraries,
                    _banks(hardware.design, options.dialect.board),
                )
            )
        with log.step("building the simulation"):
            notice = options.mode is Mode.HARDWARE
            return build_simulation(
                models,
                self.destination,
                options.target,
                waveforms=options.waveforms,
                hardware_notice=notice,
                export=export,
            )


def build_projects(
    designs: Sequence[Design], options: Options, scratch: Path, log: Log, units: Sequence[DeviceModule]
) -> list[Project]:
    """One project, unless each kernel of a SYCL program is to have its own."""
    target = options.target
    if options.verbose:
        family = FAMILIES[target.family].title
        facts = {"part name": target.part, "family name": family, "speed grade": speed_grade(target)}
        log.say(f"Target FPGA {name}: {value}" for name, value in facts.items())
    log.say(part_warnings(target))
    hardwares = []
    for design, plan in zip(designs, plan_designs(designs, options, log, units), strict=True):
        with log.step(f"synthesising {plan.design.name}"):
            hardwares.append(synthesise(plan, options.counters, options.bus))
        log.say(hardwares[-1].remarks)
        with log.step(f"trying directives on {design.name}"):
            log.say(
                add_help(
                    hardwares[-1].report,
                    design,
                    plan,
                    target,
                    not (options.choices or options.supposing or plan.spending),
                )
            )

    groups = [hardwares] if options.dialect.components else [[hardware] for hardware in hardwares]
    projects = []
    for index, group in enumerate(groups):
        destination = Path(f"{options.project}_{index}") if index else options.project
        projects.append(Project(scratch / f"project{index}" / destination.name, destination, group))
        with log.step(f"writing {destination}"):
            projects[-1].write(options)
            if options.request:
                compiles = dict.fromkeys(
                    Command(Path(u.command[0]), Request(u.command[1:])) for u in units if u.command
                )
                link = options.request
                if target.budget and not options.budget:  # It came from the environment, which a later build may lack.
                    link = replace(link, words=(*link.words, f"--budget={target.budget.text}"))
                write_recipe(projects[-1].folder, destination, [*compiles, Command(Path.cwd(), link)])
    return projects


def _banks(design: Design, board: Board | None) -> BankShape:
    """Only a package says enough of its memory to model the banks."""
    if not (board and board.package):
        return BankShape()
    memory = board.memories[0]
    ports = tuple(port.name for port in design.ports if board.memory_of(port.space) is memory)
    return BankShape(
        ports, len(memory.banks), memory.data_bits // 8, memory.interleaved_bytes or memory.banks[0].size or 1
    )


def _rtl_folder(hardware: Hardware) -> Path:
    if hardware.top.bus is not Bus.AVALON:
        return Path(hardware.top.bus, hardware.design.name)
    return Path("components", hardware.design.name) if hardware.design.interface == "hls" else Path()


def without_vhdl(hardware: Hardware) -> dict[str, str]:
    """The libraries' files, for tools that read only Verilog."""
    files = {name: text for name, text in _library_files(hardware).items() if not is_vhdl(name)}
    if verilog := stand_ins(hardware.design.library_functions.values()):
        files[f"{hardware.design.name}.from_vhdl.v"] = verilog
    return files


def _library_files(hardware: Hardware) -> dict[str, str]:
    files: dict[str, str] = {}
    for function in hardware.design.library_functions.values():
        for name, text in function.files.items():
            if name in hardware.files or files.setdefault(name, text) != text:
                message = f"design '{hardware.design.name}' has another file that is called {name}"
                raise CompileError(function.location, message, "rename the library's file")
    return files
