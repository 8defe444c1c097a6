"""Partial unrolling. Where the trip count may not divide evenly, each copy runs only if the one before says so."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from headrace.analysis.dependence import Dependences, probably_apart
from headrace.analysis.induction import exact_trips
from headrace.analysis.ranges import Ranges
from headrace.diagnostics import CompileError
from headrace.ir.accesses import is_off_chip
from headrace.ir.design import Design
from headrace.ir.directives import Attributes
from headrace.ir.nodes import Loop, Node, Op, walk
from headrace.ir.region import Region, inner_loops
from headrace.ir.requests import Cause
from headrace.passes.memory.versions import testable_footprints
from headrace.passes.rewrite import Rewriter, noted, simplified

MOST_OPERATIONS = 2_000_000


def unroll(region: Region, chosen: Mapping[Loop, int]) -> Region:
    """By the chosen factors, and by those that the source asks for."""
    factors = {**chosen, **{loop: loop.asked.unroll for loop in region.loops() if loop.asked.unroll}}
    return _Unroller(region, factors).rewrite(region) if max(factors.values(), default=1) > 1 else region


def decline_slow_unrolls(design: Design) -> None:
    """Where each copy's loads would wait for the stores of the one before, as the iterations of a pipeline do not.

    A call that can test its pointers has a copy of the loop for the case that they overlap, and keeps the request.
    """
    declined = set()
    for process in design.processes:
        loops = [loop for loop in Region(process.body).loops() if _may_wait(loop)]
        dependences = Dependences(Ranges(process.body if loops else []))
        found = testable_footprints(simplified(Region(process.body))) if loops else None
        tested = {loop.location for loop in Region(found.work).loops()} if found else set()
        for loop in (each for each in loops if each.location not in tested):
            if any(dependences.carried(loop, *pair) for pair in _across_pointers(loop)):
                loop.attr = replace(loop.hints, asked=replace(loop.asked, unroll=1))
                declined.add((Attributes.unroll.name, loop.location.alone))
    design.requests = [
        replace(each, declined=Cause.SLOWER_UNROLLED) if (each.directive.name, *each.loops) in declined else each
        for each in design.requests
    ]


def _may_wait(loop: Loop) -> bool:
    factor = loop.asked.unroll or 1
    is_partial = 1 < factor < (exact_trips(loop) or factor + 1)
    return is_partial and loop.asked.pipeline and not inner_loops(loop) and any(_across_pointers(loop))


def _across_pointers(loop: Loop) -> Iterator[tuple[Node, Node]]:
    stores, loads = ([n for n in loop.body if n.op is op and is_off_chip(n)] for op in (Op.STORE, Op.LOAD))
    return ((store, load) for store, load in product(stores, loads) if probably_apart(store.access, load.access))


class _Unroller(Rewriter):
    def __init__(self, region: Region, factors: dict[Loop, int]) -> None:
        super().__init__()
        self.factors = factors
        self.exports: dict[Node, list[Node]] = {}
        for node in walk(region.body):
            if node.op is Op.RESULT:
                self.exports.setdefault(node.loop, []).append(node.args[0])

    def copy_loop(self, loop: Loop, guard: Node) -> Node:
        factor, trips, b = self.factors.get(loop, 1), exact_trips(loop), self.b
        if factor == 1:
            return super().copy_loop(loop, guard)
        if min(factor, trips or factor) * sum(1 for _ in walk(loop.body)) > MOST_OPERATIONS:
            message = f"unrolling this loop {factor} times makes more than {MOST_OPERATIONS:,} operations"
            raise CompileError(loop.location, message, "unroll it fewer times")
        if trips and trips <= factor:
            return self.copy_inline(loop, guard, trips)
        ivdep = tuple(
            replace(each, safelen=each.safelen and max(1, each.safelen // factor)) for each in loop.asked.ivdep
        )
        most_trips = loop.hints.most_trips and -(-loop.hints.most_trips // factor)
        hints = replace(loop.hints, asked=replace(loop.asked, unroll=1, ivdep=ivdep), most_trips=most_trips)
        b.open_loop(noted(hints, f"unrolled {factor} times"), guard)
        carried = [b.carried(self.value(each.args[0]), each.name) for each in loop.carried]
        exports = list(dict.fromkeys(self.exports.get(loop, ())))
        state, running, last = carried, b.true, [b.const(0, value.width) for value in exports]
        for copy in range(factor):
            self.bind(loop.carried, state)
            self.copy_under(running, loop.body)
            last = [b.select(running, self.value(value), old) for value, old in zip(exports, last, strict=True)]
            state = [self.value(each.args[1]) for each in loop.carried]
            if not trips or (trips - copy - 1) % factor == 0:
                running = b.all_of([running, self.value(loop.repeat)])
        for each, following in zip(carried, state, strict=True):
            b.carry(each, following)
        self.bind(exports, last)
        return b.close_loop(running)
