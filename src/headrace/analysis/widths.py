"""How many bits the values that go round a loop or through an array can ever need.

`Ranges` takes such a value to be anything at first. Here it starts as narrow as its first value and grows until all
that flows into it fits, as in sparse conditional propagation (Wegman and Zadeck, 1991). So `x ^= byte` stays a byte.
"""

import heapq
from collections import Counter, defaultdict
from typing import NamedTuple

from headrace.analysis.facts import Facts, between, exactly, facts_of, unknown
from headrace.analysis.induction import step_of
from headrace.analysis.ranges import Ranges
from headrace.ir.accesses import memory_accesses
from headrace.ir.design import Memory
from headrace.ir.nodes import MEMORY_OPS, PURE_OPS, Node, Op, mask, walk

_MOST_GROWTH = 5
"""What grows more often than this is a sum, and gets its whole width."""


class Width(NamedTuple):
    bits: int
    is_signed: bool

    def facts(self, width: int) -> Facts:
        if self.bits >= width:
            return unknown(width)
        half = 1 << (self.bits - 1)
        return between(width, -half, half - 1) if self.is_signed else between(width, 0, mask(self.bits))

    def including(self, facts: Facts) -> "Width":
        bits, is_signed = facts.fit
        either = is_signed or self.is_signed
        return Width(max(bits + (either and not is_signed), self.bits + (either and not self.is_signed)), either)


def needed_widths(body: list[Node], ranges: Ranges) -> dict[Node | Memory, Width]:
    """For carried values and on-chip arrays. They hold only if all are applied, since arbitrary values are cut too."""
    nodes = list(walk(body))
    position = {node: at for at, node in enumerate(nodes)}
    arrays = {memory: each for memory, each in memory_accesses(body).items() if not memory.exposed}
    widths: dict[Node | Memory, Width] = {memory: _first_width(memory) for memory in arrays}
    widths |= {node: Width(1, False) for node in nodes if node.op is Op.CARRIED and not step_of(node)}
    users: dict[Node, list[Node]] = defaultdict(list)
    for node in nodes:
        for arg in node.args:
            users[arg].append(node)
    facts: dict[Node, Facts] = {}
    growth = Counter[Node | Memory]()
    pending, queued = list(range(len(nodes))), set(nodes)

    def look_again(changed: list[Node]) -> None:
        for node in changed:
            if node not in queued:
                queued.add(node)
                heapq.heappush(pending, position[node])

    def widen(key: Node | Memory, whole: int, values: list[Facts]) -> bool:
        old = new = widths[key]
        for each in values:
            new = new.including(each)
        growth[key] += new != old
        widths[key] = Width(whole, False) if new.bits >= whole or growth[key] > _MOST_GROWTH else new
        return widths[key] != old

    def known(node: Node) -> Facts:
        return facts.get(node) or ranges[node]

    while pending:
        node = nodes[heapq.heappop(pending)]
        queued.remove(node)
        found = ranges[node] if node.width else None
        if node.op is Op.CARRIED and node in widths:
            widen(node, node.width, [known(arg) for arg in node.args if arg in facts or arg not in position])
            found = widths[node].facts(node.width)
        elif node.op in MEMORY_OPS and node.access.space in arrays:
            memory = node.access.memory
            if node.op is Op.LOAD:
                found = widths[memory].facts(node.width)
            elif widen(memory, memory.word_bits, [known(node.args[1])]):
                look_again([each for each in arrays[memory] if each.op is Op.LOAD])
        elif node.op is Op.RESULT:
            found = known(node.args[0])
        elif node.op in PURE_OPS:
            found = facts_of(node, known)
        if found and found != facts.get(node):
            facts[node] = found
            look_again(users[node])
    return widths


def _first_width(memory: Memory) -> Width:
    width = Width(1, False)
    for word in set(memory.contents or ()):
        width = width.including(exactly(word, memory.word_bits))
    return width
