"""Cuts the words of each on-chip array to the bits that can vary and that a load uses, and carried values likewise.

An array of 12-bit numbers lies in 16-bit words in C++, but needs only 12 bits of RAM.
"""

from dataclasses import replace

from headrace.analysis.demand import demanded_bits
from headrace.analysis.ranges import ranges_of
from headrace.analysis.widths import Width, needed_widths
from headrace.ir.accesses import memory_accesses
from headrace.ir.design import Memory
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op, mask
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter


def narrow_memories(region: Region) -> Region:
    """Every access must be one word wide."""
    accesses = {memory: nodes for memory, nodes in memory_accesses(region.body).items() if not memory.exposed}
    ranges = ranges_of(region)
    widths, demanded = needed_widths(region.body, ranges), demanded_bits(region, ranges) if accesses else {}
    shapes = {}
    for memory, nodes in accesses.items():
        used = max((demanded.get(node, 0).bit_length() for node in nodes if node.op is Op.LOAD), default=0)
        bits, is_signed = min(Width(max(used, 1), False), widths[memory])
        if bits < memory.word_bits:
            contents = memory.contents and tuple(word & mask(bits) for word in memory.contents)
            shapes[memory] = replace(memory, word_bits=bits, contents=contents), is_signed
    carried = {key: width for key, width in widths.items() if isinstance(key, Node) and width.bits < key.width}
    return _Narrower(shapes, carried).rewrite(region) if shapes or carried else region


class _Narrower(Rewriter):
    def __init__(self, shapes: dict[Memory, tuple[Memory, bool]], carried: dict[Node, Width]) -> None:
        super().__init__()
        self.shapes, self.carried = shapes, carried
        self.cores: dict[Node, Node] = {}

    def copy_carried(self, old: Node, initial: Node) -> Node:
        if old not in self.carried:
            return super().copy_carried(old, initial)
        bits, is_signed = self.carried[old]
        core = self.cores[old] = super().copy_carried(old, self.b.slice(initial, 0, bits))
        return self.b.resize(core, old.width, is_signed)

    def close_loop(self, loop: Loop, repeat: Node) -> Loop:
        for old in loop.carried:
            if core := self.cores.get(old):
                self.b.carry(core, self.b.slice(self.value(old.args[1]), 0, core.width))
        return super().close_loop(loop, repeat)

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node.op not in MEMORY_OPS or node.access.space not in self.shapes:
            return super().copy_effect(node, guard)
        memory, is_signed = self.shapes[node.access.space]
        b, address, access = self.b, self.value(node.args[0]), replace(node.access, space=memory)
        if node.op is Op.LOAD:
            return b.resize(b.effect(Op.LOAD, memory.word_bits, (address,), access, guard), node.width, is_signed)
        return b.effect(Op.STORE, 0, (address, b.slice(self.value(node.args[1]), 0, memory.word_bits)), access, guard)
