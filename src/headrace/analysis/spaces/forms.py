"""Values as polynomials in the iteration numbers of loops and in other values, such as a row's run-time length.

A form equals its value modulo the value's width. An index of 31 bits or more is followed through its extension, as
in `analysis/affine.py`: no array is so long that an index wraps between two of its elements.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from headrace.analysis.affine import INDEX_BITS
from headrace.analysis.induction import counter_tests, few_trips, step_of
from headrace.analysis.polynomials import Polynomial
from headrace.analysis.ranges import Ranges
from headrace.ir.nodes import Loop, Node, Op, mask, signed, walk

_MOST_TERMS = 24

Form: TypeAlias = Polynomial[Node]
"""A Loop stands for the number of its iteration, from 0."""


class Forms:
    """`forms[node]` for any value of a body. One that is no sum or product is an atom of its own."""

    def __init__(self, body: list[Node], ranges: Ranges) -> None:
        self.ranges = ranges
        self.steps: dict[Node, tuple[Loop, list[tuple[Node, int]]]] = {}
        """For each counter: its loop, and the values that an iteration adds to it, with their signs."""
        self._highest: dict[Node, int] = {}
        self._forms: dict[Node, Form] = {}
        for node in walk(body):
            if isinstance(node, Loop):
                own = set(walk([node]))
                self.steps |= {each: (node, step) for each in node.carried if (step := _step(each, own))}
                # In a loop of two iterations, LLVM replaces a counter by its first value and its second.
                twice = (each for each in node.carried if each.width > 1 and each.args[1] not in own)
                if few_trips(node) == 2:
                    self.steps |= {each: (node, [(each.args[1], 1), (each.args[0], -1)]) for each in twice}
                self._highest |= _highest(node, ranges)
            elif node.width and (form := self._expand(node)) is not None and len(form.terms) <= _MOST_TERMS:
                self._forms[node] = form.reduced(node.width) if node.width >= INDEX_BITS else form

    def __getitem__(self, node: Node) -> Form:
        if node.op is Op.CONST:
            return Form.number(signed(node.constant, node.width))
        return self._forms[node] if node in self._forms else Form.of(node)

    def is_atom(self, node: Node) -> bool:
        return node not in self._forms

    def _expand(self, node: Node) -> Form | None:
        args = node.args
        match node.op:
            case Op.CARRIED if node in self.steps:
                loop, step = self.steps[node]
                return sum((self[each] * Form.of(loop) * sign for each, sign in step), self[args[0]])
            case Op.ADD | Op.SUB if node.width > 1:
                return self[args[0]] + self[args[1]] * (1 if node.op is Op.ADD else -1)
            case Op.OR if node.width > 1 and not self._possible(args[0]) & self._possible(args[1]):
                return self[args[0]] + self[args[1]]
            case Op.NOT if node.width > 1:
                return self[args[0]] * -1 - 1
            case Op.XOR if node.width > 1 and self[args[1]].constant == -1:
                return self[args[0]] * -1 - 1
            case Op.MUL if self[args[0]].degree + self[args[1]].degree <= 4:
                return self[args[0]] * self[args[1]]
            case Op.SHL if args[1].op is Op.CONST and args[1].constant < node.width:
                return self[args[0]] * (1 << args[1].constant)
            case Op.SLICE if (constant := _constant_field(node, 0, node.width)) is not None:
                return Form.number(signed(constant, node.width))
            case Op.SLICE if (word := self._word_number(node)) is not None:
                return word
            case Op.SLICE if node.low == 0 and not self.is_atom(args[0]):
                return self[args[0]]
            case Op.ZEXT | Op.SEXT:
                return self[args[0]] if args[0].width >= INDEX_BITS else self._unwrapped(args[0], node.op is Op.SEXT)
        return None

    def _word_number(self, node: Node) -> Form | None:
        """The bits of an aligned address above those that choose a byte."""
        whole, low = node.args[0], node.low
        if whole.op is Op.LSHR and whole.args[1].op is Op.CONST:
            whole, low = whole.args[0], low + whole.args[1].constant
        return self[whole].divided(1 << low) if low and low + node.width <= whole.width else None

    def _possible(self, node: Node) -> int:
        bits = self._highest[node].bit_length() if node in self._highest else node.width
        return self.ranges[node].possible & mask(bits)

    def _unwrapped(self, node: Node, is_signed: bool) -> Form | None:
        """A short value is followed only if it is made of bounded counters, and is known not to wrap."""
        form = self[node].reduced(node.width)
        trips = [self.ranges.most_trips.get(atom) if isinstance(atom, Loop) else None for atom in form.atoms]
        if form.degree > 1 or not all(trips):
            return None
        ends = [form.slope(atom).offset * ((most or 1) - 1) for atom, most in zip(form.atoms, trips, strict=True)]
        least = -(1 << (node.width - 1)) if is_signed else 0
        low, high = (form.offset + sum(pick(0, end) for end in ends) - least for pick in (min, max))
        turn = low >> node.width
        return form - (turn << node.width) if turn == high >> node.width else None


def _constant_field(node: Node, low: int, width: int) -> int | None:
    """The front end puts the address of an agent memory into the block of arguments."""
    while node.op in (Op.SLICE, Op.CONCAT):
        if node.op is Op.SLICE:
            node, low = node.args[0], low + node.low
            continue
        for node in node.args:  # noqa: B020
            if low < node.width:
                break
            low -= node.width
        if low + width > node.width:
            return None
    return node.constant >> low & mask(width) if node.op is Op.CONST else None


def _highest(loop: Loop, ranges: Ranges) -> dict[Node, int]:
    """A bound that ranges miss where a counter starts from another, as in a triangle."""
    found = {}
    for test in counter_tests(loop, lambda node: False):
        (low, high), limit = ranges[test.counter.args[0]].signed(), signed(test.limit.constant, test.width)
        if test.relation == "<" and step_of(test.counter) == 1 and min(low, limit, test.offset) >= 0:
            found[test.counter] = max(high, limit - test.offset)
    return found


def _step(carried: Node, own: set[Node]) -> list[tuple[Node, int]]:
    step, node = [], carried.args[1]
    while node is not carried:
        ways = list(_peeled(node, own)) if node in own and carried.width > 1 and not carried.is_unset else []
        if len(ways) != 1:
            return []
        node, term, sign = ways[0]
        step.append((term, sign))
    return step


def _peeled(node: Node, own: set[Node]) -> Iterator[tuple[Node, Node, int]]:
    """The value to which a sum adds something that its loop does not change, with that and its sign."""
    if node.op in (Op.ADD, Op.SUB) and node.args[1] not in own:
        yield node.args[0], node.args[1], 1 if node.op is Op.ADD else -1
    elif node.op is Op.ADD and node.args[0] not in own:
        yield node.args[1], node.args[0], 1
