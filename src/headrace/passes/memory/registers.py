"""Turns arrays into plain values where no RAM is called for, and drops those that nothing reads."""

from collections.abc import Iterable
from itertools import zip_longest

from headrace.analysis.induction import split_offset
from headrace.analysis.ranges import ranges_of
from headrace.ir.accesses import memory_accesses
from headrace.ir.design import Memory
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter


def constant_memories(body: Iterable[Node]) -> list[Memory]:
    return [memory for memory, nodes in memory_accesses(body).items() if _is_constant(memory, nodes)]


def may_be_registers(memory: Memory) -> bool:
    return not memory.exposed and memory.attributes.memory is None


def must_be_registers(memory: Memory, accesses: list[Node]) -> bool:
    """If the source asks, or no address is chosen at run time."""
    is_fixed = all(node.args[0].op is Op.CONST for node in accesses)
    return may_be_registers(memory) and (memory.attributes.register or is_fixed)


def promote_to_registers(region: Region, chosen: Iterable[Memory] = ()) -> Region:
    """The chosen arrays, and those that must. Every access must be one word wide."""
    accesses = memory_accesses(region.body)
    promoted = {*chosen, *(memory for memory, nodes in accesses.items() if must_be_registers(memory, nodes))}
    constant = {memory for memory, nodes in accesses.items() if _is_constant(memory, nodes)}
    unread = {m for m, nodes in accesses.items() if not m.exposed and all(node.op is Op.STORE for node in nodes)}
    foldable = any(node.args[0].op is Op.CONST for memory in constant for node in accesses[memory])
    return _Promoter(promoted, constant, unread, region).rewrite(region) if promoted or unread or foldable else region


def _is_constant(memory: Memory, accesses: list[Node]) -> bool:
    return not memory.exposed and all(node.op is Op.LOAD for node in accesses)


class _Promoter(Rewriter):
    def __init__(self, promoted: set[Memory], constant: set[Memory], unread: set[Memory], region: Region) -> None:
        super().__init__()
        self.promoted, self.constant, self.unread = promoted, constant, unread
        self.region = region
        self.words: dict[tuple[Memory, int], Node] = {}

    def word(self, memory: Memory, index: int) -> Node:
        initial = memory.contents[index] if memory.contents and index < memory.depth else 0
        return self.words.get((memory, index)) or self.b.const(initial, memory.word_bits)

    def update(self, memory: Memory, index: int, when: Node, value: Node) -> None:
        defined = memory.contents is not None or (memory, index) in self.words
        self.words[memory, index] = self.b.select(when, value, self.word(memory, index)) if defined else value

    def reach(self, access: Node) -> range:
        """The words that its address can name."""
        address = access.args[0]
        low, high = (address.constant,) * 2 if address.op is Op.CONST else ranges_of(self.region)[address].unsigned()
        return range(low, max(low, min(high, access.access.memory.depth - 1)) + 1)

    def pick(self, memory: Memory, address: Node, reach: range) -> Node:
        base, offset = split_offset(address)
        if reach.start and offset % (1 << address.width) == reach.start:  # As `a[s + 5]`, which needs no adder.
            return self.b.choose(base, [self.word(memory, index) for index in reach])
        level: list[Node | None] = [self.word(memory, at) if at in reach else None for at in range(reach.stop)]
        for bit in range((reach.stop - 1).bit_length()):
            pairs, odd = zip_longest(level[::2], level[1::2]), self.b.slice(address, bit, 1)
            level = [self.b.select(odd, high, low) if low and high else low or high for low, high in pairs]
        assert level[0]
        return level[0]

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        memory = node.access.space if node.op in MEMORY_OPS else None
        if memory in self.unread:
            return None
        if not isinstance(memory, Memory):
            return super().copy_effect(node, guard)
        address = self.value(node.args[0])
        if node.op is Op.LOAD and address.op is Op.CONST and (memory in self.promoted or memory in self.constant):
            return self.word(memory, address.constant)
        if memory not in self.promoted:
            return super().copy_effect(node, guard)
        if node.op is Op.LOAD:
            return self.pick(memory, address, self.reach(node))
        for index in [address.constant] if address.op is Op.CONST else self.reach(node):
            self.update(memory, index, self.b.all_of([guard, self.b.equals(address, index)]), self.value(node.args[1]))
        return None

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        written = {
            (memory, index): None
            for memory, nodes in memory_accesses(loop.body).items()
            if memory in self.promoted and (memory.persistent or memory.contents or not loop.hints.calls)
            for node in nodes
            if node.op is Op.STORE
            for index in self.reach(node)
        }
        before = {key: self.words[key] for key in written if key in self.words}
        self.open_loop(loop, guard, loop.hints)
        carried = {
            (m, i): self.b.carried(self.word(m, i), m.name if m.depth == 1 else f"{m.name}_{i}") for m, i in written
        }
        self.words.update(carried)
        self.copy_under(self.b.true, loop.body)
        last = {key: self.words.pop(key) for key in written}
        for key, value in last.items():
            self.b.carry(carried[key], value)
        made = self.close_loop(loop, self.value(loop.repeat))
        self.words.update(before)
        for (memory, index), value in last.items():
            self.update(memory, index, guard, self.b.result(made, value))
        return made
