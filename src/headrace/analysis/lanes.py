"""Whether the iterations of an outer loop may be under way together in its one inner loop, and how close.

Each is a lane that takes one step of the inner loop in a round. Addresses are followed as functions of the outer
iteration and the step, modulo a power of two as in `dependence.py`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from math import ceil, gcd
from typing import NamedTuple

from headrace.analysis.affine import Affine
from headrace.analysis.dependence import Dependences, is_private, least_multiple
from headrace.analysis.induction import step_of
from headrace.ir.accesses import extent, is_delayed, space_name
from headrace.ir.handover import must_follow
from headrace.ir.nodes import EFFECT_OPS, MEMORY_OPS, PIPE_OPS, PURE_OPS, Ivdep, Loop, Node, Op
from headrace.ir.region import Region, around_inner_loop, backward_slice, defined_in, inner_loops

_MOST_SKEW = 4
_WIDEST_WINDOW = 256
_MOST_PAIRS = 400


@dataclass
class Spacing:
    """What keeps the order of all accesses that may meet."""

    is_even: bool
    """Whether all runs of the inner loop are equally long."""
    skew: int = 0
    """How many steps each iteration must stay behind the one before."""
    meets: bool = False
    """Whether an iteration does use a word of another one that is under way."""
    longest_run: int | None = None
    """Iterations may overlap only if the inner loop has no more steps. It is given only for even runs."""
    window: int | None = None
    """Iterations this far apart must not overlap. It is given only for uneven runs."""

    @property
    def allows_lockstep(self) -> bool:
        return self.is_even and not self.skew and self.longest_run is None


class _Part(IntEnum):
    BEFORE = 0
    INSIDE = 1
    AFTER = 2


class _Walk(NamedTuple):
    """An address: `start` in step 0, and how far it moves with each step and each outer iteration."""

    start: Affine
    by_step: int
    by_iteration: int


def find_spacing(nest: Region, loop: Loop, lanes: int, dependences: Dependences) -> Spacing | None:
    """None if the iterations must run one at a time."""
    if len(inner_loops(loop)) != 1 or nest.outputs:
        return None
    inside, (child,) = defined_in(loop), inner_loops(loop)
    before, after = around_inner_loop(loop)
    onward = backward_slice([loop.repeat, *loop.carried], inside)
    if any(node in onward and node.op not in PURE_OPS for node in (child, *after)):
        return None
    control = backward_slice([child.repeat, *filter(None, [child.guard])], inside)
    is_even = control <= defined_in(child) and all(node.op in (*PURE_OPS, Op.CARRIED) for node in control)
    parts = [[n for n in part if n.op in EFFECT_OPS] for part in (before, child.body, after)]
    # In an endless loop, the last word to come would leave its lane unfinished.
    waits_for_good = loop.repeat.op is Op.CONST and any(node.op in PIPE_OPS for node in parts[0])
    if waits_for_good or not _words_keep_order(parts, is_even):
        return None
    accesses = [(_Part(part), node) for part, nodes in enumerate(parts) for node in nodes if node.op in MEMORY_OPS]
    if any(node.access.volatile or node.access.atomic or is_delayed(node) for _, node in accesses):
        return None
    if loop.hints.work_items or Ivdep() in loop.asked.ivdep:
        accesses = [(part, node) for part, node in accesses if is_private(node, loop)]
    return _Spacer(loop, child, lanes, is_even, dependences).spacing(accesses)


def _words_keep_order(parts: list[list[Node]], is_even: bool) -> bool:
    if any(node.op is Op.FENCE for part in parts for node in part):
        return False
    # One lane's later parts come after the next lane's earlier ones.
    if any(must_follow(a, b) for i, j in ((1, 0), (2, 0), (2, 1)) for a, b in product(parts[i], parts[j])):
        return False
    before, inside, after = (any(node.op in PIPE_OPS for node in part) for part in parts)
    # Pipes at both ends could be a loop through other processes, which would wait for a lane that has not ended.
    return not inside and not (after and (before or not is_even))


class _Spacer:
    def __init__(self, loop: Loop, child: Loop, lanes: int, is_even: bool, dependences: Dependences) -> None:
        self.loop, self.child, self.lanes, self.dependences = loop, child, lanes, dependences
        self.found, self.inside = Spacing(is_even), defined_in(loop)
        self.most_trips = dependences.ranges.most_trips

    def spacing(self, accesses: list[tuple[_Part, Node]]) -> Spacing | None:
        pairs = list(self._rivals(accesses))
        reach = min(self.lanes if self.found.is_even else _WIDEST_WINDOW, self.most_trips.get(self.loop, 1 << 62))
        for earlier, later in pairs:
            first, second = self._walk(earlier), self._walk(later)
            if len(pairs) > _MOST_PAIRS or not first or not second:
                return None
            offset = second.start.plus(first.start, -1)
            if offset.terms:
                return None
            for distance, gap in product(range(1, reach), range(1 - extent(later), extent(earlier))):
                ahead = offset.constant + distance * second.by_iteration - gap
                if not self._keep_apart(first.by_step, second.by_step, ahead, 1 << offset.bits, distance):
                    reach = distance
                    break
        if pairs and not self.found.is_even and reach < self.most_trips.get(self.loop, reach + 1):
            self.found.window = 1 << (reach.bit_length() - 1)
        enough = min(self.lanes, self.most_trips.get(self.loop, self.lanes))
        return self.found if reach >= enough else None

    def _rivals(self, accesses: list[tuple[_Part, Node]]) -> Iterator[tuple[Node, Node]]:
        """An access of one iteration, and one of a later iteration that could overtake it."""
        stores = [each for each in accesses if each[1].op is Op.STORE]
        for earlier in (node for part, node in accesses if part is not _Part.BEFORE):
            for other, later in accesses if earlier.op is Op.STORE else stores:
                ends_in_order = other is _Part.AFTER and self.found.is_even
                is_own = space_name(earlier) == space_name(later) in self.loop.hints.own_rows
                if not (ends_in_order or is_own or self.dependences.never_meet(earlier, later)):
                    yield earlier, later

    def _keep_apart(self, first: int, second: int, ahead: int, modulus: int, distance: int) -> bool:
        """The two meet where `first` x one's step - `second` x the other's = `ahead`. Returns whether that is safe."""
        if ahead % gcd(first, second, modulus):
            return True
        if not first:
            return bool(ahead % modulus) and self._limit_runs(least_multiple(second, -ahead, modulus) or 0)
        if second not in (0, first):
            return False
        lag = least_multiple(first, ahead, modulus) or 0
        self.found.meets |= distance == 1 and not ahead % modulus
        if lag <= _MOST_SKEW * distance and lag < self.most_trips.get(self.child, lag + 1):
            if not self._limit_runs(lag + modulus // gcd(first, modulus)):
                return False
            self.found.skew, self.found.meets = max(self.found.skew, ceil(lag / distance)), True
            return True
        return self._limit_runs(lag)

    def _limit_runs(self, steps: int) -> bool:
        if self.most_trips.get(self.child, steps + 1) <= steps:
            return True
        if self.found.is_even and steps > _MOST_SKEW:
            self.found.longest_run = min(steps, self.found.longest_run or steps)
            return True
        return False

    def _walk(self, access: Node) -> _Walk | None:
        start, by_step = self.dependences.forms.of(access.args[0]), 0
        for counter in [each for each in start.terms if each in self.child.carried]:
            factor, initial = start.terms.get(counter, 0), self.dependences.forms.of(counter.args[0])
            if not (step := step_of(counter)):
                return None
            start, by_step = start.plus(Affine({counter: 1}, 0, start.bits), -factor), by_step + factor * step
            is_exact = counter.args[0].op is Op.CONST and not self.dependences.ranges.may_wrap(counter, self.child)
            initial = Affine({}, counter.args[0].constant, start.bits) if is_exact else initial
            start = start.plus(initial.times(factor, start.bits if is_exact else _bits(initial.bits, factor)))
        by_iteration = 0
        for counter, factor in [each for each in start.terms.items() if each[0] in self.inside]:
            if counter not in self.loop.carried or not (step := step_of(counter)):
                return None
            by_iteration += factor * step
            if self.dependences.ranges.may_wrap(counter, self.loop):
                start = start.times(1, min(start.bits, _bits(counter.width, factor)))
        return _Walk(start, by_step, by_iteration)


def _bits(width: int, factor: int) -> int:
    """In how many low bits the multiple of a value is known, if the value is known in `width`."""
    return width + (factor & -factor).bit_length() - 1
