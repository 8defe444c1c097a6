"""The loops of a process with their trip counts, and its accesses with their addresses and guards."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

from headrace.analysis.affine import INDEX_BITS
from headrace.analysis.induction import few_trips
from headrace.analysis.ranges import Ranges
from headrace.analysis.spaces.forms import Form, Forms
from headrace.ir.conditions import Literal, literals
from headrace.ir.design import Memory, Pointer, Port
from headrace.ir.nodes import COMPARISONS, MEMORY_OPS, PURE_OPS, Loop, Node, Op, mask, signed, walk

Array: TypeAlias = tuple[Memory | Port, tuple[Pointer, ...]]
"""What an access goes to, as far as the source's names tell."""
_LONE_TRIPS, _NESTED_TRIPS = 16384, 256


class Refusal(Exception):
    """Why a rewrite does not apply, in words for the report."""


@dataclass(frozen=True)
class Bound:
    """A loop repeats while `moving`, which goes by `step`, has yet to reach `limit`, or to pass it."""

    moving: Node
    limit: Node
    step: int
    is_inclusive: bool
    is_signed: bool | None
    """None if the test is for equality."""


@dataclass(frozen=True)
class Count:
    """What ends a loop. `last` is the number of the last iteration that its bounds allow."""

    bounds: tuple[Bound, ...]
    exits: tuple[Literal, ...]
    """The other conditions for repeating."""
    last: Form | None
    """If it has such a form. Where that is negative, the loop runs once."""
    most: int | None
    """Trips."""

    @property
    def exact(self) -> int | None:
        last = None if self.last is None or self.exits else self.last.constant
        return None if last is None else max(last, 0) + 1

    @property
    def is_counted(self) -> bool:
        return bool(self.bounds or self.exact) and not self.exits


class Space:
    def __init__(self, body: list[Node]) -> None:
        self.body, self.ranges = body, Ranges(body)
        self.forms = Forms(body, self.ranges)
        self.position = {node: at for at, node in enumerate(walk(body))}
        self.around: dict[Node, tuple[Loop, ...]] = dict.fromkeys(body, ())
        """The loops around each node, from the outside in."""
        self.loops = [node for node in self.position if isinstance(node, Loop)]
        for loop in self.loops:
            self.around |= dict.fromkeys([*loop.carried, *loop.body], (*self.around[loop], loop))
        self.count = cache(self._count)

    def varies(self, node: Node, loop: Loop) -> bool:
        """A loop stands for the number of its iteration."""
        return node is loop or loop in self.around.get(node, ())

    def within(self, node: Node, root: Loop) -> tuple[Loop, ...]:
        """The loops around a node, from `root` in."""
        return self.around[node][len(self.around[root]) :]

    def body_around(self, loop: Loop) -> list[Node]:
        return self.around[loop][-1].body if self.around[loop] else self.body

    def expected_trips(self, loop: Loop) -> int:
        """Where the source does not say, a loop is taken to be long if it is the only such one of its nest."""
        count = self.count(loop)
        if count.exact or (count.most and count.most <= _LONE_TRIPS):
            return count.exact or count.most or 1
        nest = (each for each in (*self.around[loop], *walk(loop.body)) if isinstance(each, Loop))
        counts = [self.count(each) for each in nest if not each.hints.calls]
        return _LONE_TRIPS if all(n.exact or 0 < (n.most or 0) <= _NESTED_TRIPS for n in counts) else _NESTED_TRIPS

    def lasts(self, loop: Loop) -> list[Form]:
        """The number of its last iteration, by each bound that gives one."""
        count = self.count(loop)
        found = [self._last(each, loop) for each in count.bounds] or [count.last]
        return [each for each in found if each is not None]

    def is_entry_test(self, literal: Literal, loop: Loop) -> bool:
        """Whether a condition says just that the number of a loop's last iteration is not negative."""
        (test, holds), last = literal, self.count(loop).last
        if last is None or test.op not in COMPARISONS or holds == (test.op is Op.EQ):
            return False
        low, high = (self.forms[arg] for arg in test.args)
        return last + 1 in ((high - low, low - high) if test.op is Op.EQ else (high - low,))

    def is_entered_in_range(self, loop: Loop) -> bool:
        guards = (each for own in (*self.around[loop], loop) for each in literals(own.guard))
        return bool(self.count(loop).exact) or any(self.is_entry_test(each, loop) for each in guards)

    def is_counter(self, carried: Node) -> bool:
        return carried in self.forms.steps

    def address(self, access: Node) -> Form:
        form, space = self.forms[access.args[0]], access.access.space
        if isinstance(space, Memory):
            return form - form.offset + (form.offset & mask(space.address_bits))
        return form

    def is_affine(self, form: Form, root: Loop) -> bool:
        """In the iteration numbers of a nest, with factors that the nest does not change."""
        moving = ([(a, n) for a, n in monomial if self.varies(a, root)] for monomial in form.terms)
        return all(len(each) == 1 and isinstance(each[0][0], Loop) and each[0][1] == 1 for each in moving if each)

    def is_foreseeable(self, values: Iterable[Node], root: Loop) -> bool:
        """Whether some values follow from the counters of a nest, and so can be worked out for any iteration."""
        pending = list(values)
        seen = set(pending)
        for node in pending:
            if node is not root and self.varies(node, root):
                if node.op not in PURE_OPS and not self.is_counter(node):
                    return False
                pending += [each for each in self.operands(node) if each not in seen]
                seen.update(self.operands(node))
        return True

    def operands(self, node: Node) -> Sequence[Node]:
        """Those of a counter are its first value and its steps."""
        if node in self.forms.steps:
            return [node.args[0], *(each for each, _ in self.forms.steps[node][1])]
        return node.args

    def conditions(self, effect: Node, root: Loop) -> list[Literal]:
        """All that must hold, in a nest, for an effect to happen."""
        guards = [*(loop.guard for loop in self.within(effect, root)), effect.guard]
        return list(dict.fromkeys(each for guard in guards for each in literals(guard)))

    def as_bound(self, literal: Literal, loop: Loop) -> Bound | None:
        node, holds = literal
        if node.op not in COMPARISONS or (node.op is Op.EQ and holds):
            return None
        for side, (moving, limit) in enumerate((node.args, node.args[::-1])):
            form = self.forms[moving].reduced(moving.width)
            step = form.slope(loop).constant
            if not step or self.varies(limit, loop) or not self.is_affine(form, loop):
                continue
            bound = Bound(moving, limit, step, not holds and node.op is not Op.EQ, node.op is Op.SLT)
            if node.op is Op.EQ:
                return Bound(moving, limit, step, False, None) if abs(step).bit_count() == 1 else None
            cannot_wrap = moving.width >= INDEX_BITS or (abs(step) == 1 and holds)
            if cannot_wrap and (step > 0) == (holds == (side == 0)):
                return bound
        return None

    def _count(self, loop: Loop) -> Count:
        if trips := few_trips(loop):
            return Count((), (), Form.number(trips - 1), trips)
        found = {each: self.as_bound(each, loop) for each in literals(loop.repeat)}
        bounds = tuple(filter(None, found.values()))
        exits = tuple(each for each, bound in found.items() if not bound)
        last = self._last(bounds[0], loop) if len(bounds) == 1 else None
        count = Count(bounds, exits, last, self.ranges.most_trips.get(loop))
        return Count(bounds, exits, last, count.exact) if count.exact else count

    def _last(self, bound: Bound, loop: Loop) -> Form | None:
        width, direction = bound.limit.width, 1 if bound.step > 0 else -1
        first = (self.forms[bound.moving] - Form.of(loop) * bound.step).reduced(width)
        limit = self.forms[bound.limit]
        if first.constant is None or limit.constant is None:
            is_plain = abs(bound.step) == 1 and width >= INDEX_BITS
            return (limit - first) * direction + bound.is_inclusive if is_plain else None
        start, end = (each.offset & mask(width) for each in (first, limit))
        if bound.is_signed is None:
            distance = (end - start) * direction & mask(width)
            return None if distance % bound.step else Form.number(distance // abs(bound.step))
        start, end = (signed(each, width) if bound.is_signed else each for each in (start, end))
        return Form.number(max(0, -(-((end - start) * direction + bound.is_inclusive) // abs(bound.step))))


def array_of(access: Node) -> Array:
    return access.access.space, access.access.pointers


def accesses_in(body: Iterable[Node]) -> list[Node]:
    return [node for node in walk(body) if node.op in MEMORY_OPS]
