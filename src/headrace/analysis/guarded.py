"""What is known of an address where its access happens, which may be more than is known of it everywhere."""

from headrace.analysis.facts import Facts, between, transfer
from headrace.analysis.ranges import Ranges
from headrace.ir.conditions import Conditions
from headrace.ir.nodes import PURE_OPS, Node, Op, mask
from headrace.ir.spans import Field, Spans, common

_MOST_DEPTH = 6


class GuardedRanges:
    def __init__(self, ranges: Ranges) -> None:
        self.ranges, self._conditions = ranges, Conditions()

    def address(self, access: Node) -> tuple[int, int]:
        """The lowest and the highest."""
        return self.value(access.args[0], access.guard).unsigned()

    def within_copy(self, access: Node) -> tuple[int, int]:
        """Likewise, without the bits that choose a copy of the array."""
        address, parts = access.args[0], list[Node]()
        if not (copy_bits := access.access.memory.copy_bits):
            return self.address(access)
        bits = address.width - copy_bits
        for part in address.args if address.op is Op.CONCAT else ():
            parts += [part] * (sum(each.width for each in parts) < bits)
        if sum(each.width for each in parts) != bits:
            return 0, mask(bits)
        return transfer(Node(Op.CONCAT, bits), [self.value(part, access.guard) for part in parts]).unsigned()

    def value(self, node: Node, guard: Node | None) -> Facts:
        return self._facts(node, self._conditions.implied(guard), {}, _MOST_DEPTH) if guard else self.ranges[node]

    def _facts(self, node: Node, implied: dict[Field, Spans], known: dict[Node, Facts], depth: int) -> Facts:
        if node not in known:
            facts = self.ranges[node]
            if depth and node.op in PURE_OPS:
                args = [self._facts(arg, implied, known, depth - 1) for arg in node.args]
                if args != [self.ranges[arg] for arg in node.args]:
                    facts = _within(facts, (transfer(node, args).unsigned(),))
            known[node] = _within(facts, implied.get((node, node.width), ()))
        return known[node]


def _within(facts: Facts, spans: Spans) -> Facts:
    left = common((facts.unsigned(),), spans)
    return between(facts.width, left[0][0], left[-1][1], facts.known, facts.ones) if left else facts
