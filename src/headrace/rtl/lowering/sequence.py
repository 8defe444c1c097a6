"""A body with one token: one-hot states, one register for each value, and shared operators.

The token goes from the state that it leaves straight to the next one that is needed. That choice, and the
first values of a loop, are made from what the registers are about to hold, so no cycle is spent on either.
"""

from __future__ import annotations

from collections import Counter
from functools import partial

from headrace.ir.accesses import is_off_chip, is_ram_load
from headrace.ir.nodes import MEMORY_OPS, PIPE_OPS, Loop, Node, Op
from headrace.plan.lifetimes import loaded_early
from headrace.plan.model import Pipeline, Sequence, State
from headrace.rtl.boundary import ProbeKind
from headrace.rtl.lowering.blocking_accesses import BlockingAccesses
from headrace.rtl.lowering.cache.accesses import SequentialAccesses
from headrace.rtl.lowering.carried import written
from headrace.rtl.lowering.lookahead import Lookahead
from headrace.rtl.lowering.pipeline import PipelineHardware
from headrace.rtl.lowering.shared_operators import SharedOperators
from headrace.rtl.lowering.stage import Entry, Stage, by_stage, operation, rebuilt, signal_prefix
from headrace.rtl.netlist import HIGH, Register, Signal, all_of, any_of, concat, mux


class SequenceHardware:
    """`done` is high in its last cycle, and so is `ending`, which is known earlier and may be high before."""

    def __init__(self, plan: Sequence, operators: SharedOperators, accesses: BlockingAccesses, entry: Entry) -> None:
        self.plan, self.operators, self.accesses, self.entry = plan, operators, accesses, entry
        self.resources, self.module, self.schedule = operators.resources, operators.resources.module, plan.schedule
        self.name = signal_prefix(plan)
        self.enter = self.module.named(f"{self.name}_enter", entry.arrives & entry.guard)
        self.start = self.module.wire(f"{self.name}_start", 1)
        carried = plan.loop.carried if plan.loop else []
        self.registers = entry.registers(self.module, carried)
        """Each ends with its value's last `next` unless it is exported, or with the first if the loop is skipped."""
        self.carried = {node: each.register for node, each in self.registers.items()}
        self._lendable = dict(self.registers)
        self.incoming = {node: self.module.wire(f"{node.name or 'carried'}_in", node.width) for node in carried}
        work = (n for n in plan.nodes if n not in plan.floating and n.op not in (Op.LOOP, Op.RESULT, Op.FENCE))
        self._work = by_stage(work, self.schedule)
        self.tokens: dict[int, Register] = {}
        self.states: dict[int, Stage] = {}
        self.place: dict[int | Node | None, int] = {}
        """The position among the elements of each state, by its cycle, and of each inner loop."""
        for at, element in enumerate(plan.elements):
            self.place[element.cycle if isinstance(element, State) else element.loop] = at
            if isinstance(element, State):
                token = self.tokens[element.cycle] = self.module.register(f"{self.name}_s{element.cycle}", 1, reset=0)
                self.states[element.cycle] = Stage(self.module, token.name, token, self._work[element.cycle])
        self.last = max(self.states)
        self.ending = self.states[self.last].valid
        self.starting = self.module.wire(f"{self.name}_starting", 1)
        """What `nearing` is to `arrives`, for `start`."""
        self.inner: dict[Node | None, PipelineHardware | SequenceHardware] = {}
        self.made: dict[Node, Signal] = {}
        """Each value as it is in the state that makes it."""
        self._next_in: dict[Node, Signal] = {}
        self._stable: dict[Node, Signal] = {}
        self._in_state: dict[int, dict[Node, Signal]] = {cycle: {} for cycle in self.states}
        self._users = Counter(self._port(node) for node in plan.nodes if node.op in MEMORY_OPS)
        self._loaded_early = loaded_early(plan)
        self._run_through()
        self._flush_caches()
        self.done = self._repeat()

    def result(self, value: Node) -> tuple[Signal, Signal]:
        """A value of the last iteration after `done`, and the same already during it."""
        after = self._next_in.get(value) or self.stable(value)
        return after, mux(self.ending, self.value(value, self.last), after)

    def finish(self) -> None:
        for inner in self.inner.values():
            inner.finish()
        for node, register in self.registers.items():
            if node not in self.entry.borrowed:
                register.finish()
        for stage in self.states.values():
            stage.close(HIGH)
        self.resources.fires += [stage.fire for stage in self.states.values()]
        self.operators.steps += [stage.fire for stage in self.states.values()]
        if self.plan.loop:
            active = self.module.register(f"{self.name}_active", 1, reset=0)
            active.write(self.enter | (active & ~self.done))
            probes = {
                ProbeKind.LOOP_ENTRY: self.enter,
                ProbeKind.LOOP_ITERATION: self.states[self.last].fire,
                ProbeKind.LOOP_ACTIVE: active,
            }
            for kind, signal in probes.items():
                self.resources.probe(kind, signal, self.plan.loop.location, self.plan.label)

    def value(self, node: Node | None, cycle: int) -> Signal:
        """A value as a state sees it."""

        def stored(each: Node) -> Signal:
            return self.made[each] if each in self.made and self.schedule.ready[each] == cycle else self.stable(each)

        return rebuilt(node, self.plan.floating, stored, self._in_state[cycle]) if node else HIGH

    def stable(self, node: Node) -> Signal:
        """A value once the state that makes it has passed."""
        return rebuilt(node, self.plan.floating, self._register_of, self._stable)

    def _register_of(self, node: Node) -> Signal:
        if node in self.carried:
            return self.carried[node]
        if node not in self.schedule.start:
            return self.entry.stable(node)
        if node.op is Op.RESULT:
            return self.inner[node.loop].result(node.args[0])[0]
        if is_off_chip(node) or node in self.plan.registers.held:
            return self.made[node]
        register = self.module.register(f"{node.name or node.op.value}_r", node.width)
        return register.write(self.made[node], self.states[self.schedule.ready[node]].valid)

    def _arriving(self, position: int, barrier: int, made: dict[Node, Signal], root: Node) -> Signal:
        """A value in the cycle in which the token moves to an element. It has been in the state at `barrier`."""

        def stored(node: Node) -> Signal:
            if node not in self.schedule.start:
                if barrier >= 0:
                    return self.stable(node)
                if node in self.carried:
                    loads, _ = self.entry.first(node)
                    is_loading = loads | self.ending if position or node in self.entry.early else HIGH
                    return mux(is_loading, self.incoming[node], self.carried[node])
                return mux(self.entry.nearing, self.entry.value(node), self.stable(node))
            cycle = self.schedule.ready[node]
            source = self.place[node.loop if node.op is Op.RESULT else cycle]
            if source < barrier or is_off_chip(node) or node in self.plan.registers.held:
                return self.stable(node)
            if node.op is Op.RESULT:
                return self.inner[node.loop].result(node.args[0])[1]
            if source == barrier == position - 1:
                return self.made[node]
            return mux(self.states[cycle].valid, self.made[node], self.stable(node))

        return rebuilt(root, self.plan.floating, stored, made)

    def _run_through(self) -> None:
        lookahead = Lookahead(self.start)
        nearing: Signal = self.starting
        leaves: Signal
        barrier = -1
        for position, element in enumerate(self.plan.elements):
            reach, arriving = lookahead.reach, partial(self._arriving, position, barrier, {})
            if isinstance(element, State):
                stage, token = self.states[element.cycle], self.tokens[element.cycle]
                terms = (all_of(arriving(n) if holds else ~arriving(n) for n, holds in term) for term in element.needs)
                needed, leaves, holds_token = any_of(terms), stage.fire, stage.valid
                token.write((reach & needed) | (token & ~stage.fire))
                barrier = position if element.always else barrier
                for node in self._work[element.cycle]:
                    self._lower(node, stage)
            else:
                assert element.loop
                needed = arriving(element.loop.guard) if element.loop.guard else HIGH
                owners, early = self.plan.registers.owners, self._early_values(element.loop)
                borrowed = {node: self._lendable[owners[node]] for node in element.loop.carried if node in owners}
                entry = Entry(reach, needed, nearing, arriving, self.stable, early, borrowed)
                barrier = barrier if element.loop.guard else position
                if isinstance(element, Pipeline):
                    self.inner[element.loop] = PipelineHardware(element, self.operators, entry)
                else:
                    self.inner[element.loop] = SequenceHardware(element, self.operators, self.accesses, entry)
                self._lendable |= self.inner[element.loop].registers
                leaves, holds_token = self.inner[element.loop].done, self.inner[element.loop].ending
            lookahead.add(leaves, ~needed)
            nearing = holds_token if barrier == position else holds_token | nearing

    def _flush_caches(self) -> None:
        """At the fences outside all loops of a call. The others order only what the process itself does."""
        for fence in (node for node in self.plan.nodes if node.op is Op.FENCE):
            stage = self.states[self.schedule.start[fence]]
            for cache in self.resources.caches.values() if self.plan.loop and self.plan.loop.hints.calls else ():
                stage.stalls.append(cache.flush(stage.valid, stage.fire))
                self.resources.probe(ProbeKind.MEMORY_STALL, stage.stalls[-1], cache.location, self.plan.label)

    def _early_values(self, inner: Loop) -> dict[Node, tuple[Signal, Signal]]:
        cycles = {node: self._loaded_early[node] for node in inner.carried if node in self._loaded_early}
        return {node: (self.states[cycle].valid, self.value(node.args[0], cycle)) for node, cycle in cycles.items()}

    def _repeat(self) -> Signal:
        latch, loop = self.states[self.last], self.plan.loop
        again = latch.fire & self.value(loop.repeat, self.last) if loop else ~HIGH
        self.start.drive(self.enter | again)
        self.starting.drive(self.entry.nearing | again)
        for node, register in self.registers.items():
            following, (loads, first) = node.args[1], self.entry.first(node)
            self.incoming[node].drive(mux(latch.valid, self.value(following, self.last), first))
            if node not in self.entry.borrowed:
                register.load(loads, first)
            is_exported = node in self.plan.registers.exported
            changes, data = written(self.plan.registers.updates[node], partial(self.value, cycle=self.last))
            arrival = self.schedule.arrival[following] if self.schedule.ready.get(following) == self.last else 0.0
            register.write(latch.valid, (again if is_exported else latch.fire) & changes, data, arrival)
            if not is_exported:
                self._next_in[following] = register.register
        return latch.fire & ~again

    def _port(self, access: Node) -> tuple[object, Op, int, int]:
        return access.access.space, access.op, self.schedule.binding[access], self.schedule.start[access]

    def _lower(self, node: Node, stage: Stage) -> None:
        cycle, ready, unit = self.schedule.start[node], self.schedule.ready[node], self.schedule.binding.get(node)
        operands = [self.value(arg, cycle) for arg in node.args]
        is_alone = node.op in MEMORY_OPS and self._users[self._port(node)] == 1
        guard = HIGH if is_alone and is_ram_load(node) else self.value(node.guard, cycle)
        chosen, moves = stage.valid & (HIGH if is_alone else guard), [self.operators.step] * (ready - cycle)
        if node.op in PIPE_OPS:
            word = operands[0] if operands else None
            self.made[node] = self.resources.pipe_operation(node, stage, guard, word, self.plan.label)
        elif is_off_chip(node):
            way = SequentialAccesses(self.resources) if node.access.cache else self.accesses
            if node.op is Op.LOAD:
                self.made[node] = way.load(node, stage, self.states[ready], guard, operands[0], self.plan.label)
            else:
                way.store(node, stage, guard, operands, self.plan.label)
        elif node.op is Op.LOAD:
            stage.stalls.append(guard & self.resources.withheld(node.access.memory))
            self.made[node] = self.resources.read(
                node.access.memory, unit or 0, operands[0], chosen, stage.fire & guard
            )
        elif node.op is Op.STORE:
            stage.stalls.append(guard & self.resources.withheld(node.access.memory))
            self.resources.write(node.access.memory, unit or 0, operands[0], operands[1], chosen, stage.fire & guard)
        elif steps := self.plan.folded.get(node):
            self.made[node] = self.operators.folded_divider(node, unit or 0, steps, stage, operands)
        elif unit is not None:
            self.made[node] = self.operators.operator(node, unit, stage.valid, partial(self.value, cycle=cycle), moves)
        elif node.op is Op.REGISTER:
            self.made[node] = self.module.register(node.name or "fpga_reg", node.width).write(operands[0], stage.fire)
        elif node.op is Op.CALL:
            self.made[node] = self.resources.call(node.operator.name, operands, concat(moves) if moves else None)
        elif owner := self.plan.registers.held.get(node):
            self.made[node] = self._lendable[owner].register
        else:
            self.made[node] = operation(node, operands)
