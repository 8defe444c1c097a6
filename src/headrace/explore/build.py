"""From a design and the answers of a chooser to a checked plan. Nothing here searches, or changes its arguments."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import count, groupby, islice

from msgspec import structs

from headrace.analysis.dependence import Dependences
from headrace.analysis.exclusive import is_wide_shift
from headrace.analysis.ranges import Ranges
from headrace.diagnostics import CompileError, Diagnostic, note
from headrace.explore.chooser import Chooser, LoopShapes, Pinned
from headrace.explore.nests import Nests
from headrace.explore.operators import Operators
from headrace.explore.prepare import Preparation
from headrace.explore.requests import apply_process_attributes, requested_target
from headrace.explore.schedules import Schedules
from headrace.explore.styles import why_never_pipelined
from headrace.ir.copying import copy_design
from headrace.ir.design import Design, Process
from headrace.ir.float_blocks import ADD
from headrace.ir.identity import LoopId, give_ids
from headrace.ir.nodes import Loop, Node, walk
from headrace.ir.region import Region, inner_loops, results_of
from headrace.passes.logic.exclusive_operators import groups_in, merge_exclusive
from headrace.passes.logic.like_multipliers import make_alike
from headrace.passes.logic.multiply_add import fuse_multiply_adds
from headrace.passes.memory.merge_accesses import split_to_lines
from headrace.passes.memory.own_pipes import deepen_own_pipes
from headrace.passes.memory.promises import mark_private_arrays
from headrace.passes.memory.write_ports import double_write_ports
from headrace.passes.tidy import tidy
from headrace.plan.check import check_plan
from headrace.plan.choices import Choices, Misfit, PipelineChoice, ProcessChoices
from headrace.plan.model import DesignPlan, LoopPlan, Pipeline, ProcessPlan, Sequence
from headrace.resources.area import process_area
from headrace.resources.clock import clock_warnings, estimate_clock, longest_path
from headrace.resources.clocking import Clocking
from headrace.resources.collisions import with_collisions
from headrace.resources.interfaces import surrounding_area
from headrace.resources.pipes import needed_depths
from headrace.resources.rams import plan_outside_rams, plan_rams
from headrace.resources.timing import TimingModel
from headrace.schedule.registers import share_registers
from headrace.schedule.sequence import plan_sequence
from headrace.targets.area import RESOURCES
from headrace.targets.dsp import FLOAT_BLOCKS
from headrace.targets.target import Target

Choosers = Callable[[Process, list[Diagnostic]], Chooser]
"""Gives each process its chooser, which may add warnings to the list."""

_HARD_FLOAT_FAMILIES = frozenset({*FLOAT_BLOCKS, "Agilex5"})


def build(design: Design, target: Target, choices: Choices) -> DesignPlan:
    """Raises Misfit for a choice that the design does not allow."""

    def pinned(process: Process, *_: object) -> Chooser:
        if process.name not in choices.processes:
            raise Misfit(process.location, f"they say nothing of '{process.name}'")
        return Pinned(choices.processes[process.name])

    return build_with(design, target, pinned)


def build_with(design: Design, target: Target, choosers: Choosers) -> DesignPlan:
    """The plan records the answers, and `build` makes the same plan from that record."""
    design = copy_design(design)
    size = sum(1 for process in design.processes for _ in walk(process.body))
    clocking, remarks = Clocking.of(requested_target(design, target), design.ports, size), list[Diagnostic]()
    operators = Operators(design.functions, clocking, remarks)
    processes, choices = [], {}
    for process in design.processes:  # Helper processes join the list on the way.
        builder = _ProcessBuilder(process, design, operators, choosers(process, remarks))
        processes.append(builder.run())
        choices[process.name] = builder.choices
    bodies = [body for each in processes for _, body in each.loops()]
    folded = {node for body in bodies if isinstance(body, Sequence) for node in body.folded}
    built = operators.plans_for(node for each in design.processes for node in walk(each.body) if node not in folded)
    bodies += [each.pipeline for each in built.values()]
    clock_mhz, critical = longest_path(bodies, clocking)
    estimated_mhz = estimate_clock(bodies, clocking)
    remarks += clock_warnings(bodies, estimated_mhz, clocking)
    depths = needed_depths(processes)
    plan = DesignPlan(
        design,
        clocking.target,
        Choices(processes=choices),
        tuple(processes),
        built,
        tuple(surrounding_area(design, processes, depths, RESOURCES[target.family])),
        clock_mhz,
        critical,
        estimated_mhz,
        tuple(dict.fromkeys(remarks)),
        depths=depths,
    )
    check_plan(plan, operators.timing_for([]).timing)
    return plan


class _ProcessBuilder:
    def __init__(self, process: Process, design: Design, operators: Operators, chooser: Chooser) -> None:
        self.process, self.design, self.operators, self.chooser = process, design, operators, chooser
        self.clocking, self.remarks = operators.clocking, operators.remarks
        self.choices = ProcessChoices()
        self._pipelines: dict[LoopId, PipelineChoice] = {}
        self._labels = count()

    def run(self) -> ProcessPlan:
        self._prepare()
        self._shape_loops()
        timing = self.operators.timing_for(self.process.body)
        top = self._schedule(timing)
        if unused := [name for name in self.chooser.pipeline_names() if name not in self._pipelines]:
            raise Misfit(self.process.location, f"there is no loop '{unused[0]}' to pipeline")
        self.choices = structs.replace(self.choices, pipelines=self._pipelines)
        rams = with_collisions(plan_rams(top.bodies()), top.bodies(), self._dependences)
        rams |= plan_outside_rams(rams)
        return ProcessPlan(self.process, top, rams, tuple(process_area(self.process.name, top, rams, timing)))

    def _prepare(self) -> None:
        process = self.process
        apply_process_attributes(process)
        region = Region(process.body)
        mark_private_arrays(region)
        self._adopt(region)
        preparation = Preparation(process.name, process.location, self.chooser, self.remarks)
        self._adopt(preparation.run(region, self.design.functions, self.clocking))
        self.choices = preparation.choices
        self.remarks += deepen_own_pipes(process, self.design)

    def _shape_loops(self) -> None:
        nests = Nests(self.process, self.design, self.operators.timing_for(self.process.body))
        rewrites, sequences = shapes = self.chooser.loops(nests)
        _check_shapes(shapes, nests)
        # Last first, so that each loop is rewritten among the values that it was tried with.
        for loop in reversed(Region(self.process.body).loops()):
            if loop.hints.id in rewrites:
                nests.finish(loop.hints.id, rewrites[loop.hints.id])
        self.choices = structs.replace(
            self.choices, nests=tuple(nests.committed), rewrites=dict(rewrites), sequences=dict(sequences)
        )
        region = fuse_multiply_adds(Region(self.process.body))
        in_sequence = {loop for loop in region.loops() if self._why_sequential(loop) is not None}
        region = double_write_ports(split_to_lines(region, in_sequence))
        # A sequence shares its other operators by taking turns, which a shifter is too small to wait for.
        unpipelined = (loop for loop in region.loops() if self._why_sequential(loop) is not None)
        self._adopt(tidy(merge_exclusive(region, groups_in(region, unpipelined, is_wide_shift))))
        for loop in Region(self.process.body).loops():
            if loop.hints.id in rewrites and rewrites[loop.hints.id].like_multipliers:
                make_alike(loop)

    @cached_property
    def _dependences(self) -> Dependences:
        """Once the loops have their shapes."""
        return Dependences(Ranges(self.process.body))

    def _schedule(self, timing: TimingModel) -> Sequence:
        dependences = self._dependences

        def plan_loop(loop: Loop, parent_body: list[Node]) -> LoopPlan:
            label = f"{self.process.name}.L{next(self._labels)}"
            if (why := self._why_sequential(loop)) is None:
                return replace(self._pipeline(Schedules(loop, timing, dependences.ranges)), label=label)
            exports = [node.args[0] for node in results_of(loop, parent_body)]
            return replace(plan_body(loop, loop.body, exports), label=label, why=why)

        def plan_body(loop: Loop | None, body: list[Node], exports: list[Node]) -> Sequence:
            return plan_sequence(loop, body, exports, timing, dependences, lambda inner: plan_loop(inner, body))

        return share_registers(plan_body(None, self.process.body, []), timing)

    def _pipeline(self, schedules: Schedules) -> Pipeline:
        loop, name = schedules.loop, schedules.loop.hints.id
        if inner_loops(loop):
            raise Misfit(loop.location, f"the loop '{name}' has loops inside it, and is not among the sequences")
        choice = self._pipelines[name] = self.chooser.pipeline(schedules)
        if (plan := schedules.at(choice)) is None:
            least = schedules.fastest
            cause = f": {least.limit.summary}" if least.ii > choice.ii else " with its other choices"
            raise Misfit(loop.location, f"the loop '{name}' cannot have II {choice.ii}{cause}")
        self._insist_on_ii(loop, plan)
        return plan

    def _why_sequential(self, loop: Loop) -> str | None:
        return why_never_pipelined(loop) or self.choices.sequences.get(loop.hints.id)

    def _adopt(self, region: Region) -> None:
        self.process.body = region.body
        give_ids(self.process.name, region.body)

    def _insist_on_ii(self, loop: Loop, plan: Pipeline) -> None:
        if not loop.asked.ii or plan.ii <= loop.asked.ii:
            return
        if any(name.startswith(f"{loop.hints.id}/") for name in self.choices.unroll):
            return  # As written it is an outer loop, whose request is only declined.
        innermost = [each for each in (loop.location, *loop.hints.merged) if each not in loop.hints.flattened]
        place = innermost[0] if len(innermost) == 1 else loop.location  # A merged nest has the request of that one.
        message = f"this loop asks for II {loop.asked.ii}, but the least that fits is {plan.ii}: {plan.limit.summary}"
        advice = f"ask for II {plan.ii}, or {plan.limit.advice}"
        steps = tuple(note(step.location, step.what) for step, _ in islice(groupby(plan.limit.steps), 12))
        # Intel's compilers meet such a request with a DSP block's accumulator, so the source is not at fault.
        operators = {step.operator for step in plan.limit.steps if step.operator}
        accumulates = operators in ({"fadd_f32"}, {ADD}) and self.clocking.target.family in _HARD_FLOAT_FAMILIES
        # Nor is it if its `safelen` was tuned to the latencies of their operators.
        is_tuned = any(each.safelen for each in loop.asked.ivdep)
        if not accumulates and not (operators and is_tuned):
            raise CompileError(place, message, advice, steps)
        if not accumulates:
            advice = "these operators take longer than the `safelen` allows for: raise it, or ask for a slower clock"
        elif self.operators.block and ADD not in operators:
            advice = "-ffp-contract=fast lets a DSP block's accumulator take the sum, and flushes subnormal floats"
        self.remarks.append(Diagnostic("warning", place, message, advice, steps))


def _check_shapes(shapes: LoopShapes, nests: Nests) -> None:
    for name in shapes.sequences:
        nests[name]
    for name, chosen in shapes.rewrites.items():
        if chosen.accumulate and name in shapes.sequences:
            raise Misfit(nests[name].location, f"the loop '{name}' must be a pipeline to use an accumulator")
        if why := why_never_pipelined(nests[name]):
            raise Misfit(nests[name].location, f"the loop '{name}' cannot be rewritten: {why}")
