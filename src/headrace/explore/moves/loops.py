"""The rewrites that might speed up an innermost loop, given what holds its pipeline back."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from msgspec.structs import replace

from headrace.analysis.dependence import Dependences
from headrace.explore.pricing import Pricing
from headrace.ir.accesses import has_unit, is_near_load, is_off_chip
from headrace.ir.nodes import Loop, Node, Op
from headrace.ir.region import Region
from headrace.passes.loops.accumulate import sums
from headrace.passes.loops.look_ahead import late_tests
from headrace.passes.loops.partial_sums import reductions
from headrace.passes.memory.forward import forwarding_group
from headrace.passes.memory.merge_stores import exclusive_stores
from headrace.passes.memory.write_ports import may_have_two_write_ports
from headrace.plan.choices import LoopRewrites
from headrace.plan.model import Kept, LimitKind, Pipeline

_WORTH_LOGIC = range(2, 5)
"""Shorter logic saves a cycle at best, which is little of a higher II."""
_MOST_TESTS = 2


@dataclass(frozen=True)
class Attempt:
    """A loop after some rewrites, and its pipeline."""

    rewrites: LoopRewrites
    nest: Region
    plan: Pipeline
    dependences: Dependences

    @property
    def loop(self) -> Loop:
        return self.nest.loops()[-1]


class Move(Protocol):
    def __call__(self, start: Attempt, pricing: Pricing) -> Iterator[LoopRewrites]: ...


def fewer_stores(start: Attempt, pricing: Pricing) -> Iterator[LoopRewrites]:
    if start.plan.ii > 1 and exclusive_stores(start.loop):
        yield replace(start.rewrites, merge_stores=True)


def accumulators(start: Attempt, pricing: Pricing) -> Iterator[LoopRewrites]:
    if start.plan.ii > 1 and sums(start.nest):
        yield replace(start.rewrites, accumulate=True)


def partial_sums(start: Attempt, pricing: Pricing) -> Iterator[LoopRewrites]:
    if start.plan.ii > 1 and reductions(start.nest, start.loop):
        yield from (replace(start.rewrites, partial_sums=start.plan.ii + extra) for extra in (0, 1, 2))


def both_outcomes(start: Attempt, pricing: Pricing) -> Iterator[LoopRewrites]:
    plan = start.plan
    is_stretched = plan.schedule.longest_path > pricing.timing.budget
    if is_stretched or (plan.ii in _WORTH_LOGIC and plan.limit.kind in (LimitKind.RECURRENCE, LimitKind.EXIT_TEST)):
        tests = list(late_tests(start.loop))
        for test in sorted(tests, key=lambda each: -plan.schedule.arrival[each])[:_MOST_TESTS]:
            ahead = replace(start.rewrites, look_ahead=tests.index(test) + 1)
            yield ahead
            if plan.limit.kind is LimitKind.EXIT_TEST and start.loop.asked.speculated_iterations != 0:
                yield replace(ahead, speculate=True)


def speculation(start: Attempt, pricing: Pricing) -> Iterator[LoopRewrites]:
    loop, done = start.loop, start.plan.schedule
    known = done.ready.get(loop.repeat, 0), done.arrival.get(loop.repeat, 0.0)
    is_late = known > (0, pricing.timing.budget) or start.plan.limit.kind is LimitKind.EXIT_TEST
    if is_late and not start.rewrites.speculate and loop.asked.speculated_iterations != 0:
        yield replace(start.rewrites, speculate=True)


def write_ports(start: Attempt, pricing: Pricing) -> Iterator[LoopRewrites]:
    plan = start.plan
    turns = Counter(memory for memory, _ in {(n.access.memory, plan.schedule.start[n]) for n in _ram_stores(plan)})
    if plan.ii > 1 and plan.ii in turns.values() and not start.rewrites.two_write_ports:
        crowded = [memory for memory, count in turns.items() if 2 * count > plan.ii + 1]
        if all(map(may_have_two_write_ports, crowded)):
            yield replace(start.rewrites, two_write_ports=tuple(sorted(memory.name for memory in crowded)))


def _ram_stores(plan: Pipeline) -> Iterator[Node]:
    return (node for node in plan.nodes if node.op is Op.STORE and not is_off_chip(node))


def forwarding(start: Attempt, pricing: Pricing) -> Iterator[LoopRewrites]:
    plan = start.plan
    slow = list(plan.known_distances) if plan.ii > 1 else []
    if plan.limit.kind is LimitKind.MEMORY_DEPENDENCE:
        slow += [each.later for each in plan.orderings if each.how is Kept.COMPARED and is_near_load(each.later)]
    if plan.ii > (start.loop.asked.ii or plan.ii):  # A load may also be held behind a store of its own iteration.
        slow += [each.later for each in plan.orderings if is_near_load(each.later)]
    groups: dict[Node, list[Node]] = {}
    for load in [*pricing.collisions(plan), *slow]:
        is_new = all(load not in group for group in groups.values())
        if is_new and (group := forwarding_group(start.loop, load, start.dependences)):
            groups[load] = group
    if groups:
        far = (pricing.distances.get(load.access.site, 1) for load in groups if has_unit(load))
        sites = tuple(dict.fromkeys(load.access.site for load in groups))
        for iterations in dict.fromkeys([1, 2, 3, *far]):
            yield replace(start.rewrites, forward_to=sites, forward_iterations=iterations)


MOVES: tuple[Move, ...] = (
    fewer_stores,
    accumulators,
    partial_sums,
    both_outcomes,
    speculation,
    write_ports,
    forwarding,
)
"""In the order in which a build applies their rewrites, but for accumulators, which leave the others less to do."""
