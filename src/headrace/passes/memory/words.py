"""Gives each on-chip array the widest words that its accesses allow."""

from dataclasses import replace
from math import gcd

from headrace.analysis.ranges import ranges_of
from headrace.ir.accesses import extent, memory_accesses
from headrace.ir.design import Access, Column, Memory
from headrace.ir.nodes import MEMORY_OPS, Node, Op
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter


def widen_words(region: Region) -> Region:
    """Afterwards every access to a Memory is one word."""
    ranges = ranges_of(region)
    shapes = {}
    for memory, accesses in memory_accesses(region.body).items():
        aligned = (max(node.access.align, 1 << ranges[node.args[0]].low_zeros) for node in accesses if memory.depth > 1)
        factor = 1 if memory.exposed else gcd(*aligned, *map(extent, accesses), 1 << 16)
        widest = max(map(extent, accesses)) // factor
        if factor > 1 or widest > 1:
            shapes[memory] = widened(memory, factor, widest)
    return _Widener(shapes).rewrite(region) if shapes else region


def widened(memory: Memory, factor: int, widest: int) -> Memory:
    contents = memory.contents and tuple(
        sum(word << (at * memory.word_bits) for at, word in enumerate(memory.contents[start : start + factor]))
        for start in range(0, memory.depth, factor)
    )
    if memory.exposed:
        return memory
    depth = -(-memory.depth // factor)
    return replace(memory, word_bits=memory.word_bits * factor, depth=depth, contents=contents, words_at_once=widest)


class _Widener(Rewriter):
    def __init__(self, shapes: dict[Memory, Memory]) -> None:
        super().__init__()
        self.shapes = shapes

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node.op not in MEMORY_OPS or node.access.space not in self.shapes:
            return super().copy_effect(node, guard)
        b, memory = self.b, self.shapes[node.access.space]
        factor, bits = memory.word_bits // node.access.space.word_bits, memory.word_bits
        first = b.resize(b.shift_right(self.value(node.args[0]), factor.bit_length() - 1), memory.address_bits)
        words = [(b.add(first, at), _for_word(node.access, memory, at)) for at in range(extent(node) // factor)]
        if node.op is Op.LOAD:
            return b.concat([b.effect(Op.LOAD, bits, (address,), access, guard) for address, access in words])
        for at, (address, access) in enumerate(words):
            b.effect(Op.STORE, 0, (address, b.slice(self.value(node.args[1]), at * bits, bits)), access, guard)
        return None


def _for_word(access: Access, memory: Memory, at: int) -> Access:
    if column := access.column:
        column = Column(column.modulus, (column.number + at * memory.word_bits // 8) % column.modulus)
    return replace(access, space=memory, align=1, column=column)
