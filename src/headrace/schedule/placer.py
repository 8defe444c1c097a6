"""Places one operation in a schedule: as soon as possible, chained while the clock allows."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from headrace.ir.nodes import Node, Op
from headrace.plan.model import Schedule
from headrace.schedule.graph import FROM_REGISTER, Edge, Graph, Resource

_SLACK = 1e-6


@dataclass
class Draft:
    """The parts of a Schedule that are filled one operation at a time."""

    start: dict[Node, int] = field(default_factory=dict)
    ready: dict[Node, int] = field(default_factory=dict)
    arrival: dict[Node, float] = field(default_factory=dict)
    binding: dict[Node, int] = field(default_factory=dict)


class Placer:
    """Fills a schedule. With an `ii`, resources are reserved modulo it."""

    def __init__(self, graph: Graph, ii: int | None, with_optional: bool = True, reach: int = 0) -> None:
        """Optional edges hold only for iterations at least `reach` apart."""
        self.graph, self.ii, self.with_optional, self.reach = graph, ii, with_optional, reach
        self.schedule = Draft()
        self.cause: dict[Node, Edge] = {}
        """The edge that held each node back."""
        self.bypasses: dict[Node, float] = {}
        """The carried values that may go round their registers, and when in its cycle each then arrives."""
        self._users: dict[tuple[Hashable, int], list[list[Node]]] = {}

    def earliest(self, node: Node, budget: float, floor: int = 0) -> int:
        """The first cycle that the placed predecessors allow."""
        done, timing = self.schedule, self.graph.timing[node]
        needed = timing.delay + self.graph.margin.get(node, 0.0) if timing.chained else timing.setup
        latest = (floor, -1.0)
        for edge in self.graph.into[node]:
            if edge.source not in done.start or (edge.optional and not self.with_optional):
                continue
            arrival = 0.0
            if edge.distance or edge.cycles is not None:
                cycle = self.bound(edge)
            else:
                cycle, arrival = done.ready[edge.source], done.arrival[edge.source]
                is_wiring = timing.chained and not timing.delay
                if arrival and not is_wiring and arrival + edge.setup + needed > budget + _SLACK:
                    cycle, arrival = cycle + 1, 0.0
            if (cycle, arrival) > latest:
                latest, self.cause[node] = (cycle, arrival), edge
        return latest[0]

    def bound(self, edge: Edge) -> int:
        """The first cycle that an edge allows its target, unless it is one that chains."""
        if edge.cycles is None:
            after = self.schedule.ready[edge.source] + (not self.is_bypass(edge))
        else:
            after = self.schedule.start[edge.source] + edge.cycles
        return after - max(edge.distance, self.reach * edge.optional) * (self.ii or 0)

    def is_bypass(self, edge: Edge) -> bool:
        return edge.target in self.bypasses and edge.source is edge.target.args[1]

    def try_place(self, node: Node, cycle: int) -> bool:
        resource = self.graph.resources.get(node)
        if resource and resource.cycles > 1:
            if not self._reserve(node, resource, cycle):
                return False
        elif resource:
            units = self._users.setdefault((resource.key, cycle % self.ii if self.ii else cycle), [])
            shared = (at for at, users in enumerate(units) if users and self._may_share(node, users, cycle))
            unit = next(shared, units.index([]) if [] in units else len(units))
            if unit >= resource.units:
                return False
            units += [[]] * (unit == len(units))
            units[unit].append(node)
            self.schedule.binding[node] = unit
        self.set_time(node, cycle)
        return True

    def _reserve(self, node: Node, resource: Resource, cycle: int) -> bool:
        done = self.schedule
        rivals = (each for each in self.rivals(node) if each in done.binding)
        busy = {done.binding[each] for each in rivals if abs(done.start[each] - cycle) < resource.cycles}
        if (unit := next((each for each in range(resource.units) if each not in busy), None)) is not None:
            done.binding[node] = unit
        return unit is not None

    def set_time(self, node: Node, cycle: int) -> None:
        done, timing = self.schedule, self.graph.timing[node]
        done.start[node], done.ready[node] = cycle, cycle + timing.latency
        before = self._operand_arrival(node) if timing.chained else self.bypasses.get(node, 0.0)
        done.arrival[node] = before + timing.delay

    def remove(self, node: Node) -> None:
        done = self.schedule
        if node in done.binding:
            slot = done.start[node] % self.ii if self.ii else done.start[node]
            self._users[self.graph.resources[node].key, slot][done.binding.pop(node)].remove(node)
        done.start.pop(node, None)

    def rivals(self, node: Node) -> list[Node]:
        key = self.graph.resources[node].key
        return [other for other, resource in self.graph.resources.items() if resource.key == key]

    def finish(self) -> Schedule:
        done, longest, critical = self.schedule, 0.0, None
        for node, timing in self.graph.timing.items():
            path = done.arrival[node] + (self.graph.margin.get(node, 0.0) if timing.chained else 0.0)
            if not timing.chained and node.op is not Op.LOOP:
                path = max(path, self._operand_arrival(node) + timing.setup)
            if path > longest:
                longest, critical = path, node
        length = max(done.ready.values(), default=0) + 1
        return Schedule(
            done.start, done.ready, done.arrival, done.binding, frozenset(self.bypasses), length, longest, critical
        )

    def _operand_arrival(self, node: Node) -> float:
        done, latest = self.schedule, 0.0
        start = done.start[node]
        for source, _, cycles, distance, setup, _ in self.graph.into[node]:
            if cycles is None and not distance and done.ready[source] == start:
                latest = max(latest, done.arrival[source] + (0.0 if setup == FROM_REGISTER else setup))
        return latest

    def _may_share(self, node: Node, users: list[Node], cycle: int) -> bool:
        """Guards choose between the users of a unit, so they must be known in time."""
        done, graph = self.schedule, self.graph
        latest = (cycle, graph.model.budget - graph.timing[node].setup)
        for each in (node, *users):
            guard = each.guard
            if guard is None or (guard in graph.timing and guard not in done.start):
                return False
            if guard in graph.timing and (done.ready[guard], done.arrival[guard]) > latest and each.op is Op.LOAD:
                return False
        return all(done.start[user] == cycle and graph.conditions.exclusive(user.guard, node.guard) for user in users)
