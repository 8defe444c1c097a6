"""Fills the model from a plan, whose kinds and figures it puts into words."""

from collections.abc import Iterable, Iterator, Mapping

from headrace.diagnostics import Diagnostic, Location
from headrace.ir.accesses import space_name
from headrace.ir.design import Design, Memory, Pipe, PipeRole
from headrace.ir.nodes import MEMORY_OPS, PIPE_OPS, Loop, LoopHints, Node, Op, walk
from headrace.plan.model import (
    DesignPlan,
    Limit,
    LimitKind,
    LoopPlan,
    Pipeline,
    ProcessPlan,
    RamKind,
)
from headrace.report import model
from headrace.report.aliasing import describe_aliasing
from headrace.report.area import describe_area
from headrace.report.arrays import describe_arrays, describe_unit
from headrace.report.bottleneck import bottleneck
from headrace.report.dissolved import Dissolved
from headrace.report.model import at
from headrace.report.places import place
from headrace.report.roofline import add_rooflines, describe_budget
from headrace.report.verdicts import describe_directives


def describe(plan: DesignPlan, remarks: list[Diagnostic], counters: int = 0) -> model.Design:
    dissolved = Dissolved(plan)
    kernels = [_kernel(each, plan.design, dissolved) for each in plan.processes]
    used = {unit["port"] for kernel in kernels for unit in kernel["units"]}
    design = model.Design(
        name=plan.design.name,
        family=plan.target.family,
        part=plan.target.part,
        bottleneck=model.Bottleneck(summary="", loop=None),
        target_mhz=plan.target.clock_mhz,
        estimated_mhz=round(plan.estimated_mhz, 1),
        critical=place(plan.critical),
        cycles=None,
        timeline_step=None,
        area=describe_area(plan, counters),
        synthesis={},
        kernels=kernels,
        pipes=list(_pipes(plan.design, plan.depths)),
        ports=[
            model.Port(
                name=port.name, bits=port.data_bits, latency=port.latency, max_burst=port.max_burst, measured=None
            )
            for port in plan.design.ports
            if port.name in used
        ],
        directives=list(describe_directives(plan)),
        remarks=[model.Remark(place=place(each.location), message=each.message) for each in remarks],
    )
    if budget := describe_budget(plan):
        design["budget"] = budget
        add_rooflines(design)
    design["bottleneck"] = bottleneck(design)
    return design


def _kernel(plan: ProcessPlan, design: Design, dissolved: Dissolved) -> model.Kernel:
    process = plan.process
    plans = [(depth, each) for depth, each in plan.loops() if not (each.loop and each.loop.hints.restarts)]
    launched = next((kernel for kernel in design.kernels if kernel.process is process), None)
    outermost = next((each for _, each in plans if each.loop and each.loop.hints.calls), plan.top)
    calls = _loop(outermost, 0, process.location)
    calls["place"] = place(process.location, *(node.location for node in outermost.nodes))
    if launched and launched.call and isinstance(outermost, Pipeline):
        calls["latency"] = outermost.latency - 1  # from the cycle of the start to that of the result
    loops = []
    for depth, each in plans:
        if each.loop and each is not outermost:
            loops.append(_loop(each, max(0, depth - bool(outermost.loop)), process.location))
            loops += _merged(each.loop.hints.merged, loops[-1])
        elif each.loop and each.loop.hints.merged:
            first, *others = each.loop.hints.merged
            loops.append(_loop(each, 0, process.location))
            loops[-1].update({"place": place(first, process.location), "spans_calls": True})
            loops += _merged(others, loops[-1])
            calls = _calls_through_loop(calls)
    memories = list(_memories(plan))
    return model.Kernel(
        name=process.name,
        place=calls["place"],
        role="task" if launched is None else "kernel" if launched.call else "autorun",
        calls=calls,
        loops=loops,
        unrolled=list(dissolved.loops(process.outline, loops)),
        memories=memories,
        registers=list(dissolved.arrays(process.outline, memories)),
        units=[describe_unit(node, each, process.location) for _, each in plan.loops() for node in each.lsus],
        arrays=list(describe_arrays(plan)),
        measured=None,
    )


def _calls_through_loop(pipeline: model.Loop) -> model.Loop:
    """The figures of a pipeline that holds both a loop and the calls are those of the loop."""
    calls = _sharing(pipeline, "each call follows the last through the pipeline of its loop")
    calls.update({"label": f"{pipeline['label']}.calls", "ii": None, "latency": None})
    return calls


def _sharing(pipeline: model.Loop, summary: str) -> model.Loop:
    """An entry that leaves the reasons to the pipeline's own."""
    limit, entry = pipeline["limit"].copy(), pipeline.copy()
    limit.update({"summary": summary, "steps": [], "advice": ""})
    entry.update({"style": "merged", "limit": limit, "history": [], "aliasing": [], "trips": None})
    return entry


def _loop(plan: LoopPlan, depth: int, around: Location) -> model.Loop:
    hints, where = (plan.loop.hints, plan.loop.location) if plan.loop else (LoopHints(), around)
    ii: int | None
    latency: int | None
    if isinstance(plan, Pipeline):
        ii, latency, limit = plan.ii, plan.latency, plan.limit
    else:
        nested = any(isinstance(node, Loop) for node in plan.nodes)
        ii, latency = None, None if nested else round(plan.expected_cycles)
        limit = Limit(LimitKind.SEQUENTIAL, plan.why)
    steps = [
        model.Step(
            what=step.what,
            place=place(step.location, where, around),
            cycles=step.cycles,
            nanoseconds=round(step.nanoseconds, 2),
            operator=step.operator,
        )
        for step in limit.steps
    ]
    return model.Loop(
        label=plan.label,
        place=place(where, around),
        depth=depth,
        style="pipelined" if ii else "sequential",
        ii=ii,
        latency=latency,
        trips=hints.most_trips if hints.exact_trips else None,
        spans_calls=hints.calls,
        is_fallback=hints.is_fallback,
        limit=model.Limit(
            kind=limit.kind.value,
            summary=limit.summary,
            steps=steps,
            advice=limit.advice,
            subject=limit.subject,
            certain=limit.certain,
        ),
        history=list(hints.history),
        aliasing=list(describe_aliasing(plan)) if isinstance(plan, Pipeline) else [],
        measured=None,
    )


def _merged(locations: Iterable[Location], outer: model.Loop) -> Iterator[model.Loop]:
    for location in dict.fromkeys(each.user for each in locations if each.is_users):
        inner = _sharing(outer, f"one pipeline with the loop{at(outer['place'])}")
        inner.update({"place": place(location), "depth": outer["depth"] + 1})
        yield inner


def _memories(process: ProcessPlan) -> Iterator[model.Memory]:
    arrays: dict[tuple[str, Location], list[tuple[Node, LoopPlan]]] = {}
    for _, plan in process.loops():
        for node in plan.nodes:
            if node.op in MEMORY_OPS and isinstance(node.access.space, Memory):
                arrays.setdefault((space_name(node), node.access.space.location), []).append((node, plan))
    for (name, location), accesses in arrays.items():
        banks = list(dict.fromkeys(node.access.memory for node, _ in accesses))
        reads = max(len(process.rams[bank].read_ports) for bank in banks)
        writes = max(len(process.rams[bank].write_ports) for bank in banks)
        sites = {(node.op.value, node.location.user, plan.label): node for node, plan in accesses}
        yield model.Memory(
            name=name,
            place=place(location, accesses[0][0].location, process.process.location),
            word_bits=banks[0].word_bits,
            words=sum(bank.depth for bank in banks),
            banks=len(banks),
            read_ports=reads,
            write_ports=writes,
            summary=_shape(banks, reads, writes),
            sites=[model.Site(kind=kind, place=place(where), loop=label) for kind, where, label in sites],
        )


def _shape(banks: list[Memory], reads: int, writes: int) -> str:
    if banks[0].delay:
        return "RAM; it holds the stretches of a shift register that nothing taps"
    reasons = [(RamKind.RAM if writes else RamKind.ROM).value]
    if banks[0].exposed:
        reasons.append("it has an agent port")
    if banks[0].members:
        reasons.append("it holds " + " and ".join(f"'{name}'" for name in banks[0].members) + ", as the source asks")
    if len(banks) > 1:
        asked = banks[0].attributes.numbanks or banks[0].attributes.bankbits or banks[0].attributes.bankwidth
        reasons.append("banked as the source asks" if asked else "banked to keep an iteration's accesses apart")
    if reads > 1:
        reasons.append(f"copied for {reads} loads in one cycle")
    if writes > 1:
        reasons.append(f"copied for {writes} stores in one cycle")
    return "; ".join(reasons)


def _pipes(design: Design, depths: Mapping[str, int]) -> Iterator[model.Pipe]:
    ends: dict[tuple[Pipe, bool], tuple[str, Location]] = {}
    for process in design.processes:
        for node in walk(process.body):
            if node.op in PIPE_OPS:
                ends.setdefault((node.pipe, node.op in (Op.WRITE, Op.TRY_WRITE)), (process.name, node.location))
    for pipe in design.pipes:
        writer, reader = ends.get((pipe, True)), ends.get((pipe, False))
        if (writer or reader) and pipe.role not in (PipeRole.CALL, PipeRole.RETURN):
            yield model.Pipe(
                name=pipe.name,
                place=place(pipe.location, *(end[1] for end in (writer, reader) if end)),
                role=_role(pipe, reader[0] if reader else ""),
                bits=pipe.width,
                depth=max(2, depths.get(pipe.name, pipe.depth)) if writer and reader else pipe.depth,
                writer=writer[0] if writer else None,
                reader=reader[0] if reader else None,
                measured=None,
            )


def _role(pipe: Pipe, reader: str) -> str:
    """A process that works ahead for another is started as a task is."""
    return "launch" if pipe.name == f"{reader}_start" else pipe.task_end or pipe.role.value
