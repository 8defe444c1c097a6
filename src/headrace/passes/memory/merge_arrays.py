"""Gives the arrays that the source merges one RAM: one after the other, or with their words side by side."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from headrace.ir.accesses import memory_accesses
from headrace.ir.conditions import Conditions
from headrace.ir.design import Memory
from headrace.ir.directives import Attributes
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op
from headrace.ir.region import Region, inner_loops
from headrace.passes.memory.same_word import merge_same_word
from headrace.passes.rewrite import Rewriter


def merge_arrays(region: Region) -> Region:
    """A group stays apart if one RAM would hold a loop back. Every access must be one word wide."""
    groups: dict[tuple[object, ...], list[Memory]] = defaultdict(list)
    for memory in memory_accesses(region.body):
        for directive in (each for each in memory.attributes.stated if each.name == Attributes.merge.name):
            groups[directive.values].append(memory)
    for (_, direction), members in groups.items():
        if len(members) < 2 or not _are_plain(members, region):
            continue
        if direction == "depth" and all(_stores_take_turns(members, loop) for loop in region.loops()):
            region = _Stacker(members).rewrite(region)
        elif direction == "width" and all(_stores_go_together(members, loop) for loop in region.loops()):
            region = merge_same_word(_Joiner(members).rewrite(region))
    return region


def _are_plain(members: list[Memory], region: Region) -> bool:
    """Promises name their arrays, and a limit on copies would make loads wait for each other."""
    hints = [loop.hints for loop in region.loops()]
    named = {
        name for each in hints for name in (*each.private, *each.independent, *(n.array for n in each.asked.ivdep))
    }
    kinds = {(each.persistent, each.restored_by_reset, each.attributes.memory) for each in members}
    limits = (limit for each in members for limit in (each.attributes.max_replicates, each.attributes.numreadports))
    is_special = any(
        each.exposed or each.delay or each.origin or each.members or each.name in named for each in members
    )
    return len(kinds) == 1 and not is_special and not any(limits)


def _own_accesses(members: list[Memory], loop: Loop) -> Iterator[Node]:
    return (node for node in loop.body if node.op in MEMORY_OPS and node.access.space in members)


def _stores_take_turns(members: list[Memory], loop: Loop) -> bool:
    stores, conditions = [node for node in _own_accesses(members, loop) if node.op is Op.STORE], Conditions()
    rivals = (pair for pair in combinations(stores, 2) if pair[0].access.space is not pair[1].access.space)
    return bool(inner_loops(loop)) or all(conditions.exclusive(a.guard, b.guard) for a, b in rivals)


def _stores_go_together(members: list[Memory], loop: Loop) -> bool:
    """Whether they come in runs with one for each array, at one address, and with nothing between that could tell."""
    run: list[Node] = []
    own = set(_own_accesses(members, loop))
    for node in (each for each in loop.body if each in own or each.op is Op.LOOP):
        if node.op is not Op.STORE:
            if run:
                return False
            continue
        if any((each.args[0], each.guard) != (node.args[0], node.guard) for each in run):
            return False
        if node.access.space in (each.access.space for each in run):
            return False
        run = [*run, node] if len(run) + 1 < len(members) else []
    return not run


def _merged(members: list[Memory], word_bits: int, words: list[int]) -> Memory:
    first = members[0]
    return replace(
        first,
        name="_".join(each.name for each in members),
        word_bits=word_bits,
        depth=len(words),
        contents=tuple(words) if any(each.contents for each in members) else None,
        attributes=Attributes(tuple(directive for each in members for directive in each.attributes.stated)),
        members=tuple(each.name for each in members),
        renewed_in=tuple(place for place in first.renewed_in if all(place in each.renewed_in for each in members)),
    )


class _Stacker(Rewriter):
    """Each array starts at a multiple of a power of two that holds it, so its addresses need no adder."""

    def __init__(self, members: list[Memory]) -> None:
        super().__init__()
        self.starts: dict[Memory, int] = {}
        words: list[int] = []
        end = 0
        for each in sorted(members, key=lambda memory: -memory.address_bits):
            words += [*[0] * (end - len(words)), *(each.contents or [0] * each.depth)]
            self.starts[each], end = end, end + (1 << each.address_bits)
        self.memory = _merged(members, max(each.word_bits for each in members), words)

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node.op not in MEMORY_OPS or node.access.space not in self.starts:
            return super().copy_effect(node, guard)
        b, memory, (address, *value) = self.b, self.memory, self.values(node.args)
        top = b.const(self.starts[node.access.memory] >> address.width, memory.address_bits - address.width)
        args = (b.concat([address, top]), *(b.resize(each, memory.word_bits) for each in value))
        made = b.effect(node.op, node.width and memory.word_bits, args, replace(node.access, space=memory), guard)
        return b.slice(made, 0, node.width) if node.width else None


class _Joiner(Rewriter):
    def __init__(self, members: list[Memory]) -> None:
        super().__init__()
        self.lows: dict[Memory, int] = {}
        words, bits = [0] * max(each.depth for each in members), 0
        for each in members:
            for address, word in enumerate(each.contents or ()):
                words[address] |= word << bits
            self.lows[each], bits = bits, bits + each.word_bits
        self.memory = _merged(members, bits, words)
        self.stored: dict[Memory, Node] = {}

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node.op not in MEMORY_OPS or node.access.space not in self.lows:
            return super().copy_effect(node, guard)
        b, memory, own = self.b, self.memory, node.access.memory
        address, access = b.resize(self.value(node.args[0]), memory.address_bits), replace(node.access, space=memory)
        if node.op is Op.LOAD:
            return b.slice(b.effect(Op.LOAD, memory.word_bits, (address,), access, guard), self.lows[own], node.width)
        self.stored[own] = self.value(node.args[1])
        if len(self.stored) == len(self.lows):
            b.effect(Op.STORE, 0, (address, b.concat([self.stored.pop(each) for each in self.lows])), access, guard)
        return None
