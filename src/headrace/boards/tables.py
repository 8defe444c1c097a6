"""The C++ that describes a system to the runtime: the structs of runtime/board/tables.hpp, field for field."""

import sys
from collections.abc import Iterator

from headrace.boards.bundle import BITSTREAM_SECTION, BUNDLE_SECTION
from headrace.boards.system import System
from headrace.ir.accesses import is_off_chip
from headrace.ir.design import Design, Kernel, Port, Sort
from headrace.ir.nodes import Node, Op, walk
from headrace.rtl.interfaces.description import KernelTable, PipeTable
from headrace.rtl.interfaces.hosting import SignTable
from headrace.toolchain.simulation_sources import initialiser

_BLOCKED_KINDS = {"launch": 1, "collect": 2}


def tables_cpp(system: System, export: str, simulator: str) -> str:
    """It includes the files `bundle` and `bitstream`. The device attaches itself at start-up, unless `export` names a
    function that is to make it. Where no board is wanted, the function that `simulator` names may make it instead."""
    device = f"is_wanted(design) ? drive(design) : {simulator}()" if simulator else "drive(design)"
    if export:
        entry = f'extern "C" Device *{export}() {{ return {device}; }}'
    else:
        entry = f"__attribute__((constructor(101))) static void attach() {{ hr_attach_device({device}); }}"
    declaration = f'extern "C" Device *{simulator}();' if simulator else ""
    return f"""#include "tables.hpp"

{_blob("bundle", BUNDLE_SECTION)}
{_blob("bitstream", BITSTREAM_SECTION)}

namespace headrace::board {{

// A platform that knows no boards then refuses to load this.
extern "C" const char *hr_board_name();
__attribute__((used)) static const auto required = hr_board_name;

static constexpr Design design = {{{initialiser(_design(system))[1:-1]},
{{bundle, bundle_end}}, {{bitstream, bitstream_end}}}};

{declaration}
{entry}

}}
"""


def _blob(name: str, section: str) -> str:
    lines = [f'.pushsection {section},\\"a\\"', f'.L{name}: .incbin \\"{name}\\"', f".L{name}_end:", ".popsection"]
    labels = [f'{each}[] __asm__(".L{each}")' for each in (name, f"{name}_end")]
    assembly = "\\n".join(lines)
    return f'__asm__("{assembly}");\nextern __attribute__((visibility("hidden"))) const char {", ".join(labels)};'


def _design(system: System) -> list[object]:
    board, design, description, hosting = system.board, system.plan.design, system.top.description, system.hosting
    memory, is_indirect = board.memories[0], _is_indirect(design)
    site = [
        *(board.name, board.open.usb_name if board.open else "", board.package is not None),
        board.package.libraries if board.package else (),
        *(memory.address, memory.size, 0 if memory.interleaved_bytes else memory.banks[0].size, memory.page_bytes),
        *(memory.config_address if len(memory.banks) > 1 else 0, sys.executable),
    ]
    kernels = {kernel.symbol: kernel for kernel in design.kernels}
    pipes = {pipe.name: table for pipe, table in zip(design.pipes, description.pipes, strict=True)}
    return [
        *(design.name, system.id, site, round(1000 * system.plan.target.period_ns) if board.open else 0, is_indirect),
        [_kernel(system, kernels[table.symbol], table) for table in description.kernels],
        hosting.mailboxes,
        [[*_sign(sign, pipes.get(sign.subject)), sign.subject in hosting.pinned] for sign in hosting.signs],
        description.counters,
        *(max(description.pause_register, 0), hosting.cycles_register),
        *(hosting.stillness_register, hosting.signs_register),
    ]


def _accesses(body: list[Node]) -> Iterator[Node]:
    return filter(is_off_chip, walk(body))


def _is_indirect(design: Design) -> bool:
    own = {
        kernel.process: {each.name for each in kernel.arguments if each.sort is Sort.POINTER}
        for kernel in design.kernels
    }
    return any(
        not node.access.pointers or {each.name for each in node.access.pointers} - own.get(process, set())
        for process in design.processes
        for node in _accesses(process.body)
    )


def _kernel(system: System, kernel: Kernel, table: KernelTable) -> list[object]:
    stores = (node for node in _accesses(kernel.process.body) if node.op is Op.STORE)
    written = {pointer.name for node in stores for pointer in node.access.pointers}
    pointers = [
        (each.offset, each.name, each.align, isinstance(each.binds, Port), each.name in written)
        for each in kernel.arguments
        if each.sort is Sort.POINTER and each.bits == 64 and (each.binds is None or isinstance(each.binds, Port))
    ]
    memories = [(each.symbol, system.top.description.memories[each.index]) for each in table.memories]
    variables = [(symbol, each.base, each.elements, each.element_bytes, each.stride) for symbol, each in memories]
    registers = table.start_register, table.finish_counter_register, system.hosting.timer_registers[table.name]
    return [table.name, table.symbol, table.place, table.argument_registers, pointers, variables, *registers]


def _sign(sign: SignTable, pipe: PipeTable | None) -> list[object]:
    writes, is_wait = sign.kind.endswith("write"), sign.kind.endswith(("read", "write"))
    if not (pipe and is_wait) or pipe.role in ("call", "return") or (pipe.role == "launch" and not writes):
        return [sign.kind, sign.process, sign.place, "", 0, "", False, 0]
    peer, kind = pipe.reader if writes else pipe.writer, _BLOCKED_KINDS.get(pipe.role, 0)
    return [sign.kind, sign.process, sign.place, pipe.name, pipe.depth, peer, pipe.at_edge, kind]
