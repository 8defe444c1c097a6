"""Says of each directive of the source whether the finished plan meets it.

It is an allow-list: a directive is met only if a rule here finds it so.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import NamedTuple

from headrace.diagnostics import Location
from headrace.ir.design import Kernel, Memory, Pipe
from headrace.ir.directive_kinds import Directive, Place
from headrace.ir.directives import KINDS, Attributes
from headrace.ir.float_blocks import IN_LOGIC
from headrace.ir.nodes import MEMORY_OPS, Loop, Op
from headrace.ir.requests import Cause, Request
from headrace.plan.model import DesignPlan, LoopPlan, Pipeline, Sequence, State
from headrace.targets.dsp import FLOAT_BLOCKS, DspMode, dsp_control

_ENDLESS = 1 << 30
"""A bound this high comes from the width of a counter, and not from the program."""


class Reason(NamedTuple):
    cause: Cause
    found: int = 0
    """What the hardware has instead, where that is a number."""


@dataclass(frozen=True)
class Verdict:
    request: Request
    declined: Reason | None


@dataclass
class _Ram:
    """One copy of an array, as it was built."""

    banks: set[Memory]
    read_ports: int = 0


def judge(plan: DesignPlan) -> list[Verdict]:
    """In the order of the source."""
    built = _Built(plan)
    requests = dict.fromkeys([*plan.design.requests, *built.units])
    verdicts = (Verdict(each, built.objection(each)) for each in requests)
    return sorted(verdicts, key=lambda each: _position(each.request.directive.location))


def _position(place: Location) -> tuple[str, int, int]:
    return place.file, place.line, place.column


def _unless(holds: object, cause: Cause, found: int = 0) -> Reason | None:
    return None if holds else Reason(cause, found)


def _number(directive: Directive) -> int:
    return next((each for each in directive.values if isinstance(each, int)), 0)


class _Built:
    def __init__(self, plan: DesignPlan) -> None:
        self.plan, self.design = plan, plan.design
        self.kernels = {kernel.process.name: kernel for kernel in plan.design.kernels}
        self.calls: dict[str, LoopPlan] = {}
        self.loops: dict[Location, list[tuple[Loop, LoopPlan]]] = defaultdict(list)
        self.rams: dict[Directive, dict[tuple[str, str], _Ram]] = defaultdict(dict)
        for process in plan.processes:
            for _, each in process.loops():
                self._add(process.process.name, each)
            for memory, built in process.rams.items():
                for directive in memory.attributes.stated:
                    ram = self.rams[directive].setdefault((process.process.name, memory.array), _Ram(set()))
                    ram.banks.add(memory)
                    ram.read_ports = max(ram.read_ports, len(built.read_ports))
        outlines = (loop for process in plan.design.processes for loop in process.outline.loops)
        self.cut_loops = {loop.location for loop in outlines if loop.shared_callee}
        self.units = dict.fromkeys(self._unit_requests())

    def _add(self, process: str, plan: LoopPlan) -> None:
        loop = plan.loop
        assert loop
        if loop.hints.calls:
            self.calls[process] = plan
        own = [] if loop.hints.calls or loop.hints.restarts else [loop.location]
        for place in () if loop.hints.is_fallback or loop.hints.is_scout else (*own, *loop.hints.merged):
            self.loops[place.alone].append((loop, plan))

    def _unit_requests(self) -> Iterator[Request]:
        """The style of a load-store unit is a call in the source, and shows only on its access."""
        for node in (node for each in self.plan.processes for _, plan in each.loops() for node in plan.nodes):
            if node.op in MEMORY_OPS and node.access.style:
                place = replace(node.location.user, caller=None)
                yield Request(Attributes.lsu(node.access.style, at=place), Place.OPERATION)
                if node.access.unmerged:
                    yield Request(Attributes.statically_coalesce(at=place), Place.OPERATION)

    def objection(self, request: Request) -> Reason | None:
        kind = KINDS[request.directive.name]
        if request.place not in kind.places:
            return Reason(Cause.MISPLACED)
        if kind.declined:
            return Reason(Cause.UNSUPPORTED)
        if request.declined:
            return Reason(request.declined)
        if kind is Attributes.loop_fuse:
            return self._fusion(request.loops)
        match request.place:
            case Place.LOOP:
                return self._source_loop(request.directive, request.loops[0])
            case Place.KERNEL | Place.TASK:
                return self._process(request.directive, request.process)
            case Place.ARGUMENT:
                return self._argument(request)
            case Place.VARIABLE:
                return self._variable(request.directive)
            case Place.OPERATION if kind is Attributes.fpga_reg:
                return None
            case Place.OPERATION if kind is Attributes.math_dsp_control:
                cause = Cause.KEEPS_SUBNORMALS if self.plan.target.family in FLOAT_BLOCKS else Cause.NO_FLOAT_BLOCKS
                return _unless(_position(request.directive.location) not in self._denied_blocks, cause)
            case Place.OPERATION if kind is Attributes.lsu:
                return _unless(request.directive.location not in self._uncached, Cause.LINE_BUFFER)
            case Place.OPERATION if kind is Attributes.statically_coalesce:
                return _unless(request in self.units, Cause.MISPLACED)
        return Reason(Cause.UNSUPPORTED)

    @cached_property
    def _uncached(self) -> set[Location]:
        """The loads that ask for a cache and have none."""
        nodes = (node for each in self.plan.processes for _, plan in each.loops() for node in plan.lsus)
        asking = (node for node in nodes if node.access.style == "cached" and not node.access.untested)
        return {replace(node.location.user, caller=None) for node in asking if not node.access.cache}

    @cached_property
    def _denied_blocks(self) -> set[tuple[str, int, int]]:
        """Each `math_dsp_control` that asks for DSP blocks, and covers a float sum or product in logic."""
        nodes = (node for each in self.plan.processes for _, plan in each.loops() for node in plan.nodes)
        soft = (node for node in nodes if node.op is Op.CALL and node.operator.name in IN_LOGIC)
        controls = filter(None, (dsp_control(node.location) for node in soft))
        return {_position(place) for mode, place in controls if mode is DspMode.DSP}

    def _fusion(self, loops: tuple[Location, ...]) -> Reason | None:
        left = [place for place in loops if self.loops[place]]
        if len(left) < 2:
            return Reason(Cause.NO_NEIGHBOUR)
        fused = [place for place in left if all(_is_fused(place, loop) for loop, _ in self.loops[place])]
        return _unless(fused == left, Cause.NOT_FUSED, len(left) - len(fused))

    def _source_loop(self, directive: Directive, place: Location) -> Reason | None:
        match KINDS[directive.name]:
            case Attributes.unroll | Attributes.ivdep | Attributes.max_interleaving | Attributes.nofusion:
                return None  # The passes take these as orders, and a loop that is gone breaks none of them.
            case Attributes.speculated_iterations:
                return _unless(not _number(directive), Cause.FREE_SPECULATION)
            case Attributes.disable_loop_pipelining if place in self.cut_loops:
                return None
        objections = (_loop(directive, place, loop, plan) for loop, plan in self.loops[place])
        return next(filter(None, objections), None) if self.loops[place] else Reason(Cause.NO_LOOP)

    def _process(self, directive: Directive, process: str) -> Reason | None:
        number, calls = _number(directive), self.calls.get(process)
        match KINDS[directive.name]:
            case Attributes.scheduler_target_fmax_mhz:
                clocks = {each.attributes.scheduler_target_fmax_mhz for each in self.design.processes}
                reached = round(self.plan.estimated_mhz)
                is_alone = len(clocks) == 1 or (list(self.kernels) == [process] and clocks == {number, None})
                return _unless(is_alone or number <= reached, Cause.ONE_CLOCK, reached)
            case Attributes.ii | Attributes.max_concurrency if not number:
                return None
            case Attributes.ii if calls and calls.loop:
                return _call_interval(number, calls.loop, calls)
            case Attributes.disable_loop_pipelining | Attributes.enable_loop_pipelining | Attributes.max_concurrency:
                return _overlap(directive, calls) if calls else Reason(Cause.NO_LOOP)
        kernel = self.kernels.get(process)
        return _kernel(directive, kernel, self.design.interface) if kernel else Reason(Cause.MISPLACED)

    def _argument(self, request: Request) -> Reason | None:
        arguments = self.kernels[request.process].arguments
        argument = next((each for each in arguments if each.name == request.subject), None)
        if argument is None:  # The host passes nothing for a pointer to local memory.
            return _unless(request.directive.name == Attributes.local_mem_size.name, Cause.MISPLACED)
        match KINDS[request.directive.name]:
            case Attributes.conduit:
                is_memory = isinstance(argument.binds, Memory)
                return _unless(not (argument.attributes.register_map or is_memory), Cause.OVERRULED)
            case Attributes.register_map:
                return _unless(not isinstance(argument.binds, Pipe | Memory), Cause.OVERRULED)
            case Attributes.agent_memory_bytes:
                return _unless(isinstance(argument.binds, Memory), Cause.NO_RAM)
            case Attributes.buffer_location:
                return _unless(self.design.interface == "opencl", Cause.OTHER_DIALECT)
        return Reason(Cause.MISPLACED)

    def _variable(self, directive: Directive) -> Reason | None:
        if directive.name == Attributes.merge.name:
            namesakes = (each.directive for each in self.design.requests if each.directive.name == directive.name)
            if all(each == directive or each.values[0] != directive.values[0] for each in namesakes):
                return None
        if rams := self.rams[directive].values():
            return next(filter(None, (_ram(directive, each) for each in rams)), None)
        match KINDS[directive.name]:
            case Attributes.register | Attributes.init_on_reset:
                return None
            case Attributes.init_on_powerup:
                return Reason(Cause.RESET_REGISTERS)
        return Reason(Cause.NO_RAM)


def _is_fused(place: Location, loop: Loop) -> bool:
    return any(each.alone == place for each in loop.hints.fused)


def _is_nest(place: Location, loop: Loop) -> bool:
    """Whether a pipeline holds a loop of the source together with loops that were inside it."""
    return any(each.alone == place for each in loop.hints.flattened)


def _loop(directive: Directive, place: Location, loop: Loop, plan: LoopPlan) -> Reason | None:
    has_inner = any(isinstance(node, Loop) for node in plan.nodes)
    match KINDS[directive.name]:
        case Attributes.loop_coalesce:
            return _unless(not has_inner or _number(directive) == 1, Cause.NOT_MERGED)
        case Attributes.ii | Attributes.max_concurrency if not _number(directive):
            return None
        case Attributes.ii if has_inner or _is_nest(place, loop):
            return Reason(Cause.OUTER_LOOP)
        case Attributes.ii if isinstance(plan, Pipeline):
            return _unless(plan.ii == _number(directive), Cause.OTHER_II, plan.ii)
        case Attributes.ii:
            return Reason(Cause.SEQUENTIAL)
    return _overlap(directive, plan)


def _overlap(directive: Directive, plan: LoopPlan) -> Reason | None:
    match KINDS[directive.name]:
        case Attributes.disable_loop_pipelining:
            return _unless(isinstance(plan, Sequence), Cause.OVERRULED)
        case Attributes.enable_loop_pipelining:
            return _unless(isinstance(plan, Pipeline), Cause.SEQUENTIAL)
        case Attributes.max_concurrency:
            is_within = isinstance(plan, Sequence) or plan.latency <= plan.ii * _number(directive)
            return _unless(is_within, Cause.OUTER_LOOP)
    return Reason(Cause.UNSUPPORTED)


def _call_interval(asked: int, calls: Loop, plan: LoopPlan) -> Reason | None:
    if isinstance(plan, Pipeline) and not calls.hints.flattened:
        return _unless(plan.ii == asked, Cause.OTHER_II, plan.ii)
    cycles = plan.ii * (calls.hints.nest_trips or 0) if isinstance(plan, Pipeline) else _iteration_cycles(plan)
    return _unless(cycles <= asked, Cause.LONG_CALL, cycles) if 0 < cycles < _ENDLESS else Reason(Cause.UNBOUNDED_CALL)


def _iteration_cycles(plan: Sequence) -> int:
    """At most, if nothing stalls; 0 if there is no bound."""
    cycles = [1 if isinstance(each, State) else _run_cycles(each) for each in plan.elements]
    return sum(cycles) if all(cycles) else 0


def _run_cycles(plan: LoopPlan) -> int:
    trips = plan.loop and (plan.loop.hints.nest_trips or plan.loop.hints.most_trips)
    if not trips:
        return 0
    return trips * plan.ii + plan.latency if isinstance(plan, Pipeline) else trips * _iteration_cycles(plan)


def _kernel(directive: Directive, kernel: Kernel, interface: str) -> Reason | None:
    stated, ndrange = kernel.attributes, kernel.ndrange
    match KINDS[directive.name]:
        case Attributes.kernel_args_restrict | Attributes.autorun | Attributes.max_work_group_size:
            return None
        case Attributes.uses_global_work_offset | Attributes.no_global_work_offset:
            return None
        case Attributes.task | Attributes.max_global_work_dim:
            return _unless(_number(directive) or not ndrange, Cause.WORK_GROUPS)
        case Attributes.reqd_work_group_size:
            return _unless(ndrange or interface == "opencl", Cause.SINGLE_WORK_ITEM)
        case Attributes.num_simd_work_items if ndrange:
            return _unless(ndrange.lanes == _number(directive), Cause.SERIAL_OPERATIONS)
        case Attributes.num_simd_work_items:
            return _unless(_number(directive) == 1, Cause.SINGLE_WORK_ITEM)
        case Attributes.num_compute_units if interface != "opencl":
            return Reason(Cause.OTHER_DIALECT)
        case Attributes.num_compute_units if ndrange:
            return _unless(ndrange.compute_units == prod(stated.num_compute_units), Cause.SERIAL_OPERATIONS)
        case Attributes.num_compute_units:
            return _unless(stated.autorun or prod(stated.num_compute_units) == 1, Cause.SINGLE_WORK_ITEM)
        case Attributes.streaming_interface | Attributes.accept_downstream_stall:
            return _unless(interface != "hls", Cause.OTHER_DIALECT)
        case Attributes.avalon_agent_component:
            return _unless(interface == "hls", Cause.OTHER_DIALECT)
        case Attributes.stall_free_return:
            return _unless(not stated.accept_downstream_stall, Cause.OVERRULED)
        case Attributes.avalon_streaming_component | Attributes.always_run_component:
            return _unless(not stated.avalon_agent_component, Cause.OVERRULED)
    return Reason(Cause.UNSUPPORTED)


def _ram(directive: Directive, ram: _Ram) -> Reason | None:
    number, banks, bank = _number(directive), len(ram.banks), next(iter(ram.banks))
    match KINDS[directive.name]:
        case Attributes.memory | Attributes.singlepump | Attributes.simple_dual_port:
            return None
        case Attributes.register:
            return Reason(Cause.AGENT_MEMORY if bank.exposed else Cause.OVERRULED)
        case Attributes.numbanks:
            return _unless(not number or (number.bit_count() == 1 and banks >= number), Cause.OTHER_BANKS, banks)
        case Attributes.bankbits:
            return _unless(banks >= 1 << len(directive.values), Cause.OTHER_BANKS, banks)
        case Attributes.bankwidth:
            return None
        case Attributes.max_replicates | Attributes.numreadports | Attributes.numports_readonly_writeonly:
            most = number << (directive.name == Attributes.max_replicates.name and bank.attributes.doublepump)
            return _unless(not number or ram.read_ports <= most, Cause.OTHER_PORTS, ram.read_ports)
        case Attributes.merge:
            return _unless(bank.members, Cause.KEPT_APART)
        case Attributes.numwriteports:
            return _unless(number <= 2, Cause.OTHER_PORTS, 2)
        case Attributes.doublepump | Attributes.private_copies | Attributes.force_pow2_depth:
            return None  # The planner takes these as limits and orders.
        case Attributes.init_on_reset:
            return _unless(bank.persistent and (bank.contents or bank.restored_by_reset), Cause.NOT_STATIC)
        case Attributes.init_on_powerup:
            return Reason(Cause.OVERRULED) if bank.restored_by_reset else _unless(bank.persistent, Cause.NOT_STATIC)
    return Reason(Cause.UNSUPPORTED)
