"""Lets recent stores bypass their memory, so that a load need not wait for them to land."""

from collections.abc import Sequence
from dataclasses import replace

from headrace.analysis.demand import has_effect
from headrace.analysis.dependence import Dependences
from headrace.ir.accesses import extent, has_unit, is_off_chip, telling_bits
from headrace.ir.handover import handover_pairs
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter, noted

_MOST_ACCESSES = 8


def forwarding_group(loop: Loop, load: Node, dependences: Dependences) -> list[Node] | None:
    """The accesses to treat together if a load is to be forwarded to, or None if it cannot be."""
    accesses = [node for node in loop.body if node.op in MEMORY_OPS and node.access.space is load.access.space]
    stores = [node for node in accesses if node.op is Op.STORE]
    if not stores or _may_be_overwritten(load, loop):
        return None
    if not is_off_chip(load):
        return accesses if len(accesses) <= _MOST_ACCESSES and not has_effect(load) else None
    group = [node for node in accesses if node is load or (node in stores and not dependences.never_meet(node, load))]
    # Equal addresses must be the only way to overlap, and no one else may have written since.
    is_plain = all(extent(load) == extent(node) <= node.access.align and len(node.args) < 3 for node in group)
    is_private = not any(node.access.volatile for node in group) and all(node.op is not Op.FENCE for node in loop.body)
    return group if is_plain and is_private and 1 < len(group) <= _MOST_ACCESSES and not loop.hints.calls else None


def _may_be_overwritten(load: Node, loop: Loop) -> bool:
    """Whether words can hand what the loop stores to another party, and then back to the load."""
    pairs = list(handover_pairs(loop.body))
    return any(later is load for _, later in pairs) and any(earlier.op is Op.STORE for earlier, _ in pairs)


def forward_stores(nest: Region, groups: Sequence[list[Node]], iterations: int) -> Region:
    """Keep the stores of the last few iterations of an innermost loop in registers, and search them on each load."""
    return _Forwarder(groups, iterations).rewrite(nest)


class _Forwarder(Rewriter):
    def __init__(self, groups: Sequence[list[Node]], iterations: int) -> None:
        super().__init__()
        self.groups, self.iterations = groups, iterations
        self.recent: list[list[tuple[Node, ...]]] = [[] for _ in groups]
        """For each group, (happened, address, value) of each store, oldest first."""

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        b = self.b
        self.open_loop(loop, guard, noted(loop.hints, "recent stores are passed straight to the loads that need them"))
        sites = [[node for node in group if node.op is Op.STORE] for group in self.groups]
        for stores, recent in zip(sites, self.recent, strict=True):
            address, value = telling_bits(stores[0]), stores[0].args[1].width
            for _ in range(len(stores) * self.iterations):
                recent.append(
                    (b.carried(b.false, "stored"), b.unset(address, "stored_at"), b.unset(value, "stored_value"))
                )
        self.copy_under(b.true, loop.body)
        for stores, recent in zip(sites, self.recent, strict=True):
            for older, newer in zip(recent, recent[len(stores) :], strict=False):
                for carried, following in zip(older, newer, strict=True):
                    b.carry(carried, following)
        return self.close_loop(loop, self.value(loop.repeat))

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        b, args = self.b, self.values(node.args)
        histories = [recent for group, recent in zip(self.groups, self.recent, strict=True) if node in group]
        key = b.slice(args[0], 0, telling_bits(node)) if histories else b.false
        if node.op is Op.STORE:
            for recent in histories:
                recent.append((guard, key, args[1]))
        if node.op is Op.STORE or not histories:
            return super().copy_effect(node, guard)
        hits = [(b.all_of([happened, b.equals(address, key)]), stored) for happened, address, stored in histories[0]]
        if has_unit(node):  # A load that does not go out cannot trip its guard.
            guard = b.all_of([guard, b.invert(b.any_of(hit for hit, _ in hits))])
        value = b.effect(Op.LOAD, node.width, args, replace(node.access, forwarded=self.iterations), guard)
        for hit, stored in hits:
            value = b.select(hit, stored, value)
        return value
