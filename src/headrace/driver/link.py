"""The link step, which sees the whole design. Only it needs to know the device and the mode."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from headrace.diagnostics import NOWHERE, CompileError, Diagnostic, remark
from headrace.driver.compile import Compiled, describe, run_front_end, write_object
from headrace.driver.log import Log
from headrace.driver.options import Mode, Options, Product
from headrace.driver.outputs import install, workspace
from headrace.faults import optional
from headrace.frontend.units import SECTION, DeviceModule, decode_units
from headrace.toolchain import linker
from headrace.toolchain.runtime import LINK_FLAGS, runtime_library


def link_program(options: Options, log: Log) -> None:
    with workspace(options.program) as scratch, ThreadPoolExecutor(max_workers=4) as pool:
        _Link(options, log, scratch, pool).run()


class _Link:
    def __init__(self, options: Options, log: Log, scratch: Path, pool: Executor) -> None:
        self.options, self.log, self.scratch, self.pool = options, log, scratch, pool
        self.built: dict[Path, Path] = {}
        """Where each output that is ready in the scratch folder belongs."""
        self.native: list[Future[Path]] = []

    def run(self) -> None:
        options = self.options
        if options.product in (Product.PROGRAM, Product.IMAGE):
            self.pool.submit(runtime_library)  # warms the cache meanwhile
        units = self._compile_and_gather()
        names = {kernel.name for unit in units for kernel in unit.kernels}
        if names and not options.mode_chosen:
            _follow_objects(units, options)
            self.log.say(options.find_board())
        if options.mode is Mode.EMULATION and options.product is Product.PROJECT and not options.hardware_only:
            options.product = Product.PROGRAM
        _check_kernels_found(names, options)
        if names:
            self._check_variables(units)
        if names and options.mode is Mode.EMULATION:
            from headrace.driver.designs import warn_of_refusals

            warn_of_refusals(units, options, self.log)
        self._link(units, self._build_hardware(units) if names and options.mode is not Mode.EMULATION else [])
        self._install()
        if options.run_quartus and options.mode is not Mode.EMULATION:
            from headrace.toolchain.quartus import compile_project

            with self.log.step("running Quartus"):
                compile_project(options.project / "quartus")

    def _compile_and_gather(self) -> list[DeviceModule]:
        """The device code of the sources, the objects, and the members of archives that the program uses."""
        options = self.options
        sources = [describe(file, options, options.program) for file in options.sources]
        compiled = list(self.pool.map(lambda source: run_front_end(source, options, self.log), sources))
        binaries = [*options.objects, *_archives(options.link_flags)]
        if (
            binaries
            or options.product is not Product.PROJECT
            or (options.mode is Mode.EMULATION and not options.hardware_only)
        ):
            self.native = [self.pool.submit(self._object, each, index) for index, each in enumerate(compiled)]
        if not binaries:
            return [each.unit for each in compiled if each.unit]
        with self.log.step("reading the objects"):
            linker.combine(self._static_inputs(), self.scratch / "all.o")
            return decode_units(linker.take_section(self.scratch / "all.o", SECTION))

    def _check_variables(self, units: Sequence[DeviceModule]) -> None:
        from headrace.frontend.llvm.shared_variables import shared_variables

        options = self.options
        kernels = list({kernel.symbol: kernel for unit in units for kernel in unit.kernels}.values())
        designs = [[kernel] for kernel in kernels] if options.dialect.components else [kernels]
        errors = shared_variables(units, designs, has_host=options.product is Product.PROGRAM)
        warnings: list[Diagnostic] = []
        with self.log.step("checking the variables"):
            if options.mode is Mode.EMULATION:
                with optional("checking the variables", warnings):
                    warnings += (replace(error.diagnostic, severity="warning") for error in errors)
            elif error := next(errors, None):
                raise error
        self.log.say(warnings)

    def _object(self, compiled: Compiled, index: int) -> Path:
        path = self.scratch / f"{index}-{compiled.source.path.stem}.o"
        write_object(compiled, self.options, path, self.log)
        return path

    def _objects(self) -> list[Path]:
        return [future.result() for future in self.native] + self.options.objects

    def _static_inputs(self) -> list[str | Path]:
        objects, archives = self._objects(), list(_archives(self.options.link_flags))
        if not objects or "-Wl,--whole-archive" in self.options.link_flags:
            return [*objects, "-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive"]
        return [*objects, *_group(archives)]

    def _build_hardware(self, units: Sequence[DeviceModule]) -> list[str]:
        """Writes the projects, and returns what to link in order to run them."""
        from headrace.driver import reuse
        from headrace.driver.designs import import_designs

        options = self.options
        designs = import_designs(units, options, self.log)
        simulated = options.product in (Product.PROGRAM, Product.IMAGE)
        fingerprint = reuse.fingerprint(designs, options) if simulated and options.reuse_hardware else ""
        if fingerprint and (simulation := reuse.recall(options.project, fingerprint)):
            self.log.say([remark(NOWHERE, f"the kernels have not changed, so {options.project} is used again")])
            return simulation

        from headrace.driver.boards import build_device
        from headrace.driver.projects import build_projects

        projects = build_projects(designs, options, self.scratch, self.log, units)
        self.built |= {project.folder: project.destination for project in projects}
        if not simulated:
            return []
        try:
            simulation = build_device(projects[0], options, self.log)
        except CompileError:
            self._install()  # the RTL and the report are of use without a simulator
            raise
        if fingerprint:
            reuse.remember(projects[0].folder, fingerprint, simulation)
        return simulation

    def _link(self, units: Sequence[DeviceModule], design: Sequence[str | Path]) -> None:
        options, output = self.options, self.scratch / "output"
        if options.product is Product.PROJECT:
            return
        mark = [f"-Wl,--require-defined={linker.SIMULATION_ONLY}"] if design else []
        if options.mode is Mode.EMULATION and any(unit.target for unit in units):
            mark = [f"-Wl,--wrap={linker.SIMULATION_ONLY}"]  # a flag asked for emulation, so hide the objects' mark
        with self.log.step(f"linking {options.program}"):
            if options.product is Product.PROGRAM:
                libraries = [*options.link_flags, *design, *_maths(units), runtime_library()]
                self.log.say([linker.link([*self._objects(), *_group(libraries), *LINK_FLAGS, *mark], output)])
            else:
                image = self.scratch / "image.o"
                static = [each for each in design if not str(each).startswith("-")]
                finished = options.product is Product.IMAGE
                linker.combine([*self._static_inputs(), *_group([*static, *_maths(units)] if finished else [])], image)
                if finished:
                    linker.take_section(image, SECTION)
                linker.archive([image], output)
        self.built[output] = options.program

    def _install(self) -> None:
        if self.built:
            self.log.say(install(self.built))


def _follow_objects(units: Sequence[DeviceModule], options: Options) -> None:
    """Objects that were compiled for an FPGA are linked for it."""
    targets = [(*unit.target, "")[:4] for unit in units if unit.target]
    if not targets:
        return
    modes, devices, clocks, budgets = (sorted(set(filter(None, each))) for each in zip(*targets, strict=True))
    for given, found in ((options.device, devices), (options.clock, clocks), (options.budget, budgets)):
        if not given and len(found) > 1:
            message = f"the objects were compiled for both {found[0]} and {found[1]}"
            raise CompileError(NOWHERE, message, "name the device, the clock and the budget when linking")
    options.mode = Mode[modes[0]]
    options.device = options.device or "".join(devices)
    options.clock = options.clock or "".join(clocks) or None
    options.budget = options.budget or "".join(budgets)


def _check_kernels_found(names: set[str], options: Options) -> None:
    """A SYCL program may have none: build systems pass the same flags to their trial programs."""
    for top in options.tops:
        if top not in names:
            advice = "check the spelling, and give --component when compiling the file that defines it"
            raise CompileError(NOWHERE, f"--component names '{top}', but no such function is defined", advice)
    if names or options.mode is Mode.EMULATION:
        return
    if options.dialect.components:
        advice = "mark a function `component`, or name one with --component"
        raise CompileError(NOWHERE, "there is no component to build hardware for", advice)
    if options.product is not Product.PROGRAM:
        raise CompileError(NOWHERE, "there is no kernel to build hardware for")


def _group(libraries: Sequence[str | Path]) -> list[str | Path]:
    """Archives may come in any order."""
    return ["-Wl,--start-group", *libraries, "-Wl,--end-group"]


def _archives(link_flags: Sequence[str]) -> Iterator[Path]:
    """The static libraries that the flags name, outside the system's folders."""
    folders = [Path(flag[2:]) for flag in link_flags if flag.startswith("-L")]
    for flag in link_flags:
        if flag.startswith("-l"):
            candidates = (folder / f"lib{flag[2:]}.{kind}" for folder in folders for kind in ("so", "a"))
            flag = str(next(filter(Path.is_file, candidates), ""))
        if flag.endswith((".a", ".lib")) and not flag.startswith("-"):
            yield Path(flag)


def _maths(units: Sequence[DeviceModule]) -> list[Path]:
    symbols = sorted({symbol for unit in units for symbol in unit.native_maths})
    if not symbols:
        return []
    from headrace.frontend.operator_library import native_objects
    from headrace.toolchain.cache import cached

    return native_objects(symbols, cached)
