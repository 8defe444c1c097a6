"""Builds the tests that choose between a rewritten nest and its original."""

from typing import NamedTuple

from headrace.analysis.spaces.overlaps import Apart, Stretch, Tests, widest_end
from headrace.ir.accesses import extent
from headrace.ir.design import HOST_ADDRESS_BITS
from headrace.ir.nodes import Loop, Node, Op
from headrace.passes.budget.points import Point, at_least, number, times

_MOST_TRIPS = 1 << 32


class _Reach(NamedTuple):
    first: Node
    last: Node
    """The addresses of its lowest and its highest byte."""
    is_sound: Node


def passes(tests: Tests, start: Point) -> Node:
    """`start` is the nest's first iteration."""
    tester = _Tester(start)
    found = [start.holds(tests.holding), *map(tester.apart, tests.apart)]
    for literal, at in tests.witnesses:
        found += [at_least(start.b, start.last(loop), place) for loop, place in at.items()]
        found.append(start.moved({loop: start.b.const(place, 16) for loop, place in at.items()}).holds([literal]))
    return start.b.all_of([*found, *(tester.spread(*each) for each in tests.spread)])


def greatest_last(start: Point, loop: Loop, root: Loop) -> Node:
    """Of all the runs of a loop in a nest."""
    widest = widest_end(start.space, loop, root)
    if widest and widest[1]:
        return start.moved({widest[0]: number(start.b, start.last(widest[0]))}).last(loop)
    return start.last(loop)


class _Tester:
    def __init__(self, start: Point) -> None:
        self.start, self.b, self.space = start, start.b, start.space

    def apart(self, test: Apart) -> Node:
        b, first, second = self.b, self.reach(test.first), self.reach(test.second)
        apart = b.any_of([b.binary(Op.ULT, first.last, second.first), b.binary(Op.ULT, second.last, first.first)])
        if test.may_be_same:
            site, root = test.first.site, test.first.root
            is_same = b.all_of(
                [b.equals(first.first, second.first), self.spread(site, root, self.space.within(site, root))]
            )
            apart = b.any_of([apart, is_same])
        return b.all_of([first.is_sound, second.is_sound, apart])

    def address(self, site: Node, at: dict[Loop, Node], index: tuple[Node, int] | None = None) -> Node:
        point = self.start.moved({loop: number(self.b, each) for loop, each in at.items()})
        if index:
            point.known[index[0]] = self.b.const(index[1], index[0].width)
        return self.b.resize(
            point[site.args[0]] if index else point.address(site),
            min(site.access.space.address_bits, HOST_ADDRESS_BITS),
        )

    def reach(self, stretch: Stretch) -> _Reach:
        b, site, form = self.b, stretch.site, self.space.address(stretch.site)
        if stretch.index:
            value, low, high = stretch.index
            top = self.address(site, {}, (value, high))
            return self._bytes(stretch, b.add(top, (low - high) * extent(site)), top, [])
        if stretch.counter:
            point, last = self.start.moved({}), self.start.last(stretch.root)
            point.known[stretch.counter] = point[stretch.counter.args[0]]
            bottom = b.resize(point[site.args[0]], min(site.access.space.address_bits, HOST_ADDRESS_BITS))
            top = b.add(bottom, times(b, b.resize(last, bottom.width), extent(site)))
            return self._bytes(stretch, bottom, top, [self._is_short(last, extent(site), bottom.width)])
        slopes = {loop: form.slope(loop) for loop in self.space.within(site, stretch.root) if form.slope(loop)}
        lasts = {loop: greatest_last(self.start, loop, stretch.root) for loop in slopes}
        fixed = {loop: each.offset for loop, each in slopes.items() if each.constant}
        rising = {loop: lasts[loop] for loop, slope in fixed.items() if slope > 0}
        pitched = {loop: last for loop, last in lasts.items() if loop not in fixed}
        middle = bottom = self.address(site, rising)
        for loop, slope in fixed.items():
            bottom = b.binary(Op.SUB, bottom, times(b, b.resize(lasts[loop], bottom.width), abs(slope)))
        checks = [self._is_short(last, fixed.get(loop, 1), bottom.width) for loop, last in lasts.items()]
        for loop, last in pitched.items():
            checks.append(b.invert(b.binary(Op.ULT, self.address(site, rising | {loop: last}), middle)))
        if not stretch.is_certain:  # Its far end may be one that the program never works out.
            falling = {loop: lasts[loop] for loop in fixed if loop not in rising}
            checks.append(b.equals(self.address(site, falling), bottom))
        return self._bytes(stretch, bottom, self.address(site, rising | pitched), checks)

    def _is_short(self, last: Node, step: int, bits: int) -> Node:
        """Whether a loop stays within a part of the addresses, so that a sum of a few such cannot wrap unseen."""
        return self.b.invert(at_least(self.b, last, min(_MOST_TRIPS, (1 << bits - 2) // abs(step))))

    def _bytes(self, stretch: Stretch, bottom: Node, top: Node, checks: list[Node]) -> _Reach:
        b = self.b
        first, last = b.add(bottom, stretch.low), b.add(top, stretch.high - 1)
        return _Reach(first, last, b.all_of([*checks, b.invert(b.binary(Op.ULT, last, first))]))

    def spread(self, site: Node, root: Loop, loops: tuple[Loop, ...]) -> Node:
        """Each loop steps past all that the loops with shorter steps reach."""
        b, form = self.b, self.space.address(site)
        if len(loops) == 1 and abs(form.slope(loops[0]).constant or 0) >= extent(site):
            return b.true
        origin, shorter, found = self.address(site, {}), dict[Loop, Node](), []
        for loop in sorted(loops, key=lambda each: (form.slope(each).degree, abs(form.slope(each).offset))):
            if not form.slope(loop):
                return b.false
            end = b.add(self.address(site, shorter), extent(site) - 1)
            shorter[loop] = greatest_last(self.start, loop, root)
            is_past = b.binary(Op.ULT, end, self.address(site, {loop: b.true}))
            found.append(
                b.any_of([b.equals(shorter[loop], 0), b.all_of([b.binary(Op.ULT, origin, b.add(end, 1)), is_past])])
            )
        return b.all_of(found)
