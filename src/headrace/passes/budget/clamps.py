"""Turns the clamped loads of a stencil into plain ones under conditions, which windows and line buffers can serve.

Outside the image an element is that of a neighbour nearer the centre, which as a rule is loaded anyway. A test before
the nest makes sure that no index goes further out than its `reach`.
"""

from collections.abc import Hashable, Iterator
from functools import cache
from itertools import product
from typing import TypeAlias

from headrace.analysis.spaces.clamps import Clamp, Clamps
from headrace.analysis.spaces.space import array_of
from headrace.ir.builder import Builder
from headrace.ir.nodes import PURE_OPS, Loop, Node, Op, walk
from headrace.ir.region import Region, backward_slice, results_of
from headrace.passes.budget.fallback import Fallback
from headrace.passes.budget.points import first_point, number
from headrace.passes.rewrite import PlainRewriter, Rewriter

_Moves: TypeAlias = dict[Clamp, int]


def unclamp(clamps: Clamps) -> list[Node]:
    return _Unclamper(clamps).rewrite(Region(clamps.space.body)).body


class _Unclamper(PlainRewriter):
    def __init__(self, clamps: Clamps) -> None:
        super().__init__()
        self.clamps, self.space = clamps, clamps.space
        self.inside = {node for node in walk([clamps.root]) if node.op in PURE_OPS}
        self._fits = cache(self._test)

    def copy(self, node: Node) -> Node | None:
        if node is self.clamps.root:
            self._copy_twice(self.clamps.root)
        elif node is self.clamps.loads[0]:
            self._load_all()
        is_done = node is self.clamps.root or node in self.clamps.loads
        return self.new.get(node) if is_done or self._is_result(node) else super().copy(node)

    def _is_result(self, node: Node) -> bool:
        return node.op is Op.RESULT and node.loop is self.clamps.root

    def _copy_twice(self, root: Loop) -> None:
        b, test = self.b, _within_reach(self.clamps)
        self.copy_all(test.body)
        is_fast, before = self.value(test.outputs[0]), dict(self.new)
        b.location = root.location
        loop = self.copy_loop(root, b.all_of([self.guard_of(root), is_fast]))
        assert isinstance(loop, Loop)
        fast = {n: b.result(loop, self.value(n.args[0])) for n in results_of(root, self.space.body_around(root))}
        self.new = before
        Fallback(self, is_small=True, mark="clamped").build(self.space, [root], is_fast, fast)

    def _load_all(self) -> None:
        b, loads = self.b, self.clamps.loads
        # A load that some element makes where it is unmoved serves all that are moved to it.
        wanted = {self._key(load, {}): (load, _Moves(), [self._happens(load, {})]) for load in loads}
        unmoved = set(wanted)
        for load in loads:
            for moves in self._cases(load):
                if (key := self._key(load, moves)) not in unmoved:
                    wanted.setdefault(key, (load, moves, []))[2].append(self._happens(load, moves))
        words = {}
        for key, (load, moves, guards) in wanted.items():
            address = self._moved(load.args[0], self.clamps.within(self.space.address(load)), moves)
            b.location = load.location
            words[key] = b.effect(Op.LOAD, load.width, (address,), load.attr, b.any_of(guards))
        for load in loads:
            self.new[load] = self._chosen(load, {}, words)

    def _acting(self, load: Node) -> list[Clamp]:
        return [each for each in self.clamps.within(self.space.address(load)) if each.reach]

    def _cases(self, load: Node) -> Iterator[_Moves]:
        acting = self._acting(load)
        return (dict(zip(acting, moves, strict=True)) for moves in product(*(range(n.reach + 1) for n in acting)))

    def _key(self, load: Node, moves: _Moves) -> Hashable:
        """An address, and the rooms that it needs."""
        short = ((each, moves.get(each, 0)) for each in self._acting(load))
        rooms = frozenset(self.clamps.room(each) + move for each, move in short if move < each.reach)
        return array_of(load), load.width, load.guard, self.clamps.moved(self.space.address(load), moves), rooms

    def _test(self, clamp: Clamp, move: int) -> Node:
        if move == clamp.reach:
            return self.b.true
        idle = self.clamps.within(self.space.forms[clamp.high] - self.space.forms[clamp.low])
        return _allows(self.b, clamp, self._moved(clamp.low, idle, {}), self._moved(clamp.high, idle, {}), move)

    def _happens(self, load: Node, moves: _Moves) -> Node:
        b, found = self.b, [self._moved(load.guard, [], {}) if load.guard else self.b.true]
        for clamp in self._acting(load):
            move = moves.get(clamp, 0)
            found += [self._fits(clamp, move), *[b.invert(self._fits(clamp, move - 1))] * bool(move)]
        return b.all_of(found)

    def _chosen(self, load: Node, moves: _Moves, words: dict[Hashable, Node]) -> Node:
        if not (clamp := next((each for each in self._acting(load) if each not in moves), None)):
            return words[self._key(load, moves)]
        value = self._chosen(load, moves | {clamp: clamp.reach}, words)
        for move in reversed(range(clamp.reach)):
            value = self.b.select(self._fits(clamp, move), self._chosen(load, moves | {clamp: move}, words), value)
        return value

    def _moved(self, value: Node, clamps: list[Clamp], moves: _Moves) -> Node:
        """A value of the body, ahead of its place there, with some clamps replaced."""
        mover = _Mover(self, {each.select: (each.arm, each.direction * moves.get(each, 0)) for each in clamps})
        needed = backward_slice([value], self.inside, across_iterations=False) & self.inside
        mover.copy_all(sorted(needed, key=self.space.position.__getitem__))
        return mover.value(value)


class _Mover(PlainRewriter):
    def __init__(self, around: _Unclamper, moved: dict[Node, tuple[Node, int]]) -> None:
        self.b, self.new, self.guard = around.b, dict(around.new), around.guard
        self.forms, self.moved = around.space.forms, moved

    def copy_pure(self, node: Node) -> Node:
        if node.op is Op.OR and not self.forms.is_atom(node):  # With no clamp, nothing would show that it is a sum.
            return self.b.binary(Op.ADD, *self.values(node.args))
        if node not in self.moved:
            return super().copy_pure(node)
        arm, move = self.moved[node]
        return self.b.binary(Op.ADD, self.value(arm), self.b.const(move, node.width))


def _within_reach(clamps: Clamps) -> Region:
    """A room is least at one end of its loop, unless it wraps round on the way."""
    values, tests = Rewriter(), []
    b, first = values.b, first_point(values.b, clamps.space, clamps.root, values.value)
    for clamp in clamps.of.values():
        last = first.moved({clamp.loop: number(b, first.last(clamp.loop))})
        ends = [(each[clamp.low], each[clamp.high]) for each in (first, last)][:: clamp.direction]
        least, most = (b.binary(Op.SUB, *_widened(b, clamp, *each)[::-1]) for each in ends)
        tests += [_allows(b, clamp, *ends[0], clamp.reach), b.invert(b.binary(Op.SLT, most, least))]
    holds = b.all_of(tests)
    return Region(b.body, [holds])


def _allows(b: Builder, clamp: Clamp, low: Node, high: Node, move: int) -> Node:
    """Whether a room is short by no more than `move`. The sum is on the side that the loop does not change."""
    low, high = _widened(b, clamp, low, high)
    spare = b.const(clamp.bias + move + 1, low.width)
    if clamp.direction > 0:
        return b.binary(Op.SLT, b.binary(Op.SUB, low, spare), high)
    return b.binary(Op.SLT, low, b.binary(Op.ADD, high, spare))


def _widened(b: Builder, clamp: Clamp, *values: Node) -> list[Node]:
    return [b.resize(each, each.width + 2, clamp.is_signed) for each in values]
