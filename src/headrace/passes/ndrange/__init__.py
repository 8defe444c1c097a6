"""Turns the work of one work-item into loops over an NDRange. `ir/ndrange.py` says what comes in."""

from dataclasses import replace

from headrace.ir.accesses import memory_accesses
from headrace.ir.copying import copy_body
from headrace.ir.design import Design, Kernel, Memory
from headrace.ir.ndrange import ID_OPERATOR
from headrace.ir.nodes import PIPE_OPS, Op, walk
from headrace.passes.ndrange.compute_units import fork
from headrace.passes.ndrange.lanes import widen
from headrace.passes.ndrange.loops import add_loops
from headrace.passes.ndrange.prepare import prepare


def lower_work_items(design: Design) -> None:
    for kernel in design.kernels:
        local = _local_memories(kernel)
        if kernel.ndrange:
            calls = prepare(kernel)
            kernel.process.work_item = None if local else copy_body([calls])
            lanes = _lanes(kernel)
            kernel.ndrange = replace(kernel.ndrange, lanes=lanes)
            calls = widen(calls, lanes, local) if lanes > 1 else calls
            count = kernel.ndrange.compute_units
            units = [add_loops(calls, kernel, lanes, unit, local, design) for unit in range(count)]
            kernel.process.body = [fork(kernel, units, design) if len(units) > 1 else units[0]]
    design.functions.pop(ID_OPERATOR, None)


def _local_memories(kernel: Kernel) -> set[Memory]:
    """OpenCL's `__local` variables arrive as the only statics that are written. They keep nothing between launches."""
    accesses = memory_accesses(kernel.process.body)
    local = {memory for memory in accesses if memory.attributes.local_mem_size}
    if kernel.local_statics:
        local |= {each for each, nodes in accesses.items() if each.persistent and any(n.op is Op.STORE for n in nodes)}
    for memory in local:
        memory.persistent, memory.contents = False, None
    return local


def _lanes(kernel: Kernel) -> int:
    """Channels, atomics and printf serve one work-item at a time."""
    assert kernel.ndrange
    lanes = kernel.attributes.num_simd_work_items or 1
    pipes = {node.pipe for node in walk(kernel.process.body) if node.op in PIPE_OPS} - {kernel.call, kernel.returns}
    return 1 if pipes or kernel.ndrange.atomics else lanes
