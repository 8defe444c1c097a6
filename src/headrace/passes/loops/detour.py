"""Pipelines an outer loop past an inner one that it seldom enters, or a loop past accesses that it seldom makes.

The fast loop is the outer one as it runs when the inner one is skipped. An iteration that does enter it ends the fast
loop, and is finished alone; then the fast loop starts again.
"""

from dataclasses import replace

from headrace.analysis.seldom import Seldom
from headrace.ir.nodes import Loop, LoopHints, Node, Op
from headrace.ir.region import Region, around_inner_loop, backward_slice, inner_loops, results_of
from headrace.passes.rewrite import Rewriter, noted

_STRICT = frozenset({Op.SLICE, Op.NOT, Op.ADD, Op.SUB, Op.XOR})
"""An arbitrary operand makes their whole result arbitrary."""


def take_detours(nest: Region) -> Region:
    """`nest` is a loop with one guarded loop inside it, and its results."""
    return _Detourer(nest, "the loop at {}, which it is expected to enter seldom").rewrite(nest)


def detour_for(nest: Region, seldom: Seldom) -> Region:
    """An innermost loop leaves its pipeline for some of its accesses."""
    wrapped = _Wrapper(nest.loops()[0], seldom).rewrite(nest)
    what = "load" if len(seldom.accesses) == 1 and seldom.accesses[0].width else "accesses"
    return _Detourer(wrapped, f"the {what} at {{}}, which it is expected to need seldom").rewrite(wrapped)


class _Wrapper(Rewriter):
    """Puts the seldom accesses in a loop of one iteration."""

    def __init__(self, loop: Loop, seldom: Seldom) -> None:
        super().__init__()
        self.loop, self.accesses, self.guards = loop, seldom.accesses, seldom.guards
        self._is_inside = False

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if self._is_inside or node not in self.accesses:
            return super().copy_effect(node, guard)
        if node is self.accesses[0]:
            self._wrap(self.loop.body[self.loop.body.index(node) :])
        return self.new.get(node)

    def _wrap(self, later: list[Node]) -> None:
        """Only the loaded words leave it. What is made of them is worked out again, since it may also be skipped."""
        b, loads = self.b, [each for each in self.accesses if each.width]
        needed, inside = backward_slice(self.accesses, set(later)), set(self.accesses)
        for each in later:
            if each in needed and not inside.isdisjoint(each.inputs):
                inside.add(each)
        self.copy_all(each for each in later if each in needed and each not in inside)
        b.location = later[0].location
        b.open_loop(LoopHints(), b.any_of(self.values(self.guards)))
        self._is_inside = True
        self.copy_all(each for each in later if each in inside)
        self._is_inside = False
        once = b.close_loop(b.false)
        self.bind(loads, [b.result(once, each) for each in self.values(loads)])


class _Detourer(Rewriter):
    def __init__(self, nest: Region, where: str) -> None:
        super().__init__()
        self.where = where
        self.outer = nest.loops()[0]
        self.exports = list(dict.fromkeys(node.args[0] for node in results_of(self.outer, nest.body)))
        self.arbitrary: set[Node] = set()

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        if loop is not self.outer:
            return super().copy_loop(loop, guard)
        b, (child,), (before, after) = self.b, inner_loops(loop), around_inner_loop(loop)
        b.open_loop(LoopHints(restarts=True, id=f"{loop.hints.id}+detour"), guard)
        resumed = [b.carried(self.value(each.args[0]), each.name) for each in loop.carried]

        what = "it leaves the pipeline for " + self.where.format(child.location.brief)
        b.open_loop(noted(replace(loop.hints, exact_trips=False), what))
        self.bind(loop.carried, [b.carried(each, each.name) for each in resumed])
        self.copy_under(b.true, before)
        known = {node: self.value(node) for node in [*loop.carried, *before] if node.width}
        enters = self.copy_skipping(child, after)
        for each in loop.carried:
            b.carry(known[each], self.value(each.args[1]))
        fast_exports = self.values(self.exports)
        b.location = loop.location
        fast = b.close_loop(b.all_of([b.invert(enters), self.value(loop.repeat)]))

        entered = b.result(fast, enters)
        self.new |= {node: b.result(fast, value) for node, value in known.items()}
        self.copy_under(entered, [child, *after])
        for each, register in zip(loop.carried, resumed, strict=True):
            b.carry(register, self.value(each.args[1]))
        repeat = b.all_of([entered, self.value(loop.repeat)])
        pairs = zip(self.values(self.exports), fast_exports, strict=True)
        self.bind(self.exports, [b.select(entered, slow, b.result(fast, value)) for slow, value in pairs])
        return b.close_loop(repeat)

    def copy_skipping(self, child: Loop, after: list[Node]) -> Node:
        """Copies the rest of an iteration that skips the inner loop. Returns whether this one enters it after all."""
        b, guard = self.b, child.guard
        assert guard
        enters = self.value(guard)
        self.new[guard] = b.false
        if guard.op is Op.NOT:
            self.new[guard.args[0]] = b.true
        self.arbitrary = set(results_of(child, after))
        self.copy_under(b.invert(enters), after)
        self.arbitrary = set()
        return enters

    def copy_pure(self, node: Node) -> Node:
        if node.op in _STRICT and not self.arbitrary.isdisjoint(node.args):
            self.arbitrary.add(node)
        if node.op is Op.SELECT and not self.arbitrary.isdisjoint(node.args[1:]):
            return self.value(node.args[2 if node.args[1] in self.arbitrary else 1])
        return super().copy_pure(node)
