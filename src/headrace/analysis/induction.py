"""Counters, and the exit tests on them that bound a loop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from headrace.analysis.facts import Facts, trailing_zeros
from headrace.ir.builder import Builder
from headrace.ir.conditions import Literal, literals
from headrace.ir.nodes import COMPARISONS, PURE_OPS, Loop, Node, Op, mask, signed
from headrace.ir.region import backward_slice

_FEW_TRIPS = 4


@dataclass(frozen=True)
class CounterTest:
    """A condition for repeating: `counter + offset`, cut to `width` bits, against `limit`."""

    literal: Literal
    counter: Node
    offset: int
    relation: str
    """One of != < <= > >=."""
    limit: Node
    signed: bool

    @property
    def width(self) -> int:
        return self.limit.width


def split_offset(node: Node) -> tuple[Node, int]:
    """A value as some node plus a constant."""
    if node.op is Op.ADD and node.args[1].op is Op.CONST:
        return node.args[0], signed(node.args[1].constant, node.width)
    return node, 0


def step_of(carried: Node) -> int | None:
    """The constant by which a carried value grows in each iteration, if it is a counter."""
    following = carried.args[1]
    if following.op is Op.SLICE and following.low == 0:
        following = following.args[0]
    base, step = split_offset(following)
    if base.op is Op.ZEXT:
        base = base.args[0]
    return signed(step & mask(carried.width), carried.width) or None if base is carried else None


def counter_tests(loop: Loop, invariant: Callable[[Node], bool]) -> Iterator[CounterTest]:
    counters = {carried for carried in loop.carried if step_of(carried)}
    for literal in literals(loop.repeat):
        if not (comparison := _comparison(*literal)):
            continue
        op, operands, holds = comparison
        for side in (0, 1):
            counter, offset = split_offset(operands[side])
            limit = operands[1 - side]
            if counter in counters and (limit.op is Op.CONST or invariant(limit)):
                relation = "!=" if op is Op.EQ else (("<", ">=") if side == 0 else (">", "<="))[not holds]
                yield CounterTest(literal, counter, offset, relation, limit, op is Op.SLT)


def _comparison(node: Node, holds: bool) -> tuple[Op, tuple[Node, ...], bool] | None:
    """The simplifier writes `x < 4` as a test that the high bits are zero, and `x < 0` as the sign."""
    tests_zero = node.op is Op.EQ and node.args[1].op is Op.CONST and node.args[1].constant == 0
    bits, are_zero = (node.args[0], holds) if tests_zero else (node, not holds)
    if bits.op is Op.SLICE and bits.low + bits.width == bits.args[0].width:
        return Op.ULT, (bits.args[0], Node(Op.CONST, bits.args[0].width, attr=1 << bits.low)), are_zero
    if tests_zero and holds:
        return Op.ULT, (bits, Node(Op.CONST, bits.width, attr=1)), True
    return None if node.op not in COMPARISONS or (node.op is Op.EQ and holds) else (node.op, node.args, holds)


def most_trips(test: CounterTest, start: Facts, limit: Facts) -> int | None:
    """The most iterations that the test allows. It is exact if the start and the limit are constants."""
    step, width = step_of(test.counter) or 0, test.width
    if test.relation == "!=":
        return _trips_to_equal(start.low + test.offset, start.high + test.offset, step, limit)
    if (step > 0) != test.relation.startswith("<"):
        return None
    first_low, first_high = start._replace(
        low=start.low + test.offset, high=start.high + test.offset, known=0, ones=0
    ).bounds(test.signed)
    least, most = (-(1 << (width - 1)), mask(width - 1)) if test.signed else (0, mask(width))
    strict = len(test.relation) == 1
    if step > 0:
        last = limit.bounds(test.signed)[1] - strict
        return None if last + step > most else max(0, (last - first_low) // step + 1) + 1
    last = limit.bounds(test.signed)[0] + strict
    return None if last + step < least else max(0, (first_high - last) // -step + 1) + 1


def exact_trips(loop: Loop) -> int | None:
    """The trip count, if it is a constant."""
    if loop.hints.exact_trips:
        return loop.hints.most_trips
    if len(literals(loop.repeat)) != 1:
        return None
    for test in counter_tests(loop, lambda node: node.op is Op.CONST):
        start = test.counter.args[0]
        if start.op is Op.CONST:
            first, last = (
                Facts(n.width, n.constant, n.constant, mask(n.width), n.constant) for n in (start, test.limit)
            )
            return most_trips(test, first, last)
    return None


def few_trips(loop: Loop) -> int | None:
    """Found by running the exit test, if that is made of constants alone and soon fails."""
    deciding = backward_slice([loop.repeat], {*loop.carried, *loop.body})
    carried, work = ([node for node in part if node in deciding] for part in (loop.carried, loop.body))
    if any(node.op not in PURE_OPS or node.op is Op.CALL for node in work):
        return None
    b = Builder()
    values = {each: each.args[0] for each in carried}
    for trips in range(1, _FEW_TRIPS + 1):
        for node in work:
            values[node] = b.pure(node.op, node.width, tuple(values.get(arg, arg) for arg in node.args), node.attr)
        repeat = values.get(loop.repeat, loop.repeat)
        if repeat.op is not Op.CONST or not repeat.constant:
            return trips if repeat.op is Op.CONST else None
        values = {each: values.get(each.args[1], each.args[1]) for each in carried}
    return None


def _trips_to_equal(first_low: int, first_high: int, step: int, limit: Facts) -> int | None:
    low, high = (limit.low - first_high, limit.high - first_low)
    if step < 0:
        low, high = -high, -low
    turn = low >> limit.width
    if turn != high >> limit.width:
        return None
    distance = high - (turn << limit.width)
    if abs(step) == 1 or (low == high and distance % step == 0):
        return distance // abs(step) + 1
    return None


def counter_facts_bits(step: int, start: Facts) -> int:
    """How many low bits of a counter never change."""
    return min(trailing_zeros(step, start.width), start.fixed_low_bits)
