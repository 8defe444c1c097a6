"""The importer's front door: link, optimise, and translate."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from headrace.diagnostics import Diagnostic
from headrace.frontend.kernels import KernelSource
from headrace.frontend.llvm import processes, refusals
from headrace.frontend.llvm.entries import link_kernels, wrapper_name
from headrace.frontend.llvm.indirect import resolve_calls
from headrace.frontend.llvm.link import Linker
from headrace.frontend.llvm.module import Module
from headrace.frontend.llvm.options import ImportOptions
from headrace.frontend.llvm.outline import add_outlines
from headrace.frontend.llvm.passes import optimise
from headrace.frontend.llvm.program import Program
from headrace.frontend.llvm.surroundings import Surroundings
from headrace.frontend.llvm.unhonoured import host_writes, unhonoured
from headrace.ir.design import Design, Function, Port

_DEFAULTS = ImportOptions()


def import_design(
    modules: Sequence[str],
    kernels: Sequence[KernelSource],
    name: str,
    interface: str,
    default_port: Port,
    options: ImportOptions = _DEFAULTS,
) -> Design:
    """The hardware that some kernels mean. `modules` are unoptimised, and may hold host code too."""
    text, linker = link_kernels(Program(modules, options.library), kernels)
    design = Design(name, interface)
    module = resolve_calls(Module(optimise(text)))
    world = Surroundings(design, module, linker.tables, replace(default_port), options)
    for index, kernel in enumerate(kernels):
        processes.add_kernel(world, kernel, wrapper_name(index))
    while operators := list(world.operators.items())[len(design.functions) :]:
        design.functions |= {name: processes.make_function(world, symbol, name) for symbol, name in operators}
    world.finish()
    add_outlines(world, linker, kernels)
    for each in (*unhonoured(linker, kernels, world.storages), *host_writes(linker)):
        world.remark(each)
    return design


def import_functions(module: str, names: Iterable[str]) -> dict[str, Function]:
    """Operators, by their symbols. Whatever they call is inlined."""
    program = Program([module], ())
    symbols = [program.find(name) for name in names]
    linker = Linker(program, symbols, keep_operators=False)
    linker.exported.update(symbols)
    optimised = Module(optimise(linker.text([]), as_drawn=True))
    world = Surroundings(Design("", ""), optimised, linker.tables, Port("", 8, 64, 1), _DEFAULTS)
    return {symbol.name: processes.make_function(world, symbol.name, symbol.name) for symbol in symbols}


def check_kernels(
    modules: Sequence[str], kernels: Sequence[KernelSource], options: ImportOptions = _DEFAULTS
) -> list[Diagnostic]:
    """Warnings of what a hardware build is likely to refuse, one for each line. No LLVM pass runs."""
    program = Program(modules, options.library)
    errors = [each.diagnostic for kernel in kernels for each in refusals.survey(program, program.find(kernel.entry))]
    first = {each.location.brief: each for each in reversed(errors)}
    return [replace(each, severity="warning") for each in errors if first[each.location.brief] is each]
