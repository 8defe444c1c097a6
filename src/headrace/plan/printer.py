"""Prints a plan for people: each body stage by stage, with its resources and the reasons for its order."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from headrace.ir.accesses import space_name
from headrace.ir.design import Memory
from headrace.ir.nodes import MEMORY_OPS, PIPE_OPS, WIRING_OPS, Loop, Node, Op
from headrace.plan.model import DesignPlan, LoopPlan, Pipeline, RamPlan


def print_plan(plan: DesignPlan) -> str:
    lines = [f"plan {plan.design.name} for {plan.target.family} at {plan.clock_mhz:.0f} MHz"]
    for name, operator in plan.operators.items():
        lines.append(f"operator {name} latency={operator.latency} luts={operator.area.luts:.0f}")
    for each in plan.processes:
        lines.append(f"process {each.process.name}")
        lines += _rams(each.rams)
        for depth, body in each.loops():
            lines += ("  " * (depth + 1) + line for line in _body(body))
    return "\n".join(lines) + "\n"


def _rams(rams: Mapping[Memory, RamPlan]) -> Iterator[str]:
    for memory, ram in rams.items():
        ports = f"reads={len(ram.read_ports)} writes={len(ram.write_ports)}"
        yield f"  {ram.kind} {memory.name} {memory.depth}x{memory.word_bits} {ports}"


def _body(plan: LoopPlan) -> Iterator[str]:
    assert plan.loop
    if isinstance(plan, Pipeline):
        yield f"pipeline {plan.loop.hints.id} ii={plan.ii} latency={plan.latency} limit={plan.limit.kind}"
    else:
        yield f"sequence {plan.loop.hints.id}: {plan.why}"
    stages: dict[int, list[str]] = defaultdict(list)
    for node in plan.nodes:
        if node.op not in WIRING_OPS and node.op not in (Op.NOT, Op.RESULT):
            port = f"@{plan.schedule.binding[node]}" if node in plan.schedule.binding else ""
            stages[plan.schedule.start[node]].append(_name(node) + port)
    yield from (f"  {stage}: {', '.join(work)}" for stage, work in sorted(stages.items()))
    for node, lsu in plan.lsus.items():
        if cache := node.access.cache:
            prefetch = f" prefetch={lsu.prefetch.stage}" if lsu.prefetch else ""
            yield f"  unit {_name(node)} cached in {cache.name} lines={cache.lines}{prefetch}"
        else:
            yield f"  unit {_name(node)} {lsu.style} requests={lsu.requests} lines={lsu.lines}"
    if isinstance(plan, Pipeline):
        yield from (f"  queue of {each.queue} before {each.first}" for each in plan.segments[1:])
        interlocked = {(each.earlier, each.later) for each in plan.hazards}
        for earlier, later, how in plan.orderings:
            interlock = ", by an interlock" if (earlier, later) in interlocked else ""
            yield f"  {_name(later)} after {_name(earlier)}: {how}{interlock}"
        yield from (f"  {_name(each.later)} after {_name(each.earlier)}: handed over" for each in plan.handovers)


def _name(node: Node) -> str:
    if isinstance(node, Loop):
        return f"loop {node.hints.id}"
    if node.op in MEMORY_OPS:
        return node.access.site or f"{space_name(node)}.{node.op}"
    if node.op in PIPE_OPS:
        return f"{node.op} {node.pipe.name}"
    what = node.operator.name if node.op is Op.CALL else node.op.value
    return f"{what} {node.name}" if node.name else what
