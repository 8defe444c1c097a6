"""Gives plain pointers what `restrict` would, in the calls where they do not overlap.

A call first works out the range of bytes that its main loops can reach through each pointer. If those that they write
lie apart from all others, it runs a copy of the loops that counts on this. Otherwise it runs them as written.
Where an index comes from memory, a scout finds its range between two such tests.
"""

from collections import Counter
from dataclasses import replace
from functools import reduce
from itertools import combinations
from math import prod

from headrace.analysis.footprints import Footprint, Footprints, Quantity, find_footprints
from headrace.analysis.ranges import Ranges, ranges_of
from headrace.analysis.scouting import scout_slice
from headrace.ir.accesses import is_off_chip, talks_to_outside
from headrace.ir.design import HOST_ADDRESS_BITS
from headrace.ir.nodes import Loop, LoopRequests, Node, Op, walk
from headrace.ir.region import Region, backward_slice
from headrace.passes.memory.scout import scout
from headrace.passes.rewrite import Rewriter, noted
from headrace.passes.simplify import Simplifier

_MOST_OPERATIONS, _MOST_POINTERS, _MOST_LOOPS, _MOST_SIGHTINGS = 3000, 12, 16, 8
_EXACT_BITS = 62
"""The test's sums stay within this many bits, since it fails for arguments that are too large for that."""
_FEWEST_ARGUMENT_BITS = 8
_FALLBACK = "this copy runs only where the pointers may overlap"


def testable_footprints(region: Region, scouted: bool = False) -> Footprints | None:
    """Of the busiest run of a process's loops with an overlap to rule out, and a test that can do it.

    The region must have been through the simplifier. `scouted` asks for a run whose test needs a scout.
    """
    calls = next((node for node in region.body if isinstance(node, Loop) and node.hints.calls), None)
    if not calls or any(loop.hints.is_fallback for loop in region.loops()):
        return None
    places = [
        at for at, node in enumerate(calls.body) if isinstance(node, Loop) and any(map(is_off_chip, walk([node])))
    ]
    runs: list[Footprints] = []
    while places and len(places) <= _MOST_LOOPS:
        longest = None
        for count, last in enumerate(places, 1):
            if not (found := _testable(calls.body, places[0], last, ranges_of(region), scouted)):
                break
            longest = found, count
        runs += [longest[0]] if longest and _rivals(longest[0]) else []
        places = places[longest[1] if longest else 1 :]
    wanted = (each for each in runs if bool(each.sightings) is scouted)
    return max(wanted, key=lambda each: _weight(each.work), default=None)


def add_version(region: Region, footprints: Footprints, pipelines_fallback: bool) -> Region:
    return _Versioner(footprints, pipelines_fallback).rewrite(region)


def _testable(body: list[Node], first: int, last: int, ranges: Ranges, may_scout: bool) -> Footprints | None:
    results = [at for at, node in enumerate(body) if node.op is Op.RESULT and node.loop in body[first : last + 1]]
    work = body[first : max([last, *results]) + 1]
    nodes = list(walk(work))
    if len(nodes) > _MOST_OPERATIONS or any(talks_to_outside(n) and n.op is not Op.FENCE for n in nodes):
        return None
    found = find_footprints(work, ranges, may_scout)
    if not found or len(found.of) > _MOST_POINTERS or len(found.sightings) > _MOST_SIGHTINGS:
        return None
    is_cheap = _argument_bits(found) >= _FEWEST_ARGUMENT_BITS
    return found if is_cheap and (not found.sightings or scout_slice(found)) else None


def _weight(body: list[Node]) -> int:
    return sum(8 * _weight(node.body) if isinstance(node, Loop) else is_off_chip(node) for node in body)


def _rivals(found: Footprints) -> list[tuple[Footprint, Footprint]]:
    pairs = combinations(found.of.values(), 2)
    return [(a, b) for a, b in pairs if a.port is b.port and (a.is_written or b.is_written)]


def _terms(quantity: Quantity) -> list[tuple[tuple[int, ...], int]]:
    """In a fixed order, with each variable as often as its power."""
    return sorted((tuple(sorted(Counter(dict(each)).elements())), factor) for each, factor in quantity.terms.items())


def _ends(found: Footprints) -> list[Quantity]:
    return [end for each in found.of.values() for end in each.limits]


def _bases(found: Footprints) -> set[int]:
    """The variables that are addresses: those of 64 bits that are added, as they are, to both ends of a range."""
    terms = [term for each in found.conditions for term in _terms(each)]
    others = {each for monomial, factor in terms if len(monomial) > 1 or abs(factor) > 1 for each in monomial}
    for footprint in found.of.values():
        ends = [set(_terms(each)) for each in footprint.limits]
        plain = {term for term in set.intersection(*ends) if len(term[0]) == term[1] == 1}
        others.update(each for monomial, _ in set.union(*ends) - plain for each in monomial)
    return {at for at, leaf in enumerate(found.leaves) if leaf.width == 64 and at not in others}


def _argument_bits(found: Footprints) -> int:
    bases, every = _bases(found), [*_ends(found), *found.conditions]

    def largest(each: Quantity, bits: int) -> int:
        sizes = {at: HOST_ADDRESS_BITS if at in bases else min(bits, n.width) for at, n in enumerate(found.leaves)}
        return sum(abs(factor) << sum(sizes[at] for at in monomial) for monomial, factor in _terms(each))

    # A condition with a greater constant than that holds for sure, and is not worked out.
    every = [each - each.offset if each in found.conditions and each.offset > 0 else each for each in every]
    return next((bits for bits in range(32, 0, -1) if all(largest(each, bits) < 1 << _EXACT_BITS for each in every)), 0)


class _Test:
    def __init__(self, b: Simplifier, found: Footprints, leaves: tuple[Node, ...]) -> None:
        self.b, self.found, self.leaves = b, found, leaves
        bases, bits = _bases(found), _argument_bits(found)
        self.sizes = [HOST_ADDRESS_BITS if at in bases else min(bits, each.width) for at, each in enumerate(leaves)]
        self.bases = bases

    def passes(self) -> Node:
        b, found = self.b, self.found
        tested = {at for each in found.conditions for at in each.atoms}
        used = tested.union(*(each.atoms for each in _ends(found)))
        # The high bits of an address count only where the program computes with them.
        tops = [(self.leaves[at], self.sizes[at]) for at in sorted(used - (self.bases - tested))]
        tests = [b.equals(b.slice(leaf, bits, leaf.width - bits), 0) for leaf, bits in tops if bits < leaf.width]
        ranges = {id(each): self._range(each) for pair in _rivals(found) for each in pair}
        strictest = {
            each - each.offset: each for each in sorted(found.conditions, key=lambda n: (-n.offset, _terms(n)))
        }
        tests += [b.invert(b.sign(self._value(each))) for each in strictest.values() if self._least(each) < 0]
        tests += [fits for _, _, fits in ranges.values()]
        for first, second in _rivals(found):
            (start, end, _), (other_start, other_end, _) = ranges[id(first)], ranges[id(second)]
            tests.append(b.invert(b.all_of([b.binary(Op.ULT, start, other_end), b.binary(Op.ULT, other_start, end)])))
        return b.all_of(tests)

    def _range(self, footprint: Footprint) -> tuple[Node, Node, Node]:
        """Its start and end as the port sees them, and whether no address wraps round between the two."""
        b, bits = self.b, min(footprint.port.address_bits, HOST_ADDRESS_BITS)
        start = reduce(lambda x, y: b.select(b.binary(Op.SLT, x, y), x, y), map(self._value, footprint.starts))
        end = reduce(lambda x, y: b.select(b.binary(Op.SLT, x, y), y, x), map(self._value, footprint.ends))
        fits = b.equals(b.slice(start, bits, 64 - bits), b.slice(end, bits, 64 - bits))
        return b.slice(start, 0, bits), b.slice(end, 0, bits), fits

    def _least(self, each: Quantity) -> int:
        negative = ((monomial, factor) for monomial, factor in _terms(each) if factor < 0 or not monomial)
        return sum(factor * prod((1 << self.sizes[at]) - 1 for at in monomial) for monomial, factor in negative)

    def _value(self, each: Quantity) -> Node:
        """The addresses come last, so that the sums before are narrow."""
        b, total = self.b, self.b.const(0, 64)
        for monomial, factor in sorted(_terms(each), key=lambda term: not self.bases.isdisjoint(term[0])):
            factors = (b.resize(b.slice(self.leaves[at], 0, self.sizes[at]), 64) for at in monomial)
            product = reduce(lambda x, y: b.binary(Op.MUL, x, y), factors, b.const(1, 64))
            total = b.binary(
                Op.ADD if factor > 0 else Op.SUB, total, b.binary(Op.MUL, product, b.const(abs(factor), 64))
            )
        return total


class _Versioner(Rewriter):
    def __init__(self, footprints: Footprints, pipelines_fallback: bool) -> None:
        super().__init__()
        self.footprints, self.pipelines_fallback = footprints, pipelines_fallback
        self.is_tested = self.is_fallback = False

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        if loop.hints.calls:
            return self._copy_calls(loop, guard)
        hints = loop.hints
        if self.is_fallback:
            asked = LoopRequests(unroll=1, ivdep=loop.asked.ivdep)
            hints = replace(hints, asked=asked, is_fallback=True, id=hints.id and f"{hints.id}+overlap")
            hints = noted(hints, _FALLBACK) if self.pipelines_fallback else replace(hints, why_sequence=_FALLBACK)
        self.open_loop(loop, guard, hints)
        self.copy_under(self.b.true, loop.body)
        return self.close_loop(loop, self.value(loop.repeat))

    def _copy_calls(self, calls: Loop, guard: Node) -> Node:
        b, work = self.b, self.footprints.work
        first = calls.body.index(work[0])
        before, after = calls.body[:first], calls.body[first + len(work) :]
        self.open_loop(calls, guard, calls.hints)
        self.copy_all(before)
        apart = self._test(before)
        self.is_tested = True
        self.copy_under(apart, work)
        tested = {node: self.value(node) for node in work if node.width}
        self.is_tested, self.is_fallback = False, True
        self.copy_under(b.invert(apart), work)
        self.is_fallback = False
        self.new |= {node: b.select(apart, value, self.value(node)) for node, value in tested.items()}
        self._keep_order_with(after)
        self.copy_all(after)
        return self.close_loop(calls, self.value(calls.repeat))

    def _test(self, before: list[Node]) -> Node:
        b, found = self.b, self.footprints
        scouted = {each.leaf for each in found.sightings}
        needed = backward_slice((each for at, each in enumerate(found.leaves) if at not in scouted), set(found.work))
        self.copy_all(node for node in found.work if node in needed)
        self._keep_order_with(before)
        leaves = self.values(found.leaves)
        apart = _Test(b, found.unscouted(), leaves).passes()
        if not scouted:
            return apart
        greatest = scout(self, found, apart)
        leaves = tuple(greatest.get(at, each) for at, each in enumerate(leaves))
        return b.all_of([apart, _Test(b, found, leaves).passes()])

    def _keep_order_with(self, others: list[Node]) -> None:
        self.b.location = self.footprints.work[0].location
        if any(map(is_off_chip, walk(others))):
            self.b.effect(Op.FENCE, 0, (), None)

    def copy_effect(self, node: Node, guard: Node) -> Node | None:
        if not is_off_chip(node):
            return super().copy_effect(node, guard)
        promised = tuple(replace(each, restrict=True) for each in node.access.pointers)
        access = replace(node.access, pointers=promised) if self.is_tested else replace(node.access, untested=True)
        return self.b.effect(node.op, node.width, self.values(node.args), access, guard)
