"""Estimates the area of scheduled bodies, piece by piece, before any synthesis. docs/synthesis.md says how closely."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from math import ceil

from headrace.diagnostics import NOWHERE, Location
from headrace.ir.accesses import has_unit
from headrace.ir.design import Function, Memory, Pipe
from headrace.ir.float_blocks import ACCUMULATE, calls
from headrace.ir.nodes import PIPE_OPS, Node, Op
from headrace.ir.operands import OPERATOR_OPS, operand_bits, operator_kind
from headrace.plan.caches import Geometry, cached_accesses
from headrace.plan.lifetimes import kept_bits, long_waits, pointer_bits, spared_selects, stages_of_use
from headrace.plan.model import AreaItem, AreaKind, LoopPlan, Pipeline, RamPlan, Sequence, State
from headrace.resources.caches import cache_area, lookups
from headrace.resources.dividers import folded_area
from headrace.resources.float_blocks import catcher_area, caught_calls
from headrace.resources.lsus import lsu_area
from headrace.resources.operators import live_bits, logic_area
from headrace.resources.rams import copy_area, plan_rams, ram_area
from headrace.resources.timing import TimingModel
from headrace.targets.area import RESOURCES, Area

_STAGE = Area(luts=1.5, registers=1)
_LOOP = Area(luts=5, registers=2)

Piece = tuple[AreaKind, str, Location, Area]


def process_area(name: str, top: Sequence, rams: Mapping[Memory, RamPlan], model: TimingModel) -> Iterator[AreaItem]:
    estimator = _Estimator(model)
    estimator.borrowers = {
        node for body in top.bodies() if isinstance(body, Sequence) for node in body.registers.owners
    }
    pieces = [*(piece for body in top.bodies() for piece in estimator.body(body)), *estimator.rams(rams)]
    pieces += estimator.caches(top.bodies())
    return (AreaItem(*piece, name) for piece in pieces if piece[-1] != Area())


def operator_area(function: Function, body: Pipeline, rams: Mapping[Memory, RamPlan], model: TimingModel) -> Area:
    estimator = _Estimator(model)
    return _total([*estimator.logic(body), *estimator.delays(body, function.result), *estimator.rams(rams)])


def loop_area(plan: LoopPlan, model: TimingModel) -> Area:
    """What one body adds to its process: not the first copy of a RAM, and only its share of a shared operator."""
    estimator = _Estimator(model)
    here = Counter(operator_kind(node) for node in plan.schedule.binding if node.op in OPERATOR_OPS)
    estimator.shares = {kind: min(1.0, count / max(1, model.sites[kind])) for kind, count in here.items()}
    area = _total(estimator.body(plan))
    for memory, ram in plan_rams([plan]).items():
        area += ram_area(memory, ram, estimator.resources)
        area += copy_area(memory, ram.kind, estimator.resources) * -min(1, len(ram.read_ports))
    return area


def _total(pieces: Iterable[Piece]) -> Area:
    luts = registers = dsps = block_rams = 0.0
    for *_, area in pieces:
        luts, registers = luts + area.luts, registers + area.registers
        dsps, block_rams = dsps + area.dsps, block_rams + area.block_rams
    return Area(luts, registers, dsps, block_rams)


class _Estimator:
    """For the bodies of one process, which share operators and the ends of pipes."""

    def __init__(self, model: TimingModel) -> None:
        self.model, self.resources = model, RESOURCES[model.target.family]
        self.shared: set[tuple[Hashable, int, int | None]] = set()
        self.written: set[Pipe] = set()
        self.borrowers: set[Node] = set()
        """The carried values that have no register of their own."""
        self.shares: dict[Hashable, float] = {}
        """The part of each kind of shared operator to charge for, if not all."""

    def body(self, plan: LoopPlan) -> Iterator[Piece]:
        yield from self._pipeline(plan) if isinstance(plan, Pipeline) else self._sequence(plan)
        yield from self._carried(plan)
        for node in filter(has_unit, plan.lsus):
            area = lsu_area(node, plan.lsus[node], self.resources)
            yield AreaKind.LOAD_STORE, node.access.space.name, node.location, area

    def caches(self, bodies: list[LoopPlan]) -> Iterator[Piece]:
        counts = lookups(bodies)
        for cache, accesses in cached_accesses(node for body in bodies for node in body.lsus).items():
            area = cache_area(Geometry.of(accesses[0]), accesses, counts[cache], self.resources)
            yield AreaKind.LOAD_STORE, f"cache of {cache.name}", accesses[0].location, area

    def rams(self, rams: Mapping[Memory, RamPlan]) -> Iterator[Piece]:
        for memory, ram in rams.items():
            if ram.read_ports or memory.exposed:
                yield AreaKind.RAM, memory.name, memory.location, ram_area(memory, ram, self.resources)

    def _operation(self, node: Node, plan: LoopPlan) -> Piece:
        operands, share = Area(), 1.0
        if node.op in PIPE_OPS and node.args:
            ways = 1 + (node.pipe in self.written)
            self.written.add(node.pipe)
            return AreaKind.LOGIC, node.pipe.name, node.location, self.resources.one_hot(node.pipe.width, ways)
        if node.op in OPERATOR_OPS and node in plan.schedule.binding:
            steps = plan.folded.get(node) if isinstance(plan, Sequence) else None
            unit, bits = (operator_kind(node), plan.schedule.binding[node], steps), sum(map(operand_bits, node.args))
            if unit in self.shared:
                return AreaKind.LOGIC, _name(node), node.location, self.resources.one_hot(bits, 2)
            self.shared.add(unit)
            if steps:
                return AreaKind.OPERATOR, node.operator.name, node.location, folded_area(node, steps, self.resources)
            operands, share = Area(registers=bits), self.shares.get(unit[0], 1.0)
        if node.op is Op.CALL:
            name = node.operator.name
            return AreaKind.OPERATOR, name, node.location, operands + self.model.operators[name].area * share
        return AreaKind.LOGIC, _name(node), node.location, operands + logic_area(node, self.resources) * share

    def logic(self, plan: Pipeline) -> Iterator[Piece]:
        """Synthesis merges a cycle's chain of sums into a tree of full adders, which take two LUTs for a bit."""
        start, uses = plan.schedule.start, Counter(arg for node in plan.nodes for arg in node.args)
        sums = {node for node in plan.nodes if node.op in (Op.ADD, Op.SUB)}
        merged = {arg for node in sums for arg in node.args if arg in sums and start[arg] == start[node]}
        for node in plan.nodes:
            kind, name, location, area = self._operation(node, plan)
            yield kind, name, location, area * (2 if node in merged and uses[node] == 1 else 1)

    def _pipeline(self, plan: Pipeline) -> Iterator[Piece]:
        assert plan.loop
        yield from self.logic(plan)
        yield from self.delays(plan)
        for node in caught_calls(plan, self.model):
            yield AreaKind.FIFO, _name(node), node.location, catcher_area(self.resources)
        stages = sum(segment.last - segment.first + 1 for segment in plan.segments)
        yield AreaKind.CONTROL, plan.label, plan.loop.location, _LOOP + _STAGE * stages

    def delays(self, plan: Pipeline, result: Node | None = None) -> Iterator[Piece]:
        """A value follows its token through a register for every II stages, and through the FIFOs between segments."""
        queued = dict.fromkeys(plan.segments[1:], 0)
        kept = {node.args[1] for node in plan.loop.carried if node not in plan.taps} if plan.loop else set()
        waits = long_waits(plan)
        for node, stages in stages_of_use(plan, result).items():
            ready, last, copies = plan.schedule.ready.get(node, 0), max(stages), 0
            for stored, back in waits.get(node, {}).items():
                bits, copies = pointer_bits(stored, back), copies - (back - stored)
                ram = self.resources.ram(1 << bits, node.width) + Area(bits, bits) * 2
                yield AreaKind.RAM, _name(node), node.location, ram
            for segment in plan.segments:
                copies += ceil(max(0, min(last, segment.last) - max(ready, segment.first)) / plan.ii)
                if ready < segment.first <= last:
                    queued[segment] += node.width
            copies -= copies > 0 and node in kept  # A carried value's own register is one of them.
            yield AreaKind.REGISTERS, _name(node), node.location, Area(registers=copies * node.width)
        for segment, bits in queued.items():
            place = plan.loop.location if plan.loop else NOWHERE
            yield AreaKind.FIFO, f"queue before stage {segment.first}", place, self.resources.fifo(segment.queue, bits)

    def _sequence(self, plan: Sequence) -> Iterator[Piece]:
        spared = spared_selects(plan)
        yield from (self._operation(node, plan) for node in plan.nodes if node not in spared)
        for node, bits in kept_bits(plan).items():
            yield AreaKind.REGISTERS, _name(node), node.location, Area(registers=bits)
        if plan.loop:
            states = sum(isinstance(element, State) for element in plan.elements)
            yield AreaKind.CONTROL, plan.label, plan.loop.location, _STAGE * states

    def _carried(self, plan: LoopPlan) -> Iterator[Piece]:
        """A constant first value needs no multiplexer, since a register can be cleared or set."""
        for node in plan.loop.carried if plan.loop else ():
            if calls(node.args[1], ACCUMULATE) or node in self.borrowers:
                continue
            chosen = self.resources.one_hot(live_bits(node.args[0]), 2)
            yield AreaKind.REGISTERS, _name(node), node.location, chosen + Area(registers=node.width)


def _name(node: Node) -> str:
    return node.name or node.op.value
