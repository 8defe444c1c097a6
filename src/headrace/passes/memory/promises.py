"""Makes explicit what the source's promises and calls imply, before any pass relies on them."""

from dataclasses import replace

from headrace.analysis.spaces.rows import may_have_rows, own_rows
from headrace.analysis.spaces.space import Space
from headrace.ir.accesses import memory_accesses
from headrace.ir.design import Design
from headrace.ir.region import Region


def mark_private_arrays(region: Region) -> None:
    """An array that is declared in a loop is one RAM all the same, whatever `ivdep` says.

    So may be any that only this loop uses, unless a promise names it.
    """
    everywhere = memory_accesses(region.body)
    for loop in region.loops():
        if loop.asked.ivdep or loop.hints.work_items:
            named, private = {promise.array for promise in loop.asked.ivdep}, []
            for memory, nodes in memory_accesses(loop.body).items():
                is_confined = len(nodes) == len(everywhere[memory]) and not (memory.persistent or memory.exposed)
                if loop.location in memory.declared_in or (is_confined and memory.name not in named):
                    private.append(memory.name)
            loop.attr = replace(loop.hints, private=tuple(private))


def mark_own_rows(design: Design) -> None:
    """As it was imported, since simplifying hides the products that show it.

    Past a barrier, a row of one work-item may be another row of the next.
    """
    in_step = [each.process for each in design.kernels if each.ndrange and each.ndrange.barriers]
    for body in (each.body for each in design.processes if each not in in_step):
        nests = list(filter(may_have_rows, Region(body).loops()))
        space = Space(body if nests else [])
        for loop in nests:
            loop.attr = replace(loop.hints, own_rows=own_rows(space, loop))
