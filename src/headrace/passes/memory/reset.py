"""Restores the RAMs that are to be initialised on reset, in loops that run before the first call.

They then need no words at power-up, so they can lie in the small RAMs that cannot have any.
"""

from dataclasses import replace

from headrace.ir.accesses import memory_accesses
from headrace.ir.design import Access, Memory
from headrace.ir.directives import NO_ATTRIBUTES
from headrace.ir.nodes import MEMORY_OPS, LoopHints, Node, Op
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter, noted


def restore_on_reset(region: Region) -> Region:
    memories = [
        memory
        for memory, accesses in memory_accesses(region.body).items()
        if memory.restored_by_reset and memory.contents and any(node.op is Op.STORE for node in accesses)
    ]
    if not memories:
        return region
    copier = _Mover({memory: memory if memory.exposed else replace(memory, contents=None) for memory in memories})
    b = copier.b
    for memory in memories:
        b.location = memory.location
        b.open_loop(noted(LoopHints(id=f"reset/{memory.name}"), f"restores '{memory.name}' after a reset"))
        index = b.carried(b.const(0, memory.address_bits), "index")
        words = memory.contents or ()
        if len(set(words)) == 1:
            word = b.const(words[0], memory.word_bits)
        else:
            initial = replace(memory, name=f"{memory.name}_initial", attributes=NO_ATTRIBUTES, words_at_once=1)
            word = b.effect(Op.LOAD, memory.word_bits, (index,), Access(initial))
        b.effect(Op.STORE, 0, (index, word), Access(copier.blank[memory]))
        b.carry(index, b.add(index, 1))
        b.close_loop(b.invert(b.equals(index, memory.depth - 1)))
    return copier.rewrite(region)


class _Mover(Rewriter):
    def __init__(self, blank: dict[Memory, Memory]) -> None:
        super().__init__()
        self.blank = blank

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node.op not in MEMORY_OPS or node.access.space not in self.blank:
            return super().copy_effect(node, guard)
        access = replace(node.access, space=self.blank[node.access.memory])
        return self.b.effect(node.op, node.width, self.values(node.args), access, guard)
