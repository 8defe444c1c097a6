"""Loads a word of a RAM once, before the loops that cannot change it. So too all the words of a tiny exposed one."""

from dataclasses import replace

from headrace.analysis.recurrences import recurrences
from headrace.ir.accesses import is_ram_load, memory_accesses, talks_to_outside
from headrace.ir.design import Memory
from headrace.ir.nodes import Loop, Node, Op, walk
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter

_MOST_WORDS = 8
"""Of one memory, before one loop."""


def hoist_loads(region: Region) -> Region:
    """Every access to a RAM must be one word wide. Those are read whatever their guards, so guards do not matter."""
    hoisted: dict[Loop, list[Node]] = {}
    taken: set[Node] = set()
    for loop in (each for each in region.loops() if not each.hints.calls):
        nodes = list(walk([loop]))
        inside, is_seen = set(nodes), any(map(talks_to_outside, nodes))
        for memory, loads in memory_accesses(nodes[:1]).items():
            if all(map(is_ram_load, loads)) and not (memory.exposed and is_seen):
                found = _steady(loop, memory, [node for node in loads if node not in taken], inside)
                hoisted.setdefault(loop, []).extend(found)
                taken.update(found)
    return _Hoister(hoisted).rewrite(region) if taken else region


def _steady(loop: Loop, memory: Memory, loads: list[Node], inside: set[Node]) -> list[Node]:
    if memory.exposed and memory.depth <= _MOST_WORDS:  # Any other so small is in registers.
        recurring = {node for each in Region([loop]).loops() for group in recurrences(each) for node in group}
        if not recurring.isdisjoint(loads):
            return loads
    fixed = [node for node in loads if node.args[0] not in inside]
    return fixed if len({node.args[0] for node in fixed}) <= _MOST_WORDS and (memory.exposed or fixed == loads) else []


class _Hoister(Rewriter):
    def __init__(self, hoisted: dict[Loop, list[Node]]) -> None:
        super().__init__()
        self.hoisted = hoisted
        self.words: dict[Node, list[Node]] = {}
        """For each load, its one word, or all those of its memory."""

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        b, made, loads = self.b, dict[tuple[Memory, Node], Node](), self.hoisted.get(loop, [])
        inside = set(walk([loop])) if loads else set()
        for load in loads:
            memory, b.location = load.access.memory, load.location
            access = replace(load.access, align=1, column=None)
            if load.args[0] in inside:
                addresses = [b.const(at, memory.address_bits) for at in range(memory.depth)]
            else:
                addresses = [self.value(load.args[0])]
            for address in (each for each in addresses if (memory, each) not in made):
                made[memory, address] = b.effect(Op.LOAD, load.width, (address,), access, guard)
            self.words[load] = [made[memory, each] for each in addresses]
        b.location = loop.location
        return super().copy_loop(loop, guard)

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node in self.words:
            return self.b.choose(self.value(node.args[0]), self.words[node])
        return super().copy_effect(node, guard)
