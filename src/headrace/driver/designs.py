"""From the device units of a program to designs in the program IR."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from headrace.diagnostics import NOWHERE, Diagnostic, Location, remark
from headrace.driver.log import Log
from headrace.driver.options import Options, Product
from headrace.driver.outputs import write_files
from headrace.frontend.kernels import KernelSource
from headrace.frontend.llvm.importer import check_kernels, import_design
from headrace.frontend.llvm.options import ImportOptions, LibraryFunction
from headrace.frontend.operator_library import Variant, load_operators
from headrace.frontend.source.debug_types import distinct, identifier
from headrace.frontend.units import DeviceModule
from headrace.ir.design import Design
from headrace.ir.nodes import Op, walk
from headrace.ir.printer import print_design
from headrace.ir.verifier import verify
from headrace.passes.loops.unroll import decline_slow_unrolls
from headrace.passes.memory.atomics import share_atomics
from headrace.passes.memory.caches import request_caches
from headrace.passes.memory.handover import mark_handovers
from headrace.passes.memory.promises import mark_own_rows
from headrace.passes.memory.wide_pipes import widen_pipes
from headrace.passes.ndrange import lower_work_items
from headrace.rtl.interfaces.memory_ports import allow_for_bus
from headrace.rtl.interfaces.streams import buffer_outputs
from headrace.rtl.keywords import KEYWORDS
from headrace.rtl.netlist import file_stem
from headrace.targets.dsp import FLOAT_BLOCKS
from headrace.toolchain.cache import cached

_LONGEST_NAME = 200
"""Of a kernel or a design. It leaves room for what the names of their files add."""


def import_designs(units: Sequence[DeviceModule], options: Options, log: Log) -> list[Design]:
    """One design for each i++ component, or one for all the kernels of a SYCL program."""
    kernels = _kernels(units)
    for index, text in enumerate(_modules(units)):
        dump(f"unit{index}.ll", partial(str, text))
    if options.dialect.components:
        groups = [(kernel.name, [kernel]) for kernel in kernels]
    else:
        name = file_stem(identifier(f"{options.project.stem}_di"), _LONGEST_NAME)
        separately = options.project_per_kernel and options.product is Product.EARLY_IMAGE
        groups = [(name, [kernel]) for kernel in kernels] if separately else [(name, kernels)]
        if options.project_per_kernel and not separately:
            log.say([remark(NOWHERE, "kernels that are simulated together are one design, and are not split")])
    return [_import(name, group, units, options, log) for name, group in groups]


def import_again(
    units: Sequence[DeviceModule], options: Options, log: Log, design: Design, shared_calls: frozenset[Location]
) -> Design:
    """One of the designs that `import_designs` gave, with one copy of each function for those of its calls."""
    names = {kernel.name for kernel in design.kernels}
    kernels = [kernel for kernel in _kernels(units) if kernel.name in names]
    return _import(design.name, kernels, units, options, log, shared_calls)


def warn_of_refusals(units: Sequence[DeviceModule], options: Options, log: Log) -> None:
    """Tells an emulation build what a hardware build would refuse."""
    kernels = _kernels(units)
    try:
        with log.step("checking the kernels"):
            log.say(check_kernels(_modules(units), kernels, _import_options(units, options)))
    except Exception as error:  # the program needs nothing from this step
        message = f"an internal error ({type(error).__name__}) kept the kernels from being checked for hardware"
        log.say([Diagnostic("warning", NOWHERE, message, "a build for an FPGA saves a reproducer to report")])


def _import(
    name: str,
    kernels: list[KernelSource],
    units: Sequence[DeviceModule],
    options: Options,
    log: Log,
    shared_calls: frozenset[Location] = frozenset(),
) -> Design:
    dialect = options.dialect
    with log.step(f"importing {name}"):
        blocks = bool(options.flush_with(units)) and options.target.family in FLOAT_BLOCKS
        settings = replace(_import_options(units, options), shared_calls=shared_calls, float_blocks=blocks)
        design = import_design(_modules(units), kernels, name, dialect.interface, dialect.default_port(), settings)
        library = {function.name: function for unit in units for function in unit.library}
        design.library_functions = {call.function: library[call.function] for call in design.library_calls}
        dump(f"{name}.shared.ir" if shared_calls else f"{name}.ir", partial(print_design, design, locations=True))
    bodies = [process.body for process in design.processes] + [function.body for function in design.functions.values()]
    called = {node.operator.name for body in bodies for node in walk(body) if node.op is Op.CALL}
    if missing := sorted(called - design.functions.keys()):
        with log.step(f"building the operators of {name}"):
            variant = Variant(options.flush_with(units), options.faithful_rounding)
            design.functions |= load_operators(missing, variant, cached)
    if options.supposing:
        options.supposing(design)
    mark_own_rows(design)
    request_caches(design, options.caches)
    lower_work_items(design)
    dialect.fit_ports(design)
    dialect.fit_statics(design)
    allow_for_bus(design, options.bus)
    widen_pipes(design)
    decline_slow_unrolls(design)
    mark_handovers(design)
    share_atomics(design)
    buffer_outputs(design)
    verify(design)
    return design


def _kernels(units: Sequence[DeviceModule]) -> list[KernelSource]:
    """Each kernel once, though several files instantiate it, under a name that no other has."""
    kernels = {kernel.symbol: kernel for unit in units for kernel in unit.kernels}.values()
    taken = set(KEYWORDS)
    return [replace(kernel, name=distinct(file_stem(kernel.name, _LONGEST_NAME), taken)) for kernel in kernels]


def _modules(units: Sequence[DeviceModule]) -> list[str]:
    return [unit.module for unit in units if unit.module]


def _import_options(units: Sequence[DeviceModule], options: Options) -> ImportOptions:
    library = {
        each.name: LibraryFunction(
            each.latency, tuple(p.bits for p in each.inputs), each.output.bits, each.side_effects
        )
        for unit in units
        for each in unit.library
    }
    # A source compiled with the flag has it on each operation, where a pragma can overrule it.
    fast_floats = None if options.fast_floats and options.sources else options.fast_floats
    reassociate = options.reassociate and not options.sources
    return ImportOptions(library=library, reassociate=reassociate, fast_floats=fast_floats, dsp_mode=options.dsp_mode)


def dump(name: str, text: Callable[[], str]) -> None:
    """Saves a file for those who look for a fault, if they have named a folder."""
    if folder := os.environ.get("HEADRACE_DUMP"):
        write_files(Path(folder), {name: text()})
