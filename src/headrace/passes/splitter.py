"""What all the ways to split an array share: each access goes to the part that holds its word."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from headrace.analysis.dependence import Dependences
from headrace.analysis.ranges import Ranges
from headrace.ir.accesses import memory_accesses
from headrace.ir.design import Memory
from headrace.ir.nodes import MEMORY_OPS, Loop, LoopHints, Node, Op
from headrace.ir.region import inner_loops
from headrace.passes.rewrite import Rewriter


class Splitter(Rewriter):
    def __init__(self, memories: Iterable[Memory], ranges: Ranges) -> None:
        super().__init__()
        self.memories, self.ranges, self.dependences = set(memories), ranges, Dependences(ranges)

    def split(self, access: Node, guard: Node) -> Node:
        """Makes the accesses to the parts, and returns a load's word."""
        raise NotImplementedError

    def hides_order(self, access: Node) -> bool:
        """Whether its address within a part will tell less of when it meets another than its own did."""
        return False

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node.op not in MEMORY_OPS or node.access.space not in self.memories:
            return super().copy_effect(node, guard)
        word = self.split(node, guard)
        return word if node.op is Op.LOAD else None

    def access(self, node: Node, part: Memory | None, address: Node, guard: Node) -> Node:
        b = self.b
        if part is None:
            return b.const(0, node.width or 1)
        args = (b.resize(address, part.address_bits), *self.values(node.args[1:]))
        made = b.effect(node.op, node.width, args, replace(node.access, space=part, align=1, column=None), guard)
        return made if node.width else b.false

    def open_loop(self, loop: Loop, guard: Node, hints: LoopHints) -> None:
        arrays: dict[str, list[Node]] = {}
        for memory, accesses in () if inner_loops(loop) else memory_accesses(loop.body).items():
            arrays.setdefault(memory.array, []).extend(accesses)
        names = (name for name, accesses in arrays.items() if self._is_proof_lost(loop, accesses))
        super().open_loop(loop, guard, replace(hints, independent=tuple(dict.fromkeys((*hints.independent, *names)))))

    def _is_proof_lost(self, loop: Loop, accesses: list[Node]) -> bool:
        """Whether the iterations do not meet in an array, and its parts will hide that."""
        stores = [node for node in accesses if node.op is Op.STORE]
        pairs = (pair for a, b in product(stores, accesses) if a is not b for pair in ((a, b), (b, a)))
        return (
            bool(stores and accesses[1:])
            and any(node.access.space in self.memories and self.hides_order(node) for node in accesses)
            and not any(self.dependences.carried(loop, *pair) for pair in pairs)
        )
