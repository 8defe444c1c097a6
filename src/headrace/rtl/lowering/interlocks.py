"""Holds a token back while an older one has yet to do what it depends on.

Every wait here is for older tokens, which are downstream, or for a store unit. So none can deadlock.
"""

from headrace.diagnostics import Location
from headrace.ir.accesses import compared_bits, extent, has_unit, is_cached
from headrace.ir.design import HOST_ADDRESS_BITS
from headrace.ir.nodes import PIPE_OPS, Node, Op
from headrace.plan.model import Hazard
from headrace.rtl.boundary import ProbeKind
from headrace.rtl.lowering.datapath import Datapath
from headrace.rtl.lowering.lsus import Lsu
from headrace.rtl.netlist import HIGH, LOW, Const, Signal, all_of, any_of, mux

_STORES_IN_UNIT = 4


class Interlocks:
    def __init__(self, path: Datapath, queue_empty: dict[int, Signal]) -> None:
        """`queue_empty` is by the first stage after each FIFO."""
        self.path, self.queue_empty = path, queue_empty
        self.plan, self.stages, self.module = path.plan, path.stages, path.module
        self._counters: dict[tuple[int, int, Node | None], Signal] = {}

    def any_token(self, after: int, last: int) -> Signal:
        """Whether there is a token past stage `after`, up to stage `last`."""
        between = [stage for stage in self.stages if after < stage <= last]
        return any_of(~self.queue_empty[s] if s in self.queue_empty else self.stages[s].valid for s in between)

    def room(self, after: int, last: int) -> int:
        """A bound on the tokens past stage `after`, up to stage `last`."""
        return last - after + sum(segment.queue for segment in self.plan.segments)

    def tokens(self, after: int, last: int, guard: Node | None = None) -> Signal:
        """How many there are, of those in which `guard` holds."""
        if (after, last, guard) not in self._counters:
            counter = self.module.register("in_flight", self.room(after, last).bit_length(), reset=0)
            arrives, leaves = (self.stages[stage].fire & self.path.value(guard, stage) for stage in (after, last))
            step = mux(leaves, Const(-1, counter.width), Const(1, counter.width))
            self._counters[after, last, guard] = counter.write(counter + step, arrives ^ leaves)
        return self._counters[after, last, guard]

    def too_close(self, after: int, last: int, distance: int) -> Signal:
        """Whether the token `distance` ahead of the one at `after` has yet to leave `last`."""
        if not self.plan.may_hold(after, last, distance):
            return LOW
        if distance == 1:
            return self.any_token(after, last)
        tokens = self.tokens(after, last)
        return LOW if distance >> tokens.width else ~tokens.below(distance)

    def stall(self, stage: int, condition: Signal, location: Location) -> None:
        if not isinstance(condition, Const):
            self.stages[stage].stalls.append(condition)
            self.path.resources.probe(
                ProbeKind.HAZARD_STALL, self.stages[stage].valid & condition, location, self.plan.label
            )

    def enforce(self, units: dict[Node, Lsu], running: Signal) -> None:
        """Build the plan's hazards. The windows of the guards empty while `running` is low."""
        start = self.plan.schedule.start
        waits: dict[Node, list[Signal]] = {}
        windowed: dict[int, list[Hazard]] = {}
        for hazard in self.plan.hazards:
            if hazard.compared and has_unit(hazard.later):
                windowed.setdefault(start[hazard.later], []).append(hazard)
            else:
                wait = self._collides(hazard) if hazard.compared else self._out_of_order(hazard, units)
                waits.setdefault(hazard.later, []).append(wait)
        for node, conditions in waits.items():
            # The first operation on a pipe waits for those after it too, even when it does not happen itself.
            happens = HIGH if node.op in PIPE_OPS else self._happens(node, start[node])
            self.stall(start[node], happens & any_of(conditions), node.location)
        for stage, hazards in windowed.items():
            self._guard(stage, hazards, units, running)

    def _happens(self, node: Node, stage: int) -> Signal:
        """A node's guard, or 1 if that comes too late to tell."""
        is_early = node in self.plan.early_guards and stage == self.plan.schedule.start[node]
        return self.path.value(node.guard if is_early or self.path.is_registered(node.guard, stage) else None, stage)

    def _out_of_order(self, hazard: Hazard, units: dict[Node, Lsu]) -> Signal:
        stage, last = self.plan.schedule.start[hazard.later], self.plan.last_stage_at_risk(hazard.earlier, hazard.later)
        distance = max(1, hazard.distance)
        if hazard.earlier not in units or hazard.earlier.op is Op.LOAD:
            return self.too_close(stage, last, distance)
        if distance > 2 * _STORES_IN_UNIT:
            return self.too_close(stage, last, distance - _STORES_IN_UNIT)
        return self.too_close(stage, last, distance) | ~units[hazard.earlier].idle

    def _collides(self, hazard: Hazard) -> Signal:
        """In a RAM or a cache: whether an access in flight has the same address."""
        path, stage, earlier = self.path, self.plan.schedule.start[hazard.later], hazard.earlier
        low = max(extent(earlier), extent(hazard.later)).bit_length() - 1 if is_cached(earlier) else 0
        bits = max(1, compared_bits(earlier) - low)
        address, matches = path.value(hazard.later.args[0], stage).bits(low, bits), []
        for other in range(stage + self.plan.ii, self.plan.last_stage_at_risk(earlier, hazard.later) + 1):
            match = self.stages[other].valid & self._happens(earlier, other)
            if path.is_registered(earlier.args[0], other):
                match &= path.value(earlier.args[0], other).bits(low, bits).equals(address)
            matches.append(match)
        return any_of(matches)

    def _guard(self, stage: int, hazards: list[Hazard], units: dict[Node, Lsu], running: Signal) -> None:
        """Off chip: a window around all the addresses that each earlier access has had since the last drain.

        An access inside a window waits until older ones are through. Then the windows start afresh, and so do
        the lines of the loads that they cover.
        """
        here, module = self.stages[stage], self.module
        earlier_sites = list(dict.fromkeys(hazard.earlier for hazard in hazards))
        later_sites = list(dict.fromkeys(hazard.later for hazard in hazards))
        grain = min(node.access.align for node in earlier_sites + later_sites)
        hit, hits = module.wire("guard_hit", 1), []
        for earlier in earlier_sites:
            first, last = self._reach(earlier, stage, grain)
            low, high = (module.register(f"window_{end}", first.width) for end in ("low", "high"))
            filled = module.register("window_filled", 1, reset=0)
            announces = self._happens(earlier, stage)
            afresh = hit | ~filled
            low.write(first, here.fire & announces & (afresh | first.below(low)))
            high.write(last, here.fire & announces & (afresh | high.below(last)))
            filled.write(announces | ~afresh, here.fire).write(LOW, ~running)
            for hazard in (each for each in hazards if each.earlier is earlier):
                own_first, own_last = self._reach(hazard.later, stage, grain)
                inside = filled & ~own_last.below(low) & ~high.below(own_first)
                if hazard.distance == 0:
                    inside |= announces & ~own_last.below(first) & ~last.below(own_first)
                hits.append(self._happens(hazard.later, stage) & inside)
        hit.drive(here.valid & any_of(hits))
        stores = [units[node] for node in earlier_sites if node.op is Op.STORE]
        last_at_risk = max(self.plan.last_stage_at_risk(each.earlier, each.later) for each in hazards)
        drained = ~self.any_token(stage, last_at_risk) & all_of(unit.idle for unit in stores)
        for unit in [*stores, *(units[node] for node in later_sites if node.op is Op.LOAD)]:
            unit.syncs.append(hit)
        self.stall(stage, hit & ~drained, later_sites[0].location)

    def _reach(self, access: Node, stage: int, grain: int) -> tuple[Signal, Signal]:
        """The first and last grain of memory that an access touches."""
        low = grain.bit_length() - 1
        bits = min(access.access.space.address_bits, HOST_ADDRESS_BITS)
        first = self.path.value(access.args[0], stage).bits(low, bits - low)
        return first, first + (extent(access) - 1) // grain
