"""Plans an innermost loop, or an operator, as a pipeline."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from math import ceil

from headrace.analysis.dependence import RECENT, Dependences
from headrace.analysis.ranges import Ranges
from headrace.analysis.recurrences import recurrences
from headrace.ir.accesses import has_unit, is_cached, is_ram_load, lookup_lead
from headrace.ir.conditions import Conditions, literals
from headrace.ir.design import Function, Memory
from headrace.ir.nodes import MEMORY_OPS, Loop, Node, Op
from headrace.ir.operands import is_multiplier
from headrace.ir.region import backward_slice
from headrace.plan.model import Hazard, Limit, LimitKind, Pipeline, Schedule, Segment, Tap, Timing
from headrace.resources.rams import most_ports
from headrace.resources.timing import TimingModel
from headrace.schedule.caches import Prefetches, time_lookups
from headrace.schedule.explain import explain_ii
from headrace.schedule.graph import Edge, Graph, Resource
from headrace.schedule.handover import find_handovers, order_within_iterations, spread_out
from headrace.schedule.hazards import order_effects
from headrace.schedule.lsus import size_lsus, time_lsus
from headrace.schedule.modulo import ModuloScheduler
from headrace.schedule.placer import Placer

_SHORTEST_QUEUE = 10
"""A wait of this many cycles is spent in a FIFO; a shorter one in registers."""
_DEFAULT_STRETCH, _DEMANDED_STRETCH = 3.0, 12.0
"""How far a default clock gives way to keep II 1, and any clock to keep the II that the source asks for."""


def plan_pipeline(loop: Loop, model: TimingModel, ranges: Ranges, least_ii: int = 1) -> Pipeline:
    problem = LoopConstraints(loop, model, ranges)
    scheduler = problem.scheduler()
    found = scheduler.search(max(least_ii, loop.asked.ii or 1), most_stretch(loop, model))
    if (spacing := least_spacing(loop, found.schedule)) > found.ii:
        found = scheduler.search(spacing)
    return problem.plan(found.schedule, found.ii, explain_ii(loop, found, problem.graph, problem.dependences))


class LoopConstraints:
    """All that a loop's schedule must respect."""

    def __init__(self, loop: Loop, model: TimingModel, ranges: Ranges) -> None:
        self.loop, self.dependences = loop, Dependences(ranges)
        self.graph = graph = Graph([*loop.carried, *loop.body], model, self.dependences.conditions)
        graph.keep_pipe_order(loop.body, reads_may_meet=True)
        self.taps = _carry_values(loop, graph)
        _constrain_exit(loop, graph)
        _claim_ports(loop, graph)
        time_lsus(loop, graph)
        self.handovers = find_handovers(loop, graph.conditions)
        order_within_iterations(self.handovers, graph)
        self.order = order_effects(loop, graph, self.dependences)
        spread_out(loop, self.handovers, graph)
        time_lookups(loop, graph)
        self.prefetches = Prefetches(loop, graph, self.dependences)

    def scheduler(self) -> ModuloScheduler:
        return ModuloScheduler(self.graph, None if self.loop.hints.overrun else self.loop.repeat)

    def plan(self, schedule: Schedule, ii: int, limit: Limit) -> Pipeline:
        hazards = self.order.hazards
        segments = tuple(_segments(schedule, ii, hazards, self.prefetches.waits(schedule)))
        nodes = (*self.loop.carried, *self.loop.body)
        plan = Pipeline(self.loop, nodes, schedule, ii, segments, limit, taps=self.taps)
        certain = (each for each in hazards if not each.compared and each.later.op is Op.LOAD)
        plan = replace(
            plan,
            orderings=tuple(self.order.reasons),
            hazards=tuple(hazard for hazard in hazards if _needs_hardware(plan, hazard)),
            early_guards=frozenset(each.later for each in hazards if self._is_guard_early(each.later, schedule)),
            handovers=tuple(self.handovers),
            known_distances={
                each.later: each.distance
                for each in certain
                if each.distance <= RECENT and not each.later.access.forwarded
            },
        )
        return replace(
            plan, lsus=dict([*size_lsus(plan, self.loop, self.dependences), *self.prefetches.plans(schedule)])
        )

    def _is_guard_early(self, node: Node, done: Schedule) -> bool:
        if not node.guard or done.ready.get(node.guard) != done.start[node] or has_unit(node):
            return False
        return done.arrival[node.guard] + self.graph.model.delays.handshake <= max(
            done.longest_path, self.graph.model.budget
        )


def most_stretch(loop: Loop, model: TimingModel) -> float:
    return _DEMANDED_STRETCH if loop.asked.ii else 1.0 if model.target.clock_requested else _DEFAULT_STRETCH


def least_spacing(loop: Loop, schedule: Schedule) -> int:
    """The least II that keeps to `max_concurrency`."""
    return ceil(schedule.length / (loop.asked.max_concurrency or schedule.length))


def plan_operator(function: Function, model: TimingModel) -> tuple[Pipeline, Graph]:
    graph = Graph(function.body, model.within_operator(), Conditions())
    graph.resources = {
        node: Resource(node.access.space, len(graph.timing)) for node in graph.timing if node.op is Op.LOAD
    }
    if is_multiplier(function.name):  # A product's sign is often a condition, with no logic in between.
        graph.leave_margin(function.result, 2 * model.delays.lut * model.operator_budget / model.budget)
    schedule = ModuloScheduler(graph).search(1).schedule
    if schedule.length > 1:  # A first stage with time to spare saves the caller a row of registers for the operands.
        late = _with_late_operands(graph)
        schedule = late if late.length == schedule.length else schedule
    segments = (Segment(0, schedule.length - 1),)
    return Pipeline(None, tuple(function.body), schedule, 1, segments, Limit(LimitKind.NONE, "")), graph


def _with_late_operands(graph: Graph) -> Schedule:
    """A margin before the first stage's logic, which the schedule's own times leave out."""
    start = Node(Op.PARAM, 1)
    late = Graph([start, *graph.timing], graph.model, graph.conditions)
    late.timing[start], late.resources = Timing(delay=graph.model.delays.lut), graph.resources
    late.margin = graph.margin
    for node in graph.timing:
        if any(arg.op is Op.PARAM for arg in node.args):
            late.add(Edge(start, node))
    cycles, placer = ModuloScheduler(late).search(1).schedule.start, Placer(graph, 1)
    for node in graph.in_order():
        placer.try_place(node, cycles[node])
    return placer.finish()


def _carry_values(loop: Loop, graph: Graph) -> dict[Node, Tap]:
    """A shift register on a slow recurrence lends it as many iterations as it is long."""
    links: dict[Node, Tap] = {}
    carried, budget = set(loop.carried), graph.model.budget
    for start in loop.carried:
        chain: dict[Node, None] = {}
        node = start
        while node in carried and node not in links and node not in chain:
            chain[node] = None
            node = node.args[1]
        base = links.get(node, Tap(node, 0))
        for depth, member in enumerate(reversed(chain), base.depth + 1):
            links[member] = Tap(base.source, depth)
    later_places: dict[Node, list[Node]] = defaultdict(list)
    for node, link in links.items():
        if link.depth > 1 and link.source not in carried:
            later_places[link.source].append(node)
    slow = {source for source, places in later_places.items() if _time_round([source], places, graph) > budget}
    # A recurrence that is slow elsewhere needs the whole ring too. The exit test ties all that it needs to one stage.
    deciding = backward_slice([loop.repeat], graph.timing.keys()) if later_places else set()
    for group in map(set, recurrences(loop) if later_places.keys() - slow else ()):
        rings = [source for source, places in later_places.items() if not group.isdisjoint(places)]
        starts = [each for each in loop.carried if each in group or not deciding.isdisjoint(group)]
        if rings and _time_round([each.args[1] for each in loop.carried if each in group], starts, graph) > budget:
            slow.update(rings)
    taps = {node: link for node, link in links.items() if link.source in slow}
    for node in loop.carried:
        initial, following = node.args
        link = taps.get(node, Tap(following, 1))
        graph.add(Edge(link.source, node, None, link.depth))
        if node in taps:
            graph.timing[node] = graph.timing[node]._replace(delay=graph.model.delays.shifter(3, node.width))
        if initial.op is not Op.CONST:
            graph.leave_margin(following, graph.model.delays.gate)
    return taps


def _time_round(ends: list[Node], places: list[Node], graph: Graph) -> float:
    """How long the last of some values comes after some carried ones, by data or by order."""
    times = dict.fromkeys(places, 0.0)
    budget, pending = graph.model.budget, [each for each in ends if each in graph.timing]
    feeding = set(pending)
    while pending:
        new = {edge.source for edge in graph.into[pending.pop()] if not edge.distance} - feeding
        feeding |= new
        pending += new
    for node, timing in graph.timing.items() if not feeding.isdisjoint(times) else ():
        edges = (edge for edge in graph.into[node] if edge.source in times and not edge.distance)
        if node in feeding and (before := [times[edge.source] + (edge.cycles or 0) * budget for edge in edges]):
            times[node] = max(before) + timing.latency * budget + timing.delay
    return max(times.get(each, 0.0) for each in ends)


def _constrain_exit(loop: Loop, graph: Graph) -> None:
    graph.leave_margin(loop.repeat, graph.model.delays.gate)
    graph.pinned.update(node for node, _ in literals(loop.repeat))
    if not loop.hints.overrun:
        feeding = backward_slice([loop.repeat], graph.timing.keys(), across_iterations=False)
        for node in graph.timing:
            if node in feeding and (node.op is Op.CARRIED or feeding.isdisjoint(node.inputs)):
                graph.add(Edge(loop.repeat, node, None, 1))


def _claim_ports(loop: Loop, graph: Graph) -> None:
    """A requested II comes before a limit on the copies of a RAM."""
    loads = Counter(node.access.space for node in graph.timing if is_ram_load(node)) if loop.asked.ii else Counter()
    for node in graph.timing:
        if node.op in MEMORY_OPS and isinstance(memory := node.access.space, Memory):
            needed = ceil(loads[memory] / (loop.asked.ii or 1)) if node.op is Op.LOAD else 0
            graph.resources[node] = Resource((memory, node.op), most_ports(node, needed))


def _segments(schedule: Schedule, ii: int, hazards: list[Hazard], prefetching: set[int]) -> list[Segment]:
    """The stages in which tokens only wait for a prefetch are worth a FIFO sooner, since a hit passes it at once."""
    busy = {0}
    for node, start in schedule.start.items():
        first = start - lookup_lead(node) if is_cached(node) else start
        busy.update((start, schedule.ready[node]) if has_unit(node) else range(first, schedule.ready[node] + 1))
    for carried in schedule.bypassed:
        busy.update(range(schedule.start[carried], schedule.start[carried] + ii))
    for hazard in hazards:
        if hazard.compared and not has_unit(hazard.later):
            busy.update(range(schedule.start[hazard.later], schedule.start[hazard.earlier]))
    segments, first, queue = [], 0, 0
    for before, after in pairwise(sorted(busy)):
        if after - before >= (_SHORTEST_QUEUE // 2 if before in prefetching else _SHORTEST_QUEUE):
            segments.append(Segment(first, before, queue))
            # The stage after a FIFO does nothing, since a RAM's word comes late in the cycle.
            first, queue = after - 1, 1 << (ceil((after - before) * 1.15 / ii) + 1).bit_length()
    return [*segments, Segment(first, max(busy), queue)]


def _needs_hardware(plan: Pipeline, hazard: Hazard) -> bool:
    if hazard.earlier.op is Op.STORE and has_unit(hazard.earlier):
        return True
    last = plan.last_stage_at_risk(hazard.earlier, hazard.later)
    return plan.may_hold(plan.schedule.start[hazard.later], last, max(1, hazard.distance))
