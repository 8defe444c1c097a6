"""The flow of `aoc`: sources become device units, which are also what .aoco, .aocr and .aoclib files hold; units become
a project and an .aocx."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from headrace.bounded import read_bounded
from headrace.diagnostics import NOWHERE, CompileError, Diagnostic, Location, remark
from headrace.driver.collection import rare_collection
from headrace.driver.dialects import Dialect
from headrace.driver.flow import check_files
from headrace.driver.log import Log
from headrace.driver.options import Mode, Options, Product
from headrace.driver.outputs import install, install_file, workspace
from headrace.driver.project_folder import is_free_for_project
from headrace.frontend.opencl.native import SIMULATOR, image_sections, image_tables, native_modules
from headrace.frontend.opencl.program import Program, link_program
from headrace.frontend.opencl.translate import translate
from headrace.frontend.source.debug_types import identifier
from headrace.frontend.units import DeviceModule, decode_units, encode_unit
from headrace.ir.design import Design
from headrace.ir.directives import Attributes
from headrace.ir.requests import Cause
from headrace.targets.board_model import Board
from headrace.targets.boards import find_board
from headrace.toolchain.cache import cached
from headrace.toolchain.opencl import IMAGE_LIMIT_BYTES, compile_modules, write_image

_SUFFIXES = {Product.OBJECT: ".aoco", Product.EARLY_IMAGE: ".aocr", Product.PROGRAM: ".aocx"}
_EMULATOR_CALLS = "define void @hr_run_work_group() {\n  ret void\n}\n"
"""Hardware has no need of this, so it is no reason to warn that it would refuse a kernel."""


@dataclass(frozen=True)
class OpenCL(Dialect):
    board: Board = field(default_factory=lambda: find_board("", None)[0])

    def fit_ports(self, design: Design) -> None:
        super().fit_ports(design)
        names = [memory.name for memory in self.board.memories]
        for index, request in enumerate(design.requests):
            if Attributes.of(request.directive).buffer_location not in (None, *names):
                design.requests[index] = replace(request, declined=Cause.NO_SUCH_MEMORY)


@dataclass
class KernelOptions(Options):
    dialect: OpenCL = field(default_factory=lambda: OpenCL("opencl", (), (), "", "", components=False))
    mode: Mode = Mode.HARDWARE
    board: str = ""
    depth_model: str = "default"
    show_report: bool = False
    list_boards: bool = False

    @property
    def program(self) -> Path:
        named = self.output or Path([*(file.path for file in self.sources), *self.objects, Path("a")][0].stem + ".aocx")
        if named.suffix in _SUFFIXES.values():
            return named.with_suffix(_SUFFIXES[self.product])
        return named.with_name(named.name + _SUFFIXES[self.product])

    @property
    def project(self) -> Path:
        """Intel's name for it may be that of the user's own folder, or of the host."""
        folder = self.program.with_suffix("")
        return folder if is_free_for_project(folder) else self.program.with_suffix(".prj")


@rare_collection()
def run(options: KernelOptions, log: Log) -> None:
    inputs = [*(file.path for file in options.sources), *options.objects]
    if not inputs:
        raise CompileError(NOWHERE, "no input files", "name a .cl file; see -help")
    check_files(inputs, options.program)
    log.say(options.remarks)
    units = [compile_source(file.path, options, log) for file in options.sources]
    units += (unit for path in [*options.objects, *_libraries(options.link_flags)] for unit in read_units(path))
    options.program.parent.mkdir(parents=True, exist_ok=True)
    with workspace(options.program) as scratch:
        output = scratch / "output"
        if options.product is not Product.PROGRAM:
            output.write_bytes(b"".join(map(encode_unit, units)))
        if options.product is Product.OBJECT and not options.show_report:
            install_file(output, options.program)
        else:
            _link(units, options, output, log)


def compile_source(path: Path, options: KernelOptions, log: Log) -> DeviceModule:
    depth_model = options.depth_model if options.mode is Mode.EMULATION else "strict"
    flags = [f"-DAOCL_BOARD_{identifier(options.dialect.board.name).lstrip('_')}", *options.compile_flags]
    with log.step(f"compiling {path}"):
        module, messages = translate(path, flags, depth_model, options.reassociate)
    log.say(messages)
    return DeviceModule(module, flush=options.flush)


def build_library(inputs: Sequence[Path], output: Path) -> None:
    """Joins manifests of RTL functions, with their models, and objects."""
    from headrace.frontend.manifest import read_manifest

    check_files(inputs, output)
    units, log = [], Log()
    for path in inputs:
        if path.suffix.lower() != ".xml":
            units += read_units(path)
            continue
        manifest = read_manifest(path)
        log.say(manifest.remarks)
        models = [compile_source(model, KernelOptions(), log) for model in dict.fromkeys(manifest.models)]
        units += (replace(model, library=tuple(manifest.functions)) for model in models or [DeviceModule()])
    with workspace(output) as scratch:
        (scratch / "library").write_bytes(b"".join(map(encode_unit, units)))
        install_file(scratch / "library", output)


def read_units(path: Path) -> list[DeviceModule]:
    data = read_bounded(path, IMAGE_LIMIT_BYTES)
    try:
        return decode_units(data)
    except CompileError as error:
        message = "this file is damaged, or was not made by this version of Headrace"
        raise CompileError(Location(str(path), 0), message, "build it again from its sources") from error


def _link(units: Sequence[DeviceModule], options: KernelOptions, output: Path, log: Log) -> None:
    emulation, board = options.mode is Mode.EMULATION, options.dialect.board
    library = tuple(function for unit in units for function in unit.library)
    # The module of a library is its model, which only the emulator runs.
    modules = [unit.module for unit in units if unit.module and (emulation or not unit.library)]
    memories = {memory.name: number for number, memory in enumerate(board.memories)}
    with log.step("linking the kernels"):
        opaque = () if emulation else [function.name for function in library]
        program = link_program(modules, opaque, memories, emulation, f"{options.mode}{board}{options.clock}")
    log.say(_remarks(program, board))
    unit = DeviceModule(kernels=tuple(program.sources), library=library, flush=options.flush_with(units))
    linked = [unit, *map(DeviceModule, program.modules)]
    if emulation:
        _emulate(program, linked, options, output, log)
    else:
        _synthesise(program, linked, options, output, log)


def _emulate(program: Program, linked: list[DeviceModule], options: KernelOptions, output: Path, log: Log) -> None:
    from headrace.driver.designs import warn_of_refusals
    from headrace.frontend.operator_library import native_objects

    warn_of_refusals([*linked, DeviceModule(_EMULATOR_CALLS)], options, log)
    if options.product is Product.PROGRAM:
        with log.step(f"generating native code for {options.program}"):
            modules, maths = native_modules(program, options.flush_with(linked))
            compile_modules(modules, output.with_suffix(".o"))
            write_image(_tables(program, options), [output.with_suffix(".o"), *native_objects(maths, cached)], output)
    install_file(output, options.program)


def _synthesise(program: Program, linked: list[DeviceModule], options: KernelOptions, output: Path, log: Log) -> None:
    from headrace.driver.boards import build_device
    from headrace.driver.designs import import_designs
    from headrace.driver.projects import build_projects

    if not program.kernels:
        raise CompileError(NOWHERE, "there is no kernel to build hardware for", "mark a function __kernel")
    designs = import_designs(linked, options, log)
    (project,) = build_projects(designs, options, output.parent, log, linked)
    built = {project.folder: project.destination}
    try:
        if options.product is Product.PROGRAM:
            signatures = {each.symbol: kernel for kernel in program.kernels for each in kernel.sources(program.suffix)}
            write_image(_tables(program, options), build_device(project, options, log, SIMULATOR, signatures), output)
        built[output] = options.program
    finally:  # the RTL and the report are of use without a simulator
        log.say(install(built))
    if options.show_report:
        from headrace.report import load_report, print_report
        from headrace.report.intel import usage_summary

        print(usage_summary(load_report(options.project)), end="\n\n")
        print_report(options.project, False)


def _tables(program: Program, options: KernelOptions) -> str:
    emulation = options.mode is Mode.EMULATION
    sections = {".acl.board": options.dialect.board.name, ".acl.target": "emulator" if emulation else "simulator"}
    return image_tables(program, emulation) + image_sections(sections)


def _remarks(program: Program, board: Board) -> Iterator[Diagnostic]:
    names = {channel.name for channel in board.channels or ()}
    for channel in program.channels:
        if channel.outside and board.channels is not None and channel.outside.name not in names:
            yield remark(NOWHERE, f"the board has no I/O channel '{channel.outside.name}'; the design has its ports")


def _libraries(link_flags: Sequence[str]) -> Iterator[Path]:
    folders = [*(Path(flag[2:]) for flag in link_flags if flag.startswith("-L")), Path()]
    for name in (flag[2:] for flag in link_flags if flag.startswith("-l")):
        found = next(
            (path for folder in folders for end in ("", ".aoclib") if (path := folder / f"{name}{end}").is_file()), None
        )
        if not found:
            raise CompileError(NOWHERE, f"cannot find the library '{name}'", "give its folder with -L")
        yield found
