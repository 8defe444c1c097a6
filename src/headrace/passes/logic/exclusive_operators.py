"""Gives operations that never matter together one operator, and chooses its operands and not its result."""

from collections.abc import Callable, Iterable

from headrace.analysis.exclusive import Case, exclusive_groups
from headrace.analysis.order import reordered
from headrace.ir.nodes import SHIFTS, Loop, Node, Op, walk
from headrace.ir.operands import operand_core
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter


def groups_in(region: Region, loops: Iterable[Loop], is_costly: Callable[[Node], bool]) -> dict[Loop, list[list[Case]]]:
    results = [node for node in walk(region.body) if node.op is Op.RESULT]
    found = {loop: exclusive_groups(loop, (n.args[0] for n in results if n.loop is loop), is_costly) for loop in loops}
    return {loop: groups for loop, groups in found.items() if groups}


def merge_exclusive(region: Region, groups: dict[Loop, list[list[Case]]]) -> Region:
    return _Merger(groups).rewrite(region) if groups else region


class _Merger(Rewriter):
    def __init__(self, groups: dict[Loop, list[list[Case]]]) -> None:
        super().__init__()
        self.loops = groups.keys()
        self.group_of = {case.node: group for each in groups.values() for group in each for case in group}
        self.merged: dict[Node, Node] = {}

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        if loop not in self.loops:
            return super().copy_loop(loop, guard)
        waits = {
            node: [value for case in self.group_of[node] for value in (*case.node.args, *dict(case.when))]
            for node in loop.body
            if node in self.group_of
        }
        self.open_loop(loop, guard, loop.hints)
        self.copy_under(self.b.true, reordered(loop.body, waits))
        return self.close_loop(loop, self.value(loop.repeat))

    def copy_pure(self, node: Node) -> Node:
        if node not in self.group_of:
            return super().copy_pure(node)
        group = self.group_of[node]
        if (first := group[0].node) not in self.merged:
            self.merged[first] = self._operation(group)
        return self.b.slice(self.merged[first], 0, node.width)

    def _operation(self, group: list[Case]) -> Node:
        b, first, width = self.b, group[0].node, max(case.node.width for case in group)
        operands = self._operands(first, width)
        for node, when in group[1:]:
            is_chosen = b.all_of(self.value(test) if holds else b.invert(self.value(test)) for test, holds in when)
            operands = [b.select(is_chosen, *pair) for pair in zip(self._operands(node, width), operands, strict=True)]
        if first.op is Op.MUL:
            operands = [
                b.resize(core, width, operand_core(arg)[1]) for core, arg in zip(operands, first.args, strict=True)
            ]
        return b.pure(first.op, width, tuple(operands), first.attr)

    def _operands(self, node: Node, width: int) -> list[Node]:
        b = self.b
        if node.op is Op.MUL:
            return [self.value(operand_core(arg)[0]) for arg in node.args]
        if node.op not in SHIFTS:
            return list(self.values(node.args))
        (value, amount), bits = self.values(node.args), (width - 1).bit_length()
        is_beyond = b.invert(b.equals(b.shift_right(amount, bits), 0))
        return [b.resize(value, width, node.op is Op.ASHR), b.concat([b.resize(amount, bits), is_beyond])]
