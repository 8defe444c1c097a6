"""Runs through some loops ahead of their work, to find the greatest of each index that comes from memory."""

from dataclasses import replace

from headrace.analysis.footprints import Footprints
from headrace.analysis.scouting import scout_slice
from headrace.ir.accesses import is_off_chip
from headrace.ir.nodes import Loop, LoopRequests, Node, Op
from headrace.passes.rewrite import Rewriter, noted

_SCOUT = "this copy only finds the greatest loaded index, so that the call can test whether its pointers overlap"


def scout(outer: Rewriter, found: Footprints, guard: Node) -> dict[int, Node]:
    """Adds the scout to what `outer` is building. Returns the values of the scouted leaves."""
    rewriter = _Scout(outer, found)
    rewriter.copy_under(guard, found.work)
    return rewriter.greatest


class _Scout(Rewriter):
    def __init__(self, outer: Rewriter, found: Footprints) -> None:
        super().__init__()
        self.b, self.new, self.guard = outer.b, dict(outer.new), outer.guard
        self.sightings, self.needed = found.sightings, scout_slice(found) or set()
        self.greatest = {each.leaf: self.b.const(0, each.index.width) for each in self.sightings}

    def copy(self, node: Node) -> Node | None:
        for each in (each for each in self.sightings if each.access is node):
            b, index, greatest = self.b, self.value(each.index), self.greatest[each.leaf]
            is_greater = b.all_of([self.guard_of(node), b.binary(Op.ULT, greatest, index)])
            self.greatest[each.leaf] = b.select(is_greater, index, greatest)
        return super().copy(node) if node in self.needed else None

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        b, hints = self.b, loop.hints
        hints = replace(hints, asked=LoopRequests(unroll=1), is_scout=True, id=hints.id and f"{hints.id}+scout")
        b.open_loop(noted(hints, _SCOUT), guard)
        own = [each for each in loop.carried if each in self.needed]
        self.bind(own, [self.copy_carried(each, self.value(each.args[0])) for each in own])
        before = {each.leaf: self.greatest[each.leaf] for each in self.sightings if loop in each.loops}
        carried = {leaf: b.carried(value, "greatest") for leaf, value in before.items()}
        self.greatest |= carried
        self.copy_under(b.true, loop.body)
        for each in own:
            b.carry(self.new[each], self.value(each.args[1]))
        for leaf, value in carried.items():
            b.carry(value, self.greatest[leaf])
        made = b.close_loop(self.value(loop.repeat))
        for leaf, value in before.items():
            self.greatest[leaf] = b.select(guard, b.result(made, self.greatest[leaf]), value)
        return made

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        """Both copies of the work wait for the scout's result, so no store can pass its loads."""
        if not is_off_chip(node):
            return super().copy_effect(node, guard)
        pointers = tuple(replace(each, restrict=True) for each in node.access.pointers)
        access = replace(node.access, pointers=pointers, untested=True)
        return self.b.effect(node.op, node.width, self.values(node.args), access, guard)
