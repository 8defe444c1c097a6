"""Makes room before each cached access of a pipeline to look up its tag and, where it can, to prefetch its line.

Both are stand-ins in the graph, which belong to no body. A token that waits for its line holds back only the stages
behind the FIFO that the distance brings with it, so later tokens ask for theirs meanwhile.
"""

from collections.abc import Iterator

from headrace.analysis.dependence import Dependences
from headrace.ir.accesses import extent, is_cached, lookup_lead
from headrace.ir.nodes import Loop, Node, Op
from headrace.plan.caches import Geometry
from headrace.plan.model import LsuPlan, LsuStyle, Prefetch, Schedule
from headrace.resources.caches import early_ranks, lookup_timing, picking_ranks
from headrace.schedule.graph import Edge, Graph, Resource

_MOST_TRAILED = 8
"""Elements between an access and the one that it trails."""


def time_lookups(loop: Loop, graph: Graph) -> None:
    for access in filter(is_cached, loop.body):
        graph.add(Edge(_stand_in(access, graph, None), access, lookup_lead(access)))
        if access.op is Op.STORE:
            graph.resources[access] = Resource((access.access.cache, Op.STORE), 1)
            if access.guard in graph.timing:  # A store asks for its line while it waits, so its guard must be settled.
                graph.add(Edge(access.guard, access, graph.timing[access.guard].latency + 1))


class Prefetches:
    """Needs all other edges, since an access whose address may depend on itself has no time to prefetch."""

    def __init__(self, loop: Loop, graph: Graph, dependences: Dependences) -> None:
        self.dependences, self.accesses = dependences, list(filter(is_cached, loop.body))
        self.model = graph.model
        self.stand_ins: dict[Node, Node] = {}
        for access in self.accesses:
            varies = access.args[0] in graph.timing
            if not varies or access.access.speculative or any(self._covers(each, access) for each in self.stand_ins):
                continue
            if graph.descendants(access).isdisjoint(filter(None, (access.args[0], access.guard))):
                self.stand_ins[access] = _stand_in(access, graph, access.guard)
                graph.add(Edge(self.stand_ins[access], access, Geometry.of(access).miss_cycles + lookup_lead(access)))

    def plans(self, schedule: Schedule) -> Iterator[tuple[Node, LsuPlan]]:
        for access in self.accesses:
            prefetch = None
            if access in self.stand_ins:
                trails = any(self._leads(other, access) for other in self.stand_ins)
                prefetch = Prefetch(schedule.start[self.stand_ins[access]], trails)
            late = picking_ranks(access) - early_ranks(access, self.model) if access.op is Op.LOAD else 0
            yield access, LsuPlan(LsuStyle.CACHED, late_ranks=late, prefetch=prefetch)

    def waits(self, schedule: Schedule) -> set[int]:
        start = schedule.start
        return {stage for access, early in self.stand_ins.items() for stage in range(start[early], start[access])}

    def _covers(self, earlier: Node, access: Node) -> bool:
        is_same = earlier.args[0] is access.args[0] and earlier.access.cache == access.access.cache
        return is_same and self.dependences.conditions.implies(access.guard, earlier.guard)

    def _leads(self, other: Node, access: Node) -> bool:
        offset = self.dependences.offset(access, other)
        is_just_ahead = not offset.terms and 0 < offset.constant <= _MOST_TRAILED * extent(access)
        return is_just_ahead and other.access.cache == access.access.cache and other.guard in (None, access.guard)


def _stand_in(access: Node, graph: Graph, guard: Node | None) -> Node:
    node = Node(Op.PARAM, 0, access.args[:1], guard=guard, location=access.location)
    graph.add_node(node, lookup_timing(access, graph.model))
    return node
