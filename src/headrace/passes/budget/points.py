"""Works out the values of a nest for any iteration, even one that lies outside its bounds."""

from collections.abc import Callable, Iterable, Mapping

from headrace.analysis.affine import INDEX_BITS
from headrace.analysis.induction import split_offset
from headrace.analysis.spaces.space import Bound, Space
from headrace.ir.conditions import Literal
from headrace.ir.nodes import PURE_OPS, Loop, Node, Op
from headrace.passes.logic.arithmetic import signed_digits
from headrace.passes.simplify import Simplifier

_BELOW_ZERO = 1 << 26


def times(b: Simplifier, value: Node, factor: int) -> Node:
    """With adders alone, since the DSP blocks are spoken for."""
    total = b.const(0, value.width)
    for shift, sign in reversed(signed_digits(factor % (1 << value.width), value.width)):
        total = b.binary(Op.ADD if sign > 0 else Op.SUB, total, b.shift_left(value, shift))
    return total


def least(b: Simplifier, first: Node, second: Node) -> Node:
    first, second = (b.resize(each, max(first.width, second.width)) for each in (first, second))
    return b.select(b.binary(Op.ULT, second, first), second, first)


def at_least(b: Simplifier, value: Node, bound: int) -> Node:
    """Many such tests of one value share the work on its high bits."""
    if bound <= 0 or bound >> value.width:
        return b.true if bound <= 0 else b.false
    bits = min(value.width, max(8, bound.bit_length()))
    high = b.invert(b.equals(b.slice(value, bits, value.width - bits), 0)) if bits < value.width else b.false
    return b.any_of([high, b.invert(b.binary(Op.ULT, b.slice(value, 0, bits), b.const(bound, bits)))])


def number(b: Simplifier, value: Node, plus: int = 0) -> Node:
    """An unsigned value and a constant, as the signed number of an iteration."""
    return b.add(b.resize(value, max(value.width, abs(plus).bit_length()) + 2), plus)


class Point:
    """An iteration of the nest `root`. `at` has the signed number of each loop's iteration, and 0 is implied.

    `known` must come to hold every value that is neither pure nor a counter, unless it is the `same` as another.
    """

    def __init__(
        self,
        b: Simplifier,
        space: Space,
        is_inside: Callable[[Node], bool],
        outside: Callable[[Node], Node],
        at: Mapping[Loop, Node],
        same: Mapping[Node, Node] | None = None,
    ) -> None:
        self.b, self.space, self.is_inside, self.outside, self.at = b, space, is_inside, outside, at
        self.same = same or {}
        self.known: dict[Node, Node] = {}
        self._is_for_address = False

    def moved(self, at: Mapping[Loop, Node]) -> "Point":
        return Point(self.b, self.space, self.is_inside, self.outside, {**self.at, **at}, self.same)

    def __getitem__(self, wanted: Node) -> Node:
        known, pending = self.known, [wanted]
        while pending:
            node = pending[-1]
            if node in known:
                pending.pop()
            elif missing := [each for each in self._operands(node) if each not in known]:
                pending += missing
            else:
                known[node] = self._make(node)
        return known[wanted]

    def address(self, access: Node) -> Node:
        """Outside the bounds, or where a guard fails, an unsigned index may be a little below 0 without wrapping."""
        point = self.moved({})
        point._is_for_address = True
        return point[access.args[0]]

    def holds(self, conditions: Iterable[Literal]) -> Node:
        return self.b.all_of(self[node] if value else self.b.invert(self[node]) for node, value in conditions)

    def guard(self, effect: Node) -> Node:
        return self[effect.guard] if effect.guard else self.b.true

    def last(self, loop: Loop) -> Node:
        """The number of the last iteration that a loop's bounds allow, in the run that this point belongs to."""
        b, count = self.b, self.space.count(loop)
        if count.exact:
            return b.const(count.exact - 1, max(1, (count.exact - 1).bit_length()))
        first = self.moved({loop: b.const(0, 1)})
        last, *others = (first._repeats(each) for each in count.bounds)
        for other in others:
            last = least(b, last, other)
        is_small = count.most and not count.exits
        return b.resize(last, max(1, ((count.most or 0) - 1).bit_length())) if is_small else last

    def _repeats(self, bound: Bound) -> Node:
        b, width, step = self.b, bound.limit.width, abs(bound.step)
        low, high = (self[each] for each in (bound.moving, bound.limit)[:: 1 if bound.step > 0 else -1])
        if bound.is_signed is None:
            return b.shift_right(b.binary(Op.SUB, high, low), step.bit_length() - 1)
        low, high = (b.resize(each, width + 2, bound.is_signed) for each in (low, high))
        room = b.add(b.binary(Op.SUB, high, low), bound.is_inclusive + step - 1)
        room = b.select(b.sign(room), b.const(0, width + 1), b.slice(room, 0, width + 1))
        if step.bit_count() == 1:
            return b.resize(b.shift_right(room, step.bit_length() - 1), width)
        return b.resize(b.binary(Op.UDIV, room, b.const(step, room.width)), width)

    def _operands(self, node: Node) -> Iterable[Node]:
        if node in self.same:
            return (self.same[node],)
        return self.space.operands(node) if self.is_inside(node) and not self._is_short_index(node) else ()

    def _is_short_index(self, node: Node) -> bool:
        """Its own arithmetic would wrap outside the loop's bounds."""
        return node.op in (Op.ZEXT, Op.SEXT) and node.args[0].width < INDEX_BITS and not self.space.forms.is_atom(node)

    def _number(self, loop: Node, width: int) -> Node:
        assert isinstance(loop, Loop)
        return self.b.resize(self.at[loop], width, signed=True) if loop in self.at else self.b.const(0, width)

    def _make(self, node: Node) -> Node:
        b, forms = self.b, self.space.forms
        if node in self.same:
            return self.known[self.same[node]]
        if not self.is_inside(node):
            return self.outside(node)
        b.location = node.location
        if self._is_short_index(node):
            return self._short_index(node)
        args = [self.known[each] for each in self.space.operands(node)]
        if node in forms.steps:
            loop, steps = forms.steps[node]
            step = b.const(0, node.width)
            for each, (_, sign) in zip(args[1:], steps, strict=True):
                step = b.binary(Op.ADD if sign > 0 else Op.SUB, step, each)
            return b.add(args[0], self._product(self._number(loop, node.width), step))
        assert node.op in PURE_OPS, f"{node} is not known at this point"
        if node.op is Op.OR and not forms.is_atom(node):
            return b.add(*args)
        is_counted = node.op in (Op.MUL, Op.ZEXT) and any(isinstance(atom, Loop) for atom in forms[node].atoms)
        if is_counted and node.op is Op.MUL:
            return self._product(*args)
        if is_counted and self._is_for_address:
            return b.add(b.resize(b.add(args[0], _BELOW_ZERO), node.width), -_BELOW_ZERO)
        made = b.pure(node.op, node.width, tuple(args), node.attr)
        if not made.name and b.has_made(made):
            made.name = node.name
        return made

    def _product(self, first: Node, second: Node) -> Node:
        first, second = (second, first) if first.op is Op.CONST else (first, second)
        if second.op is Op.CONST:
            return times(self.b, first, second.constant)
        for factor, other in ((first, second), (second, first)):  # Neighbouring rows then share one multiplier.
            base, offset = split_offset(factor)
            if offset:
                return self.b.add(self._product(base, other), times(self.b, other, offset))
        return self.b.binary(Op.MUL, first, second)

    def _short_index(self, node: Node) -> Node:
        b, form = self.b, self.space.forms[node]
        moving = [atom for atom in sorted(form.atoms, key=self.space.position.__getitem__) if atom in self.at]
        if all(self.is_inside(loop.body[0]) for loop in form.atoms if isinstance(loop, Loop)):
            total = b.const(form.offset, node.width)
        else:  # The loops around the nest keep their own counters, which give its value where the nest starts.
            start = self.moved(dict.fromkeys(self.at, b.const(0, 1)))[node.args[0]]
            total = b.resize(start, node.width, node.op is Op.SEXT)
        for loop in moving:
            total = b.add(total, times(b, self._number(loop, node.width), form.slope(loop).offset))
        return total


def first_point(b: Simplifier, space: Space, root: Loop, outside: Callable[[Node], Node]) -> Point:
    return Point(b, space, lambda node: node is not root and space.varies(node, root), outside, {})
