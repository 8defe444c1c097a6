"""A module for each process and for each operator."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from headrace.ir.nodes import Node, walk
from headrace.plan.model import DesignPlan, OperatorPlan, Pipeline, ProcessPlan
from headrace.rtl.boundary import ProbeKind, ProcessModule
from headrace.rtl.float_primitives import float_module
from headrace.rtl.lowering.blocking_accesses import BlockingAccesses
from headrace.rtl.lowering.datapath import Datapath
from headrace.rtl.lowering.process_resources import OperatorModules, ProcessResources
from headrace.rtl.lowering.sequence import SequenceHardware
from headrace.rtl.lowering.shared_operators import SharedOperators
from headrace.rtl.lowering.stage import Entry, Stage, constant, signal_prefix
from headrace.rtl.netlist import HIGH, Block, Module, Signal, any_of, file_stem

_LEGEND = (
    "A stage or state such as l1_s0 works in each cycle where l1_s0_fire, which cites its source, is high.\n"
    "x_s2 is x in stage 2, and x_r is x after its state. Only a simulator reads the probe signals."
)


def lower_design(plan: DesignPlan) -> list[ProcessModule]:
    @cache
    def operator_module(name: str) -> Module | Block:
        if block := plan.operators[name].block:
            return float_module(name, block, plan.operators[name].latency)
        return _lower_operator(plan.operators[name], file_stem(f"{plan.design.name}_{name}"), operator_module)

    return [
        _lower_process(each, file_stem(f"{plan.design.name}_{each.process.name}_process"), operator_module, plan.depths)
        for each in plan.processes
    ]


def _lower_process(
    plan: ProcessPlan, name: str, operator_modules: OperatorModules, depths: Mapping[str, int]
) -> ProcessModule:
    process = plan.process
    module = Module(name, "\n".join([f"{process.name}, from {process.location.brief}", *_contents(plan), _LEGEND]))
    resources = ProcessResources(module, list(walk(process.body)), plan.rams, operator_modules)
    operators, accesses = SharedOperators(resources), BlockingAccesses(resources)
    waking = module.register("waking", 1, reset=1).write(~HIGH)
    SequenceHardware(plan.top, operators, accesses, Entry(waking, HIGH, waking, constant, constant)).finish()
    operators.finish()
    resources.finish()
    resources.probe(ProbeKind.PROGRESS, any_of(resources.fires), process.location, "")
    locks = {}
    for port, register in accesses.locks.items():
        output = module.output(f"{port.name}_lock", 1)
        output.drive(register)
        locks[port] = output.name
    overlaps = any(isinstance(each, Pipeline) and each.loop and each.loop.hints.calls for _, each in plan.loops())
    ends = [replace(end, depth=depths.get(end.pipe.name, 0)) for end in resources.pipe_ends]
    return ProcessModule(
        process, module, ends, resources.links, resources.agent_ports, locks, resources.probes, overlaps
    )


def _contents(plan: ProcessPlan) -> Iterator[str]:
    for _, each in plan.loops():
        assert each.loop
        what = "the calls" if each.loop.hints.calls else f"the loop at {each.loop.location.brief}"
        how = f"a pipeline of II {each.ii} and latency {each.latency}" if isinstance(each, Pipeline) else "a sequence"
        yield f"{signal_prefix(each)}: {what}, as {how}"


def _lower_operator(plan: OperatorPlan, name: str, operator_modules: OperatorModules) -> Module:
    """An operator has no tokens of its own: each row of its registers moves when its caller says so."""
    function, latency = plan.function, plan.latency
    module = Module(name, f"{function.name}: {latency} cycles")
    enable = module.input("enable", latency) if latency else None
    result = module.output("result", function.result.width)
    arguments: dict[Node, Signal] = {
        each: module.input(each.name or "argument", each.width) for each in function.params
    }
    stages = {stage: Stage(module, f"s{stage}", HIGH) for stage in range(latency + 1)}
    advance = {stage: module.wire(f"s{stage}_advance", 1) for stage in stages}
    resources = ProcessResources(module, function.body, plan.rams, operator_modules)
    path = Datapath(plan.pipeline, resources, stages, advance, constant)
    for param, signal in arguments.items():
        path.define(param, signal, 0)
    for node in function.body:
        path.lower(node)
    result.drive(path.value(function.result, latency))
    for number, stage in stages.items():
        advance[number].drive(enable.bits(number) if enable and number < latency else HIGH)
        stage.close(advance[number])
    resources.finish()
    return module
