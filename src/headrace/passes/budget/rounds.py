"""The control of a tiled nest, as the carried values of its one loop: rounds, blocks and each stage's counters."""

from collections.abc import Callable, Sequence
from functools import cache

from headrace.analysis.spaces.dimensions import Dimension
from headrace.ir.nodes import Node, Op
from headrace.passes.budget.layout import Layout
from headrace.passes.budget.points import Point, at_least, number
from headrace.passes.simplify import Simplifier

PAUSE = 8
"""The iterations from a stage's last in one round to the first in the next. Registers settle in them."""


def settled(b: Simplifier, value: Node) -> Node:
    """A value that changes once in a round may take an iteration longer, which keeps it off the control's paths."""
    if b.depth(value) < len(b.open_loops):
        return value
    held = b.carried(b.const(0, value.width))
    b.carry(held, value)
    return held


class Rounds:
    def __init__(self, start: Point, layout: Layout) -> None:
        b = self.b = start.b
        self.start, self.layout = start, layout
        self._pause = [b.carried(b.const(at == 1, 1), "pause") for at in range(PAUSE - 2)]
        for earlier, later in zip(self._pause, self._pause[1:], strict=False):
            b.carry(later, earlier)
        self.turn, self.go = self._pause[0], self._pause[-1]
        self._newest: dict[tuple[str, Dimension | None], Node] = {}
        self._recalled = cache(self._recall)
        self._more = self._newest["valid", None] = b.carried(b.true, "more_blocks")
        self._count_blocks()

    def is_valid(self, lag: int) -> Node:
        return self._recalled(self._more, lag)

    def base(self, dimension: Dimension, lag: int) -> Node:
        return self._recalled(self._newest["base", dimension], lag)

    def last(self, dimension: Dimension, lag: int) -> Node:
        """The last place in a block, counted from its base."""
        return self._recalled(self._newest["last", dimension], lag)

    def is_at(self, end: str, dimensions: Sequence[Dimension], lag: int) -> Node:
        """Whether a block is the one that `opens` or `closes` each of some dimensions."""
        return self._recalled(self._at(end, dimensions), lag)

    def slot(self, slots: int, renewed_by: Sequence[Dimension]) -> Callable[[int], Node]:
        """For each lag. It moves on with each block that opens those dimensions."""
        b = self.b
        before = b.carried(b.const(0, slots.bit_length() - 1), "slot")
        newest = b.add(before, b.resize(self._at("opens", renewed_by), before.width))
        b.carry(before, b.select(self.turn, newest, before))
        return lambda lag: self._recalled(before, lag - 1) if lag else before

    def widest(self, dimension: Dimension, base: Node, last: Node) -> Node:
        """The iteration of a block of its parent in which a dimension is longest."""
        b = self.b
        return b.add(number(b, base), b.resize(last, base.width + 2)) if dimension.widens else number(b, base)

    def close(self, busy: Node) -> Node:
        """The loop's condition for repeating."""
        b, lags = self.b, max(each.lag for each in self.layout.stages)
        running, ended = b.carried(b.false, "running"), b.carried(b.false, "ended")
        b.carry(running, b.any_of([self.go, b.all_of([running, busy])]))
        b.carry(self.turn, b.all_of([running, b.invert(busy)]))
        waiting = settled(b, b.any_of([self._more, *map(self.is_valid, range(lags))]))
        b.carry(ended, b.all_of([self.turn, b.invert(waiting)]))
        return b.invert(ended)

    def _at(self, end: str, dimensions: Sequence[Dimension]) -> Node:
        return self.b.all_of(self._newest[end, each] for each in dimensions if each in self.layout.blocks)

    def _recall(self, newest: Node, lag: int) -> Node:
        b = self.b
        if b.depth(newest) < len(b.open_loops):
            return newest
        held = b.carried(b.const(0, newest.width), newest.name)
        b.carry(held, b.select(self.turn, self._recalled(newest, lag - 1) if lag else newest, held))
        return held

    def _count_blocks(self) -> None:
        b, blocks, newest = self.b, self.layout.blocks, self._newest
        for each in sorted(self.layout.sizes, key=lambda each: each.parent is not None):
            size, point = self.layout.sizes[each], self.start
            if parent := each.parent:
                place = settled(b, self.widest(each, newest["base", parent], newest["last", parent]))
                point = point.moved(dict.fromkeys(parent.loops, place))
            total, bits = settled(b, point.last(each.loop)), max(1, (size - 1).bit_length())
            total = b.resize(total, max(bits, total.width))
            if each not in blocks:
                newest["base", each], newest["last", each] = b.const(0, total.width), b.resize(total, bits)
                continue
            base = newest["base", each] = b.carried(b.const(0, total.width), "block")
            left = b.binary(Op.SUB, total, base)
            closes = b.invert(at_least(b, left, size))
            is_even = each.count.exact and each.count.exact % size == 0
            last = b.const(size - 1, bits)
            newest["last", each] = last if is_even else settled(b, b.select(closes, b.resize(left, bits), last))
            newest["closes", each], newest["opens", each] = settled(b, closes), settled(b, b.equals(base, 0))
        moves = self.turn
        for each in reversed(list(blocks)):
            base, closes = newest["base", each], newest["closes", each]
            b.carry(base, b.select(moves, b.select(closes, b.const(0, base.width), b.add(base, blocks[each])), base))
            moves = b.all_of([moves, closes])
        b.carry(self._more, b.all_of([self._more, b.invert(moves)]))


class Digit:
    """Counts from 0 by `step`, while it is no more than `last`. Whether it is there is known an iteration ahead."""

    def __init__(self, b: Simplifier, last: Node, step: int, size: int) -> None:
        self.b, self.step, self.steps = b, step, -(-size // step)
        self.bits = (self.steps * step).bit_length()
        self.last = b.resize(last, self.bits)
        self._followers: list[tuple[Node, Callable[[], Node]]] = []
        self.offset = b.const(0, self.bits)
        if self.steps > 1:
            shift = (step & -step).bit_length() - 1
            self.offset = b.shift_left(b.resize(self._counter(self.bits - shift, step >> shift), self.bits), shift)
        self.is_last = b.carried(b.true, "at_end") if self.steps > 1 else b.true
        self.split = cache(self._split)

    def has(self, lane: int) -> Node:
        b = self.b
        if self.last.op is Op.CONST:
            return b.true if lane <= self.last.constant % self.step else b.invert(self.is_last)
        return at_least(b, b.binary(Op.SUB, self.last, self.offset), lane)

    def drive(self, moves: Node, rests: Node) -> None:
        b = self.b
        if self.steps > 1:
            restarts = b.any_of([rests, b.all_of([moves, self.is_last])])
            for counter, following in self._followers:
                b.carry(counter, b.select(restarts, b.const(0, counter.width), b.select(moves, following(), counter)))
            is_only = settled(b, b.invert(at_least(b, self.last, self.step)))
            near = settled(b, b.add(b.resize(self.last, self.bits + 2), -2 * self.step))
            is_next = b.binary(Op.SLT, near, b.resize(self.offset, near.width))
            b.carry(self.is_last, b.select(restarts, is_only, b.select(moves, is_next, self.is_last)))

    def _counter(self, bits: int, step: int) -> Node:
        counter = self.b.carried(self.b.const(0, bits), "place")
        self._followers.append((counter, lambda: self.b.add(counter, step)))
        return counter

    def _split(self, groups: int) -> tuple[Node, Node]:
        """The number of the step, as a quotient and a remainder."""
        b, bits = self.b, (groups - 1).bit_length()
        if self.steps == 1:
            return b.false, b.const(0, max(1, bits))
        if groups.bit_count() == 1:
            shift = self.step.bit_length() - 1
            whole = b.shift_right(self.offset, shift) if self.step == 1 << shift else self._number()
            return b.shift_right(b.resize(whole, whole.width + bits), bits), b.resize(whole, bits) if bits else b.false
        row, group = b.carried(b.const(0, self.bits), "row"), b.carried(b.const(0, bits), "group")
        wraps = b.equals(group, groups - 1)
        self._followers.append((group, lambda: b.select(wraps, b.const(0, bits), b.add(group, 1))))
        self._followers.append((row, lambda: b.add(row, b.resize(wraps, row.width))))
        return row, group

    def _number(self) -> Node:
        return self._counter((self.steps - 1).bit_length(), 1)


class Odometer:
    """Goes through its digits once after each `start`, or ends at once unless it is `enabled`.

    The digits from `inner` on take at least `spacing` iterations to go round. If it `rests`, it idles after the
    first iteration of each run of its last digit.
    """

    def __init__(
        self, b: Simplifier, digits: Sequence[Digit], enabled: Node, inner: int, spacing: int, rests: bool
    ) -> None:
        self.b, self.digits, enabled = b, digits, settled(b, enabled)
        self.active = b.carried(b.false, "active")
        self._moves = self.active
        if rests:
            opens, idles = b.carried(b.true, "opens_row"), b.carried(b.false, "rests")
            self._moves = b.all_of([self.active, b.invert(idles)])
            b.carry(idles, b.all_of([self._moves, opens]))
            b.carry(opens, b.any_of([b.invert(self.active), b.select(idles, opens, digits[-1].is_last)]))
        if spacing > 1:
            at_end = b.all_of(each.is_last for each in digits[inner:])
            waited, is_due = b.carried(b.const(0, spacing.bit_length()), "waited"), b.carried(b.false, "is_due")
            self._moves = b.all_of([self.active, b.any_of([is_due, b.invert(at_end)])])
            afresh = b.any_of([b.invert(self.active), b.all_of([is_due, at_end])])
            b.carry(waited, b.select(afresh, b.const(0, waited.width), b.add(waited, 1)))
            b.carry(is_due, b.all_of([b.invert(afresh), b.any_of([is_due, b.equals(waited, spacing - 2)])]))
        self.works = b.all_of([self._moves, enabled])
        at_end = b.all_of([self._moves, *(each.is_last for each in digits)])
        self.done = b.any_of([at_end, b.all_of([self.active, b.invert(enabled)])])

    def drive(self, start: Node) -> None:
        b, moves = self.b, self._moves
        b.carry(self.active, b.any_of([start, b.all_of([self.active, b.invert(self.done)])]))
        for digit in reversed(self.digits):
            digit.drive(moves, b.invert(self.active))
            moves = b.all_of([moves, digit.is_last])
