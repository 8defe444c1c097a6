"""Finds each pair of accesses that could conflict, and demands of the plan a reason why they keep their order."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from headrace.analysis.dependence import Dependences
from headrace.ir.accesses import Apart, has_unit, is_near_load, is_off_chip, is_ram_load
from headrace.ir.design import Memory, Port
from headrace.ir.handover import handover_pairs
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op, walk
from headrace.plan.model import Hazard, Pipeline, Sequence


class InvalidPlan(Exception):
    """A bug in the planner."""


def require(holds: bool, node: Node, what: str, other: Node | None = None) -> None:
    if not holds:
        raise InvalidPlan(f"{node.location}: {node} {what}" + (f" {other} at {other.location}" if other else ""))


def check_pipeline_order(plan: Pipeline, loop: Loop, dependences: Dependences) -> None:
    reasons = {(each.earlier, each.later): each.how for each in plan.orderings}
    hazards = {(each.earlier, each.later): each for each in plan.hazards}
    for first, second in _conflicting_pairs(loop.body):
        if first.access.cache != second.access.cache:
            require(dependences.never_meet(first, second), second, "may meet, and shares no cache with,", first)
        is_bypassed = is_near_load(second) and second.access.forwarded
        if not is_bypassed and dependences.may_overlap(first, second):
            _check_within_iteration(plan, first, second, hazards.get((first, second)))
        for earlier, later in ((first, second), (second, first)):
            require((earlier, later) in reasons, later, "has no reason to be safe from", earlier)
            how, found = reasons[earlier, later], dependences.relation(loop, earlier, later)
            if isinstance(how, Apart):
                require(how is found, later, f"is not kept apart ({how}) from", earlier)
            elif not isinstance(found, Apart):
                distance = max(found.distance, later.access.forwarded + 1)
                is_held = _is_held(plan, earlier, later, distance, hazards.get((earlier, later)))
                require(is_held, later, "can get ahead of an earlier iteration's", earlier)
    awaited = {(each.earlier, each.later) for each in plan.handovers}
    for earlier, later in handover_pairs(loop.body):
        require((earlier, later) in awaited, later, "hands memory over, and does not wait for", earlier)


def _conflicting_pairs(body: list[Node]) -> Iterator[tuple[Node, Node]]:
    by_space: dict[Memory | Port, list[Node]] = defaultdict(list)
    for node in body:
        if node.op in MEMORY_OPS:
            by_space[node.access.space].append(node)
    for accesses in by_space.values():
        if any(node.op is Op.STORE for node in accesses):
            yield from ((a, b) for a, b in combinations(accesses, 2) if Op.STORE in (a.op, b.op))


def _check_within_iteration(plan: Pipeline, first: Node, second: Node, hazard: Hazard | None) -> None:
    require(plan.schedule.start[second] > _last_unsafe_stage(plan, first), second, "comes too soon after", first)
    if _is_buffered(first):
        require(hazard is not None and hazard.distance == 0, second, "does not wait for the store unit of", first)


def _is_held(plan: Pipeline, earlier: Node, later: Node, distance: int, hazard: Hazard | None) -> bool:
    """By an interlock, or because no token that many ahead can still be in the way."""
    if hazard:
        return hazard.compared or hazard.distance <= distance
    stage = plan.schedule.start[later]
    return not _is_buffered(earlier) and not plan.may_hold(stage, _last_unsafe_stage(plan, earlier), distance)


def _is_buffered(access: Node) -> bool:
    return access.op is Op.STORE and has_unit(access)


def _last_unsafe_stage(plan: Pipeline, access: Node) -> int:
    """A RAM gives the old word to a load in the cycle of a store. Off chip, a load must have its answer."""
    done = plan.schedule
    if access.op is Op.STORE:
        return done.start[access]
    return (done.ready[access] if is_off_chip(access) else done.start[access]) - 1


class _Use(NamedTuple):
    node: Node
    writes: bool
    free_from: int
    """The first moment at which a use that conflicts with it may come."""
    all_free_from: int
    """The same for it and all the uses before it."""


def check_sequence_order(plan: Sequence, dependences: Dependences) -> None:
    """A cycle's loops run at moment 2 x cycle, in program order, and its state at the next moment."""
    uses: dict[Memory | Port, list[_Use]] = defaultdict(list)
    for node in plan.nodes:
        is_loop = isinstance(node, Loop)
        moment = 2 * plan.schedule.start[node] + (not is_loop)
        for space, writes in _spaces(node).items():
            earlier = uses[space]
            for use in reversed(earlier):
                if use.all_free_from <= moment:
                    break
                if use.free_from > moment and (writes or use.writes):
                    is_apart = Op.LOOP not in (node.op, use.node.op) and not dependences.may_overlap(use.node, node)
                    require(is_apart, node, "does not follow", use.node)
            free_from = moment if is_loop or is_ram_load(node) else moment + 1
            earlier.append(_Use(node, writes, free_from, max(free_from, earlier[-1].all_free_from if earlier else 0)))


def _spaces(node: Node) -> dict[Memory | Port, bool]:
    """The memories that an access or a whole loop reaches, and whether it writes them."""
    found: dict[Memory | Port, bool] = {}
    for each in walk([node]) if node.op is Op.LOOP or node.op in MEMORY_OPS else ():
        if each.op in MEMORY_OPS:
            found[each.access.space] = found.get(each.access.space, False) or each.op is Op.STORE
    return found
