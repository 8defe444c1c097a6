"""The shape of every pass: copy a region through the simplifier, overriding the nodes of interest."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from headrace.ir.builder import Builder
from headrace.ir.nodes import EFFECT_OPS, Loop, LoopHints, Node, Op
from headrace.ir.region import Region
from headrace.passes.simplify import Simplifier


class Rewriter:
    """Copies as it stands, dropping effects that never happen and loops that never repeat.

    `guard` is an extra condition on whatever is being copied.
    """

    def __init__(self) -> None:
        self.b = Simplifier()
        self.new: dict[Node, Node] = {}
        self.guard: Node = self.b.true

    def rewrite(self, region: Region) -> Region:
        self.copy_all(region.body)
        return Region(self.b.body, [self.value(output) for output in region.outputs])

    def value(self, old: Node) -> Node:
        return self.b.const(old.constant, old.width) if old.op is Op.CONST else self.new.get(old, old)

    def values(self, old: Iterable[Node]) -> tuple[Node, ...]:
        return tuple(map(self.value, old))

    def guard_of(self, old: Node) -> Node:
        return self.b.all_of([self.guard, self.value(old.guard)]) if old.guard else self.guard

    def copy_all(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self.b.location = node.location
            if made := self.copy(node):
                self.new[node] = made
                if not made.name and self.b.has_made(made):
                    made.name = node.name

    def copy_under(self, guard: Node, nodes: Iterable[Node]) -> None:
        outer, self.guard = self.guard, guard
        self.copy_all(nodes)
        self.guard = outer

    def copy(self, node: Node) -> Node | None:
        if node.op in EFFECT_OPS or node.op is Op.LOOP:
            guard = self.guard_of(node)
            if guard is self.b.false:
                self.new.pop(node, None)
                return self.b.const(0, node.width) if node.width else None
            return self.copy_loop(node, guard) if isinstance(node, Loop) else self.copy_effect(node, guard)
        return self.copy_result(node) if node.op is Op.RESULT else self.copy_pure(node)

    def copy_pure(self, node: Node) -> Node:
        return self.b.pure(node.op, node.width, self.values(node.args), node.attr)

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        return self.b.effect(node.op, node.width, self.values(node.args), node.attr, guard)

    def copy_result(self, node: Node) -> Node:
        loop = self.new.get(node.loop)
        if loop is None:
            return self.b.const(0, node.width)
        value = self.value(node.args[0])
        return self.b.result(loop, value) if isinstance(loop, Loop) else value

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        """Returns the new loop, or any other node if the body now stands in the loop's place."""
        if loop.repeat.op is Op.CONST and not loop.repeat.constant:
            return self.copy_inline(loop, guard, 1)
        self.open_loop(loop, guard, loop.hints)
        self.copy_under(self.b.true, loop.body)
        return self.close_loop(loop, self.value(loop.repeat))

    def copy_inline(self, loop: Loop, guard: Node, trips: int) -> Node:
        for trip in range(trips):
            self.bind(loop.carried, [self.value(carried.args[min(trip, 1)]) for carried in loop.carried])
            self.copy_under(guard, loop.body)
        return self.b.true

    def open_loop(self, loop: Loop, guard: Node, hints: LoopHints) -> None:
        self.b.open_loop(hints, guard)
        for carried in loop.carried:
            initial, following = carried.args
            unchanging = following is carried or following is initial
            self.new[carried] = self.value(initial) if unchanging else self.copy_carried(carried, self.value(initial))

    def copy_carried(self, old: Node, initial: Node) -> Node:
        return self.b.unset(initial.width, old.name) if old.is_unset else self.b.carried(initial, old.name)

    def close_loop(self, loop: Loop, repeat: Node) -> Loop:
        made = set(self.b.open_loops[-1].carried)
        for carried in loop.carried:
            if self.new[carried] in made:
                self.b.carry(self.new[carried], self.value(carried.args[1]))
        return self.b.close_loop(repeat)

    def bind(self, old: Sequence[Node], new: Sequence[Node]) -> None:
        self.new.update(zip(old, new, strict=True))


class PlainRewriter(Rewriter):
    """Leaves sums and products as they are, where the simplifier would hide them in wiring."""

    def __init__(self) -> None:
        super().__init__()
        self.b = Builder()  # type: ignore[assignment]
        self.guard = self.b.true


def simplified(region: Region) -> Region:
    return Rewriter().rewrite(region)


def noted(hints: LoopHints, what: str) -> LoopHints:
    """Hints that also record one more thing done to the loop."""
    return replace(hints, history=(*hints.history, what))


def substitute(region: Region, old: Region, new: Region) -> Region:
    """`old` is a loop of the region and its results, and `new` is to take their place."""
    return region if new is old else _Substituter(old, new).rewrite(region)


class _Substituter(Rewriter):
    def __init__(self, old: Region, new: Region) -> None:
        super().__init__()
        self.old, self.replacement = old, new

    def copy(self, node: Node) -> Node | None:
        if node is self.old.body[0]:
            self.copy_all(self.replacement.body)
            self.bind(self.old.outputs, self.values(self.replacement.outputs))
        return None if node in self.old.body else super().copy(node)
