"""Unrolls the short loops inside one that is to be widened, and keeps its own small arrays in values."""

from collections.abc import Collection

from headrace.analysis.spaces.space import Space
from headrace.ir.accesses import extent, memory_accesses
from headrace.ir.design import Memory
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op
from headrace.ir.region import Region, results_of
from headrace.passes.memory.registers import constant_memories, may_be_registers
from headrace.passes.rewrite import PlainRewriter


def unroll_all(space: Space, loops: Collection[Loop]) -> list[Node]:
    """Each must have a bound on its trips. Words of constant tables become constants."""
    region = _Unroller(space, loops).rewrite(Region(space.body))
    everywhere = memory_accesses(region.body)
    own = {
        memory
        for loop in region.loops()
        for memory, accesses in memory_accesses(node for node in loop.body if node.op in MEMORY_OPS).items()
        if len(accesses) == len(everywhere[memory]) and _is_written_first(memory, accesses)
    }
    return (_Forwarder(own).rewrite(region) if own else region).body


class _Unroller(PlainRewriter):
    def __init__(self, space: Space, loops: Collection[Loop]) -> None:
        super().__init__()
        self.space, self.loops, self.tables = space, loops, set(constant_memories(space.body))

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        if loop not in self.loops:
            return super().copy_loop(loop, guard)
        b, count = self.b, self.space.count(loop)
        if count.exact:
            return self.copy_inline(loop, guard, count.exact)
        exports = [each.args[0] for each in results_of(loop, self.space.body_around(loop))]
        runs, last = b.true, list[Node]()
        for trip in range(count.most or 0):
            self.bind(loop.carried, [self.value(each.args[min(trip, 1)]) for each in loop.carried])
            self.copy_under(b.all_of([guard, runs]), loop.body)
            last = [b.select(runs, self.value(n), last[at]) if trip else self.value(n) for at, n in enumerate(exports)]
            if (runs := b.all_of([runs, self.value(loop.repeat)])) is b.false:
                break
        self.bind(exports, last)
        return b.true

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node.op is Op.LOAD and node.access.space in self.tables and self.value(node.args[0]).op is Op.CONST:
            memory, start = node.access.memory, self.value(node.args[0]).constant
            if memory.contents and start + extent(node) <= memory.depth:
                words = memory.contents[start : start + extent(node)]
                return self.b.const(sum(word << at * memory.word_bits for at, word in enumerate(words)), node.width)
        return super().copy_effect(node, guard)


def _is_written_first(memory: Memory, accesses: list[Node]) -> bool:
    """Whether every iteration stores each element, at a fixed address, before it does anything else with it."""
    first, size = dict[int, Node](), extent(accesses[0])
    for node in accesses:
        if node.args[0].op is not Op.CONST or extent(node) != size or node.args[0].constant % size:
            return False
        first.setdefault(node.args[0].constant, node)
    return may_be_registers(memory) and all(node.op is Op.STORE and not node.guard for node in first.values())


class _Forwarder(PlainRewriter):
    def __init__(self, memories: set[Memory]) -> None:
        super().__init__()
        self.memories, self.words = memories, dict[tuple[Memory, int], Node]()

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node.op not in MEMORY_OPS or node.access.space not in self.memories:
            return super().copy_effect(node, guard)
        key = node.access.memory, node.args[0].constant
        if node.op is Op.LOAD:
            return self.words[key]
        value = self.value(node.args[1])
        self.words[key] = self.b.select(guard, value, self.words.get(key, value))
        return None
