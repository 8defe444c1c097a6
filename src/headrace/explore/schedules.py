"""The pipelines that one innermost loop can become, by choice."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from math import ceil

from headrace.analysis.ranges import Ranges
from headrace.ir.accesses import has_unit, is_ram_load
from headrace.ir.design import Memory
from headrace.ir.nodes import Loop, Node
from headrace.ir.operands import operator_kind
from headrace.plan.choices import PipelineChoice, Sharing
from headrace.plan.model import Pipeline
from headrace.resources.clock import comparison_time
from headrace.resources.timing import TimingModel
from headrace.schedule.graph import Edge, Graph
from headrace.schedule.pipeline import LoopConstraints, least_spacing, most_stretch, plan_pipeline
from headrace.schedule.sharing import bind, shareable_in, take_turns


class Schedules:
    def __init__(self, loop: Loop, timing: TimingModel, ranges: Ranges) -> None:
        self.loop, self.timing, self.ranges = loop, timing, ranges
        self._made: dict[PipelineChoice, Pipeline | None] = {}

    @cached_property
    def fastest(self) -> Pipeline:
        return plan_pipeline(self.loop, self.timing, self.ranges)

    def at(self, choice: PipelineChoice) -> Pipeline | None:
        """None if there is no such schedule within the clock of the plain one."""
        if choice not in self._made:
            self._made[choice] = (
                self._plain(choice.ii) if choice == PipelineChoice(choice.ii) else self._refined(choice)
            )
        return self._made[choice]

    def _plain(self, ii: int) -> Pipeline | None:
        plan = plan_pipeline(self.loop, self.timing, self.ranges, ii) if ii > self.fastest.ii else self.fastest
        return plan if plan.ii == ii else None

    def _refined(self, choice: PipelineChoice) -> Pipeline | None:
        plain = self.at(PipelineChoice(choice.ii))
        if plain is None:
            return None
        constraints, budget = LoopConstraints(self.loop, self.timing, self.ranges), self.timing.budget
        shared = self._shared(plain, constraints, choice.shared_operators)
        _constrain(
            constraints.graph,
            {
                node: comparison_time(node, plain, self.timing)
                for node in late_addresses(plain)
                if choice.early_addresses
            },
            shared,
            fewer_read_ports(plain) if choice.fewer_read_ports else {},
            plain.ii,
        )
        longest = max(plain.schedule.longest_path, budget)
        found = constraints.scheduler().at(plain.ii, most_stretch(self.loop, self.timing) if longest > budget else 1.0)
        if not found or found.longest_path > longest or least_spacing(self.loop, found) > plain.ii:
            return None
        return bind(constraints.plan(found, plain.ii, plain.limit), shared)

    def _shared(self, plain: Pipeline, constraints: LoopConstraints, sharing: Sharing) -> list[Node]:
        shareable = [] if sharing is Sharing.NONE else shareable_in(plain, self.timing)
        if shareable and sharing is Sharing.OFF_RECURRENCES:
            recurring = constraints.scheduler().recurring()
            return [node for node in shareable if node not in recurring]
        return shareable


def late_addresses(plan: Pipeline) -> list[Node]:
    """The accesses to RAMs whose addresses are compared in the very cycle that makes them."""
    guarded = dict.fromkeys(each.later for each in plan.hazards if each.compared and not has_unit(each.later))
    return [node for node in guarded if plan.schedule.ready.get(node.args[0]) == plan.schedule.start[node]]


def fewer_read_ports(plan: Pipeline) -> dict[Memory, int]:
    """The RAMs that have more read ports than the II needs, with what it does need. Each port costs a copy."""
    loads = list(filter(is_ram_load, plan.nodes))
    needed = {memory: ceil(count / plan.ii) for memory, count in Counter(node.access.memory for node in loads).items()}
    crowded = (node.access.memory for node in loads if plan.schedule.binding[node] >= needed[node.access.memory])
    return {memory: needed[memory] for memory in crowded}


def _constrain(
    graph: Graph, compared: dict[Node, float], shared: list[Node], ports: dict[Memory, int], ii: int
) -> None:
    kinds = Counter(map(operator_kind, shared))
    for node, time in compared.items():
        graph.add(Edge(node.args[0], node, setup=time))
    for node in shared:
        take_turns(graph, node, ceil(kinds[operator_kind(node)] / ii))
    for node in filter(is_ram_load, graph.timing):
        if node.access.memory in ports:
            graph.resources[node] = replace(graph.resources[node], units=ports[node.access.memory])
