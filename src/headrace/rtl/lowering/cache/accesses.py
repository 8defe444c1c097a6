"""The cached accesses of a pipeline, and those of a sequence."""

from collections import Counter

from headrace.ir.accesses import is_cached, lookup_lead
from headrace.ir.nodes import Node, Op
from headrace.plan.model import Prefetch
from headrace.rtl.boundary import ProbeKind
from headrace.rtl.lowering.cache.hardware import CacheHardware
from headrace.rtl.lowering.cache.sites import Site, pick
from headrace.rtl.lowering.interlocks import Interlocks
from headrace.rtl.lowering.process_resources import ProcessResources
from headrace.rtl.lowering.speculation import is_undecided, past_the_end
from headrace.rtl.lowering.stage import Stage
from headrace.rtl.netlist import HIGH, LOW, Register, Signal, Wire


class PipelinedAccesses:
    """Each has a site to itself while its loop is `active`."""

    def __init__(self, interlocks: Interlocks, active: Signal) -> None:
        self.interlocks, self.active = interlocks, active
        self.path, self.plan, self.stages = interlocks.path, interlocks.plan, interlocks.stages
        self._taken = Counter[tuple[CacheHardware, str]]()
        self._speculated: list[tuple[Node, Register, Wire]] = []

    def lower(self, node: Node) -> None:
        cache = self.path.resources.cache_of(node)
        if prefetch := self.plan.lsus[node].prefetch:
            self._prefetch(node, cache, prefetch)
        (self._load if node.op is Op.LOAD else self._store)(node, cache)
        start = self.plan.schedule.start[node]
        happens = self.stages[start].fire & self.path.value(node.guard, start)
        self.path.resources.probe(ProbeKind.CACHE_ACCESS, happens, node.location, self.plan.label, cache.name)

    def finish(self) -> None:
        """Needs the exit test. A speculated load asks for a line only once all older iterations have passed that."""
        for load, over, undecided in self._speculated:
            stage = self.plan.schedule.start[load] + 1
            past_the_end(over, stage, self.interlocks, self.active)
            undecided.drive(is_undecided(stage, self.interlocks))

    def _number(self, cache: CacheHardware, kind: str) -> int:
        self._taken[cache, kind] += 1
        return self._taken[cache, kind] - 1

    def _stall(self, node: Node, stage: int, condition: Signal) -> None:
        here = self.stages[stage]
        here.stalls.append(condition)
        self.path.resources.probe(ProbeKind.MEMORY_STALL, here.valid & condition, node.location, self.plan.label)

    def _look_up(self, node: Node, site: Site) -> None:
        stage = self.plan.schedule.start[node] - lookup_lead(node)
        site.look_up(self.active, self.stages[stage].fire, self.path.value(node.args[0], stage))

    def _prefetch(self, node: Node, cache: CacheHardware, plan: Prefetch) -> None:
        site, guard = cache.prefetch_site(self._number(cache, "prefetch")), self.path.value(node.guard, plan.stage)
        site.look_up(self.active, self.stages[plan.stage].fire & guard, self.path.value(node.args[0], plan.stage))
        site.trail_while(self.active if plan.trails else LOW)
        self._stall(node, plan.stage, ~site.may_start)

    def _load(self, node: Node, cache: CacheHardware) -> None:
        path, site, start = self.path, cache.load_site(self._number(cache, "load")), self.plan.schedule.start[node]
        self._look_up(node, site)
        may_ask = self.active
        dropped: Signal = LOW
        if node.access.speculative and self.plan.loop and self.plan.loop.hints.overrun:
            over, undecided = path.module.register("past_the_end", 1, reset=0), path.module.wire("undecided", 1)
            self._speculated.append((node, over, undecided))
            may_ask, dropped = self.active & ~undecided, self.active & over
        site.read(self.stages[start].fire, path.value(node.guard, start), may_ask, dropped)
        self._stall(node, start + 1, site.missing)
        if self.plan.schedule.ready[node] == start + 1:
            path.define(node, site.part(node.width))
            return
        moves, part = self.stages[start + 1].fire, site.part(node.width << self.plan.lsus[node].late_ranks)
        kept, offset = (path.module.register(f"{site.name}_part", n.width).write(n, moves) for n in (part, site.offset))
        path.define(node, pick(kept, offset, node.width))

    def _store(self, node: Node, cache: CacheHardware) -> None:
        path, site, starts = self.path, cache.store_site(self._number(cache, "store")), self.plan.schedule.start
        self._look_up(node, site)
        start = starts[node]
        here, guard = self.stages[start], path.value(node.guard, start)
        site.wait(self.stages[start - 1].fire, here.valid & guard)
        self._stall(node, start, guard & ~site.is_ready)
        rivals = (n for n in filter(is_cached, self.plan.nodes) if n.access.cache == node.access.cache and not n.width)
        chosen = here.valid & guard & path.has_turn(start, [starts[each] for each in rivals])
        cache.write(site, chosen, here.fire & guard, *path.operands(node)[1:])


class SequentialAccesses:
    """All share the first sites. A state looks its line up, and then stays until the access is under way."""

    def __init__(self, resources: ProcessResources) -> None:
        self.resources, self.module = resources, resources.module

    def load(self, node: Node, asks: Stage, answered: Stage, guard: Signal, address: Signal, loop: str) -> Signal:
        site = self.resources.cache_of(node).load_site(0)
        has_tag = self._look_up(site, asks, guard, address)
        self._refuse(node, asks, guard, has_tag & ~site.missing, loop)
        waiting = self.module.register("awaited", 1, reset=0)
        site.read(asks.fire & guard, HIGH, waiting)
        arrives = waiting & ~site.missing
        waiting.write(LOW, arrives).write(HIGH, asks.fire & guard)
        answered.stalls.append(waiting)
        self.resources.probe(ProbeKind.MEMORY_STALL, answered.valid & waiting, node.location, loop)
        return self.module.register(node.name or "loaded", node.width).write(site.part(node.width), arrives)

    def store(self, node: Node, stage: Stage, guard: Signal, operands: list[Signal], loop: str) -> None:
        """It waits for an earlier load that has missed, which has yet to read its word."""
        cache = self.resources.cache_of(node)
        site = cache.store_site(0)
        has_tag = self._look_up(site, stage, guard, operands[0])
        waiting = self.module.register("storing", 1, reset=0).write(HIGH, has_tag).write(LOW, stage.fire)
        site.wait(has_tag & ~waiting, waiting)
        self._refuse(node, stage, guard, waiting & site.is_ready & ~cache.load_is_missing, loop)
        cache.write(site, waiting, stage.fire & guard, *operands[1:])

    def _look_up(self, site: Site, stage: Stage, guard: Signal, address: Signal) -> Signal:
        has_tag = self.module.register("has_tag", 1, reset=0)
        starts = stage.willing & guard & ~has_tag
        site.look_up(stage.valid & guard, starts, address)
        return has_tag.write(HIGH, starts).write(LOW, stage.fire)

    def _refuse(self, node: Node, stage: Stage, guard: Signal, is_ready: Signal, loop: str) -> None:
        stage.refusals.append(guard & ~is_ready)
        name = self.resources.cache_of(node).name
        self.resources.probe(ProbeKind.MEMORY_STALL, stage.willing & stage.refusals[-1], node.location, loop)
        self.resources.probe(ProbeKind.CACHE_ACCESS, stage.fire & guard, node.location, loop, name)
