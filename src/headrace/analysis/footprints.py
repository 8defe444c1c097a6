"""The bytes that some loops can reach through each pointer, as polynomials in the values known before them.

This is interval arithmetic on whole numbers, where a value is congruent to some number in its interval. Whatever that
takes for granted, such as that an index fits its type, becomes a condition to test before they start. An index that
comes from memory has no such bounds, but a *scout* can find its greatest value, which is then one more variable.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from headrace.analysis.affine import Affine, AffineForms
from headrace.analysis.induction import CounterTest, counter_tests, exact_trips, step_of
from headrace.analysis.polynomials import Polynomial
from headrace.analysis.ranges import Ranges
from headrace.analysis.settled import Settled
from headrace.ir.accesses import extent, is_off_chip
from headrace.ir.conditions import literals
from headrace.ir.design import Pointer, Port
from headrace.ir.nodes import PURE_OPS, Loop, Node, Op, signed, walk
from headrace.ir.region import Region, defined_in

_MOST_DEPTH, _MOST_TERMS, _MOST_DEGREE = 48, 12, 4
_SMALL = 1 << 17
"""A value that only its bits confine is followed no further than this."""

Quantity: TypeAlias = Polynomial[int]
"""In the numbers of some `leaves`, which stand for their unsigned values."""


class Interval(NamedTuple):
    low: Quantity
    high: Quantity
    conditions: frozenset[Quantity] = frozenset()
    """None of them may be negative."""
    is_tight: bool = True
    """Whether the ends are reached."""

    def plus(self, other: Interval) -> Interval:
        return self.spanning(self.low + other.low, self.high + other.high, other)

    def scaled(self, factor: int) -> Interval:
        ends = (self.low * factor, self.high * factor)
        return self.spanning(*(ends if factor >= 0 else ends[::-1]))

    def spanning(self, low: Quantity, high: Quantity, other: Interval | None = None) -> Interval:
        """Another, which rests on this one and perhaps on a second."""
        other = other or self
        return Interval(low, high, self.conditions | other.conditions, self.is_tight and other.is_tight)

    def provided(self, *conditions: Quantity) -> Interval | None:
        if any(each.is_negative for each in conditions):
            return None
        return self._replace(conditions=self.conditions | {each for each in conditions if not each.is_never_negative})

    def fitting(self, width: int, is_signed: bool) -> Interval | None:
        least = -(1 << width - 1) * is_signed
        return self.provided(self.low - least, -self.high + (least + (1 << width) - 1))


@dataclass
class Footprint:
    """From the least of `starts` up to the greatest of `ends`."""

    port: Port
    starts: list[Quantity] = field(default_factory=list)
    ends: list[Quantity] = field(default_factory=list)
    is_written: bool = False

    @property
    def limits(self) -> list[Quantity]:
        return [*self.starts, *self.ends]


@dataclass(frozen=True)
class Sighting:
    """A leaf that stands for the greatest value that an index has where an access happens."""

    leaf: int
    index: Node
    access: Node
    loops: tuple[Loop, ...]


@dataclass
class Footprints:
    work: list[Node]
    leaves: list[Node]
    of: dict[Pointer, Footprint] = field(default_factory=dict)
    conditions: set[Quantity] = field(default_factory=set)
    is_tight: bool = True
    sightings: list[Sighting] = field(default_factory=list)

    def unscouted(self) -> Footprints:
        """The part that is known before a scout has run."""
        scouted = {each.leaf for each in self.sightings}
        known = {p: each for p, each in self.of.items() if all(scouted.isdisjoint(n.atoms) for n in each.limits)}
        conditions = {each for each in self.conditions if scouted.isdisjoint(each.atoms)}
        return Footprints(self.work, self.leaves, known, conditions)


def find_footprints(work: list[Node], ranges: Ranges, may_scout: bool = False) -> Footprints | None:
    """Of the pointers without `restrict`, in a stretch of a call. None if one has no known bounds."""
    bounds = _Bounds(work, ranges)
    found = Footprints(work, bounds.leaves, sightings=bounds.sightings)
    for node, loops in _accesses(work, ()):
        if node.access.pointers and all(each.restrict for each in node.access.pointers):
            continue
        if len(node.access.pointers) != 1:
            return None
        if not (interval := bounds.of(node.args[0], 0) or (bounds.scouted(node, loops) if may_scout else None)):
            return None
        own = found.of.setdefault(node.access.pointers[0], Footprint(node.access.port))
        own.starts = [-each for each in _greatest([*(-each for each in own.starts), -interval.low])]
        own.ends = _greatest([*own.ends, interval.high + extent(node)])
        own.is_written |= node.op is Op.STORE
        found.conditions |= interval.conditions
        found.is_tight &= interval.is_tight and (node.guard is None or node.guard in bounds.entering)
    return found


def _accesses(body: list[Node], loops: tuple[Loop, ...]) -> Iterator[tuple[Node, tuple[Loop, ...]]]:
    for node in body:
        if isinstance(node, Loop):
            yield from _accesses(node.body, (*loops, node))
        elif is_off_chip(node):
            yield node, loops


def _greatest(candidates: Iterable[Quantity]) -> list[Quantity]:
    kept: list[Quantity] = []
    for each in candidates:
        if not any((other - each).is_never_negative for other in kept):
            kept = [*(other for other in kept if not (each - other).is_never_negative), each]
    return kept


def _constant(value: int) -> Interval:
    return Interval(Quantity.number(value), Quantity.number(value))


class _Bounds:
    def __init__(self, work: list[Node], ranges: Ranges) -> None:
        self.ranges, self.forms = ranges, AffineForms(ranges)
        self.leaves: list[Node] = []
        self.sightings: list[Sighting] = []
        self._known: dict[Node, Interval | None] = {}
        loops = Region(work).loops()
        self._loop_of = {each: loop for loop in loops for each in loop.carried}
        self._settled = Settled(self._loop_of, ranges)
        self.entering = {loop.guard for loop in loops}
        self._later = set(walk(work))
        """What is not known before the work starts."""
        for node in work:
            if node.op in PURE_OPS and self._later.isdisjoint(node.args):
                self._later.remove(node)

    def of(self, node: Node, depth: int) -> Interval | None:
        if node not in self._known:
            self._known[node] = None  # A value that depends on itself is bounded only as a counter.
            found = self._expand(node, depth + 1) if depth < _MOST_DEPTH else None
            if found and not all(len(each.terms) <= _MOST_TERMS and each.degree <= _MOST_DEGREE for each in found[:2]):
                found = None
            self._known[node] = found or self._opaque(node)
        return self._known[node]

    def scouted(self, access: Node, loops: tuple[Loop, ...]) -> Interval | None:
        """Of an address that has no bounds of its own. What a scout sees at one access says nothing of others."""
        unknown = [each for each in self.forms.of(access.args[0]).terms if not self.of(each, 0)]
        kept, self._known = self._known, {node: each for node, each in self._known.items() if each}
        for index in unknown:
            greatest = Quantity.of(self._sighting(index, access, loops).leaf)
            self._known[index] = Interval(Quantity.number(0), greatest, is_tight=False)
        found, self._known = self.of(access.args[0], 0), kept
        return found

    def _sighting(self, index: Node, access: Node, loops: tuple[Loop, ...]) -> Sighting:
        for each in self.sightings:
            if (each.index, each.access.guard, each.loops) == (index, access.guard, loops):
                return each
        self.sightings.append(Sighting(len(self.leaves), index, access, loops))
        self.leaves.append(index)
        return self.sightings[-1]

    def _opaque(self, node: Node) -> Interval | None:
        if node not in self._later:
            self.leaves.append(node)
            variable = Quantity.of(len(self.leaves) - 1)
            return Interval(variable, variable)
        _, low, high, *_ = self._settled.facts(node)
        shift = (low + (1 << node.width - 1)) >> node.width << node.width
        ends = Quantity.number(low - shift), Quantity.number(high - shift)
        return Interval(*ends, is_tight=False) if high - low < _SMALL else None

    def _expand(self, node: Node, depth: int) -> Interval | None:
        if node.op is Op.CONST:
            return _constant(signed(node.constant, node.width))
        if node.op is Op.CARRIED:
            return self._counter(node, depth) if node in self._loop_of else None
        is_field = node.op is Op.SLICE and (node.low or node not in self._later)
        if node.op not in _FOLLOWED or is_field or (node.op in (Op.RESULT, Op.SELECT) and node not in self._later):
            return None
        operands = [self.of(each, depth) for each in node.args[node.op is Op.SELECT :]]
        if node.op is Op.CONCAT:
            return _concatenated(node, operands)
        if not (first := operands[0]) or not (last := operands[-1]):
            return None
        match node.op:
            case Op.ADD | Op.SUB:
                return first.plus(last if node.op is Op.ADD else last.scaled(-1))
            case Op.NOT:
                return first.scaled(-1).plus(_constant(-1))
            case Op.OR:
                shared = self.ranges[node.args[0]].possible & self.ranges[node.args[1]].possible
                return None if shared else first.plus(last)
            case Op.MUL if node.args[1].op is Op.CONST:
                return first.scaled(signed(node.args[1].constant, node.width))
            case Op.MUL:
                return first.spanning(first.low * last.low, first.high * last.high, last).provided(first.low, last.low)
            case Op.ZEXT | Op.SEXT:
                return _extended(first, node.args[0].width, node.op is Op.SEXT)
            case Op.SELECT:
                lows, highs = _greatest([-first.low, -last.low]), _greatest([first.high, last.high])
                either = first.spanning(-lows[0], highs[0], last)._replace(is_tight=False)
                return self._clamped(node, first, last) or (either if len(lows) == len(highs) == 1 else None)
        return first

    @staticmethod
    def _clamped(select: Node, first: Interval, last: Interval) -> Interval | None:
        """The lesser or the greater of two values, as at the edge of an image."""
        test = select.args[0]
        if test.op not in (Op.SLT, Op.ULT) or set(test.args) != set(select.args[1:]):
            return None
        sign, exact = 1 if test.args[0] is select.args[2] else -1, []
        for each in (first, last):
            if not (fitting := _extended(each, select.width, test.op is Op.SLT)):
                return None
            exact.append(fitting.scaled(sign))
        lows, highs = _greatest(each.low for each in exact), _greatest(each.high for each in exact)
        fixed = [each.low for each in exact if each.low == each.high]
        low = lows[0] if len(lows) == 1 else (fixed or lows)[0]
        # With two that cannot be ranked, the moving one is taken to be the greater at its far end.
        high = next(each.high for each in sorted(exact, key=lambda n: n.low == n.high) if each.high in highs)
        found = exact[0].spanning(low, high, exact[1]).provided(*(high - each for each in highs))
        return found and found.scaled(sign)

    def _counter(self, carried: Node, depth: int) -> Interval | None:
        loop, start = self._loop_of[carried], self.of(carried.args[0], depth)
        if not start or not (step := self._step(carried, loop, depth)):
            return None
        if trips := exact_trips(loop):
            return _travelled(start, step, _constant(trips - 1))
        inside = defined_in(loop)
        for test in counter_tests(loop, lambda node: node not in inside):
            pace, reached = step_of(test.counter) or 0, self._tested(test, loop, depth)
            if reached and test.counter is carried:
                return reached
            if reached and (steps := (reached.high - reached.low).divided(abs(pace))) is not None:
                return _travelled(start, step, reached.spanning(steps, steps))
        return None

    def _step(self, carried: Node, loop: Loop, depth: int) -> Interval | None:
        following = carried.args[1]
        if step := step_of(carried):
            return _constant(step)
        if following.op is not Op.ADD or carried not in following.args:
            return None
        other = following.args[following.args[0] is carried]
        found = None if other in defined_in(loop) else self.of(other, depth)
        return found and found.provided(found.low)

    def _tested(self, test: CounterTest, loop: Loop, depth: int) -> Interval | None:
        """The values of the counter that a test looks at. Those of a falling one are worked out as their negatives."""
        step, start, limit = (
            step_of(test.counter) or 0,
            self.of(test.counter.args[0], depth),
            self.of(test.limit, depth),
        )
        sign, stride = (1 if step > 0 else -1), abs(step)
        if not start or not limit or test.relation.startswith(">" if step > 0 else "<"):
            return None
        first, end = start.scaled(sign), limit.plus(_constant(-test.offset)).scaled(sign)
        if test.relation == "!=":
            distance = end.low - first.high
            is_exact = stride == 1 or (distance == end.high - first.low and distance.divided(stride) is not None)
            found = first.spanning(first.low, end.high, end).provided(distance) if is_exact else None
            return found and found.scaled(sign)
        last = end.high + (stride - (len(test.relation) == 1))
        found = first.spanning(first.low, last, end)._replace(is_tight=first.is_tight and end.is_tight and stride == 1)
        if not self._is_entered_in_range(test, loop):
            highs = _greatest([last, first.high])
            found = found._replace(high=highs[0]) if len(highs) == 1 else found.provided(last - first.high)
        found = found and found.scaled(sign)
        compared = found and _extended(found.plus(_constant(test.offset)), test.width, test.signed, may_wrap=False)
        bound = _extended(limit, test.width, test.signed, may_wrap=False)
        if not found or not compared or not bound:
            return None
        return found._replace(conditions=compared.conditions | bound.conditions)

    def _is_entered_in_range(self, test: CounterTest, loop: Loop) -> bool:
        """Whether the loop's guard is its test, as it would be one step before the first iteration."""
        step, forms = step_of(test.counter) or 0, self.forms
        before = forms.of(test.counter.args[0]).plus(Affine({}, test.offset - step, test.width))
        ends = (before, forms.of(test.limit))[:: 1 if step > 0 else -1]
        for node, holds in literals(loop.guard) if loop.guard else ():
            if node.op is (Op.SLT if test.signed else Op.ULT):
                operands = tuple(map(forms.of, node.args[:: 1 if holds else -1]))
                if (
                    operands == ends
                    and all(each.bits == test.width for each in ends)
                    and (holds or len(test.relation) == 2)
                ):
                    return True
        return False


_FOLLOWED = frozenset(
    {Op.ADD, Op.SUB, Op.NOT, Op.MUL, Op.OR, Op.ZEXT, Op.SEXT, Op.SLICE, Op.CONCAT, Op.SELECT, Op.RESULT, Op.REGISTER}
)


def _extended(value: Interval, width: int, is_signed: bool, may_wrap: bool = True) -> Interval | None:
    """As the number that so many bits stand for. Constant ends may lie a whole turn away from that."""
    if not value.low.atoms and not value.high.atoms and may_wrap:
        turns = (value.low.offset + (1 << width - 1) * is_signed) >> width
        value = value.plus(_constant(-turns << width))
    return value.fitting(width, is_signed)


def _concatenated(node: Node, parts: list[Interval | None]) -> Interval | None:
    total, place = _constant(0), 0
    for arg, part in zip(node.args, parts, strict=True):
        is_top = place + arg.width == node.width
        if not part or not (exact := part if is_top else _extended(part, arg.width, False)):
            return None
        total, place = total.plus(exact.scaled(1 << place)), place + arg.width
    return total


def _travelled(start: Interval, step: Interval, steps: Interval) -> Interval:
    """A step is a constant, or is not negative."""
    nothing = Quantity.number(0)
    if step.low.is_negative:
        return start.plus(step.spanning(step.low * steps.high, nothing, steps))
    return start.plus(step.spanning(nothing, step.high * steps.high, steps))
