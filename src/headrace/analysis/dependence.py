"""Whether two accesses can touch the same data, in one iteration or some iterations apart.

Addresses are compared as affine forms modulo a power of two, which is exact for wrapping arithmetic and so
needs no promise about overflow.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import gcd

from headrace.analysis.affine import Affine, AffineForms, sum_bounds
from headrace.analysis.facts import disjoint, trailing_zeros
from headrace.analysis.induction import step_of
from headrace.analysis.ranges import Ranges
from headrace.ir.accesses import Apart, extent
from headrace.ir.conditions import Conditions
from headrace.ir.design import Access, Memory
from headrace.ir.nodes import POINTERS_APART, Ivdep, Loop, Node, Op
from headrace.ir.region import defined_in

FAR = 4096
"""No pipeline or line buffer holds anything of an iteration this far back."""
RECENT = 8
"""A store this few iterations back can be kept in registers for the loads that need it."""


@dataclass(frozen=True)
class Dependence:
    """An access may meet what another did `distance` or more iterations before. `certain` if it must."""

    distance: int
    certain: bool = False
    promised: bool = False


def promised_apart(a: Access, b: Access) -> bool:
    """Whether `restrict` keeps two accesses on one port apart."""
    if not a.pointers or not b.pointers:
        return False
    return all(p.name != q.name and (p.restrict or q.restrict) for p in a.pointers for q in b.pointers)


def probably_apart(a: Access, b: Access) -> bool:
    """Whether two accesses go through different pointers."""
    return bool(a.pointers and b.pointers) and set(a.pointers).isdisjoint(b.pointers)


def is_private(access: Node, loop: Loop) -> bool:
    space = access.access.space
    return isinstance(space, Memory) and space.array in loop.hints.private


class Dependences:
    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self.forms = AffineForms(ranges)
        self.conditions = Conditions()
        self._variant: dict[Loop, set[Node]] = {}
        self._stores: dict[Loop, Counter[object]] = {}

    def may_overlap(self, a: Node, b: Node) -> bool:
        """Whether two accesses of one iteration can both run and touch the same data."""
        if self.never_meet(a, b) or self.conditions.exclusive(a.guard, b.guard):
            return False
        space = a.access.space
        if (
            a.op is Op.STORE
            and b.op is Op.LOAD
            and isinstance(space, Memory)
            and 0 < self.ranges.stores[space] < space.delay
        ):
            return False  # A delay line gives a word back only after more stores than one iteration has.
        offset = self.offset(a, b)
        return self._can_vanish(offset, a, b) and self._can_reach(offset.terms.items(), offset, a, b)

    def offset(self, a: Node, b: Node) -> Affine:
        """The address of `b` less that of `a`."""
        return self.forms.of(b.args[0]).plus(self.forms.of(a.args[0]), -1)

    def stride(self, loop: Loop, access: Node) -> tuple[int, int] | None:
        """How far an address moves in each iteration, and modulo how many bits, if that is constant."""
        if loop not in self._variant:
            self._variant[loop] = defined_in(loop)
        form = self.forms.of(access.args[0])
        stride, bits = 0, form.bits
        for node, factor in form.terms.items():
            if node in self._variant[loop]:
                step = step_of(node) if node.op is Op.CARRIED else None
                if not step:
                    return None
                stride += factor * step
                bits = min(bits, node.width + trailing_zeros(factor, bits))
        return stride, bits

    def carried(self, loop: Loop, earlier: Node, later: Node) -> Dependence | None:
        """How `later` depends on `earlier` from a former iteration of an innermost loop."""
        found = self.relation(loop, earlier, later)
        return found if isinstance(found, Dependence) else None

    def relation(self, loop: Loop, earlier: Node, later: Node) -> Dependence | Apart:
        """As `carried`, with the reason if there is no dependence."""
        if promised_apart(earlier.access, later.access) and not loop.hints.calls:  # It speaks of one call only.
            return Apart.RESTRICT
        if self.never_meet(earlier, later, trust_restrict=False):
            return Apart.PROVED
        if isinstance(space := later.access.space, Memory) and space.delay:  # No promise of the source's covers it.
            if later.op is Op.LOAD:
                if loop not in self._stores:
                    self._stores[loop] = Counter(node.access.space for node in loop.body if node.op is Op.STORE)
                pushes = max(self._stores[loop][space], 1)
                return Dependence(max(space.delay // pushes, 1), certain=pushes == 1)
            return self._proved(loop, earlier, later) or Apart.PROVED
        if isinstance(space, Memory) and space.origin in loop.hints.independent:
            return Apart.PROVED
        if later.access.checked_late and probably_apart(earlier.access, later.access):
            return Apart.REDONE
        if loop.hints.work_items and not (earlier.access.atomic or is_private(earlier, loop)):
            return Apart.WORK_ITEMS
        found = self._proved(loop, earlier, later)
        if found is None or found.distance >= min(FAR, self.ranges.most_trips.get(loop, FAR)):
            return Apart.PROVED
        for promise in () if is_private(earlier, loop) or earlier.access.atomic else loop.asked.ivdep:
            if all(_covers(promise, access.access, loop) for access in (earlier, later)):
                if not promise.safelen:
                    unstated = Apart.WORK_ITEMS if promise.of_work_items else Apart.PROVED
                    return unstated if promise.of_work_items or promise.proved else Apart.IVDEP
                if promise.safelen > found.distance:
                    found = Dependence(promise.safelen, promised=True)
        return found

    def _proved(self, loop: Loop, earlier: Node, later: Node) -> Dependence | None:
        offset = self.offset(earlier, later)
        motion = self.stride(loop, later)
        if motion and not offset.terms:
            modulus = 1 << min(motion[1], offset.bits)
            gaps = range(1 - extent(later), extent(earlier))
            distances = [least_multiple(motion[0], gap - offset.constant, modulus) for gap in gaps]
            distance = min(filter(None, distances), default=0)
            return Dependence(distance, certain=True) if distance else None
        # Let each term that changes take any value at either access.
        terms = dict(offset.terms)
        for node, factor in self.forms.of(later.args[0]).terms.items():
            if node in self._variant[loop]:
                terms[node] = gcd(factor, terms.get(node, 0))
        if not self._can_vanish(Affine(terms, offset.constant, offset.bits), earlier, later):
            return None
        steady = [each for each in offset.terms.items() if each[0] not in self._variant[loop]]
        moving = [
            (node, sign * factor)
            for access, sign in ((later, 1), (earlier, -1))
            for node, factor in self.forms.of(access.args[0]).terms.items()
            if node in self._variant[loop]
        ]
        return Dependence(1) if self._can_reach([*steady, *moving], offset, earlier, later) else None

    def _can_reach(self, terms: Iterable[tuple[Node, int]], offset: Affine, a: Node, b: Node) -> bool:
        """Banerjee's test: whether the ranges of the terms bring `b` within reach of `a`."""
        low, high = sum_bounds(offset.constant, ((self.ranges[node], factor) for node, factor in terms))
        return (low - extent(a)) >> offset.bits != (high + extent(b) - 1) >> offset.bits

    def never_meet(self, a: Node, b: Node, trust_restrict: bool = True) -> bool:
        if a.access.space is not b.access.space or a.access.untested != b.access.untested:
            return True
        if trust_restrict and promised_apart(a.access, b.access):
            return True
        return extent(a) == extent(b) == 1 and disjoint(self.ranges[a.args[0]], self.ranges[b.args[0]])

    @staticmethod
    def _can_vanish(offset: Affine, a: Node, b: Node) -> bool:
        """The GCD test: whether some values of the terms bring `b` within reach of `a`."""
        modulus = gcd(1 << offset.bits, *offset.terms.values())
        return (offset.constant + extent(b) - 1) % modulus < extent(a) + extent(b) - 1


def _covers(promise: Ivdep, access: Access, loop: Loop) -> bool:
    if not promise.array and not promise.pointer:
        return True
    if isinstance(access.space, Memory):
        return promise.array == access.space.array
    if promise == POINTERS_APART:
        return True
    # An address that may come from several pointers needs the same promise for each.
    promised = [Ivdep(promise.safelen, pointer=each.name) for each in access.pointers]
    return promise in promised and all(each in loop.asked.ivdep for each in promised)


def least_multiple(stride: int, target: int, modulus: int) -> int | None:
    """The least positive d with stride * d = target, modulo `modulus`."""
    common = gcd(stride, modulus)
    if target % common:
        return None
    period = modulus // common
    return target // common * pow(stride // common, -1, period) % period or period
