"""Carries each field of a small struct, such as a complex sum, by itself, so that it shows its own recurrence."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from headrace.ir.nodes import Loop, Node, Op
from headrace.ir.region import Region
from headrace.passes.rewrite import Rewriter

_DEEPEST_CHOICE = 4


def split_fields(region: Region) -> Region:
    """Only where an operator makes a field. Plain logic is seen through as it is."""
    cuts = {}
    for carried in (each for loop in region.loops() for each in loop.carried):
        joins = (node for node in _choices(carried.args[1]) if node.op is Op.CONCAT)
        if join := next((node for node in joins if any(part.op is Op.CALL for part in node.args)), None):
            cuts[carried] = list(pairwise(accumulate((part.width for part in join.args), initial=0)))
    return _Splitter(cuts).rewrite(region) if cuts else region


def _choices(value: Node, depth: int = _DEEPEST_CHOICE) -> Iterator[Node]:
    yield value
    for arm in value.args[1:] if value.op is Op.SELECT and depth else ():
        yield from _choices(arm, depth - 1)


class _Splitter(Rewriter):
    def __init__(self, cuts: dict[Node, list[tuple[int, int]]]) -> None:
        super().__init__()
        self.cuts = cuts
        self.selects = {
            node: each for old, each in cuts.items() for node in _choices(old.args[1]) if node.op is Op.SELECT
        }
        self.fields: dict[Node, list[Node]] = {}

    def parts(self, value: Node, cuts: list[tuple[int, int]]) -> list[Node]:
        return [self.b.slice(value, low, end - low) for low, end in cuts]

    def copy_carried(self, old: Node, initial: Node) -> Node:
        if old not in self.cuts:
            return super().copy_carried(old, initial)
        self.fields[old] = [Rewriter.copy_carried(self, old, each) for each in self.parts(initial, self.cuts[old])]
        return self.b.concat(self.fields[old])

    def copy_pure(self, node: Node) -> Node:
        if node not in self.selects:
            return super().copy_pure(node)
        condition, *arms = self.values(node.args)
        pairs = zip(*(self.parts(arm, self.selects[node]) for arm in arms), strict=True)
        return self.b.concat([self.b.select(condition, *pair) for pair in pairs])

    def copy_result(self, node: Node) -> Node:
        loop, value = self.new.get(node.loop), self.value(node.args[0])
        if not isinstance(loop, Loop) or self.fields.keys().isdisjoint(node.loop.carried):
            return super().copy_result(node)
        return self.b.concat([self.b.result(loop, part) for part in self.b.parts(value)])

    def close_loop(self, loop: Loop, repeat: Node) -> Loop:
        for old in filter(self.fields.__contains__, loop.carried):
            for field, value in zip(self.fields[old], self.parts(self.value(old.args[1]), self.cuts[old]), strict=True):
                self.b.carry(field, value)
        return super().close_loop(loop, repeat)
