"""Keeps a pipelined loop's effects in the order that the program gave them.

Each dependence that is neither proved nor promised away becomes edges for the scheduler and a Hazard for
the hardware. The edges make the pipeline fast; the hazards keep it right under any stalls.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from headrace.analysis.dependence import Dependence, Dependences
from headrace.ir.accesses import Apart, has_unit, is_near_load, is_ram_load
from headrace.ir.design import Memory, Pipe, Port
from headrace.ir.nodes import MEMORY_OPS, PIPE_OPS, Loop, Node, Op
from headrace.plan.model import Hazard, Kept, Ordering
from headrace.resources.lsus import STORE_UNIT_CYCLES
from headrace.schedule.graph import FROM_REGISTER, Edge, Graph

MOST_COMPARED = 48
"""How many accesses in flight an on-chip guard compares an address with."""
_MOST_WINDOWS = 96
_NEAR = 256
"""Off chip, a dependence at least this far back is cheaper to guard than to order, which gives up whole lines."""


@dataclass
class Order:
    hazards: list[Hazard] = field(default_factory=list)
    reasons: list[Ordering] = field(default_factory=list)


def order_effects(loop: Loop, graph: Graph, dependences: Dependences) -> Order:
    by_space: dict[Memory | Port, list[Node]] = {}
    for node in loop.body:
        if node.op in MEMORY_OPS:
            by_space.setdefault(node.access.space, []).append(node)
    order = Order([*_order_pipes(loop, graph), *_order_fences(loop, graph)])
    pairs = {space: list(_conflicting_pairs(accesses)) for space, accesses in by_space.items()}
    for first, second in (pair for each in pairs.values() for pair in each):
        _order_within_iteration(first, second, graph, dependences)
    for each in pairs.values():
        near, far = ([pair for pair in each if any(map(has_unit, pair)) == is_far] for is_far in (False, True))
        for found in (_order_on_chip(loop, near, graph, dependences), _order_off_chip(loop, far, graph, dependences)):
            order.hazards += found.hazards
            order.reasons += found.reasons
    return order


def _conflicting_pairs(accesses: list[Node]) -> Iterator[tuple[Node, Node]]:
    stores: list[Node] = []
    for at, second in enumerate(accesses):
        yield from ((first, second) for first in (accesses[:at] if second.op is Op.STORE else stores))
        if second.op is Op.STORE:
            stores.append(second)


def _order_pipes(loop: Loop, graph: Graph) -> Iterator[Hazard]:
    by_pipe: dict[tuple[Pipe, bool], list[Node]] = {}
    for node in loop.body:
        if node.op in PIPE_OPS:
            by_pipe.setdefault((node.pipe, node.op in (Op.READ, Op.TRY_READ)), []).append(node)
    for sites in by_pipe.values():
        # Within an iteration they are in order already, so only the last ones need to come before the first.
        firsts, lasts = (list(_leading(order, graph)) for order in (sites, sites[::-1]))
        for earlier, later in ((a, b) for a in lasts for b in firsts if a is not b):
            graph.add(Edge(earlier, later, 1, 1))
            yield Hazard(earlier, later, 1)


def _leading(sites: list[Node], graph: Graph) -> Iterator[Node]:
    """The sites that never happen together with one before them in the list."""
    for at, site in enumerate(sites):
        if all(graph.conditions.exclusive(sites[before].guard, site.guard) for before in range(at)):
            yield site


def _order_fences(loop: Loop, graph: Graph) -> Iterator[Hazard]:
    """Accesses that the outside can see stay on their side of a fence. A kernel's call and return are fences too."""
    accesses = [(at, node) for at, node in enumerate(loop.body) if node.op in MEMORY_OPS]
    visible = [(at, n) for at, n in accesses if isinstance(n.access.space, Port) or n.access.space.exposed]
    pipes = [(at, node) for at, node in enumerate(loop.body) if node.op in PIPE_OPS]
    for place, fence in enumerate(loop.body if visible else ()):
        is_explicit = fence.op is Op.FENCE
        if not is_explicit and not (loop.hints.calls and fence.op in PIPE_OPS):
            continue
        for at, node in visible + pipes * is_explicit:
            takes = graph.timing[node].latency or (1 if node.op in PIPE_OPS else STORE_UNIT_CYCLES)
            graph.add(Edge(fence, node, int(is_explicit)) if at > place else Edge(node, fence, takes))
            if is_explicit:
                graph.add(Edge(node, fence, takes, 1) if at > place else Edge(fence, node, 1, 1))
                yield Hazard(node, fence, 1) if at > place else Hazard(fence, node, 1)


def _order_within_iteration(first: Node, second: Node, graph: Graph, dependences: Dependences) -> None:
    if dependences.may_overlap(first, second) and not (second.access.forwarded and is_near_load(second)):
        graph.add(Edge(first, second, _cycles_between(first, graph)))


def _cycles_between(earlier: Node, graph: Graph) -> int:
    """A RAM gives the old word to a load in the cycle of a store. Off chip, a load must have its answer."""
    if earlier.op is Op.STORE:
        return 1
    return 0 if isinstance(earlier.access.space, Memory) else graph.timing[earlier].latency


def _order_on_chip(loop: Loop, pairs: list[tuple[Node, Node]], graph: Graph, dependences: Dependences) -> Order:
    order = Order()
    for earlier, later in (each for pair in pairs for each in (pair, pair[::-1])):
        found = dependences.relation(loop, earlier, later)
        if isinstance(found, Apart):
            order.reasons.append(Ordering(earlier, later, found))
            continue
        cycles, distance = _cycles_between(earlier, graph), max(found.distance, later.access.forwarded + 1)
        compared = not (found.certain or found.promised or later.access.forwarded)
        graph.add(Edge(earlier, later, cycles, distance, optional=compared))
        if compared:
            graph.add(Edge(earlier, later, cycles, _most_compared(loop)))
            for needed in filter(None, (earlier.args[0], earlier.guard)):
                graph.add(Edge(needed, later, None, 1))
            if later.guard and is_ram_load(later):  # A load that is known in time not to happen trips no guard.
                graph.add_unless_circular(Edge(later.guard, later, 0))
        order.hazards.append(Hazard(earlier, later, distance, compared))
        order.reasons.append(Ordering(earlier, later, _kept_by(order.hazards[-1])))
    return order


def _most_compared(loop: Loop) -> int:
    """A guard reaches as far as any `safelen`, so that an array that the promise does not cover costs no II."""
    return max([MOST_COMPARED, *(min(each.safelen, 4 * MOST_COMPARED) for each in loop.asked.ivdep)])


def _order_off_chip(loop: Loop, pairs: list[tuple[Node, Node]], graph: Graph, dependences: Dependences) -> Order:
    order = Order()
    for first, second in pairs:
        for earlier, later in ((first, second), (second, first)):
            relation = dependences.relation(loop, earlier, later)
            found = relation if isinstance(relation, Dependence) else None
            own = earlier is first and earlier.op is Op.STORE and dependences.may_overlap(first, second)
            how: Apart | Kept = Kept.SCHEDULED
            if (found or own) and not _comes_after_answer(earlier, later, graph):
                may_compare = len(order.hazards) < _MOST_WINDOWS and _may_miss(loop, found, earlier, later, dependences)
                order.hazards.append(_off_chip_hazard(earlier, later, found, own, may_compare, graph))
                how = _kept_by(order.hazards[-1])
            order.reasons.append(Ordering(earlier, later, relation if isinstance(relation, Apart) else how))
    return order


def _comes_after_answer(earlier: Node, later: Node, graph: Graph) -> bool:
    """Whether a store can be put so late that it never passes a load."""
    return earlier.op is Op.LOAD and graph.add_unless_circular(Edge(earlier, later, _cycles_between(earlier, graph)))


def _off_chip_hazard(
    earlier: Node, later: Node, found: Dependence | None, own: bool, may_compare: bool, graph: Graph
) -> Hazard:
    """`own` says that the two may meet within one iteration."""
    compare = graph.model.delays.adder(48)
    if may_compare and graph.add_unless_circular(Edge(earlier.args[0], later, setup=compare)):
        graph.add(Edge(later.args[0], later, setup=compare))
        if later.guard:  # An access that is known in time not to happen trips no guard.
            graph.add(Edge(later.guard, later, setup=FROM_REGISTER))
        return Hazard(earlier, later, 0 if own else 1, compared=True)
    distance = found.distance if found else 1
    cycles = STORE_UNIT_CYCLES if earlier.op is Op.STORE else _cycles_between(earlier, graph)
    graph.add(Edge(earlier, later, cycles, distance))
    return Hazard(earlier, later, 0 if own else distance)


def _kept_by(hazard: Hazard) -> Kept:
    if hazard.later.access.forwarded:
        return Kept.FORWARDED
    return Kept.COMPARED if hazard.compared else Kept.ORDERED


def _may_miss(loop: Loop, found: Dependence | None, earlier: Node, later: Node, dependences: Dependences) -> bool:
    """Whether a guard's window has a fair chance of staying clear."""
    if found is None or found.distance >= _NEAR or found.distance <= later.access.forwarded:
        return True
    if found.promised:
        return all(dependences.stride(loop, access) for access in (earlier, later))
    return not found.certain
