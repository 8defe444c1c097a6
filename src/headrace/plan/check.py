"""Checks a plan against the IR. It shares no constraint-building code with the schedulers that made the plan."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from itertools import combinations, pairwise
from math import ceil

from headrace.analysis.dependence import Dependences
from headrace.analysis.ranges import Ranges
from headrace.ir.accesses import is_off_chip, is_ram_load
from headrace.ir.conditions import Conditions
from headrace.ir.design import Memory
from headrace.ir.float_blocks import ACCUMULATE, calls
from headrace.ir.nodes import MEMORY_OPS, PIPE_OPS, Loop, Node, Op
from headrace.ir.operands import OPERATOR_OPS, operator_kind
from headrace.plan.check_order import check_pipeline_order, check_sequence_order, require
from headrace.plan.model import DesignPlan, LoopPlan, Pipeline, RamPlan, Sequence, Timing

Timings = Callable[[Node], Timing]


def check_plan(plan: DesignPlan, timings: Timings) -> None:
    """Raises InvalidPlan at the first fault."""
    for each in plan.processes:
        dependences = Dependences(Ranges(each.process.body))
        for body in each.top.bodies():
            check_body(body, each.rams, timings, dependences)
    for operator in plan.operators.values():
        check_body(operator.pipeline, operator.rams, timings, Dependences(Ranges([])))


def check_body(plan: LoopPlan, rams: Mapping[Memory, RamPlan], timings: Timings, dependences: Dependences) -> None:
    _check_operands(plan, timings)
    _check_ports(plan, rams, dependences.conditions)
    _check_operators(plan)
    _check_pipes(plan, dependences.conditions)
    if isinstance(plan, Sequence):
        _check_inner_loops(plan)
        check_sequence_order(plan, dependences)
    elif plan.loop:
        _check_recurrences(plan, plan.loop)
        check_pipeline_order(plan, plan.loop, dependences)


def _check_operands(plan: LoopPlan, timings: Timings) -> None:
    """Each operand is there in time, and no chain of logic is longer than the plan admits."""
    done, floating = plan.schedule, plan.floating if isinstance(plan, Sequence) else frozenset()
    arrival: dict[Node, float] = {}
    for node in plan.nodes:
        timing, reads_ram = timings(node), is_ram_load(node)
        operands = () if node.op in (Op.CARRIED, Op.LOOP, Op.RESULT) else node.args if reads_ram else node.inputs
        if calls(node, ACCUMULATE):
            *operands_now, before = operands
            keeps_own = isinstance(plan, Pipeline) and node not in done.binding and before.op is Op.CARRIED
            require(keeps_own and before.args[1] is node, node, "is no accumulator of a pipeline")
            operands = tuple(operands_now)
        inside = [each for each in operands if each in done.ready]
        require(all(done.ready[each] <= done.start[node] for each in inside), node, "starts before an operand")
        if isinstance(plan, Sequence) and node in plan.folded:
            timing = Timing(ceil(node.args[0].width / plan.folded[node]) + 1)
        elif node.op in OPERATOR_OPS and node in done.binding:  # Its operands wait a cycle in a register.
            timing = Timing(timing.latency + 1, delay=timing.delay)
        if node.op in OPERATOR_OPS or reads_ram:
            require(done.ready[node] == done.start[node] + timing.latency, node, "has the wrong latency")
        chain = max((arrival[each] for each in inside if done.ready[each] == done.start[node]), default=0.0)
        arrival[node] = chain if node in floating else timing.delay + (chain if timing.chained else 0.0)
        require(arrival[node] <= done.longest_path + 1e-6, node, "ends a path longer than the plan says")


def _check_ports(plan: LoopPlan, rams: Mapping[Memory, RamPlan], conditions: Conditions) -> None:
    done = plan.schedule
    users: dict[Hashable, list[Node]] = defaultdict(list)
    for node in plan.nodes:
        if is_off_chip(node):
            require(node in plan.lsus, node, "has no load-store unit")
            if node.op is Op.STORE and node.access.cache and isinstance(plan, Pipeline):
                users[node.access.cache, done.start[node] % plan.ii].append(node)
        elif node.op in MEMORY_OPS:
            ram, port = rams[node.access.memory], done.binding[node]
            require(port in (ram.read_ports if node.op is Op.LOAD else ram.write_ports), node, "has no port of its RAM")
            slot = done.start[node] % plan.ii if isinstance(plan, Pipeline) else done.start[node]
            users[node.access.space, node.op, port, slot].append(node)
    for a, b in (pair for nodes in users.values() for pair in combinations(nodes, 2)):
        require(done.start[a] == done.start[b] and conditions.exclusive(a.guard, b.guard), b, "takes the port of", a)


def _check_operators(plan: LoopPlan) -> None:
    """No two tokens, nor two operations of one, can want a shared operator in the same cycle."""
    users: dict[Hashable, dict[int, Node]] = defaultdict(dict)
    for node, unit in plan.schedule.binding.items():
        if node.op in OPERATOR_OPS:
            other = users[operator_kind(node), unit].setdefault(plan.schedule.start[node], node)
            require(other is node, node, "takes the operator of", other)
    for stages in users.values():
        may_meet = isinstance(plan, Pipeline) and plan.may_hold(min(stages), max(stages))
        require(not may_meet, stages[max(stages)], "can meet a later iteration on its operator")
        for first, second in pairwise(sorted(stages)):
            is_kept = isinstance(plan, Sequence) and stages[first] in plan.folded
            is_free = not is_kept or plan.schedule.ready[stages[first]] <= second
            require(is_free, stages[second], "takes the divider of", stages[first])


def _check_pipes(plan: LoopPlan, conditions: Conditions) -> None:
    start = plan.schedule.start
    for a, b in combinations([node for node in plan.nodes if node.op in PIPE_OPS], 2):
        if (a.pipe.is_unordered or b.pipe.is_unordered) and a.pipe not in (b.pipe, b.pipe.request):
            continue
        reads = isinstance(plan, Pipeline) and a.op is b.op is Op.READ
        may_meet = a.pipe is not b.pipe and (reads or {a.op, b.op} <= {Op.TRY_READ, Op.TRY_WRITE})
        if start[b] < start[a] + (not may_meet):
            require(conditions.exclusive(a.guard, b.guard), b, "does not follow", a)


def _check_recurrences(plan: Pipeline, loop: Loop) -> None:
    done = plan.schedule
    for carried in loop.carried:
        tap = plan.taps.get(carried)
        source, distance = (tap.source, tap.depth) if tap else (carried.args[1], 1)
        due = done.start[carried] + distance * plan.ii
        if carried in done.bypassed and done.ready[source] == due:
            require(done.arrival[source] < done.arrival[carried], carried, "is used before it is made")
        else:
            require(done.ready.get(source, 0) < due, carried, "comes round too late")
    require(loop.hints.overrun or done.ready.get(loop.repeat, 0) < plan.ii, loop, "learns too late whether to go on")


def _check_inner_loops(plan: Sequence) -> None:
    done = plan.schedule
    places = {done.start[node] for node in plan.nodes if isinstance(node, Loop)}
    for node in plan.nodes:
        under_way = range(done.start[node] + 1, done.ready[node] + 1)
        require(places.isdisjoint(under_way), node, "is under way across a loop")
