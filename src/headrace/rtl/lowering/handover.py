"""Holds a word until the accesses that it hands over are through, and an access until its word has come."""

from collections import defaultdict

from headrace.ir.accesses import is_off_chip
from headrace.ir.nodes import Node, Op
from headrace.plan.model import LsuStyle
from headrace.rtl.lowering.interlocks import Interlocks
from headrace.rtl.lowering.lsus import Lsu
from headrace.rtl.netlist import HIGH, LOW, Signal, any_of, mux

_MOST_IN_STORE_UNIT = 32


class Handovers:
    def __init__(self, interlocks: Interlocks, units: dict[Node, Lsu], running: Signal) -> None:
        """`running` is low once the last token has started."""
        self.interlocks, self.units, self.running = interlocks, units, running
        self.path, self.plan = interlocks.path, interlocks.plan
        self.stages, self.module, self.start = self.path.stages, self.path.module, self.plan.schedule.start
        self._polling = {self.start[node] for node in self.plan.nodes if node.op is Op.TRY_WRITE}
        self._unfinished: dict[tuple[Node, int], Signal] = {}

    def enforce(self) -> None:
        awaited: dict[Node, list[Node]] = defaultdict(list)
        for each in self.plan.handovers:
            awaited[each.later].append(each.earlier)
        for later, earlier in awaited.items():
            stage = self.start[later]
            happens = self._happens(later, stage)
            waits = {node: happens & self._is_unfinished(node, stage) for node in earlier}
            self.interlocks.stall(stage, any_of(waits.values()), later.location)
            for node, wait in waits.items():
                if node.op is Op.STORE and node in self.units:
                    self._hurry(node, stage, wait)
            if later.op is Op.LOAD and later in self.units and self.plan.lsus[later].style is LsuStyle.COALESCING:
                self.units[later].syncs.append(self._may_be_stale(stage, earlier))

    def _is_known(self, guard: Node | None, stage: int) -> bool:
        return guard is None or self.plan.schedule.ready.get(guard, 0) <= stage

    def _happens(self, node: Node, stage: int) -> Signal:
        """A node's guard, or 1 if that comes too late to tell. An offer must not depend on its own answer."""
        is_in_time = self.path.is_registered if stage in self._polling else self._is_known
        return self.path.value(node.guard, stage) if is_in_time(node.guard, stage) else HIGH

    def _is_unfinished(self, earlier: Node, stage: int) -> Signal:
        """Whether the token at a stage, or an older one, has yet to get through with `earlier`."""
        if (earlier, stage) not in self._unfinished:
            if earlier.op is Op.LOAD or earlier not in self.units:
                done = self.plan.schedule.ready[earlier] if is_off_chip(earlier) else self.start[earlier]
                # A stall there freezes the rest of its segment too.
                freezes = self.plan.segment_of(done) is self.plan.segment_of(stage)
                found = self._is_on_its_way(earlier, stage, done - 1 if freezes else done)
            elif self.start[earlier] < stage:
                found = self._is_in_store_unit(earlier, stage)
            else:
                found = self._is_on_its_way(earlier, stage, self.start[earlier]) | ~self.units[earlier].idle
            self._unfinished[earlier, stage] = found
        return self._unfinished[earlier, stage]

    def _is_on_its_way(self, node: Node, after: int, last: int) -> Signal:
        """Whether a token that may do `node` is past stage `after`, up to stage `last`."""
        if not self.plan.may_hold(after, last):
            return LOW
        if node.guard is None or not self._is_known(node.guard, after):
            return self.interlocks.any_token(after, last)
        return ~self.interlocks.tokens(after, last, node.guard).equals(0)

    def _is_in_store_unit(self, store: Node, stage: int) -> Signal:
        """Counts the stores that the port has accepted, less those of the tokens that have left `stage`."""
        most = max(self.interlocks.room(self.start[store], stage), _MOST_IN_STORE_UNIT)
        lead = self.module.register("stores_ahead", most.bit_length() + 1, reset=0)
        own = self.path.value(store.guard, stage)
        grown = lead + self.units[store].sent.resized(lead.width)
        lead.write(mux(self.stages[stage].fire & own, grown - 1, grown))
        return lead.bits(lead.width - 1) | (self._happens(store, stage) & lead.equals(0))

    def _hurry(self, store: Node, stage: int, wait: Signal) -> None:
        """A word that holds up the stores sends their line. One that waits in a FIFO lets the line fill."""
        is_queued = self.plan.segment_of(self.start[store]).last < stage
        drained = ~self.running & ~self.interlocks.any_token(0, self.start[store])
        self.units[store].syncs.append(self.stages[stage].valid & wait & (drained if is_queued else HIGH))

    def _may_be_stale(self, stage: int, reads: list[Node]) -> Signal:
        """When a load must forget its line. A new line serves every token that has done its reads by then."""
        ahead = [read for read in reads if self.start[read] < stage]
        found = any_of(self._is_at_hand(read) for read in reads if read not in ahead)
        if not ahead:
            return found
        here, last = self.stages[stage], max(self.start[read] for read in ahead)
        has_read = here.valid & any_of(self.path.value(read.guard, stage) for read in ahead)
        if not self.plan.may_hold(last + 1, stage):
            return found | has_read
        waiting = self.interlocks.tokens(last, stage)
        served = self.module.register("served_by_line", waiting.width, reset=0)
        renews = self.module.named("line_is_old", has_read & served.equals(0))
        left = mux(renews, waiting, served)
        served.write(mux(here.fire & ~left.equals(0), left - 1, left))
        return found | renews

    def _is_at_hand(self, read: Node) -> Signal:
        stage = self.start[read]
        return self.stages[stage].valid & self.path.value(read.guard, stage)
