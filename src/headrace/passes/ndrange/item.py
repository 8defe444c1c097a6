"""Copies a phase into a loop, as the work of whichever work-item that loop has come to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from headrace.ir.design import Access, Memory
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op
from headrace.passes.ndrange.counters import Counters
from headrace.passes.ndrange.phases import Phase, inputs_of
from headrace.passes.ndrange.storage import Storage
from headrace.passes.ndrange.variation import id_of
from headrace.passes.rewrite import Rewriter


@dataclass
class Shared:
    """What all the work-items of a group have alike."""

    counters: Counters
    storage: Storage
    values: dict[Node, Node]
    """The copies of those that cannot be computed again."""
    first: dict[Loop, Node] = field(default_factory=dict)
    """Whether each loop with a barrier is in its first iteration."""


@dataclass(frozen=True)
class Copy:
    """The copy of a memory that a phase uses."""

    number: Node
    claims: Sequence[Node] = ()
    """If the copies are banks, whether it is each of them."""


class Item(Rewriter):
    """It is number `index` in its group."""

    def __init__(
        self,
        shared: Shared,
        ids: Mapping[int, Node],
        present: Node | None = None,
        index: Node | None = None,
        copies: Mapping[Memory, Copy] | None = None,
    ) -> None:
        super().__init__()
        self.b = shared.counters.b
        self.shared, self.ids, self.index, self.copies = shared, ids, index, copies or {}
        self.storage, self.plan = shared.storage, shared.storage.plan
        self.guard = present or self.b.true

    def run(self, phase: Phase) -> None:
        self.guard = self.b.all_of([self.guard, *map(self.fetch, phase.conditions)])
        for node in phase.nodes:
            for operand in inputs_of(node):
                self.fetch(operand)
            self.copy_all([node])
            self._keep(node, self.value(node))
        if phase.vote:
            self.fetch(phase.vote)
        for node, value in [(node, self.fetch(value)) for node, value in phase.exports.items()]:
            self._keep(node, value)

    def fetch(self, wanted: Node) -> Node:
        """A value that this phase may not own."""
        pending = [wanted]
        while pending:
            node = pending[-1]
            if missing := [
                each for each in self.plan.operands(node) if each.op is not Op.CONST and each not in self.new
            ]:
                pending += missing
            elif pending.pop().op is not Op.CONST and node not in self.new:
                self.b.location = node.location
                self.new[node] = made = self._fetched(node)
                if made.op is not Op.CONST:
                    made.name = made.name or node.name
        return self.value(wanted)

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if node.op not in MEMORY_OPS or node.access.space not in self.storage.placements:
            return super().copy_effect(node, guard)
        return self._access(node.op, node.width, self.values(node.args), node.access, guard)

    def _fetched(self, node: Node) -> Node:
        if node in self.shared.values:
            return self.shared.values[node]
        if (which := id_of(node)) is not None:
            return self.ids[which]
        if node in self.plan.recomputed:
            return self.copy_pure(node)
        kept = self._access(Op.LOAD, node.width, (self.b.false,), Access(self.storage.slots[node]), self.guard)
        loop = self.plan.loop_of.get(node)
        return self.b.select(self.shared.first[loop], self.value(node.args[0]), kept) if loop else kept

    def _keep(self, node: Node, value: Node) -> None:
        if node in self.storage.slots:
            self._access(Op.STORE, 0, (self.b.false, value), Access(self.storage.slots[node]), self.guard)

    def _access(self, op: Op, width: int, args: tuple[Node, ...], access: Access, guard: Node) -> Node:
        assert isinstance(access.space, Memory) and self.index
        b, placement = self.b, self.storage.placements[access.space]
        parts = [args[0]] if access.space.depth > 1 else []
        if placement.per_item:
            parts.append(b.resize(self.index, self.shared.counters.index_bits))
        copy = self.copies.get(access.space, Copy(b.false))
        if placement.copy_bits:
            parts.append(copy.number)
        address = b.resize(b.concat(parts or [b.false]), placement.banks[0].address_bits)
        access = replace(access, column=None) if parts[1:] else access
        made = [
            b.effect(op, width, (address, *args[1:]), replace(access, space=bank), b.all_of([claim, guard]))
            for bank, claim in zip(placement.banks, copy.claims or [b.true], strict=True)
        ]
        return b.choose(copy.number, made) if width else made[0]
