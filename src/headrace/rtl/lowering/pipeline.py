"""A pipelined loop: its tokens, the values that it carries, and when it is through.

A stall freezes its own stage and those before it in its segment, and sends bubbles on. A FIFO between
segments lets the earlier one run ahead.
"""

from collections import defaultdict
from functools import partial
from itertools import pairwise

from headrace.ir.accesses import is_cached, is_off_chip
from headrace.ir.conditions import Conditions, literals
from headrace.ir.design import Pipe
from headrace.ir.nodes import PIPE_OPS, Node, Op
from headrace.ir.operands import OPERATOR_OPS
from headrace.plan.model import Branch, Pipeline, Segment, Update
from headrace.rtl.boundary import ProbeKind
from headrace.rtl.lowering.cache.accesses import PipelinedAccesses
from headrace.rtl.lowering.carried import written
from headrace.rtl.lowering.datapath import Datapath
from headrace.rtl.lowering.handover import Handovers
from headrace.rtl.lowering.interlocks import Interlocks
from headrace.rtl.lowering.lsus import Lsu
from headrace.rtl.lowering.shared_operators import SharedOperators
from headrace.rtl.lowering.speculation import confine
from headrace.rtl.lowering.stage import Entry, Stage, by_stage, signal_prefix
from headrace.rtl.netlist import HIGH, LOW, Block, Const, Register, Signal, Wire, all_of, any_of, concat, mux, one_hot


class PipelineHardware:
    """`done` is high in its last cycle, and so is `ending`, which is known earlier and may be high before."""

    def __init__(self, plan: Pipeline, operators: SharedOperators, entry: Entry) -> None:
        assert plan.loop
        self.plan, self.loop, self.operators = plan, plan.loop, operators
        self.resources, self.module = operators.resources, operators.module
        self.name = signal_prefix(plan)
        self.enter = self.module.named(f"{self.name}_enter", entry.arrives & entry.guard)
        self.running = self.module.register(f"{self.name}_running", 1, reset=0)
        self.ending = self.active = self.module.register(f"{self.name}_active", 1, reset=0)
        numbers = [stage for segment in plan.segments for stage in range(segment.first, segment.last + 1)]
        self.valid = {s: self.module.wire(f"{self.name}_s{s}_valid", 1) for s in numbers}
        work = by_stage(self.loop.body, plan.schedule)
        self.stages = {s: Stage(self.module, f"{self.name}_s{s}", self.valid[s], work[s]) for s in numbers}
        self.advance = {s: self.module.wire(f"{self.name}_s{s}_advance", 1) for s in numbers}
        self.queue_empty = {each.first: self.module.wire(f"{self.name}_queue_empty", 1) for each in plan.segments[1:]}
        self.path = Datapath(plan, self.resources, self.stages, self.advance, entry.stable)
        self.interlocks = Interlocks(self.path, dict(self.queue_empty))
        ordered_reads = (node for node in self.loop.body if node.op is Op.READ and not node.pipe.is_unordered)
        self._reads = by_stage(ordered_reads, plan.schedule)
        self._writers: dict[Pipe, list[int]] = defaultdict(list)
        """The stages that write to each pipe."""
        for node in self.loop.body:
            if node.op in (Op.WRITE, Op.TRY_WRITE):
                self._writers[node.pipe].append(plan.schedule.start[node])
        self.units: dict[Node, Lsu] = {}
        self.cached = PipelinedAccesses(self.interlocks, self.active)
        self.registers = entry.registers(self.module, self.loop.carried)
        """Each ends with its value's last `next`, or with the first if the loop is skipped."""
        self._borrowed = entry.borrowed
        self._results: dict[Node, Register] = {}
        self._writes: dict[Node, tuple[Signal, int]] = {}
        self._bypasses: dict[Node, Wire] = {}

        registers = self._start_carried_values()
        for node in self.loop.body:
            self._lower(node)
        self._carry_values(registers, entry)
        self.interlocks.enforce(self.units, self.active)
        Handovers(self.interlocks, self.units, self.running).enforce()
        for unit in self.units.values():
            if unit.dropped:
                confine(unit.node, unit.dropped, self.interlocks, self.active)
        self.cached.finish()
        self._fence()
        self.done = self.module.named(f"{self.name}_done", self._stop())

    def result(self, value: Node) -> tuple[Signal, Signal]:
        """A value of the last iteration after `done`, and the same already during it."""
        if value not in self._results:
            stage = self.plan.schedule.ready.get(value, 0)
            register = self.module.register(f"{value.name or 'result'}_last", value.width)
            self._results[value] = register.write(self.path.value(value, stage), self.stages[stage].fire)
            self._writes[value] = self.path.value(value, stage), stage
        signal, stage = self._writes[value]
        can_coincide = stage == self.plan.segments[-1].last and self._ends_at_once
        return self._results[value], mux(
            self.stages[stage].valid, signal, self._results[value]
        ) if can_coincide else self._results[value]

    def finish(self) -> None:
        """Close the handshakes, once every value that the outside wants has been asked for."""
        for unit in self.units.values():
            unit.finish()
        for node, carried in self.registers.items():
            if node not in self._borrowed:
                carried.finish()
        room: Signal = HIGH
        for segment in reversed(self.plan.segments):
            for stage in range(segment.last, segment.first - 1, -1):
                self.advance[stage].drive(room)
                room = self.stages[stage].close(self.advance[stage])
            for before, stage in pairwise(range(segment.first, segment.last + 1)):
                register = self.module.register(f"{self.name}_s{stage}_token", 1, reset=0)
                self.valid[stage].drive(register.write(self.stages[before].fire, self.advance[before]))
            room = self._feed(segment)
        self.resources.fires += [stage.fire for stage in self.stages.values()]
        probes = {
            ProbeKind.LOOP_ENTRY: self.enter,
            ProbeKind.LOOP_ITERATION: self.stages[0].fire,
            ProbeKind.LOOP_ACTIVE: self.active,
        }
        for kind, signal in probes.items():
            self.resources.probe(kind, signal, self.loop.location, self.plan.label)

    def _lower(self, node: Node) -> None:
        start = self.plan.schedule.start[node]
        if is_cached(node):
            self.cached.lower(node)
        elif is_off_chip(node):
            self.units[node] = Lsu(node, self.path)
        elif node.op is Op.READ and self._is_followed(node):
            guard = self.path.value(node.guard, start)
            self.path.define(node, self.resources.early_read(node, self.stages[start], guard, self.plan.label))
        elif node.op in PIPE_OPS:
            word = self.path.value(node.args[0], start) if node.args else None
            guard = self.path.value(node.guard, start)
            if word:
                guard &= self.path.has_turn(start, self._writers[node.pipe])
            self.path.define(
                node, self.resources.pipe_operation(node, self.stages[start], guard, word, self.plan.label)
            )
        elif node.op in OPERATOR_OPS and (unit := self.plan.schedule.binding.get(node)) is not None:
            moves = [self.stages[stage].fire for stage in range(start, self.plan.schedule.ready[node])]
            value = partial(self.path.value, stage=start)
            self.path.define(node, self.operators.operator(node, unit, self.valid[start], value, moves))
        elif node.op is not Op.FENCE:
            self.path.lower(node)

    def _is_followed(self, read: Node) -> bool:
        """Whether another read may happen after this one in the same stage."""
        together, conditions = self._reads[self.plan.schedule.start[read]], Conditions()
        later = together[together.index(read) + 1 :] if read in together else []
        return any(not conditions.exclusive(each.guard, read.guard) for each in later)

    def _start_carried_values(self) -> dict[Node, Register]:
        registers = {node: each.register for node, each in self.registers.items()}
        for node, register in registers.items():
            if self._is_bypassed(node):
                self._bypasses[node] = self.module.wire(f"{register.name}_now", node.width)
            signal = self._tapped(node, registers) if node in self.plan.taps else self._bypasses.get(node, register)
            self.path.define(node, signal)
            if node not in self.plan.taps:
                self.path.kept[node.args[1], self._write_stage(node)] = register
        return registers

    def _is_bypassed(self, carried: Node) -> bool:
        done = self.plan.schedule
        return carried in done.bypassed and self._write_stage(carried) == done.start[carried] + self.plan.ii

    def _write_stage(self, carried: Node) -> int:
        """Where a carried value's register is loaded. A tapped shift register moves as one."""
        done, tap = self.plan.schedule, self.plan.taps.get(carried)
        together = [node for node, other in self.plan.taps.items() if other.source is tap.source] if tap else [carried]
        return max(done.ready.get(tap.source if tap else carried.args[1], 0), *(done.start[node] for node in together))

    def _tapped(self, carried: Node, registers: dict[Node, Register]) -> Signal:
        """Each token still on its way to the shift register leaves the wanted value one place further back."""
        stage, last = self.plan.schedule.start[carried], self._write_stage(carried)
        if stage == last:
            return registers[carried]
        tokens, choices, node = self.interlocks.tokens(stage, last), [], carried
        for ahead in range(min(self.plan.taps[carried].depth, last - stage + 1)):
            choices.append((tokens.equals(ahead), registers[node]))
            node = node.args[1]
        return one_hot(choices)

    def _carry_values(self, registers: dict[Node, Register], entry: Entry) -> None:
        for node, register in registers.items():
            stage, following, tap = self._write_stage(node), node.args[1], self.plan.taps.get(node)
            signal = registers[following] if tap and tap.depth > 1 else self.path.value(following, stage)
            changes: Signal = HIGH
            data: Signal | None = signal
            if not tap:
                changes, data = written(self._update(node, following), partial(self.path.value, stage=stage))
            arrival = self.plan.schedule.arrival.get(following, 0.0)
            self.registers[node].write(self.stages[stage].valid, self.stages[stage].fire & changes, data, arrival)
            if not node.is_unset and node not in entry.borrowed:
                self.registers[node].load(*entry.first(node))
            self._results[following], self._writes[following] = register, (signal, stage)
            if node in self._bypasses:  # A stall of the older token holds this one too, so it needs no interlock.
                self._bypasses[node].drive(mux(self.stages[stage].valid, signal, register))
            else:
                start, distance = self.plan.schedule.start[node], tap.depth if tap else 1
                self.interlocks.stall(start, self.interlocks.too_close(start, stage, distance), node.location)

    def _update(self, carried: Node, value: Node, depth: int = 0) -> Update:
        """A select of the writing stage that may keep the old value becomes the register's enable."""
        if value is carried:
            return None
        if value.op is not Op.SELECT or self.plan.schedule.start.get(value) != self._write_stage(carried) or depth > 2:
            return value
        arms = [self._update(carried, arm, depth + 1) for arm in value.args[1:]]
        return Branch(value.args[0], *arms) if None in arms else value

    def _fence(self) -> None:
        """A fence, or a return, waits for the port to take every store. Later loads fetch afresh."""
        for node in self.loop.body:
            if self.units and (node.op is Op.FENCE or (self.loop.hints.calls and node.op is Op.WRITE)):
                start = self.plan.schedule.start[node]
                here = self.stages[start].valid & self.path.value(node.guard, start)
                earlier = [unit for access, unit in self.units.items() if self.plan.schedule.start[access] < start]
                self.interlocks.stall(start, here & ~all_of(unit.idle for unit in earlier), node.location)
                for unit in self.units.values():
                    unit.syncs.append(here)

    @property
    def _ends_at_once(self) -> bool:
        """Whether the loop is through as soon as its last token is."""
        return not self.loop.hints.overrun and all(access.op is Op.LOAD for access in self.units)

    def _stop(self) -> Signal:
        done, loop, last = self.plan.schedule, self.loop, self.plan.segments[-1].last
        tests = literals(loop.repeat) if loop.hints.overrun else [(loop.repeat, True)]
        stops = []
        for test, holds in tests:
            stage = done.ready.get(test, 0)
            value = self.path.value(test, stage)
            stops.append(self.stages[stage].fire & (~value if holds else value))
            if not loop.hints.overrun:
                self.interlocks.stall(0, self.interlocks.too_close(0, stage, 1), loop.location)
        self.running.write(self.enter | (self.running & ~any_of(stops)))
        if self._ends_at_once:
            finished = self.stages[last].fire & ~self.path.value(loop.repeat, last)
        else:
            emptied = self.active & ~self.running & ~self.interlocks.any_token(0, last)
            finished = emptied & all_of(unit.idle for unit in self.units.values())
            for access, unit in self.units.items():
                unit.syncs += [emptied] * (access.op is Op.STORE)
        self.active.write(self.enter | (self.active & ~finished))
        for access, unit in self.units.items():
            unit.syncs += [~self.active] * (access.op is Op.LOAD)
        return finished

    def _feed(self, segment: Segment) -> Signal:
        """Give a segment's first stage its tokens, at most one in II cycles. Returns whether its FIFO has room."""
        first, ii = self.stages[segment.first], self.plan.ii
        spaced: Signal = HIGH
        if ii > 1:
            pause = self.module.register(f"{self.name}_pause", (ii - 1).bit_length(), reset=0)
            spaced = pause.equals(0)
            counts = self.advance[segment.first] & ~spaced
            pause.write(pause - 1, counts).write(Const(ii - 1, pause.width), first.fire)
            self.resources.fires.append(counts)  # or a long pause would pass for a deadlock
        if segment.first == 0:
            self.valid[0].drive(self.running & spaced)
            return LOW
        before = self.stages[self.plan.segments[self.plan.segments.index(segment) - 1].last]
        values = self.path.queued[segment]
        word = concat([signal for signal, _ in values] or [LOW])
        queue = self.module.instance(
            Block("fifo"),
            f"u_{self.name}_queue",
            {**self.module.clocking, "in_valid": before.fire, "in_data": word, "out_ready": first.fire},
            {"in_ready": 1, "out_valid": 1, "out_data": word.width, "empty": 1},
            {"WIDTH": word.width, "DEPTH": segment.queue},
        )
        offset = 0
        for signal, out in values:
            out.drive(queue["out_data"].bits(offset, signal.width))
            offset += signal.width
        self.valid[segment.first].drive(queue["out_valid"] & spaced)
        self.queue_empty[segment.first].drive(queue["empty"])
        return queue["in_ready"]
