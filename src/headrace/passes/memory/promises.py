"""Makes explicit what the source's promises and calls imply, before any pass relies on them."""

from dataclasses import replace

from headrace.analysis.spaces.rows import own_rows
from headrace.analysis.spaces.space import Space
from headrace.ir.accesses import is_off_chip, memory_accesses
from headrace.ir.nodes import Op
from headrace.ir.region import Region, inner_loops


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


def mark_own_rows(region: Region) -> None:
    """Simplifying will hide the products that show it."""
    nests = [loop for loop in region.loops() if not loop.hints.calls and len(inner_loops(loop)) == 1]
    nests = [loop for loop in nests if any(n.op is Op.STORE and is_off_chip(n) for n in inner_loops(loop)[0].body)]
    space = Space(region.body if nests else [])
    for loop in nests:
        loop.attr = replace(loop.hints, own_rows=own_rows(space, loop))
